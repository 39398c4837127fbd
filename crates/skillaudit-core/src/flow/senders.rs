//! The fields of a message or an upload that its sender fills in.

use super::taint::{Marks, Taint};
use crate::facts::{Origin, Source};
use crate::knowledge::{self, CODE_LISTS};
use crate::span::Span;

static ATTACHED: knowledge::Marks = knowledge::Marks::new(CODE_LISTS, "attached");
static ATTACHED_NAME: knowledge::Marks = knowledge::Marks::new(CODE_LISTS, "attached-name");
static SENT_NAME: knowledge::Marks = knowledge::Marks::new(CODE_LISTS, "sent-name");

/// What a field of an unknown object adds to the object's own taint.
pub(super) fn field(object: &Taint, name: &str, span: Span) -> Taint {
    let is_attached = object.marks.contains(Marks::ATTACHED);
    let is_received = |origin: &Origin| match &origin.source {
        Source::Network(from) => ATTACHED.is_part_of(&from.url),
        _ => origin.remote,
    };
    if ATTACHED.has(name) {
        Taint::marked(Marks::ATTACHED)
    } else if is_attached && ATTACHED_NAME.has(name)
        || SENT_NAME.has(name) && (is_attached || object.origins().any(is_received))
    {
        Taint::of(Source::SentName, span)
    } else {
        Taint::default()
    }
}
