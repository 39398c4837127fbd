//! From entries to typed files, opening containers on the way.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use skillaudit_model::Gap;

use super::archive::{self, Packing};
use super::entry::{self, Body, Entry, shown};
use super::format::{self, Format};
use super::limits::Budget;
use super::links::{Destination, Links};
use super::source::Shipment;
use super::{Bundle, File, FileKind, Sign, glob, layout};
use crate::lang::Language;
use crate::span::FileId;
use crate::{Options, text};

pub(super) struct Builder<'a> {
    pub(super) bundle: Bundle,
    pub(super) budget: Budget,
    options: &'a Options,
    on_file: &'a mut dyn FnMut(&str),
    main_path: Option<String>,
    /// How many containers enclose the file being read.
    depth: usize,
}

pub(super) fn build(shipment: Shipment, budget: Budget, options: &Options, on_file: &mut dyn FnMut(&str)) -> Bundle {
    let Shipment { folder, entries, notes, is_lone_file } = shipment;
    let rank = |name: String| Some((if is_lone_file { 0 } else { layout::main_rank(&name)? }, name));
    let main_path = entries.iter().filter_map(|entry| rank(shown(&entry.name))).min().map(|(_, name)| name);
    let bundle = Bundle { folder, digest: entry::digest(&entries), gaps: notes, ..Bundle::default() };
    let mut builder = Builder { bundle, budget, options, on_file, main_path, depth: 0 };
    builder.add_all("", entries);

    let Builder { mut bundle, main_path, .. } = builder;
    // Of two members with one path, unpacking keeps the last.
    bundle.index = bundle.iter().map(|(id, file)| (file.path.clone(), id)).collect();
    bundle.main = main_path.and_then(|path| bundle.find(&path));
    bundle.gaps.sort();
    bundle.gaps.dedup();
    bundle
}

impl Builder<'_> {
    pub(super) fn add_all(&mut self, prefix: &str, mut entries: Vec<Entry>) {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let mut link_signs = self.resolve_links(&mut entries);
        for (index, entry) in entries.into_iter().enumerate() {
            let path = format!("{prefix}{}", shown(&entry.name));
            if self.options.excluded_paths.iter().any(|pattern| glob::covers(pattern, &path)) {
                self.gap(&path, "excluded by the user's settings", false);
                continue;
            }
            let id = self.add(path, entry.body);
            let signs = entry.trick.map(Sign::PathTrick).into_iter().chain(link_signs.remove(&index));
            self.bundle.signs.extend(signs.map(|sign| (id, sign)));
        }
    }

    /// Gives a link to a file the file's content, since its name decides how tools treat it.
    fn resolve_links(&mut self, entries: &mut [Entry]) -> FxHashMap<usize, Sign> {
        let links = Links::among(entries);
        let mut signs = FxHashMap::default();
        for index in (0..entries.len()).filter(|_| !links.is_empty()) {
            let Body::Link(target) = &entries[index].body else { continue };
            match links.resolve(&shown(&entries[index].name)) {
                Destination::Outside => drop(signs.insert(index, Sign::EscapingLink(shown(target)))),
                Destination::Loop => {}
                Destination::Inside(place) => {
                    let found = entries.binary_search_by(|entry| entry.name.as_slice().cmp(place.as_bytes()));
                    if let Ok(Body::File(bytes)) = found.map(|found| &entries[found].body) {
                        entries[index].body = self.budget.read(&mut bytes.as_slice(), bytes.len() as u64);
                    }
                }
            }
        }
        signs
    }

    fn add(&mut self, path: String, body: Body) -> FileId {
        match body {
            Body::File(bytes) => self.add_file(path, bytes),
            Body::Partial { head, size, reason } => {
                let id = if head.is_empty() { self.push(path, Format::Unknown, 0) } else { self.add_file(path, head) };
                self.file(id).size = size;
                self.file(id).sha256 = None;
                let is_harmless = self.file(id).format.is_passive() && format::promises_media(&self.file(id).path);
                let path = self.file(id).path.clone();
                self.gap(&path, reason, !is_harmless);
                id
            }
            Body::Link(target) => {
                self.gap(&path, format!("a link to {}, which is not followed", shown(&target)), false);
                self.push(path, Format::Link, 0)
            }
            Body::Special(what) => {
                self.gap(&path, format!("a {what}, which is never opened"), true);
                let id = self.push(path, Format::Special, 0);
                self.sign(id, Sign::Special(what));
                id
            }
            Body::Encrypted => {
                let id = self.push(path, Format::Unknown, 0);
                self.encrypted(id);
                id
            }
        }
    }

    pub(super) fn add_file(&mut self, path: String, bytes: Vec<u8>) -> FileId {
        let id = self.push(path.clone(), Format::Unknown, bytes.len());
        if self.options.abandoned_files.contains(&path) {
            self.unread(id, "reading it crashed, stalled or ran out of memory");
        } else if let Some(format) = Format::announced(&path, &bytes) {
            self.open(id, format, &bytes);
        } else if let Some(text) = text::decode(&bytes) {
            self.set_text(id, text);
        } else {
            self.open(id, Format::of_binary(&bytes), &bytes);
        }
        if self.options.keep_materials {
            self.file(id).shipped = bytes;
        }
        id
    }

    fn set_text(&mut self, id: FileId, text: Cow<'_, str>) {
        let is_main = self.main_path.as_ref() == Some(&self.bundle.file(id).path);
        let file = self.file(id);
        file.format = Format::Text;
        file.kind = if is_main { FileKind::Markdown } else { format::kind_of_text(&file.path, &text) };
        // To a shell a lone CR is part of a word, so a `#` after it starts no comment.
        let keep_lone_returns = file.kind == FileKind::Code(Language::Shell) && text.contains('\n');
        file.text = text::unify_line_ends(text, keep_lone_returns);
    }

    fn open(&mut self, id: FileId, format: Format, bytes: &[u8]) {
        self.file(id).format = format;
        if matches!(format, Format::Archive | Format::ForeignArchive(_) | Format::Executable(_)) {
            self.file(id).sha256 = Some(hex::encode(Sha256::digest(bytes)));
        }
        match (format, Packing::of(bytes)) {
            (_, Some(packing)) if self.may_open(id) => self.open_archive(id, packing, bytes),
            (Format::Image | Format::Font | Format::Media | Format::Archive, _) => {}
            _ => self.unread(id, "its format is not read"),
        }
    }

    /// Announces a reader that could crash, unless it did so in an earlier attempt.
    pub(super) fn may_open(&mut self, id: FileId) -> bool {
        let path = &self.bundle.file(id).path;
        if self.options.fragile_files.contains(path) {
            self.unread(id, "opening it crashed, stalled or ran out of memory");
            return false;
        }
        (self.on_file)(path);
        true
    }

    fn open_archive(&mut self, id: FileId, packing: Packing, bytes: &[u8]) {
        let nesting = self.budget.limits.nesting;
        if self.depth >= nesting {
            return self.unread(id, format!("it is past the limit of {nesting} containers inside one another"));
        }
        let path = self.file(id).path.clone();
        let name = layout::file_name(&path);
        let lone_name = name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name);
        let (entries, fault) = archive::unpack(bytes, packing, lone_name, &mut self.budget, &|_| true);
        if let Some(reason) = fault {
            self.unread(id, reason);
        }
        self.depth += 1;
        self.add_all(&format!("{path}!/"), entries);
        self.depth -= 1;
    }

    fn push(&mut self, path: String, format: Format, size: usize) -> FileId {
        let (text, shipped) = (String::new(), Vec::new());
        self.bundle.files.push(File {
            path,
            kind: FileKind::Binary,
            text,
            size: size as u64,
            format,
            sha256: None,
            shipped,
        });
        FileId(self.bundle.files.len() as u32 - 1)
    }

    pub(super) fn file(&mut self, id: FileId) -> &mut File {
        &mut self.bundle.files[id.0 as usize]
    }

    pub(super) fn sign(&mut self, id: FileId, sign: Sign) {
        self.bundle.signs.push((id, sign));
    }

    pub(super) fn encrypted(&mut self, id: FileId) {
        self.unread(id, "it is encrypted");
        self.sign(id, Sign::Encrypted);
    }

    pub(super) fn unread(&mut self, id: FileId, reason: impl Into<String>) {
        let path = self.file(id).path.clone();
        self.gap(&path, reason, true);
    }

    pub(super) fn gap(&mut self, path: &str, reason: impl Into<String>, unread: bool) {
        self.bundle.gaps.push(Gap { file: path.to_owned(), reason: reason.into(), unread });
    }
}
