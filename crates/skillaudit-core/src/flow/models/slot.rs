//! The slots of a model's effects, and the selectors that fill them. `docs/models.md` describes both.

macro_rules! slots {
    ($($slot:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(in crate::flow) enum Slot { $($slot),* }

        impl Slot {
            pub(super) fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$slot),)*
                    _ => None,
                }
            }

            /// As the tables write it.
            pub(in crate::flow) fn name(self) -> &'static str {
                match self { $(Self::$slot => $name),* }
            }
        }
    };
}

slots! {
    Global "global", Unordered "unordered",
    Address "address", Alone "alone", Also "also", Append "append", Archive "archive", Arguments "arguments",
    As "as", Asks "asks", Attaches "attaches", Body "body", By "by", Channel "channel", Checkout "checkout",
    Code "code", Command "command", Content "content", Counts "counts", Credentials "credentials", Data "data",
    Date "date", Default "default", Detached "detached", Each "each", Echoes "echoes", Encoded "encoded",
    Environment "environment", Fed "fed", File "file", Files "files", Fixed "fixed", Folder "folder", From "from",
    Gives "gives", Host "host", If "if", InPlace "in-place", Input "input", Insecure "insecure", Into "into",
    Item "item", Items "items", Language "language", Line "line", Loader "loader", Logs "logs", Manner "manner",
    Method "method", Mode "mode", Module "module", Name "name", Named "named", Names "names", Of "of",
    Output "output", Package "package", Packages "packages", Parts "parts", Path "path", Pattern "pattern",
    Picks "picks", Port "port", Program "program", Pushes "pushes", Query "query", Radix "radix",
    Recursive "recursive", Registry "registry", Replies "replies", Runs "runs", Saves "saves", Script "script",
    Setting "setting", Shell "shell", Sized "sized", Skip "skip", Socket "socket", Spread "spread", Stop "stop",
    Stream "stream", Streams "streams", Suffix "suffix", Switches "switches", Takes "takes", Target "target",
    Text "text", To "to", Type "type", Unless "unless", Unlisted "unlisted", Upload "upload", Url "url",
    Value "value", Verify "verify", Version "version", With "with",
}

impl Slot {
    /// Whether the flags that it lists stand alone, without a value after them.
    pub(super) fn lists_switches(self) -> bool {
        use Slot::{Alone, Append, Counts, If, InPlace, Insecure, Recursive, Saves, Switches, Unless};
        matches!(self, If | Unless | Insecure | Recursive | Append | Saves | Switches | Alone | Counts | InPlace)
    }
}

/// Picks values from a call.
#[derive(Clone, Copy, Debug)]
pub(in crate::flow) enum Selector {
    /// A positional argument, or an entry of it by a dotted path.
    At(usize, Option<&'static str>),
    From(usize),
    Positional,
    Last,
    AllButLast,
    /// A keyword, or a flag's value.
    Keyword(&'static str),
    Keywords,
    Receiver,
    Stdin,
    /// The result of the effect before.
    Result,
    /// What the client or file remembers.
    Kept(&'static str),
    Text(&'static str),
}

impl Selector {
    pub(super) fn parse(written: &'static str) -> Self {
        let (head, path) = written.split_once('.').map_or((written, None), |(head, path)| (head, Some(path)));
        match (written, head.parse()) {
            ("*", _) => Self::Positional,
            ("**", _) => Self::Keywords,
            ("last", _) => Self::Last,
            ("..last", _) => Self::AllButLast,
            ("self", _) => Self::Receiver,
            ("stdin", _) => Self::Stdin,
            ("result", _) => Self::Result,
            (_, Ok(position)) if path == Some(".") => Self::From(position),
            (_, Ok(position)) => Self::At(position, path),
            _ if written.starts_with('\'') => Self::Text(written.trim_matches('\'')),
            _ => written.strip_prefix('@').map_or(Self::Keyword(written), Self::Kept),
        }
    }
}
