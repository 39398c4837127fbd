//! An accepted upload ends with exactly one audit, whatever dies in mid-job.

use std::process::Command;

use serde_json::Value;

use super::harness::{Osv, Process, SQLITE, Server, eventually, pinning_skill};
use super::postgres::Postgres;
use crate::support::Sandbox;

/// A closed OSV, and the flags of a process that asks it and is soon missed.
fn gated(osv: &Osv) -> Vec<&str> {
    [&osv.args()[..], &["--lease", "4"]].concat()
}

/// Submits a skill and returns while a worker is in the middle of auditing it.
fn begin_audit(server: &Server, osv: &Osv) -> Value {
    let accepted = server.post("acme/tides@1", "", pinning_skill("1.0")).expect(202, "pending").json();
    osv.wait_until_asked(1);
    accepted
}

#[track_caller]
fn assert_one_audit(server: &Server, accepted: &Value) {
    let release = server.wait(accepted);
    assert_eq!((&release["outcome"], &release["revision"]), (&"pass".into(), &1.into()), "{release}");
    assert_eq!(release["audit"]["engines"][0]["status"], "ran");
    assert_eq!(server.listed("/api/v1/skills/acme/tides"), ["acme/tides@1"]);
}

fn signal(process: &Process, name: &str) {
    let kill = format!("kill -{name} {}", process.child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

fn survive_a_killed_server(database: &str) {
    let (sandbox, osv) = (Sandbox::new(), Osv::closed());
    let mut server = Server::start(&sandbox, database, &gated(&osv));
    let accepted = begin_audit(&server, &osv);
    server.process.kill();
    osv.open();
    assert_one_audit(&Server::start(&sandbox, database, &gated(&osv)), &accepted);
    assert!(osv.asked() >= 2);
}

fn survive_a_killed_worker(database: &str) {
    let (sandbox, osv) = (Sandbox::new(), Osv::closed());
    let server = Server::start(&sandbox, database, &["--no-worker"]);
    let mut doomed = Process::worker(&sandbox, database, &gated(&osv));
    let accepted = begin_audit(&server, &osv);
    let _heir = Process::worker(&sandbox, database, &gated(&osv));
    doomed.kill();
    osv.open();
    assert_one_audit(&server, &accepted);
    assert!(osv.asked() >= 2);
}

/// A worker that was given up for dead comes back and finishes too.
fn survive_a_job_that_runs_twice(database: &str) {
    let (sandbox, osv) = (Sandbox::new(), Osv::closed());
    let server = Server::start(&sandbox, database, &["--no-worker"]);
    let mut frozen = Process::worker(&sandbox, database, &gated(&osv));
    let accepted = begin_audit(&server, &osv);
    signal(&frozen, "STOP");
    let _heir = Process::worker(&sandbox, database, &gated(&osv));
    osv.open();
    assert_one_audit(&server, &accepted);
    signal(&frozen, "CONT");
    signal(&frozen, "TERM");
    assert!(frozen.child.wait().unwrap().success());
    assert_one_audit(&server, &accepted);
}

#[test]
fn a_killed_server_loses_nothing_on_sqlite() {
    survive_a_killed_server(SQLITE);
}

#[test]
fn a_killed_worker_loses_nothing_on_sqlite() {
    survive_a_killed_worker(SQLITE);
}

#[test]
fn killed_and_frozen_processes_lose_nothing_on_postgres() {
    let Some(postgres) = Postgres::start("killed processes") else { return };
    let (server, worker, twice) =
        (postgres.database("server"), postgres.database("worker"), postgres.database("twice"));
    std::thread::scope(|scope| {
        scope.spawn(|| survive_a_killed_server(&server));
        scope.spawn(|| survive_a_killed_worker(&worker));
        survive_a_job_that_runs_twice(&twice);
    });
}

#[test]
fn a_restart_of_postgres_loses_nothing() {
    let Some(postgres) = Postgres::start("a restart of the database") else { return };
    let (sandbox, osv, database) = (Sandbox::new(), Osv::closed(), postgres.database("restart"));
    let server = Server::start(&sandbox, &database, &gated(&osv));
    let accepted = begin_audit(&server, &osv);
    postgres.crash();
    osv.open();
    server.get("/healthz").expect(503, "not available");
    postgres.restart();

    assert_one_audit(&server, &accepted);
    assert_eq!(server.audit("acme/later@1", pinning_skill("2.0"))["outcome"], "pass");
    let unfinished = "SELECT count(*) FROM apalis.jobs WHERE status <> 'Done'";
    eventually("the queue to empty", || (postgres.sql("restart", unfinished) == "0").then_some(()));
    assert_eq!(
        postgres.sql("restart", "SELECT count(*), sum(revision) FROM uploads JOIN audits ON upload_id = id"),
        "2|2"
    );

    postgres.sql("restart", "UPDATE skillaudit_migrations SET version = 999 WHERE version = 1");
    let older = sandbox.run(&["worker", "--database", &database]);
    assert!(older.status == 2 && older.stderr.contains("newer skillaudit"), "{older:?}");
}

#[cfg(unix)]
#[test]
fn a_server_that_is_asked_to_stop_finishes_its_audit_first() {
    let (sandbox, osv) = (Sandbox::new(), Osv::closed());
    let mut server = Server::start(&sandbox, SQLITE, &osv.args());
    let accepted = begin_audit(&server, &osv);
    signal(&server.process, "TERM");
    eventually("the server to stop", || server.process.log().contains("stopping").then_some(()));
    osv.open();
    assert!(server.process.child.wait().unwrap().success());
    assert_one_audit(&Server::start(&sandbox, SQLITE, &["--no-worker"]), &accepted);
    assert_eq!(osv.asked(), 1);
}
