use std::ops::Range;

/// An index into the bundle's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(pub(crate) u32);

/// A byte range in a file's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) file: FileId,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.file == other.file && self.start < other.end && other.start < self.end
    }
}

/// Where a piece of text stands in the shipped files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    /// The text stands byte for byte at this span.
    Exact(Span),
    /// The text was decoded or assembled from this span, so all of it maps there.
    Within(Span),
}

impl Anchor {
    pub(crate) fn span(self) -> Span {
        let (Self::Exact(span) | Self::Within(span)) = self;
        span
    }

    /// The shipped place of a range of the text.
    pub(crate) fn locate(self, range: Range<usize>) -> Span {
        match self {
            Self::Exact(span) => {
                let at = |offset: usize| (span.start + offset as u32).min(span.end);
                Span { file: span.file, start: at(range.start), end: at(range.end) }
            }
            Self::Within(span) => span,
        }
    }
}
