use super::Language;

impl Language {
    /// From a file extension, a fence's tag or an interpreter's name, in lower case.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let name = name.strip_suffix(".exe").unwrap_or(name);
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        Self::from_exact_name(name).or_else(|| {
            let versioned = ["python", "pypy", "ipython", "ruby", "php", "perl", "node", "bash", "ksh", "lua"];
            versioned.contains(&unversioned).then(|| Self::from_exact_name(unversioned)).flatten()
        })
    }

    fn from_exact_name(name: &str) -> Option<Self> {
        Some(match name {
            "sh" | "bash" | "zsh" | "ksh" | "mksh" | "dash" | "ash" | "csh" | "tcsh" | "fish" | "shell" | "bats"
            | "shellscript" | "shell-script" | "console" | "terminal" | "shell-session" | "shellsession"
            | "sh-session" | "bash-session" | "command" | "curl" | "cli" => Self::Shell,
            "py" | "py3" | "pyw" | "pyi" | "python" | "pypy" | "ipython" | "pycon" | "python-repl" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "javascript" | "node" | "nodejs" | "ecmascript" | "jxa" => Self::JavaScript,
            "ts" | "mts" | "cts" | "tsx" | "typescript" | "ts-node" | "deno" | "bun" => Self::TypeScript,
            "ps1" | "psm1" | "powershell" | "pwsh" | "posh" => Self::PowerShell,
            "bat" | "cmd" | "batch" | "batchfile" | "dosbatch" | "dos" => Self::Batch,
            "rb" | "ruby" | "rake" | "gemspec" => Self::Ruby,
            "php" | "phtml" => Self::Php,
            "pl" | "pm" | "perl" => Self::Perl,
            "go" | "golang" => Self::Go,
            "rs" | "rust" => Self::Rust,
            "dockerfile" | "containerfile" | "docker" => Self::Dockerfile,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "c++" | "cs" | "csharp" | "c#" | "java" | "kt" | "kts"
            | "kotlin" | "scala" | "groovy" | "gradle" | "swift" | "objc" | "objective-c" | "dart" | "lua" | "r"
            | "rscript" | "jl" | "julia" | "ex" | "exs" | "elixir" | "erl" | "erlang" | "hs" | "haskell" | "clj"
            | "clojure" | "zig" | "nim" | "sol" | "solidity" | "applescript" | "osascript" | "vbs" | "vb" | "vba"
            | "vbscript" | "ahk" | "tcl" | "expect" | "awk" | "jsp" | "asp" | "aspx" => Self::Other,
            _ => return None,
        })
    }
}
