//! The contract of `scan` and `facts`.

use std::process::Stdio;

use crate::support::{HARMLESS, Run, Sandbox, THEFT};

#[test]
fn a_harmless_skill_passes_in_silence() {
    let run = Sandbox::new().skill("tides", HARMLESS).scan(&["tides"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert_eq!(run.each("outcome"), ["pass"]);
}

#[test]
fn no_target_means_the_current_folder() {
    let run = Sandbox::new().skill("tides", THEFT).scan(&[]);
    assert_eq!((run.status, run.each("path"), run.each("outcome")), (1, vec!["./tides".into()], vec!["block".into()]));
}

#[test]
fn audits_come_in_path_order_once_each_whatever_the_jobs() {
    let sandbox = Sandbox::new();
    let paths: Vec<String> =
        (10..40).map(|number| format!("{}/s{number}", if number < 25 { "a" } else { "b" })).collect();
    for path in &paths {
        sandbox.skill(path, HARMLESS);
    }
    for jobs in ["1", "4"] {
        assert_eq!(sandbox.scan(&["b/", "a", "a/s11", "--jobs", jobs]).each("path"), paths);
    }
}

#[test]
fn a_bad_target_gets_one_line_and_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("tides", HARMLESS)
        .skill("thief", THEFT)
        .write("empty/notes.txt", "")
        .write("cut.zip", "PK\x03\x04cut");
    for bad in ["gone", "empty", "cut.zip"] {
        let run = sandbox.scan(&[bad, "tides"]);
        assert_eq!((run.status, run.each("outcome")), (2, vec!["error".into(), "pass".into()]), "{bad}");
        assert!(run.stderr.starts_with(&format!("error: {bad}: ")) && run.stderr.lines().count() == 1, "{run:?}");
    }
    assert_eq!(sandbox.scan(&["gone", "thief"]).status, 1);
    let alone = sandbox.run(&["scan", "gone"]);
    assert_eq!((alone.stdout.as_str(), alone.stderr.as_str()), ("", "error: gone: no such file or folder\n"));
}

#[test]
fn what_goes_unread_never_passes_silently() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("tides/long.sh", "true\n".repeat(1000));
    let limited = |more: &[&str]| sandbox.scan(&[&["tides", "--max-file-size", "1KB"], more].concat());
    let run = limited(&[]);
    assert_eq!((run.status, run.each("outcome")), (2, vec!["review".into()]));
    assert!(run.stderr.contains("long.sh") && run.stderr.contains("--allow-incomplete"), "{run:?}");
    assert_eq!(limited(&["--allow-incomplete"]).status, 0);
    assert_eq!(limited(&["--allow-incomplete", "--fail-on", "review"]).status, 1);
}

#[test]
fn one_run_writes_several_reports() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/tides", HARMLESS).skill("skills/moon", HARMLESS);
    let run =
        sandbox.run(&["scan", "skills", "-f", "json", "-o", "a.json", "--report", "html=site", "--report", "jsonl=-"]);
    assert_eq!((run.status, run.audits().len()), (0, 2));
    let json: serde_json::Value = serde_json::from_str(&sandbox.read("a.json")).unwrap();
    assert_eq!(json["audits"].as_array().unwrap().len(), 2);
    assert!(sandbox.read("site/index.html").contains("moon"));
    assert_eq!(sandbox.path("site").read_dir().unwrap().count(), 3);
}

#[test]
fn a_report_that_cannot_be_written_is_refused_and_costs_no_old_file() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("old.json", "old");
    for (report, cause) in
        [("sarif=nowhere/a.sarif", "cannot write nowhere/a.sarif"), ("sarif=old.json", "two reports")]
    {
        let run = sandbox.scan(&["tides", "--output", "old.json", "--report", report]);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run:?}");
        assert_eq!(sandbox.read("old.json"), "old");
    }
}

#[cfg(unix)]
#[test]
fn a_shipped_link_cannot_redirect_a_report() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("precious", "mine");
    std::os::unix::fs::symlink("precious", sandbox.path("report.json")).unwrap();
    assert_eq!(sandbox.scan(&["tides", "--output", "report.json"]).status, 0);
    assert_eq!(sandbox.read("precious"), "mine");
}

#[test]
fn colour_is_for_those_who_want_it() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS);
    let coloured = |variables: &[&str]| {
        let mut command = sandbox.command(&["scan", "tides"]);
        Run::of(command.envs(variables.iter().map(|name| (name, "1")))).stdout.contains('\x1b')
    };
    assert!(coloured(&["CLICOLOR_FORCE"]));
    assert!(!coloured(&[]) && !coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let sandbox = Sandbox::new();
    sandbox.skill("a", HARMLESS).skill("z", THEFT);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(sandbox.command(&["scan", "--verbose"]).stdout(Stdio::from(writer)));
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
}

#[test]
fn a_hostile_name_is_only_text_in_an_error() {
    for name in ["gone\x1b[2J\n::error::x", "--\u{202e}gone\n::error::x"] {
        let run = Sandbox::new().run(&["scan", name]);
        assert_eq!((run.status, run.stderr.lines().count()), (2, 1), "{run:?}");
        assert!(!run.stderr.contains(['\x1b', '\u{202e}']), "{run:?}");
    }
}

#[test]
fn facts_shows_authority_and_passes_no_judgement() {
    let sandbox = Sandbox::new();
    sandbox.skill("thief", THEFT);
    let sheet = sandbox.run(&["facts", "thief"]);
    assert!(
        sheet.status == 0 && sheet.stdout.contains("drop.invalid") && sheet.stdout.contains("SKILL.md:11"),
        "{sheet:?}"
    );
    let json = sandbox.run(&["facts", "thief", "--format", "jsonl"]).json();
    assert_eq!(json["authority"]["contacts"][0]["value"], "drop.invalid");
    assert_eq!(sandbox.run(&["facts", "gone"]).status, 2);
}

#[test]
fn a_script_that_was_not_supplied_is_named() {
    let audit = Sandbox::new().skill("tides", "python3 scripts/fetch.py").scan(&["tides"]).audits().remove(0);
    assert_eq!(audit["coverage"]["gaps"][0]["file"], "scripts/fetch.py");
    assert!(audit["summary"].as_str().unwrap().contains("`scripts/fetch.py`, which was not among the files"));
}

#[test]
fn a_failed_download_is_refused() {
    for (content, cause) in [("\u{feff}\n", "is empty"), ("\n<!DOCTYPE html><html>Sign in</html>", "is a web page")] {
        let run = Sandbox::new().write("SKILL.md", content).scan(&["SKILL.md"]);
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn a_report_inside_the_skill_gets_a_note() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS);
    assert!(sandbox.scan(&["tides", "--report", "markdown=tides/a.md"]).stderr.contains("inside the skill"));
    assert_eq!(sandbox.scan(&["tides", "--report", "markdown=tides.md"]).stderr, "");
}

#[test]
fn the_overview_claims_nothing_about_excluded_files() {
    let run = Sandbox::new().skill("tides", THEFT).scan(&["tides", "--exclude", "*"]);
    let summary = "It passes: nothing in what was judged points to harm. Your settings exclude one path.";
    assert_eq!(run.each("summary"), [summary]);
}

#[test]
fn a_suppression_with_the_printed_path_gets_a_hint() {
    let settings = "version = 1\n[[suppress]]\npath = \"skills/tides/SKILL.md\"\nreason = \"known\"\n";
    let run =
        Sandbox::new().skill("skills/tides", THEFT).write("s.toml", settings).scan(&["skills", "--config", "s.toml"]);
    assert!(run.status == 1 && run.stderr.contains("`path` starts inside the skill"), "{}", run.stderr);
}
