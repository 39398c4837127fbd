//! `submit` and `reaudit`, and how the commands fail.

use super::harness::{Osv, Process, SQLITE, Server, eventually, pinning_skill, skill};
use crate::support::{HARMLESS, Run, Sandbox, THEFT};

#[track_caller]
fn expect(run: &Run, status: i32, text: &str) {
    assert!(run.status == status && (run.stdout.contains(text) || run.stderr.contains(text)), "{text:?}: {run:?}");
}

#[test]
fn submit_sends_a_folder_and_resumes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    sandbox
        .skill("all/Acme/tides", HARMLESS)
        .write("all/Acme/tides/_meta.json", r#"{"owner":"other","version":"1.2"}"#);
    expect(&server.submit(&sandbox, &["all"]), 0, "pass    acme/tides@1.2  http://");

    // Saved again, so that its times change.
    sandbox.skill("all/Acme/tides", HARMLESS).skill("all/mallory/moon", THEFT);
    let resumed = server.submit(&sandbox, &["all", "--fail-on", "block"]);
    expect(&resumed, 1, "1 sent, 1 already there, 0 not accepted");
    expect(&resumed, 1, "block   mallory/moon@sha256-");
    let scanned = sandbox.scan(&["all/Acme/tides"]).each("digest");
    assert_eq!(server.get("/api/v1/skills/acme/tides/versions/1.2").json()["audit"]["digest"], scanned[0]);

    sandbox.skill("all/Acme/tides", "date");
    let changed = server.submit(&sandbox, &["all"]);
    expect(&changed, 2, "acme/tides@1.2 was submitted with other bytes");
    expect(&changed, 2, "mallory/moon");
    expect(&server.submit(&sandbox, &["all/Acme/tides", "--owner", "me", "--version", "2+b"]), 0, "me/tides@2+b");
    expect(&server.submit(&sandbox, &["all", "--skill", "one"]), 2, "there are 2");
    expect(&server.submit(&sandbox, &["all", "--token", "wrong"]), 2, "401");
}

#[cfg(unix)]
#[test]
fn submit_sends_a_link_and_not_what_it_points_to() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker"]);
    sandbox.skill("acme/tides", HARMLESS).write("private.txt", "private ".repeat(10_000));
    std::os::unix::fs::symlink(sandbox.path("private.txt"), sandbox.path("acme/tides/notes.txt")).unwrap();
    expect(&server.submit(&sandbox, &["acme", "--no-wait"]), 0, "1 sent");
    assert!(server.get("/api/v1/audits/1").json()["size"].as_u64().unwrap() < 10_000);
}

#[test]
fn submit_waits_for_room_in_the_queue() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker", "--max-queue", "1"]);
    sandbox.skill("acme/one", HARMLESS).skill("acme/two", HARMLESS);
    std::thread::scope(|scope| {
        let submitting = scope.spawn(|| server.submit(&sandbox, &["acme"]));
        eventually("a refusal", || server.get("/metrics").body.contains("status=\"429\"").then_some(()));
        let _worker = Process::worker(&sandbox, SQLITE, &[]);
        expect(&submitting.join().unwrap(), 0, "2 pass, 0 review");
    });
}

#[test]
fn reaudit_lists_the_outcomes_that_changed() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    let steady = server.audit("acme/steady@1", skill(HARMLESS));
    let pinning = server.audit("acme/pins@1", pinning_skill("1.0"));
    let reaudit = |args: &[&str]| sandbox.run(&[&["reaudit", "--database", SQLITE], args].concat());
    expect(&reaudit(&[]), 0, "every audit is up to date");
    server.get("/acme/skills/pins/security-audit").expect(200, "hero pass");

    let stricter = ["--max-files", "1"];
    expect(&reaudit(&[&stricter[..], &["--preview"]].concat()), 0, "acme/pins@1: pass -> review");
    assert_eq!(server.wait(&pinning), pinning);
    let run = reaudit(&stricter);
    assert!(run.stdout.starts_with("acme/pins@1: pass -> review") && run.stdout.lines().count() == 1, "{run:?}");
    let after = server.wait(&steady);
    assert!(after["engine"] != steady["engine"] && after["stale"] == true && steady["stale"] == false);
    server.get("/acme/skills/pins/security-audit").expect(200, "hero review");
    assert_eq!(server.listed("/api/v1/audits?outcome=review"), ["acme/pins@1"]);
    expect(&reaudit(&stricter), 0, "every audit is up to date");
    expect(&reaudit(&[&stricter[..], &["--all"]].concat()), 0, "0 changed");
}

#[test]
fn a_failing_engine_replaces_no_verdict_and_is_asked_again() {
    let (sandbox, osv) = (Sandbox::new(), Osv::closed());
    let impatient = [&osv.args()[..], &["--engine-timeout", "1"]].concat();
    let server = Server::start(&sandbox, SQLITE, &impatient);
    let first = server.audit("acme/pins@1", pinning_skill("1.0"));
    assert!(first["audit"]["engines"][0]["status"] == "failed" && first["engine"].as_str().unwrap().contains("+osv"));

    let reaudit = |args: &[&str]| sandbox.run(&[&["reaudit", "--database", SQLITE], args].concat());
    expect(&reaudit(&impatient), 2, "acme/pins@1 keeps its earlier audit");
    assert_eq!(server.wait(&first), first);
    osv.open();
    expect(&reaudit(&osv.args()), 0, "audited 1 with");
    assert_eq!(server.wait(&first)["audit"]["engines"][0]["status"], "ran");
}

#[test]
fn a_wrong_start_names_its_cause_and_no_password() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker"]);
    let serve = |args: &[&str]| sandbox.run(&[&["serve", "--listen", "127.0.0.1:0"], args].concat());
    expect(&sandbox.run(&["serve", "--listen", &server.address]), 2, "cannot listen on");
    expect(&sandbox.run(&["worker"]), 2, "there is no database at skillaudit.db");
    expect(&serve(&["--token", " "]), 2, "not empty");
    sandbox.write("notes.txt", "These are notes, and not a database.");
    expect(&serve(&["--database", "notes.txt"]), 2, "not a database");
    for url in ["mysql://me:made-up@db.invalid/x", "postgres://me:made-up@127.0.0.1:no/x"] {
        let run = serve(&["--database", url]);
        assert!(run.status == 2 && !run.stderr.contains("made-up"), "{run:?}");
    }
}
