//! One lenient tokenizer for languages with names, strings and brackets.

use std::ops::Range;

use crate::lang::Language;
use crate::lang::builder::Builder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Name,
    Number,
    /// With its quotes.
    Quoted,
    Symbol,
    LineBreak,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) class: Class,
    pub(super) text: &'a str,
    pub(super) start: usize,
}

impl Token<'_> {
    pub(super) fn at(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

const LONG_SYMBOLS: [&str; 18] =
    ["===", "!==", "::", "->", "=>", "?.", ":=", "+=", ".=", "==", "!=", "<=", ">=", "&&", "||", "??", "=~", ".."];

pub(super) fn tokens<'a>(builder: &mut Builder<'a>) -> Vec<Token<'a>> {
    use Language::{Go, JavaScript, Other, Perl, Php, Python, Ruby, Rust, TypeScript};
    let (text, language) = (builder.text, builder.language);
    let hash_comments = matches!(language, Python | Ruby | Perl | Php | Other);
    let slash_comments = !matches!(language, Python | Ruby | Perl);
    let long_strings = matches!(language, Ruby | Perl | Php | Rust);
    let has_patterns = matches!(language, JavaScript | TypeScript | Ruby | Perl);
    let mut tokens: Vec<Token<'a>> = Vec::new();
    // Searches that find nothing are paid from one allowance, which keeps the scan linear.
    let mut failures_left = 256;
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let run = |skip: usize| {
            skip + rest[skip..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len() - skip)
        };
        let mut closed = |open: usize, closer: &str, multiline: bool| {
            let found = (failures_left > 0).then(|| closing(&rest[open..], closer, multiline)).flatten();
            failures_left -= i32::from(
                found.is_none()
                    && failures_left > 0
                    && (multiline || closing(&rest[open..rest.floor_char_boundary(512)], "\n", true).is_none()),
            );
            found.map(|length| open + length)
        };
        let expects_value =
            tokens.last().is_none_or(|last| last.class == Class::Symbol && !matches!(last.text, ")" | "]" | "}" | "<"));
        let comment = match first {
            '#' if hash_comments && !text[..start].ends_with('$') => Some(rest.find('\n').unwrap_or(rest.len())),
            '/' if slash_comments && rest.starts_with("//") => Some(rest.find('\n').unwrap_or(rest.len())),
            '/' if slash_comments && rest.starts_with("/*") => closed(2, "*/", true),
            _ => None,
        };
        if let Some(length) = comment {
            if !rest.starts_with("#!") {
                builder.comment(start..start + length);
            }
            start += length;
            continue;
        }
        let found = match first {
            '\n' => Some((Class::LineBreak, 1)),
            _ if first.is_whitespace() => {
                start += first.len_utf8();
                continue;
            }
            '"' | '\'' if rest.starts_with("\"\"\"") || rest.starts_with("'''") => {
                closed(3, &rest[..3], true).map(|end| (Class::Quoted, end))
            }
            // In Rust and Go a single quote holds one character, or marks a lifetime.
            '\'' if matches!(language, Rust | Go) => {
                rest.bytes().take(6).skip(2).position(|byte| byte == b'\'').map(|at| (Class::Number, at + 3))
            }
            '"' | '\'' | '`' => closed(1, &rest[..1], first == '`' || long_strings).map(|end| (Class::Quoted, end)),
            '%' | 'q' if matches!((language, rest.get(..2)), (Ruby, Some("%x")) | (Perl, Some("qx"))) => {
                let closer = ["()", "{}", "[]", "//", "||", "!!"].iter().find(|pair| rest[2..].starts_with(&pair[..1]));
                closer.and_then(|pair| closed(3, &pair[1..], true)).map(|end| (Class::Quoted, end))
            }
            '/' if has_patterns && expects_value => closed(1, "/", false).map(|end| (Class::Number, end)),
            '0'..='9' => Some((Class::Number, run(0))),
            '$' | '@' if run(1) > 1 && (first == '$' || matches!(language, Ruby | Perl)) => Some((Class::Name, run(1))),
            _ if first.is_alphabetic() || first == '_' => Some((Class::Name, run(0))),
            _ => None,
        };
        let symbol = || {
            LONG_SYMBOLS
                .iter()
                .find(|symbol| rest.starts_with(**symbol))
                .map_or(first.len_utf8(), |symbol| symbol.len())
        };
        let (class, length) = found.unwrap_or_else(|| (Class::Symbol, symbol()));
        tokens.push(Token { class, text: &rest[..length], start });
        start += length;
    }
    tokens
}

/// The length up to and including the closer.
fn closing(text: &str, closer: &str, multiline: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if bytes[at..].starts_with(closer.as_bytes()) {
            return Some(at + closer.len());
        }
        if byte == b'\n' && !multiline {
            return None;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    None
}
