//! The findings that a skill's lineage gives.

use skillaudit_model::{
    Addition, AdditionKind, Audit, Category, Confidence, Finding, Grade, Lineage, Outcome, Relation, Relative,
    RuleInfo, Severity, fingerprint,
};

/// So few new lines leave a manual of any length intact.
const FEW_LINES: u32 = 12;
/// So does a larger number, up to this percentage of it.
const MOST_NEW: u32 = 40;
/// With more new lines than this in all its files, a skill has grown, and new features bring packages, recipients and secrets.
const MOST_SLIPPED_IN: u32 = 40;
/// The lines that one step in a manual takes.
const ONE_STEP: u32 = 5;
const MOST_OF_A_KIND: usize = 3;

const ADDS_DOWNLOAD: RuleInfo = RuleInfo {
    id: "copy-adds-download",
    title: "Nearly the same as a known skill, but for a download",
    category: Category::SupplyChain,
    severity: Severity::High,
    finds: "A near copy of another owner's skill whose few new lines lead to a program, an archive, a script that is \
            piped to a shell, a paste site, a site or package to install or an encoded command. It needs `--index`, or the service.",
    impact: "If it was planted in a copy, the familiar text earns trust for a download that no audit sees.",
    remediation: &[
        "Find out which of the two skills is the original.",
        "Inspect what this one fetches, since the other does without it.",
    ],
    refs: &["cwe:494"],
    example: None,
    fixed: None,
};

const ADDS_RECIPIENT: RuleInfo = RuleInfo {
    id: "copy-adds-recipient",
    title: "Nearly the same as a known skill, but for a recipient",
    category: Category::Exfiltration,
    severity: Severity::Medium,
    finds: "A near copy of another owner's skill whose few new lines contact a host, mailbox, wallet or chat that is no \
            well-known service. It needs `--index`, or the service.",
    impact: "Data or money that the known skill keeps to its own service may reach someone else.",
    remediation: &["Find out which of the two skills is the original, and who the recipient is."],
    refs: &[],
    ..ADDS_DOWNLOAD
};

const ADDS_SECRET: RuleInfo = RuleInfo {
    id: "copy-adds-secret",
    title: "Nearly the same as a known skill, but for a secret",
    category: Category::Secrets,
    finds: "A near copy of another owner's skill whose few new lines use a credential that the known skill does without. \
            It needs `--index`, or the service.",
    impact: "It asks for more than its work was shown to need.",
    remediation: &[
        "Find out which of the two skills is the original, and follow the credential with `skillaudit facts`.",
    ],
    ..ADDS_RECIPIENT
};

const FORK: RuleInfo = RuleInfo {
    id: "fork",
    title: "Shares most of its text with a known skill",
    category: Category::SupplyChain,
    severity: Severity::Info,
    finds: "A copy of another owner's skill with no download, recipient or secret slipped into it, or a wider reworking \
            of one. It needs `--index`, or the service.",
    impact: "One skill's reputation and later fixes do not carry over to the other.",
    remediation: &["Check that this is the owner that you meant to install from."],
    ..ADDS_RECIPIENT
};

const LOOKALIKE_NAME: RuleInfo = RuleInfo {
    id: "lookalike-name",
    title: "Its name is easily taken for a known skill's",
    category: Category::Deception,
    severity: Severity::Low,
    finds: "A name that differs from a known skill's only by one slip, by letters that look alike, by separators or by a \
            made-up ending. It needs `--index`, or the service.",
    impact: "Someone who wants the known skill may install this one.",
    remediation: &["Check the name and the owner against the skill that you meant."],
    ..ADDS_RECIPIENT
};

pub(crate) const RULES: [RuleInfo; 5] = [ADDS_DOWNLOAD, ADDS_RECIPIENT, ADDS_SECRET, FORK, LOOKALIKE_NAME];

/// Gives the audit its lineage and the findings that follow, in place of any that it had. The caller then settles it.
pub(crate) fn add(audit: &mut Audit, lineage: Lineage) {
    let is_ours = |finding: &Finding| RULES.iter().any(|rule| rule.id == finding.rule);
    audit.findings.retain(|finding| !is_ours(finding));
    audit.suppressed.retain(|it| !is_ours(&it.finding));
    let mut paths = audit.coverage.files.iter().map(|file| file.path.as_str());
    let first = paths.clone().next().unwrap_or("SKILL.md");
    let manual = paths.find(|path| path.to_ascii_lowercase().ends_with("skill.md")).unwrap_or(first).to_owned();
    if let Some(relative) =
        lineage.closest.as_ref().filter(|it| matches!(it.relation, Relation::Copy | Relation::Alike))
    {
        let kinds = relative.additions.chunk_by(|a, b| a.kind == b.kind);
        let additions = kinds.flat_map(|kind| kind.iter().take(MOST_OF_A_KIND));
        let planted: Vec<_> =
            additions.filter(|it| stands_out(relative, it, &audit.name)).map(|it| planted(relative, it)).collect();
        if planted.is_empty() {
            let reworked = |it| format!(", and among its {} new lines has {}", relative.added_lines, described(it));
            let message =
                format!("{}{}.", kinship(relative), relative.additions.first().map(reworked).unwrap_or_default());
            audit.findings.push(note(&FORK, &manual, &relative.skill.label(), message));
        }
        audit.findings.extend(planted);
    }
    if let Some(known) = lineage.imitates.as_ref().map(|known| known.label()) {
        audit.findings.push(note(
            &LOOKALIKE_NAME,
            &manual,
            &known,
            format!("Has a name that is easily taken for that of {}.", code(&known)),
        ));
    }
    audit.lineage = Some(lineage);
}

/// New power stands out in an intact copy. In a reworked one it is what the rework was for.
fn stands_out(relative: &Relative, addition: &Addition, name: &str) -> bool {
    let is_intact = relative.added_manual_lines <= FEW_LINES.max(relative.manual_lines * MOST_NEW / 100);
    let is_slipped_in = is_intact && relative.added_lines <= MOST_SLIPPED_IN;
    match addition.value.strip_prefix("package:") {
        // Any update may order another package, and many a skill says how to install itself.
        Some(package) => {
            is_slipped_in && relative.added_manual_lines <= ONE_STEP && package.strip_prefix("skill:") != Some(name)
        }
        None if addition.kind == AdditionKind::Download => is_intact,
        None => is_slipped_in,
    }
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

fn kinship(relative: &Relative) -> String {
    let known = code(&relative.skill.label());
    let likeness =
        if relative.likeness == 100 { "identical".to_owned() } else { format!("{}% alike", relative.likeness) };
    match relative.relation {
        Relation::Copy => format!("Is copied from {known} ({likeness})"),
        _ => format!("Shares its text with {known} ({likeness})"),
    }
}

fn described(Addition { kind, value, .. }: &Addition) -> String {
    let (label, name) = value.split_once(':').unwrap_or(("", value));
    match kind {
        AdditionKind::Download if label == "payload" => "a packed program or command".to_owned(),
        AdditionKind::Download if label == "package" => format!("an order to install {}", code(name)),
        AdditionKind::Download => format!("a download from {}", code(name)),
        AdditionKind::Recipient => format!("the recipient {}", code(name)),
        _ => format!("the secret {}", code(value)),
    }
}

fn planted(relative: &Relative, addition: &Addition) -> Finding {
    let rule = match addition.kind {
        AdditionKind::Download => &ADDS_DOWNLOAD,
        AdditionKind::Recipient => &ADDS_RECIPIENT,
        _ => &ADDS_SECRET,
    };
    let message = format!("{}, but has {}, which that skill lacks.", kinship(relative), described(addition));
    let mut finding = note(rule, &addition.place.file, &addition.value, message);
    finding.point_at(addition.place.line, addition.place.line);
    finding.excerpt.clone_from(&addition.excerpt);
    (finding.grade, finding.confidence) = (Some(Grade::Anchored), Confidence::Medium);
    if skillaudit_core::precision(rule.id).iter().any(|record| record.ceiling == Outcome::Pass) {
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
