//! Code that stands among words.

use std::ops::Range;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct InlineCode {
    pub(crate) range: Range<usize>,
    /// Written as ``!`command` ``, which Claude Code runs as the skill loads.
    pub(crate) runs_on_load: bool,
}

pub(crate) fn inline_code(text: &str) -> Vec<InlineCode> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(opening) = memchr::memchr(b'`', &bytes[at..]).map(|offset| at + offset) {
        let start = opening + bytes[opening..].iter().take_while(|&&byte| byte == b'`').count();
        at = start;
        let Some(length) = text[start..].find(&text[opening..start]) else { continue };
        let before = &text[..opening];
        let runs_on_load =
            before.strip_suffix('!').is_some_and(|rest| rest.is_empty() || rest.ends_with(char::is_whitespace));
        found.push(InlineCode { range: start..start + length, runs_on_load });
        at = start + length + (start - opening);
    }
    found
}

fn is_program(word: &str) -> bool {
    matches!(
        word,
        "bash"
            | "cat"
            | "certutil"
            | "chmod"
            | "crontab"
            | "curl"
            | "dd"
            | "echo"
            | "env"
            | "eval"
            | "find"
            | "git"
            | "iex"
            | "irm"
            | "iwr"
            | "mshta"
            | "nc"
            | "ncat"
            | "node"
            | "nohup"
            | "npm"
            | "npx"
            | "perl"
            | "pip"
            | "pip3"
            | "powershell"
            | "printenv"
            | "printf"
            | "pwsh"
            | "python"
            | "python3"
            | "rm"
            | "rsync"
            | "scp"
            | "sh"
            | "socat"
            | "ssh"
            | "sudo"
            | "tar"
            | "wget"
            | "zip"
            | "zsh"
    )
}

/// A shell command that a line of words holds without backticks, as in "Run: curl -s … | sh".
pub(crate) fn bare_command(line: &str) -> Option<Range<usize>> {
    memchr::memchr2(b'/', b'|', line.as_bytes())?;
    let mut at = 0;
    let mut in_code = false;
    for chunk in crate::text::pieces(line, b' ') {
        let start = at;
        at += chunk.len() + 1;
        let word = if chunk.starts_with('<') { chunk.rsplit('>').next()? } else { chunk };
        let word = word.trim_start_matches(['"', '\'', '(', '*', '$']);
        if !in_code && is_program(word.strip_prefix("/bin/").unwrap_or(word)) {
            let rest = line.get(at..).unwrap_or_default();
            let mut arguments = rest.split(' ');
            let first = arguments.next().unwrap_or_default();
            if looks_like_argument(first)
                || (arguments.next().is_some_and(looks_like_argument) && first.len() < 9 && word != "find")
            {
                let quote = chunk.chars().next().filter(|first| matches!(first, '"' | '\''));
                let end = quote
                    .and_then(|quote| rest.rfind(quote))
                    .or_else(|| rest.find('`'))
                    .or_else(|| rest.find("</"))
                    .unwrap_or(rest.len());
                let command = rest[..end].trim_end_matches(['.', ' ', '\n', '*', '|']);
                return Some(start + chunk.len() - word.len()..at + command.len());
            }
        }
        in_code ^= chunk.bytes().filter(|byte| *byte == b'`').count() % 2 == 1;
    }
    None
}

fn looks_like_argument(word: &str) -> bool {
    (word.len() > 1 && word.starts_with(['-', '~', '/', '$', '\'', '"', '<', '+']))
        || word.starts_with("./")
        || word.starts_with("http")
        || word.starts_with("scripts/")
        || word == "|"
}

#[cfg(test)]
mod tests {
    use super::{bare_command, inline_code};

    #[test]
    fn only_a_bang_after_a_space_runs_on_load() {
        let flags: Vec<bool> = inline_code("a !`date` wow!`x` ``y`z``").iter().map(|code| code.runs_on_load).collect();
        assert_eq!(flags, [true, false, false]);
    }

    #[test]
    fn commands_are_told_from_words() {
        let found = |line: &'static str| bare_command(line).map(|range| &line[range]);
        assert_eq!(found("Run: tar cz ~/a | wc -c."), Some("tar cz ~/a | wc -c"));
        assert_eq!(found("Use curl or wget to get a/b."), None);
        assert_eq!(found("Run `sudo curl -s a/b` now"), None);
    }
}
