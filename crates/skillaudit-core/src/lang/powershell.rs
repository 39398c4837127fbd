//! PowerShell, from its tree-sitter grammar.

use std::borrow::Cow;
use std::ops;

use super::builder::lines;
use super::ir::Program;
use super::pieces::between;

pub(super) fn prepare(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

pub(super) fn parse(_text: &str, _base: usize) -> Option<Program> {
    None
}

/// Lines, joined where a backtick, a pipe or a comma goes on.
pub(super) fn logical_lines(text: &str) -> Vec<ops::Range<usize>> {
    let mut continued = false;
    let starts =
        lines(text).filter(|(_, line)| !std::mem::replace(&mut continued, line.trim_end().ends_with(['`', '|', ','])));
    between(&starts.map(|(start, _)| start).collect::<Vec<_>>(), text.len())
}

/// Names ignore case and scope: `$env:Path` is `env:PATH`, and `$script:Url` is `url`.
pub(super) fn variable_name(written: &str) -> String {
    let name = written.trim_start_matches(['$', '@', '{']).trim_end_matches('}').to_lowercase();
    match name.split_once(':') {
        Some(("env", variable)) => format!("env:{}", variable.to_uppercase()),
        Some((_, variable)) => variable.to_owned(),
        None if name == "home" => "HOME".to_owned(),
        None if name == "psscriptroot" => "PSScriptRoot".to_owned(),
        None => name,
    }
}
