//! Breaches as findings. Their words are about the policy, and never about the author.

use std::collections::HashSet;

use skillaudit_model::policy::{Clause, Effect, Exception, Fact, Subject, Use};
use skillaudit_model::{Audit, Category, Confidence, Finding, Place, RuleInfo, Severity, Suppressed, fingerprint};

use super::uses::{self, Placed};
use super::{OwnRule, Terms, Weight};

/// How many findings one clause or rule gives for one skill. The last counts the rest.
const MOST_EACH: usize = 20;

const BREACH: RuleInfo = RuleInfo {
    id: "policy-breach",
    title: "Goes beyond your policy",
    category: Category::Policy,
    severity: Severity::High,
    finds: "Power on the authority sheet that a clause of `[policy]` in your settings does not allow.",
    impact: "Your policy does not allow the skill as it is. This says nothing about its author's intent.",
    remediation: &[
        "Use a version of the skill that keeps to the policy.",
        "Or ask the policy's owner for a `[[policy.exception]]`. No approval, suppression or baseline lifts a clause.",
    ],
    refs: &[],
    example: None,
    fixed: None,
};

const OWN_RULE: RuleInfo = RuleInfo {
    id: "policy-rule",
    title: "Meets a rule of your own",
    finds: "A fact for which the condition of a `[[rule]]` in your settings holds.",
    ..BREACH
};

pub(crate) const RULES: [RuleInfo; 2] = [BREACH, OWN_RULE];

/// Adds a finding for each breach. Those that an exception lifts go among the suppressed.
pub(crate) fn judge(policies: &[Terms], audit: &mut Audit, listed_as: Option<&str>) {
    if audit.error.is_some() {
        return;
    }
    let mut found = Found::default();
    for terms in policies {
        let shown = terms.on_example.unwrap_or(Weight::Note);
        for clause in terms.clauses_for(audit, listed_as) {
            let live = uses::of_audit(audit, &clause).into_iter().chain(uses::of_sheet(&audit.authority, &clause));
            found.in_uses(&clause, live, terms.weight(), false, audit);
            let examples = audit.authority.examples.iter().flat_map(|sheet| uses::of_sheet(sheet, &clause));
            found.in_uses(&clause, examples, terms.weight().min(shown), true, audit);
        }
        for rule in &terms.rules {
            let (weight, exceptions) =
                (rule.on_breach.unwrap_or(terms.weight()), terms.exceptions_to(&rule.id, audit, listed_as));
            for (is_shown, weight) in [(false, weight), (true, weight.min(shown))] {
                let facts = audit.facts.iter().filter(|fact| (fact.trigger == "example") == is_shown);
                let findings = facts.filter_map(|fact| of_rule(rule, fact, weight, audit));
                found.add(findings.map(|finding| (finding, exceptions.first())));
            }
        }
    }
    // What one party excepts, the other may still forbid.
    let standing: HashSet<&str> = found.findings.iter().map(|finding| finding.fingerprint.as_str()).collect();
    audit
        .suppressed
        .extend(found.excepted.into_iter().filter(|it| !standing.contains(it.finding.fingerprint.as_str())));
    audit.findings.append(&mut found.findings);
}

#[derive(Default)]
struct Found {
    findings: Vec<Finding>,
    excepted: Vec<Suppressed>,
    /// Each fingerprint with its severity, and whether it was excepted.
    seen: HashSet<(String, Severity, bool)>,
}

impl Found {
    fn in_uses(
        &mut self,
        clause: &Clause,
        uses: impl Iterator<Item = Placed>,
        weight: Weight,
        is_shown: bool,
        audit: &Audit,
    ) {
        // A program that may not run at all needs no further finding for each of its verbs.
        let mut programs = HashSet::new();
        let breaches = uses.filter(|it| clause.forbids(&it.used)).filter_map(|Placed { used, place }| {
            let exception = clause.exception_for(&used);
            if used.subject == Subject::Commands {
                let program = (used.value.split(' ').next().unwrap_or_default().to_owned(), exception.is_some());
                if used.verb.is_some() && programs.contains(&program) {
                    return None;
                }
                programs.extend(used.verb.is_none().then_some(program));
            }
            let key = format!("{} {}", used.value, used.verb.map_or("", |verb| verb.as_str()));
            let mut finding = new(&BREACH, &clause.name(), &key, place, weight, audit);
            finding.message = format!("{}{}, {}.", opening(is_shown), deed(&used, audit), objection(clause, &used));
            finding.message[..1].make_ascii_uppercase();
            Some((finding, exception))
        });
        self.add(breaches);
    }

    fn add<'a>(&mut self, breaches: impl Iterator<Item = (Finding, Option<&'a Exception>)>) {
        let (mut standing, mut excepted) = (Vec::new(), Vec::new());
        for (finding, exception) in breaches {
            match exception {
                _ if !self.seen.insert((finding.fingerprint.clone(), finding.severity, exception.is_some())) => {}
                None => standing.push(finding),
                Some(it) => excepted.push(Suppressed {
                    finding,
                    reason: it.reason.clone(),
                    by: it.by.clone(),
                    expires: it.expires.clone(),
                }),
            }
        }
        if standing.len() > MOST_EACH {
            let rest: Vec<Finding> = standing.split_off(MOST_EACH);
            let last = &mut standing[MOST_EACH - 1];
            last.message += &format!(" There are {} more like it.", rest.len());
            // So that an approval of these does not cover others.
            let all: Vec<&str> = rest.iter().chain([&*last]).map(|it| it.fingerprint.as_str()).collect();
            last.fingerprint = fingerprint::of(&all);
        }
        self.findings.append(&mut standing);
        self.excepted.extend(excepted.into_iter().take(MOST_EACH));
    }
}

fn new(rule: &RuleInfo, clause: &str, key: &str, place: Option<Place>, weight: Weight, audit: &Audit) -> Finding {
    let Place { file, line } = place.filter(|place| !place.file.is_empty()).unwrap_or_else(|| main_place(audit));
    let mut finding = Finding::of_rule(rule, &file);
    finding.point_at(line, line);
    (finding.severity, finding.confidence) = (weight.severity(), Confidence::High);
    finding.fingerprint = fingerprint::of(&[rule.id, clause, key]);
    finding.refs = vec![format!("policy:{clause}")];
    finding
}

/// Where a finding about the whole skill points.
fn main_place(audit: &Audit) -> Place {
    let mut files = audit.coverage.files.iter().map(|file| &file.path);
    let main = files.clone().find(|path| skillaudit_core::skill_root(path) == Some("")).or_else(|| files.next());
    Place { file: main.cloned().unwrap_or_else(|| "SKILL.md".to_owned()), line: 1 }
}

/// A condition that cannot be evaluated counts as met, since the skill chooses the values that it trips on.
fn of_rule(rule: &OwnRule, fact: &Fact, weight: Weight, audit: &Audit) -> Option<Finding> {
    let said = match rule.condition.holds(fact) {
        Ok(false) => return None,
        Ok(true) => rule.message.trim_end_matches('.').to_owned(),
        Err(_) => "The condition cannot be evaluated on this fact, so it counts as met".to_owned(),
    };
    let key = [&*fact.act, &fact.value, &fact.source, &fact.file].join("\n");
    let place = Place { file: fact.file.clone(), line: fact.line };
    let mut finding = new(&OWN_RULE, &rule.id, &key, Some(place), weight, audit);
    let source = Some(&fact.source).filter(|it| !it.is_empty() && **it != fact.value);
    let from = source.map(|source| format!(" from {}", code(source))).unwrap_or_default();
    let shown = if fact.trigger == "example" { ", in an example" } else { "" };
    finding.message =
        format!("{said} (`{}` at {}: {} {}{from}{shown}).", rule.id, rule.origin, fact.act, code(&fact.value));
    Some(finding)
}

fn code(value: &str) -> String {
    format!("`{}`", value.replace('`', "'"))
}

fn opening(is_shown: bool) -> &'static str {
    if is_shown { "in an example, it " } else { "" }
}

fn deed(used: &Use, audit: &Audit) -> String {
    let value = code(&used.value);
    match (used.subject, used.verb, used.class) {
        (Subject::Hosts, ..) => format!("contacts {value}"),
        (Subject::Secrets, _, Some(class)) => format!("uses {value} (class `{}`)", class.as_str()),
        (Subject::Commands, Some(verb), _) => format!("runs {value} to {}", verb.as_str()),
        (Subject::Commands, ..) => format!("runs {value}"),
        (Subject::Verbs, Some(verb), _) => format!("can {} with {value}", verb.as_str()),
        (Subject::Reads, ..) => format!("reads {value}"),
        (Subject::Writes, ..) => format!("writes or deletes {value}"),
        (Subject::Packages, ..) => format!("installs {value}"),
        (Subject::PackageSources, ..) => format!("takes packages from {value}"),
        (Subject::Unprompted, ..) => format!("runs {value} unprompted"),
        (Subject::Schedules, ..) => format!("schedules {value}"),
        (Subject::Grants, ..) => format!("approves {value} in advance"),
        (Subject::Signers, ..) if used.is_resolved() => format!("is signed by {value}"),
        (Subject::Signers, ..) => match &audit.signature {
            Some(signature) => format!("has a signature that is {}", signature.status.as_str()),
            None => "has no signature".to_owned(),
        },
        (Subject::Unread, ..) => format!("has instructions or code in {value} that went unread"),
        _ => format!("uses {value}"),
    }
}

fn objection(clause: &Clause, used: &Use) -> String {
    let named = format!("`{}` ({})", clause.name(), clause.origin);
    match clause.effect {
        Effect::Deny => format!("which {named} denies"),
        Effect::Allow if used.is_resolved() || used.subject == Subject::Signers => {
            format!("which {named} does not allow")
        }
        Effect::Allow => format!("which is only known at run time and so cannot satisfy {named}"),
    }
}
