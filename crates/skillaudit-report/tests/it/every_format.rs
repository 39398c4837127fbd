use std::io::{self, Write};

use skillaudit_model::{Audit, ModelOverview, Unjudged, printable};
use skillaudit_report::{Format, Options, Writer, authority_sheet, render};

use crate::fixtures::{detailed, flooded, harmful, honest, hostile_runs, qualified, report, report_with, verbose};

fn assert_inert(text: &str, what: &str) {
    assert!(printable(text) == text, "{what} has a control character");
    for line in text.lines() {
        assert!(!line.trim_start().starts_with("::"), "{what} has a workflow command: {line}");
        assert!(!line.contains("##[") && !line.contains("##vso["), "{what} has a log command: {line}");
    }
}

#[test]
fn hostile_text_cannot_drive_a_terminal_or_a_ci_log() {
    for audits in hostile_runs() {
        for format in Format::ALL {
            assert_inert(&report(format, &audits), format.as_str());
        }
        for format in [Format::Terminal, Format::Markdown] {
            assert_inert(&report_with(format, &audits, &verbose()), format.as_str());
        }
        assert_inert(&authority_sheet(&audits[0], &Options::default()), "the authority sheet");
    }
}

#[test]
fn suppressions_exclusions_and_engines_are_always_shown() {
    for format in Format::ALL {
        let text = report(format, &[qualified()]);
        for expected in ["Reviewed last spring", "vendor", "It found little.", "4321", "model-advice"] {
            assert!(text.contains(expected), "{format} lacks {expected}");
        }
    }
}

#[test]
fn a_finding_shows_its_grade_intent_and_mitigations() {
    for format in [Format::Terminal, Format::Markdown, Format::Html, Format::Sarif] {
        let text = report(format, &[detailed()]);
        for expected in ["anchored", "kept from the user", "lowered from critical", "stated purpose", "docs/why.md:77"]
        {
            assert!(text.contains(expected), "{format} lacks {expected}: {text}");
        }
    }
}

#[test]
fn a_models_overview_comes_first_and_its_words_are_marked() {
    let mut audit = harmful();
    audit.model_overview = Some(ModelOverview::new("Overviewed", "Advised"));
    let finding = &mut audit.findings[0];
    (finding.model_note, finding.model_route) = (Some("Analysed".into()), Some("Routed".into()));
    finding.model_impact = Some("Weighed".into());
    for format in [Format::Terminal, Format::Markdown, Format::Html] {
        let text = report(format, &[audit.clone()]);
        let order = ["model's words", "Overviewed", "Advised", "Do not install it", "Analysed", "Routed", "Weighed"];
        let places = order.map(|words| text.find(words).unwrap_or_else(|| panic!("{format} lacks {words}: {text}")));
        assert!(places.is_sorted(), "{format}: {places:?}");
    }
}

#[test]
fn a_dispute_shows_even_on_a_repeat_and_in_a_batch() {
    let mut audit = harmful();
    audit.findings.push(audit.findings[0].clone());
    audit.findings.last_mut().unwrap().disputed = Some("Misread".into());
    for format in [Format::Terminal, Format::Markdown, Format::Html, Format::Sarif, Format::Json] {
        let text = report(format, &[audit.clone()]);
        assert!(text.contains("Misread") && text.to_lowercase().contains("disputed"), "{format}: {text}");
    }
    assert!(report(Format::Terminal, &[honest(), audit]).contains("1 finding disputed"));
}

#[test]
fn what_rules_cannot_judge_is_said() {
    let mut audit = honest();
    audit.unjudged = Some(Unjudged::new("Unsettled", true));
    for format in [Format::Terminal, Format::Markdown, Format::Html] {
        assert!(report(format, &[audit.clone()]).contains("Unsettled"), "{format}");
    }
    assert!(report(Format::Terminal, &[honest(), audit]).contains("review of 1 skill"));
    assert!(!report(Format::Terminal, &[honest(), honest()]).contains("--llm"));
}

#[test]
fn the_sheet_shows_verbs_classes_and_mentions_and_folds_folders() {
    for format in [Format::Terminal, Format::Markdown, Format::Html] {
        let text = report(format, &[detailed()]);
        for expected in ["estroys", "kubectl delete", "SSH, implied", "manual.example", "forecast.example", "12 paths"]
        {
            assert!(text.contains(expected), "{format} lacks {expected}: {text}");
        }
        assert_eq!(text.contains("notes/11.txt"), format == Format::Html, "{format}");
    }
    assert!(report_with(Format::Terminal, &[detailed()], &verbose()).contains("notes/11.txt"));
}

#[test]
fn a_batch_names_a_skill_that_passed_only_with_help() {
    for format in [Format::Terminal, Format::Markdown, Format::Html] {
        let text = report(format, &[honest(), qualified()]);
        for expected in ["skills/qualified", "1 finding suppressed", "1 path excluded", "llm ran on 1"] {
            assert!(text.contains(expected), "{format} lacks {expected}");
        }
    }
}

#[test]
fn a_flood_never_hides_the_gravest_finding() {
    let audits = [flooded(3000)];
    for format in Format::ALL {
        assert!(report(format, &audits).contains("requests.post(URL, data=key)"), "{format}");
    }
}

#[test]
fn a_failure_gives_its_cause_alone_or_in_a_batch() {
    let failed = Audit::failed("gone", "no such folder");
    for format in Format::ALL {
        assert!(render(format, &failed, &Options::default()).contains("no such folder"), "{format}");
        assert!(report(format, &[honest(), failed.clone()]).contains("no such folder"), "{format}");
    }
}

#[test]
fn a_writer_with_one_audit_gives_what_render_gives() {
    for format in Format::ALL {
        assert_eq!(report(format, &[harmful()]), render(format, &harmful(), &Options::default()), "{format}");
    }
}

#[test]
fn formats_are_named_and_parsed_alike() {
    for format in Format::ALL {
        assert_eq!(format.to_string().parse(), Ok(format));
    }
    assert!("xml".parse::<Format>().unwrap_err().to_string().contains("terminal, json, jsonl"));
}

#[test]
fn a_batch_is_written_as_it_arrives() {
    struct Closed;
    impl Write for Closed {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::BrokenPipe.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    // Markdown alone waits for the end, to put its totals first; what it keeps is bounded.
    for format in Format::ALL.into_iter().filter(|format| *format != Format::Markdown) {
        let mut writer = Writer::begin(format, Closed, &Options::default()).unwrap();
        let written = writer.audit(&harmful()).and_then(|()| writer.audit(&harmful()));
        assert_eq!(written.unwrap_err().kind(), io::ErrorKind::BrokenPipe, "{format}");
    }
}
