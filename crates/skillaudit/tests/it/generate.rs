//! Completions, man pages and the schema.

use crate::support::Sandbox;

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let run = Sandbox::new().run(&["generate", "completions", shell]);
        assert!(run.status == 0 && run.stdout.contains("baseline") && run.stdout.contains("fail-on"), "{shell}");
    }
}

#[test]
fn every_command_gets_a_man_page() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["generate", "man"]).stdout.contains(".TH skillaudit 1"));
    assert_eq!(sandbox.run(&["generate", "man", "--output", "man1"]).status, 0);
    assert!(sandbox.read("man1/skillaudit-scan.1").contains(r"\-\-fail\-on"));
}

#[test]
fn the_schema_describes_audits() {
    let schema = Sandbox::new().run(&["generate", "schema"]).json();
    assert!(schema["$schema"].is_string() && schema.to_string().contains("\"fingerprint\""));
}
