//! From one skill's sheet to its permit.

mod hosts;
mod named;
mod paths;
mod programs;
mod set_up;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use skillaudit_model::policy::{Effect, Policy, Use};
use skillaudit_model::{Audit, Finding, Outcome, Place, Power};

pub(super) use self::programs::unversioned;
use self::set_up::SetUp;
use super::permit::{Kind, Permit, Question, Reach};
use super::site::{Site, is_literal, real};
use super::{Host, knowledge};

/// How much of a fingerprint names a finding.
const SHORT_FINGERPRINT: usize = 12;
/// A shorter value stands in a finding's text by chance.
const SHORTEST_QUOTE: usize = 5;

/// What the user has decided, by flags.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    pub hosts: Vec<Host>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub variables: Vec<String>,
    /// The starts of fingerprints.
    pub accepted: Vec<String>,
}

impl Answers {
    pub fn parse_fingerprint(text: &str) -> Result<String, String> {
        let is_enough = text.len() >= SHORT_FINGERPRINT;
        is_enough
            .then(|| text.to_owned())
            .ok_or(format!("expected a finding's fingerprint, or its first {SHORT_FINGERPRINT} characters"))
    }

    pub fn parse_variable(text: &str) -> Result<String, &'static str> {
        is_variable(text).then(|| text.to_owned()).ok_or("expected a variable's name, with no value")
    }

    /// The findings that ask for review, and that the user has not accepted.
    pub(super) fn open_findings<'a>(&self, audit: &'a Audit) -> Vec<&'a Finding> {
        let is_accepted = |it: &Finding| self.accepted.iter().any(|start| it.fingerprint.starts_with(start));
        audit.findings.iter().filter(|it| it.outcome() > Outcome::Pass && !it.is_breach() && !is_accepted(it)).collect()
    }
}

/// An answer that cannot be followed is an error.
pub(super) fn draft(audit: &Audit, site: &Site, answers: &Answers, policy: &Policy) -> anyhow::Result<Permit> {
    let folder = Path::new(&audit.path).canonicalize().ok().filter(|path| path.is_dir() && audit.source.is_none());
    let findings = answers.open_findings(audit);
    let set_up = SetUp::of(audit, folder.clone());
    let mut draft = Draft { audit, site, answers, policy, findings, folder, set_up, permit: Permit::default() };
    draft.follow_answers()?;
    draft.contacts();
    draft.paths();
    draft.variables();
    draft.programs();
    if !audit.coverage.complete {
        let unread = Power { value: String::new(), places: Vec::new() };
        draft.ask(Kind::Unread, &unread, "not all of it was read, so it may need more".to_owned(), None);
    }
    Ok(draft.permit)
}

struct Draft<'a> {
    audit: &'a Audit,
    site: &'a Site,
    answers: &'a Answers,
    policy: &'a Policy,
    findings: Vec<&'a Finding>,
    /// Where the skill lies, unless it is remote, packed or a lone file.
    folder: Option<PathBuf>,
    set_up: SetUp<'a>,
    permit: Permit,
}

impl Draft<'_> {
    fn follow_answers(&mut self) -> anyhow::Result<()> {
        let (answers, site, policy) = (self.answers, self.site, self.policy);
        let check = |flag: &str, used: Use| match policy.refusal(&used) {
            Some(clause) => bail!("{flag} {} breaks `{}` ({})", used.value, clause.name(), clause.origin),
            None => Ok(()),
        };
        for host in &answers.hosts {
            hosts::uses(host, policy).into_iter().try_for_each(|used| check("--allow-host", used))?;
            self.permit.reach(host.clone(), Reach { sends: true, ..Reach::default() });
        }
        for name in &answers.variables {
            let class = skillaudit_core::exposure::class_of_variable(name);
            let used = class.map(|_| Use::secret(name, class)).or_else(|| denied_variable(name, policy));
            used.map_or(Ok(()), |used| check("--allow-env", used))?;
            self.permit.variables.insert(name.clone());
        }
        for (flag, typed) in [("--allow-read", &answers.reads), ("--allow-write", &answers.writes)] {
            for typed in typed {
                let path =
                    real(&site.expand(typed)).with_context(|| format!("{flag} {typed}: a link leads nowhere"))?;
                ensure!(is_literal(&path), "{flag} {typed}: give a file or a folder, not a pattern");
                ensure!(!site.holds_home(&path), "{flag} {typed} would open your whole home folder: name a part of it");
                let spelled = site.spell(&path);
                check(flag, Use::read(&spelled))?;
                if let Some(class) = skillaudit_core::exposure::class_of_path(&spelled) {
                    check(flag, Use::secret(&spelled, Some(class)))?;
                }
                self.permit.opened_to_read.insert(path.clone());
                self.permit.reads.insert(path.clone());
                if flag == "--allow-write" {
                    check(flag, Use::write(&spelled))?;
                    self.permit.folders.extend(typed.ends_with('/').then(|| path.clone()));
                    self.permit.opened_to_write.insert(path.clone());
                    self.permit.writes.insert(path);
                }
            }
        }
        Ok(())
    }

    fn variables(&mut self) {
        let sheet = &self.audit.authority;
        let is_reserved = |name: &str| ["proxies", "steering"].iter().any(|list| knowledge::is_listed(list, name));
        for power in sheet.variables.iter().filter(|it| is_variable(&it.value) && !is_reserved(&it.value)) {
            let denied = denied_variable(&power.value, self.policy);
            if denied.is_none_or(|used| self.admits(power, &[used])) {
                self.permit.variables.insert(power.value.clone());
            }
        }
        for power in sheet.secrets.iter().filter(|power| !paths::is_path(&power.value)) {
            let name = &power.value;
            let class = sheet.detail("secrets", name).class.or(skillaudit_core::exposure::class_of_variable(name));
            if !is_variable(name) {
                self.note(format!("`{name}` is not passed on: a command gets only the variables that are named"));
            } else if !self.permit.variables.contains(name) && self.admits(power, &[Use::secret(name, class)]) {
                self.permit.variables.insert(name.clone());
            }
        }
        // A sheet does not list the `.env` that a loader finds for itself.
        let dotenv = self.site.work.join(".env");
        if !sheet.secrets.is_empty() && dotenv.exists() && !self.permit.opened_to_read.contains(&dotenv) {
            self.note("`.env` is hidden: export the skill's own keys, or give --allow-read .env".to_owned());
        }
    }

    /// Whether neither the company's policy nor a finding stands against a power. If one does, that is a question.
    fn admits(&mut self, power: &Power, uses: &[Use]) -> bool {
        let (value, policy) = (&power.value, self.policy);
        if let Some((used, clause)) = uses.iter().find_map(|used| Some((used, policy.refusal(used)?))) {
            let (name, origin, opened) = (clause.name(), &clause.origin, &used.value);
            let wider = if opened == value { String::new() } else { format!("a sandbox would open `{opened}` and ") };
            let reason = format!("`{value}` is left out, since {wider}`{name}` forbids it ({origin})");
            self.ask(Kind::Policy, power, reason, None);
            return false;
        }
        let beneath: Vec<_> = self.findings.iter().copied().filter(|finding| rests_on(power, finding)).collect();
        if let Some(finding) = beneath.first() {
            let reason = format!("`{value}` is left out, since it rests on the finding `{}`", finding.rule);
            let flags: Vec<_> = beneath.iter().take(3).map(|finding| accept_flag(finding)).collect();
            self.ask(Kind::Finding, power, reason, Some(flags.join(" ")));
        }
        beneath.is_empty()
    }

    fn ask(&mut self, kind: Kind, power: &Power, reason: String, flag: Option<String>) {
        let mut question = Question::new(self.audit, kind, power, reason, flag);
        question.is_set_up = kind == Kind::Registry || (kind != Kind::Policy && self.set_up.is_all_of(power));
        self.permit.left_out.push(question);
    }

    fn note(&mut self, note: String) {
        self.permit.notes.insert(format!("{}: {note}", self.audit.path));
    }
}

/// A list of denied secrets holds for any variable, though a list of allowed ones is only about secrets.
fn denied_variable(name: &str, policy: &Policy) -> Option<Use> {
    let used = Use::secret(name, None);
    policy.clauses.iter().any(|clause| clause.effect == Effect::Deny && clause.forbids(&used)).then_some(used)
}

/// A sheet keeps only a power's first places, so a finding that quotes it counts too.
pub(super) fn rests_on(power: &Power, finding: &Finding) -> bool {
    let steps = finding.trail.iter().map(|step| (&step.file, step.line..=step.end_line));
    let mut spans = steps.chain([(&finding.file, finding.line..=finding.end_line)]);
    let is_quoted = [&finding.message, &finding.excerpt].iter().any(|text| text.contains(&power.value));
    (is_quoted && power.value.len() >= SHORTEST_QUOTE)
        || spans.any(|(at, lines)| power.places.iter().any(|Place { file, line }| file == at && lines.contains(line)))
}

pub(super) fn accept_flag(finding: &Finding) -> String {
    format!("--accept {}", finding.fingerprint.get(..SHORT_FINGERPRINT).unwrap_or(&finding.fingerprint))
}

pub(super) fn is_variable(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
