//! Reading the files that agents and installers keep for themselves.

use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::places::{is_absence, name_of};
use crate::files;

/// Past this, the audit does not read a file as configuration either, and says so.
const LARGEST_SETTINGS: u64 = 4 << 20;

/// A regular file's text. Opening anything else could wait for ever.
pub(crate) fn text(path: &Path) -> Option<String> {
    path.is_file().then(|| files::read_text(path).ok()).flatten()
}

/// An installer's record, which is `null` if there is none; or why it cannot be read.
pub(super) fn json(path: &Path) -> Result<Value, String> {
    match path.metadata() {
        Err(error) if is_absence(&error) => Ok(Value::Null),
        Err(error) => Err(error.kind().to_string()),
        Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".to_owned()),
        Ok(_) => {
            let text = files::read_text(path).map_err(|error| error.root_cause().to_string())?;
            serde_json::from_str(&text).map_err(|error| format!("it is not valid JSON: {error}"))
        }
    }
}

/// Settings in JSON, JSON5, TOML or YAML, or a Markdown file's frontmatter. The file's own audit tells of any fault.
pub(crate) fn settings(path: &Path) -> Option<Value> {
    if path.ends_with(".claude.json") {
        return json(path).ok();
    }
    let mut bytes = Vec::new();
    path.is_file().then(|| std::fs::File::open(path))?.ok()?.take(LARGEST_SETTINGS).read_to_end(&mut bytes).ok()?;
    skillaudit_core::host::settings(&name_of(path), &bytes)
}

/// Every value at a dotted path. A step is a key, several keys joined by `|`, or `*`; lists are passed through.
pub(super) fn select<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![root], |found, step| {
        let wanted = |key: &str| step == "*" || step.split('|').any(|name| name == key);
        found.into_iter().flat_map(items).flat_map(entries).filter(|(key, _)| wanted(key)).map(|(_, it)| it).collect()
    })
}

pub(crate) fn texts<'a>(root: &'a Value, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    select(root, path).into_iter().flat_map(items).filter_map(Value::as_str)
}

/// A list's items; anything else counts as a list of itself.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
