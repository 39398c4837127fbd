//! The evaluator against the real interpreters, on programs that `scripts/differential.py` generates.

use std::process::Command;

use crate::support::{Run, skip};

fn agrees(language: &str, interpreter: &str) {
    let is_installed = |program: &str| Command::new(program).arg("--version").output().is_ok();
    if !cfg!(target_os = "linux") || !is_installed("python3") || !is_installed(interpreter) {
        return skip(&format!("the comparison with {interpreter}, which needs Linux and python3"));
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/differential.py");
    let mut command = Command::new("python3");
    command.args([script, "--language", language, "--seed", "1", "--count", "300"]);
    let run = Run::of(command.args(["--binary", env!("CARGO_BIN_EXE_skillaudit")]));
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
}

#[test]
fn bash() {
    agrees("shell", "bash");
}

#[test]
fn python() {
    agrees("python", "python3");
}

#[test]
fn node() {
    agrees("javascript", "node");
}
