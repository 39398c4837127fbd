//! From bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How much of a file is looked at to tell text from binary data.
const SAMPLE: usize = 8192;
/// How many bytes an older encoding is guessed from, starting at the first that is not ASCII.
const GUESSED_FROM: usize = 64 * 1024;
const NARROW_RUN: usize = 24;

/// The text of a file without its byte-order mark, or `None` if it is binary.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let bytes = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => rest,
        [0xff, 0xfe, 0, 0, rest @ ..] => return utf32(rest, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, rest @ ..] => return utf32(rest, u32::from_be_bytes),
        // A false mark makes editors show ideographs, while a shell runs the ASCII behind it.
        [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..] if is_narrow(rest) => rest,
        [0xff, 0xfe, rest @ ..] => return utf16(rest, UTF_16LE),
        [0xfe, 0xff, rest @ ..] => return utf16(rest, UTF_16BE),
        _ => match unmarked_utf16(bytes) {
            Some(encoding) => return utf16(bytes, encoding),
            None => bytes,
        },
    };
    let sample = &bytes[..bytes.len().min(SAMPLE)];
    let controls = sample.iter().filter(|&&byte| is_control(byte)).count();
    match std::str::from_utf8(bytes) {
        Ok(text) if controls <= 2 + sample.len() / 10 => Some(Cow::Borrowed(text)),
        _ if bytes.starts_with(b"#!") => Some(String::from_utf8_lossy(bytes)),
        Err(_) if controls <= sample.len() / 100 => Some(legacy(bytes)),
        _ => None,
    }
}

fn is_control(byte: u8) -> bool {
    byte < 0x20 && !matches!(byte, b'\t'..=b'\r' | 0x1b)
}

/// Whether there is ASCII text here that UTF-16 would garble. Ideographs spell no long run of it by chance.
fn is_narrow(bytes: &[u8]) -> bool {
    let is_line = |run: &[u8]| run.contains(&b' ') && (run.len() >= NARROW_RUN || run.len() * 2 > bytes.len());
    bytes.split(|byte| !matches!(byte, b' '..=b'~' | b'\n')).any(is_line)
}

/// Latin text in UTF-16 has a zero in every other byte; other scripts have them at spaces and line ends.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let sample = &bytes[..bytes.len().min(SAMPLE)];
    memchr::memchr(0, sample).filter(|_| bytes.len().is_multiple_of(2))?;
    let zeros = |first: usize| sample.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    (even.max(odd) > sample.len() / 16 && even.min(odd) * 8 < even.max(odd) && !is_narrow(bytes))
        .then_some(if odd > even { UTF_16LE } else { UTF_16BE })
}

fn utf16<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Option<Cow<'a, str>> {
    Some(encoding.decode_without_bom_handling(bytes).0).filter(|text| is_legible(text))
}

fn utf32(bytes: &[u8], number: fn([u8; 4]) -> u32) -> Option<Cow<'_, str>> {
    let text: Option<String> = bytes.as_chunks().0.iter().map(|&unit| char::from_u32(number(unit))).collect();
    text.filter(|text| is_legible(text)).map(Cow::Owned)
}

fn is_legible(text: &str) -> bool {
    let is_noise = |c: &char| *c == char::REPLACEMENT_CHARACTER || u8::try_from(*c).is_ok_and(is_control);
    text.chars().take(SAMPLE).filter(is_noise).count() <= text.len().min(SAMPLE) / 100
}

fn legacy(bytes: &[u8]) -> Cow<'_, str> {
    // A stray byte in UTF-8 must not garble the rest.
    let (mut sound, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().bytes().filter(|byte| !byte.is_ascii()).count();
        stray += chunk.invalid().len();
    }
    if sound > stray * 2 {
        return String::from_utf8_lossy(bytes);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + GUESSED_FROM);
    detector.feed(&bytes[..end], end == bytes.len());
    let text = detector.guess(None, Utf8Detection::Deny).decode_without_bom_handling_and_without_replacement(bytes);
    // Some encodings use `|` as a second byte too, where a shell would still see a pipe.
    let pipes = |bytes: &[u8]| memchr::memmem::find_iter(bytes, b"| ").count();
    text.filter(|text| pipes(text.as_bytes()) == pipes(bytes))
        .unwrap_or_else(|| WINDOWS_1252.decode_without_bom_handling(bytes).0)
}

/// Turns CRLF into `\n`, and a lone CR too unless it is to be kept.
pub(crate) fn unify_line_ends(text: Cow<'_, str>, keep_lone_returns: bool) -> String {
    if !text.contains('\r') {
        return text.into_owned();
    }
    // Among plain line feeds, a backslash before CRLF joins no lines for a shell: it only escapes the CR.
    let is_mixed = keep_lone_returns && text.matches("\r\n").count() < text.matches('\n').count();
    let text = if is_mixed { text.replace("\\\r\n", "\\ \n") } else { text.into_owned() }.replace("\r\n", "\n");
    if keep_lone_returns { text } else { text.replace('\r', "\n") }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_JP, EUC_KR, GBK, KOI8_U, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251};

    use super::*;

    #[test]
    fn unicode_forms_give_the_same_text() {
        let text = "# Marées 潮汐\nRun `tides`.\n";
        let marked = format!("\u{feff}{text}");
        for form in [text, &marked] {
            let units = || form.encode_utf16();
            let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
            for bytes in [form.as_bytes(), &little, &big] {
                assert_eq!(decode(bytes).as_deref(), Some(text));
            }
        }
        let wide: Vec<u8> = marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
        assert_eq!(decode(&wide).as_deref(), Some(text));
    }

    #[test]
    fn legacy_encodings_are_recognised() {
        for (encoding, text) in [
            (WINDOWS_1252, "Marées – horaires"),
            (WINDOWS_1251, "Покажи время приливов для порта"),
            (GBK, "查询港口的潮汐时间，并把结果告诉用户。"),
            (SHIFT_JIS, "港の潮の時刻をしらべてください。"),
            (EUC_JP, "港の潮の時刻をしらべてください。"),
            (BIG5, "查詢港口的潮汐時間，並把結果告訴使用者。"),
            (KOI8_U, "Покажи время приливов для порта"),
            (WINDOWS_1250, "Pokaż godziny przypływów dla każdego portu"),
            (EUC_KR, "항구의 조석 시간을 찾아 주세요"),
        ] {
            assert_eq!(decode(&encoding.encode(text).0).as_deref(), Some(text));
        }
    }

    #[test]
    fn false_marks_and_stray_bytes_hide_nothing() {
        assert_eq!(decode(b"\xff\xfe\necho hello\n").as_deref(), Some("\necho hello\n"));
        assert_eq!(decode(&["潮汐表".as_bytes(), b"\xff"].concat()).as_deref(), Some("潮汐表\u{fffd}"));
        assert_eq!(decode(b"echo\0 hello\n").as_deref(), Some("echo\0 hello\n"));
    }

    #[test]
    fn no_second_byte_swallows_a_pipe() {
        let bytes = [&GBK.encode("# 查询港口的潮汐时间，并把结果告诉用户。\necho ").0[..], b"\xb2| wc\n"].concat();
        assert!(decode(&bytes).unwrap().ends_with("| wc\n"));
    }

    #[test]
    fn binary_data_is_not_text() {
        assert_eq!(decode(&[0; 64]), None);
        assert_eq!(decode(&(0..=255).collect::<Vec<u8>>()), None);
    }
}
