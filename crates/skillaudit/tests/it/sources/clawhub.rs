use serde_json::json;

use crate::loopback::{Reply, Server};
use crate::support::{Run, Sandbox};
use crate::weather::{HOME_HOST, zipped};

const TOKEN: &str = "clh_made_up_token";

fn fetch(sandbox: &Sandbox, hub: &Server, target: &str) -> Run {
    sandbox.fetch(target, &[("SKILLAUDIT_CLAWHUB_URL", &hub.url), ("CLAWHUB_TOKEN", TOKEN)])
}

#[test]
fn the_latest_version_is_named_and_the_token_stays_with_the_hub() {
    let storage = Server::start(|_| Reply::bytes(200, zipped(HOME_HOST)));
    let location = format!("{}/blob", storage.url);
    let hub = Server::start(move |request| match request.path.as_str() {
        "/api/v1/skills/weather?ownerHandle=acme" => {
            Reply::json(200, &json!({"latestVersion": {"version": "1.4.0"}, "owner": {"handle": "Acme"}}))
        }
        "/api/v1/download?ownerHandle=acme&slug=weather&version=1.4.0" => {
            Reply::status(307).header("location", &location)
        }
        _ => Reply::status(404),
    });
    let audit = fetch(&Sandbox::new(), &hub, "clawhub:acme/weather").json();
    assert_eq!(
        (&audit["path"], &audit["source"]["version"]),
        (&json!("clawhub:acme/weather"), &json!("1.4.0")),
        "{audit}"
    );
    assert!(hub.requests().iter().all(|request| request.header("authorization") == Some(&format!("Bearer {TOKEN}"))));
    assert_eq!(storage.requests()[0].header("authorization"), None);
}

#[test]
fn a_skill_that_lives_on_github_is_read_at_its_pinned_commit() {
    let sandbox = Sandbox::new();
    let commit = sandbox.weather("forge/acme/tools/weather", HOME_HOST).commit("forge/acme/tools");
    let digest = sandbox.digest("forge/acme/tools/weather");
    sandbox.reword("forge/acme/tools/weather").commit("forge/acme/tools");
    let handoff = json!({"sourceRef": "public-github", "repo": "acme/tools", "commit": commit, "path": "weather"});
    let audit =
        fetch(&sandbox, &Server::start(move |_| Reply::json(200, &handoff)), "clawhub:acme/weather@1.0.0").json();
    assert_eq!((&audit["digest"], &audit["source"]["commit"]), (&json!(digest), &json!(commit)), "{audit}");
}

#[test]
fn each_odd_reply_names_its_cause() {
    let sandbox = Sandbox::new();
    let ambiguous = json!({"code": "AMBIGUOUS_SKILL_SLUG", "matches": [{"ownerHandle": "ann"}, {"ownerHandle": "bo"}]});
    for (reply, cause) in [
        (Reply::json(409, &ambiguous), "choose one of clawhub:ann/weather, clawhub:bo/weather"),
        (Reply::bytes(409, "Ambiguous skill slug"), "name its owner"),
        (Reply::bytes(409, "Source incomplete"), "as it stands: Source incomplete"),
        (Reply::bytes(403, "Flagged"), "withholds weather"),
        (Reply::status(404), "has no weather"),
        (Reply::status(410), "was removed"),
        (Reply::status(423), "still scanning"),
        (Reply::bytes(401, format!("Unknown key {TOKEN}")), "Unknown key [hidden]"),
        (Reply::bytes(200, "neither"), "is malformed"),
        (Reply::json(200, &json!({"repo": "acme/tools", "commit": "main"})), "names no repository and commit"),
    ] {
        fetch(&sandbox, &Server::start(move |_| reply.clone()), "clawhub:weather@1.0.0").says(2, cause);
    }
    let other_owner = Server::start(|_| Reply::json(200, &json!({"owner": {"handle": "bo"}})));
    fetch(&sandbox, &other_owner, "clawhub:ann/weather").says(2, "with a skill of bo");
}

#[test]
fn a_plugin_must_have_its_published_hash() {
    let hub =
        Server::start(|_| Reply::bytes(200, zipped(HOME_HOST)).header("x-clawhub-artifact-sha256", &"0".repeat(64)));
    fetch(&Sandbox::new(), &hub, "clawhub-plugin:@acme/weather").says(2, "does not have the SHA-256");
    assert_eq!(hub.requests()[0].path, "/api/v1/packages/@acme%2Fweather/download");
}

#[test]
fn a_tag_is_resolved_to_its_version_or_refused() {
    let hub = Server::start(|request| match request.path.as_str() {
        "/api/v1/skills/weather" => Reply::json(200, &json!({"skill": {"tags": {"beta": "2.0.0", "latest": "1.4.0"}}})),
        _ => Reply::bytes(200, zipped(HOME_HOST)),
    });
    assert_eq!(fetch(&Sandbox::new(), &hub, "clawhub:weather@beta").json()["source"]["version"], "2.0.0");
    assert_eq!(hub.requests()[1].path, "/api/v1/download?slug=weather&version=2.0.0");
    fetch(&Sandbox::new(), &hub, "clawhub:weather@betta").says(2, "has no tag betta on ClawHub; it has beta, latest");
}

#[test]
fn a_plugins_page_means_the_plugin() {
    let hub = Server::start(|request| match request.path.trim_start_matches("/api/v1/packages/") {
        "@acme%2Fweather/download" | "plain/download" => Reply::bytes(200, zipped(HOME_HOST)),
        "plain" => Reply::json(200, &json!({"owner": {"handle": "acme"}})),
        _ => Reply::status(404),
    });
    let page = |path| fetch(&Sandbox::new(), &hub, &format!("{}/{path}", hub.url));
    for path in ["acme/plugins/weather", "plugins/@acme/weather/security-audit", "plugins/plain", "acme/plugins/plain"]
    {
        page(path).says(0, HOME_HOST);
    }
    page("other/plugins/plain").says(2, "has no other/plain");
}
