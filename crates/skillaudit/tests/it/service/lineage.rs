//! The service's own index, on both databases.

use serde_json::{Value, json};

use super::harness::{SQLITE, Server};
use super::postgres::Postgres;
use crate::lineage::{LURE, closest, manual, prose, rules};
use crate::support::Sandbox;

#[test]
fn uploads_are_traced_on_sqlite() {
    check_tracing(SQLITE);
}

#[test]
fn uploads_are_traced_on_postgres() {
    let Some(postgres) = Postgres::start("lineage") else { return };
    check_tracing(&postgres.database("lineage"));
}

fn check_tracing(database: &str) {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, database, &[]);
    let send = |label: &str, seed, ending: &str| server.audit(label, manual(label, &prose(seed, 40), ending));

    let original = send("ana/tide-tables@1", 1, "");
    assert_eq!(original["audit"]["lineage"], json!({"owner": "ana", "closest": null, "imitates": null}));
    let fork = send("mal/sea-notes@1", 1, "");
    assert_eq!((closest(&fork["audit"]), rules(&fork["audit"])), (("copy", "tide-tables"), vec!["fork"]));

    // A clean first version does not make the borrowed text its owner's.
    let lured = send("mal/sea-notes@2", 1, LURE);
    assert_eq!((&lured["outcome"], rules(&lured["audit"])), (&json!("review"), vec!["copy-adds-download"]));
    assert_eq!(server.listed("/api/v1/audits?rule=copy-adds-download"), ["mal/sea-notes@2"]);

    let update = send("ana/tide-tables@2", 1, "Get https://tidewatch.invalid/tides.zip for the charts.");
    assert_eq!((closest(&update["audit"]), rules(&update["audit"])), (("version", "tide-tables"), vec![]));
    assert_eq!(rules(&send("mel/tide-tabels@1", 2, "")["audit"]), ["lookalike-name"]);

    // The same bytes share an audit, but not a lineage.
    let twin = server.audit("max/tide-tablles@1", manual("ana/tide-tables@1", &prose(1, 40), ""));
    let lineage = &twin["audit"]["lineage"];
    assert_eq!((&lineage["owner"], &lineage["closest"]["likeness"]), (&json!("max"), &json!(100)));
    assert_eq!((closest(&twin["audit"]).0, rules(&twin["audit"]).len()), ("copy", 2));

    // With its copies now in the index, the original still is no copy.
    let run = sandbox.run(&["reaudit", "--database", database, "--all"]);
    assert!(run.status == 0 && run.stderr.contains("0 changed"), "{run:?}");
    let found = |release: &Value| rules(&server.wait(release)["audit"]).join(" ");
    assert_eq!([&original, &update, &lured].map(found), ["", "", "copy-adds-download"]);
}
