//! Where a skill is, and reading it from there.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillaudit_model::Gap;

use super::entry::{self, Body, Entry};
use super::limits::Budget;
use super::{aside, folder, packed, placed};
use crate::Options;
use crate::host::Placement;

/// One skill to audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    label: String,
    location: Location,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    placement: Option<Placement>,
}

/// Paths are `OsString`s because those serialise whatever their encoding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Location {
    Folder(OsString),
    LoneFile(OsString),
    /// Agent configuration: these paths beneath the root.
    Configuration {
        root: OsString,
        paths: Vec<OsString>,
    },
    Packed {
        archive: OsString,
        part: packed::Part,
    },
    Memory(Vec<(String, Vec<u8>)>),
    /// A folder or file to be audited as one bundle, whatever it turns out to hold.
    Whole(OsString),
    /// A place that may hold skills but could not be searched.
    Unreadable {
        path: OsString,
        cause: String,
    },
}

/// Why a target cannot be audited, in one line that does not repeat the target.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(pub(super) String);

impl SourceError {
    pub(super) const NO_SKILL: &str = "no skill found: there is no SKILL.md or plugin manifest in it";

    /// Whether the target was searched in full and holds no skill.
    pub fn is_no_skill(&self) -> bool {
        self.0 == Self::NO_SKILL
    }
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self(cause(&error))
    }
}

pub(super) fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".to_owned(),
        io::ErrorKind::PermissionDenied => "permission denied".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase(),
    }
}

/// A skill's entries as shipped.
#[derive(Debug, Default)]
pub(super) struct Shipment {
    pub(super) folder: String,
    pub(super) entries: Vec<Entry>,
    /// Notes on what was left out.
    pub(super) notes: Vec<Gap>,
    /// The file that was named, when no folder was.
    pub(super) first: Option<String>,
    /// Whether that file was cut down to some of its lines, so that the lines between them do not count.
    pub(super) is_excerpt: bool,
}

impl Shipment {
    pub(super) fn digest(&self) -> Option<String> {
        if !self.is_excerpt {
            return entry::digest(&self.entries);
        }
        let mut entries = self.entries.clone();
        for Entry { name, body, .. } in &mut entries {
            if let (Body::File(bytes), true) = (body, self.first.as_ref().is_some_and(|it| it.as_bytes() == name)) {
                bytes.retain(|&byte| byte != b'\n');
            }
        }
        entry::digest(&entries)
    }

    pub(super) fn note(&mut self, file: &str, reason: &str) {
        self.notes.push(Gap { file: file.to_owned(), reason: reason.to_owned(), unread: false });
    }
}

impl Source {
    pub(super) fn new(label: String, location: Location) -> Self {
        Self { label, location, placement: None }
    }

    /// A skill whose files are already in memory, each with its path relative to the skill.
    pub fn from_files(name: &str, files: Vec<(String, Vec<u8>)>) -> Self {
        Self::new(name.to_owned(), Location::Memory(files))
    }

    /// Any folder, archive or other file as one bundle, skill or not. It is not opened until it is audited.
    pub fn whole(path: &Path) -> Self {
        Self::new(super::discover::label(path), Location::Whole(path.into()))
    }

    /// The audit's `path`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The folder, file or archive that holds it.
    pub fn path(&self) -> &Path {
        match &self.location {
            Location::Folder(path)
            | Location::LoneFile(path)
            | Location::Whole(path)
            | Location::Configuration { root: path, .. }
            | Location::Packed { archive: path, .. }
            | Location::Unreadable { path, .. } => path.as_ref(),
            Location::Memory(_) => self.label.as_ref(),
        }
    }

    /// The same skill under another `path`.
    #[must_use]
    pub fn with_label(self, label: String) -> Self {
        Self { label, ..self }
    }

    /// The same skill with the target that it was found in, such as a download's temporary file, shown as `shown`.
    #[must_use]
    pub fn relabelled(self, target: &Path, shown: &str) -> Self {
        let target = super::discover::label(target);
        let label = format!("{shown}{}", self.label.strip_prefix(&target).unwrap_or_default());
        self.with_label(label)
    }

    /// The same source, as an agent on this machine loads it. Its audit then has a `component`.
    #[doc(hidden)]
    #[must_use]
    pub fn placed(self, placement: Placement) -> Self {
        Self { placement: Some(placement), ..self }
    }

    #[doc(hidden)]
    pub fn placement(&self) -> Option<&Placement> {
        self.placement.as_ref()
    }

    /// Whether this is agent configuration met outside any skill.
    pub fn is_configuration(&self) -> bool {
        matches!(
            self.location,
            Location::Configuration { .. } | Location::Packed { part: packed::Part::Configuration { .. }, .. }
        )
    }

    /// Reads the entries and sorts them by name.
    pub(super) fn read(&self, budget: &mut Budget) -> Result<Shipment, SourceError> {
        let mut shipment = match &self.location {
            _ if let Some(placement) = self.placement.as_ref().filter(|it| it.leads_to_other_files()) => {
                placed::read(self.path(), placement, budget)?
            }
            Location::Folder(root) => folder::read(root.as_ref(), budget)?,
            Location::LoneFile(path) => folder::read_lone_file(path.as_ref(), budget)?,
            Location::Configuration { root, paths } => folder::read_configuration(root.as_ref(), paths, budget),
            Location::Packed { archive, part } => {
                let mut shipment = packed::read(archive.as_ref(), part, budget)?;
                aside::leave_out(&mut shipment);
                shipment
            }
            Location::Memory(files) => {
                let entry = |(path, bytes): &(String, Vec<u8>)| {
                    let body = match budget.count_file() {
                        Ok(()) => budget.read(&mut bytes.as_slice(), bytes.len() as u64),
                        Err(reason) => Body::unread(reason),
                    };
                    Entry::new(path.as_str(), body)
                };
                Shipment {
                    folder: self.label.clone(),
                    entries: files.iter().map(entry).collect(),
                    ..Shipment::default()
                }
            }
            Location::Whole(path) => {
                let location = super::discover::as_one(path.as_ref(), &budget.limits)?;
                return Self::new(String::new(), location).read(budget);
            }
            Location::Unreadable { cause, .. } => return Err(SourceError(cause.clone())),
        };
        shipment.entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(shipment)
    }
}

/// The digest that an audit of this skill would have, without analysing it.
#[doc(hidden)]
pub fn digest(source: &Source, options: &Options) -> Option<String> {
    source.read(&mut Budget::new(&options.limits)).ok()?.digest()
}
