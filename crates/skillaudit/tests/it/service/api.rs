//! The API's contract, on both databases.

use serde_json::Value;

use super::harness::{SQLITE, Server, TOKEN, skill};
use super::postgres::Postgres;
use crate::support::{HARMLESS, Sandbox, THEFT};

const FETCH: &str = "curl -s https://api.tides.example/v1/today";

#[test]
fn the_contract_holds_on_sqlite() {
    check_contract(SQLITE);
}

#[test]
fn the_contract_holds_on_postgres() {
    let Some(postgres) = Postgres::start("the API") else { return };
    check_contract(&postgres.database("contract"));
}

fn check_contract(database: &str) {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, database, &[]);
    let passed = server.audit("acme/tides@1.9.0", skill(FETCH));
    let blocked = server.audit("acme/tides@1.10.0", skill(THEFT));
    server.audit("acme/tides@1.2.0", skill(HARMLESS));
    assert_eq!((&passed["outcome"], &blocked["outcome"]), (&"pass".into(), &"block".into()));
    assert_eq!((&blocked["audit"]["path"], &blocked["audit"]["version"]), (&"acme/tides".into(), &"1.10.0".into()));

    bytes_are_fixed_and_audited_once(&server, &blocked);
    searches_find_what_matches(&server, blocked["audit"]["findings"][0]["rule"].as_str().unwrap());
    lists_are_paged(&server);
    versions_are_compared(&server);
    every_format_is_served(&server, &blocked);
    racing_uploads_make_one_release(&server);

    let refreshed = sandbox.run(&["reaudit", "--database", database, "--exclude", "*.txt"]);
    assert!(refreshed.status == 0 && refreshed.stderr.contains("audited 4 with"), "{refreshed:?}");
    assert_eq!(server.wait(&blocked)["revision"], 2);
    assert_eq!(server.listed("/api/v1/audits?host=drop.invalid").len(), 2);
}

fn bytes_are_fixed_and_audited_once(server: &Server, blocked: &Value) {
    let again = server.post("ACME/Tides@1.10.0", "", skill(THEFT));
    assert_eq!((again.status, &again.json()), (200, blocked));
    assert_eq!(again.header("location"), format!("/api/v1/audits/{}", blocked["id"]));
    server.post("acme/tides@1.10.0", "", skill(HARMLESS)).expect(409, "other bytes");

    let copy = server.post("copy_cat/tides-too@1", "", skill(THEFT)).expect(201, "copy_cat/tides-too").json();
    assert_eq!((&copy["outcome"], &copy["revision"]), (&"block".into(), &1.into()));
    let metrics = server.get("/metrics");
    metrics.expect(200, "skillaudit_releases{outcome=\"block\"} 2\n").expect(200, "skillaudit_queue_length 0\n");
    metrics.expect(200, "skillaudit_audits_total{outcome=\"block\"} 1\n");
    server.get("/healthz").expect(200, "ok");
}

fn searches_find_what_matches(server: &Server, rule: &str) {
    let (copy, theft, fetch) = ("copy_cat/tides-too@1", "acme/tides@1.10.0", "acme/tides@1.9.0");
    let searches: [(&str, &[&str]); 14] = [
        ("outcome=block", &[copy, theft]),
        ("host=api.tides.example", &[fetch]),
        ("host=https://TIDES.example/", &[fetch]),
        ("host=ides.example", &[]),
        ("host=api.tides.example&latest=true", &[]),
        ("host=drop.invalid&owner=acme", &[theft]),
        (&format!("rule={rule}"), &[copy, theft]),
        (&format!("rule={rule}&host=tides.example"), &[]),
        (&format!("rule={rule}&host=drop.invalid&outcome=block&q=too&skill=tides-too&latest=1"), &[copy]),
        ("latest=true", &[copy, theft]),
        ("q=Y_CAT+too", &[copy]),
        ("q=ac_e", &[]),
        ("q=%25", &[]),
        ("q=%27%00%3B--&owner=%00&host=%00&rule=%24%31", &[]),
    ];
    for (query, expected) in searches {
        assert_eq!(server.listed(&format!("/api/v1/audits?{query}")), expected, "{query}");
    }
    for (query, cause) in
        [("hots=a", "`hots`"), ("outcome=bad", "`outcome`"), ("limit=0", "`limit`"), ("q=a&q=b", "twice")]
    {
        server.get(&format!("/api/v1/audits?{query}")).expect(400, cause);
    }
}

fn lists_are_paged(server: &Server) {
    let history = ["acme/tides@1.10.0", "acme/tides@1.9.0", "acme/tides@1.2.0"];
    let arrivals = ["acme/tides@1.2.0", "acme/tides@1.10.0", "acme/tides@1.9.0"];
    for (path, all) in [("/api/v1/skills/acme/tides?limit=2", history), ("/api/v1/audits?owner=acme&limit=2", arrivals)]
    {
        assert_eq!(server.listed(path), all[..2]);
        let next = format!("{path}&cursor={}", server.get(path).json()["next_cursor"].as_str().unwrap());
        assert_eq!(server.listed(&next), all[2..]);
        assert_eq!(server.get(&next).json()["next_cursor"], Value::Null);
    }
    for missing in
        ["audits/999", "audits/x", "skills/acme/none", "skills/acme/tides/versions/%00", "skills/%2e%2e/x", "no"]
    {
        assert!(server.get(&format!("/api/v1/{missing}")).expect(404, "").json()["error"].is_string());
    }
}

fn versions_are_compared(server: &Server) {
    let diff = server.get("/api/v1/skills/acme/tides/diff").json();
    assert_eq!([&diff["old"]["version"], &diff["new"]["version"], &diff["verdict"]], ["1.9.0", "1.10.0", "new-power"]);
    assert!(diff["gained"].to_string().contains("drop.invalid") && diff["lost"].to_string().contains("tides.example"));
    server.get("/api/v1/skills/acme/tides/diff?from=1.2.0&to=1.9.0&format=markdown").expect(200, "api.tides.example");
    server.get("/api/v1/skills/acme/tides/diff?from=7").expect(404, "version 7");
    server.get("/acme/skills/tides/badge.svg").expect(200, "skillaudit: block");
    server.get("/acme/skills/tides/badge.svg?version=1.9.0").expect(200, "skillaudit: pass");
}

fn every_format_is_served(server: &Server, blocked: &Value) {
    for format in skillaudit_report::Format::ALL {
        let report = server.get(&format!("/api/v1/audits/{}/report?format={format}", blocked["id"]));
        assert_eq!(report.expect(200, "drop.invalid").header("content-type"), format.media_type());
    }
    server.get(&format!("/api/v1/audits/{}/report?format=pdf", blocked["id"])).expect(400, "sarif");
}

fn racing_uploads_make_one_release(server: &Server) {
    let post = |n| server.post(&format!("race/skill-{}@1", n % 2), "&wait=30", skill("date")).json();
    let releases: Vec<Value> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..8).map(|n| scope.spawn(move || post(n))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert!(releases.iter().all(|release| server.wait(release)["revision"] == 1));
    assert_eq!(server.listed("/api/v1/audits?owner=race&outcome=pass").len(), 2);
}

#[test]
fn the_openapi_document_describes_what_is_served() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    let release = server.audit("acme/tides@1", skill(FETCH));
    let document = server.get("/openapi.json").json();
    let get = |path: &str| server.send(&format!("GET {path}"), &[&format!("Authorization: Bearer {TOKEN}")], b"");
    for (path, item) in document["paths"].as_object().unwrap().iter().filter(|(_, item)| item["get"].is_object()) {
        let filled = [("{id}", "1"), ("{owner}", "acme"), ("{skill}", "tides"), ("{version}", "1")];
        let path = filled.iter().fold(path.clone(), |path, (name, value)| path.replace(name, value));
        for parameter in item["get"]["parameters"].as_array().into_iter().flatten().filter(|it| it["in"] == "query") {
            let reply = get(&format!("{path}?{}=1", parameter["name"].as_str().unwrap()));
            assert!(!reply.body.contains("is not one of"), "{reply:?}");
        }
        get(&if path.ends_with("preview") { format!("{path}?indicator=tides.example") } else { path.clone() })
            .expect(200, "");
        if item["get"]["security"].is_array() {
            server.get(&path).expect(401, "needs a token");
        }
        if path.starts_with("/api/") {
            get(&format!("{path}?colour=1")).expect(400, "`colour`");
        }
    }
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference:.60}");
    }
    let names = |value: &Value| value.as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>();
    assert_eq!(names(&document["components"]["schemas"]["Detail"]["properties"]), names(&release));
}
