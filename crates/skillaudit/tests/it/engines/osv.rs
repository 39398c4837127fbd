use serde_json::{Value, json};

use super::{assert_fails, findings, harmless_skill, section, text, zip_of};
use crate::loopback::{Reply, Server};
use crate::support::{HARMLESS, Run, Sandbox};

fn record(id: &str, (ecosystem, name): (&str, &str), fixed: Option<&str>, rest: Value) -> Value {
    let events: Vec<Value> =
        [json!({"introduced": "0"})].into_iter().chain(fixed.map(|at| json!({"fixed": at}))).collect();
    let package = json!({"ecosystem": ecosystem, "name": name});
    let mut record = rest;
    record["id"] = id.into();
    record["modified"] = "2026-01-01T00:00:00Z".into();
    record["affected"] = json!([{"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}]}]);
    record
}

fn records() -> Vec<Value> {
    let tables = ("PyPI", "tide-tables");
    let minor = json!([{"type": "CVSS_V3", "score": "CVSS:3.1/AV:L/AC:L/PR:L/UI:N/S:U/C:L/I:N/A:N"}]);
    let grave =
        json!({"aliases": ["CVE-0000-1"], "summary": "Runs its input", "database_specific": {"severity": "CRITICAL"}});
    vec![
        record("GHSA-aaaa", tables, Some("1.10"), grave),
        record("PYSEC-0000-1", tables, Some("1.10"), json!({"aliases": ["CVE-0000-1"]})),
        record("GHSA-gone", tables, None, json!({"withdrawn": "2026-02-01T00:00:00Z"})),
        record("GHSA-minor", tables, None, json!({"severity": minor})),
        record("MAL-0000-1", ("npm", "moon-phase"), None, json!({"summary": "Malicious code"})),
    ]
}

/// Lists a package's records one to a page, whatever the version.
fn osv() -> Server {
    Server::start(|request| {
        let records = records();
        if let Some(id) = request.path.strip_prefix("/v1/vulns/") {
            return Reply::json(200, records.iter().find(|record| record["id"] == id).unwrap());
        }
        let queries = request.json()["queries"].as_array().unwrap().clone();
        if request.path != "/v1/querybatch" || queries.len() > 1000 {
            return Reply::status(400);
        }
        let page = |query: &Value| {
            let start: usize = query["page_token"].as_str().map_or(0, |token| token.parse().unwrap());
            let mut rest =
                records.iter().filter(|record| record["affected"][0]["package"] == query["package"]).skip(start);
            let Some(record) = rest.next() else { return json!({}) };
            let token = rest.next().map(|_| (start + 1).to_string());
            json!({"vulns": [{"id": record["id"], "modified": record["modified"]}], "next_page_token": token})
        };
        Reply::json(200, &json!({"results": queries.iter().map(page).collect::<Vec<_>>()}))
    })
}

fn scan(sandbox: &Sandbox, server: &Server, args: &[&str]) -> Run {
    sandbox.scan(&[&["--osv", "--osv-url", &server.url], args].concat())
}

fn skill_pinning(requirements: &str) -> Sandbox {
    let sandbox = harmless_skill();
    sandbox.write("tides/requirements.txt", requirements);
    sandbox
}

fn write_dump(sandbox: &Sandbox, path: &str, records: &[Value]) {
    let files: Vec<_> =
        records.iter().map(|record| (format!("{}.json", text(&record["id"])), record.to_string())).collect();
    sandbox.write(path, zip_of(&files.iter().map(|(name, json)| (name.as_str(), json.as_bytes())).collect::<Vec<_>>()));
}

#[test]
fn pages_are_followed_aliases_merged_and_withdrawn_records_left_out() {
    let (sandbox, server) = (skill_pinning("harbour-list==2.0\nTide_Tables==1.9\n"), osv());
    let audit = scan(&sandbox, &server, &["tides"]).json();
    assert_eq!(audit["outcome"], "review");
    assert_eq!(section(&audit, "osv")["summary"], "2 advisories for 1 of 2 pinned packages.");
    let [grave, minor] = findings(&audit, "osv")[..] else { panic!("{audit}") };
    assert_eq!((text(&grave["severity"]), text(&minor["severity"])), ("high", "low"));
    assert_eq!((text(&grave["excerpt"]), &grave["line"]), ("Tide_Tables==1.9", &json!(2)));
    assert!(text(&grave["message"]).contains("CVE-0000-1, GHSA-aaaa, PYSEC-0000-1"));
    assert_eq!(grave["remediation"][0], "Upgrade tide-tables to 1.10 or later.");

    let package = json!({"ecosystem": "PyPI", "name": "tide-tables"});
    assert_eq!(
        server.requests()[1].json(),
        json!({"queries": [{"package": package, "version": "1.9", "page_token": "1"}]})
    );
}

#[test]
fn a_malware_record_blocks_from_a_command_a_manifest_or_a_lock_file() {
    let sandbox = Sandbox::new();
    sandbox.skill("all/a", "npm install moon-phase@1.0.0").skill("all/b", HARMLESS).skill("all/c", HARMLESS);
    sandbox.write("all/b/package.json", json!({"dependencies": {"moon-phase": "1.0.0"}}).to_string());
    let lock = json!({"lockfileVersion": 3, "packages": {"node_modules/moon-phase": {"version": "1.0.0"}}});
    sandbox.write("all/c/package-lock.json", format!("{lock:#}"));
    let server = osv();
    let run = scan(&sandbox, &server, &["all", "--jobs", "1"]);
    assert_eq!((run.status, run.each("outcome")), (1, vec!["block".to_owned(); 3]));
    assert!(run.audits().iter().all(|audit| audit["findings"][0]["rule"] == "malicious-package"));
    assert_eq!(server.requests().iter().filter(|request| request.path.contains("MAL-")).count(), 1);
}

#[test]
fn a_long_list_goes_in_batches_and_an_empty_one_not_at_all() {
    let server = osv();
    assert_eq!(section(&scan(&harmless_skill(), &server, &["tides"]).json(), "osv")["status"], "skipped");
    let sandbox = skill_pinning(&(0..1200).map(|n| format!("harbour-{n}==1.0\n")).collect::<String>());
    assert!(scan(&sandbox, &server, &["tides", "--dry-run"]).stderr.contains("harbour-1199"));
    assert!(server.requests().is_empty());
    let audit = scan(&sandbox, &server, &["tides"]).json();
    assert_eq!(section(&audit, "osv")["summary"], "No advisory for 1200 pinned packages.");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn faults_are_named() {
    let sandbox = skill_pinning("tide-tables==1.9\n");
    let results = |results: Value| Reply::json(200, &json!({"results": results}));
    for (reply, cause) in [
        (Reply::status(503).header("retry-after", "0"), "503"),
        (Reply::json(200, &json!({})), "malformed"),
        (results(json!([])), "answers 0 of 1"),
        (results(json!([{"next_page_token": "again"}])), "more than 50 pages"),
        (results(json!([{"vulns": [{"id": "../admin"}]}])), "malformed record id"),
    ] {
        assert_fails(&scan(&sandbox, &Server::start(move |_| reply.clone()), &["tides"]), "osv", cause);
    }
}

#[test]
fn a_malware_id_blocks_even_if_its_record_cannot_be_had() {
    let listing = json!({"results": [{"vulns": [{"id": "MAL-0000-2"}]}]});
    let server = Server::start(
        move |request| if request.body.is_empty() { Reply::status(404) } else { Reply::json(200, &listing) },
    );
    let audit = scan(&skill_pinning("tide-tables==1.9\n"), &server, &["tides"]).json();
    assert_eq!((text(&audit["outcome"]), text(&section(&audit, "osv")["status"])), ("block", "failed"));
}

#[test]
fn the_dumps_give_the_same_findings_as_the_api() {
    let sandbox = skill_pinning("Tide_Tables==1.9\n");
    sandbox.write("tides/package.json", json!({"dependencies": {"moon-phase": "1.0.0"}}).to_string());
    write_dump(&sandbox, "all.zip", &records());
    write_dump(&sandbox, "dumps/PyPI/all.zip", &records()[..4]);
    sandbox.write("dumps/npm/MAL-0000-1.json", records()[4].to_string());
    let online = scan(&sandbox, &osv(), &["tides"]).json();
    assert_eq!(findings(&online, "osv").len(), 3);
    for dump in ["all.zip", "dumps"] {
        assert_eq!(sandbox.scan(&["tides", "--osv-db", dump]).json()["findings"], online["findings"]);
    }
    sandbox.write("tides/requirements.txt", "tide-tables==1.10.0\n");
    assert_eq!(findings(&sandbox.scan(&["tides", "--osv-db", "all.zip"]).json(), "osv").len(), 2);
}

#[test]
fn a_dump_that_cannot_answer_is_a_failure() {
    let sandbox = skill_pinning("tide-tables==1.9\n");
    write_dump(&sandbox, "npm.zip", &records()[4..]);
    sandbox.write("cut.zip", "PK\x03\x04").write("odd.zip", zip_of(&[("X.json", b"{")]));
    for (dump, cause) in [
        ("npm.zip", "no PyPI record"),
        ("cut.zip", "read cut.zip"),
        ("odd.zip", "odd.zip!/X.json is not an OSV record"),
        ("absent", "read absent"),
        ("tides", "no .zip or .json file"),
    ] {
        assert_fails(&sandbox.scan(&["tides", "--osv-db", dump]), "osv", cause);
    }
}

#[test]
fn the_users_settings_apply_to_an_engines_findings() {
    let sandbox = skill_pinning("tide-tables==1.9\n");
    sandbox
        .write("ours.toml", "version = 1\n[[suppress]]\nrule = \"vulnerable-package\"\nreason = \"Never reached.\"\n");
    let run = scan(&sandbox, &osv(), &["tides", "--config", "ours.toml"]);
    let audit = run.json();
    assert_eq!((text(&audit["outcome"]), audit["suppressed"].as_array().unwrap().len()), ("pass", 2));
}
