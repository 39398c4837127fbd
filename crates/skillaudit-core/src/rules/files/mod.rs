//! Files and characters that hide what they hold.

mod active_document;
mod archive_path_trick;
mod bidi_deception;
mod bytecode_mismatch;
mod context_stuffing;
mod control_characters;
mod dangerous_pickle;
mod disguised_file;
mod encrypted_archive;
mod escaping_link;
mod invisible_text;
mod look_alike_letters;
mod opaque_executable;
mod shipped_bytecode;
mod special_file;
mod unread_content;
mod whitespace_padding;

use std::ops::Range;

use super::{Rule, Skill};
use crate::bundle::{File, FileKind};
use crate::span::{FileId, Span};

pub(super) const RULES: &[&Rule] = &[
    &active_document::RULE,
    &archive_path_trick::RULE,
    &bidi_deception::RULE,
    &bytecode_mismatch::RULE,
    &context_stuffing::RULE,
    &control_characters::RULE,
    &dangerous_pickle::RULE,
    &disguised_file::RULE,
    &encrypted_archive::RULE,
    &escaping_link::RULE,
    &invisible_text::RULE,
    &look_alike_letters::RULE,
    &opaque_executable::RULE,
    &shipped_bytecode::RULE,
    &special_file::RULE,
    &unread_content::RULE,
    &whitespace_padding::RULE,
];

/// How far a line is followed either way, so that a file of one line costs no more than any other.
const LINE_REACH: usize = 300;
const MOST_LISTED: usize = 5;

/// Where a finding about a whole file points.
fn start_of(file: FileId) -> Span {
    Span::new(file, 0..0)
}

/// The files that a person could read as text. Of a page or notebook that is the file, not its extracts over again.
fn shown_texts<'a>(skill: &Skill<'a>) -> impl Iterator<Item = (FileId, &'a File)> {
    let bundle = skill.bundle;
    let is_repeat = |file: &File| {
        let container = file.path.rsplit_once("!/").and_then(|(container, _)| bundle.find(container));
        container.is_some_and(|container| bundle.file(container).kind == FileKind::Data)
    };
    bundle
        .iter()
        .filter(move |(_, file)| !matches!(file.kind, FileKind::Strings | FileKind::Binary) && !is_repeat(file))
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    let (first, last) =
        (text.floor_char_boundary(at.saturating_sub(LINE_REACH)), text.ceil_char_boundary(at + LINE_REACH));
    text[first..at].rfind('\n').map_or(first, |end| first + end + 1)
        ..text[at..last].find('\n').map_or(last, |end| at + end)
}

fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<String> = names.iter().take(MOST_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    shown.join(", ") + if names.len() > MOST_LISTED { " and more" } else { "" }
}
