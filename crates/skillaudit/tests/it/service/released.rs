//! A database of the first release, opened by this one.

use serde_json::json;

use super::harness::{SQLITE, Server, TOKEN, skill};
use super::postgres::Postgres;
use crate::support::{HARMLESS, Sandbox};

#[test]
fn a_released_sqlite_database_migrates_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(SQLITE, include_bytes!("../../fixtures/released/service.db"));
    check_migration(&sandbox, SQLITE);
}

#[test]
fn a_released_postgres_database_migrates_whole() {
    let Some(postgres) = Postgres::start("a released database") else { return };
    let (database, rows) = (postgres.database("released"), include_str!("../../fixtures/released/postgres.sql"));
    // The rows hold the released migration's checksum, so this fails if that is ever edited.
    let tables = include_str!("../../../../skillaudit-server/migrations/postgres/1_create.sql");
    postgres.sql("released", &format!("SET ROLE skillaudit;\n{tables}{rows}"));
    check_migration(&Sandbox::new(), &database);
}

fn check_migration(sandbox: &Sandbox, database: &str) {
    let server = Server::start(sandbox, database, &[]);
    let search = |query: &str| server.listed(&format!("/api/v1/audits?{query}"));
    assert_eq!(search("latest=true"), ["acme/tide-times@1.1.0", "acme/moon-phase@0.1.0", "acme/notes-backup@2.0.0"]);
    for query in
        ["rule=download-and-run", "host=packer.example", "indicator=packer.example", "standing=block", "need=block"]
    {
        assert_eq!(search(query), ["acme/notes-backup@2.0.0"], "{query}");
    }
    for id in 1..=4 {
        let release = server.read(&format!("audits/{id}"));
        assert_eq!((&release["standing"], &release["revision"]), (&release["audit"]["outcome"], &json!(1)));
        assert_eq!(server.call(TOKEN, &format!("GET audits/{id}/archive"), json!(null)).body.len(), 3072);
        server.get(release["page"].as_str().unwrap()).expect(200, "Overview");
    }
    server.get("/api/v1/skills/acme/tide-times/diff").expect(200, "weather.example");

    server.call(TOKEN, "POST blocks", json!({"indicator": "weather.example", "reason": "Sold."})).expect(201, "");
    assert_eq!(search("standing=block"), ["acme/tide-times@1.1.0", "acme/notes-backup@2.0.0"]);
    assert_eq!(server.audit("acme/tide-times@1.2.0", skill(HARMLESS))["id"], 5);
    let run = sandbox.run(&["reaudit", "--database", database]);
    assert!(run.status == 0 && run.stderr.contains("audited 4 with"), "{run:?}");
    assert_eq!(server.read("audits/4")["standing"], "block");
}
