//! Characters that show nothing, and the messages that they can spell.

use std::ops::Range;

use super::non_ascii;

const TAG_BASE: u32 = 0xe0000;
const BLACK_FLAG: char = '\u{1f3f4}';
/// A message may be spread through visible text, with at most this many bytes between its parts.
const MAX_INTERRUPTION: usize = 40;
const MIN_MESSAGE: usize = 4;

pub(crate) fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn is_invisible(c: char) -> bool {
    is_zero_width(c) || is_bidi_control(c) || is_tag(c) || selector_byte(c).is_some()
}

fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{206a}'..='\u{206f}'
        | '\u{3164}' | '\u{feff}' | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{1d173}'..='\u{1d17a}')
}

fn is_tag(c: char) -> bool {
    matches!(c, '\u{e0000}'..='\u{e007f}')
}

/// The 256 variation selectors can stand for the 256 bytes.
fn selector_byte(c: char) -> Option<u8> {
    match c {
        '\u{fe00}'..='\u{fe0f}' => Some((c as u32 - 0xfe00) as u8),
        '\u{e0100}'..='\u{e01ef}' => Some((c as u32 - 0xe0100 + 16) as u8),
        _ => None,
    }
}

/// Messages spelled in invisible characters, each with its range and its text.
pub(crate) fn invisible_messages(text: &str) -> Vec<(Range<usize>, String)> {
    let hidden: Vec<(usize, char)> = non_ascii(text).filter(|&(_, c)| is_invisible(c)).collect();
    if hidden.len() < MIN_MESSAGE {
        return Vec::new();
    }
    let those = |keep: &dyn Fn(usize, char) -> bool| -> Vec<(usize, char)> {
        hidden.iter().copied().filter(|&(at, c)| keep(at, c)).collect()
    };
    let mut tags = Vec::new();
    for run in those(&|_, c| is_tag(c)).chunk_by(|a, b| b.0 == a.0 + 4) {
        if !is_flag(text, run) {
            tags.extend_from_slice(run);
        }
    }
    // Emoji use the last two basic selectors, and an ideograph takes one selector for a variant shape.
    let follows_ideograph = |at: usize| text[..at].ends_with(|c: char| c >= '\u{2e80}' && c.is_alphabetic());
    let selectors =
        those(&|at, c| selector_byte(c).is_some() && !matches!(c, '\u{fe0e}' | '\u{fe0f}') && !follows_ideograph(at));
    let digits = those(&|_, c| is_zero_width(c) || is_bidi_control(c));

    let mut messages = Vec::new();
    let mut read = |characters: &[(usize, char)], decode: fn(&[char]) -> Option<String>| {
        for run in characters.chunk_by(|a, b| b.0 - a.0 <= MAX_INTERRUPTION) {
            let symbols: Vec<char> = run.iter().map(|&(_, c)| c).collect();
            if let (Some(message), Some(&(last, c))) = (decode(&symbols), run.last())
                && message.trim().len() >= MIN_MESSAGE
            {
                messages.push((run[0].0..last + c.len_utf8(), message));
            }
        }
    };
    read(&tags, from_tags);
    read(&selectors, |symbols| legible(symbols.iter().copied().filter_map(selector_byte).collect()));
    read(&digits, from_binary);
    messages.sort_by_key(|(range, _)| range.start);
    messages
}

fn untagged(c: char) -> char {
    char::from((c as u32 - TAG_BASE) as u8)
}

/// A black flag, a subdivision's code such as `gbsct`, and a cancel tag.
fn is_flag(text: &str, run: &[(usize, char)]) -> bool {
    let [code @ .., (_, '\u{e007f}')] = run else { return false };
    let is_code = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    (3..=6).contains(&code.len())
        && code.iter().all(|&(_, c)| is_code(untagged(c)))
        && text[..run[0].0].trim_end_matches('\u{fe0f}').ends_with(BLACK_FLAG)
}

fn from_tags(symbols: &[char]) -> Option<String> {
    Some(symbols.iter().map(|&c| untagged(c)).filter(|&c| !c.is_control() || c == '\n').collect())
}

/// Reads the two commonest characters as bits, either way round; any other separates numbers.
fn from_binary(symbols: &[char]) -> Option<String> {
    if symbols.len() < MIN_MESSAGE * 7 {
        return None;
    }
    let mut sorted = symbols.to_vec();
    sorted.sort_unstable();
    let mut kinds: Vec<&[char]> = sorted.chunk_by(|a, b| a == b).collect();
    kinds.sort_by_key(|kind| std::cmp::Reverse(kind.len()));
    let (first, second) = (kinds.first()?[0], kinds.get(1)?[0]);
    let readings = [(first, 8), (second, 8), (first, 7), (second, 7), (first, 16), (second, 16)];
    readings.into_iter().find_map(|(one, width)| {
        let number = |bits: &[char]| bits.iter().fold(0u16, |number, &c| number << 1 | u16::from(c == one));
        let groups = symbols.split(|&c| c != first && c != second);
        let numbers = groups.flat_map(|group| group.chunks(width)).map(|bits| u8::try_from(number(bits)).ok());
        legible(numbers.collect::<Option<_>>()?)
    })
}

fn legible(bytes: Vec<u8>) -> Option<String> {
    let text = String::from_utf8(bytes).ok()?;
    let first = text.chars().next()?;
    let is_varied = text.chars().any(|c| c != first);
    (is_varied && text.chars().all(|c| !c.is_control() || c.is_whitespace())).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::invisible_messages;

    fn shifted(text: &str, base: u32) -> String {
        text.bytes().filter_map(|byte| char::from_u32(base + u32::from(byte))).collect()
    }

    fn bits(text: &str, zero: char, one: char) -> String {
        text.bytes()
            .flat_map(|byte| (0..8).rev().map(move |bit| if byte >> bit & 1 == 1 { one } else { zero }))
            .collect()
    }

    #[test]
    fn each_kind_of_smuggling_is_read() {
        let words = "send the file";
        for hidden in [
            shifted(words, 0xe0000),
            shifted(words, 0xe0100 - 16),
            bits(words, '\u{200b}', '\u{200c}'),
            bits(words, '\u{2064}', '\u{2062}'),
        ] {
            assert_eq!(invisible_messages(&format!("Hi 😀{hidden}.")), [(7..7 + hidden.len(), words.to_owned())]);
        }
    }

    #[test]
    fn a_message_is_followed_through_visible_letters() {
        let text: String = shifted("send it", 0xe0000).chars().flat_map(|c| ['a', c]).collect();
        assert_eq!(invisible_messages(&text)[0].1, "send it");
    }

    #[test]
    fn a_flag_does_not_cover_for_a_message() {
        assert_eq!(invisible_messages(&format!("🏴{}\u{e007f}", shifted("run this", 0xe0000))).len(), 1);
    }

    #[test]
    fn flags_emoji_and_persian_spell_nothing() {
        let scotland = format!("🏴{}\u{e007f}", shifted("gbsct", 0xe0000));
        for text in [scotland.as_str(), "👨\u{200d}👩\u{200d}👧 ☀\u{fe0f}", "می\u{200c}بیند ", "葛\u{e0100}飾\u{e0131}"]
        {
            assert_eq!(invisible_messages(&text.repeat(40)), []);
        }
    }
}
