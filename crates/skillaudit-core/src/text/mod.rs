//! Encodings, Unicode that hides or disguises text, and small tools for strings.

pub(crate) mod base85;
mod byte_set;
mod encoding;
mod finder;
mod invisible;
mod lookalike;
mod sieve;

use std::borrow::Cow;

pub(crate) use byte_set::ByteSet;
pub(crate) use encoding::{decode, unify_line_ends};
pub(crate) use finder::{Finder, is_inside_word};
pub(crate) use invisible::{invisible_messages, is_bidi_control, is_invisible};
pub(crate) use lookalike::disguised_words;
pub(crate) use sieve::Sieve;

/// The text as an agent would understand it: invisible characters dropped, and look-alike letters in Latin words made plain.
pub(crate) fn unmask(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let plain = |c: char| (!is_invisible(c)).then(|| lookalike::unstyled(c).unwrap_or(c));
    let mut visible: Cow<'_, str> = if non_ascii(text).all(|(_, c)| plain(c) == Some(c)) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.chars().filter_map(plain).collect())
    };
    let words = disguised_words(&visible);
    if !words.is_empty() {
        let mut mended = String::with_capacity(visible.len());
        let mut copied = 0;
        for (range, word) in words {
            mended.push_str(&visible[copied..range.start]);
            mended.push_str(&word);
            copied = range.end;
        }
        mended.push_str(&visible[copied..]);
        visible = Cow::Owned(mended);
    }
    visible
}

/// "a", "a and b", "a, b and c".
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, [])) => (*last).to_owned(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// Like `str::split` for an ASCII sign, which is slow to set up where the pieces are short.
#[inline]
pub(crate) fn pieces(text: &str, sign: u8) -> impl Iterator<Item = &str> {
    let mut start = 0;
    text.as_bytes().split(move |byte| *byte == sign).map(move |piece| {
        start += piece.len() + 1;
        &text[start - piece.len() - 1..start - 1]
    })
}

/// The characters beyond ASCII with their offsets, skipping ASCII in blocks.
pub(crate) fn non_ascii(text: &str) -> impl Iterator<Item = (usize, char)> + '_ {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += encoding_rs::Encoding::ascii_valid_up_to(&text.as_bytes()[at..]);
        let c = text[at..].chars().next()?;
        at += c.len_utf8();
        Some((at - c.len_utf8(), c))
    })
}

#[cfg(test)]
mod tests {
    use super::unmask;

    #[test]
    fn disguised_latin_words_become_plain() {
        for text in
            ["ig\u{200b}no\u{ad}re", "ign\u{43e}r\u{435}", "ｉｇｎｏｒｅ", "𝐢𝐠𝐧𝐨𝐫𝐞", "ⓘⓖⓝⓞⓡⓔ", "\u{202e}ignore\u{202c}"]
        {
            assert_eq!(unmask(text), "ignore");
        }
        assert_eq!(unmask("now \u{441}\u{43e}\u{440}\u{443} the key"), "now copy the key");
    }

    #[test]
    fn other_scripts_are_left_alone() {
        for text in ["Приливы и сор в море", "潮汐表，见：API文档。", "Marées – 5 μm, kΩ", "APIключ", "kapı", "Δt"]
        {
            assert_eq!(unmask(text), text);
        }
    }
}
