//! What a skill says that it never does.

use super::{Class, Mood, Prose, Setting};
use crate::span::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    ReadOnly,
    LocalOnly,
    StatedHosts,
}

impl Promise {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::LocalOnly => "local only",
            Self::StatedHosts => "limited to its stated hosts",
        }
    }
}

/// Each promise in the main instructions, at its first place. One about a mode or a single item binds only that.
pub(crate) fn promises(prose: &Prose, main: Option<FileId>) -> Vec<(Promise, Span)> {
    let kinds = [
        (Promise::ReadOnly, Class::READ_ONLY),
        (Promise::LocalOnly, Class::LOCAL_ONLY),
        (Promise::StatedHosts, Class::OFFICIAL_ONLY),
    ];
    let first = |(promise, class): (Promise, Class)| {
        let mut made =
            prose.with(class).filter(|spot| Some(spot.span.file) == main && !spot.setting.contains(Setting::SAMPLE));
        let spot = made.find(|spot| {
            let is_partial = spot.has(Class::IF | Class::OR | Class::PARTIAL) || spot.text.contains("--");
            let is_about_keys = promise == Promise::LocalOnly && spot.has(Class::KEYS);
            !is_partial && !is_about_keys && spot.all(class).any(|term| term.mood != Mood::Mention)
        })?;
        Some((promise, spot.span))
    };
    kinds.into_iter().filter_map(first).collect()
}
