//! The outside engines, against loopback servers that follow each service's protocol.

#[cfg(unix)]
mod agents;
mod import;
mod llm;
mod llm_faults;
mod llm_requests;
mod ollama;
mod osv;
#[cfg(unix)]
mod real_agents;
mod real_model;
mod virustotal;
mod yara;

use std::io::Write;

use serde_json::Value;

use crate::loopback::{Reply, Server};
use crate::support::{HARMLESS, Run, Sandbox};

const KEY: &str = "made-up-key-4f9a17c2e8";

fn scan_with(sandbox: &Sandbox, variables: &[(&str, &str)], args: &[&str]) -> Run {
    let mut command = sandbox.command(&[&["scan", "--format", "jsonl"], args].concat());
    Run::of(command.envs(variables.iter().copied()))
}

fn harmless_skill() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS);
    sandbox
}

fn section<'a>(audit: &'a Value, engine: &str) -> &'a Value {
    let mut sections = audit["engines"].as_array().unwrap().iter();
    sections.find(|section| section["engine"] == engine).unwrap_or_else(|| panic!("no {engine} in {audit}"))
}

fn detail<'a>(section: &'a Value, label: &str) -> Option<&'a str> {
    section["details"].as_array().unwrap().iter().find(|pair| pair[0] == label)?[1].as_str()
}

fn findings<'a>(audit: &'a Value, engine: &str) -> Vec<&'a Value> {
    audit["findings"].as_array().unwrap().iter().filter(|finding| finding["engine"] == engine).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// The offline audit is delivered, the engine and the cause are named, the key is not, and the exit status is 2.
#[track_caller]
fn assert_fails(run: &Run, engine: &str, cause: &str) {
    let audit = run.json();
    assert_eq!((run.status, text(&section(&audit, engine)["status"])), (2, "failed"), "{run:?}");
    assert_ne!(audit["outcome"], "error");
    assert!(text(&section(&audit, engine)["summary"]).contains(cause), "{}", section(&audit, engine));
    assert!(run.stderr.contains(engine) && run.stderr.contains(cause), "{}", run.stderr);
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY));
}

fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn addresses_and_keys_turn_no_engine_on() {
    let server = Server::start(|_| Reply::status(500));
    let sandbox = harmless_skill();
    sandbox.write("tides/requirements.txt", "tide-tables==1.0\n");
    let addresses = ["SKILLAUDIT_LLM_URL", "SKILLAUDIT_OSV_URL", "SKILLAUDIT_VIRUSTOTAL_URL"];
    let mut variables = addresses.map(|name| (name, server.url.as_str())).to_vec();
    variables.extend([("SKILLAUDIT_LLM_MODEL", "m"), ("SKILLAUDIT_LLM_API_KEY", KEY), ("VIRUSTOTAL_API_KEY", KEY)]);
    for args in [&["tides"][..], &["tides", "--llm", "--no-llm"]] {
        let run = scan_with(&sandbox, &variables, args);
        assert_eq!((run.status, &run.json()["engines"]), (0, &Value::Array(Vec::new())));
    }
    assert!(server.requests().is_empty());
}

#[test]
fn an_address_with_a_password_is_refused_and_not_repeated() {
    let server = Server::start(|_| Reply::status(500));
    let url = server.url.replace("://", &format!("://me:{KEY}@"));
    assert_fails(&harmless_skill().scan(&["tides", "--osv", "--osv-url", &url]), "osv", "password");
}

#[test]
fn a_dry_run_needs_an_engine_that_sends() {
    let run = harmless_skill().scan(&["tides", "--dry-run"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
}

#[test]
fn a_failed_engine_shows_in_every_format() {
    let sandbox = harmless_skill();
    sandbox.write("bad.yar", "rule unfinished {");
    for format in ["terminal", "json", "jsonl", "markdown", "html", "sarif", "skillspector"] {
        let run = sandbox.run(&["scan", "tides", "--yara", "bad.yar", "--format", format]);
        assert_eq!(run.status, 2);
        assert!(run.stdout.contains("does not compile"), "{format}: {}", run.stdout);
    }
}
