//! Readers take the words and code out of files that are not plain text. None of them trusts its input.

pub(super) mod bytecode;
mod markup;
pub(super) mod notebook;
pub(super) mod office;
pub(super) mod page;
pub(super) mod pdf;
pub(super) mod pickle;
pub(super) mod strings;

use super::{FileKind, Sign};

/// What a reader found in one file.
#[derive(Debug, Default)]
pub(super) struct Reading {
    /// Extracted text, each part with its name.
    pub(super) parts: Vec<(String, FileKind, String)>,
    /// Whole files, to be typed and read in their turn.
    pub(super) embedded: Vec<(String, Vec<u8>)>,
    pub(super) signs: Vec<Sign>,
    /// Why instructions or code may have gone unread.
    pub(super) unread: Option<String>,
    /// A remark on depth.
    pub(super) note: Option<&'static str>,
}

impl Reading {
    fn part(&mut self, name: impl Into<String>, kind: FileKind, text: String) {
        if !text.trim().is_empty() {
            self.parts.push((name.into(), kind, text));
        }
    }

    fn sign(&mut self, sign: Sign) {
        if self.signs.last() != Some(&sign) {
            self.signs.push(sign);
        }
    }

    #[cfg(test)]
    fn text(&self, name: &str) -> &str {
        self.parts.iter().find(|part| part.0 == name).map_or("", |part| &part.2)
    }
}

/// Builds an extract in which each piece stays on the line where it was shipped.
#[derive(Default)]
struct Aligned {
    text: String,
    line: usize,
}

impl Aligned {
    /// Appends a piece, first moving down to a line counted from 0.
    fn put(&mut self, line: usize, piece: &str) {
        self.text.extend(std::iter::repeat_n('\n', line.saturating_sub(self.line)));
        self.text.push_str(piece);
        self.line = self.line.max(line) + count_lines(piece);
    }
}

fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Bounds-checked reading of little-endian binary data.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        usize::try_from(self.take(width)?.iter().rev().fold(0u64, |number, &byte| number << 8 | u64::from(byte))).ok()
    }

    /// Bytes that follow their own count.
    fn counted(&mut self, width: usize) -> Option<&'a [u8]> {
        let count = self.number(width)?;
        self.take(count)
    }

    fn line(&mut self) -> Option<&'a [u8]> {
        let line = self.take(memchr::memchr(b'\n', self.0)?)?;
        self.byte().and(Some(line))
    }
}
