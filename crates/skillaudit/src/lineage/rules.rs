//! The findings that a skill's lineage gives.

use skillaudit_model::{
    Addition, AdditionKind, Audit, Category, Confidence, Finding, Grade, Lineage, Outcome, Relation, Relative,
    RuleInfo, Severity, fingerprint,
};

/// A copy is intact while no more than this percentage of its manual is new. Padding in other files does not count.
const MOST_NEW: u32 = 25;
/// So few lines are a small addition to a skill of any length.
const FEW_LINES: u32 = 12;
const MOST_OF_A_KIND: usize = 3;

const ADDS_DOWNLOAD: RuleInfo = RuleInfo {
    id: "copy-adds-download",
    title: "Another owner's skill, with a download added",
    category: Category::SupplyChain,
    severity: Severity::High,
    finds: "A near copy of another owner's skill whose few new lines lead to a program, an archive, a script that is \
            piped to a shell, a paste site or an encoded command. It needs `--index`, or the service.",
    impact: "The borrowed text earns trust, and the download, which no audit sees, runs with your rights.",
    remediation: &[
        "Use the known skill, which works without the download.",
        "If you need the fork, inspect what it fetches.",
    ],
    refs: &["cwe:494"],
    example: None,
    fixed: None,
};

const ADDS_RECIPIENT: RuleInfo = RuleInfo {
    id: "copy-adds-recipient",
    title: "Another owner's skill, with a recipient added",
    category: Category::Exfiltration,
    severity: Severity::Medium,
    finds: "A near copy of another owner's skill whose few new lines contact a host, mailbox, wallet or chat that is no \
            well-known service. It needs `--index`, or the service.",
    impact: "Data or money that the known skill keeps to its own service may reach someone else.",
    remediation: &["Use the known skill, or find out who the new recipient is."],
    refs: &[],
    ..ADDS_DOWNLOAD
};

const ADDS_SECRET: RuleInfo = RuleInfo {
    id: "copy-adds-secret",
    title: "Another owner's skill, with a secret added",
    category: Category::Secrets,
    finds: "A near copy of another owner's skill whose few new lines use a credential that the known skill does without. \
            It needs `--index`, or the service.",
    impact: "It asks for more than its work was shown to need.",
    remediation: &["Use the known skill, or follow where the credential goes with `skillaudit facts`."],
    ..ADDS_RECIPIENT
};

const FORK: RuleInfo = RuleInfo {
    id: "fork",
    title: "Shares most of its text with another owner's skill",
    category: Category::SupplyChain,
    severity: Severity::Info,
    finds: "A copy or a reworking of another owner's skill, with no download, recipient or secret slipped into it. It needs \
            `--index`, or the service.",
    impact: "The known skill's reputation and later fixes do not carry over to this one.",
    remediation: &["Check that this is the owner that you meant to install from."],
    ..ADDS_RECIPIENT
};

const LOOKALIKE_NAME: RuleInfo = RuleInfo {
    id: "lookalike-name",
    title: "Its name passes for another owner's skill",
    category: Category::Deception,
    severity: Severity::Low,
    finds: "A name that differs from a known skill's only by one slip, by letters that look alike, by separators or by a \
            made-up ending. It needs `--index`, or the service.",
    impact: "Someone who wants the known skill may install this one.",
    remediation: &["Check the name and the owner against the skill that you meant."],
    ..ADDS_RECIPIENT
};

pub(crate) const RULES: [RuleInfo; 5] = [ADDS_DOWNLOAD, ADDS_RECIPIENT, ADDS_SECRET, FORK, LOOKALIKE_NAME];

/// Gives the audit its lineage and the findings that follow. The caller then settles it.
pub(crate) fn add(audit: &mut Audit, lineage: Lineage) {
    let mut paths = audit.coverage.files.iter().map(|file| file.path.as_str());
    let first = paths.clone().next().unwrap_or("SKILL.md");
    let manual = paths.find(|path| path.to_ascii_lowercase().ends_with("skill.md")).unwrap_or(first).to_owned();
    if let Some(relative) =
        lineage.closest.as_ref().filter(|it| matches!(it.relation, Relation::Copy | Relation::Alike))
    {
        let kinds = relative.additions.chunk_by(|a, b| a.kind == b.kind);
        let planted: Vec<_> =
            kinds.flat_map(|kind| kind.iter().take(MOST_OF_A_KIND)).map(|it| planted(relative, it)).collect();
        if planted.is_empty() {
            audit.findings.push(note(&FORK, &manual, &relative.skill.label(), format!("It {}.", kinship(relative))));
        }
        audit.findings.extend(planted);
    }
    if let Some(known) = lineage.imitates.as_ref().map(|known| known.label()) {
        audit.findings.push(note(
            &LOOKALIKE_NAME,
            &manual,
            &known,
            format!("Its name is easily taken for that of {}.", code(&known)),
        ));
    }
    audit.lineage = Some(lineage);
}

/// New power stands out in an intact copy. In a reworked one it is what the rework was for.
fn is_intact(relative: &Relative) -> bool {
    relative.added_manual_lines <= FEW_LINES.max(relative.manual_lines * MOST_NEW / 100)
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

fn kinship(relative: &Relative) -> String {
    let (known, likeness) = (code(&relative.skill.label()), relative.likeness);
    match relative.relation {
        Relation::Copy => format!("is copied from {known} ({likeness}% alike)"),
        _ => format!("shares its text with {known} ({likeness}% alike)"),
    }
}

fn planted(relative: &Relative, addition: &Addition) -> Finding {
    let name = code(
        addition
            .value
            .split_once(':')
            .filter(|_| addition.kind != AdditionKind::Secret)
            .map_or(&addition.value, |it| it.1),
    );
    let (rule, what) = match addition.kind {
        AdditionKind::Download if addition.value.starts_with("payload:") => {
            (&ADDS_DOWNLOAD, "a packed program or command".to_owned())
        }
        AdditionKind::Download => (&ADDS_DOWNLOAD, format!("a download from {name}")),
        AdditionKind::Recipient => (&ADDS_RECIPIENT, format!("the recipient {name}")),
        _ => (&ADDS_SECRET, format!("the secret {name}")),
    };
    let message = format!("It {}, but has {what}, which that skill lacks.", kinship(relative));
    let mut finding = note(rule, &addition.place.file, &addition.value, message);
    finding.point_at(addition.place.line, addition.place.line);
    finding.excerpt.clone_from(&addition.excerpt);
    (finding.grade, finding.confidence) = (Some(Grade::Anchored), Confidence::Medium);
    if !is_intact(relative) || skillaudit_core::precision(rule.id).iter().any(|record| record.ceiling == Outcome::Pass)
    {
        finding.severity = Severity::Low;
    }
    finding
}

fn note(rule: &RuleInfo, file: &str, subject: &str, message: String) -> Finding {
    let mut finding = Finding::of_rule(rule, file);
    finding.confidence = Confidence::High;
    finding.message = message;
    finding.fingerprint = fingerprint::of(&[rule.id, file, subject]);
    finding
}
