//! A build with `--no-default-features`: it audits, and what it left out says which feature it needs.

#![cfg(not(any(feature = "engines", feature = "mcp", feature = "remote", feature = "service")))]

use std::process::Command;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/notes-tidy");

fn run(arguments: &[&str]) -> (Option<i32>, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_skillaudit")).env_clear().args(arguments).output().expect("it starts");
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn it_blocks_the_example() {
    let (status, said) = run(&["scan", EXAMPLE]);
    assert!(status == Some(1) && said.contains("secret-exfiltration"), "{said}");
}

#[test]
fn what_was_left_out_names_its_feature() {
    let cases: [(&[&str], &str); 8] = [
        (&["serve", "--listen", "127.0.0.1:0"], "service"),
        (&["submit", "--help"], "service"),
        (&["worker"], "service"),
        (&["mcp"], "mcp"),
        (&["scan", "https://skills.invalid/tides.zip"], "remote"),
        (&["scan", EXAMPLE, "--llm"], "engines"),
        (&["scan", EXAMPLE, "--osv"], "engines"),
        (&["scan", EXAMPLE, "--yara", "rules.yar"], "engines"),
    ];
    for (arguments, feature) in cases {
        let (status, said) = run(arguments);
        assert!(status == Some(2) && said.contains(&format!("`--features {feature}`")), "{arguments:?}: {said}");
    }
}
