//! What a skill declares, and what its configuration runs unprompted.

use skillaudit_model::Gap;

use crate::bundle::Bundle;
use crate::facts::{Entry, Fact, Passage, Snippet};
use crate::span::Span;

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub(crate) text: String,
    pub(crate) span: Span,
}

#[derive(Debug, Default)]
pub(crate) struct Manifest {
    pub(crate) name: Option<Declared>,
    pub(crate) version: Option<Declared>,
    pub(crate) description: Option<Declared>,
    pub(crate) homepage: Option<Declared>,
    /// Each rule of `allowed-tools`, such as `Bash(git:*)`.
    pub(crate) grants: Vec<Declared>,
    pub(crate) required_variables: Vec<Declared>,
    pub(crate) required_programs: Vec<Declared>,
    /// Hooks, servers, lifecycle scripts and the like, each in a phrase for the authority sheet.
    pub(crate) unprompted: Vec<Declared>,
    /// Commands that configuration holds.
    pub(crate) snippets: Vec<Snippet>,
    /// Code files that run by their name or by configuration.
    pub(crate) entries: Vec<Entry>,
    /// Dependencies, remote servers and HTTP hooks.
    pub(crate) facts: Vec<Fact>,
    /// Exact versions in lock files: ecosystem, name, version and place.
    pub(crate) locked: Vec<(crate::facts::Ecosystem, String, String, Span)>,
    /// Sentence-like values in frontmatter and data files, which an agent may read.
    pub(crate) passages: Vec<Passage>,
    pub(crate) gaps: Vec<Gap>,
}

pub(crate) fn read(_bundle: &Bundle) -> Manifest {
    Manifest::default()
}

/// Where a Markdown file's body starts, after any frontmatter.
pub(crate) fn body_start(_text: &str) -> usize {
    0
}
