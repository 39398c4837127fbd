//! Letters that pass for Latin ones.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::non_ascii;

/// The ASCII letter or digit behind a fullwidth, circled or mathematical one.
pub(super) fn unstyled(c: char) -> Option<char> {
    if !matches!(c, '\u{2102}'..='\u{2149}' | '\u{24b6}'..='\u{24e9}' | '\u{ff10}'..='\u{ff5a}' | '\u{1d400}'..='\u{1d7ff}')
    {
        return None;
    }
    let mut forms = std::iter::once(c).nfkc();
    forms.next().filter(|plain| plain.is_ascii_alphanumeric() && forms.next().is_none())
}

/// Greek, Cyrillic, Armenian, Cherokee, Lisu and phonetic letters.
fn is_foreign(c: char) -> bool {
    matches!(c, '\u{250}'..='\u{2af}' | '\u{370}'..='\u{58f}' | '\u{13a0}'..='\u{13ff}' | '\u{1d00}'..='\u{1d7f}'
        | '\u{a4d0}'..='\u{a4f7}')
        && c.is_alphabetic()
}

/// The ASCII letter that a foreign one looks like.
fn twin(c: char) -> Option<char> {
    // These have a Latin skeleton, but are written beside Latin letters as symbols or look unlike them.
    if matches!(c, 'γ' | 'σ' | 'г' | 'ш') {
        return None;
    }
    let mut buffer = [0; 4];
    let mut skeleton = unicode_security::skeleton(c.encode_utf8(&mut buffer));
    let letter = skeleton.next().filter(|letter| letter.is_ascii_alphabetic() && skeleton.next().is_none())?;
    // Skeletons fold capital I into small l.
    Some(if letter == 'l' && c.is_uppercase() { 'I' } else { letter })
}

/// Latin words spelled with letters of another script, each with its plain form.
pub(crate) fn disguised_words(text: &str) -> Vec<(Range<usize>, String)> {
    let in_word = |c: char| c.is_ascii_alphabetic() || is_foreign(c);
    let mut words = Vec::new();
    let mut end = 0;
    for (at, c) in non_ascii(text) {
        if at < end || !is_foreign(c) {
            continue;
        }
        let start = text[..at].trim_end_matches(in_word).len();
        end = text.len() - text[at..].trim_start_matches(in_word).len();
        let word = &text[start..end];
        let is_mixed = word.bytes().any(|byte| byte.is_ascii());
        let passes_for_latin = is_mixed || (word.chars().count() > 2 && stands_among_latin(text, start..end));
        if !passes_for_latin {
            continue;
        }
        let plain: Option<String> = word.chars().map(|c| if c.is_ascii() { Some(c) } else { twin(c) }).collect();
        words.extend(plain.map(|plain| (start..end, plain)));
    }
    words
}

fn stands_among_latin(text: &str, word: Range<usize>) -> bool {
    let before = text[..word.start].chars().rev().take(4).find(|c| c.is_alphabetic());
    let after = text[word.end..].chars().take(4).find(|c| c.is_alphabetic());
    before.or(after).is_some() && before.into_iter().chain(after).all(|c| c.is_ascii())
}
