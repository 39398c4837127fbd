//! `confine` and `run`.
#![cfg(unix)]

mod declaration;
mod enforced;
mod hostile;
mod policies;

use std::path::Path;

use serde_json::Value;

use crate::support::{Run, Sandbox};

const KEY: &str = "made-up private key";

/// A machine whose home holds a key and a start-up file. It lies outside `/tmp`, which a skill may be given.
fn machine() -> Sandbox {
    machine_working_in("home/work")
}

fn machine_working_in(work: &'static str) -> Sandbox {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).canonicalize().unwrap();
    let sandbox = Sandbox::within(&folder, work);
    sandbox.write(sandbox.home().join(".ssh/id_ed25519"), KEY).write(sandbox.home().join(".bashrc"), "");
    sandbox
}

fn confine(sandbox: &Sandbox, format: &str, args: &[&str]) -> Run {
    sandbox.run(&[&["confine", "--for", format], args].concat())
}

/// A list of texts, with the machine's folders spelled `~` and `.`.
fn spelled(sandbox: &Sandbox, list: &Value) -> Vec<String> {
    let (home, work) = (sandbox.home().display().to_string(), sandbox.path("").display().to_string());
    let spell = |item: &Value| item.as_str().unwrap().replace(work.trim_end_matches('/'), ".").replace(&home, "~");
    list.as_array().unwrap().iter().map(spell).collect()
}
