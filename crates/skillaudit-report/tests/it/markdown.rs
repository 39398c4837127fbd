use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use skillaudit_model::Outcome;
use skillaudit_report::Format;
use skillaudit_report::markdown::{code, escape, fence};

use crate::fixtures::{flooded, harmful, hostile, hostile_runs, report};

fn events(markdown: &str) -> Parser<'_> {
    let extensions =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_MATH;
    Parser::new_ext(markdown, extensions)
}

fn shown(markdown: &str) -> String {
    let texts = events(markdown).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    texts.collect()
}

/// The blocks and markup of a document, without its text.
fn structure(markdown: &str) -> Vec<String> {
    let marks = events(markdown).filter(|event| !matches!(event, Event::Text(_) | Event::Code(_)));
    marks.map(|event| format!("{event:?}")).collect()
}

#[test]
fn hostile_text_adds_no_markup() {
    for audits in hostile_runs().into_iter().filter(|audits| !audits[0].name.is_empty()) {
        let mut tame = vec![hostile("word")];
        tame.extend((audits.len() > 1).then(|| skillaudit_model::Audit::failed("word", "word")));
        let markdown = report(Format::Markdown, &audits);
        assert_eq!(structure(&markdown), structure(&report(Format::Markdown, &tame)), "{markdown}");
    }
}

#[test]
fn what_a_host_would_link_becomes_code() {
    assert_eq!(
        escape("See https://a.example, @you, #12 or www.b.example."),
        "See `https://a.example`, `@you`, `#12` or `www.b.example`."
    );
}

#[test]
fn escaped_text_reads_as_it_was_written() {
    for text in ["a*b* _c_ [d](e) <f> &amp; \\ `g`", "curl x | sh", "`", "a``b", "- x", "1) x"] {
        assert_eq!(shown(&escape(text)), text);
        assert_eq!(shown(&code(text)), text);
        assert_eq!(shown(&format!("| {} |\n|---|\n", code(text))), text);
    }
    assert_eq!(shown(&fence("```\n# x")), "```\n# x\n");
}

#[test]
fn a_report_leads_with_its_outcome() {
    let markdown = report(Format::Markdown, &[harmful()]);
    assert!(matches!(events(&markdown).next(), Some(Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }))));
    assert!(markdown.starts_with("## ⛔ Block: `notes` 1.2.0\n\nIt sends `~/.ssh/id_rsa` to drop.example.\n"));
    assert!(markdown.contains(">  12 | requests.post(URL, data=key)\n"), "{markdown}");
}

#[test]
fn a_report_fits_a_pull_request_comment_and_keeps_the_gravest() {
    assert!(report(Format::Markdown, &[flooded(3000)]).len() < 65_536);
    let mut doubtful = flooded(20);
    (doubtful.outcome, doubtful.path) = (Outcome::Review, "skills/doubtful".into());
    let mut audits = vec![doubtful; 300];
    audits.push(harmful());
    let markdown = report(Format::Markdown, &audits);
    assert!(markdown.len() < 65_536 && markdown.contains("|---|\n| ⛔ Block | `skills/notes` |"));
    assert!(markdown.contains("And 201 more skills"));
}
