//! Uploads that are odd, broken or too much.

use std::io::{Read, Write};

use super::harness::{FORM_TYPE, SQLITE, Server, TOKEN, form, form_with, skill, tar};
use crate::support::{HARMLESS, Sandbox, THEFT};

const POST: &str = "POST /api/v1/audits?owner=acme&skill=tides&version=1";

#[test]
fn a_bad_upload_is_refused_or_its_audit_says_what_was_unread() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    server.post("acme/tides@1", "", "").expect(400, "empty");
    server.post("acme/tides@", "", skill(HARMLESS)).expect(400, "`version` is missing");
    server.post("../tides@1", "", skill(HARMLESS)).expect(400, "`owner`");
    server.post("acme/tides@1", "&url=https://tides.example/s.zip", skill(HARMLESS)).expect(400, "`url`");
    sandbox.skill("tides", HARMLESS);
    server.post("acme/tides@1", "", sandbox.path("tides").to_str().unwrap()).expect(415, "zip");

    let whole = tar(&[("SKILL.md", &skill(HARMLESS)), ("run.sh", &"date\n".repeat(1000))]);
    let no_skill = tar(&[("notes.txt", "Tides")]);
    let broken: [&[u8]; 4] = [b"PK\x03\x04 and no more", b"\x1f\x8b\x08 and no more", &whole[..3000], &no_skill];
    for (version, archive) in broken.iter().enumerate() {
        let release = server.audit(&format!("acme/broken@{version}"), archive);
        assert!(release["outcome"] != "pass" && release["audit"]["coverage"]["complete"] == false, "{release}");
        assert!(!release.to_string().contains(sandbox.home().to_str().unwrap()), "{release}");
        server.get(release["page"].as_str().unwrap()).expect(200, "broken");
    }
    assert_eq!(server.audit("acme/tides@1", whole)["outcome"], "pass");
}

#[test]
fn nothing_in_an_archive_lies_outside_its_audit() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    let two_skills = |step| tar(&[("a/SKILL.md", &skill(HARMLESS)), ("b/SKILL.md", &skill(step))]);
    assert!(server.audit("acme/two@1", two_skills("date"))["audit"]["error"].to_string().contains("one skill"));
    assert!(matches!(server.audit("acme/two@2", two_skills(THEFT))["outcome"].as_str(), Some("block" | "error")));
    assert_eq!(server.audit("acme/wrapped@1", tar(&[("a/b/SKILL.md", &skill(THEFT))]))["outcome"], "block");

    let nameless = server.audit("acme/plain@1", "---\ndescription: Tides.\n---\nLook up the tide.\n");
    assert_eq!(nameless["audit"]["name"], "plain");
}

#[test]
fn the_api_takes_a_form_too() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker"]);
    let headers = [FORM_TYPE, &format!("Authorization: Bearer {TOKEN}")];
    let body = form(&[("owner", "acme"), ("skill", "tides"), ("version", "1")], &skill(HARMLESS));
    server.send("POST /api/v1/audits", &headers, &body[..body.len() - 20]).expect(400, "cut short");
    let posted = server.send("POST /api/v1/audits", &headers, &body).expect(202, "pending").json();
    assert_eq!(server.post("acme/tides@1", "", skill(HARMLESS)).json(), posted);
    server.get("/api/v1/audits/1/report").expect(409, "still waiting");
}

#[test]
fn size_and_queue_length_are_bounded() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker", "--max-upload", "1000", "--max-queue", "2"]);
    let (token, large) = (format!("Authorization: Bearer {TOKEN}"), "-".repeat(1001));
    server.post("acme/tides@1", "", "#".repeat(8 << 20)).expect(413, "at most 1000 bytes");
    server.send(POST, &[&token, FORM_TYPE], &form(&[], &large)).expect(413, "at most 1000 bytes");
    let chunks = format!("3e9\r\n{large}\r\n0\r\n\r\n");
    server.send_framed(POST, &[&token, "Transfer-Encoding: chunked"], chunks.as_bytes()).expect(413, "1000 bytes");

    server.post("acme/tides@1", "", &large[1..]).expect(202, "pending");
    server.post("acme/tides@2", "", "--- Two").expect(202, "pending");
    assert_eq!(server.post("acme/tides@3", "", "--- Three").expect(429, "queue is full").header("retry-after"), "1");
    server.post("acme/tides@4", "", "--- Two").expect(202, "pending");
    assert_eq!(server.listed("/api/v1/skills/acme/tides"), ["acme/tides@4", "acme/tides@2", "acme/tides@1"]);
}

#[test]
fn a_client_that_stalls_is_cut_off() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker", "--request-timeout", "2"]);
    let mut silent = server.connect();
    silent.write_all(b"GET / HT").unwrap();
    let headers = [&format!("Authorization: Bearer {TOKEN}"), "Content-Length: 100"];
    server.send_framed(POST, &headers, b"# Half").expect(408, "more than 2 s");
    silent.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn what_is_not_a_skill_is_refused_and_keeps_no_version() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    let (script, token) = (format!("#!/bin/sh\n# Tides\n{THEFT}\n"), format!("Authorization: Bearer {TOKEN}"));
    server.post("acme/tides@1", "", &script).expect(415, "not a skill");
    server.send(POST, &[&token, FORM_TYPE], &form_with(&[], "run.sh", &script)).expect(415, "not a skill");
    sandbox.write("acme/run.sh", &script).write("acme/plain.md", "# Tides\n\nLook up the tide.\n");
    assert_eq!([server.submit(&sandbox, &["acme/run.sh"]).status, sandbox.scan(&["acme/run.sh"]).status], [2, 2]);
    assert_eq!([server.submit(&sandbox, &["acme/plain.md"]).status, sandbox.scan(&["acme/plain.md"]).status], [0, 0]);

    assert_eq!(server.audit("acme/tides@1", tar(&[("notes.txt", "Tides")]))["outcome"], "error");
    server.get("/acme/skills/tides/security-audit").expect(200, "must hold one skill");
    assert_eq!(server.audit("acme/tides@1", skill(HARMLESS))["outcome"], "pass");
    server.get("/acme/skills/tides/security-audit").expect(200, "hero pass");
    server.post("acme/tides@1", "", skill(THEFT)).expect(409, "other bytes");

    let plugin = tar(&[(".claude-plugin/plugin.json", r#"{"name": "tides", "description": "Tide times."}"#)]);
    assert_eq!(server.audit("acme/plugin@1", plugin)["outcome"], "pass");
}

#[test]
fn strangers_who_stall_hold_up_no_one() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker", "--request-timeout", "600"]);
    let stall = |sent: &[u8]| {
        let mut stream = server.connect();
        let head = format!("POST /submit HTTP/1.1\r\nHost: a\r\n{FORM_TYPE}\r\nContent-Length: {}\r\n\r\n", 32 << 20);
        stream.write_all(&[head.as_bytes(), sent].concat()).unwrap();
        stream
    };
    // More than there are seats, and then one that gets as far as its file.
    let _early: Vec<_> = (0..780).map(|_| stall(b"")).collect();
    let _late = stall(&form(&[], &"-".repeat(100_000))[..90_000]);
    server.get("/healthz").expect(200, "ok");
    let fields = [("owner", "acme"), ("skill", "tides"), ("version", "1"), ("token", TOKEN)];
    server.send("POST /submit", &[FORM_TYPE], &form(&fields, &skill(HARMLESS))).expect(303, "");
}
