//! `[policy]`, `[[policy.exception]]` and `[[rule]]`.

use std::collections::BTreeMap;

use serde::Deserialize;
use skillaudit_model::policy::{Clause, Effect, Pattern, Subject};
use toml::Spanned;

use super::suppression::{Grounds, SkillName};
use super::syntax::{Checked, File, Items, List, Scalar, Value, items};
use crate::policy::{Condition, Example, Exception, OwnRule, Terms, Weight};

/// Declares the table with one key for each clause, and the list of those clauses.
macro_rules! policy_table {
    ($($key:ident: $effect:ident $subject:ident,)+) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of keys and values")]
        pub(super) struct PolicyTable {
            $($key: List,)+
            on_breach: Option<Value>,
            on_example: Option<Value>,
            exception: List<ExceptionTable>,
        }

        const CLAUSES: &[(Effect, Subject)] = &[$((Effect::$effect, Subject::$subject)),+];

        impl PolicyTable {
            /// In the order of `CLAUSES`.
            fn lists(&self) -> Vec<&List> {
                vec![$(&self.$key),+]
            }
        }
    };
}

policy_table! {
    allow_hosts: Allow Hosts,
    deny_hosts: Deny Hosts,
    allow_secrets: Allow Secrets,
    deny_secrets: Deny Secrets,
    allow_commands: Allow Commands,
    deny_commands: Deny Commands,
    allow_verbs: Allow Verbs,
    deny_verbs: Deny Verbs,
    allow_reads: Allow Reads,
    deny_reads: Deny Reads,
    allow_writes: Allow Writes,
    deny_writes: Deny Writes,
    allow_packages: Allow Packages,
    deny_packages: Deny Packages,
    allow_package_sources: Allow PackageSources,
    deny_package_sources: Deny PackageSources,
    allow_unprompted: Allow Unprompted,
    deny_unprompted: Deny Unprompted,
    allow_schedules: Allow Schedules,
    deny_schedules: Deny Schedules,
    allow_grants: Allow Grants,
    deny_grants: Deny Grants,
    require_signers: Allow Signers,
    allow_unread: Allow Unread,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of keys and values")]
struct ExceptionTable {
    skill: Option<Value>,
    digest: Option<Value>,
    clause: Value,
    values: List,
    reason: Value,
    expires: Value,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of keys and values")]
pub(super) struct RuleTable {
    id: Value,
    when: Value,
    message: Value,
    on_breach: Option<Value>,
    fires: List<ExampleText>,
    passes: List<ExampleText>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected shell commands as a string, or a table of file names and their texts")]
enum ExampleText {
    Commands(String),
    Files(BTreeMap<String, String>),
}

/// Adds one file's policy to that of the files that it extends.
pub(super) fn read(
    table: Option<&PolicyTable>,
    rules: &[Spanned<RuleTable>],
    file: &File,
    terms: &mut Terms,
) -> Checked<()> {
    for rule in rules {
        let rule = own_rule(rule, file, terms)?;
        terms.rules.push(rule);
    }
    let Some(table) = table else { return Ok(()) };
    terms.on_breach = weight(file, &table.on_breach)?.or(terms.on_breach);
    terms.on_example = weight(file, &table.on_example)?.or(terms.on_example);
    for (&(effect, subject), list) in CLAUSES.iter().zip(table.lists()) {
        let Some(placed) = list else { continue };
        if subject == Subject::Signers && cfg!(not(feature = "signatures")) {
            return Err(file.mistake(placed, crate::left_out("`require-signers`", "signatures")));
        }
        if subject == Subject::Signers && matches!(placed.get_ref(), Items::Many(signers) if signers.is_empty()) {
            return Err(file.mistake(
                placed,
                "no skill could meet this; name a signer, or `*` for any that a trusted root vouches for",
            ));
        }
        let patterns = file.each(list, |text| Pattern::parse(subject, text))?;
        terms.add(Clause::new(effect, subject, patterns, file.place(placed)));
    }
    for entry in items(&table.exception) {
        terms.exceptions.push(exception(&entry, file)?);
    }
    Ok(())
}

/// The key of every clause that there could be.
pub(super) fn clause_names() -> impl Iterator<Item = String> {
    CLAUSES.iter().map(|(effect, subject)| subject.key(*effect))
}

fn weight(file: &File, value: &Option<Value>) -> Checked<Option<Weight>> {
    file.optional_choice(value, "weight", Weight::ALL, Weight::as_str)
}

fn exception(entry: &Spanned<ExceptionTable>, file: &File) -> Checked<Exception> {
    let table = entry.get_ref();
    let (skill, digest) = (file.optional(&table.skill, SkillName::parse)?, file.optional(&table.digest, parse_digest)?);
    if skill.is_none() && digest.is_none() {
        return Err(file.mistake(entry, "an exception needs a `skill` or a `digest`"));
    }
    let clause = file.text(&table.clause)?.to_owned();
    let subject = CLAUSES.iter().find(|(effect, subject)| subject.key(*effect) == clause).map(|(_, subject)| *subject);
    let values = match (&table.values, subject) {
        (None, _) => None,
        (Some(_), Some(subject)) => Some(file.each(&table.values, |text| Pattern::parse_excepted(subject, text))?),
        (Some(values), None) => {
            return Err(file.mistake(values, format!("`{clause}` is no clause of `[policy]`, so it takes no `values`")));
        }
    };
    let grounds = Grounds::read(file, entry, &table.reason, &Some(table.expires.clone()))?;
    Ok(Exception { skill, digest, clause, values, grounds })
}

fn parse_digest(text: &str) -> Result<String, String> {
    let is_digest =
        text.strip_prefix("sha256-v1:").is_some_and(|hash| hex::decode(hash).is_ok_and(|it| it.len() == 32));
    is_digest
        .then(|| text.to_lowercase())
        .ok_or_else(|| "expected an audit's `digest`, such as sha256-v1:0290…".to_owned())
}

fn own_rule(entry: &Spanned<RuleTable>, file: &File, terms: &Terms) -> Checked<OwnRule> {
    let table = entry.get_ref();
    let id = file.parse(&table.id, |id| match terms.rules.iter().find(|rule| rule.id == id) {
        Some(earlier) => Err(format!("the rule at {} has this id", earlier.origin)),
        None if clause_names().any(|name| name == id) => Err("a clause of `[policy]` has this name".to_owned()),
        None if id.len() <= 64 && id.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-')) => {
            Ok(id.to_owned())
        }
        None => Err("expected at most 64 small letters, digits and hyphens".to_owned()),
    })?;
    let mut examples = Vec::new();
    for (list, should_fire) in [(&table.fires, true), (&table.passes, false)] {
        examples.extend(items(list).into_iter().map(|example| {
            let origin = file.place(&example);
            match example.into_inner() {
                ExampleText::Commands(commands) => Example::of_commands(&commands, should_fire, origin),
                ExampleText::Files(files) => Example::of_files(files, should_fire, origin),
            }
        }));
    }
    let in_when = |cause| file.mistake(&table.when, format!("in the rule `{id}`: {cause}"));
    Ok(OwnRule {
        condition: Condition::parse(file.text(&table.when)?).map_err(in_when)?,
        when: table.when.as_text().to_owned(),
        message: file.text(&table.message)?.to_owned(),
        on_breach: weight(file, &table.on_breach)?,
        examples,
        origin: file.place(entry),
        id,
    })
}
