use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use skillaudit_model::RuleInfo;

/// A kind of report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    #[default]
    Terminal,
    Json,
    Jsonl,
    Markdown,
    Html,
    Sarif,
    Skillspector,
}

impl Format {
    pub const ALL: [Self; 7] =
        [Self::Terminal, Self::Json, Self::Jsonl, Self::Markdown, Self::Html, Self::Sarif, Self::Skillspector];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Json => "json",
            Self::Jsonl => "jsonl",
            Self::Markdown => "markdown",
            Self::Html => "html",
            Self::Sarif => "sarif",
            Self::Skillspector => "skillspector",
        }
    }

    /// The value of a `Content-Type` header.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Terminal => "text/plain; charset=utf-8",
            Self::Json | Self::Skillspector => "application/json",
            Self::Jsonl => "application/jsonl",
            Self::Markdown => "text/markdown; charset=utf-8",
            Self::Html => "text/html; charset=utf-8",
            Self::Sarif => "application/sarif+json",
        }
    }

    /// A file name's ending, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Terminal => "txt",
            Self::Markdown => "md",
            Self::Skillspector => "json",
            Self::Json | Self::Jsonl | Self::Html | Self::Sarif => self.as_str(),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        let found = Self::ALL.into_iter().find(|format| format.as_str().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownFormat(name.to_owned()))
    }
}

/// A name that no [`Format`] has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownFormat(String);

impl fmt::Display for UnknownFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Format::ALL.map(Format::as_str).join(", ");
        write!(f, "unknown format `{}`; the formats are {names}", crate::one_line(&self.0))
    }
}

impl std::error::Error for UnknownFormat {}

/// How a report is shown. No option changes what the machine-readable formats count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Colours the terminal report.
    pub color: bool,
    /// Unfolds notes, and gives each skill of a batch its whole report.
    pub verbose: bool,
    /// The terminal's width in columns.
    pub width: usize,
    /// The root that SARIF paths are made relative to. Without it they stay as typed.
    pub repository: Option<PathBuf>,
    /// The rules' manual, for SARIF's help texts. A rule that is not here is described by its first finding.
    pub rules: Vec<RuleInfo>,
    /// Leaves suppressed findings out of SARIF, for a reader that ignores `suppressions`.
    pub sarif_open_only: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { color: false, verbose: false, width: 100, repository: None, rules: Vec::new(), sarif_open_only: false }
    }
}
