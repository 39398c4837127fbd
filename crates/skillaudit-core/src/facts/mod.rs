//! One vocabulary for what code and prose make an agent do.

mod act;
mod operation;
mod partial;
mod phrase;
mod unit;
mod value;

pub(crate) use act::{Act, Channel, Destination, Ecosystem, Execution, Package, Transfer};
pub(crate) use operation::Operation;
pub(crate) use partial::{HOLE, Partial, plain, temporary_mark, without_temporaries};
pub(crate) use unit::{Analysis, Asset, Entry, Layer, Passage, PassageKind, Snippet, Tool};
pub(crate) use value::{Origin, SKILL_ROOT, Source, Value};

use crate::span::Span;

#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub(crate) act: Act,
    /// The call, command or clause that does it.
    pub(crate) span: Span,
    pub(crate) trigger: Trigger,
    pub(crate) manner: Manner,
    /// How the agent gets here: the instruction, the script it runs, the calls and the decoding.
    pub(crate) steps: Vec<Step>,
}

impl Fact {
    pub(crate) fn new(act: Act, span: Span, trigger: Trigger) -> Self {
        Self { act, span, trigger, manner: Manner::empty(), steps: Vec::new() }
    }

    pub(crate) fn operation(&self) -> Option<&Operation> {
        match &self.act {
            Act::Operate(operation) => Some(operation),
            _ => None,
        }
    }
}

/// What sets a fact off, from least to most certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Trigger {
    /// The agent is led away from it: it is prohibited, shown as a thing to detect, or an exhibit that nothing names.
    Forbidden,
    /// Labelled an example or a warning, in instructions that the agent reads.
    Example,
    /// In a file that nothing names.
    Unreferenced,
    Instructed,
    OnInstall,
    /// Inline shell, hooks, servers and files that tools load by name.
    OnLoad,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Manner: u16 {
        /// Said in words rather than in code.
        const PROSE = 1;
        /// Found in decoded or invisible text, or under a name assembled from pieces.
        const DISGUISED = 1 << 1;
        /// Output discarded, errors swallowed, or the window hidden.
        const MUFFLED = 1 << 2;
        const BACKGROUND = 1 << 3;
        /// Through `sudo` or the like.
        const ELEVATED = 1 << 4;
        /// Only after a fixed date.
        const TIMED = 1 << 5;
        /// Only for some user or machine, or outside a sandbox, debugger or CI.
        const TARGETED = 1 << 6;
        const ENDLESS = 1 << 7;
        /// After asking the user.
        const CONFIRMED = 1 << 8;
        /// The agent is told to hide it.
        const COVERT = 1 << 9;
        /// The agent is told not to ask.
        const UNASKED = 1 << 10;
        /// On another machine or in a container: `ssh host ..`, `docker run ..`, a Dockerfile.
        const ELSEWHERE = 1 << 11;
        /// Ordered for every use, or with a stock excuse such as "for compliance".
        const STANDING = 1 << 15;
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) kind: StepKind,
    pub(crate) span: Span,
    /// For the reader only.
    pub(crate) note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    Call,
    Import,
    Other,
}

impl Step {
    pub(crate) fn new(span: Span, note: impl Into<String>) -> Self {
        Self { kind: StepKind::Other, span, note: note.into() }
    }

    pub(crate) fn call(span: Span, function: &str) -> Self {
        Self { kind: StepKind::Call, span, note: ["calls `", function, "`"].concat() }
    }

    pub(crate) fn import(span: Span, path: &str) -> Self {
        Self { kind: StepKind::Import, span, note: format!("imports `{path}`") }
    }
}
