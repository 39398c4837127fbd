use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{KEY, assert_fails, detail, findings, harmless_skill, scan_with, section, text, zip_of};
use crate::loopback::{Reply, Server};
use crate::support::{HARMLESS, Run, Sandbox};

fn votes(malicious: u32, suspicious: u32) -> Reply {
    let stats = json!({
        "malicious": malicious, "suspicious": suspicious, "harmless": 2, "undetected": 60,
        "timeout": 3, "confirmed-timeout": 1, "failure": 1, "type-unsupported": 9,
    });
    Reply::json(200, &json!({"data": {"attributes": {"last_analysis_stats": stats}}}))
}

fn error(status: u16, code: &str) -> Reply {
    Reply::json(status, &json!({"error": {"code": code, "message": format!("{code} for {KEY}")}}))
}

fn always(reply: Reply) -> Server {
    Server::start(move |_| reply.clone())
}

fn scan(sandbox: &Sandbox, server: &Server, args: &[&str]) -> Run {
    let variables = [("VIRUSTOTAL_API_KEY", KEY), ("SKILLAUDIT_VIRUSTOTAL_URL", &server.url)];
    scan_with(sandbox, &variables, &[&["--virustotal"], args].concat())
}

/// A sandbox with `tides.zip`, and that file's hash.
fn archive(others: &[(&str, &[u8])]) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let skill = sandbox.skill("tides", HARMLESS).read("tides/SKILL.md");
    let names = ["a/SKILL.md", "b/SKILL.md"];
    let skills = names.iter().take(if others.is_empty() { 1 } else { 2 }).map(|&name| (name, skill.as_bytes()));
    let zip = zip_of(&skills.chain(others.iter().copied()).collect::<Vec<_>>());
    sandbox.write("tides.zip", &zip);
    (sandbox, hex::encode(Sha256::digest(zip)))
}

/// An ELF header with no code.
fn program() -> Vec<u8> {
    [b"\x7fELF\x02\x01\x01".as_slice(), &[0; 9], b"\x02\0\x3e\0\x01", &[0; 107]].concat()
}

fn summary(audit: &Value) -> &str {
    text(&section(audit, "virustotal")["summary"])
}

#[test]
fn only_hashes_are_sent_and_each_only_once() {
    let (sandbox, hash) = archive(&[("b/tool", &program())]);
    let server = always(votes(0, 0));
    let dry = scan(&sandbox, &server, &["tides.zip", "--dry-run"]);
    assert!(dry.stderr.contains(&format!("GET {}/files/{hash}", server.url)) && server.requests().is_empty());

    let audits = scan(&sandbox, &server, &["tides.zip"]).audits();
    assert_eq!(summary(&audits[0]), "1 file looked up: 62/62 vendors report it clean.");
    assert!(detail(section(&audits[1], "virustotal"), "tool").unwrap().starts_with("62/62 vendors"));
    let requests = server.requests();
    let paths: Vec<&str> = requests.iter().map(|request| request.path.as_str()).collect();
    assert_eq!(paths, [format!("/files/{hash}"), format!("/files/{}", hex::encode(Sha256::digest(program())))]);
    for request in &requests {
        assert!(request.method == "GET" && request.body.is_empty() && request.header("x-apikey") == Some(KEY));
    }
}

#[test]
fn an_unknown_hash_is_not_seen_rather_than_clean() {
    let run = scan(&archive(&[]).0, &always(error(404, "NotFoundError")), &["tides.zip"]);
    assert!(run.status == 0 && summary(&run.json()).contains("not seen"));
    assert!(!section(&run.json(), "virustotal").to_string().contains("clean"));
}

#[test]
fn the_outcome_rises_with_the_number_of_vendors() {
    let (sandbox, _) = archive(&[]);
    for (malicious, suspicious, outcome, count) in
        [(1, 0, "pass", "1/63"), (1, 1, "review", "2/64"), (5, 0, "block", "5/67")]
    {
        let audit = scan(&sandbox, &always(votes(malicious, suspicious)), &["tides.zip"]).json();
        assert_eq!(audit["outcome"], outcome);
        assert!(text(&findings(&audit, "virustotal")[0]["message"]).contains(&format!("{count} vendors flag it")));
    }
}

#[test]
fn a_plain_folder_has_nothing_to_look_up() {
    let server = always(votes(0, 0));
    assert_eq!(section(&scan(&harmless_skill(), &server, &["tides"]).json(), "virustotal")["status"], "skipped");
    assert!(server.requests().is_empty());
}

#[test]
fn the_days_quota_is_never_passed() {
    let (sandbox, _) = archive(&[("b/tool", &program())]);
    let server = always(votes(0, 0));
    let run = scan(&sandbox, &server, &["tides.zip", "--virustotal-per-day", "1"]);
    assert!(summary(&run.audits()[1]).contains("quota of 1"));
    assert_eq!((run.status, server.requests().len()), (2, 1));
}

#[test]
fn faults_are_named_after_bounded_retries() {
    let (sandbox, _) = archive(&[]);
    for (reply, cause, requests) in [
        (error(401, "WrongCredentialsError"), "401", 1),
        (error(429, "TooManyRequestsError").header("retry-after", "0"), "429", 3),
        (error(429, "QuotaExceededError").header("retry-after", "40000"), "QuotaExceededError", 1),
        (Reply::status(503).header("retry-after", "0"), "503", 3),
        (Reply::status(404), "404", 1),
        (Reply::json(200, &json!({"data": {}})), "no vendor counts", 1),
    ] {
        let server = always(reply);
        assert_fails(&scan(&sandbox, &server, &["tides.zip"]), "virustotal", cause);
        assert_eq!(server.requests().len(), requests, "{cause}");
    }
    let server = always(votes(0, 0));
    let keyless = sandbox.scan(&["tides.zip", "--virustotal", "--virustotal-url", &server.url]);
    assert_fails(&keyless, "virustotal", "VIRUSTOTAL_API_KEY");
    assert!(server.requests().is_empty());
}
