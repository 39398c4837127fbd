use crate::facts::{Asset, Destination, HOLE, Partial, plain};
use crate::span::Span;

/// Starts a path that code works out from its own place, such as `__file__` or `$0`.
pub(crate) const SKILL_ROOT: &str = "<skill>";

/// What is known of a value: its text, and where its unknown parts come from.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) struct Value {
    /// Paths use `/`, and the home folder is `~`.
    pub(crate) text: String,
    pub(crate) origins: Vec<Origin>,
    /// Some part came from code that has no model or was read lightly, so `origins` may lack a source.
    pub(crate) untraced: bool,
}

impl Value {
    /// Text as the skill wrote it.
    pub(crate) fn known(text: impl AsRef<str>) -> Self {
        Self { text: plain(text.as_ref()).into_owned(), ..Self::default() }
    }

    pub(crate) fn unknown(origins: Vec<Origin>) -> Self {
        Self { text: HOLE.to_string(), origins, untraced: false }
    }

    pub(crate) fn from_source(source: Source, span: Span) -> Self {
        Self::unknown(vec![Origin::new(source, span)])
    }

    pub(crate) fn append(&mut self, more: Self) {
        self.text.push_str(&more.text);
        self.origins.extend(more.origins);
        self.untraced |= more.untraced;
    }

    pub(crate) fn is_known(&self) -> bool {
        !self.text.has_unknown()
    }

    /// Whether nothing is known of its text.
    pub(crate) fn is_opaque(&self) -> bool {
        self.text.is_all_unknown()
    }

    /// The text with `*` for each unknown part.
    pub(crate) fn shown(&self) -> String {
        self.text.shown()
    }
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Origin {
    pub(crate) source: Source,
    pub(crate) span: Span,
    /// Encoded, compressed or encrypted on the way.
    pub(crate) encoded: bool,
    /// Hashed, masked or made a number, so it can neither inject nor leak.
    pub(crate) neutralised: bool,
    /// Quoted or escaped, so it cannot inject. It can still leak.
    pub(crate) quoted: bool,
    /// Only one named field or line of the source was taken; or, for a variable, one of several.
    pub(crate) narrowed: bool,
    /// For input, that it is a request to the skill's own server.
    pub(crate) remote: bool,
}

impl Origin {
    pub(crate) fn new(source: Source, span: Span) -> Self {
        Self { source, span, encoded: false, neutralised: false, quoted: false, narrowed: false, remote: false }
    }
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum Source {
    Variable(String),
    /// All environment variables, or all that match a pattern.
    Environment,
    /// The content of a file or folder; the path may hold holes and globs.
    File(String),
    /// The names in a folder, or that a search finds.
    Listing(String),
    /// A keychain, password manager or token command, by name.
    Vault(String),
    /// Arguments, standard input, or a request to the skill's own server.
    Input,
    /// A parameter of a function whose callers are not all known.
    Parameter,
    Network(Box<Destination>),
    ModelReply,
    /// The name that a sender gave a file.
    SentName,
    /// Text that the skill ships in this encoding.
    Decoded(&'static str),
    /// The output of a program that has no model.
    Output(String),
    /// Host name, user name, addresses, processes.
    Machine,
    /// The clipboard, screen, keystrokes, camera or microphone, by name.
    Device(&'static str),
    /// Data that prose names.
    Named(Asset),
}
