//! Pins the line, severity and message that each rule gives its examples. `UPDATE_SNAPSHOTS=1` rewrites them.

use std::fmt::Write;
use std::path::Path;

use crate::rules::{Rule, all};
use crate::{Options, Source};

fn snapshot(rule: &Rule) -> String {
    let mut text = String::new();
    for (list, examples) in [("fires", rule.fires), ("quiet", rule.quiet)] {
        for (index, example) in examples.iter().enumerate() {
            let audit = crate::audit(&Source::from_files("sample", example.files()), &Options::default());
            writeln!(text, "{list} {index}: {:?}", audit.outcome).unwrap();
            for finding in audit.findings.iter().filter(|finding| finding.rule == rule.id) {
                let (severity, grade) = (finding.severity.as_str(), finding.grade.unwrap().as_str());
                let mitigations: String =
                    finding.mitigations.iter().map(|it| format!(" [{}]", it.kind.label())).collect();
                let place = format!("{}:{}", finding.file.escape_debug(), finding.line);
                writeln!(text, "  {place} {severity}, {grade}{mitigations}: {}", finding.message).unwrap();
            }
        }
    }
    text
}

#[test]
fn every_rule_matches_its_snapshot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots");
    let mut faults = String::new();
    for rule in all() {
        let (path, now) = (folder.join(rule.id).with_extension("txt"), snapshot(rule));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(&path, &now).unwrap();
        }
        let pinned = std::fs::read_to_string(&path).unwrap_or_default();
        if pinned != now {
            write!(faults, "\n{} was:\n{pinned}and is:\n{now}", rule.id).unwrap();
        }
    }
    assert!(faults.is_empty(), "{faults}\nIf that is meant, run again with UPDATE_SNAPSHOTS=1.");
}
