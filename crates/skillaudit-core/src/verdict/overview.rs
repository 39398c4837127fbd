//! The summary and the guidance, composed from one skill's own findings and authority.

use skillaudit_model::{Audit, Authority, Category, Finding, Outcome, Power};

use crate::bundle::EXCLUDED;
use crate::flow::NOT_SUPPLIED;

/// "a", "a and b", "a, b and c".
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, [])) => (*last).to_owned(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

fn counted(count: usize, thing: &str) -> String {
    if count == 1 { format!("one {thing}") } else { format!("{count} {thing}s") }
}

fn lower_first(sentence: &str) -> String {
    let mut chars = sentence.trim_end_matches('.').chars();
    chars.next().map(|first| first.to_lowercase().chain(chars).collect()).unwrap_or_default()
}

/// The first few named values, and how many more there are.
fn some_of(powers: &[Power], quote: &str) -> Option<String> {
    let named: Vec<&str> = powers
        .iter()
        .map(|power| power.value.as_str())
        .filter(|value| !value.starts_with(['*', '$']) && value.len() < 60 && !value.contains(' '))
        .collect();
    let mut shown: Vec<String> =
        named.iter().take(if named.len() > 3 { 2 } else { 3 }).map(|value| format!("{quote}{value}{quote}")).collect();
    if named.len() > 3 {
        shown.push(format!("{} more", named.len() - 2));
    }
    (!shown.is_empty()).then(|| listed(&shown))
}

/// The gravest finding of each rule that counts, gravest first.
fn reasons(audit: &Audit) -> Vec<&Finding> {
    let mut reasons: Vec<&Finding> = Vec::new();
    for finding in audit.findings.iter().filter(|finding| finding.outcome() > Outcome::Pass) {
        if reasons.iter().all(|reason| reason.rule != finding.rule) {
            reasons.push(finding);
        }
    }
    reasons
}

fn clause(finding: &Finding) -> String {
    match &finding.engine {
        Some(engine) => {
            format!("is flagged by the {engine} engine ({}, {}:{})", finding.title, finding.file, finding.line)
        }
        None => format!("{} ({}:{})", lower_first(&finding.message), finding.file, finding.line),
    }
}

fn activity(sheet: &Authority) -> Vec<String> {
    let online = some_of(&sheet.contacts, "").map(|hosts| format!("contacts {hosts}"));
    let parts = [
        online
            .or_else(|| (!sheet.contacts.is_empty()).then(|| "contacts hosts that are chosen at run time".to_owned())),
        some_of(&sheet.secrets, "`").map(|secrets| format!("uses {secrets}")),
        (!sheet.unprompted.is_empty())
            .then(|| format!("has {} that can run unprompted", counted(sheet.unprompted.len(), "step"))),
        (!sheet.schedules.is_empty()).then(|| format!("schedules {}", counted(sheet.schedules.len(), "job"))),
        some_of(&sheet.runs, "`").map(|programs| format!("runs {programs}")),
        (!sheet.installs.is_empty()).then(|| format!("installs {}", counted(sheet.installs.len(), "package"))),
        (!sheet.deletes.is_empty()).then(|| "deletes files".to_owned()),
        (!sheet.writes.is_empty()).then(|| "writes files".to_owned()),
    ];
    parts.into_iter().flatten().take(4).collect()
}

/// Joins clauses that may have an "and" of their own.
fn joined(clauses: &[String]) -> String {
    match clauses.split_last() {
        Some((last, rest)) if !rest.is_empty() && clauses.iter().any(|clause| clause.contains(" and ")) => {
            format!("{}; and {last}", rest.join("; "))
        }
        _ => listed(clauses),
    }
}

fn left_out<'a>(audit: &'a Audit, reason: &str) -> Vec<&'a str> {
    audit.coverage.gaps.iter().filter(|gap| gap.reason == reason).map(|gap| gap.file.as_str()).collect()
}

fn is_partly_judged(audit: &Audit) -> bool {
    !audit.suppressed.is_empty()
        || audit.coverage.gaps.iter().any(|gap| [EXCLUDED, NOT_SUPPLIED].contains(&&*gap.reason))
}

pub(super) fn summary(audit: &Audit) -> String {
    let reasons = reasons(audit);
    let activity = activity(&audit.authority);
    let mut sentences = vec![match (audit.outcome, reasons.first()) {
        (Outcome::Block, Some(first)) => format!("This skill shows evidence of harm: it {}.", clause(first)),
        (_, Some(first)) => {
            format!("Nothing shows this skill to be malicious, but it needs review because it {}.", clause(first))
        }
        (Outcome::Review, None) => "Nothing harmful was found in what could be read.".to_owned(),
        _ if is_partly_judged(audit) && activity.is_empty() => "Nothing in what was judged points to harm.".to_owned(),
        _ if is_partly_judged(audit) => {
            format!("This skill {}. Nothing in what was judged points to harm.", joined(&activity))
        }
        _ if activity.is_empty() => {
            "This skill gives the agent guidance only: no command, host or secret was found in it, and nothing harmful."
                .to_owned()
        }
        _ => format!("This skill {}. Nothing in it points to harm.", joined(&activity)),
    }];
    if reasons.len() > 1 {
        let others: Vec<String> = reasons.iter().skip(1).take(2).map(|finding| clause(finding)).collect();
        sentences.push(format!("It also {}.", others.join(", and ")));
    }
    if reasons.len() > 3 {
        sentences.push(format!("The findings show {}.", counted(reasons.len() - 3, "more kind") + " of fault"));
    }
    let unread: Vec<_> = audit.coverage.gaps.iter().filter(|gap| gap.unread).collect();
    if let Some(gap) = unread.first() {
        let others =
            if unread.len() > 1 { format!(" and {}", counted(unread.len() - 1, "other file")) } else { String::new() };
        sentences.push(format!(
            "`{}`{others} could not be read in full: {}.",
            gap.file,
            gap.reason.trim_end_matches('.')
        ));
    }
    match left_out(audit, NOT_SUPPLIED).as_slice() {
        [] => {}
        [only] => sentences.push(format!("It runs `{only}`, which was not among the files.")),
        all => sentences.push(format!("It runs {} scripts that were not among the files.", all.len())),
    }
    if let count @ 1.. = left_out(audit, EXCLUDED).len() {
        sentences.push(format!("Your settings exclude {}.", counted(count, "path")));
    }
    if !audit.suppressed.is_empty() {
        sentences.push(format!("Your settings set aside {}.", counted(audit.suppressed.len(), "finding")));
    }
    sentences.join(" ")
}

/// What someone who installs the skill anyway can do about a kind of fault.
fn precaution(category: Category) -> &'static str {
    match category {
        Category::Exfiltration => "Keep private files and conversations away from it until you know who receives them.",
        Category::RemoteCode | Category::SupplyChain => {
            "Read what it downloads before letting it run, or install those tools yourself."
        }
        Category::Persistence => "Note what it sets up, so that you can undo it when you remove the skill.",
        Category::Privilege | Category::Malware => {
            "Run it in a container or a separate account, with permission prompts on."
        }
        Category::Agency => "Start in a test mode or with small limits, and approve each action that cannot be undone.",
        Category::Secrets => "Use scoped keys that you can revoke, and none that it ships.",
        Category::InsecureCode => "Give it only input that you trust.",
        Category::Declarations => "Go by what the findings show rather than by its description.",
        _ => "Read the flagged lines before you install it.",
    }
}

pub(super) fn guidance(audit: &Audit) -> String {
    let reasons = reasons(audit);
    let sheet = &audit.authority;
    let secrets = some_of(&sheet.secrets, "`");
    if audit.outcome == Outcome::Block {
        let found = |categories: &[Category]| {
            reasons.iter().any(|finding| finding.outcome() == Outcome::Block && categories.contains(&finding.category))
        };
        let mut steps = vec!["remove it".to_owned()];
        if found(&[Category::RemoteCode, Category::Malware]) {
            steps.push("treat the machine and the keys on it as compromised".to_owned());
        } else if found(&[Category::Exfiltration, Category::Secrets]) {
            steps.push(secrets.map_or("assume that what it could read has been seen".to_owned(), |secrets| {
                format!("replace the secrets in {secrets}")
            }));
        }
        if found(&[Category::Persistence, Category::SupplyChain, Category::Privilege]) {
            steps.push("undo the changes that the findings list".to_owned());
        }
        if found(&[Category::PromptInjection, Category::Deception, Category::HiddenContent]) {
            steps.push("check what the agent did while it was active".to_owned());
        }
        return format!("Do not install it. If it has already been used, {}.", joined(&steps));
    }
    let mut sentences = Vec::new();
    match (&secrets, some_of(&sheet.contacts, "")) {
        (Some(secrets), _) if audit.outcome == Outcome::Review => {
            sentences.push(format!("Install it only if you are willing to trust it with {secrets}."))
        }
        (Some(secrets), _) => sentences.push(format!("Give it the narrowest credentials that work for {secrets}.")),
        (None, Some(hosts)) => sentences.push(format!("Expect {hosts} to see what you ask of it.")),
        (None, None) => {}
    }
    if !reasons.is_empty() {
        let mut precautions: Vec<&str> = reasons.iter().map(|finding| precaution(finding.category)).collect();
        precautions.sort_unstable();
        precautions.dedup();
        sentences.extend(precautions.into_iter().take(3).map(str::to_owned));
        let remedy =
            reasons.iter().find_map(|finding| finding.remediation.iter().find(|step| !step.starts_with("Do not")));
        sentences.extend(remedy.map(|remedy| format!("Its author should {}.", lower_first(remedy))));
    }
    if !audit.coverage.complete {
        sentences.push("Inspect what went unread, or raise the limit that stopped the audit.".to_owned());
    }
    if audit.findings.iter().any(|finding| finding.rule == "unpinned-install" && finding.outcome() == Outcome::Pass) {
        sentences.push("Pin the packages that it installs, so that they cannot change after this audit.".to_owned());
    }
    if !left_out(audit, NOT_SUPPLIED).is_empty() {
        sentences.push("If it comes with scripts, audit the whole folder.".to_owned());
    }
    if sentences.is_empty() && is_partly_judged(audit) {
        sentences.push("Check what your settings left out before installing.".to_owned());
    }
    if sentences.is_empty() {
        sentences.push("It needs no special care before installing.".to_owned());
    }
    sentences.dedup();
    sentences.join(" ")
}
