//! One thing that a skill uses, as a policy is asked about it.

use super::Subject;
use crate::{DataClass, Verb};

/// The sheet's word for a program that is not known.
const CHOSEN_CODE: &str = "code chosen at run time";
/// Marks where the sheet cut a value or a list short.
const CUT: char = '…';

/// A value, spelled as the authority sheet spells it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Use {
    pub subject: Subject,
    pub value: String,
    pub class: Option<DataClass>,
    pub verb: Option<Verb>,
}

impl Use {
    pub fn new(subject: Subject, value: impl Into<String>) -> Self {
        Self { subject, value: value.into(), class: None, verb: None }
    }

    /// A whole host, or `HOST/TENANT` for one part of a shared one.
    pub fn host(host: &str) -> Self {
        Self::new(Subject::Hosts, host)
    }

    pub fn secret(name: &str, class: Option<DataClass>) -> Self {
        Self { class, ..Self::new(Subject::Secrets, name) }
    }

    pub fn read(path: &str) -> Self {
        Self::new(Subject::Reads, path)
    }

    pub fn write(path: &str) -> Self {
        Self::new(Subject::Writes, path)
    }

    /// A program that is run at all, or for one verb.
    pub fn command(program: &str, verb: Option<Verb>) -> Self {
        Self { verb, ..Self::new(Subject::Commands, program) }
    }

    pub fn action(verb: Verb, target: &str) -> Self {
        Self { verb: Some(verb), ..Self::new(Subject::Verbs, target) }
    }

    /// False for what is only known at run time, and for a signer who is not there.
    pub fn is_resolved(&self) -> bool {
        let value = self.value.as_str();
        let is_open = |text: &str| text.contains(['*', '$']);
        !self.is_overflow()
            && match self.subject {
                Subject::Hosts | Subject::PackageSources => !is_open(value.split('/').next().unwrap_or_default()),
                Subject::Reads | Subject::Writes => !value.starts_with(['*', '$', '%']) && !value.contains(CUT),
                Subject::Commands => value != CHOSEN_CODE && !is_open(value),
                Subject::Packages => !value.split_once(':').is_some_and(|(_, name)| name.starts_with(['*', '$'])),
                Subject::Signers => !value.is_empty(),
                _ => true,
            }
    }

    /// Whether it is the one entry that stands for all those past the sheet's limit.
    pub(super) fn is_overflow(&self) -> bool {
        self.value.starts_with(CUT)
    }
}
