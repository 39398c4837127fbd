//! A skill's files in memory, typed by content, with containers opened.

use serde::{Deserialize, Serialize};
use skillaudit_model::Gap;

use crate::Options;
use crate::lang::Language;
use crate::span::{FileId, Span};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limits {
    pub file_bytes: u64,
    pub total_bytes: u64,
    pub files: usize,
    pub nesting: usize,
}

/// One skill to audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    label: String,
}

impl Source {
    /// The audit's `path`.
    pub fn label(&self) -> &str {
        &self.label
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(String);

/// The skills in a folder, Markdown file or archive, in path order.
pub fn discover(target: &std::path::Path, _limits: &Limits) -> Result<Vec<Source>, SourceError> {
    Ok(vec![Source { label: target.display().to_string() }])
}

#[derive(Debug, Default)]
pub(crate) struct Bundle {
    /// The name of the skill's folder.
    pub(crate) folder: String,
    /// In path order; a container's members follow it as `data.zip!/s.sh`.
    pub(crate) files: Vec<File>,
    /// The top `SKILL.md`, or the lone Markdown file.
    pub(crate) main: Option<FileId>,
    pub(crate) digest: Option<String>,
    pub(crate) gaps: Vec<Gap>,
}

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) kind: FileKind,
    /// Decoded or extracted text, with no byte-order mark and `\n` line ends.
    pub(crate) text: String,
    pub(crate) size: u64,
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

impl Bundle {
    pub(crate) fn load(
        _source: &Source,
        _options: &Options,
        _on_file: &mut dyn FnMut(&str),
    ) -> Result<Self, SourceError> {
        Ok(Self::default())
    }

    /// A bundle of files that are already in memory.
    pub(crate) fn from_files(folder: &str, files: Vec<(String, Vec<u8>)>, _options: &Options) -> Self {
        let files: Vec<File> = files
            .into_iter()
            .map(|(path, bytes)| {
                let extension = path.rsplit('.').next().unwrap_or_default();
                let kind = match (extension, Language::from_name(extension)) {
                    ("md", _) => FileKind::Markdown,
                    (_, Some(language)) => FileKind::Code(language),
                    ("json" | "yaml" | "yml" | "toml", _) => FileKind::Data,
                    _ => FileKind::Text,
                };
                File { kind, size: bytes.len() as u64, text: String::from_utf8_lossy(&bytes).into_owned(), path }
            })
            .collect();
        let main = files.iter().position(|file| file.path == "SKILL.md").map(|index| FileId(index as u32));
        Self { folder: folder.to_owned(), files, main, ..Self::default() }
    }

    pub(crate) fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (FileId, &File)> {
        (0..).map(FileId).zip(&self.files)
    }

    pub(crate) fn find(&self, path: &str) -> Option<FileId> {
        self.iter().find(|(_, file)| file.path == path).map(|(id, _)| id)
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or_default()
    }

    /// The bundle's files as coverage lists them.
    pub(crate) fn records(&self) -> Vec<skillaudit_model::FileRecord> {
        Vec::new()
    }

    /// A file's bytes as shipped. Kept only with `Options::keep_materials`.
    pub(crate) fn shipped_bytes(&self, id: FileId) -> &[u8] {
        self.file(id).text.as_bytes()
    }
}
