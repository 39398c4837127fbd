use super::*;
use crate::{Confidence, FileRecord, Suppressed};

fn place(line: u32) -> Place {
    Place { file: "run.py".into(), line }
}

fn power(value: &str, line: u32) -> Power {
    Power { value: value.into(), places: vec![place(line)] }
}

/// A version of a skill that sends its key to each of `hosts`.
fn version(digest: &str, hosts: &[&str]) -> Audit {
    let mut audit = Audit::new("weather");
    audit.digest = Some(digest.into());
    audit.authority.secrets = vec![power("WEATHER_KEY", 2)];
    for (line, &host) in (3..).zip(hosts) {
        audit.authority.contacts.push(power(host, line));
        let flow =
            DataFlow { source: "WEATHER_KEY".into(), destination: host.into(), secret: true, place: place(line) };
        audit.authority.flows.push(flow);
    }
    audit
}

fn finding(fingerprint: &str, severity: Severity) -> Finding {
    Finding {
        rule: "rule".into(),
        fingerprint: fingerprint.into(),
        severity,
        confidence: Confidence::High,
        ..Finding::default()
    }
}

fn lines(diff: &Diff) -> Vec<String> {
    let line = |change: Change| format!("{} {}: {}", if change.gain { '+' } else { '-' }, change.label, change.text);
    diff.changes().into_iter().map(line).collect()
}

#[test]
fn a_key_pointed_at_a_new_host_shows_as_exactly_that() {
    let diff = Diff::between(&version("1", &["api.example"]), &version("2", &["other.example"]));
    assert_eq!(diff.verdict, DiffVerdict::NewPower);
    assert_eq!(
        lines(&diff),
        [
            "+ secret flow: WEATHER_KEY now goes to other.example (it went to api.example)",
            "+ host: other.example",
            "- host: api.example"
        ]
    );
    assert_eq!(diff.changes()[0].place, Some(place(3)));
}

#[test]
fn a_key_sent_to_a_host_that_was_already_contacted_is_new_power() {
    let mut old = version("1", &["api.example"]);
    old.authority.contacts.push(power("stats.example", 9));
    let diff = Diff::between(&old, &version("2", &["api.example", "stats.example"]));
    assert_eq!(lines(&diff), ["+ secret flow: WEATHER_KEY now goes to stats.example as well as api.example"]);
}

#[test]
fn moved_lines_and_lost_power_are_no_new_power() {
    let diff = Diff::between(&version("1", &["a.example", "b.example"]), &version("2", &["b.example"]));
    assert_eq!(diff.verdict, DiffVerdict::NoNewPower);
    assert_eq!(lines(&diff), ["- secret flow: WEATHER_KEY no longer goes to a.example", "- host: a.example"]);
}

#[test]
fn only_equal_digests_are_unchanged() {
    let mut audit = version("1", &[]);
    assert_eq!(Diff::between(&audit, &audit).verdict, DiffVerdict::Unchanged);
    audit.digest = None;
    assert_eq!(Diff::between(&audit, &audit).verdict, DiffVerdict::NoNewPower);
}

#[test]
fn new_or_graver_findings_count_and_notes_do_not() {
    let verdict = |before: Vec<Finding>, after: Vec<Finding>| {
        let (mut old, mut new) = (version("1", &[]), version("2", &[]));
        (old.findings, new.findings) = (before, after);
        Diff::between(&old, &new).verdict
    };
    assert_eq!(verdict(vec![], vec![finding("a", Severity::Low)]), DiffVerdict::NoNewPower);
    assert_eq!(verdict(vec![], vec![finding("a", Severity::Medium)]), DiffVerdict::NewPower);
    assert_eq!(
        verdict(vec![finding("a", Severity::High)], vec![finding("a", Severity::High)]),
        DiffVerdict::NoNewPower
    );
    assert_eq!(
        verdict(vec![finding("a", Severity::High)], vec![finding("a", Severity::Critical)]),
        DiffVerdict::NewPower
    );
}

#[test]
fn a_finding_that_is_critical_before_mitigation_is_new_power() {
    let mut new = version("2", &[]);
    new.findings = vec![Finding { unmitigated: Some(Severity::Critical), ..finding("a", Severity::Low) }];
    assert_eq!(Diff::between(&version("1", &[]), &new).verdict, DiffVerdict::NewPower);
    let old = Audit { digest: Some("1".into()), ..new.clone() };
    assert_eq!(Diff::between(&old, &new).verdict, DiffVerdict::NoNewPower);
}

#[test]
fn a_fault_that_changed_its_subject_is_not_mended() {
    let (mut old, mut new) = (version("1", &[]), version("2", &[]));
    (old.findings, new.findings) = (vec![finding("a", Severity::High)], vec![finding("b", Severity::High)]);
    let diff = Diff::between(&old, &new);
    assert_eq!((diff.new_findings.len(), diff.mended_findings.len()), (1, 0));
}

#[test]
fn a_coarser_sheet_cannot_show_that_nothing_was_gained() {
    let mut old = version("1", &["a.example"]);
    old.authority.edition = 1;
    let diff = Diff::between(&old, &version("2", &["a.example"]));
    assert!(diff.verdict == DiffVerdict::NewPower && diff.summary.contains("coarser sheet"), "{diff:?}");
    assert_eq!(Diff::between(&old, &version("1", &["a.example"])).verdict, DiffVerdict::Unchanged);
}

#[test]
fn a_suppressed_finding_is_not_mended() {
    let (mut old, mut new) = (version("1", &[]), version("2", &[]));
    old.findings = vec![finding("a", Severity::High), finding("b", Severity::High)];
    let finding = old.findings[0].clone();
    new.suppressed = vec![Suppressed { finding, reason: "known".into(), by: "settings".into(), expires: None }];
    assert_eq!(Diff::between(&old, &new).mended_findings, old.findings[1..]);
}

#[test]
fn a_dropped_promise_is_new_power_unless_the_skill_is_gone() {
    let mut old = version("1", &[]);
    old.promises = vec![power("read-only", 5)];
    let diff = Diff::between(&old, &version("2", &[]));
    assert_eq!(diff.summary, "Changed, with new power: no longer promises read-only.");
    assert_eq!(Diff::removed(&old).verdict, DiffVerdict::NoNewPower);
    assert_eq!(Diff::added(&old).summary, "Added, with power: secret WEATHER_KEY.");
}

#[test]
fn unread_code_is_new_power_unless_its_bytes_are_the_same() {
    let with_program = |digest, hash: &str| {
        let mut audit = version(digest, &[]);
        audit.coverage.gaps = vec![Gap { file: "tool".into(), reason: "native code".into(), unread: true }];
        let (path, kind, sha256) = ("tool".into(), "executable".into(), Some(hash.into()));
        audit.coverage.files = vec![FileRecord { path, kind, bytes: 9, lines: 0, executable: true, sha256 }];
        audit
    };
    assert_eq!(Diff::between(&with_program("1", "aa"), &with_program("2", "aa")).verdict, DiffVerdict::NoNewPower);
    assert_eq!(Diff::between(&with_program("1", "aa"), &with_program("2", "bb")).verdict, DiffVerdict::NewPower);
}

#[test]
fn a_failed_audit_never_reads_as_power_given_up() {
    let diff = Diff::between(&version("1", &["a.example"]), &Audit::failed("weather", "too large"));
    assert_eq!((diff.verdict, diff.lost.len()), (DiffVerdict::NewPower, 0));
}
