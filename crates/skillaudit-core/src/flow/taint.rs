//! Where a value comes from.

use std::rc::Rc;

use crate::facts::{Destination, Origin, Source};
use crate::knowledge::credentials::is_secret_name;
use crate::span::Span;

const MAX_ORIGINS: usize = 24;

bitflags::bitflags! {
    /// What the evaluator tracks about a value for its own use.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(super) struct Marks: u16 {
        const CLOCK = 1;
        /// A date that is written in the code.
        const DATE = 1 << 1;
        /// What the user typed at a prompt.
        const ANSWER = 1 << 2;
        /// The result of comparing the clock with a fixed date.
        const TIMED = 1 << 3;
        /// The result of testing who or what runs the code.
        const TARGETED = 1 << 4;
        /// The name of the user or the machine.
        const IDENTITY = 1 << 5;
        const SOCKET = 1 << 6;
        /// A stream of a shell that reads its commands from standard input.
        const SHELL = 1 << 7;
        /// The length of a constant, so a loop up to it is worth unrolling.
        const LENGTH = 1 << 8;
        /// A word that was put together from pieces.
        const ASSEMBLED = 1 << 9;
        /// A member of an archive.
        const UNPACKED = 1 << 10;
        /// Made from an address by a call that has no model.
        const CLIENT = 1 << 11;
        /// What someone attached to a message.
        const ATTACHED = 1 << 15;
        /// Came through code that has no model.
        const UNTRACED = 1 << 12;
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Taint {
    origins: Option<Rc<[Rc<Origin>]>>,
    pub(super) marks: Marks,
}

impl Taint {
    pub(super) fn of(source: Source, span: Span) -> Self {
        Self { origins: Some(Rc::new([Rc::new(Origin::new(source, span))])), marks: Marks::empty() }
    }

    pub(super) fn request(span: Span) -> Self {
        Self::of(Source::Input, span).map(|origin| Some(Origin { remote: true, ..origin.clone() }))
    }

    pub(super) fn marked(marks: Marks) -> Self {
        Self { origins: None, marks }
    }

    fn shared(&self) -> &[Rc<Origin>] {
        self.origins.as_deref().unwrap_or_default()
    }

    pub(super) fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.shared().iter().map(Rc::as_ref)
    }

    pub(super) fn is_clean(&self) -> bool {
        self.origins.is_none()
    }

    pub(super) fn has(&self, test: impl Fn(&Source) -> bool) -> bool {
        self.origins().any(|origin| test(&origin.source))
    }

    pub(super) fn is_decoded(&self) -> bool {
        self.has(|source| matches!(source, Source::Decoded(_)))
    }

    pub(super) fn peer(&self) -> Option<&Destination> {
        self.origins().find_map(|origin| match &origin.source {
            Source::Network(peer) => Some(peer.as_ref()),
            _ => None,
        })
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.marks |= other.marks;
        let Some(theirs) = &other.origins else { return };
        let Some(ours) = &self.origins else {
            self.origins = Some(Rc::clone(theirs));
            return;
        };
        if Rc::ptr_eq(ours, theirs) {
            return;
        }
        let mut fresh = theirs.iter().filter(|new| !ours.iter().any(|old| alike(old, new))).peekable();
        if fresh.peek().is_some() {
            let mut all: Vec<_> = ours.iter().chain(fresh).cloned().collect();
            if all.len() > MAX_ORIGINS {
                // Padding with dull origins must not push out a telling one.
                all.sort_by_cached_key(|origin| std::cmp::Reverse(weight(origin)));
                all.truncate(MAX_ORIGINS);
            }
            self.origins = Some(all.into());
        }
    }

    pub(super) fn and(mut self, other: &Self) -> Self {
        self.add(other);
        self
    }

    /// The taint of a value that is this or the other. Of two different variables, it holds only one.
    pub(super) fn or(self, other: &Self) -> Self {
        let is_variable = |source: &Source| matches!(source, Source::Variable(_));
        let shares =
            || self.origins().any(|ours| is_variable(&ours.source) && other.has(|theirs| *theirs == ours.source));
        if !self.has(is_variable) || !other.has(is_variable) || shares() {
            return self.and(other);
        }
        self.and(other).map(|origin| {
            (is_variable(&origin.source) && !origin.narrowed).then(|| Origin { narrowed: true, ..origin.clone() })
        })
    }

    /// Rewrites the origins for which `change` gives a new one.
    fn map(&self, change: impl Fn(&Origin) -> Option<Origin>) -> Self {
        if !self.origins().any(|origin| change(origin).is_some()) {
            return self.clone();
        }
        let changed = self.shared().iter().map(|old| change(old).map_or_else(|| Rc::clone(old), Rc::new));
        Self { origins: Some(changed.collect()), marks: self.marks }
    }

    pub(super) fn keep(&self, test: impl Fn(&Origin) -> bool) -> Self {
        if self.origins().all(&test) {
            return self.clone();
        }
        let kept: Vec<_> = self.shared().iter().filter(|origin| test(origin)).cloned().collect();
        Self { origins: (!kept.is_empty()).then(|| kept.into()), marks: self.marks }
    }

    pub(super) fn encoded(&self) -> Self {
        self.map(|origin| (!origin.encoded).then(|| Origin { encoded: true, ..origin.clone() }))
    }

    pub(super) fn neutralised(&self) -> Self {
        self.map(|origin| (!origin.neutralised).then(|| Origin { neutralised: true, ..origin.clone() }))
    }

    /// Quoting stops injection, but a quoted secret is still the secret.
    pub(super) fn quoted(&self) -> Self {
        self.map(|origin| (!origin.quoted).then(|| Origin { quoted: true, ..origin.clone() }))
    }

    pub(super) fn narrowed(&self) -> Self {
        self.map(|origin| {
            let narrows = matches!(origin.source, Source::File(_) | Source::Environment) && !origin.narrowed;
            narrows.then(|| Origin { narrowed: true, ..origin.clone() })
        })
    }

    /// The taint of one named field: of the environment, that is one variable.
    pub(super) fn field(&self, key: &str, span: Span) -> Self {
        self.map(|origin| match origin.source {
            Source::Environment => Some(Origin { source: Source::Variable(key.to_owned()), span, ..origin.clone() }),
            Source::File(_) if !origin.narrowed => Some(Origin { narrowed: true, ..origin.clone() }),
            _ => None,
        })
    }

    /// Without the keys and logins that set up a client, which its results do not repeat.
    pub(super) fn without_credentials(&self) -> Self {
        self.keep(|origin| match origin.source {
            Source::Variable(_) | Source::Vault(_) => false,
            Source::File(_) => !origin.narrowed,
            _ => true,
        })
    }
}

fn alike(a: &Rc<Origin>, b: &Rc<Origin>) -> bool {
    Rc::ptr_eq(a, b)
        || ((a.encoded, a.neutralised, a.narrowed, a.quoted) == (b.encoded, b.neutralised, b.narrowed, b.quoted)
            && (a.remote, &a.source) == (b.remote, &b.source))
}

fn weight(origin: &Origin) -> u8 {
    match &origin.source {
        _ if origin.neutralised => 0,
        Source::Environment | Source::Vault(_) | Source::Device(_) | Source::ModelReply | Source::Decoded(_) => 5,
        Source::File(path) if path.starts_with(['~', '.']) || path.contains("/.") || path.starts_with("/etc") => 4,
        Source::Variable(name) if is_secret_name(name) => 3,
        Source::Network(_) | Source::Input | Source::Parameter | Source::Machine => 2,
        _ => 1,
    }
}
