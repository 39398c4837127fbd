//! A diff as a flat list in reading order, which every renderer shares.

use super::{Diff, DiffVerdict, PowerChange, Redirect, is_critical};
use crate::{DataFlow, Finding, Outcome, Place, Power};

const INCOMPARABLE: &str = "one version has a coarser sheet, from an earlier skillaudit (as in a version 1 lock), which \
    holds no verbs, ports, hook commands or package ranges, so a gain cannot be ruled out: read the change, then \
    approve or audit it again";

/// One line of a diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Whether the skill can do more than before, as opposed to less.
    pub gain: bool,
    /// Whether this alone makes the verdict `new-power`.
    pub serious: bool,
    /// The kind of change, such as `host` or `finding`.
    pub label: &'static str,
    /// It quotes the skill.
    pub text: String,
    /// In the version that has the thing: the new one for a new host, the old one for a dropped promise.
    pub place: Option<Place>,
}

impl Change {
    /// Whether it is a finding that changes no outcome, or an address that is only mentioned. Reports fold these.
    pub fn is_note(&self) -> bool {
        matches!(self.label, "note" | "mention")
    }
}

impl Diff {
    /// Gains first, the most telling at the top; then what was given up or mended.
    pub fn changes(&self) -> Vec<Change> {
        let mut changes =
            Vec::from_iter(self.incomparable.then(|| change(true, "old sheet", INCOMPARABLE.into(), None)));
        changes.extend(self.redirected.iter().map(redirect));
        changes.extend(self.flows_gained.iter().map(|gained| flow(true, gained)));
        changes.extend(self.new_findings.iter().map(|new| finding(true, new)));
        changes.extend(self.gained.iter().map(|gained| power(true, gained)));
        changes.extend(
            self.newly_unread.iter().map(|gap| change(true, "unread", format!("{}: {}", gap.file, gap.reason), None)),
        );
        // A skill that is gone has withdrawn its promises along with all that it could do.
        let dropped = self.promises_dropped.iter().filter(|_| self.new.is_some());
        changes.extend(dropped.map(|dropped| promise(true, "no longer promises", dropped)));
        changes.extend(self.flows_lost.iter().map(|lost| flow(false, lost)));
        changes.extend(self.mended_findings.iter().map(|mended| finding(false, mended)));
        changes.extend(self.lost.iter().map(|lost| power(false, lost)));
        changes.extend(self.promises_made.iter().map(|made| promise(false, "now promises", made)));
        let mention =
            |it: &Power| Change { serious: false, ..change(true, "mention", it.value.clone(), it.places.first()) };
        changes.extend(self.mentioned.iter().map(mention));
        changes.sort_by_key(|change| (!change.serious, change.is_note(), !change.gain));
        changes
    }

    pub(super) fn summarise(&self) -> String {
        let changes = self.changes();
        let mut serious = changes.iter().filter(|change| change.serious);
        let opening = match (&self.old, &self.new, self.verdict) {
            (_, None, _) => return "Removed.".to_owned(),
            (.., DiffVerdict::Unchanged) => return "Unchanged.".to_owned(),
            (None, _, DiffVerdict::NoNewPower) => return "Added, with no power of its own.".to_owned(),
            (.., DiffVerdict::NoNewPower) => return "Changed, with no new power.".to_owned(),
            _ if self.incomparable => return format!("Changed, and {INCOMPARABLE}."),
            (None, ..) => "Added, with power",
            _ => "Changed, with new power",
        };
        let cause = serious.next().map(|first| match first.label {
            "flow" | "secret flow" | "promise" | "invocation" => first.text.clone(),
            label => format!("{label} {}", first.text),
        });
        match serious.count() {
            0 => format!("{opening}: {}.", cause.unwrap_or_default()),
            more => format!("{opening}: {}, and {more} more.", cause.unwrap_or_default()),
        }
    }
}

fn change(gain: bool, label: &'static str, text: String, place: Option<&Place>) -> Change {
    // A lock keeps no places, and gives line 0 instead.
    Change { gain, serious: gain, label, text, place: place.filter(|place| place.line > 0).cloned() }
}

fn flow_label(secret: bool) -> &'static str {
    if secret { "secret flow" } else { "flow" }
}

fn redirect(redirect: &Redirect) -> Change {
    let Redirect { source, to, .. } = redirect;
    let from = redirect.from.join(", ");
    let text = if redirect.also {
        format!("{source} now goes to {to} as well as {from}")
    } else {
        format!("{source} now goes to {to} (it went to {from})")
    };
    change(true, flow_label(redirect.secret), text, Some(&redirect.place))
}

fn flow(gain: bool, flow: &DataFlow) -> Change {
    let when = if gain { "now" } else { "no longer" };
    change(
        gain,
        flow_label(flow.secret),
        format!("{} {when} goes to {}", flow.source, flow.destination),
        Some(&flow.place),
    )
}

fn finding(gain: bool, finding: &Finding) -> Change {
    let excused = finding.unmitigated.map(|before| format!(", {} before mitigation", before.as_str()));
    let text =
        format!("{} ({}, {}{})", finding.title, finding.rule, finding.severity.as_str(), excused.unwrap_or_default());
    let place = Place { file: finding.file.clone(), line: finding.line };
    let weighs = finding.outcome() > Outcome::Pass || is_critical(finding);
    let label = match (weighs, gain) {
        (false, _) => "note",
        (true, true) => "finding",
        (true, false) => "mended",
    };
    Change { serious: gain && weighs, ..change(gain, label, text, Some(&place)) }
}

fn power(gain: bool, power: &PowerChange) -> Change {
    change(gain, label(&power.section), power.value.clone(), power.places.first())
}

pub(super) fn label(section: &str) -> &'static str {
    match section {
        "contacts" => "host",
        "secrets" => "secret",
        "reads" => "read",
        "writes" => "write",
        "deletes" => "delete",
        "runs" => "command",
        "installs" => "package",
        "schedules" => "schedule",
        "unprompted" => "hook",
        "grants" => "grant",
        "actions" => "action",
        "pinned" => "version",
        "invocation" => "invocation",
        "flows" => "flow",
        "examples" => "in example",
        _ => "power",
    }
}

/// Dropping a promise widens what the user agrees to, so it counts as a gain.
fn promise(gain: bool, verb: &str, promise: &Power) -> Change {
    change(gain, "promise", format!("{verb} {}", promise.value), promise.places.first())
}
