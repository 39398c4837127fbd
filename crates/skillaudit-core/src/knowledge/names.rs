//! Named lists of programs, paths and words, kept in `data/knowledge/names.txt`.

use std::sync::OnceLock;

use super::rows;

/// The entries of every row with one name.
pub(crate) struct Names {
    list: &'static str,
    entries: OnceLock<Vec<&'static str>>,
}

impl Names {
    pub(crate) const fn new(list: &'static str) -> Self {
        Self { list, entries: OnceLock::new() }
    }

    pub(crate) fn all(&self) -> &[&'static str] {
        self.entries.get_or_init(|| {
            let named = rows(include_str!("../../data/knowledge/names.txt")).filter(|(name, _)| *name == self.list);
            let entries: Vec<_> = named.flat_map(|(_, entries)| entries.trim().split(", ")).collect();
            debug_assert!(!entries.is_empty(), "no list is named {}", self.list);
            entries
        })
    }

    /// Whether this is an entry, in any letter case.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.all().iter().any(|entry| entry.eq_ignore_ascii_case(name))
    }

    /// Whether an entry stands anywhere in this text.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.all().iter().any(|entry| text.contains(entry))
    }

    pub(crate) fn ends(&self, text: &str) -> bool {
        self.all().iter().any(|entry| text.ends_with(entry))
    }
}
