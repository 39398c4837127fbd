use std::fs;
use std::path::Path;

use crate::support::Sandbox;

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
