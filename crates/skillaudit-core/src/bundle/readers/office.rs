//! Office documents: the XML parts of today's formats, and the compound files of older ones and of macros.

use std::io::Cursor;

use memchr::memmem;

use super::markup::{Tag, Token, Tokens};
use super::{Bytes, Reading, strings};
use crate::bundle::entry::{Body, Entry};
use crate::bundle::limits::Budget;
use crate::bundle::{ActiveContent, FileKind, Sign};
use crate::lang::Language;

const CHUNK_BYTES: usize = 4096;
const WITHIN_A_LINE: [&str; 9] = ["t", "r", "span", "a", "instrtext", "deltext", "hyperlink", "ins", "del"];

/// Whether a zip's members make it a document.
pub(in crate::bundle) fn is_document(entries: &[Entry]) -> bool {
    let marks: [&[u8]; 4] = [b"[Content_Types].xml", b"word/document.xml", b"xl/workbook.xml", b"ppt/presentation.xml"];
    entries.iter().any(|entry| {
        marks.contains(&entry.name.as_slice())
            || (entry.name == b"mimetype" && entry.bytes().starts_with(b"application/vnd.oasis.opendocument"))
    })
}

/// The words of one XML part, a paragraph to a line, with runs joined and hidden or deleted text kept.
pub(in crate::bundle) fn read_part(xml: &str) -> (String, Vec<Sign>) {
    let mut text = String::new();
    let mut signs = Vec::new();
    let mut is_number = false;
    for (_, token) in Tokens::new(xml) {
        match token {
            Token::Text(piece) if is_number || (piece.contains('\n') && piece.trim().is_empty()) => {}
            Token::Text(piece) => text.push_str(&piece),
            Token::Comment(piece) => text.extend([&piece, "\n\n"]),
            Token::Open(tag) => {
                is_number = matches!(&*tag.name, "posoffset" | "align" | "pctwidth" | "pctheight");
                match &*tag.name {
                    "tab" | "s" if !text.is_empty() && !text.ends_with('\n') => text.push(' '),
                    "br" | "cr" | "line-break" => text.push('\n'),
                    _ => {}
                }
                for words in ["descr", "instr"].into_iter().filter_map(|name| tag.attribute(name)) {
                    text.extend([words, "\n\n"]);
                }
                signs.extend(activity(&tag).map(Sign::Active));
            }
            Token::Close(name) if WITHIN_A_LINE.contains(&&*name) => {}
            Token::Close(name) => {
                let name = name.as_str();
                is_number = false;
                let is_paragraph = matches!(name, "p" | "h" | "si" | "c" | "f" | "module" | "title" | "description")
                    || matches!(name, "subject" | "keywords" | "creator" | "lpwstr" | "lpstr" | "comment");
                if is_paragraph && !text.is_empty() && !text.ends_with("\n\n") {
                    text.push_str("\n\n");
                }
            }
        }
    }
    if text.lines().any(|line| line.trim_start().starts_with("DDEAUTO ") || line.trim_start().starts_with("DDE ")) {
        signs.push(Sign::Active(ActiveContent::Launch));
    }
    signs.dedup();
    (crate::text::unify_line_ends(text.into(), false), signs)
}

fn activity(tag: &Tag) -> Option<ActiveContent> {
    match &*tag.name {
        "ddelink" => Some(ActiveContent::Launch),
        "macrosheet" => Some(ActiveContent::Macro),
        "module" if tag.attribute("language").is_some() => Some(ActiveContent::Macro),
        "relationship" if tag.attribute("targetmode") == Some("External") => {
            let kind = tag.attribute("type")?.rsplit('/').next()?;
            let target = tag.attribute("target")?;
            let is_remote = target.starts_with("\\\\") || (target.contains("://") && !target.starts_with("file:///"));
            (is_remote && matches!(kind, "attachedTemplate" | "oleObject" | "frame" | "subDocument"))
                .then(|| ActiveContent::RemotePart(target.to_owned()))
        }
        _ => None,
    }
}

/// A compound file: `.doc`, `.xls`, `.ppt`, a macro project, an embedded object or an encrypted document.
pub(in crate::bundle) fn read_compound(bytes: &[u8], budget: &mut Budget) -> Reading {
    let Ok(mut compound) = cfb::CompoundFile::open(Cursor::new(bytes)) else {
        return Reading { unread: Some("the document is corrupt".to_owned()), ..strings::read(bytes) };
    };
    let mut reading = Reading::default();
    let (mut words, mut others, mut macros) = (String::new(), String::new(), String::new());
    let streams: Vec<cfb::Entry> = compound.walk().filter(cfb::Entry::is_stream).collect();
    for stream in streams {
        let content = compound.open_stream(stream.path()).map(|mut reader| budget.read(&mut reader, stream.len()));
        let content = match content {
            Ok(Body::File(content)) => content,
            Ok(Body::Partial { reason, .. }) => return Reading { unread: Some(reason), ..reading },
            _ => return Reading { unread: Some("the document is corrupt".to_owned()), ..reading },
        };
        match stream.name().to_ascii_lowercase().as_str() {
            "encryptedpackage" => reading.sign(Sign::Encrypted),
            "worddocument" | "workbook" | "book" | "powerpoint document" => {
                words.push_str(&strings::lines(&content).replace('\n', "\n\n"));
                reading.note = Some("of an old Office file, only the words in Latin letters are read");
            }
            "package" | "contents" => reading.embedded.push((stream.name().to_owned(), content)),
            "\u{1}ole10native" => {
                reading.sign(Sign::Active(ActiveContent::EmbeddedFile));
                others.push_str(&strings::lines(&content));
            }
            _ if stream.path().iter().any(|part| part.eq_ignore_ascii_case("vba")) => {
                reading.sign(Sign::Active(ActiveContent::Macro));
                // A module's compressed source follows its compiled form, and starts with `Attribute`.
                if let Some(at) = memmem::rfind(&content, b"\0Attribut").and_then(|at| at.checked_sub(3)) {
                    let source = decompress(&content[at..], budget.room().saturating_sub(macros.len()));
                    macros.extend([&crate::text::decode(&source).unwrap_or_default(), "\n"]);
                }
            }
            _ => others.push_str(&strings::lines(&content)),
        }
    }
    let macros = crate::text::unify_line_ends(macros.into(), false);
    others.extend(macros.lines().flat_map(string_literals));
    reading.part("macros.vba", FileKind::Code(Language::Other), macros);
    reading.part("strings", FileKind::Strings, others);
    reading.part("text", FileKind::Text, words);
    reading
}

/// The literals on a line of Basic, joined as `&` would join them, as one line.
fn string_literals(line: &str) -> Option<String> {
    let joined: String = line.replace("\"\"", "'").split('"').skip(1).step_by(2).collect();
    joined.contains(' ').then(|| joined + "\n")
}

/// Undoes the run-length compression of MS-OVBA, section 2.4.1, as far as it is sound.
fn decompress(container: &[u8], most: usize) -> Vec<u8> {
    let mut plain = Vec::new();
    let mut input = Bytes(container.get(1..).unwrap_or_default());
    while let Some(header) = input.number(2).filter(|_| plain.len() < most) {
        let chunk = input.take(((header & 0xfff) + 1).min(input.0.len())).unwrap_or_default();
        if header & 0x8000 == 0 {
            plain.extend_from_slice(chunk);
        } else {
            let mut unpacked = Vec::new();
            decompress_chunk(Bytes(chunk), &mut unpacked);
            plain.append(&mut unpacked);
        }
    }
    plain
}

fn decompress_chunk(mut chunk: Bytes<'_>, plain: &mut Vec<u8>) -> Option<()> {
    while plain.len() < CHUNK_BYTES {
        let flags = chunk.byte()?;
        for bit in 0..8 {
            if flags >> bit & 1 == 0 {
                plain.push(chunk.byte()?);
                continue;
            }
            let token = chunk.number(2)?;
            let length_bits = 16 - plain.len().next_power_of_two().ilog2().clamp(4, 12);
            let start = plain.len().checked_sub((token >> length_bits) + 1)?;
            for at in start..start + (token & ((1 << length_bits) - 1)) + 3 {
                plain.push(plain[at]);
            }
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_joined_and_hidden_text_is_kept() {
        let xml = "<w:p><w:r><w:t>Hi</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>gh &amp; low</w:t></w:r></w:p>\
                   <w:p><w:r><w:t>water</w:t></w:r></w:p>";
        assert_eq!(read_part(xml), ("High & low\n\nwater\n\n".to_owned(), Vec::new()));
    }

    #[test]
    fn copy_tokens_repeat_earlier_bytes() {
        // Three literals, then six bytes copied from three back.
        assert_eq!(decompress(b"\x01\x05\xb0\x08abc\x03\x20", 100), b"abcabcabc");
    }
}
