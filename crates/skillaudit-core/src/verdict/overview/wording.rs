//! Finds the phrases of the overview's data in an author's text.
//!
//! `a|b` is either word in any regular form, and `a ~ b` is one soon after the other in a sentence.

use crate::text::{Sieve, pieces};

/// After one of these in its sentence, a phrase claims nothing.
const DENIALS: [&str; 14] = [
    " not ",
    " never ",
    " no ",
    " without ",
    "n't ",
    " nor ",
    " avoid ",
    " cannot ",
    "不",
    "无需",
    "禁止",
    "❌",
    "🚫",
    "✗",
];
const ENDINGS: [&str; 6] = ["", "s", "es", "d", "ed", "ing"];
/// How far apart, in bytes, the two halves of a phrase may stand.
const GAP: usize = 32;
/// How far back, in bytes, a denial is sought.
const DENIAL_REACH: usize = 200;

/// In lower case, with a space before each word.
pub(super) struct Wording(Sieve);

impl Wording {
    pub(super) fn new(text: &str) -> Self {
        let level = |byte: u8| match byte {
            b'\n' | b'(' | b',' | b'*' | b'`' | b'|' => b' ',
            _ => byte.to_ascii_lowercase(),
        };
        let bytes = [b' '].into_iter().chain(text.bytes().map(level)).chain(*b". ").collect();
        Self(Sieve::new(String::from_utf8(bytes).unwrap_or_default()))
    }

    pub(super) fn has_denial(&self) -> bool {
        let may_have = DENIALS.iter().any(|denial| self.0.has(denial.trim_end()));
        may_have && is_denied(&self.0.replace(". ", " "))
    }

    pub(super) fn says(&self, phrase: &str) -> bool {
        let mut halves = pieces(phrase, b'~').map(str::trim_ascii);
        let (first, second) = (halves.next().unwrap_or_default(), halves.next());
        let text = &*self.0;
        places(text, pieces(first, b'|').filter(|word| self.0.has(word))).any(|(start, end)| {
            let before = &text[text.ceil_char_boundary(start.saturating_sub(DENIAL_REACH))..start];
            let sentence = before.rsplit([';', '。']).next().and_then(|it| it.rsplit(". ").next()).unwrap_or_default();
            let after = &text[end..text.floor_char_boundary(end + 2 * GAP)];
            let is_near = |(next, _): (usize, usize)| next <= GAP && !after[..next].contains(". ");
            second.is_none_or(|second| places(after, pieces(second, b'|')).any(is_near))
                && !is_denied(&format!(" {sentence}"))
        })
    }
}

fn is_denied(text: &str) -> bool {
    DENIALS.iter().any(|denial| text.contains(denial))
}

/// Where any of the words stands. Only letters and digits of ASCII make an edge, which other scripts do without.
fn places<'a>(text: &'a str, words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = (usize, usize)> {
    let in_word = |character: char| character.is_ascii_alphanumeric();
    let found = words.flat_map(move |word| text.match_indices(word));
    found.filter_map(move |(start, word)| {
        let end = start + word.len();
        let ending = text[end..].split(|next| !in_word(next)).next().unwrap_or_default();
        let starts = !word.starts_with(in_word) || !text[..start].ends_with(in_word);
        let ends = !word.ends_with(in_word) || ENDINGS.contains(&ending);
        (starts && ends).then_some((start, end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_whole_words_close_together_and_not_denied() {
        let says = |text: &str| Wording::new(text).says("send|发送 ~ mail|邮件");
        assert!(
            ["Sends your mail.", "Reads, sorts and sends mail", "自动发送邮件", "`send_mail`"].into_iter().all(says)
        );
        assert!(
            !["Resends mail.", "Sends a mailer.", "Send it. Mail is slow.", "Never sends mail."].into_iter().any(says)
        );
    }
}
