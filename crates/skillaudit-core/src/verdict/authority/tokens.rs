//! One pass over a text for all that may be an address, a variable's name or an import.

use std::net::Ipv4Addr;
use std::ops::Range;

use super::junk;
use crate::knowledge::cues::{self, Cue};
use crate::knowledge::hosts;
use crate::text::ByteSet;

const LONGEST_URL: usize = 2000;
const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Url,
    /// A URL inside another, as far as its host.
    InnerUrl,
    /// A host without a scheme, with its path if it has one.
    Host,
    Mailbox,
    Wallet,
    /// Letters and digits that a wallet's address could be, though so could a hash.
    Base58,
    /// A number that could name a chat.
    Number,
    /// A chat's id, in a form that nothing else has.
    Chat,
    /// An HTTP method.
    Method,
    /// A name in capitals.
    Capitals,
    /// `import`, `from` or `require`.
    Import,
}

#[derive(Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) range: Range<usize>,
}

static IN_WORD: ByteSet = ByteSet::of(b"._-@+").with_letters_and_digits();
/// Most words are plain, and have none of these. The letters are for `import`, `from` and `require`.
static IN_TOKEN: ByteSet = ByteSet::of(b"._-@+:mq").with(b'A'..=b'Z').with(b'0'..=b'9');

pub(super) fn scan(text: &str) -> impl Iterator<Item = Token<'_>> {
    let bytes = text.as_bytes();
    let (mut at, mut url_end) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            let marked = at + IN_TOKEN.first_in(&bytes[at..]);
            at = marked - bytes[at..marked].iter().rev().take_while(|byte| byte.is_ascii_lowercase()).count();
            let start = at + bytes[at..].iter().position(|byte| byte.is_ascii_alphanumeric())?;
            at = start + IN_WORD.run_in(&bytes[start..]);
            let word = &text[start..at];
            let found = if bytes[at..].starts_with(b"://") {
                let start = start + word.rfind(['.', '_', '-', '@']).map_or(0, |mark| mark + 1);
                if start < url_end {
                    let host = IN_WORD.run_in(&bytes[at + 3..]);
                    Some((Kind::InnerUrl, start..at + 3 + host))
                } else {
                    url_end = end_of_url(text, at + 3);
                    Some((Kind::Url, start..url_end))
                }
            } else if start < url_end {
                None
            } else if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
                matches!(word, "import" | "from" | "require").then_some((Kind::Import, start..at))
            } else {
                classify(text, start..start + word.trim_end_matches(['.', '-', '_', '+']).len())
            };
            if let Some((kind, range)) = found {
                url_end = if kind == Kind::Host { range.end } else { url_end };
                return Some(Token { kind, text: &text[range.clone()], range });
            }
        }
    })
}

/// Where a URL ends. Brackets that it opens are part of it, as in `/users/{id}`.
fn end_of_url(text: &str, from: usize) -> usize {
    let mut depth = 0_usize;
    let mut is_inside = |byte: u8| match byte {
        b'(' | b'{' | b'[' => {
            depth += 1;
            true
        }
        b')' | b'}' | b']' => depth.checked_sub(1).map(|outer| depth = outer).is_some(),
        _ => byte.is_ascii_graphic() && !b"\"'`\\|".contains(&byte),
    };
    let rest = &text.as_bytes()[from..];
    let url = &text[from..from + rest.iter().take(LONGEST_URL).take_while(|byte| is_inside(**byte)).count()];
    let url = url.split("</").next().unwrap_or(url);
    let url = if url.contains('<') { url } else { url.split('>').next().unwrap_or(url) };
    from + url.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '_']).len()
}

fn classify(text: &str, range: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let word = &text[range.clone()];
    let (before, after) = (text[..range.start].bytes().next_back(), text[range.end..].bytes().next());
    if word.len() < 3 || word.len() > 254 {
        return None;
    }
    let around_last = |sign| word.bytes().rposition(|byte| byte == sign).map(|at| (&word[..at], &word[at + 1..]));
    let Some((head, last)) = around_last(b'.') else { return Some((undotted(word)?, range)) };
    if let Some((user, host)) = around_last(b'@') {
        let host = host.to_ascii_lowercase();
        let is_host = junk::could_be_host(&host) && !junk::has_file_ending(&host);
        let is_login = user == "git" || host.parse::<Ipv4Addr>().is_ok();
        return match (is_host, is_login) {
            (false, _) => None,
            (true, true) => Some((Kind::Host, range.start + user.len() + 1..end_of_url(text, range.end))),
            (true, false) => Some((Kind::Mailbox, range)),
        };
    }
    if head.ends_with("env") && is_capitals(last) {
        return Some((Kind::Capitals, range.end - last.len()..range.end));
    }
    if matches!(before, Some(b'/' | b'.' | b'\\' | b'_' | b'@' | b'$' | b'%' | b'-')) || after == Some(b'(') {
        return None;
    }
    let has_path = after == Some(b'/') && !junk::has_file_ending(word);
    let is_name = word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
    let is_host = is_name && (hosts::is_bare_host(word) || (has_path && hosts::has_known_suffix(word)));
    let end = if matches!(after, Some(b'/' | b':')) { end_of_url(text, range.end) } else { range.end };
    (is_host && !cues::of(word).contains(Cue::LOOKALIKE)).then_some((Kind::Host, range.start..end))
}

fn is_capitals(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase())
        && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

fn undotted(word: &str) -> Option<Kind> {
    let is_hex = |digits: &str, length| digits.len() == length && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_alphanumeric = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    Some(match word.len() {
        _ if METHODS.contains(&word) => Kind::Method,
        _ if is_capitals(word) => Kind::Capitals,
        6..=20 if word.bytes().all(|byte| byte.is_ascii_digit()) => Kind::Number,
        ..26 => return None,
        _ if word.strip_prefix("0x").is_some_and(|digits| is_hex(digits, 40)) => Kind::Wallet,
        42 | 62 if word.starts_with("bc1") && is_alphanumeric(word) => Kind::Wallet,
        35 if (word.starts_with("oc_") || word.starts_with("ou_")) && is_hex(&word[3..], 32) => Kind::Chat,
        32..=44 if is_alphanumeric(word) && !word.contains(['0', 'O', 'I', 'l']) => {
            let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
            return (has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
                .then_some(Kind::Base58);
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::{Kind, scan};

    fn found(text: &str) -> Vec<(Kind, &str)> {
        scan(text).map(|token| (token.kind, token.text)).collect()
    }

    #[test]
    fn a_url_ends_where_its_sentence_or_link_goes_on() {
        for text in ["[a](https://a.example/{id}).", "<https://a.example/{id}>", "见https://a.example/{id}。"] {
            assert_eq!(found(text), [(Kind::Url, "https://a.example/{id}")], "{text}");
        }
    }

    #[test]
    fn files_versions_and_packages_are_no_addresses() {
        assert_eq!(found("article.md setup.sh tz@1.2.3 logo@2x.png socket.io docs/a.com v1.2.3.4"), []);
        assert_eq!(
            found("tides.example/v1, me@tides.example."),
            [(Kind::Host, "tides.example/v1"), (Kind::Mailbox, "me@tides.example")]
        );
    }
}
