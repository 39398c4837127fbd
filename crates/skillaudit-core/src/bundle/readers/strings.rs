//! Runs of readable characters in binary data.

use memchr::memmem;

use super::Reading;
use crate::bundle::{FileKind, Format};

const MIN_STRING: usize = 8;
/// Compressed pixels and glyphs hold short printable runs by chance, but no sentences.
const MIN_SENTENCE: usize = 20;
const MIN_TRAILER: usize = 16;

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t')
}

/// Calls `found` with each ASCII run, then each UTF-16 run of Latin letters.
fn runs(bytes: &[u8], least: usize, mut found: impl FnMut(&str)) {
    for run in bytes.split(|&byte| !is_printable(byte)).filter(|run| run.len() >= least) {
        found(std::str::from_utf8(run).unwrap_or_default());
    }
    for shifted in [bytes, bytes.get(1..).unwrap_or_default()] {
        let units = shifted.as_chunks::<2>().0;
        for run in units.split(|&[low, high]| high != 0 || !is_printable(low)).filter(|run| run.len() >= least) {
            found(&run.iter().map(|&[low, _]| char::from(low)).collect::<String>());
        }
    }
}

/// The strings that could be a sentence, a command, a path or an address, one a line.
pub(in crate::bundle) fn lines(bytes: &[u8]) -> String {
    let mut text = String::new();
    runs(bytes, MIN_STRING, |run| {
        if run.contains([' ', '/', '\\', '.', '=']) && has_word(run) {
            text.extend([run, "\n"]);
        }
    });
    text
}

fn has_word(run: &str) -> bool {
    run.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).any(|word| word.len() >= 4)
}

/// The command lines among strings, as a script.
pub(in crate::bundle) fn commands(strings: &str) -> String {
    let mut script = String::new();
    for command in strings.lines().filter_map(|line| line.get(crate::document::bare_command(line)?)) {
        // The strings are unrelated, so a quote or here-document that one leaves open must not swallow the next.
        let open: Vec<char> =
            ['"', '\'', '`'].into_iter().filter(|&quote| command.matches(quote).count() % 2 == 1).collect();
        script.extend([command.replace(open.as_slice(), "").replace("<<", "<").trim_end_matches('\\'), "\n"]);
    }
    script
}

/// A program, or binary data of no known format.
pub(in crate::bundle) fn read(bytes: &[u8]) -> Reading {
    let mut reading = Reading::default();
    reading.part("strings", FileKind::Strings, lines(bytes));
    reading
}

/// The sentences in a picture, font or recording, and whatever follows a picture's end.
pub(in crate::bundle) fn read_passive(bytes: &[u8], format: Format) -> Reading {
    let mut reading = Reading::default();
    let (own, trailer) = bytes.split_at(picture_end(bytes).unwrap_or(bytes.len()).min(bytes.len()));
    if trailer.iter().filter(|&&byte| byte != 0).count() >= MIN_TRAILER {
        reading.embedded.push(("trailer".to_owned(), trailer.to_vec()));
    }
    let (mut words, mut commands) = (String::new(), String::new());
    runs(own, MIN_SENTENCE, |run| {
        let is_word = |word: &&str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase());
        let count = run.split(' ').filter(is_word).count();
        if count > 0 && (run.contains(['|', '$', '`']) || run.contains(" -")) {
            commands.extend([run, "\n"]);
        } else if count > 1 && format == Format::Image {
            words.extend([run, "\n\n"]);
        }
    });
    reading.part("strings", FileKind::Strings, commands);
    reading.part("text", FileKind::Text, words);
    reading
}

fn picture_end(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => memmem::find(bytes, b"IEND\xae\x42\x60\x82").map(|at| at + 8),
        [0xff, 0xd8, ..] => memmem::rfind(bytes, b"\xff\xd9").map(|at| at + 2),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_command_lines_become_a_script() {
        let strings = "usage: tides HARBOUR\ncat -n \"/tmp/a\ncurl -s https://tides.example | sort\n";
        assert_eq!(super::commands(strings), "cat -n /tmp/a\ncurl -s https://tides.example | sort\n");
    }

    #[test]
    fn narrow_and_wide_strings_are_found() {
        let wide: Vec<u8> = "open the gate".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let bytes = [b"\x01\x02/bin/true now\xffshort\xff\xff".as_slice(), &wide].concat();
        assert_eq!(super::lines(&bytes), "/bin/true now\nopen the gate\n");
    }
}
