//! From entries to typed files, opening containers on the way.

use rustc_hash::{FxHashMap, FxHashSet};
use skillaudit_model::{Gap, Omission};

use super::entry::{self, Body, Entry, shown};
use super::format::{self, Format};
use super::glob::Globs;
use super::limits::Budget;
use super::links::{Destination, Links};
use super::readers::bytecode;
use super::source::Shipment;
use super::{Bundle, File, FileKind, Sign, layout};
use crate::Options;
use crate::span::FileId;

const ABANDONED: &str = "reading it crashed, stalled or ran out of memory";
const CROWDED_OUT: &str = "the files together passed the memory limit (--max-memory), so it was left unread";

/// What reading a file needs to know about the folder or container that holds it.
pub(super) struct Surroundings {
    pub(super) is_document: bool,
    /// Python source that has bytecode beside it, by path.
    sources: FxHashMap<String, Vec<u8>>,
}

impl Surroundings {
    fn new(prefix: &str, entries: &[Entry], is_document: bool) -> Self {
        let mut sources = FxHashMap::default();
        for entry in entries.iter().filter(|entry| entry.name.ends_with(b".pyc") || entry.name.ends_with(b".pyo")) {
            let name = bytecode::source_path(&shown(&entry.name));
            if let Some(source) = entry::find(entries, &name) {
                sources.entry(format!("{prefix}{name}")).or_insert_with(|| source.bytes().to_vec());
            }
        }
        Self { is_document, sources }
    }

    pub(super) fn source_of(&self, bytecode_path: &str) -> Option<&[u8]> {
        self.sources.get(&bytecode::source_path(bytecode_path)).map(Vec::as_slice)
    }
}

pub(super) struct Builder<'a> {
    pub(super) bundle: Bundle,
    pub(super) budget: Budget,
    options: &'a Options,
    excluded: Globs,
    on_file: &'a mut dyn FnMut(&str),
    main_path: Option<String>,
    /// Files that are left unread so that the others fit in memory.
    crowded_out: FxHashSet<String>,
    /// How many containers enclose the file being read.
    depth: usize,
}

pub(super) fn build(
    shipment: Shipment,
    budget: Budget,
    options: &Options,
    excluded: Globs,
    on_file: &mut dyn FnMut(&str),
) -> Bundle {
    let digest = shipment.digest();
    let Shipment { folder, entries, notes, first, .. } = shipment;
    let is_document = |name: &str| !matches!(format::kind_by_name(name), Some(FileKind::Code(_) | FileKind::Data));
    let rank = |name: String| Some((layout::main_rank(&name)?, name));
    let main_path = match first {
        Some(name) => is_document(&name).then_some(name),
        None => entries.iter().filter_map(|entry| rank(shown(&entry.name))).min().map(|(_, name)| name),
    };
    let bundle = Bundle { folder, digest, gaps: notes, ..Bundle::default() };
    let crowded_out = options.byte_allowance.map(|allowance| crowded_out(&entries, allowance)).unwrap_or_default();
    let mut builder = Builder { bundle, budget, options, excluded, on_file, main_path, crowded_out, depth: 0 };
    builder.add_all("", entries, false);

    let Builder { mut bundle, main_path, .. } = builder;
    // Of two members with one path, unpacking keeps the last.
    bundle.index = bundle.iter().map(|(id, file)| (file.path.clone(), id)).collect();
    bundle.main = main_path.and_then(|path| bundle.find(&path));
    bundle.gaps.sort();
    bundle.gaps.dedup();
    bundle
}

/// The files past an allowance, when a skill's own come before those that it bundles, and small ones before large.
fn crowded_out(entries: &[Entry], allowance: u64) -> FxHashSet<String> {
    let rank = |entry: &Entry| {
        let path = shown(&entry.name);
        let is_bundled = path.split('/').any(|folder| matches!(folder, "node_modules" | "site-packages" | "vendor"));
        (layout::main_rank(layout::file_name(&path)).is_none(), is_bundled, entry.bytes().len() as u64, path)
    };
    let mut files: Vec<_> = entries.iter().map(rank).collect();
    files.sort();
    let mut used = 0;
    let is_past = |(_, _, size, _): &(bool, bool, u64, String)| {
        used += size;
        used > allowance
    };
    files.into_iter().filter(is_past).map(|(.., path)| path).collect()
}

impl Builder<'_> {
    pub(super) fn add_members(&mut self, container: FileId, entries: Vec<Entry>, is_document: bool) {
        let prefix = format!("{}!/", self.file(container).path);
        self.depth += 1;
        self.add_all(&prefix, entries, is_document);
        self.depth -= 1;
    }

    fn add_all(&mut self, prefix: &str, mut entries: Vec<Entry>, is_document: bool) {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let mut link_signs = self.resolve_links(&mut entries);
        let around = Surroundings::new(prefix, &entries, is_document);
        for (index, entry) in entries.into_iter().enumerate() {
            let path = format!("{prefix}{}", shown(&entry.name));
            if self.excluded.cover(&path) {
                self.bundle.gaps.push(Gap::left_out(path, Omission::Excluded));
                continue;
            }
            let id = self.add(path, entry.body, &around);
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
                    if let Some(Entry { body: Body::File(bytes), .. }) = entry::find(entries, &place) {
                        entries[index].body = self.budget.read(&mut bytes.as_slice(), bytes.len() as u64);
                    }
                }
            }
        }
        signs
    }

    fn add(&mut self, path: String, body: Body, around: &Surroundings) -> FileId {
        match body {
            Body::File(bytes) => self.add_file(path, bytes, around),
            Body::Partial { head, size, reason } => {
                let id = if head.is_empty() {
                    self.push(path, Format::Unknown, 0)
                } else {
                    self.add_file(path, head, around)
                };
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

    fn add_file(&mut self, path: String, bytes: Vec<u8>, around: &Surroundings) -> FileId {
        let is_abandoned = self.options.abandoned_files.contains(&path);
        let is_crowded_out = self.crowded_out.contains(&path);
        let id = self.push(path, Format::Unknown, bytes.len());
        if is_abandoned || is_crowded_out {
            self.unread(id, if is_abandoned { ABANDONED } else { CROWDED_OUT });
        } else {
            self.read_file(id, &bytes, around);
        }
        let may_be_run =
            self.file(id).kind == FileKind::Binary && bytes.len() <= super::LARGEST_KEPT && !is_crowded_out;
        if self.options.keep_materials || may_be_run {
            self.file(id).shipped = bytes;
        }
        id
    }

    pub(super) fn is_main(&self, id: FileId) -> bool {
        self.main_path.as_ref() == Some(&self.bundle.file(id).path)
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

    pub(super) fn may_nest(&mut self, id: FileId) -> bool {
        let nesting = self.budget.limits.nesting;
        if self.depth >= nesting {
            self.unread(id, format!("it is past the limit of {nesting} containers inside one another"));
        }
        self.depth < nesting
    }

    /// Adds extracted text, unless analysing it broke earlier attempts.
    pub(super) fn add_extract(&mut self, path: String, kind: FileKind, text: String) {
        let is_abandoned = self.options.abandoned_files.contains(&path);
        let id = self.push(path, Format::Extract, text.len());
        if is_abandoned {
            self.unread(id, ABANDONED);
        } else {
            (self.file(id).kind, self.file(id).text) = (kind, text);
        }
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
