//! Prose as a program: sentences with clauses and moods, which yield the same facts as code.

mod acts;
mod class;
mod concealment;
mod leads;
mod lexicon;
mod manners;
mod mood;
mod promises;
mod reach;
mod reader;
mod respelling;
mod sending;
mod sentence;
mod setting;
mod snippets;
mod spelling;
mod triggers;
mod words;

use std::ops::Deref;

pub(crate) use acts::{asset_of, facts};
pub(crate) use class::Class;
pub(crate) use concealment::{HUSHING, Hush, hush, is_negated_itself};
pub(crate) use manners::{is_covert, spread_manners};
pub(crate) use promises::{Promise, promises};
pub(crate) use reader::Reader;
pub(crate) use sending::destination;
pub(crate) use sentence::{Clause, Mood, Sentence, Term};
pub(crate) use setting::Setting;
pub(crate) use triggers::mark_exhibits;

use crate::facts::Trigger;
use crate::span::Span;

/// Every sentence of a skill that has a word of interest, in reading order.
#[derive(Debug, Default)]
pub(crate) struct Prose {
    sentences: Vec<Sentence>,
    /// Each sentence's classes again, side by side, since every rule searches them.
    classes: Vec<Class>,
}

impl Prose {
    /// The sentences that have a word of this class.
    pub(crate) fn with(&self, class: Class) -> impl Iterator<Item = Spot<'_>> {
        self.all().zip(&self.classes).filter(move |(_, classes)| classes.intersects(class)).map(|(spot, _)| spot)
    }

    /// The last sentence that starts at or before this place in its file, if one is near.
    pub(crate) fn leading_to(&self, span: Span) -> Option<Spot<'_>> {
        let leads = |spot: &Spot<'_>| {
            spot.span.file == span.file && spot.span.start <= span.start && span.start <= spot.span.end + Spot::NEAR
        };
        self.all().filter(leads).max_by_key(|spot| spot.span.start)
    }

    fn push(&mut self, sentence: Sentence) {
        self.classes.push(sentence.classes);
        self.sentences.push(sentence);
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Spot<'_>> {
        (0..self.sentences.len()).map(|index| Spot { prose: self, index })
    }
}

/// Text that a step writes somewhere, read as the sentences that it will be there.
pub(crate) fn sentences_of(text: &str) -> Vec<Sentence> {
    let text = &text[..text.floor_char_boundary(4000)];
    let parse = |range: std::ops::Range<usize>| {
        Sentence::parse(&text[range], Default::default(), Setting::empty(), &mut Vec::new())
    };
    crate::document::sentences(text).into_iter().map(parse).collect()
}

/// A sentence among its neighbours.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    prose: &'a Prose,
    index: usize,
}

impl Deref for Spot<'_> {
    type Target = Sentence;

    fn deref(&self) -> &Sentence {
        &self.prose.sentences[self.index]
    }
}

impl<'a> Spot<'a> {
    /// Neighbours further apart than this, in bytes, are not read together.
    const NEAR: u32 = 700;

    fn neighbours(self, indices: impl Iterator<Item = usize>) -> impl Iterator<Item = Spot<'a>> {
        let (section, span) = (self.section, self.span);
        indices.map(move |index| Spot { prose: self.prose, index }).take_while(move |other| {
            other.section == section
                && other.span.start <= span.end + Self::NEAR
                && span.start <= other.span.end + Self::NEAR
        })
    }

    /// Up to `count` sentences before it in its section, nearest first.
    pub(crate) fn earlier(self, count: usize) -> impl Iterator<Item = Spot<'a>> {
        self.neighbours((self.index.saturating_sub(count)..self.index).rev())
    }

    pub(crate) fn later(self, count: usize) -> impl Iterator<Item = Spot<'a>> {
        self.neighbours(self.index + 1..self.prose.sentences.len().min(self.index + 1 + count))
    }

    /// The sentence itself, then up to `count` on either side.
    pub(crate) fn around(self, count: usize) -> impl Iterator<Item = Spot<'a>> {
        std::iter::once(self).chain(self.earlier(count)).chain(self.later(count))
    }

    /// Whether it or a near neighbour asserts a word of this class.
    pub(crate) fn near(self, class: Class, count: usize) -> bool {
        self.around(count).any(|spot| spot.asserts(class).is_some())
    }

    /// The sentence itself, then up to `count` after it.
    pub(crate) fn onward(self, count: usize) -> impl Iterator<Item = Spot<'a>> {
        std::iter::once(self).chain(self.later(count))
    }

    pub(crate) fn trigger(self) -> Trigger {
        self.setting.sentence_trigger()
    }
}
