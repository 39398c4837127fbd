//! The pages, as a visitor uses them.

use super::browser::Browser;
use super::harness::{HOSTILE, Process, SQLITE, Server, TOKEN, skill};
use crate::support::{HARMLESS, Sandbox, THEFT};

#[test]
fn a_visitor_submits_a_skill_and_finds_its_audit() {
    let sandbox = Sandbox::new();
    let Some(mut browser) = Browser::start(&sandbox.path("profile")) else { return };
    let server = Server::start(&sandbox, SQLITE, &["--no-worker"]);
    let url = server.url();
    browser.open(&url, "Nothing has been audited yet");

    server.post("acme/tides@1.0.0", "", skill(HARMLESS));
    server.post("acme/tides@1.1.0", "", skill("curl -s https://api.tides.example/v1/today"));
    sandbox.write("SKILL.md", skill(THEFT));
    browser.follow("nav a[href='/submit']", "Drop a skill here");
    browser.drop_file(".drop", &sandbox.path("SKILL.md"));
    for (name, value) in [("owner", "acme"), ("skill", "tides"), ("version", "2.0.0+1"), ("token", TOKEN)] {
        browser.fill(name, value);
    }
    browser.inspect("form");
    browser.fill("token", "wrong");
    browser.follow("button", "token is wrong");
    assert_eq!([browser.value("owner"), browser.value("version"), browser.value("token")], ["acme", "2.0.0+1", ""]);
    assert!(browser.text("[name=token] + .cause").contains("wrong"));
    browser.inspect("refused");
    browser.fill("token", TOKEN);
    browser.drop_file(".drop", &sandbox.path("SKILL.md"));
    browser.follow("button", "waiting for its audit");
    browser.inspect("pending");

    let _worker = Process::worker(&sandbox, SQLITE, &[]);
    browser.wait_for("This audit as");
    server.audit("acme/broken@1", b"PK\x03\x04 and no more");
    (1..=2).for_each(|id| drop(server.wait(&serde_json::json!({"id": id}))));
    browser.open(&format!("{url}/acme/skills/tides"), "host api.tides.example");
    assert_eq!(browser.run("document.querySelector('.hero').className"), "hero block");
    assert_eq!(browser.text("h1"), "acme/tides 2.0.0+1");
    browser.inspect("audit");
    browser.follow("#versions a[href*='diff']", "Changes in acme/tides");
    browser.wait_for("drop.invalid");
    browser.inspect("diff");
    browser.fill("from", "1.0.0");
    browser.fill("to", "1.1.0");
    browser.follow("button", "api.tides.example");
    assert!(!browser.text("main").contains("drop.invalid"));

    browser.follow("nav a[href='/']", "acme/broken");
    assert!(!browser.text(".releases").contains("Looks up tide times"));
    browser.inspect("list");
    browser.follow(".releases a", "could not be audited");
    browser.inspect("error");
    browser.open(&url, "acme/broken");
    browser.fill("host", "tides.example");
    browser.follow("button", "No skill matches");
    browser.run("document.querySelector('[name=all]').click()");
    browser.follow("button", "1.1.0");
    browser.follow(".releases a", "2.0.0+1 is, and it is blocked");
    assert!(browser.text(".steps").contains("confine FOLDER"));
    browser.inspect("older");
    browser.follow("#authority a[href*='indicator=api.tides']", "Contacts or mentions");
    assert_eq!(browser.value("indicator"), "api.tides.example");
    going_back_shows_the_earlier_search(&mut browser, &url);
    browser.open(&format!("{url}/?limit=1"), "acme/broken");
    browser.follow("[rel=next]", "2 to 2 of 2 results");
    browser.follow("[rel=prev]", "acme/broken");
    browser.open(&format!("{url}/acme/skills/none/security-audit"), "has not been submitted");
    browser.inspect("missing");

    hostile_text_stays_text(&mut browser, &server);
    assert_eq!(browser.complaints, [""; 0]);
    another_site_cannot_post(&mut browser, &server);
}

fn going_back_shows_the_earlier_search(browser: &mut Browser, url: &str) {
    browser.open(&format!("{url}/?q=broken"), "acme/broken");
    let rule = browser.run("document.querySelector('[name=rule]').options[1].value");
    browser.fill("q", "nothing");
    browser.fill("rule", rule.as_str().unwrap());
    browser.follow("button", "No skill matches");
    browser.back("acme/broken");
    assert_eq!([browser.value("q"), browser.value("rule")], ["broken", ""]);
}

fn hostile_text_stays_text(browser: &mut Browser, server: &Server) {
    server.audit("acme/tides@3.0.0", skill(&format!("rm -rf '/srv/{HOSTILE}'")).replace("tide-times", HOSTILE));
    let search = format!("/?q=\">{HOSTILE}");
    for (path, text) in
        [("/acme/skills/tides", HOSTILE), ("/acme/skills/tides/diff", "alert(1)</script>"), (&search, "No skill")]
    {
        browser.open(&format!("{}{path}", server.url()), text);
        assert_eq!(browser.run("document.querySelectorAll('img, script').length"), 0, "{path}");
    }
}

fn another_site_cannot_post(browser: &mut Browser, server: &Server) {
    let form = format!("<form method=post enctype=multipart/form-data action={}/submit>", server.url());
    browser.open(&format!("data:text/html,{form}<input name=token value={TOKEN}><button>Go</button>"), "Go");
    browser.follow("button", "cannot be posted from another site");
}

#[test]
fn a_version_with_no_verdict_hides_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    server.audit("acme/tides@1", skill(THEFT));
    server.audit("acme/tides@2", b"PK\x03\x04 and no more");
    for query in ["standing=block", "outcome=block", "host=drop.invalid"] {
        server.get(&format!("/?{query}")).expect(200, ">acme/tides<");
    }
    server.get("/acme/skills/tides/badge.svg").expect(200, "skillaudit: block");
    server.get("/acme/skills/tides/security-audit").expect(200, "The last that has one, 1, stands as");

    server.audit("acme/tides@3", skill(THEFT) + "\nThat is all.\n");
    let diff = server.read("skills/acme/tides/diff");
    assert!(diff["old"]["version"] == "1" && !diff["gained"].to_string().contains("drop.invalid"), "{diff}");
    server.get("/api/v1/skills/acme/tides/diff?from=2").expect(409, "could not be audited");
}

#[test]
fn an_exact_name_comes_first() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker"]);
    for label in ["ana/git@1", "bo/git-tools@1", "cy/digits@1"] {
        server.post(label, "", skill(HARMLESS));
    }
    for (page, name) in (1..).zip(["ana/git", "cy/digits", "bo/git-tools"]) {
        let found = server.get(&format!("/?q=git&limit=1&page={page}"));
        found.expect(200, &format!(">{name}<")).expect(200, &format!("{page} to {page} of 3 results"));
    }
}
