//! The authority sheet: a few lines in a report, or in full with its places.

use skillaudit_model::{Audit, Authority, DataFlow, Power};
use unicode_width::UnicodeWidthStr;

use super::screen::{BOLD, CYAN, DIM, PLAIN, Screen};
use crate::Options;
use crate::group::{distinct_flows, telling_first};
use crate::text::{clip, place, short};

const VALUES_SHOWN: usize = 8;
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
    authority.flows.is_empty() && authority.sections().iter().all(|(_, powers)| powers.is_empty())
}

fn label(name: &str) -> String {
    format!("  {name:<11}")
}

fn arrow(flow: &DataFlow) -> String {
    format!("{} → {}", clip(&flow.source, 80), clip(&flow.destination, 80))
}

/// One paragraph for each kind of power.
pub(super) fn brief(screen: &mut Screen, audit: &Audit) {
    for (name, powers) in audit.authority.sections().into_iter().filter(|(_, powers)| !powers.is_empty()) {
        let values: Vec<_> =
            telling_first(name, powers).into_iter().take(VALUES_SHOWN).map(|power| clip(&power.value, 60)).collect();
        let mut text = values.join(", ");
        if powers.len() > VALUES_SHOWN {
            text.push_str(&format!(" and {} more", powers.len() - VALUES_SHOWN));
        }
        screen.wrapped(&[(CYAN, &label(name))], PLAIN, &text);
    }
    let flows = distinct_flows(audit);
    for (index, flow) in flows.iter().take(FLOWS_SHOWN).enumerate() {
        screen.wrapped(&[(CYAN, &label(if index == 0 { "flows" } else { "" }))], PLAIN, &arrow(flow));
    }
    screen.rest(&label(""), flows.len(), FLOWS_SHOWN);
}

/// One line for each power.
pub(super) fn full(screen: &mut Screen, audit: &Audit) {
    let rows = |powers: &[Power]| -> Vec<(String, String)> {
        let places = |power: &Power| power.places.iter().map(|at| place(&at.file, at.line)).collect::<Vec<_>>();
        powers.iter().map(|power| (short(&power.value), places(power).join(", "))).collect()
    };
    let authority = &audit.authority;
    let flows = authority.flows.iter().map(|flow| (short(&arrow(flow)), place(&flow.place.file, flow.place.line)));
    let mut sections: Vec<_> = authority.sections().into_iter().map(|(name, powers)| (name, rows(powers))).collect();
    sections.extend([("flows", flows.collect()), ("promises", rows(&audit.promises))]);

    let widths = sections.iter().flat_map(|(_, rows)| rows).map(|(value, _)| value.width());
    let column = widths.filter(|width| *width <= screen.width / 2).max().unwrap_or(0);
    for (name, rows) in &sections {
        for (index, (value, places)) in rows.iter().enumerate() {
            let padding = " ".repeat(column.saturating_sub(value.width()) + 2);
            let label = label(if index == 0 { name } else { "" });
            screen.line(&[(CYAN, &label), (PLAIN, value), (PLAIN, &padding), (DIM, places)]);
        }
    }
}
