//! The report for a terminal.

mod authority;
mod finding;
mod lineage;
mod screen;

use skillaudit_model::{Audit, EngineStatus, Finding, Outcome};

pub use self::authority::authority_sheet;
use self::screen::{BOLD, CYAN, DIM, PLAIN, RED, Screen, YELLOW, outcome_style};
use crate::group::{self, Group};
use crate::text::{clip, count, engine_status, place, short};
use crate::writer::Report;
use crate::{Options, Totals};

const GROUPS_SHOWN: usize = 20;
const ROWS_SHOWN: usize = 10;

pub(crate) struct Terminal {
    screen: Screen,
    totals: Totals,
    listed: bool,
    worth_a_review: usize,
}

impl Terminal {
    pub(crate) fn new(options: &Options) -> Self {
        Self { screen: Screen::new(options), totals: Totals::default(), listed: false, worth_a_review: 0 }
    }
}

impl Report for Terminal {
    fn single(&mut self, audit: &Audit) -> String {
        whole(&mut self.screen, audit);
        self.screen.take()
    }

    fn entry(&mut self, audit: &Audit) -> String {
        self.totals.add(audit);
        self.worth_a_review += usize::from(audit.unjudged.as_ref().is_some_and(|it| it.review_suggested));
        if self.screen.verbose {
            return self.single(audit) + "\n";
        }
        let caveats = group::caveats(audit);
        if audit.outcome != Outcome::Pass || !caveats.is_empty() {
            self.listed = true;
            let (headline, caveats) = (group::headline(audit), caveats.join(", "));
            self.screen.line(&[
                (outcome_style(audit.outcome), &format!("{:<7}", audit.outcome.as_str())),
                (BOLD, &clip(&audit.path, 400)),
                (PLAIN, &if headline.is_empty() { headline } else { format!("  {headline}") }),
                (DIM, &if caveats.is_empty() { caveats } else { format!("  ({caveats})") }),
            ]);
        }
        self.screen.take()
    }

    fn close(&mut self) -> String {
        let mut pieces = vec![(BOLD, format!("{}:", count(self.totals.skills, "skill")))];
        for (index, (outcome, number)) in self.totals.outcomes().enumerate() {
            pieces.push((PLAIN, if index == 0 { " " } else { ", " }.to_owned()));
            pieces.push((
                if number == 0 { PLAIN } else { outcome_style(outcome) },
                format!("{number} {}", outcome.as_str()),
            ));
        }
        self.screen.line(&pieces.iter().map(|(style, text)| (*style, text.as_str())).collect::<Vec<_>>());
        self.screen.wrapped(&[], PLAIN, &self.totals.caveats().join("; "));
        if self.listed && self.totals.findings > 0 {
            self.screen.wrapped(&[], DIM, "For the evidence, add --verbose.");
        }
        if self.worth_a_review > 0 {
            let skills = count(self.worth_a_review, "skill");
            let hint =
                format!("For a model's review of {skills} that rules cannot settle, add --llm --llm-scope doubtful.");
            self.screen.wrapped(&[], DIM, &hint);
        }
        format!("{}{}", if self.listed { "\n" } else { "" }, self.screen.take())
    }
}

fn whole(screen: &mut Screen, audit: &Audit) {
    overview(screen, audit);
    if audit.outcome == Outcome::Error && audit.findings.is_empty() {
        return;
    }
    screen.gap();
    if screen.verbose {
        authority::full(screen, audit);
    } else {
        authority::brief(screen, audit);
    }
    lineage::show(screen, audit);

    let (mut shown, mut folded) = group::alarms_and_notes(&audit.findings);
    if screen.verbose {
        shown.append(&mut folded);
    }
    // Whatever blocks is shown, however much of it there is.
    let blocking = shown.iter().filter(|group| group.lead.outcome() == Outcome::Block).count();
    let (shown, cut) = shown.split_at(screen.cap(GROUPS_SHOWN).max(blocking).min(shown.len()));
    for group in shown {
        finding::group(screen, audit, group);
    }
    screen.gap();
    fold(screen, cut, "more finding");
    fold(screen, &folded, "note");
    suppressed(screen, audit);
    coverage(screen, audit);
    engines(screen, audit);
    screen.trim();
}

fn overview(screen: &mut Screen, audit: &Audit) {
    let version = audit.version.as_ref().map(|version| format!(" {}", clip(version, 40))).unwrap_or_default();
    let mut about = Vec::new();
    about.extend((audit.outcome != Outcome::Error).then(|| format!("{} risk", audit.risk.as_str())));
    about.extend((audit.path != audit.name).then(|| short(&audit.path)));
    screen.line(&[
        (outcome_style(audit.outcome), audit.outcome.as_str()),
        (BOLD, &format!(": {}{version}", short(&audit.name))),
        (DIM, &if about.is_empty() { String::new() } else { format!(" ({})", about.join(", ")) }),
    ]);
    if let Some(model) = &audit.model_overview {
        screen.wrapped(&[(CYAN, "  A model's words: ")], PLAIN, &format!("{} {}", model.summary, model.guidance));
    }
    screen.wrapped(&[(PLAIN, "  ")], PLAIN, &audit.summary);
    screen.wrapped(&[(PLAIN, "  ")], PLAIN, &audit.guidance);
    if let Some(unjudged) = &audit.unjudged {
        screen.wrapped(&[(PLAIN, "  ")], DIM, &unjudged.summary);
    }
    if let Some(source) = &audit.source {
        let pin = source.commit.as_ref().or(source.version.as_ref()).or(source.sha256.as_ref());
        let pin = pin.map(|pin| format!(" at {pin}")).unwrap_or_default();
        screen.wrapped(&[(PLAIN, "  ")], DIM, &format!("Read from {}{pin}", source.url));
    }
    if let Some(signature) = &audit.signature {
        screen.wrapped(&[(PLAIN, "  ")], DIM, &crate::signature_line(signature));
    }
}

/// Counts findings that are not shown, by rule.
fn fold(screen: &mut Screen, groups: &[Group<'_>], noun: &str) {
    if groups.is_empty() {
        return;
    }
    let mut rules: Vec<(&str, usize)> = Vec::new();
    for group in groups {
        match rules.iter().position(|(rule, _)| *rule == group.lead.rule) {
            Some(position) => rules[position].1 += group.size(),
            None if rules.len() <= ROWS_SHOWN => rules.push((&group.lead.rule, group.size())),
            None => {}
        }
    }
    let named = rules.iter().enumerate().map(|(index, (rule, number))| match number {
        _ if index == ROWS_SHOWN => "…".to_owned(),
        1 => short(rule),
        _ => format!("{} ×{number}", short(rule)),
    });
    let text = format!("{} (--verbose shows all)", named.collect::<Vec<_>>().join(", "));
    screen.wrapped(&[(CYAN, &format!("{}: ", count(group::total(groups), noun)))], DIM, &text);
}

fn in_short(finding: &Finding) -> String {
    format!("{}[{}] {}", finding.severity.as_str(), short(&finding.rule), place(&finding.file, finding.line))
}

fn suppressed(screen: &mut Screen, audit: &Audit) {
    let cap = screen.cap(ROWS_SHOWN);
    for entry in group::suppressed(audit).into_iter().take(cap) {
        let until = entry.expires.as_ref().map(|date| format!(", until {date}")).unwrap_or_default();
        let text = format!("{}: {} ({}{until})", in_short(&entry.finding), entry.reason, entry.by);
        screen.wrapped(&[(CYAN, "suppressed: ")], PLAIN, &text);
    }
    screen.rest("suppressed: ", audit.suppressed.len(), cap);
}

fn coverage(screen: &mut Screen, audit: &Audit) {
    let (shown, folded): (Vec<_>, Vec<_>) =
        group::gaps(audit).into_iter().partition(|gap| screen.verbose || gap.unread || group::is_excluded(gap));
    let cap = screen.cap(ROWS_SHOWN);
    for gap in shown.iter().take(cap) {
        let label = if gap.unread { (YELLOW, "not read: ") } else { (CYAN, "coverage: ") };
        screen.wrapped(&[label], PLAIN, &format!("{}: {}", short(&gap.file), gap.reason));
    }
    screen.rest("coverage: ", shown.len(), cap);
    let text = match folded.as_slice() {
        [] => return,
        [gap] => format!("{}: {}", short(&gap.file), gap.reason),
        _ => format!("{} on how deeply files were read (--verbose shows all)", count(folded.len(), "note")),
    };
    screen.wrapped(&[(CYAN, "coverage: ")], DIM, &text);
}

fn engines(screen: &mut Screen, audit: &Audit) {
    for engine in &audit.engines {
        screen.gap();
        let style = if engine.status == EngineStatus::Failed { RED } else { DIM };
        screen.line(&[(BOLD, &short(&engine.title)), (style, &format!(" ({})", engine_status(engine.status)))]);
        screen.wrapped(&[(PLAIN, "  ")], PLAIN, &engine.summary);
        let cap = screen.cap(ROWS_SHOWN);
        for (label, value) in engine.details.iter().take(cap) {
            screen.wrapped(&[(CYAN, &format!("  {}: ", clip(label, 40)))], PLAIN, value);
        }
        screen.rest("  ", engine.details.len(), cap);
        for finding in group::gravest_first(&engine.advisory).into_iter().take(cap) {
            screen.wrapped(&[(CYAN, "  advisory: ")], PLAIN, &format!("{}: {}", in_short(finding), finding.message));
        }
        screen.rest("  ", engine.advisory.len(), cap);
    }
}
