//! Holds an audit to a company's policy and rules. `docs/settings.md` describes them.

#[cfg_attr(not(feature = "expressions"), path = "no_condition.rs")]
mod condition;
mod findings;
mod own_rule;
mod uses;

use std::path::PathBuf;

use skillaudit_model::policy::{self, Clause, Effect, Pattern, Subject};
use skillaudit_model::{Audit, Severity};

pub(crate) use self::condition::Condition;
pub(crate) use self::findings::{RULES, judge};
pub(crate) use self::own_rule::{Example, OwnRule};
pub use self::own_rule::{Trial, test_rules};
use crate::pipeline::Pipeline;
use crate::settings::{Grounds, SkillName};

/// One party's policy: that of a settings file and those that it extends.
#[derive(Debug, Default)]
pub(crate) struct Terms {
    pub(crate) is_managed: bool,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) rules: Vec<OwnRule>,
    pub(crate) exceptions: Vec<Exception>,
    pub(crate) on_breach: Option<Weight>,
    /// The most that power weighs when the skill only shows it.
    pub(crate) on_example: Option<Weight>,
}

/// Lifts a clause or a rule for some skills.
#[derive(Debug)]
pub(crate) struct Exception {
    pub(crate) skill: Option<SkillName>,
    pub(crate) digest: Option<String>,
    pub(crate) clause: String,
    pub(crate) values: Option<Vec<Pattern>>,
    pub(crate) grounds: Grounds,
}

/// What a breach does. It never blocks, since a block accuses the author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    Note,
    Review,
    Fail,
}

impl Weight {
    pub(crate) const ALL: &[Self] = &[Self::Fail, Self::Review, Self::Note];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Review => "review",
            Self::Fail => "fail",
        }
    }

    fn severity(self) -> Severity {
        match self {
            Self::Note => Severity::Low,
            Self::Review => Severity::Medium,
            Self::Fail => Severity::High,
        }
    }
}

impl Terms {
    /// Adds a clause, or lengthens the same one from a file that this one extends.
    pub(crate) fn add(&mut self, clause: Clause) {
        match self.clauses.iter_mut().find(|earlier| earlier.name() == clause.name()) {
            Some(earlier) => {
                earlier.patterns.extend(clause.patterns);
                earlier.origin = format!("{}, {}", earlier.origin, clause.origin);
            }
            None => self.clauses.push(clause),
        }
    }

    /// What went unread is on no sheet, so it cannot be shown to keep any clause or rule.
    pub(crate) fn close(&mut self) {
        let origins = self.clauses.iter().map(|it| &it.origin).chain(self.rules.iter().map(|it| &it.origin));
        let implied = origins.take(1).map(|origin| format!("implied by {origin}")).next();
        if let Some(origin) = implied.filter(|_| self.clauses.iter().all(|it| it.subject != Subject::Unread)) {
            self.clauses.push(Clause::new(Effect::Allow, Subject::Unread, Vec::new(), origin));
        }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.clauses.iter().any(|clause| clause.name() == name) || self.rules.iter().any(|rule| rule.id == name)
    }

    fn weight(&self) -> Weight {
        self.on_breach.unwrap_or(Weight::Fail)
    }

    pub(crate) fn fails_on_breach(&self) -> bool {
        self.weight() == Weight::Fail
    }

    /// The clauses, each with the exceptions that are in force for this skill.
    pub(crate) fn clauses_for(&self, audit: &Audit, listed_as: Option<&str>) -> Vec<Clause> {
        let with_exceptions = |mut clause: Clause| {
            clause.exceptions = self.exceptions_to(&clause.name(), audit, listed_as);
            clause
        };
        self.clauses.iter().cloned().map(with_exceptions).collect()
    }

    fn exceptions_to(&self, name: &str, audit: &Audit, listed_as: Option<&str>) -> Vec<policy::Exception> {
        let applies = |it: &&Exception| {
            it.clause == name
                && !it.grounds.has_expired()
                && it.digest.as_ref().is_none_or(|digest| audit.digest.as_ref() == Some(digest))
                && it.skill.as_ref().is_none_or(|skill| skill.names(audit, listed_as))
        };
        let granted = |it: &Exception| {
            let mut granted = policy::Exception::default();
            (granted.values, granted.reason) = (it.values.clone(), it.grounds.reason.clone());
            (granted.by, granted.expires) = (it.grounds.by.clone(), it.grounds.expires.map(|last| last.to_string()));
            granted
        };
        self.exceptions.iter().filter(applies).map(granted).collect()
    }
}

/// What is in force, for the person who wrote it.
#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Outline {
    /// The settings files that were read.
    pub files: Vec<PathBuf>,
    pub entries: Vec<Entry>,
}

/// A clause, a rule or an exception.
#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Entry {
    pub name: String,
    /// A clause's patterns, a rule's condition, or what an exception lifts.
    pub values: Vec<String>,
    /// `fail`, `review` or `note`; for an exception, `except` or `expired`.
    pub effect: &'static str,
    pub managed: bool,
    pub origin: String,
}

pub fn outline(pipeline: &Pipeline) -> Outline {
    let spelled = |patterns: &[Pattern]| patterns.iter().map(|it| it.as_str().to_owned()).collect::<Vec<_>>();
    let mut entries = Vec::new();
    for terms in &pipeline.settings().policies {
        let mut add = |name, values, effect, origin| {
            entries.push(Entry { name, values, effect, managed: terms.is_managed, origin });
        };
        for it in &terms.clauses {
            add(it.name(), spelled(&it.patterns), terms.weight().as_str(), it.origin.clone());
        }
        for it in &terms.rules {
            add(
                it.id.clone(),
                vec![it.when.clone()],
                it.on_breach.unwrap_or(terms.weight()).as_str(),
                it.origin.clone(),
            );
        }
        for Exception { skill, digest, clause, values, grounds } in &terms.exceptions {
            let whom: Vec<String> = skill.iter().map(SkillName::to_string).chain(digest.clone()).collect();
            let until = grounds.expires.map(|last| format!(" until {last}")).unwrap_or_default();
            let values = values.as_deref().map_or_else(|| vec!["*".to_owned()], spelled);
            let effect = if grounds.has_expired() { "expired" } else { "except" };
            add(
                format!("{clause} for {}{until}", whom.join(" ")),
                values,
                effect,
                format!("{}:{}", grounds.by, grounds.line),
            );
        }
    }
    Outline { files: pipeline.settings().files.clone(), entries }
}
