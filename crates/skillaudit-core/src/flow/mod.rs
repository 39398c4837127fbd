//! The one bounded evaluator: IR in, facts out.

use crate::Options;
use crate::bundle::Bundle;
use crate::facts::{Analysis, Entry, Snippet};

/// Evaluates the snippets in order, then the entries, then every other code file as unreferenced.
pub(crate) fn analyse(
    _bundle: &Bundle,
    _snippets: &[Snippet],
    _entries: &[Entry],
    _options: &Options,
    _on_file: &mut dyn FnMut(&str),
) -> Analysis {
    Analysis::default()
}
