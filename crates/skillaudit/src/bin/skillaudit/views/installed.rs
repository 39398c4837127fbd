//! The terminal's view of what is installed: a row for each thing, then what needs more than a row.

use std::path::Path;

use anstyle::{AnsiColor, Style};
use skillaudit::installed::{Machine, Skill, across};
use skillaudit::paths;
use skillaudit_model::{Audit, Authority, ComponentKind, Outcome, Server};
use skillaudit_report::{Options, Totals, one_line, signature_line};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const HEADINGS: [&str; 6] = ["AGENT", "SCOPE", "KIND", "NAME", "OUTCOME", "AUTHORITY"];
const OUTCOME: usize = 4;
const AUTHORITY: usize = 5;
const AGENTS_NAMED: usize = 3;
const WIDEST_NAME: usize = 32;
const NARROWEST_AUTHORITY: usize = 40;

type Lines = fn(&Audit) -> Vec<String>;
const SECTIONS: [(&str, Lines); 5] = [
    ("MCP servers", |audit| audit.component.iter().flat_map(|it| &it.servers).map(server).collect()),
    ("Hooks", |audit| audit.component.iter().flat_map(|it| it.hooks.clone()).collect()),
    ("Allowed without asking", |audit| {
        let lists = audit.component.iter().map(|it| &it.permissions).filter(|rules| !rules.is_empty());
        lists.map(|rules| rules.join(", ")).collect()
    }),
    ("Not followed", |audit| {
        let is_settings = audit.component.as_ref().is_some_and(|it| it.kind == ComponentKind::Settings);
        audit.coverage.gaps.iter().filter(|gap| is_settings && !gap.unread).map(|gap| gap.reason.clone()).collect()
    }),
    ("Origins", origin),
];

pub(crate) fn render(machine: &Machine, skills: &[Skill], options: &Options) -> String {
    if skills.is_empty() {
        return "No skills or plugins are installed.\n".to_owned();
    }
    let paint =
        |style: Style, text: &str| if options.color { format!("{style}{text}{style:#}") } else { text.to_owned() };
    let mut rows: Vec<([String; 6], Outcome)> =
        skills.iter().map(|skill| (cells(skill), skill.audit.outcome)).collect();
    rows.sort();
    let width =
        |column: usize| rows.iter().map(|(cells, _)| cells[column].width()).fold(HEADINGS[column].len(), usize::max);
    let widths = [0, 1, 2, 3, 4].map(width);
    let room = options.width.saturating_sub(widths.iter().sum::<usize>() + 2 * widths.len()).max(NARROWEST_AUTHORITY);
    let line = |cells: &[String; 6], style: &dyn Fn(usize) -> Style| {
        let padded = |(column, width): (usize, &usize)| {
            paint(style(column), &cells[column]) + &" ".repeat(width + 2 - cells[column].width())
        };
        widths.iter().enumerate().map(padded).collect::<String>()
            + &paint(style(AUTHORITY), &cut(&cells[AUTHORITY], room))
            + "\n"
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
    for (heading, lines_of) in SECTIONS {
        let group = |skill: &Skill| {
            let lines: String = lines_of(&skill.audit).iter().map(|line| format!("    {}\n", one_line(line))).collect();
            (!lines.is_empty()).then(|| format!("  {}\n{lines}", shown(skill)))
        };
        section(heading, skills.iter().filter_map(group).collect());
    }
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
    let noun = if skills.iter().any(|skill| skill.is_configuration) { "component" } else { "skill" };
    format!("{text}\n{}\n", totals.to_string().replacen("skill", noun, 1))
}

fn server(server: &Server) -> String {
    let secrets = (!server.secrets.is_empty()).then(|| server.secrets.join(", "));
    let parts =
        [("runs", &server.command), ("package", &server.package), ("at", &server.address), ("secrets", &secrets)];
    let parts: Vec<_> =
        parts.iter().filter_map(|(label, value)| Some(format!("{label} {}", value.as_ref()?))).collect();
    format!("{}: {}", server.name, parts.join("; "))
}

fn origin(audit: &Audit) -> Vec<String> {
    let recorded = audit.component.iter().flat_map(|it| &it.origin).map(|origin| match &origin.version {
        Some(version) => format!("{} at {version}", origin.source),
        None => origin.source.clone(),
    });
    recorded.chain(audit.signature.iter().map(signature_line)).collect()
}

fn cells(skill: &Skill) -> [String; 6] {
    let mut agents: Vec<_> = skill.agents().iter().map(|agent| agent.as_str().to_owned()).collect();
    if agents.len() > AGENTS_NAMED {
        let others = agents.drain(AGENTS_NAMED - 1..).count();
        agents.push(format!("+{others}"));
    }
    let mut scopes: Vec<_> = skill.installations.iter().map(|place| place.scope.as_str()).collect();
    scopes.sort_unstable();
    scopes.dedup();
    let audit = &skill.audit;
    let authority = if audit.error.is_some() { "unknown".to_owned() } else { brief(&audit.authority) };
    [
        agents.join(","),
        scopes.join(","),
        skill.kind().map_or("-", ComponentKind::as_str).to_owned(),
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
