use skillaudit_model::{Audit, EngineStatus};
use skillaudit_report::Format;
use skillaudit_report::html::{self, Frame, Site};

use crate::fixtures::{engine, flooded, harmful, honest, hostile_texts, qualified, report};

fn page(audit: Audit) -> String {
    report(Format::Html, &[audit])
}

/// The mark of the checklist's row with this name.
fn mark<'a>(page: &'a str, name: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("{name}</b> <em>")).unwrap();
    rest.split_once('<').unwrap().0
}

#[test]
fn the_page_tells_the_whole_story() {
    let page = page(harmful());
    let expected = [
        "<title>Block: notes · skillaudit</title>",
        "1.2.0",
        "4 Mar 2026, 05:06 UTC",
        "It sends <code>~/.ssh/id_rsa</code> to drop.example.",
        "Do not install it.",
        "Data exfiltration · high confidence",
        "scripts/sync.py:12",
        "<mark>requests.post(URL, data=key)</mark>",
        "Attack path",
        "Whoever runs that host can sign in as you.",
        "<li>Replace the key.</li>",
        "Also in 1 other place",
        "class=\"node flagged\"",
        "Every file was read in full.",
    ];
    for expected in expected {
        assert!(page.contains(expected), "{expected}");
    }
}

#[test]
fn the_checklist_tells_flags_from_notes_and_suppressions() {
    let harmful = page(harmful());
    assert_eq!(mark(&harmful, "T04 Embedded Malicious Code"), "flagged");
    assert_eq!(mark(&harmful, "Taint Tracking"), "flagged");
    assert_eq!(mark(&harmful, "T08 Insecure Dependencies"), "note");
    assert_eq!(mark(&harmful, "T06 System Persistence"), "clear");
    assert_eq!(mark(&page(qualified()), "T04 Embedded Malicious Code"), "suppressed");
}

#[test]
fn nothing_is_clear_in_a_skill_that_was_not_all_read() {
    let mut audit = harmful();
    audit.coverage.complete = false;
    let page = page(audit);
    assert_eq!(mark(&page, "T04 Embedded Malicious Code"), "flagged");
    assert!(!page.contains("<em>clear</em>") && page.contains("<em>not checked</em>"));
}

#[test]
fn a_pattern_that_needs_an_engine_waits_for_it() {
    for (status, checked) in [(None, false), (Some(EngineStatus::Failed), false), (Some(EngineStatus::Ran), true)] {
        let mut audit = honest();
        audit.engines.extend(status.map(|status| engine("osv", status)));
        assert_eq!(!page(audit).contains("known vulnerabilities (needs osv)"), checked);
    }
}

#[test]
fn a_thousand_findings_are_all_there() {
    assert_eq!(page(flooded(1000)).matches("<figure class=\"source\">").count(), 1000);
}

#[test]
fn a_site_gives_each_skill_a_safe_file_name_of_its_own() {
    let mut site = Site::default();
    let mut paths = hostile_texts();
    paths.extend(["a/index", "b/index", "B/index", "../..", "nul", "技能"].map(str::to_owned));
    let mut names: Vec<_> = paths.iter().map(|path| site.page(&Audit::failed(path, "cause")).0).collect();
    let index = site.index();
    for name in &names {
        let stem = name.strip_suffix(".html").unwrap();
        assert!(stem.len() < 70 && stem.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')), "{name}");
        assert!(index.contains(&format!("href=\"{name}\"")));
    }
    names.sort();
    names.dedup();
    assert_eq!(names.len(), paths.len());
}

#[test]
fn a_service_can_add_its_own_parts() {
    let frame = Frame { nav: "<a href=\"/\">Home</a>".into(), aside: "<p>Versions</p>".into(), ..Frame::default() };
    let page = html::page(&honest(), &frame);
    assert!(page.contains(&frame.nav) && page.contains(&frame.aside));
    assert!(page.contains(&format!("<style>{}</style>", html::STYLESHEET)));
    let other = html::layout("<i>", "<h1>Search</h1>", &frame);
    assert!(other.contains("<h1>Search</h1>") && other.contains("<title>&#60;i&#62;"));
}
