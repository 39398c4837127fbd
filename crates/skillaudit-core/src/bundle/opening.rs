//! Choosing the reader for a file, and adding what it finds to the bundle.

use std::borrow::Cow;

use flate2::bufread::ZlibDecoder;
use memchr::memmem;
use sha2::{Digest, Sha256};

use super::archive::{self, Packing};
use super::builder::{Builder, Surroundings};
use super::entry::{Body, Entry};
use super::format::{self, Format};
use super::readers::{Reading, bytecode, notebook, office, page, pdf, pickle, strings};
use super::{FileKind, Sign, layout};
use crate::lang::Language;
use crate::span::FileId;
use crate::text;

/// A zip's closing record, with the longest comment, fits in this many bytes at the end of a file.
const ZIP_TAIL: usize = 22 + 0xffff;
/// More zero bytes than this after a shebang mean an appended payload, not a trick of spelling.
const MAX_NULS_IN_SCRIPT: usize = 16;

impl Builder<'_> {
    pub(super) fn read_file(&mut self, id: FileId, bytes: &[u8], around: &Surroundings) {
        if let Some(format) = Format::announced(&self.bundle.file(id).path, bytes) {
            self.read_binary(id, format, bytes, around);
        } else if let Some((script, payload)) = split_payload(bytes) {
            self.read_text(id, String::from_utf8_lossy(script), around);
            if !ends_like_zip(bytes) {
                self.unread(id, "only the strings of the binary data after its script are read");
                self.absorb(id, strings::read(payload));
            }
        } else if let Some(text) = text::decode(bytes) {
            self.read_text(id, text, around);
        } else {
            self.read_binary(id, Format::of_binary(bytes), bytes, around);
        }
        // Zip is read from its end, so it can follow anything: a picture, a program or a shebang.
        let own = &self.bundle.files[id.0 as usize..];
        let has_trailer = own.iter().any(|part| part.path.strip_suffix("!/trailer") == Some(&own[0].path));
        if Packing::of(bytes).is_none() && !has_trailer && ends_like_zip(bytes) && self.may_open(id) {
            self.open_archive(id, Packing::Zip, bytes);
        }
    }

    fn read_text(&mut self, id: FileId, text: Cow<'_, str>, around: &Surroundings) {
        let is_main = self.is_main(id);
        let file = self.file(id);
        let extension = layout::extension(&file.path);
        if around.is_document
            && matches!(extension.as_str(), "xml" | "rels" | "vml")
            && text.trim_start().starts_with('<')
        {
            let (words, signs) = office::read_part(&text);
            (file.format, file.kind, file.text) = (Format::Extract, FileKind::Text, words);
            return self.absorb(id, Reading { signs, ..Reading::default() });
        }
        file.format = Format::Text;
        file.kind = if is_main { FileKind::Markdown } else { format::kind_of_text(&file.path, &text) };
        // To a shell a lone CR is part of a word, so a `#` after it starts no comment.
        let keep_lone_returns = file.kind == FileKind::Code(Language::Shell) && text.contains('\n');
        file.text = text::unify_line_ends(text, keep_lone_returns);
        let reader = match file.kind {
            FileKind::Data if extension == "ipynb" => notebook::read,
            FileKind::Data | FileKind::Text if page::is_page(&extension, &file.text) => page::read,
            _ => return,
        };
        file.kind = FileKind::Data;
        if self.may_open(id) {
            let reading = reader(&self.bundle.file(id).text);
            self.absorb(id, reading);
        }
    }

    fn read_binary(&mut self, id: FileId, format: Format, bytes: &[u8], around: &Surroundings) {
        self.file(id).format = format;
        if matches!(
            format,
            Format::Archive | Format::ForeignArchive(_) | Format::Executable(_) | Format::Bytecode | Format::Office
        ) {
            self.file(id).sha256 = Some(hex::encode(Sha256::digest(bytes)));
        }
        if !self.may_open(id) {
            return;
        }
        let path = self.file(id).path.clone();
        let unread = |reason: &str| Reading { unread: Some(reason.to_owned()), ..Reading::default() };
        let mut reading = match (format, Packing::of(bytes)) {
            (_, Some(packing)) => return self.open_archive(id, packing, bytes),
            (Format::ForeignArchive(name), _) => unread(&format!("archives of the {name} format are not opened")),
            (Format::Office, _) => office::read_compound(bytes, &mut self.budget),
            (Format::Pdf, _) => {
                let mut reading = pdf::read(bytes, &mut self.budget);
                // A shell would run the lines between the objects.
                reading.parts.extend(strings::read_passive(bytes, format).parts);
                reading
            }
            (Format::Bytecode, _) => bytecode::read(bytes, around.source_of(&path)),
            (Format::Pickle, _) => pickle::read(bytes),
            (Format::Executable(_), _) => Reading {
                parts: strings::read(bytes).parts,
                ..unread("only the strings of a compiled program are read")
            },
            _ if format.is_passive() => strings::read_passive(bytes, format),
            _ => self.read_unknown(bytes),
        };
        let promises_words = format::promises_text(&path) && format::kind_by_name(&path) != Some(FileKind::Data);
        if (promises_words || self.is_main(id)) && !layout::file_name(&path).starts_with("._") {
            reading.note = None;
            reading
                .unread
                .get_or_insert_with(|| "it is named as instructions or code, but holds binary data".to_owned());
        }
        self.absorb(id, reading);
    }

    fn read_unknown(&mut self, bytes: &[u8]) -> Reading {
        if matches!(bytes, [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..]) {
            match self.budget.read(&mut ZlibDecoder::new(bytes), 0) {
                Body::File(plain) => {
                    return Reading { embedded: vec![("inflated".to_owned(), plain)], ..Reading::default() };
                }
                Body::Partial { head, reason, .. } if !head.is_empty() => {
                    return Reading { unread: Some(reason), ..strings::read(&head) };
                }
                _ => {}
            }
        }
        Reading { note: Some("binary data of no known format; only its strings are read"), ..strings::read(bytes) }
    }

    fn open_archive(&mut self, id: FileId, packing: Packing, bytes: &[u8]) {
        if !self.may_nest(id) {
            return;
        }
        let name = layout::file_name(&self.bundle.file(id).path);
        let lone_name = name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name);
        let (entries, fault) = archive::unpack(bytes, packing, lone_name, &mut self.budget, &|_| true);
        if let Some(reason) = fault {
            self.unread(id, reason);
            // A corrupt archive may be a script that only starts like one.
            self.absorb(id, strings::read_passive(bytes, Format::Archive));
        }
        let is_document = office::is_document(&entries);
        if is_document && self.file(id).format == Format::Archive {
            self.file(id).format = Format::Office;
        }
        self.add_members(id, entries, is_document);
    }

    fn absorb(&mut self, id: FileId, reading: Reading) {
        let path = self.file(id).path.clone();
        for sign in reading.signs {
            if sign == Sign::Encrypted { self.encrypted(id) } else { self.sign(id, sign) }
        }
        if let Some(reason) = reading.unread {
            self.unread(id, reason);
        }
        if let Some(note) = reading.note {
            self.gap(&path, note, false);
        }
        for (name, kind, text) in reading.parts {
            let commands = if kind == FileKind::Strings { strings::commands(&text) } else { String::new() };
            if !commands.is_empty() {
                self.add_extract(format!("{path}!/commands"), FileKind::Code(Language::Shell), commands);
            }
            self.add_extract(format!("{path}!/{name}"), kind, text);
        }
        if !reading.embedded.is_empty() && self.may_nest(id) {
            let entry = |(name, bytes): (String, Vec<u8>)| Entry::new(name, Body::File(bytes));
            self.add_members(id, reading.embedded.into_iter().map(entry).collect(), false);
        }
    }
}

fn ends_like_zip(bytes: &[u8]) -> bool {
    let tail = &bytes[bytes.len().saturating_sub(ZIP_TAIL)..];
    memmem::rfind(tail, b"PK\x05\x06\0\0\0\0").is_some_and(|at| {
        matches!(tail.get(at + 20..), Some([low, high, comment @ ..]) if comment.len() >= usize::from(u16::from_le_bytes([*low, *high])))
    })
}

/// A self-extracting script, split before its first line of binary data.
fn split_payload(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut nuls = memchr::memchr_iter(0, bytes.strip_prefix(b"#!")?);
    let first = nuls.next()?;
    nuls.nth(MAX_NULS_IN_SCRIPT).filter(|_| std::str::from_utf8(bytes).is_err())?;
    Some(bytes.split_at(memchr::memrchr(b'\n', &bytes[..first + 2])? + 1))
}
