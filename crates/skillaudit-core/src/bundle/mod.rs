//! A skill's files in memory, typed by content, with containers opened.

mod archive;
mod aside;
mod builder;
mod discover;
mod entry;
mod folder;
mod format;
mod glob;
mod host_link;
mod layout;
mod limits;
mod links;
mod opening;
mod packed;
mod placed;
mod readers;
pub(crate) mod samples;
mod shipped;
mod source;
mod state;
#[cfg(test)]
mod tests;

pub use discover::discover;
pub(crate) use entry::PathTrick;
pub(crate) use format::{Format, promises_media, promises_text};
pub use glob::check_glob;
pub use layout::skill_root;
pub use limits::Limits;
pub(crate) use readers::bytecode::Compiled;
use rustc_hash::FxHashMap;
pub use shipped::{Shipped, ShippedFile, shipped};
use skillaudit_model::{FileRecord, Gap};
pub use source::{Source, SourceError, digest};

use self::limits::Budget;
use crate::Options;
use crate::host::Placement;
use crate::lang::Language;
use crate::span::{FileId, Span};

/// A binary file of up to this size is kept, in case something runs it as a script.
const LARGEST_KEPT: usize = 256 * 1024;

#[derive(Debug, Default)]
pub(crate) struct Bundle {
    /// The name of the skill's folder.
    pub(crate) folder: String,
    /// In path order; a container's members follow it as `data.zip!/s.sh`.
    pub(crate) files: Vec<File>,
    /// The top `SKILL.md`, or the lone Markdown file.
    pub(crate) main: Option<FileId>,
    /// How an agent on this machine loads it, if that is known.
    pub(crate) placement: Option<Placement>,
    /// The one file that the agent loads, if it loads no folder.
    pub(crate) placed: Option<FileId>,
    pub(crate) digest: Option<String>,
    pub(crate) gaps: Vec<Gap>,
    pub(crate) signs: Vec<(FileId, Sign)>,
    index: FxHashMap<String, FileId>,
}

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) kind: FileKind,
    /// Decoded or extracted text, with no byte-order mark and `\n` line ends.
    pub(crate) text: String,
    pub(crate) size: u64,
    pub(crate) format: Format,
    /// In hex, for a file that holds code or other files in binary form.
    pub(crate) sha256: Option<String>,
    shipped: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Markdown,
    /// Plain text, and the words extracted from a document or page.
    Text,
    Code(Language),
    /// JSON, YAML, TOML, XML, CSV and the like.
    Data,
    /// Strings from bytecode or a native executable, one a line.
    Strings,
    /// Pictures, fonts, containers and other files with no text of their own.
    Binary,
}

/// Something that was noticed while reading a file, for rules to judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    PathTrick(PathTrick),
    /// A link that leaves the skill or its archive, with its target.
    EscapingLink(String),
    /// A pipe, socket or device.
    Special(&'static str),
    Encrypted,
    Active(ActiveContent),
    Bytecode(Compiled),
    /// What loading a pickle imports, as `module.name`; a part that it computes is `?`.
    PickleImports(Vec<String>),
}

/// A way in which a document or picture acts when it is opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ActiveContent {
    Macro,
    DocumentScript,
    PictureScript,
    /// A PDF launch action or an Office DDE field.
    Launch,
    /// A template or object that is fetched from this address.
    RemotePart(String),
    /// A file packaged to be opened with a click.
    EmbeddedFile,
}

impl Bundle {
    pub(crate) fn load(source: &Source, options: &Options, on_file: &mut dyn FnMut(&str)) -> Result<Self, SourceError> {
        let excluded = glob::Globs::new(&options.excluded_paths)?;
        let mut budget = Budget::new(&options.limits);
        let shipment = source.read(&mut budget)?;
        let first = shipment.first.clone().filter(|_| source.placement().is_some());
        let mut bundle = builder::build(shipment, budget, options, excluded, on_file);
        bundle.placement = source.placement().cloned();
        bundle.placed = first.and_then(|path| bundle.find(&path));
        host_link::excuse(&mut bundle, source.path());
        Ok(bundle)
    }

    /// Whether nobody shipped it. A project's `settings.local.json` and `CLAUDE.local.md` stay out of its repository.
    pub(crate) fn is_private(&self) -> bool {
        self.placement.as_ref().is_some_and(|placement| placement.is_own || self.folder.contains(".local."))
    }

    pub(crate) fn private_settings(&self) -> Option<&str> {
        let is_settings = self.placement.as_ref()?.kind == skillaudit_model::ComponentKind::Settings;
        self.placed.filter(|_| is_settings && self.is_private()).map(|id| self.file(id).text.as_str())
    }

    /// A bundle of files that are already in memory.
    pub(crate) fn from_files(folder: &str, files: Vec<(String, Vec<u8>)>, options: &Options) -> Self {
        Self::load(&Source::from_files(folder, files), options, &mut |_| {}).unwrap_or_default()
    }

    pub(crate) fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (FileId, &File)> {
        (0..).map(FileId).zip(&self.files)
    }

    pub(crate) fn find(&self, path: &str) -> Option<FileId> {
        self.index.get(path).copied()
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or_default()
    }

    /// The bundle's files as coverage lists them.
    pub(crate) fn records(&self) -> Vec<FileRecord> {
        self.files.iter().map(File::record).collect()
    }

    /// A binary file as an interpreter would take it, unless it was too large to keep.
    pub(crate) fn as_script(&self, id: FileId) -> Option<String> {
        let bytes = Some(&self.file(id).shipped).filter(|bytes| (1..=LARGEST_KEPT).contains(&bytes.len()))?;
        Some(String::from_utf8_lossy(bytes).replace('\0', ""))
    }

    /// A file's bytes as shipped. Those of text are kept only with `Options::keep_materials`.
    pub(crate) fn shipped_bytes(&self, id: FileId) -> &[u8] {
        let file = self.file(id);
        if file.format == Format::Extract { file.text.as_bytes() } else { &file.shipped }
    }
}

impl File {
    fn record(&self) -> FileRecord {
        let is_open_ended = !self.text.is_empty() && !self.text.ends_with('\n');
        FileRecord {
            path: self.path.clone(),
            kind: self.format.name(self.kind),
            bytes: self.size,
            lines: memchr::memchr_iter(b'\n', self.text.as_bytes()).count() as u32 + u32::from(is_open_ended),
            executable: matches!(self.kind, FileKind::Code(_))
                || matches!(self.format, Format::Executable(_) | Format::Bytecode),
            sha256: self.sha256.clone(),
        }
    }
}
