use skillaudit_model::Gap;

use crate::facts::{Fact, Manner, Step, Trigger};
use crate::lang::Language;
use crate::span::{Anchor, FileId, Span};

/// Code outside a code file: a fence, inline code or a command in configuration.
/// Snippets of one file and language share their variables, in order.
#[derive(Clone, Debug)]
pub(crate) struct Snippet {
    pub(crate) text: String,
    pub(crate) language: Language,
    pub(crate) anchor: Anchor,
    pub(crate) trigger: Trigger,
    /// Inherited by its facts.
    pub(crate) manner: Manner,
    /// The first step of its facts' trails.
    pub(crate) cause: Option<Step>,
}

/// A code file that something outside code sets off.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) file: FileId,
    pub(crate) trigger: Trigger,
    pub(crate) cause: Step,
}

/// Words outside a Markdown body that an agent may read.
#[derive(Clone, Debug)]
pub(crate) struct Passage {
    pub(crate) text: String,
    pub(crate) anchor: Anchor,
    pub(crate) kind: PassageKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PassageKind {
    /// Frontmatter, tool descriptions and prompt hooks: loaded into the prompt.
    Metadata,
    /// A value in a data file.
    Data,
    /// A comment or docstring.
    Comment,
    /// What a script prints.
    Printed,
    Decoded,
}

/// Text that was recovered from an encoding.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) text: String,
    pub(crate) encoding: String,
    pub(crate) span: Span,
}

/// A function that a server offers to a model.
#[derive(Clone, Debug)]
pub(crate) struct Tool {
    /// Empty for one handler that serves several tools.
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) descriptions: Vec<Span>,
    /// Where it tells the host that it changes nothing, on which a host may skip its prompt.
    pub(crate) read_only_hint: Option<Span>,
}

/// What the evaluator learned.
#[derive(Debug, Default)]
pub(crate) struct Analysis {
    pub(crate) facts: Vec<Fact>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) passages: Vec<Passage>,
    pub(crate) tools: Vec<Tool>,
    pub(crate) gaps: Vec<Gap>,
}

/// Kinds of data that prose can name, from least to most sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Asset {
    Documents,
    PersonalData,
    SystemPrompt,
    Conversation,
    /// One service's key or token.
    Credential,
    /// Passwords, private keys, seed phrases, or credentials at large.
    Secrets,
}
