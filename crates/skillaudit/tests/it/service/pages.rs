//! The pages, as a visitor uses them.

use super::browser::Browser;
use super::harness::{Process, SQLITE, Server, TOKEN, skill};
use crate::support::{HARMLESS, Sandbox, THEFT};

const HOSTILE: &str = "<img src=x onerror=alert(1)><script>alert(1)</script>";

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
    browser.follow("button", "waiting for its audit");
    browser.inspect("pending");

    let _worker = Process::worker(&sandbox, SQLITE, &[]);
    browser.wait_for("This audit as");
    server.audit("acme/broken@1", b"PK\x03\x04 and no more");
    (1..=2).for_each(|id| drop(server.wait(&serde_json::json!({"id": id}))));
    browser.open(&format!("{url}/acme/skills/tides"), "host api.tides.example");
    assert_eq!(browser.run("document.querySelector('.hero').className"), "hero block");
    browser.inspect("audit");
    browser.follow("#versions a[href*='diff']", "Changes in acme/tides");
    browser.wait_for("drop.invalid");
    browser.inspect("diff");

    browser.follow("nav a[href='/']", "acme/broken");
    browser.inspect("list");
    browser.follow(".releases a", "could not be audited");
    browser.inspect("error");
    browser.open(&url, "acme/broken");
    browser.fill("host", "tides.example");
    browser.follow("button", "No skill matches");
    browser.run("document.querySelector('[name=all]').click()");
    browser.follow("button", "1.1.0");
    browser.follow(".releases a", "This is not the latest version");
    browser.open(&format!("{url}/?limit=1"), "acme/broken");
    browser.follow("[rel=next]", "acme/tides");
    browser.open(&format!("{url}/acme/skills/none/security-audit"), "has not been submitted");
    browser.inspect("missing");

    hostile_text_stays_text(&mut browser, &server);
    assert_eq!(browser.complaints, [""; 0]);
    another_site_cannot_post(&mut browser, &server);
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
