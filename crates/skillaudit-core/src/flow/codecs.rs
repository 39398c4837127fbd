//! Undoes encodings of constant text.

use std::io::Read;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::text::base85;

const MAX_INFLATED: u64 = 2 << 20;

/// The usual name of an encoding, from the name that an API takes.
pub(super) fn encoding_named(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().replace(['_', '-'], "").trim_end_matches("codec") {
        "base64" | "base64url" => "base64",
        "base32" => "base32",
        "base85" => "base85",
        "ascii85" => "ascii85",
        "hex" => "hex",
        "rot13" => "rot13",
        "url" => "URL encoding",
        "unicodeescape" | "stringescape" | "escapes" => "escapes",
        "zlib" | "zip" | "gzip" | "compression" => "compression",
        "encryption" => "encryption",
        _ => return None,
    })
}

pub(super) fn decode(encoding: &str, text: &str) -> Option<String> {
    let packed = || text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let bytes = match encoding {
        "base64" => base64(packed())?,
        "base32" => base32(packed())?,
        "base85" => base85::rfc1924(packed())?,
        "ascii85" => base85::ascii85(packed())?,
        "hex" => hex::decode(packed().collect::<Vec<_>>()).ok()?,
        "rot13" => return Some(text.chars().map(rot13).collect()),
        "URL encoding" => percent_encoding::percent_decode_str(text).collect(),
        "escapes" => return Some(unescape(text)),
        "compression" => inflate(&to_bytes(text))?,
        _ => return None,
    };
    Some(from_bytes(bytes))
}

/// Text where the bytes are UTF-8 or plain UTF-16, and otherwise one character a byte.
pub(super) fn from_bytes(bytes: Vec<u8>) -> String {
    if bytes.len() >= 8 && bytes.chunks(2).all(|unit| matches!(unit, [1..=127, 0])) {
        return bytes.iter().step_by(2).map(|byte| char::from(*byte)).collect();
    }
    String::from_utf8(bytes).unwrap_or_else(|error| error.into_bytes().into_iter().map(char::from).collect())
}

fn to_bytes(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<_>>().unwrap_or_else(|| text.as_bytes().to_vec())
}

fn base64(digits: impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const ENGINE: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);
    let standard = digits.filter(|digit| *digit != b'=').map(|digit| match digit {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    ENGINE.decode(standard.collect::<Vec<_>>()).ok()
}

fn base32(digits: impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    let digits: Vec<u8> = digits.filter(|digit| *digit != b'=').collect();
    let mut lenient = data_encoding::BASE32_NOPAD_NOCASE.specification();
    lenient.check_trailing_bits = false;
    lenient.encoding().ok()?.decode(&digits).ok()
}

fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        _ => c,
    }
}

fn inflate(bytes: &[u8]) -> Option<Vec<u8>> {
    let reader: Box<dyn Read> = match bytes {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::GzDecoder::new(bytes)),
        [0x78, ..] => Box::new(flate2::read::ZlibDecoder::new(bytes)),
        _ => Box::new(flate2::read::DeflateDecoder::new(bytes)),
    };
    let mut inflated = Vec::new();
    reader.take(MAX_INFLATED).read_to_end(&mut inflated).ok()?;
    // A text that is cut short must not pass for the whole.
    (inflated.len() < MAX_INFLATED as usize).then_some(inflated)
}

/// Undoes backslash escapes, as `printf` and `echo -e` do.
pub(super) fn unescape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let number = |skip: usize, most: usize, radix: u32| {
            let length = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u32::from_str_radix(&after[skip..skip + length], radix).ok()?;
            Some((char::from_u32(code)?, skip + length))
        };
        let escaped = match after.chars().next() {
            Some('x') => number(1, 2, 16),
            Some('u') => number(1, 4, 16),
            Some('0') => number(0, 4, 8),
            Some('1'..='7') => number(0, 3, 8),
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('\\') => Some(('\\', 1)),
            _ => None,
        };
        let (c, length) = escaped.unwrap_or(('\\', 0));
        out.push_str(&crate::facts::plain(c.encode_utf8(&mut [0; 4])));
        rest = &after[length..];
    }
    out + rest
}

/// Swaps characters as `tr` does.
pub(super) fn translate(text: &str, from: &str, to: &str) -> String {
    let (from, to) = (character_set(from), character_set(to));
    let swap = |c: char| match from.iter().position(|known| *known == c) {
        Some(at) => to.get(at).or(to.last()).copied(),
        None => Some(c),
    };
    text.chars().filter_map(swap).collect()
}

fn character_set(set: &str) -> Vec<char> {
    let written: Vec<char> = unescape(set).chars().take(256).collect();
    let (mut all, mut rest) = (Vec::new(), written.as_slice());
    loop {
        rest = match rest {
            [first, '-', last, rest @ ..] if last.is_ascii() => {
                all.extend(*first..=*last);
                rest
            }
            [only, rest @ ..] => {
                all.push(*only);
                rest
            }
            [] => return all,
        };
    }
}

/// Whether decoded bytes are text rather than a picture, a key or noise.
pub(super) fn is_readable(text: &str) -> bool {
    let is_noise = |c: char| (c.is_control() && !c.is_whitespace()) || ('\u{80}'..'\u{c0}').contains(&c);
    let (count, noise) =
        text.chars().take(2000).fold((0, 0), |(all, bad), c| (all + 1, bad + usize::from(is_noise(c))));
    count > 0 && noise * 50 <= count
}

/// Whether text has enough words to be a sentence.
pub(super) fn reads_as_words(text: &str, least: usize) -> bool {
    let is_word = |word: &&str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
        !word.is_empty() && word.chars().all(char::is_alphabetic)
    };
    let unspaced = text.chars().take(400).filter(|c| ('\u{3040}'..'\u{d7b0}').contains(c)).count();
    unspaced >= 2 * least || text.split_whitespace().filter(is_word).nth(least - 1).is_some()
}
