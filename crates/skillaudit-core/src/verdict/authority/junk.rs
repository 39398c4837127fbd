//! Tells programs, paths and hosts from the other words that a document's code blocks hold.

use std::borrow::Cow;
use std::net::IpAddr;

use crate::bundle::{File, FileKind};
use crate::facts::{Partial, SKILL_ROOT, Value};
use crate::knowledge::cues::is_program_word;
use crate::knowledge::{hosts, words};

/// How the evaluator names a file or folder that is made by `mktemp`.
const TEMPORARY: &str = "/tmp/tmp-";
/// Suffixes that end more file names than host names.
const FILE_ENDINGS: [&str; 14] =
    ["md", "sh", "py", "pl", "rs", "zip", "mov", "ps", "so", "tf", "pub", "java", "ml", "properties"];
const SCRIPT_ENDINGS: [&str; 14] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "ps1", "bat", "cmd"];

/// Output, prose and other languages in a shell fence parse as commands too. A script holds only commands.
pub(super) fn is_program(name: &str, arguments: &[Value], in_document: bool) -> bool {
    let is_name = name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
        && name.contains(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte));
    // `30d` is a length of time.
    let is_amount = name != "7z" && name.trim_start_matches(|c: char| c.is_ascii_digit()).len() == 1 && name.len() > 1;
    if !is_name || is_amount || is_program_word("powerless", name) || is_program_word("word", name) {
        return false;
    }
    let ending = name.rsplit_once('.').map(|(_, ending)| ending);
    let is_file = ending.is_some_and(|ending| !SCRIPT_ENDINGS.contains(&ending) && ending.parse::<u8>().is_err());
    let is_word = name.contains(char::is_uppercase) && ending.is_none() && !is_program_word("capital", name);
    let is_statement = arguments.first().is_some_and(|first| matches!(&*first.text, "=" | ":=" | "-" | "→" | "—"));
    !in_document || has_flag(arguments) || !(is_file || is_word || is_statement || is_stock_name(name))
}

/// Whether a document's command could as well be a sentence: a plain, unknown word with no flag after it.
pub(super) fn may_be_word(name: &str, arguments: &[Value]) -> bool {
    name.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_program_word("common", name) && !has_flag(arguments)
}

fn has_flag(arguments: &[Value]) -> bool {
    let is_flag = |text: &str| text.starts_with('-') && text.trim_start_matches('-').starts_with(char::is_alphabetic);
    arguments.iter().any(|argument| is_flag(&argument.text))
}

/// Whether a file holds words, among which code is only quoted.
pub(super) fn is_document(file: &File) -> bool {
    matches!(file.kind, FileKind::Markdown | FileKind::Text) || file.path.contains(".md.")
}

/// Whether a name is there for the reader to replace: `your-org`, `OWNER`, `some_command`.
pub(super) fn is_stock_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    matches!(&*lower, "owner" | "org" | "user" | "username" | "example" | "foo" | "xxx" | "...")
        || lower.starts_with("your")
        || words(name).next().is_some_and(|(_, first)| first == "some" && lower.len() > 4)
}

/// A path as the sheet shows it, with `*` for what the reader is to fill in. `None` for text that is no path.
pub(super) fn path(written: &str) -> Option<Cow<'_, str>> {
    let is_device = ["/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/urandom", "/dev/random", "/dev/zero"];
    let is_number = written.bytes().all(|byte| byte.is_ascii_digit());
    let is_variable = written.starts_with("Env:");
    if is_number
        || is_variable
        || is_flag(written)
        || is_sed(written)
        || is_device.iter().any(|it| written.starts_with(it))
    {
        return None;
    }
    let is_unknown = !written.contains(char::is_alphanumeric) && !written.starts_with(['~', '/', '.']);
    // All that lies in a fresh temporary folder is the skill's own.
    if written.starts_with(TEMPORARY) && written.has_unknown_after(TEMPORARY) && !written.contains("..") {
        return Some(format!("{TEMPORARY}*").into());
    }
    let is_text = written.contains(['\n', '|', '"', ';']) || written.contains("://") || written.contains(": ");
    if is_unknown || is_text {
        return Some("*".into());
    }
    let (root, rest) = written.strip_prefix(SKILL_ROOT).map_or(("", written), |rest| (SKILL_ROOT, rest));
    let mut rest = without_blanks(&rest.shown());
    // Half of a blank, or of the brackets around what is optional.
    if let Some(at) = rest.find('}').filter(|_| !rest.contains('{')) {
        rest.replace_range(..=at, "*");
    }
    if let Some(at) = rest.find('[').filter(|_| !rest.contains(']')) {
        rest.replace_range(at.., "*");
    }
    if rest.ends_with(']') && !rest.contains('[') {
        rest.pop();
    }
    let mut segments: Vec<&str> = rest.split('/').collect();
    // The folder is the reader's own, but a file such as `.env` may still be meant.
    if let Some(at) = segments.windows(2).position(|pair| matches!(pair, ["path", "to"] | ["your", "path"])) {
        let kept = segments[at + 2..].iter().position(|segment| segment.starts_with('.'));
        segments.splice(..kept.map_or(segments.len(), |kept| at + 2 + kept), ["*"]);
    }
    for segment in segments.iter_mut().filter(|segment| is_flag(segment) || segment.starts_with("your")) {
        *segment = "*";
    }
    segments.dedup_by(|next, kept| *next == "*" && *kept == "*");
    Some([root, &segments.join("/")].concat().into())
}

fn is_flag(word: &str) -> bool {
    word.trim_start_matches('[').starts_with('-') && !word.contains('/')
}

/// `s/a/b/g`, `/start/,/end/p` or `1,5d`.
fn is_sed(text: &str) -> bool {
    let substitutes = ['/', '|', '#', ':', '@'].iter().any(|mark| {
        let flags = text.rsplit(*mark).next().unwrap_or_default();
        text.strip_prefix('s').is_some_and(|rest| rest.starts_with(*mark))
            && text.matches(*mark).count() >= 3
            && flags.chars().all(|flag| "giIp;".contains(flag))
    });
    let lines = text.strip_suffix(['d', 'p']).filter(|lines| !lines.is_empty());
    substitutes
        || text.starts_with("/^")
        || lines.is_some_and(|lines| {
            (lines.starts_with('/') && lines.ends_with('/'))
                || lines.chars().all(|c| c.is_ascii_digit() || ",$".contains(c))
        })
}

/// With `*` for each `<name>`, `{name}` and `[name]`. A list of choices, as in `{a,b}`, stays.
fn without_blanks(text: &str) -> String {
    let mut filled = String::new();
    let mut rest = text;
    while let Some(open) = rest.find(['<', '{', '[']) {
        let Some(length) = rest[open..].find(['>', '}', ']']) else { break };
        let blank = &rest[open..=open + length];
        filled.push_str(rest[..open].trim_end_matches('$'));
        filled.push_str(if blank.contains([',', '/']) { blank } else { "*" });
        rest = rest[open + length + 1..].trim_start_matches('}');
    }
    filled + rest
}

pub(super) fn has_file_ending(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| FILE_ENDINGS.contains(&ending))
}

/// Whether a name that was taken for a host could be one.
pub(super) fn could_be_host(host: &str) -> bool {
    let name = host.rsplit('@').next().unwrap_or(host);
    name == "localhost" || name.parse::<IpAddr>().is_ok() || hosts::has_known_suffix(name) || name.ends_with(".lan")
}

/// Whether it is a name that manuals use, and that nobody can own.
pub(super) fn is_reserved(host: &str) -> bool {
    matches!(hosts::domain(host), "example.com" | "example.org" | "example.net") || host.starts_with("xxx.")
}

/// Whether a host in a document stands for the reader's own.
pub(super) fn is_stand_in(host: &str) -> bool {
    let is_marked = host.starts_with("your-") || (host.starts_with("example.") && hosts::domain(host) != host);
    is_reserved(host) || is_marked || hosts::is_placeholder(host) || (host.contains('.') && !could_be_host(host))
}

/// Whether a documented address is a stand-in, or lies in a network that only its author has.
pub(super) fn is_sample_address(host: &str) -> bool {
    let is_private = matches!(host.parse(), Ok(IpAddr::V4(address)) if address.is_private());
    is_stand_in(host) || is_private || (!host.contains('.') && host != "localhost")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_is_no_path_is_left_out() {
        for text in ["--prompt", "-20", "100", "s/a/b/g", "s|a/b|c|", "/^#/d", "1,5p", "/dev/null"] {
            assert_eq!(path(text), None, "{text}");
        }
    }

    #[test]
    fn what_the_reader_fills_in_is_any_name() {
        for (written, shown) in [
            ("/path/to/report.pdf", "*"),
            ("/path/to/project/.env", "*/.env"),
            ("out/<name>/{date}.json", "out/*/*.json"),
            ("<skill>/data/a.csv", "<skill>/data/a.csv"),
            ("~/.{ssh,aws}", "~/.{ssh,aws}"),
            ("name}-copy/a.txt]", "*-copy/a.txt"),
            ("src/app/main.py", "src/app/main.py"),
        ] {
            assert_eq!(path(written).unwrap(), shown);
        }
    }

    #[test]
    fn a_documents_words_are_no_programs() {
        assert!(!["100", "1.", "Done", "console.log", "article.md", "then"].iter().any(|it| is_program(it, &[], true)));
        assert!(["Rscript", "7z", "run.sh", "python3.12"].iter().all(|it| is_program(it, &[], true)));
        assert!(is_program("Tool", &[], false));
    }
}
