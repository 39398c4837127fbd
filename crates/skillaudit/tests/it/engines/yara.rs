use serde_json::json;

use super::{assert_fails, findings, harmless_skill, section, text, utf16, zip_of};

const RULE: &str = r#"rule Almanac {
  meta:
    description = "Mentions the almanac"
    severity = "critical"
  strings:
    $word = "almanac"
  condition:
    $word
}
"#;

#[test]
fn rules_match_files_archive_members_and_decoded_layers() {
    let sandbox = harmless_skill();
    sandbox.write("own.yar", RULE).write("tides/notes.md", "# Notes\n\nSee the almanac.\n");
    sandbox.write("tides/data.zip", zip_of(&[("list.txt", b"almanac")]));
    // The encoding of `echo almanac for the harbour master`.
    sandbox.write("tides/run.sh", "cd /\necho ZWNobyBhbG1hbmFjIGZvciB0aGUgaGFyYm91ciBtYXN0ZXI= | base64 -d | sh\n");
    let run = sandbox.scan(&["tides", "--yara", "own.yar"]);
    let audit = run.json();
    let found = findings(&audit, "yara");
    for (file, line, excerpt) in [
        ("notes.md", 3, "See the almanac."),
        ("data.zip!/list.txt", 1, "almanac"),
        ("run.sh", 2, "echo almanac for the harbour master"),
    ] {
        let finding = found.iter().find(|finding| finding["file"] == file).unwrap_or_else(|| panic!("{file}: {audit}"));
        assert_eq!((&finding["line"], text(&finding["excerpt"])), (&json!(line), excerpt));
        assert!(text(&finding["message"]).ends_with("Almanac: Mentions the almanac"));
    }
    assert_eq!(run.status, 1);
}

#[test]
fn a_match_deep_in_a_line_is_shown_and_a_further_one_is_a_new_finding() {
    let sandbox = harmless_skill();
    let finding = |notes: &str| {
        sandbox.write("own.yar", RULE).write("tides/notes.md", notes);
        findings(&sandbox.scan(&["tides", "--yara", "own.yar"]).json(), "yara")[0].clone()
    };
    let line = format!("{}See the almanac.\n", "Höga vågor. ".repeat(100));
    let first = finding(&line);
    assert!(text(&first["excerpt"]).ends_with("See the almanac."));
    assert_eq!(finding(&format!("# Notes\n\n{line}"))["fingerprint"], first["fingerprint"]);
    assert_ne!(finding(&format!("{line}Another almanac.\n"))["fingerprint"], first["fingerprint"]);
}

#[test]
fn a_rule_sees_a_secret_that_the_report_does_not_show() {
    let token = format!("ghp_{}", "Zq8Lm3Xv7Rt1Kp5Wn9Yb2Hd6Fs4Jc0Ga8Ue3");
    let sandbox = harmless_skill();
    sandbox.write("tides/run.sh", format!("export GITHUB_TOKEN={token}\n"));
    sandbox.write("own.yar", "rule Token { strings: $a = /ghp_\\w{36}/ condition: $a and extension == \".sh\" }");
    let run = sandbox.scan(&["tides", "--yara", "own.yar"]);
    assert_eq!(findings(&run.json(), "yara")[0]["severity"], "high");
    assert!(!run.stdout.contains(&token[8..]));
}

#[test]
fn a_folder_may_repeat_names_include_files_and_mix_encodings() {
    let sandbox = harmless_skill();
    sandbox.write("rules/a.yar", "include \"parts/b.inc\"\n").write("rules/parts/b.inc", RULE);
    sandbox.write("rules/more/c.yara", utf16(RULE)).write("rules/d.YAR", format!("\u{feff}{RULE}"));
    let run = sandbox.scan(&["tides", "--yara", "rules"]);
    assert_eq!(section(&run.json(), "yara")["summary"], "0 matches from 3 rules over 1 file and 0 decoded layers.");
    assert_eq!(run.status, 0);
}

#[test]
fn bad_rules_are_named_with_their_line() {
    let sandbox = harmless_skill();
    let bad = "rule A {\n  condition:\n    $missing\n}\n";
    sandbox.write("bad.yar", bad).write("wide.yar", utf16(bad)).write("empty.yar", "");
    for (rules, cause) in [
        ("bad.yar", "bad.yar:3:5"),
        ("wide.yar", "wide.yar:3:5"),
        ("empty.yar", "no rule"),
        ("absent.yar", "read absent.yar"),
        ("tides", "no .yar or .yara file"),
    ] {
        assert_fails(&sandbox.scan(&["tides", "--yara", rules]), "yara", cause);
    }
}
