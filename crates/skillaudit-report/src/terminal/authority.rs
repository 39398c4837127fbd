//! The authority sheet: a few lines in a report, or in full with its places.

use skillaudit_model::{Audit, Authority, DataFlow};
use unicode_width::UnicodeWidthStr;

use super::screen::{BOLD, CYAN, DIM, PLAIN, Screen};
use crate::Options;
use crate::group::distinct_flows;
use crate::sheet::{self, Row, Section};
use crate::text::{NAME, clip, one_line, place, short};

const VALUES_SHOWN: usize = 8;
const MINOR_VALUES_SHOWN: usize = 3;
const FLOWS_SHOWN: usize = 4;

/// Everything that a skill can do, each with its places.
pub fn authority_sheet(audit: &Audit, options: &Options) -> String {
    let mut screen = Screen::new(options);
    screen.line(&[(BOLD, &short(&audit.name)), (DIM, &format!("  {}", short(&audit.path)))]);
    if audit.error.is_some() {
        screen.wrapped(&[(PLAIN, "  ")], PLAIN, &audit.summary);
    } else if is_empty(&audit.authority) {
        screen.line(&[(PLAIN, "  No host, secret, file, program or package was found in use.")]);
    }
    full(&mut screen, audit);
    super::coverage(&mut screen, audit);
    screen.take()
}

fn is_empty(authority: &Authority) -> bool {
    authority.flows.is_empty()
        && authority.actions.is_empty()
        && authority.sections().iter().all(|(_, powers)| powers.is_empty())
}

fn label(name: &str) -> String {
    format!("  {name:<11}")
}

fn arrow(flow: &DataFlow) -> String {
    format!("{} → {}", clip(&flow.source, 80), clip(&flow.destination, 80))
}

/// One paragraph for each kind of power. Of the minor sections, only the addresses and the examples are named.
pub(super) fn brief(screen: &mut Screen, audit: &Audit) {
    let (minor, major): (Vec<_>, Vec<_>) = sheet::sections(audit).into_iter().partition(|section| section.is_minor);
    for section in &major {
        screen.wrapped(&[(CYAN, &label(section.label))], PLAIN, &paragraph(section, VALUES_SHOWN));
    }
    let flows = distinct_flows(audit);
    for (index, flow) in flows.iter().take(FLOWS_SHOWN).enumerate() {
        screen.wrapped(&[(CYAN, &label(if index == 0 { "flows" } else { "" }))], PLAIN, &arrow(flow));
    }
    screen.rest(&label(""), flows.len(), FLOWS_SHOWN);
    for section in minor.iter().filter(|section| matches!(section.label, "examples" | "mentions")) {
        screen.wrapped(&[(DIM, &label(section.label))], DIM, &paragraph(section, MINOR_VALUES_SHOWN));
    }
}

fn paragraph(section: &Section<'_>, most: usize) -> String {
    let values: Vec<_> = section.rows.iter().take(most).map(|row| remarked(row, 60)).collect();
    let rest = section.rows.len().saturating_sub(most);
    values.join(", ") + &if rest > 0 { format!(" and {rest} more") } else { String::new() }
}

fn remarked(row: &Row<'_>, longest: usize) -> String {
    let value = clip(&row.value, longest);
    if row.remark.is_empty() { value.into_owned() } else { format!("{value} ({})", clip(&row.remark, 60)) }
}

/// One line for each power. Only a verbose report opens the folders that were folded.
pub(super) fn full(screen: &mut Screen, audit: &Audit) {
    let lines = |section: &Section<'_>| {
        let rows = section.rows.iter().flat_map(|row| match &row.inside[..] {
            inside @ [_, ..] if screen.verbose => inside,
            _ => std::slice::from_ref(row),
        });
        let places = |row: &Row<'_>| row.places.iter().map(|at| place(&at.file, at.line)).collect::<Vec<_>>();
        let lines = rows.map(|row| (one_line(&remarked(row, NAME)).into_owned(), places(row).join(", ")));
        (section.label, lines.collect::<Vec<_>>())
    };
    let all = sheet::sections(audit);
    let flows = audit.authority.flows.iter();
    let flows = flows.map(|flow| (short(&arrow(flow)), place(&flow.place.file, flow.place.line)));
    let mut sections: Vec<_> = all.iter().map(lines).collect();
    sections.insert(all.partition_point(|section| !section.is_minor), ("flows", flows.collect()));

    let widths = sections.iter().flat_map(|(_, rows)| rows).map(|(value, _)| value.width());
    let column = widths.filter(|width| *width <= screen.width / 2).max().unwrap_or(0);
    for (name, rows) in &sections {
        for (index, (value, places)) in rows.iter().enumerate() {
            let padding = " ".repeat(if places.is_empty() { 0 } else { column.saturating_sub(value.width()) + 2 });
            let label = label(if index == 0 { name } else { "" });
            screen.line(&[(CYAN, &label), (PLAIN, value), (PLAIN, &padding), (DIM, places)]);
        }
    }
}
