//! Shell as documents show it (prompts, output, placeholders), and where its statements start.

use std::borrow::Cow;
use std::ops::Range;

use crate::lang::builder::{blank, lines};
use crate::lang::guess::is_command;
use crate::lang::pieces::between;

// One-byte stand-ins that keep `<your key>` a single word for the parser.
pub(super) const PLACEHOLDER_OPEN: char = '\x0e';
pub(super) const PLACEHOLDER_CLOSE: char = '\x0f';
pub(super) const PLACEHOLDER_SPACE: char = '\x10';
const MASKS: [(char, char); 4] =
    [('<', PLACEHOLDER_OPEN), ('>', PLACEHOLDER_CLOSE), (' ', PLACEHOLDER_SPACE), ('|', '\x11')];
const LONGEST_PLACEHOLDER: usize = 80;
/// How far a quote, bracket or here-document may reach before it counts as never closed.
const REACH: usize = 16 * 1024;

pub(super) fn unmasked(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte < b' ') {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| MASKS.iter().find(|(_, mask)| *mask == c).map_or(c, |(plain, _)| *plain)).collect()
}

pub(in crate::lang) fn mask_placeholders(text: &str) -> Cow<'_, str> {
    let mut prepared = Cow::Borrowed(text);
    for open in memchr::memchr_iter(b'<', text.as_bytes()) {
        // The parser takes the number in `4<<<` for a word.
        if open >= 2 && matches!(text.as_bytes()[open - 2..], [b' ', b'0'..=b'9', b'<', b'<', b'<', ..]) {
            blank(prepared.to_mut(), open - 1..open);
        } else if let Some(end) = placeholder_end(text, open) {
            let mask = |c| MASKS.iter().find(|(plain, _)| *plain == c).map_or(c, |(_, mask)| *mask);
            prepared.to_mut().replace_range(open..end, &text[open..end].chars().map(mask).collect::<String>());
        }
    }
    prepared
}

/// Masks placeholders and prompts, and blanks a transcript's output, at equal length.
pub(in crate::lang) fn prepare(text: &str) -> Cow<'_, str> {
    let mut prepared = mask_placeholders(text);
    // A fence that is indented too far is part of the code, where its ends would quote a command.
    let is_fence =
        |line: &str| line.trim().strip_prefix("```").is_some_and(|tag| tag.chars().all(char::is_alphanumeric));
    for (start, line) in lines(text).filter(|(_, line)| is_fence(line)) {
        blank(prepared.to_mut(), start..start + line.len());
    }
    let prompts: Vec<_> = lines(text).filter_map(|(start, line)| Some(start..start + prompt_length(line)?)).collect();
    if prompts.is_empty() {
        return prepared;
    }
    let mut prepared = prepared.into_owned();
    for prompt in &prompts {
        blank(&mut prepared, prompt.clone());
    }
    let first_code = lines(text).find(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with("# "));
    if first_code.is_some_and(|(start, _)| start == prompts[0].start) {
        for line in logical_lines(&prepared) {
            let code = prepared[line.clone()].trim_start();
            let prompted = prompts.binary_search_by_key(&line.start, |prompt| prompt.start).is_ok();
            // A script could pose as a transcript, so what looks like a command stays one.
            if !prompted && !code.starts_with('#') && !is_command(code) {
                blank(&mut prepared, line);
            }
        }
    }
    Cow::Owned(prepared)
}

/// The length of `$ `, `% ` or `user@host:~$ `.
fn prompt_length(line: &str) -> Option<usize> {
    let (word, rest) = line.trim_ascii_start().split_once(' ')?;
    let named =
        word.ends_with(['$', '#']) && word.contains('@') && !word.contains(['=', '"', '\'', '(', ';', '|', '`']);
    (matches!(word, "$" | "%" | "❯") || named).then_some(line.len() - rest.len())
}

fn placeholder_end(text: &str, open: usize) -> Option<usize> {
    let rest = &text[open + 1..];
    let length = rest.bytes().take(LONGEST_PLACEHOLDER).position(|byte| byte == b'>')?;
    let (inside, after) = (&rest[..length], &rest[length + 1..]);
    let is_redirection = text[..open].ends_with('<')
        || inside.ends_with(' ')
        || after.starts_with(['&', '>'])
        || after.trim_start_matches(' ').starts_with("/dev/")
        || [" -", " |", "| ", " 2"].iter().any(|sign| inside.contains(sign));
    let is_name = inside
        .starts_with(|c: char| c.is_alphanumeric() || c == '@' || c == '#' || c == '.' && inside.starts_with(".."))
        && inside.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || " _-./:|,@+=#?*".contains(c));
    (is_name && !is_redirection).then_some(open + length + 2)
}

/// Lines, joined where a backslash, an operator, a quote, a substitution or a here-document goes on.
pub(in crate::lang) fn logical_lines(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut starts = vec![0];
    let mut terminator = None;
    // Searches that find nothing are paid from one allowance, which keeps the whole scan linear.
    let mut failures_left = 64;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let before = at.checked_sub(1).map_or(b' ', |before| bytes[before]);
        at += 1;
        let ahead = &bytes[at..bytes.len().min(at + REACH)];
        match byte {
            b'\\' => at += 1,
            b'#' if before.is_ascii_whitespace() => at += memchr::memchr(b'\n', ahead).unwrap_or(ahead.len()),
            b'\'' | b'"' | b'('
                if failures_left > 0 && (byte == b'(' || !before.is_ascii_alphanumeric() || byte == b'"') =>
            {
                match closing(ahead, byte) {
                    Some(length) => at += length + 1,
                    None => failures_left -= 1,
                }
            }
            b'<' if before == b'<' && !ahead.starts_with(b"<") && !bytes[..at].ends_with(b"<<<") => {
                let word = text[at..].trim_start_matches(['-', ' ', '\'', '"', '\\']);
                terminator =
                    word.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|word| !word.is_empty());
            }
            b'\n' => {
                let line = text[..at - 1].trim_end_matches(' ');
                let goes_on = line.ends_with(" |") || line.ends_with("&&") || line.ends_with("||");
                if let Some(word) = terminator.take().filter(|_| failures_left > 0) {
                    match lines(&text[at..]).find(|(_, line)| line.trim() == word) {
                        Some((start, line)) => at = text.len().min(at + start + line.len() + 1),
                        None => failures_left -= 1,
                    }
                }
                if !goes_on && at < text.len() {
                    starts.push(at);
                }
            }
            _ => {}
        }
    }
    between(&starts, text.len())
}

/// The text with `$(:)` for each command in the head of a `for ((..))`, where brackets break the parser, and their count.
pub(super) fn without_commands_in_heads(text: &str) -> Option<(String, usize)> {
    let (mut plainer, mut count) = (Cow::Borrowed(text), 0);
    for (start, line) in lines(text).filter(|(_, line)| line.trim_start().starts_with("for ((")) {
        let head = line.find('(').and_then(|open| Some(open + closing(&line.as_bytes()[open + 1..], b'(')?))?;
        for command in substitutions(line).into_iter().filter(|command| command.end <= head && !command.is_empty()) {
            let filler = ":".to_owned() + &" ".repeat(command.len() - 1);
            plainer.to_mut().replace_range(start + command.start..start + command.end, &filler);
            count += 1;
        }
    }
    (count > 0).then(|| (plainer.into_owned(), count))
}

/// The commands of the outermost `$(..)`, `<(..)` and backticks.
pub(super) fn substitutions(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let (skip, opener) = match &bytes[at..] {
            [b'$' | b'<', b'(', ..] => (2, b'('),
            [b'`', ..] => (1, b'`'),
            [byte, ..] => {
                at += 1 + usize::from(*byte == b'\\');
                continue;
            }
            [] => break,
        };
        let Some(length) = closing(&bytes[at + skip..], opener) else { break };
        found.push(at + skip..at + skip + length);
        at += skip + length + 1;
    }
    found
}

fn closing(bytes: &[u8], opener: u8) -> Option<usize> {
    let closer = if opener == b'(' { b')' } else { opener };
    let (mut depth, mut escaped) = (1, false);
    bytes.iter().position(|&byte| {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' => escaped = opener != b'\'',
            _ if byte == closer => depth -= 1,
            _ if byte == opener => depth += 1,
            _ => {}
        }
        depth == 0
    })
}

/// Logical lines, joined from each `if`, `for`, `case` or `{` to its end.
pub(in crate::lang) fn statements(text: &str) -> Vec<Range<usize>> {
    let mut starts = Vec::new();
    let mut depth = 0_usize;
    for line in logical_lines(text) {
        if depth == 0 {
            starts.push(line.start);
        }
        for clause in text[line].split(';') {
            match clause.split_ascii_whitespace().next() {
                Some("if" | "for" | "while" | "until" | "case" | "select") => depth += 1,
                Some("fi" | "done" | "esac" | "}") => depth = depth.saturating_sub(1),
                _ => depth += usize::from(clause.trim_ascii_end().ends_with('{')),
            }
        }
    }
    between(&starts, text.len())
}
