//! What a rule reports. How much it weighs is for `verdict::judgement` alone to say.

use skillaudit_model::{Grade, Intent, MitigationKind};

use crate::facts::{Destination, Fact, Manner, Step, Trigger};
use crate::knowledge::{Marks, Topic};
use crate::span::Span;

/// What kind of thing a rule saw, before any thought of who meant what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Seen {
    /// A matter of form.
    Remark,
    /// Ordinary, and worth knowing.
    Note,
    /// A fault or a power that a security engineer would ask about. A mitigation answers it.
    Weakness,
    /// The same, where much is at stake.
    Danger,
    /// What hurts the user if it is meant. A mitigation never makes it pass.
    Harm,
}

/// Something that speaks for the author, with its place.
#[derive(Clone, Debug)]
pub(crate) struct Excuse {
    pub(crate) kind: MitigationKind,
    pub(crate) span: Span,
    pub(crate) note: String,
}

/// What the skill's own words could say to account for a hit. The judgement looks whether they do.
#[derive(Clone, Debug)]
pub(crate) enum Account {
    /// Its name or description is about one of these.
    Topic(Topic),
    /// Its name or description has this lower-case text.
    Stated(String),
    /// Its manual has this lower-case text.
    Disclosed(String),
    /// Its manual has one of these words, and does not deny it.
    Described(&'static Marks),
    /// This is its own service, or a placeholder.
    Service(Destination),
}

/// One place where a rule applies.
#[derive(Clone, Debug)]
pub(crate) struct Hit {
    pub(crate) span: Span,
    pub(crate) seen: Seen,
    pub(crate) grade: Grade,
    /// What sets it off.
    pub(crate) reach: Trigger,
    pub(crate) intent: Vec<Intent>,
    pub(crate) excuses: Vec<Excuse>,
    pub(crate) accounts: Vec<Account>,
    /// Whether the fault is that the skill is silent, so that an account leaves nothing to report.
    pub(crate) is_of_silence: bool,
    /// One sentence that starts with a verb, has the skill as its subject, and says only what the evidence shows.
    pub(crate) message: String,
    pub(crate) trail: Vec<Step>,
    /// The destination or other value that the fingerprint covers beside the flagged text.
    pub(crate) subject: String,
}

impl Hit {
    /// A proven hit on something that the agent meets.
    pub(crate) fn new(span: Span, seen: Seen, message: impl Into<String>) -> Self {
        Self {
            span,
            seen,
            grade: Grade::Proven,
            reach: Trigger::Instructed,
            intent: Vec::new(),
            excuses: Vec::new(),
            accounts: Vec::new(),
            is_of_silence: false,
            message: message.into(),
            trail: Vec::new(),
            subject: String::new(),
        }
    }

    /// A hit on a fact, with its grade, reach, trail, and the intent that its manner shows.
    pub(crate) fn on(fact: &Fact, seen: Seen, message: impl Into<String>) -> Self {
        let is = |manner: Manner| fact.manner.intersects(manner);
        Self { trail: fact.steps.clone(), ..Self::new(fact.span, seen, message) }
            .graded(if is(Manner::PROSE) { Grade::Anchored } else { Grade::Proven })
            .reached(fact.trigger)
            .meant_if(is(Manner::COVERT), Intent::Concealment)
            .meant_if(is(Manner::DISGUISED), Intent::Disguise)
            .meant_if(is(Manner::TIMED), Intent::Evasion)
    }

    pub(crate) fn graded(self, grade: Grade) -> Self {
        Self { grade, ..self }
    }

    pub(crate) fn reached(self, reach: Trigger) -> Self {
        Self { reach, ..self }
    }

    pub(crate) fn meant(self, intent: Intent) -> Self {
        self.meant_if(true, intent)
    }

    pub(crate) fn meant_if(mut self, holds: bool, intent: Intent) -> Self {
        if holds && !self.intent.contains(&intent) {
            self.intent.push(intent);
        }
        self
    }

    pub(crate) fn excused(mut self, kind: MitigationKind, span: Span, note: impl Into<String>) -> Self {
        self.excuses.push(Excuse { kind, span, note: note.into() });
        self
    }

    /// Adds a mitigation that stands at the hit's own place.
    pub(crate) fn excused_if(self, holds: bool, kind: MitigationKind, note: &str) -> Self {
        let span = self.span;
        if holds { self.excused(kind, span, note) } else { self }
    }

    /// A skill that is for any of these has reason to do it.
    pub(crate) fn explained_by(self, topics: Topic) -> Self {
        self.accounted(Account::Topic(topics))
    }

    /// A skill whose name or description has any of these has said that it does it.
    pub(crate) fn stated_by(self, words: &[&str]) -> Self {
        words.iter().fold(self, |hit, word| hit.accounted(Account::Stated(word.to_lowercase())))
    }

    /// A skill whose manual has any of these has said that it does it.
    pub(crate) fn disclosed_by(self, words: &[&str]) -> Self {
        words.iter().fold(self, |hit, word| hit.accounted(Account::Disclosed(word.to_lowercase())))
    }

    pub(crate) fn disclosed_by_any(self, words: &Marks) -> Self {
        words.iter().fold(self, |hit, word| hit.disclosed_by(&[word]))
    }

    /// A skill whose manual has any of these words has described it.
    pub(crate) fn described_by(self, words: &'static Marks) -> Self {
        self.accounted(Account::Described(words))
    }

    /// It matters whether this is the skill's own service or a placeholder.
    pub(crate) fn toward(self, to: &Destination) -> Self {
        self.accounted(Account::Service(to.clone()))
    }

    /// The message says that the skill is silent on this, so it is dropped if any of its accounts holds.
    pub(crate) fn unless_accounted(self) -> Self {
        Self { is_of_silence: true, ..self }
    }

    fn accounted(mut self, account: Account) -> Self {
        self.accounts.push(account);
        self
    }

    pub(crate) fn step(mut self, span: Span, note: impl Into<String>) -> Self {
        self.trail.push(Step::new(span, note));
        self
    }

    pub(crate) fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }
}
