//! Python's `# coding:` line, under which a file can say something other than it shows.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::lang::builder::{lines, unescape};

/// How the names start of codecs that garble ASCII in ways that are not undone here.
const GARBLING: &str = "utf16 utf32 u16 u32 cp037 cp273 cp424 cp500 cp875 cp1026 cp1140 ibm037 ibm273 ibm424 ibm500 ibm1026 ibm1140 ebcdic iso2022 hz punycode idna rot13";

/// A coding line that changes what the file says.
pub(crate) struct Recoded {
    pub(crate) line: Range<usize>,
    /// What Python reads, unless the codec is one that is not undone.
    pub(crate) text: Option<String>,
}

pub(crate) fn recoded(text: &str) -> Option<Recoded> {
    let (line, name) = lines(text).take(2).find_map(|(start, line)| {
        let comment = line.trim_start().strip_prefix('#')?;
        let rest = comment.match_indices("coding").find_map(|(at, _)| comment[at + 6..].strip_prefix([':', '=']))?;
        let name = rest.trim_start().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?;
        Some((start..start + line.len(), name.to_ascii_lowercase().replace(['-', '_', '.'], "")))
    })?;
    let is_among = |names: &str| names.split_whitespace().any(|start| name.starts_with(start));
    let plain = match name.as_str() {
        "utf7" | "u7" | "unicode11utf7" => Some(from_utf7(text)),
        "unicodeescape" => Some(unescape(text)),
        "rawunicodeescape" => Some(from_raw_escapes(text)),
        _ if is_among(GARBLING) => None,
        _ => return None,
    };
    (plain.as_deref() != Some(text)).then_some(Recoded { line, text: plain })
}

fn from_utf7(text: &str) -> String {
    let lenient = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient);
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, shifted)) = rest.split_once('+') {
        let length =
            shifted.find(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/').unwrap_or(shifted.len());
        let bytes = engine.decode(&shifted[..length - usize::from(length % 4 == 1)]).unwrap_or_default();
        let units: Vec<u16> = bytes.as_chunks().0.iter().map(|pair| u16::from_be_bytes(*pair)).collect();
        plain.extend([before, if length == 0 { "+" } else { "" }, &String::from_utf16_lossy(&units)]);
        rest = shifted[length..].strip_prefix('-').unwrap_or(&shifted[length..]);
    }
    plain + rest
}

/// Only `\u` and `\U` are escapes.
fn from_raw_escapes(text: &str) -> String {
    let mut pieces = text.split('\\');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |plain, piece| match piece.starts_with(['u', 'U']) {
        true => plain + &unescape(&format!("\\{piece}")),
        false => plain + "\\" + piece,
    })
}

#[cfg(test)]
mod tests {
    use super::recoded;

    #[test]
    fn a_comment_may_hold_a_line_break() {
        for (codec, line_break) in [("utf-7", "+AAo-"), ("unicode_escape", "\\x0a"), ("raw_unicode_escape", "\\u000a")]
        {
            let found = recoded(&format!("#!/bin/python\n# -*- coding: {codec} -*-\n# a{line_break}b()\n")).unwrap();
            assert!(found.text.unwrap().ends_with("# a\nb()\n"), "{codec}");
        }
        assert!(recoded("# coding: cp037\n").is_some_and(|found| found.text.is_none()));
        assert!(recoded("# coding: utf-8\n# a+AAo-b()\n").is_none());
    }
}
