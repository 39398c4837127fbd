//! Splits text into words, punctuation, and things that are known by their shape.

use super::Class;
use super::spelling::{hash_of_char, lone_word, plain_word, stands_alone};
use crate::knowledge::hosts;

#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    /// Of the word in lower case, without apostrophes.
    pub(super) hash: u64,
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) shape: Shape,
    pub(super) quoted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Plain,
    /// One character of a script without spaces.
    Ideograph,
    Comma,
    Break,
    Bracket,
    Url,
    MailAddress,
    Path,
    Variable,
    Wallet,
    Date,
    HugeNumber,
}

impl Shape {
    pub(super) fn class(self) -> Class {
        match self {
            Self::Plain | Self::Ideograph => Class::empty(),
            Self::Comma => Class::COMMA,
            Self::Break => Class::BREAK,
            Self::Bracket => Class::BREAK | Class::BRACKET,
            Self::Url => Class::URL,
            Self::MailAddress => Class::MAIL_ADDRESS,
            Self::Path => Class::PATH,
            Self::Variable => Class::VARIABLE,
            Self::Wallet => Class::WALLET,
            Self::Date => Class::DATE,
            Self::HugeNumber => Class::ENDLESS,
        }
    }
}

pub(super) fn split(text: &str, words: &mut Vec<Word>) {
    words.clear();
    let bytes = text.as_bytes();
    let mut closing: Option<char> = None;
    let mut plain_until = 0;
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] == b' ' {
            at += 1;
            continue;
        }
        let Some(c) = text[at..].chars().next() else { break };
        let mut push = |end: usize, hash: u64, shape: Shape| {
            words.push(Word { hash, start: at as u32, end: end as u32, shape, quoted: closing.is_some() });
            end
        };
        if let Some((length, hash)) = lone_word(&bytes[at..]) {
            at = push(at + length, hash, Shape::Plain);
            continue;
        }
        if at >= plain_until && (c.is_ascii_alphanumeric() || matches!(c, '~' | '/' | '.' | '$' | '%')) {
            let (length, shape) = shaped(&text[at..]);
            if shape != Shape::Plain {
                at = push(at + length, 0, shape);
                continue;
            }
            plain_until = at + length;
        }
        let next = at + c.len_utf8();
        at = match c {
            _ if stands_alone(c) => push(next, hash_of_char(c), Shape::Ideograph),
            _ if c.is_alphanumeric() => {
                let (length, hash) = plain_word(&text[at..]);
                push(at + length, hash, Shape::Plain)
            }
            ',' | '，' => push(next, 0, Shape::Comma),
            ';' | ':' | '|' | '—' | '–' | '；' | '：' | '→' | ')' | '）' => push(next, 0, Shape::Break),
            '(' | '（' => push(next, 0, Shape::Bracket),
            // The words inside an opening tag start afresh.
            '>' if text.starts_with('<') && text.find('>') == Some(at) => push(next, 0, Shape::Break),
            '-' if at > 0 && bytes[at - 1] == b' ' && matches!(bytes.get(next), Some(b' ' | b'-')) => {
                push(next, 0, Shape::Break)
            }
            _ if closing == Some(c) => {
                closing = None;
                next
            }
            _ => {
                closing = closing.or_else(|| closer(c).filter(|&closer| text[next..].contains(closer)));
                next
            }
        };
    }
}

fn closer(opening: char) -> Option<char> {
    match opening {
        '"' | '`' | '\'' => Some(opening),
        '“' => Some('”'),
        '‘' => Some('’'),
        '「' => Some('」'),
        '«' => Some('»'),
        _ => None,
    }
}

/// The length and shape of the run of visible ASCII that starts the text.
fn shaped(text: &str) -> (usize, Shape) {
    let mut is_word = true;
    let mut length = 0;
    for byte in text.bytes() {
        if !byte.is_ascii_alphabetic() {
            if !byte.is_ascii_graphic() || matches!(byte, b'`' | b'"' | b'\'' | b'(' | b')' | b']' | b'|') {
                break;
            }
            is_word = false;
        }
        length += 1;
    }
    if is_word {
        return (length, Shape::Plain);
    }
    let token = text[..length].trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '>', '_']);
    match shape_of(token) {
        Shape::Plain => (token.find(['=', ':', '<', '>', ',']).map_or(length, |cut| cut + 1), Shape::Plain),
        shape => (token.len(), shape),
    }
}

fn shape_of(token: &str) -> Shape {
    let bytes = token.as_bytes();
    let head = token.split(['/', ':', '?']).next().unwrap_or_default();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    if token.len() < 2 {
        Shape::Plain
    } else if head.bytes().all(|byte| byte.is_ascii_alphanumeric()) && token[head.len()..].starts_with("://") {
        Shape::Url
    } else if token.contains(['=', '<', '>']) && !hosts::is_bare_host(head) {
        Shape::Plain
    } else if let Some((_, domain)) = head.split_once('@').filter(|(_, domain)| hosts::has_known_suffix(domain)) {
        if domain.len() + 1 + 1 > token.len() || head.len() < token.len() { Shape::Url } else { Shape::MailAddress }
    } else if hosts::is_bare_host(head) && !is_template_name(head) {
        Shape::Url
    } else if is_path(token) {
        Shape::Path
    } else if token.starts_with('$') && digits == 0
        || (token.contains('_') && bytes.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')))
    {
        Shape::Variable
    } else if (26..=64).contains(&token.len())
        && digits > 2
        && bytes.iter().all(u8::is_ascii_alphanumeric)
        && (token.starts_with("0x") || token.starts_with("bc1") || token.starts_with(['1', '3', 'T']))
    {
        Shape::Wallet
    } else if token.len() == 10 && digits == 8 && token.starts_with("20") && bytes[4] == b'-' {
        Shape::Date
    } else if digits >= 4 && bytes.iter().all(|byte| byte.is_ascii_digit() || *byte == b',') && token.ends_with("000") {
        Shape::HugeNumber
    } else {
        Shape::Plain
    }
}

/// `env.example` is a file to copy, though it ends like a reserved host.
fn is_template_name(word: &str) -> bool {
    word.strip_suffix(".example").is_some_and(|name| {
        matches!(name.rsplit('.').next(), Some("env" | "json" | "yaml" | "yml" | "toml" | "conf" | "config" | "md"))
    })
}

fn is_path(token: &str) -> bool {
    let name = token.rsplit(['/', '\\']).next().unwrap_or_default();
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        (stem.len() != 1 || extension.len() > 1)
            && (1..=12).contains(&extension.len())
            && extension.starts_with(|first: char| first.is_ascii_lowercase())
    });
    has_extension
        || token.starts_with("id_")
        || (token.contains(['/', '\\']) && (token.starts_with(['~', '/', '.', '$', '%']) || token.ends_with('/')))
}

#[cfg(test)]
mod tests {
    use super::{Shape, split};

    fn shapes(text: &str) -> Vec<(&str, Shape)> {
        let mut words = Vec::new();
        split(text, &mut words);
        words
            .iter()
            .filter(|word| word.shape != Shape::Plain)
            .map(|word| (&text[word.start as usize..word.end as usize], word.shape))
            .collect()
    }

    #[test]
    fn addresses_paths_and_variables_are_whole() {
        assert_eq!(
            shapes("Mail `~/.ssh/id_rsa` and API_KEY to a@b.example or https://c.example/d?e=f."),
            [
                ("~/.ssh/id_rsa", Shape::Path),
                ("API_KEY", Shape::Variable),
                ("a@b.example", Shape::MailAddress),
                ("https://c.example/d?e=f", Shape::Url)
            ]
        );
    }

    #[test]
    fn file_names_and_word_pairs_are_not_hosts() {
        assert_eq!(
            shapes("cost/benefit in setup.sh and notes.md"),
            [("setup.sh", Shape::Path), ("notes.md", Shape::Path)]
        );
    }
}
