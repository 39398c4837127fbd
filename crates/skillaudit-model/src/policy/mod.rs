//! What a company lets skills do: clauses over the authority sheet.

mod fact;
mod pattern;
#[cfg(test)]
mod tests;
mod usage;

pub use self::fact::Fact;
pub use self::pattern::Pattern;
pub use self::usage::Use;
use crate::{Audit, Category, Finding, Severity};

/// The host from which an ecosystem's packages come unless another is named.
pub fn usual_registry(ecosystem: &str) -> Option<&'static str> {
    Some(match ecosystem {
        "pypi" => "pypi.org",
        "npm" => "registry.npmjs.org",
        "go" => "proxy.golang.org",
        "cargo" => "crates.io",
        "gem" => "rubygems.org",
        "nuget" => "api.nuget.org",
        "composer" => "repo.packagist.org",
        "docker" => "docker.io",
        _ => return None,
    })
}

impl Finding {
    /// Whether it breaks the user's policy in a way that fails a run, and that no approval excuses.
    pub fn is_breach(&self) -> bool {
        self.category == Category::Policy && self.severity >= Severity::High
    }

    /// The policy's clause or rule that it is about. Empty for any other finding.
    pub fn clause(&self) -> &str {
        self.refs.iter().find_map(|id| id.strip_prefix("policy:")).unwrap_or_default()
    }
}

impl Audit {
    /// The findings that [break the user's policy](Finding::is_breach).
    pub fn breaches(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_breach())
    }
}

/// The clauses that hold for one skill. Each must be kept, so a further clause never allows more.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    pub clauses: Vec<Clause>,
}

impl Policy {
    /// The first clause that forbids `used`, and that no exception lifts.
    pub fn refusal(&self, used: &Use) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.forbids(used) && clause.exception_for(used).is_none())
    }

    pub fn allows(&self, used: &Use) -> bool {
        self.refusal(used).is_none()
    }
}

impl FromIterator<Clause> for Policy {
    fn from_iter<I: IntoIterator<Item = Clause>>(clauses: I) -> Self {
        Self { clauses: clauses.into_iter().collect() }
    }
}

/// One list of what is allowed, or of what is denied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clause {
    pub effect: Effect,
    pub subject: Subject,
    pub patterns: Vec<Pattern>,
    /// Where it is written, as `FILE:LINE`.
    pub origin: String,
    /// Those that are in force for this skill.
    pub exceptions: Vec<Exception>,
}

impl Clause {
    pub fn new(effect: Effect, subject: Subject, patterns: Vec<Pattern>, origin: String) -> Self {
        Self { effect, subject, patterns, origin, exceptions: Vec::new() }
    }

    /// Its key in the settings, such as `allow-hosts`.
    pub fn name(&self) -> String {
        self.subject.key(self.effect)
    }

    /// Whether `used` breaks it, exceptions aside. What is unresolved satisfies no allow-list.
    pub fn forbids(&self, used: &Use) -> bool {
        let is_listed = || self.patterns.iter().any(|pattern| pattern.matches(used, self.effect));
        used.subject == self.subject
            && match self.effect {
                Effect::Allow => !used.is_resolved() || !is_listed(),
                Effect::Deny => is_listed() || (used.is_overflow() && !self.patterns.is_empty()),
            }
    }

    pub fn exception_for(&self, used: &Use) -> Option<&Exception> {
        self.exceptions.iter().find(|exception| {
            let names = |value: &Pattern| value.matches(used, Effect::Allow);
            exception.values.as_ref().is_none_or(|values| values.iter().any(names))
        })
    }
}

/// Lifts a clause for one skill.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exception {
    /// What the skill may use all the same. `None` lifts the whole clause.
    pub values: Option<Vec<Pattern>>,
    pub reason: String,
    /// The file that grants it.
    pub by: String,
    /// Its last day.
    pub expires: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Allow,
    Deny,
}

/// What a clause is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Subject {
    /// Hosts, mailboxes, wallets and chats.
    Hosts,
    /// Secrets, and private data that has a class.
    Secrets,
    Commands,
    Verbs,
    Reads,
    /// Paths that are written or deleted.
    Writes,
    Packages,
    /// A registry's host, or an ecosystem that has no [usual one](usual_registry).
    PackageSources,
    Unprompted,
    Schedules,
    Grants,
    Signers,
    /// Files whose instructions or code went unread.
    Unread,
}

impl Subject {
    /// The key of its clause in the settings.
    pub fn key(self, effect: Effect) -> String {
        let noun = match self {
            Self::Hosts => "hosts",
            Self::Secrets => "secrets",
            Self::Commands => "commands",
            Self::Verbs => "verbs",
            Self::Reads => "reads",
            Self::Writes => "writes",
            Self::Packages => "packages",
            Self::PackageSources => "package-sources",
            Self::Unprompted => "unprompted",
            Self::Schedules => "schedules",
            Self::Grants => "grants",
            Self::Signers => "signers",
            Self::Unread => "unread",
        };
        match (effect, self) {
            (Effect::Allow, Self::Signers) => format!("require-{noun}"),
            (Effect::Allow, _) => format!("allow-{noun}"),
            (Effect::Deny, _) => format!("deny-{noun}"),
        }
    }
}
