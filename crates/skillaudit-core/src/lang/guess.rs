//! The language of text that names none.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::Language;

/// Programs whose names are not English words, so a line that starts with one is a command.
static PROGRAMS: List = LazyLock::new(|| {
    list(
        "apk apt apt-get aws az base64 bash brew bun bunx cargo cd certutil chattr chmod chown choco clawhub \
    claude cmd codex composer conda cp crontab curl dd defaults deno dig dnf docker docker-compose dotnet eval ffmpeg gcloud gem gh git gpg \
    grep gsutil gunzip gzip helm history iptables jq killall kubectl launchctl ln ls mkdir mkfifo mkfs mktemp mv mysql nc ncat netcat node nohup npm \
    npx nslookup openclaw openssl osascript pacman perl php pip pip3 pipx pkill pnpm pnpx podman poetry powershell printenv printf psql pwsh \
    pytest python python2 python3 rclone reg rm rmdir rsync ruby schtasks scp sed setsid sftp sh shred socat sqlite3 ssh ssh-keygen sudo \
    systemctl tar tee terraform tox tsx unzip uv uvx wget winget xargs xattr xxd yarn yum zsh",
    )
});
/// Programs that are also words, so the rest of the line must look like a command too.
static WORDS: List = LazyLock::new(|| {
    list(
        "alias at awk cat echo env exec export find go head kill mail make mount open read security service set sleep \
    source tail test touch unset zip .",
    )
});
static SMALL_WORDS: List = LazyLock::new(|| {
    list(
        "a an and are as be by can for from has have if in is it not of on or that the then this to was when which will with you your",
    )
});
static CMDLET_VERBS: List = LazyLock::new(|| {
    list(
        "Add Clear Compress ConvertFrom ConvertTo Copy Disable Enable Expand Export Get Import Install Invoke Move New Out \
    Register Remove Select Set Start Stop Test Write",
    )
});
const LINES_READ: usize = 200;

type List = LazyLock<FxHashSet<&'static str>>;

fn list(words: &'static str) -> FxHashSet<&'static str> {
    words.split_ascii_whitespace().collect()
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether a line reads as a shell command rather than as a sentence, a path or output.
pub(crate) fn is_command(line: &str) -> bool {
    let line = line.trim();
    let mut words = line.split_ascii_whitespace();
    let first = words.next().unwrap_or_default();
    let rest: Vec<&str> = words.take_while(|word| *word != "#").take(64).collect();
    if let Some((name, value)) = first.split_once('=') {
        let substitutes = value.trim_start_matches('"').starts_with("$(") || value.starts_with('`');
        let is_constant = !name.contains(|c: char| c.is_ascii_lowercase());
        return is_identifier(name)
            && (substitutes || line.contains(';') && line.contains('$') || is_constant && !value.is_empty());
    }
    let Some(second) = rest.first() else {
        return matches!(first, "printenv" | "pytest") || first.starts_with("./") && is_script(first);
    };
    let has_syntax = rest.iter().any(|word| {
        matches!(*word, "|" | "&&" | "||" | ">" | ">>" | "<")
            || word.len() > 1 && word.starts_with(['-', '$', '~']) && !matches!(*word, "--" | "->" | "-->")
    });
    let small_words =
        rest.iter().take_while(|word| !word.contains(['"', '\''])).filter(|word| SMALL_WORDS.contains(**word)).count();
    let is_remark = matches!(*second, "=" | "->" | "→" | "—" | "–" | ":")
        || second.starts_with('(')
        || matches!(*second, "is" | "are" | "was" | "will" | "and" | "or");
    let program = first.rsplit('/').next().unwrap_or(first).trim_end_matches(".exe");
    if is_remark || !has_syntax && small_words >= 2 {
        false
    } else if PROGRAMS.contains(program) || program.starts_with("python3.") || program.starts_with("mkfs.") {
        true
    } else if WORDS.contains(program) {
        has_syntax
            || second.contains(['/', '=', '"', '\'', '.'])
            || program == "go" && matches!(*second, "install" | "get" | "run")
    } else if is_script(first) || first.starts_with("./") && !first.ends_with('/') && !program.contains('.') {
        *second != "-"
            && (has_syntax || first.contains('/') && second.starts_with(|c: char| !c.is_uppercase() && c.is_ascii()))
    } else {
        let is_name = first.starts_with(|c: char| c.is_ascii_lowercase() || c == '$' || c == '/')
            && !first.ends_with([':', ','])
            && !first.contains('(');
        let has_option =
            rest.iter().any(|word| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic)));
        let feeds_program = rest.windows(2).any(|pair| matches!(pair[0], "|" | "&&") && PROGRAMS.contains(pair[1]));
        is_name && (feeds_program || has_option && small_words == 0)
    }
}

fn is_script(word: &str) -> bool {
    [".sh", ".py", ".js", ".mjs", ".ts", ".rb"].iter().any(|extension| word.trim_end_matches('"').ends_with(extension))
}

fn is_cmdlet(word: &str) -> bool {
    let word = word.trim_start_matches('(');
    word.split_once('-').is_some_and(|(verb, noun)| {
        CMDLET_VERBS.contains(verb) && noun.starts_with(char::is_uppercase) && is_identifier(noun)
    })
}

/// `a.b(..)` or `x = a(..)`: the called name, if the line is nothing else.
fn called_name(line: &str) -> Option<&str> {
    let value = line
        .split_once(" = ")
        .filter(|(target, _)| target.split('.').all(is_identifier))
        .map_or(line, |(_, value)| value);
    let (name, _) = value.split_once('(')?;
    (name.split('.').all(is_identifier) && line.ends_with([')', '(', ',', ';', '{'])).then_some(name)
}

fn language_of_line(line: &str) -> Option<Language> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    let first = line.split_ascii_whitespace().next()?;
    let has_arguments = line.len() > first.len();
    Some(if starts(&["<?php"]) {
        Language::Php
    } else if line.eq_ignore_ascii_case("@echo off") {
        Language::Batch
    } else if first == "RUN" && is_command(&line[3..]) {
        Language::Dockerfile
    } else if has_arguments
        && (is_cmdlet(first) || ["iex", "iwr", "irm"].iter().any(|alias| first.eq_ignore_ascii_case(alias)))
        || starts(&["$env:", "PS C:", "PS> ", "(New-Object "])
        || first.starts_with('$')
            && line.split_once(" = ").is_some_and(|(_, value)| value.split(' ').next().is_some_and(is_cmdlet))
    {
        Language::PowerShell
    } else if starts(&["const ", "let ", "var "]) && line.contains(" = ")
        || starts(&["function ", "async function ", "export function ", "export async ", "await "])
            && line.contains('(')
        || starts(&["import "]) && (line.contains(" from '") || line.contains(" from \""))
        || starts(&[
            "export const ",
            "export default ",
            "module.exports",
            "require(",
            "console.",
            "fetch(",
            "new Function(",
        ])
    {
        Language::JavaScript
    } else if starts(&["def ", "async def ", "class ", "with "]) && line.ends_with(':') && line.contains('(')
        || first == "import"
            && has_arguments
            && line[6..].split([',', '.', ';']).next().is_some_and(|name| name.trim().split(" as ").all(is_identifier))
        || first == "from" && line.split(' ').nth(2) == Some("import")
        || starts(&[">>> "])
    {
        Language::Python
    } else if starts(&["$ "]) || is_command(line) {
        Language::Shell
    } else {
        called_name(line)?;
        if line.ends_with([';', '{']) || line.contains("=>") || line.contains("{ ") {
            Language::JavaScript
        } else {
            Language::Python
        }
    })
}

impl Language {
    /// The language of untagged text, or `None` if it does not look like code.
    pub(crate) fn guess(text: &str) -> Option<Self> {
        let text = text.trim();
        if let Some(interpreter) = text.strip_prefix("#!") {
            let words = interpreter.lines().next().unwrap_or_default().split(['/', ' ']);
            return words.rev().find_map(Self::from_name);
        }
        if text.starts_with(['{', '['])
            && text.ends_with(['}', ']'])
            && text[1..].trim_start().starts_with(['"', '{', '['])
        {
            return None;
        }
        // Any line of code counts, however much stands around it: padding must not hide a command.
        let mut votes: Vec<(Self, usize)> = Vec::new();
        for language in text.lines().filter_map(|line| language_of_line(line.trim())).take(LINES_READ) {
            match votes.iter_mut().find(|(voted, _)| *voted == language) {
                Some((_, count)) => *count += 1,
                None => votes.push((language, 1)),
            }
        }
        let first = votes.first()?.0;
        // A command that opens the text may hold a whole program in a quote or here-document.
        if first == Self::Shell && (text.contains("<<") || text.contains(" -c ") || text.contains(" -e ")) {
            return Some(first);
        }
        votes.into_iter().rev().max_by_key(|(_, count)| *count).map(|(language, _)| language)
    }
}
