use std::fs;
use std::path::Path;

use crate::support::{HARMLESS, Sandbox};

#[test]
fn the_generated_pages_are_current() {
    for (page, args) in
        [("rules.md", &["rules", "--format", "markdown"][..]), ("crosswalk.md", &["rules", "--crosswalk"])]
    {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(page);
        let generated = Sandbox::new().run(args).stdout;
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &generated).unwrap();
        }
        let stored = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        assert!(
            stored == generated,
            "docs/{page} is stale: run `UPDATE_DOCS=1 cargo test -p skillaudit --test it manual`"
        );
    }
}

#[test]
fn the_list_and_the_json_name_the_same_rules() {
    let sandbox = Sandbox::new();
    let (list, json) = (sandbox.run(&["rules"]).stdout, sandbox.run(&["rules", "--format", "json"]).json());
    let rules = json.as_array().unwrap();
    assert!(rules.iter().all(|rule| list.contains(&format!("  {} ", rule["id"].as_str().unwrap()))));
    assert!(list.contains(&format!("\n{} rules.", rules.len())));
}

#[test]
fn a_rule_is_explained_by_any_of_its_names() {
    for name in
        ["hardcoded-secret", "SECRET_AWS_KEY", "cisco:secret_aws_key", "CWE-798", "suspicious.exposed_secret_literal"]
    {
        let run = Sandbox::new().run(&["explain", name]);
        assert!(
            run.stdout.contains("hardcoded-secret: Ships a secret") && run.stdout.contains("Revoke the secret."),
            "{run:?}"
        );
        assert_eq!(run.status, 0);
    }
    assert!(Sandbox::new().run(&["explain", "SC5"]).stdout.contains("No rule reports it. Age is no fault"));
}

#[test]
fn a_typo_gets_the_nearest_name() {
    let run = Sandbox::new().run(&["explain", "hardcoded-secrte"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("did you mean `hardcoded-secret`?"), "{run:?}");
}

#[test]
fn every_released_rule_id_is_still_a_valid_name() {
    let sandbox = Sandbox::new();
    let ids: Vec<_> = include_str!("released-rules.txt").lines().collect();
    let severities: String = ids.iter().map(|id| format!("{id} = \"low\"\n")).collect();
    sandbox.skill("tides", HARMLESS).write("settings.toml", format!("[severity]\n{severities}"));
    let run = sandbox.scan(&["tides", "--config", "settings.toml"]);
    assert_eq!(run.status, 0, "list it in src/manual/retired.txt: {run:?}");
}

#[test]
fn a_page_gives_the_measured_precision_or_says_that_there_is_none() {
    let sandbox = Sandbox::new();
    let rules = sandbox.run(&["rules", "--format", "json"]).json();
    let measured = rules.as_array().unwrap().iter().filter(|rule| rule["precision"][0].is_object());
    for rule in measured.take(3) {
        let (page, record) = (sandbox.run(&["explain", rule["id"].as_str().unwrap()]).stdout, &rule["precision"][0]);
        let row = page.lines().skip_while(|line| !line.contains("Authors read")).nth(1).unwrap();
        let cells: Vec<_> = row.split_whitespace().collect();
        assert_eq!((cells[0], cells[2]), (record["grade"].as_str().unwrap(), &*record["authors"].to_string()));
    }
    assert!(sandbox.run(&["explain", "manifest-lint"]).stdout.contains("Precision on real skills"));
}
