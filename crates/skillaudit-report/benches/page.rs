//! Times each format on an audit with 1,000 findings: `cargo bench -p skillaudit-report`.

#![allow(clippy::print_stdout, clippy::unwrap_used, reason = "a benchmark")]

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/it/fixtures.rs"]
mod fixtures;

use std::hint::black_box;
use std::time::Instant;

use skillaudit_report::{Format, Options, render};

const ROUNDS: usize = 21;

fn main() {
    let mut audit = fixtures::harmful();
    // A rule of its own gives each finding a whole card, which is the most work.
    audit.findings = vec![fixtures::theft(); 1000];
    for (index, finding) in audit.findings.iter_mut().enumerate() {
        finding.rule = format!("rule-{index}");
    }
    for format in Format::ALL {
        let round = |_| {
            let start = Instant::now();
            let bytes = black_box(render(format, black_box(&audit), &Options::default())).len();
            (start.elapsed(), bytes)
        };
        let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        rounds.sort();
        let (median, bytes) = rounds[ROUNDS / 2];
        println!("{format:<13}{:>7.1} ms {bytes:>9} bytes", median.as_secs_f64() * 1e3);
    }
}
