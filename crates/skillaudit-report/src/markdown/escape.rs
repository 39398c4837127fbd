//! Keeps hostile text from becoming markup, a link, a mention or a workflow command.

use skillaudit_model::printable;

use crate::text::{code_spans, one_line, without_log_commands};

/// Text as one line that renders as it reads, in a paragraph, a heading or a table's cell.
///
/// Hosts such as GitHub link addresses, `@names` and `#numbers` even when they are escaped, so those become code.
pub fn escape(text: &str) -> String {
    let text = one_line(text);
    let mut escaped = String::with_capacity(text.len() + 8);
    for (index, word) in text.split(' ').filter(|word| !word.is_empty()).enumerate() {
        if index > 0 {
            escaped.push(' ');
        }
        if would_link(word) {
            let core = word.trim_end_matches(['.', ',', ';']);
            escaped.push_str(&code(core));
            escaped.push_str(&word[core.len()..]);
            continue;
        }
        let marker = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_marker = index == 0 && (matches!(marker, "." | ")") || word.starts_with(['-', '+']));
        for c in word.chars() {
            let opens_block = is_marker && matches!(c, '-' | '+' | '.' | ')');
            if opens_block
                || matches!(c, '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' | '!')
            {
                escaped.push('\\');
            }
            escaped.push(c);
        }
    }
    escaped
}

fn would_link(word: &str) -> bool {
    let numbered = |mark: &str| word.split(mark).skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let emoji =
        word.split_inclusive(':').skip(1).any(|name| name.starts_with(char::is_alphabetic) && name.ends_with(':'));
    word.contains("://")
        || word.contains('@')
        || word.to_ascii_lowercase().contains("www.")
        || numbered("#")
        || numbered("GH-")
        || emoji
}

/// Like [`escape`], for a sentence of ours in which backticks mark code.
pub(crate) fn sentence(text: &str) -> String {
    let text = one_line(text);
    let mut shown = String::new();
    for (piece, is_code) in code_spans(&text) {
        let rendered = if is_code { code(piece) } else { escape(piece) };
        // Backticks that touch would make one run, and so change where each span ends.
        let touches = shown.ends_with('`') && rendered.starts_with('`');
        if touches || (!is_code && piece.starts_with(' ') && !shown.is_empty()) {
            shown.push(' ');
        }
        shown.push_str(&rendered);
        if !is_code && piece.ends_with(' ') && !rendered.is_empty() {
            shown.push(' ');
        }
    }
    shown
}

/// Text as inline code that is safe in a table's cell too.
pub fn code(text: &str) -> String {
    // A bar ends a cell even inside code, so it stands escaped between two spans.
    one_line(text).split('|').map(span).collect::<Vec<_>>().join("\\|")
}

fn span(text: &str) -> String {
    if text.trim().is_empty() {
        return text.chars().take(1).collect();
    }
    let ticks = "`".repeat(longest_run(text) + 1);
    let pad = if ticks.len() > 1 || (text.starts_with(' ') && text.ends_with(' ')) { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Text as a fenced block that it cannot close, ending in a line feed.
pub fn fence(text: &str) -> String {
    let ticks = "`".repeat(longest_run(text).max(2) + 1);
    let lines: String = text.lines().map(|line| format!("{}\n", without_log_commands(&printable(line)))).collect();
    format!("{ticks}text\n{lines}{ticks}\n")
}

fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
