//! Turns a place in a skill into a place in the repository.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use skillaudit_model::{Audit, Finding};

use crate::text::{PARAGRAPH, clip, path_in};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Where a skill lies: relative to the repository if it is inside it.
pub(super) struct Root {
    pub(super) path: String,
    /// Known from the disk, since a folder may be named like an archive.
    is_folder: bool,
}

impl Root {
    /// `repository` has its links resolved.
    pub(super) fn of(audit: &Audit, repository: Option<&Path>) -> Self {
        let (on_disk, member) = audit.path.split_at(audit.path.find("!/").unwrap_or(audit.path.len()));
        let resolved = repository.filter(|_| audit.source.is_none()).and_then(|repository| {
            let real = Path::new(on_disk).canonicalize().ok()?;
            Some(real.strip_prefix(repository).map(Path::to_path_buf).unwrap_or(real))
        });
        let path = resolved.unwrap_or_else(|| PathBuf::from(on_disk));
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let path = format!("{}{member}", path.trim_start_matches("//?/").trim_start_matches("./"));
        Self { path, is_folder: audit.source.is_none() && Path::new(&audit.path).is_dir() }
    }

    fn join(&self, file: &str) -> String {
        match self.path.trim_end_matches('/') {
            _ if file.is_empty() => self.path.clone(),
            folder if self.is_folder && !matches!(folder, "" | ".") => format!("{folder}/{file}"),
            _ => path_in(&self.path, file),
        }
    }

    /// The file on disk, and whether `file` is only a member of it.
    fn artifact(&self, file: &str) -> (Value, bool) {
        let path = self.join(file);
        let (outer, is_member) = path.split_once("!/").map_or((path.as_str(), false), |(outer, _)| (outer, true));
        let encode = |path| utf8_percent_encode(path, ENCODED);
        let uri = match outer.split_once(':') {
            Some((drive, rest)) if Path::new(outer).is_absolute() && drive.len() == 1 => {
                format!("file:///{drive}:{}", encode(rest))
            }
            _ if outer.starts_with('/') => format!("file://{}", encode(outer)),
            _ if outer.is_empty() => ".".to_owned(),
            _ => encode(outer).to_string(),
        };
        (json!({ "uri": uri }), is_member)
    }

    /// A whole file; with an empty name, the skill.
    pub(super) fn file(&self, file: &str) -> Value {
        json!({ "physicalLocation": { "artifactLocation": self.artifact(file).0 } })
    }

    pub(super) fn lines(&self, file: &str, line: u32, end_line: u32) -> Value {
        let (artifact, is_member) = self.artifact(file);
        let (line, end_line) = if is_member { (1, 1) } else { (line.max(1), end_line.max(line).max(1)) };
        let region = json!({ "startLine": line, "endLine": end_line });
        json!({ "physicalLocation": { "artifactLocation": artifact, "region": region } })
    }

    /// A finding's exact place. One inside an archive stands at the archive's start.
    pub(super) fn exact(&self, finding: &Finding) -> Value {
        let mut location = self.lines(&finding.file, finding.line, finding.end_line);
        let (start, end) =
            if self.is_member(&finding.file) { (1, 1) } else { (finding.column.max(1), finding.end_column.max(1)) };
        let region = &mut location["physicalLocation"]["region"];
        region["startColumn"] = start.into();
        region["endColumn"] = if region["startLine"] == region["endLine"] { end.max(start) } else { end }.into();
        if !self.is_member(&finding.file) && !finding.excerpt.is_empty() {
            region["snippet"] = json!({ "text": clip(&finding.excerpt, PARAGRAPH) });
        }
        location
    }

    pub(super) fn is_member(&self, file: &str) -> bool {
        self.join(file).contains("!/")
    }
}
