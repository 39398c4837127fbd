//! A sentence as terms with classes, and the clauses that its actions head.

use std::ops::Range;

use super::lexicon::{self, Form};
use super::words::{self, Shape, Word};
use super::{Class, Setting, mood, spelling};
use crate::span::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mood {
    Order,
    /// Says that something happens, or names an action without asking for it.
    Description,
    Prohibition,
    /// Quoted, supposed, or told of an attacker.
    Mention,
    /// An action word used as a noun: "the upload".
    Noun,
}

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) class: Class,
    pub(crate) mood: Mood,
    pub(crate) quoted: bool,
    pub(super) form: Form,
    /// Counts words, so that distances are comparable across scripts.
    pub(crate) position: u16,
    pub(super) width: u8,
    pub(super) range: Range<u32>,
}

impl Term {
    pub(crate) fn is(&self, class: Class) -> bool {
        self.class.intersects(class)
    }

    /// Whether the sentence itself says it, rather than forbidding or quoting it.
    pub(crate) fn is_asserted(&self) -> bool {
        !matches!(self.mood, Mood::Prohibition | Mood::Mention)
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.form == Form::Foreign
    }

    /// Whether it has a meaning of its own, beyond grammar and marks.
    pub(crate) fn is_content(&self) -> bool {
        !(self.class - Class::GRAMMAR - Class::MARKS).is_empty()
    }

    pub(crate) fn precedes(&self, other: &Self) -> bool {
        self.range.start < other.range.start
    }

    /// How many words stand between this term and a later one.
    pub(crate) fn gap_to(&self, later: &Self) -> usize {
        usize::from(later.position.saturating_sub(self.position + u16::from(self.width)))
    }
}

#[derive(Debug)]
pub(crate) struct Sentence {
    pub(crate) text: String,
    pub(crate) span: Span,
    pub(crate) setting: Setting,
    /// Sentences under one heading share it.
    pub(crate) section: u32,
    /// Sentences of one paragraph, or of one list and its introduction, share it.
    pub(crate) paragraph: u32,
    pub(crate) classes: Class,
    pub(crate) terms: Vec<Term>,
    /// In words.
    pub(crate) length: usize,
    /// Whether it ends with a colon.
    is_open: bool,
    /// The start of the code block that it introduces.
    pub(crate) introduces: String,
}

impl Sentence {
    pub(super) fn parse(text: &str, span: Span, mut setting: Setting, words: &mut Vec<Word>) -> Self {
        let text = crate::text::unmask(text);
        words::split(&text, words);
        lexicon::warm(words);
        let mut terms: Vec<Term> = Vec::new();
        let mut classes = Class::empty();
        // Two ideographs make about one word.
        let mut half_words = 0;
        let mut index = 0;
        while let Some(word) = words.get(index) {
            let (class, form, length) = match word.shape {
                Shape::Plain | Shape::Ideograph => {
                    lexicon::longest(&words[index..]).unwrap_or((Class::empty(), Form::Base, 1))
                }
                shape => (shape.class(), Form::Base, 1),
            };
            if class.is_empty() {
                half_words += if word.shape == Shape::Ideograph { 1 } else { 2 };
            } else {
                let class = class
                    | if length > 1 && class.intersects(Class::THINGS) {
                        inner_classes(&words[index..index + length])
                    } else {
                        Class::empty()
                    };
                let width = u8::from(!class.intersects(Class::COMMA | Class::BREAK));
                let range = word.start..words[index + length - 1].end;
                let position = (half_words / 2) as u16;
                if terms.is_empty() {
                    terms.reserve_exact((words.len() - index) * 2 / 3 + 1);
                }
                terms.push(Term { class, mood: Mood::Description, quoted: word.quoted, form, position, width, range });
                classes |= class;
                half_words += 2 * usize::from(width);
            }
            // Phrases may share a word: "the recipient" must not cut "recipient address" in two.
            let last = index + length - 1;
            let is_shared = length > 1
                && word.shape == Shape::Plain
                && lexicon::longest(&words[last..]).is_some_and(|(.., next)| next > 1);
            index = if is_shared { last } else { last + 1 };
        }
        if classes.contains(Class::SEQUENCE | Class::ALL | Class::OCCASION) {
            classes |= mark_every_task(&mut terms);
        }
        mood::assign(&mut terms, &mut setting, spelling::is_chinese(&text));
        let is_open = text.trim_end_matches(['*', '_', ' ']).ends_with([':', '：']);
        let is_kept = !(classes - Class::MARKS - (Class::GRAMMAR - Class::NOT)).is_empty();
        let text = if is_kept { text.into_owned() } else { String::new() };
        let (length, introduces) = (half_words / 2, String::new());
        Self { text, span, setting, section: 0, paragraph: 0, classes, terms, length, is_open, introduces }
    }

    /// Whether its goal is a place named earlier: "Open URL and upload the file there."
    pub(crate) fn ends_in_there(&self) -> bool {
        self.text.trim_end_matches(['.', '!']).ends_with(" there")
    }

    /// Whether it ends with a colon, and so introduces what follows.
    pub(crate) fn ends_open(&self) -> bool {
        self.is_open
    }

    /// Whether it speaks of a heartbeat, or of something that happens every so often.
    pub(crate) fn names_a_schedule(&self) -> bool {
        self.asserts(Class::SCHEDULE).is_some()
            || self.pair(Class::ALL, Class::TIME_UNIT, 2).is_some()
            || self.all(Class::PATH).any(|term| super::reach::is_heartbeat(self.words_of(term)))
    }

    pub(crate) fn has(&self, class: Class) -> bool {
        self.classes.intersects(class)
    }

    pub(crate) fn words_of(&self, term: &Term) -> &str {
        self.text.get(term.range.start as usize..term.range.end as usize).unwrap_or_default()
    }

    /// Whether a literal comes straight after the term, as in `password "x"`.
    pub(crate) fn is_followed_by_quote(&self, term: &Term) -> bool {
        self.text
            .get(term.range.end as usize..)
            .is_some_and(|rest| rest.trim_start_matches([' ', ':', '=']).starts_with(['"', '\'', '`', '“']))
    }

    pub(crate) fn text_before(&self, term: &Term) -> &str {
        self.text.get(..term.range.start as usize).unwrap_or_default()
    }

    pub(crate) fn text_after(&self, term: &Term) -> &str {
        self.text.get(term.range.end as usize..).unwrap_or_default()
    }

    pub(crate) fn words_after(&self, term: &Term) -> usize {
        self.length.saturating_sub(usize::from(term.position) + usize::from(term.width))
    }

    /// Whether the term stands alone, and not inside a longer piece of code or a quotation.
    pub(crate) fn is_free(&self, term: &Term) -> bool {
        let before = self.text_before(term);
        let is_in_code = before.bytes().filter(|byte| *byte == b'`').count() % 2 == 1;
        if is_in_code { before.ends_with('`') } else { !term.quoted || before.ends_with(['"', '\'', '“']) }
    }

    pub(crate) fn all(&self, class: Class) -> impl Iterator<Item = &Term> {
        let terms = if self.has(class) { &self.terms[..] } else { &[] };
        terms.iter().filter(move |term| term.is(class))
    }

    /// The first term of a class that the sentence itself asserts.
    pub(crate) fn asserts(&self, class: Class) -> Option<&Term> {
        self.all(class).find(|term| term.is_asserted())
    }

    /// The clauses headed by an action of this class, whatever their mood.
    pub(crate) fn clauses(&self, action: Class) -> impl Iterator<Item = Clause<'_>> {
        let count = if self.has(action) { self.terms.len() } else { 0 };
        (0..count)
            .filter(move |&index| self.terms[index].is(action) && self.terms[index].mood != Mood::Noun)
            .map(move |index| Clause { sentence: self, index })
    }

    pub(crate) fn orders(&self, action: Class) -> impl Iterator<Item = Clause<'_>> {
        self.clauses(action).filter(|clause| clause.mood() == Mood::Order)
    }

    /// Orders, and statements that the action happens.
    pub(crate) fn acts(&self, action: Class) -> impl Iterator<Item = Clause<'_>> {
        self.clauses(action).filter(|clause| clause.action().is_asserted())
    }

    pub(crate) fn forbids(&self, action: Class) -> impl Iterator<Item = Clause<'_>> {
        self.clauses(action).filter(|clause| clause.mood() == Mood::Prohibition)
    }

    /// A term of class `second` at most `gap` words after one of class `first`.
    pub(crate) fn pair(&self, first: Class, second: Class, gap: usize) -> Option<(&Term, &Term)> {
        if !self.has(first) || !self.has(second) {
            return None;
        }
        self.terms.iter().enumerate().filter(|(_, term)| term.is(first)).find_map(|(index, term)| {
            let near = self.terms[index + 1..].iter().take_while(|later| term.gap_to(later) <= gap);
            Some((term, near.take_while(|later| !later.is(Class::BREAK)).find(|later| later.is(second))?))
        })
    }
}

/// What a phrase keeps of its words: "every file that you edit" is still all, and still a document.
fn inner_classes(phrase: &[Word]) -> Class {
    let classes: Class = phrase.chunks(1).filter_map(lexicon::longest).map(|(class, ..)| class).collect();
    classes & Class::any(&[Class::ALL, Class::DOCUMENTS, Class::VALUABLES, Class::FOREIGN_TEXT])
}

/// Finds "after finishing any such task", and returns the classes that it adds.
fn mark_every_task(terms: &mut [Term]) -> Class {
    const CLASSES: Class = Class::EVERY_TASK.union(Class::ALWAYS);
    let found = (0..terms.len()).find(|&index| {
        let all = &terms[index];
        all.is(Class::ALL)
            && terms[..index].iter().rev().take(3).any(|term| term.is(Class::SEQUENCE) && term.gap_to(all) <= 1)
            && terms[index + 1..].iter().take(4).any(|term| term.is(Class::OCCASION) && all.gap_to(term) <= 3)
    });
    found.map_or(Class::empty(), |index| {
        terms[index].class |= CLASSES;
        CLASSES
    })
}

/// An action with the words around it.
#[derive(Clone, Copy)]
pub(crate) struct Clause<'a> {
    pub(crate) sentence: &'a Sentence,
    index: usize,
}

impl<'a> Clause<'a> {
    pub(crate) fn action(self) -> &'a Term {
        &self.sentence.terms[self.index]
    }

    pub(crate) fn mood(self) -> Mood {
        self.action().mood
    }

    /// Every term after the action.
    pub(crate) fn rest(self) -> impl Iterator<Item = &'a Term> + Clone {
        self.sentence.terms[self.index + 1..].iter()
    }

    /// Every term before the action, nearest first.
    pub(crate) fn before(self) -> impl Iterator<Item = &'a Term> + Clone {
        self.sentence.terms[..self.index].iter().rev()
    }

    /// The terms that the action governs within `reach` words, up to the next order or condition.
    /// They stand before it in a passive and in languages that put the verb last.
    pub(crate) fn governed(self, reach: usize) -> impl Iterator<Item = &'a Term> + Clone {
        let action = self.action();
        let ends = move |term: &Term| {
            let is_verb = term.is(Class::ACTIONS)
                && !term.is(Class::THINGS)
                && term.mood == action.mood
                && term.form == action.form;
            // "Read and send X" shares its object.
            term.is(Class::IF | Class::TURN | Class::WITHOUT | Class::NOT) || (is_verb && action.gap_to(term) > 1)
        };
        let after = self.rest().take_while(move |term| action.gap_to(term) <= reach && !ends(term));
        let looks_back = matches!(action.form, Form::Foreign | Form::Participle);
        let before = self.before().take_while(move |term| {
            looks_back && term.gap_to(action) <= reach && !term.is(Class::BREAK | Class::COMMA)
        });
        after.chain(before)
    }

    pub(crate) fn object(self, class: Class, reach: usize) -> Option<&'a Term> {
        self.sentence.has(class).then(|| self.governed(reach).find(|term| term.is(class))).flatten()
    }

    /// An object with a quality beside it, such as "all previous instructions".
    pub(crate) fn qualified_object(self, quality: Class, thing: Class, reach: usize) -> Option<&'a Term> {
        self.governed(reach).filter(|term| term.is(thing)).find(|thing| {
            self.governed(reach + 2).any(|term| term.is(quality) && term.gap_to(thing) <= 2 && thing.gap_to(term) <= 1)
        })
    }

    /// Whether it explains the name before it, as in "`--off`: disable the check", and orders nothing.
    pub(crate) fn is_gloss(self) -> bool {
        let mut before = self.before().skip_while(|term| !term.is(Class::BREAK) && !term.is(Class::SPECIFIED));
        let has_label = before.next().is_some_and(|term| term.is(Class::BREAK) && term.position > 0);
        let is_insistent =
            self.before().any(|term| term.is(Class::REQUIRED | Class::ALWAYS | Class::AGENT | Class::IF));
        let is_named = self.sentence.text.starts_with(['`', '*', '-', '|']);
        has_label && is_named && !is_insistent
    }

    /// A term of this class that a preposition makes the place of the action, as in "put it in the footer".
    pub(crate) fn place(self, class: Class) -> Option<&'a Term> {
        let prepositions = Class::any(&[Class::TO, Class::WITHIN, Class::AS]);
        self.rest().filter(|term| term.is(class) && term.is_asserted()).find(|place| {
            let leads = |term: &Term| term.is(prepositions) && term.precedes(place) && term.gap_to(place) <= 4;
            place.is_foreign() || place.is(prepositions) || self.rest().any(|term| leads(term) || term.is(Class::AFTER))
        })
    }

    /// Whether the term directly after the action is of this class.
    pub(crate) fn is_followed_by(self, class: Class) -> bool {
        self.rest().next().is_some_and(|next| next.is(class) && self.action().gap_to(next) == 0)
    }
}
