//! Diffs of power, for a terminal, a pull request or a program.

use anstyle::{AnsiColor, Style};
use skillaudit_model::{Change, Diff, DiffSide, DiffVerdict, SCHEMA};

use crate::markdown::{code, escape};
use crate::text::{count, place, short};
use crate::{Options, one_line};

/// Changes shown for one skill, unless the report is verbose. Gains sort first, so they are cut last.
const CHANGES_SHOWN: usize = 60;

/// Among several skills, the unchanged ones are only counted.
fn shown(diffs: &[Diff]) -> impl Iterator<Item = &Diff> {
    diffs.iter().filter(|diff| diffs.len() == 1 || diff.verdict != DiffVerdict::Unchanged)
}

pub fn terminal(diffs: &[Diff], options: &Options) -> String {
    let block = |diff: &Diff| {
        let colour = if diff.verdict == DiffVerdict::NewPower { AnsiColor::BrightRed } else { AnsiColor::Green };
        let name = paint(options, Style::new().bold(), &short(diff.name()));
        let mut text = format!("{name}  {}\n", paint(options, colour.on_default().bold(), verdict(diff)));
        for (label, side) in sides(diff) {
            let facts = one_line(&details(side).join(", ")).into_owned();
            text += &format!("  {label}  {}  {}\n", short(&side.path), paint(options, Style::new().dimmed(), &facts));
        }
        match terminal_changes(diff, options) {
            changes if changes.is_empty() => text,
            changes => format!("{text}\n{changes}"),
        }
    };
    let mut blocks: Vec<String> = shown(diffs).map(block).collect();
    blocks.extend(totals(diffs).map(|totals| totals + "\n"));
    blocks.join("\n")
}

/// A diff's changes alone, one an indented line.
pub fn terminal_changes(diff: &Diff, options: &Options) -> String {
    let (changes, notes) = if options.verbose { (diff.changes(), None) } else { folded(diff) };
    let limit = if options.verbose { usize::MAX } else { CHANGES_SHOWN };
    let width = changes.iter().take(limit).map(|change| change.label.len()).max().unwrap_or(0);
    let mut text = String::new();
    for change in changes.iter().take(limit) {
        let colour = match (change.gain, change.serious) {
            (true, true) => AnsiColor::BrightRed,
            (true, false) => AnsiColor::Yellow,
            (false, _) => AnsiColor::Green,
        };
        let label = paint(options, colour.on_default(), &format!("{} {:width$}", sign(change), change.label));
        text += &format!("  {label}  {}", one_line(&change.text));
        if let Some(at) = &change.place {
            text += &format!("  {}", paint(options, Style::new().dimmed(), &one_line(&place(&at.file, at.line))));
        }
        text.push('\n');
    }
    if changes.len() > limit {
        text += &format!("  … and {} more (--verbose shows them)\n", changes.len() - limit);
    }
    if let Some(notes) = notes {
        text += &format!("  {}\n", paint(options, Style::new().dimmed(), &format!("{notes} (--verbose shows them)")));
    }
    text
}

/// The changes that matter, and a count of the others.
fn folded(diff: &Diff) -> (Vec<Change>, Option<String>) {
    let (notes, changes): (Vec<_>, Vec<_>) = diff.changes().into_iter().partition(Change::is_note);
    let kinds = [("note", true, "new note"), ("note", false, "dropped note"), ("mention", true, "new mention")];
    let counted = kinds.into_iter().filter_map(|(label, gain, noun)| {
        let number = notes.iter().filter(|note| (note.label, note.gain) == (label, gain)).count();
        (number > 0).then(|| count(number, noun))
    });
    let counted = counted.collect::<Vec<_>>().join(", ");
    (changes, (!counted.is_empty()).then_some(counted))
}

pub fn markdown(diffs: &[Diff]) -> String {
    let block = |diff: &Diff| {
        let mut text = format!("### {}: {}\n\n", code(diff.name()), verdict(diff));
        for (label, side) in sides(diff) {
            text += &format!("- {label}: {} ({})\n", code(&side.path), escape(&details(side).join(", ")));
        }
        text + &markdown_changes(diff)
    };
    let blocks: Vec<String> =
        totals(diffs).map(|totals| totals + "\n").into_iter().chain(shown(diffs).map(block)).collect();
    blocks.join("\n")
}

/// A diff's changes alone, as a table after an empty line.
pub fn markdown_changes(diff: &Diff) -> String {
    let mut text = String::new();
    let (changes, notes) = folded(diff);
    if !changes.is_empty() {
        text += "\n| | Change | What | Where |\n|---|---|---|---|\n";
    }
    for change in changes.iter().take(CHANGES_SHOWN) {
        let label = if change.serious { format!("**{}**", change.label) } else { change.label.to_owned() };
        let at = change.place.as_ref().map(|at| code(&place(&at.file, at.line))).unwrap_or_default();
        text += &format!("| {} | {label} | {} | {at} |\n", sign(change), code(&change.text));
    }
    if changes.len() > CHANGES_SHOWN {
        text += &format!("\nAnd {} more: the JSON form has them all.\n", changes.len() - CHANGES_SHOWN);
    }
    if let Some(notes) = notes {
        text += &format!("\nAlso {notes}: the JSON form lists them.\n");
    }
    text
}

/// One object with the gravest `verdict` and all the `diffs`.
pub fn json(diffs: &[Diff]) -> String {
    #[derive(serde::Serialize)]
    struct Document<'a> {
        schema: u32,
        verdict: DiffVerdict,
        diffs: &'a [Diff],
    }
    let verdict = diffs.iter().map(|diff| diff.verdict).max().unwrap_or(DiffVerdict::Unchanged);
    crate::json::pretty(&Document { schema: SCHEMA, verdict, diffs }, 0) + "\n"
}

fn paint(options: &Options, style: Style, text: &str) -> String {
    if options.color { format!("{style}{text}{style:#}") } else { text.to_owned() }
}

fn sign(change: &Change) -> char {
    if change.gain { '+' } else { '-' }
}

fn verdict(diff: &Diff) -> &'static str {
    match (&diff.old, &diff.new, diff.verdict) {
        (_, None, _) => "removed",
        (None, _, DiffVerdict::NewPower) => "added, with new power",
        (None, ..) => "added, with no new power",
        (.., DiffVerdict::Unchanged) => "unchanged",
        (.., DiffVerdict::NoNewPower) => "changed, with no new power",
        (.., DiffVerdict::NewPower) => "changed, with new power",
    }
}

fn sides(diff: &Diff) -> impl Iterator<Item = (&'static str, &DiffSide)> {
    [("old", &diff.old), ("new", &diff.new)].into_iter().filter_map(|(label, side)| Some((label, side.as_ref()?)))
}

fn details(side: &DiffSide) -> Vec<String> {
    let source = side.source.as_ref();
    let version = side.version.as_ref().or(source.and_then(|source| source.version.as_ref()));
    let commit = source.and_then(|source| source.commit.as_ref());
    let mut details: Vec<String> = version.map(|version| format!("version {version:.40}")).into_iter().collect();
    details.extend(commit.map(|commit| format!("commit {commit:.12}")));
    details.extend([side.outcome.as_str().to_owned(), format!("{} risk", side.risk.as_str())]);
    details
}

fn totals(diffs: &[Diff]) -> Option<String> {
    let with = |verdict| diffs.iter().filter(|diff| diff.new.is_some() && diff.verdict == verdict).count();
    let counts = [
        (with(DiffVerdict::NewPower), "with new power"),
        (with(DiffVerdict::NoNewPower), "with no new power"),
        (diffs.iter().filter(|diff| diff.new.is_none()).count(), "removed"),
        (with(DiffVerdict::Unchanged), "unchanged"),
    ];
    let parts: Vec<_> =
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).collect();
    (diffs.len() > 1).then(|| format!("{}: {}", count(diffs.len(), "skill"), parts.join(", ")))
}

#[cfg(test)]
mod tests {
    use skillaudit_model::{Audit, Outcome, Place, Power};

    use super::*;

    fn contacting(path: &str, host: &str) -> Audit {
        let mut audit = Audit::new(path);
        (audit.digest, audit.outcome) = (Some(host.into()), Outcome::Pass);
        audit.authority.contacts =
            vec![Power { value: host.into(), places: vec![Place { file: "a.sh".into(), line: 4 }] }];
        audit
    }

    fn moved_to(host: &str) -> Diff {
        Diff::between(&contacting("v1/tides", "a.example"), &contacting("v2/tides", host))
    }

    #[test]
    fn the_terminal_shows_each_change_with_its_place() {
        let expected = "tides  changed, with new power\n  old  v1/tides  pass, low risk\n  new  v2/tides  pass, low risk\n\n  \
                        + host  b.example  a.sh:4\n  - host  a.example  a.sh:4\n";
        assert_eq!(terminal(&[moved_to("b.example")], &Options::default()), expected);
    }

    #[test]
    fn a_batch_counts_unchanged_skills_without_listing_them() {
        let text = markdown(&[moved_to("a.example"), moved_to("b.example")]);
        assert!(text.starts_with("2 skills: 1 with new power, 1 unchanged\n"), "{text}");
        assert_eq!(text.matches("###").count(), 1);
        assert!(text.contains("| + | **host** | `b.example` | `a.sh:4` |"), "{text}");
    }

    #[test]
    fn notes_are_folded_beneath_the_gains() {
        let mut diff = moved_to("b.example");
        diff.new_findings = vec![skillaudit_model::Finding::default(); 2];
        let text = terminal_changes(&diff, &Options::default());
        assert!(text.starts_with("  + host") && text.ends_with("  2 new notes (--verbose shows them)\n"), "{text}");
    }

    #[test]
    fn hostile_text_stays_text() {
        let diffs = [moved_to("x\x1b[2J\n::error::y | <img>\u{202e}")];
        for text in [terminal(&diffs, &Options::default()), markdown(&diffs), json(&diffs)] {
            assert!(!text.contains(['\x1b', '\u{202e}']) && !text.contains("\n::"), "{text}");
        }
    }
}
