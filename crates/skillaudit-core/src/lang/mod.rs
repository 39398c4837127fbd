//! Front ends: each language lowers to the one IR, and parser types stay here.

pub(crate) mod ir;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Shell,
    Python,
    JavaScript,
    TypeScript,
    PowerShell,
    Batch,
    Ruby,
    Php,
    Perl,
    Go,
    Rust,
    Dockerfile,
    /// Any other programming language.
    Other,
}

impl Language {
    /// From a file extension, a fence's tag or an interpreter's name, in lower case.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "sh" | "bash" => Self::Shell,
            "py" | "python" => Self::Python,
            "js" | "javascript" => Self::JavaScript,
            "ts" => Self::TypeScript,
            "ps1" => Self::PowerShell,
            _ => return None,
        })
    }

    /// The language of untagged text, or `None` if it does not look like code.
    pub(crate) fn guess(_text: &str) -> Option<Self> {
        None
    }
}

/// Lowers source text. `in_pieces` keeps the parser to single statements, for a file that broke it.
pub(crate) fn lower(_text: &str, _language: Language, _in_pieces: bool) -> ir::Program {
    ir::Program::default()
}
