//! Spans as lines, columns and excerpts.

use std::cell::OnceCell;

use skillaudit_model::{Context, Place};

use crate::bundle::Bundle;
use crate::secrets::mask;
use crate::span::Span;

const CONTEXT_LINES: usize = 2;
const MOST_FLAGGED_LINES: usize = 8;
const LONGEST_LINE: usize = 240;
/// How far around a cut a secret is still looked for, so that cutting never unmasks half of one.
const MASK_MARGIN: usize = 2000;

pub(crate) struct Places<'a> {
    pub(super) bundle: &'a Bundle,
    line_starts: Vec<OnceCell<Vec<u32>>>,
}

impl<'a> Places<'a> {
    pub(crate) fn new(bundle: &'a Bundle) -> Self {
        Self { bundle, line_starts: vec![OnceCell::new(); bundle.files.len()] }
    }

    fn text(&self, span: Span) -> &'a str {
        self.bundle.files.get(span.file.0 as usize).map_or("", |file| &file.text)
    }

    fn starts(&self, span: Span) -> &[u32] {
        let Some(cell) = self.line_starts.get(span.file.0 as usize) else { return &[0] };
        cell.get_or_init(|| {
            std::iter::once(0)
                .chain(memchr::memchr_iter(b'\n', self.text(span).as_bytes()).map(|at| at as u32 + 1))
                .collect()
        })
    }

    /// The span's bytes, inside the text and without a trailing line break.
    fn bounds(&self, span: Span) -> (usize, usize) {
        let text = self.text(span);
        let start = text.floor_char_boundary((span.start as usize).min(text.trim_end_matches('\n').len()));
        let end = text.floor_char_boundary(span.end as usize).max(start);
        (start, start + text[start..end].trim_end().len())
    }

    pub(super) fn lines(&self, span: Span) -> (u32, u32) {
        let line = |offset: usize| self.starts(span).partition_point(|&start| start as usize <= offset) as u32;
        let (start, end) = self.bounds(span);
        (line(start), line(end))
    }

    pub(super) fn columns(&self, span: Span) -> (u32, u32) {
        let ((start, end), (first, last)) = (self.bounds(span), self.lines(span));
        let column = |line: u32, offset: usize| {
            let before = &self.text(span)[self.starts(span)[line as usize - 1] as usize..offset];
            // Counting along a minified file for every finding would be quadratic.
            (if before.len() > 100_000 { before.len() } else { before.chars().count() }) as u32 + 1
        };
        (column(first, start), column(last, end))
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        let file = self.bundle.files.get(span.file.0 as usize).map_or("SKILL.md", |file| &file.path);
        Place { file: file.to_owned(), line: self.lines(span).0 }
    }

    pub(super) fn flagged(&self, span: Span) -> &'a str {
        let (start, end) = self.bounds(span);
        &self.text(span)[start..end]
    }

    /// The flagged text among its neighbours, masked and shortened.
    pub(super) fn context(&self, span: Span) -> Context {
        let (text, starts) = (self.text(span), self.starts(span));
        let ((start, end), (first, last)) = (self.bounds(span), self.lines(span));
        let (first, last) = (first as usize - 1, (last as usize - 1).min(first as usize + MOST_FLAGGED_LINES - 2));
        let line_end = |line: usize| starts.get(line + 1).map_or(text.len(), |&next| next as usize - 1);
        let top = first.saturating_sub(CONTEXT_LINES);
        let from = text.floor_char_boundary((starts[top] as usize).max(start.saturating_sub(MASK_MARGIN)));
        let end = text.floor_char_boundary(end.min(line_end(last)).min(start + MASK_MARGIN));
        let to =
            text.floor_char_boundary(line_end((last + CONTEXT_LINES).min(starts.len() - 1)).min(end + MASK_MARGIN));
        let first_line = starts.partition_point(|&line| line as usize <= from) as u32;

        let masked = mask(&text[from..to]);
        let (start, end) = if masked == text[from..to] {
            (start - from, end - from)
        } else {
            whole_lines(&masked, first + 1 - first_line as usize, last - first)
        };
        let before = shorten_lines(&masked[..start], true);
        let flagged = shorten_lines(&masked[start..end], false);
        let text = format!("{before}{flagged}{}", shorten_lines(masked[end..].trim_end(), false));
        Context { first_line, start: before.len() as u32, end: (before.len() + flagged.len()) as u32, text }
    }
}

/// Masking moves columns but keeps lines, so the flagged part widens to its lines.
fn whole_lines(text: &str, skipped: usize, further: usize) -> (usize, usize) {
    let length = |count: usize| text.split_inclusive('\n').take(count).map(str::len).sum::<usize>();
    let start = length(skipped);
    (start, text[..length(skipped + further + 1)].trim_end().len().max(start))
}

/// Shortens each line; the last keeps its end when it leads into the flagged text.
fn shorten_lines(text: &str, leads_in: bool) -> String {
    let mut lines: Vec<String> = text.split('\n').map(|line| shortened(line, LONGEST_LINE)).collect();
    let tail = text.rsplit('\n').next().unwrap_or_default();
    if let Some(last) = lines.last_mut().filter(|_| leads_in && tail.len() > LONGEST_LINE / 2) {
        *last = format!("…{}", &tail[tail.ceil_char_boundary(tail.len() - LONGEST_LINE / 2)..]);
    }
    lines.join("\n")
}

pub(super) fn shortened(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}
