//! The terminal's view of what is installed: a row a skill.

use std::path::Path;

use anstyle::{AnsiColor, Style};
use skillaudit::installed::{Machine, Skill, across};
use skillaudit::paths;
use skillaudit_model::{Authority, Outcome};
use skillaudit_report::{Options, Totals, one_line};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const HEADINGS: [&str; 5] = ["AGENT", "SCOPE", "SKILL", "OUTCOME", "AUTHORITY"];
const OUTCOME: usize = 3;
const WIDEST_NAME: usize = 32;
const NARROWEST_AUTHORITY: usize = 40;

pub(crate) fn render(machine: &Machine, skills: &[Skill], options: &Options) -> String {
    if skills.is_empty() {
        return "No skills or plugins are installed.\n".to_owned();
    }
    let paint =
        |style: Style, text: &str| if options.color { format!("{style}{text}{style:#}") } else { text.to_owned() };
    let mut rows: Vec<([String; 5], Outcome)> =
        skills.iter().map(|skill| (cells(skill), skill.audit.outcome)).collect();
    rows.sort();
    let width =
        |column: usize| rows.iter().map(|(cells, _)| cells[column].width()).fold(HEADINGS[column].len(), usize::max);
    let widths = [0, 1, 2, 3].map(width);
    let room = options.width.saturating_sub(widths.iter().sum::<usize>() + 2 * widths.len()).max(NARROWEST_AUTHORITY);
    let line = |cells: &[String; 5], style: &dyn Fn(usize) -> Style| {
        let padded = |(column, width): (usize, &usize)| {
            paint(style(column), &cells[column]) + &" ".repeat(width + 2 - cells[column].width())
        };
        widths.iter().enumerate().map(padded).collect::<String>() + &paint(style(4), &cut(&cells[4], room)) + "\n"
    };

    let mut text = line(&HEADINGS.map(str::to_owned), &|_| Style::new().bold());
    for (cells, outcome) in &rows {
        text += &line(cells, &|column| if column == OUTCOME { style_of(*outcome) } else { Style::new() });
    }
    let shown = |skill: &Skill| one_line(&paths::shorten(Path::new(&skill.audit.path), &machine.project)).into_owned();
    let mut section = |heading: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            text += &format!("\n{}\n{}", paint(Style::new().bold(), heading), lines.concat());
        }
    };
    let troubled = skills.iter().filter(|skill| skill.audit.outcome != Outcome::Pass);
    section(
        "To look at",
        troubled.map(|skill| format!("  {}: {}\n", shown(skill), one_line(&skill.audit.summary))).collect(),
    );
    let findings = skills.iter().flat_map(|skill| skill.audit.findings.iter().map(move |finding| (skill, finding)));
    let together = findings.filter(|(_, finding)| across::RULES.iter().any(|rule| rule.id == finding.rule));
    section(
        "Across skills",
        together
            .map(|(skill, finding)| format!("  {}: {} ({})\n", shown(skill), one_line(&finding.message), finding.rule))
            .collect(),
    );
    let mut totals = Totals::default();
    skills.iter().for_each(|skill| totals.add(&skill.audit));
    format!("{text}\n{totals}\n")
}

fn cells(skill: &Skill) -> [String; 5] {
    let agents: Vec<_> = skill.agents().iter().map(|agent| agent.as_str()).collect();
    let mut scopes: Vec<_> = skill.installations.iter().map(|place| place.scope.as_str()).collect();
    scopes.sort_unstable();
    scopes.dedup();
    let audit = &skill.audit;
    let authority = if audit.error.is_some() { "unknown".to_owned() } else { brief(&audit.authority) };
    [
        agents.join(","),
        scopes.join(","),
        cut(&one_line(&audit.name), WIDEST_NAME),
        audit.outcome.as_str().to_owned(),
        authority,
    ]
}

/// Each kind of power with its first values.
fn brief(authority: &Authority) -> String {
    let sections = authority.sections().into_iter().filter(|(_, powers)| !powers.is_empty());
    let phrases: Vec<String> = sections
        .map(|(section, powers)| match powers {
            [one] => format!("{section} {}", one.value),
            [one, two] => format!("{section} {}, {}", one.value, two.value),
            _ => format!("{section} {} +{}", powers[0].value, powers.len() - 1),
        })
        .collect();
    if phrases.is_empty() { "none".to_owned() } else { one_line(&phrases.join("; ")).into_owned() }
}

fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

fn style_of(outcome: Outcome) -> Style {
    let colour = match outcome {
        Outcome::Pass => AnsiColor::Green,
        Outcome::Review => AnsiColor::Yellow,
        Outcome::Block | Outcome::Error => AnsiColor::BrightRed,
    };
    colour.on_default().bold()
}
