//! Decodes long runs of base64 or hex that stand in any text, whether or not code is seen to decode them.

use super::codecs::{decode, is_readable, reads_as_words};
use super::machine::Machine;
use super::strings::excerpt;
use crate::bundle::FileKind;
use crate::facts::{Manner, Snippet, Step, Trigger};
use crate::lang::Language;
use crate::span::{Anchor, Span};
use crate::text::ByteSet;

const MIN_RUN: usize = 24;
const MAX_RUN: usize = 1 << 20;
const MAX_LAYERS: usize = 4;

impl Machine<'_> {
    pub(super) fn decode_blobs(&mut self) {
        for (id, file) in
            self.bundle.iter().filter(|(_, file)| !matches!(file.kind, FileKind::Binary | FileKind::Strings))
        {
            for run in runs(&file.text) {
                let Some((text, encoding)) = peel(&file.text[run.clone()]) else { continue };
                let span = Span::new(id, run);
                let language = Language::guess(&text);
                let is_new = (language.is_some() || reads_as_words(&text, 3)) && self.sink.layer(&text, encoding, span);
                // A layer that is already known was decoded by code, and followed from there.
                if let Some(language) = language.filter(|_| is_new) {
                    let cause = Some(Step::new(span, format!("decodes {encoding} to `{}`", excerpt(&text))));
                    let trigger =
                        if Some(id) == self.bundle.main { Trigger::Instructed } else { Trigger::Unreferenced };
                    let (anchor, manner) = (Anchor::Within(span), Manner::DISGUISED);
                    self.run_snippet(&Snippet { text, language, anchor, trigger, manner, cause });
                }
            }
        }
    }
}

fn is_digit(byte: u8) -> bool {
    static DIGITS: ByteSet = ByteSet::of(b"+/").with_letters_and_digits();
    DIGITS.has(byte)
}

/// Runs of base64 digits, with the line breaks that encoders put after every 64 or 76.
fn runs(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            // No run that is long enough can start before a non-digit this far ahead.
            if !is_digit(*bytes.get(at + MIN_RUN - 1)?) {
                at += MIN_RUN;
                continue;
            }
            let probe = at + MIN_RUN - 1;
            let start = bytes[at..probe].iter().rposition(|byte| !is_digit(*byte)).map_or(at, |found| at + found + 1);
            let mut line = start;
            at = probe;
            loop {
                at += bytes[at..].iter().take_while(|byte| is_digit(**byte)).count();
                if !(matches!(at - line, 60 | 64 | 76) && bytes.get(at) == Some(&b'\n')) {
                    break;
                }
                at += 1;
                line = at;
            }
            if (MIN_RUN..MAX_RUN).contains(&(at - start)) {
                return Some(start..at);
            }
        }
    })
}

/// Undoes layers until readable text appears. Pictures, keys, JSON and markup give nothing.
fn peel(run: &str) -> Option<(String, &'static str)> {
    let encoding_of = |text: &str| if text.bytes().all(|byte| byte.is_ascii_hexdigit()) { "hex" } else { "base64" };
    let outer = encoding_of(run);
    let is_packed =
        |text: &str| text.starts_with("\u{1f}\u{8b}") || text.starts_with("x\u{9c}") || text.starts_with("x\u{da}");
    let sample = decode(outer, run.get(..24)?)?;
    if !is_packed(&sample) && !is_readable(&sample) && sample.is_ascii() {
        return None;
    }
    let mut text = decode(outer, run)?;
    for _ in 1..MAX_LAYERS {
        let inner = text.trim().trim_end_matches('=');
        text = match inner.len() >= 16 && inner.bytes().all(is_digit) {
            true => decode(encoding_of(inner), inner)?,
            false if is_packed(&text) => decode("compression", &text)?,
            false => break,
        };
    }
    (is_readable(&text) && !text.trim_start().starts_with(['{', '[', '<'])).then_some((text, outer))
}
