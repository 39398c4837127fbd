//! Tokens, and requests from other sites.

use super::harness::{FORM_TYPE, SQLITE, Server, TOKEN, form, skill};
use crate::support::{HARMLESS, Sandbox};

const POST: &str = "POST /api/v1/audits?owner=acme&skill=tides&version=1";

fn status_with(server: &Server, line: &str, authorization: &str) -> u16 {
    server.send(line, &[&format!("Authorization: {authorization}")], skill(HARMLESS).as_bytes()).status
}

#[test]
fn a_token_is_made_once_and_can_be_replaced() {
    let sandbox = Sandbox::new();
    let start = |args: &[&str]| Server::without_token(&sandbox, SQLITE, &[&["--no-worker"], args].concat());
    let first = start(&[]).process.logged_after("only this once:").unwrap();

    let server = start(&[]);
    assert!(!server.process.log().contains(&first));
    server.send(POST, &[], b"# Tides").expect(401, "needs a token");
    assert_eq!(status_with(&server, POST, "Bearer wrong"), 401);
    assert!(server.listed("/api/v1/audits").is_empty());
    assert_eq!(status_with(&server, POST, &format!("Bearer {first}")), 202);
    drop(server);

    let server = start(&["--new-token"]);
    let second = server.process.logged_after("only this once:").unwrap();
    assert_eq!(status_with(&server, POST, &format!("Bearer {first}")), 401);
    assert_eq!(status_with(&server, POST, &format!("Bearer {second}")), 202);
    for file in [SQLITE, "service.db-wal"] {
        assert!(!String::from_utf8_lossy(&std::fs::read(sandbox.path(file)).unwrap()).contains(&second));
    }
}

#[test]
fn a_private_service_shows_nothing_without_a_token() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker", "--read-token", "reader"]);
    server.post("acme/tides@1", "", skill(HARMLESS)).expect(202, "pending");
    let pages = ["/", "/submit", "/acme/skills/tides/security-audit", "/acme/skills/tides/badge.svg"];
    for path in pages.iter().chain(&["/api/v1/audits", "/api/v1/audits/1", "/metrics", "/openapi.json"]) {
        assert!(server.get(path).expect(401, "private").header("www-authenticate").starts_with("Basic"));
        // The last is `me:reader`.
        for authorization in ["Bearer reader", &format!("Bearer {TOKEN}"), "Basic bWU6cmVhZGVy"] {
            assert_eq!(status_with(&server, &format!("GET {path}"), authorization), 200, "{path}");
        }
    }
    server.get("/healthz").expect(200, "ok");
    assert_eq!(status_with(&server, POST, "Bearer reader"), 401);
    // A browser would send this by itself. It is the token for writing, as a password.
    assert_eq!(status_with(&server, POST, "Basic Om1hZGUtdXAtdG9rZW4tZm9yLXdyaXRpbmc="), 401);
}

#[test]
fn the_form_needs_the_token_and_its_own_site() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &["--no-worker"]);
    let post = |token, header: &str| {
        let fields = [("owner", "acme"), ("skill", "tides"), ("version", "1+a"), ("token", token)];
        server.send("POST /submit", &[FORM_TYPE, header], &form(&fields, &skill(HARMLESS)))
    };
    for foreign in
        ["Origin: https://other.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"]
    {
        post(TOKEN, foreign).expect(403, "another site");
    }
    let own = format!("Origin: {}", server.url());
    post("", &own).expect(401, "token");
    post("wrong", &own).expect(401, "token");
    assert!(server.listed("/api/v1/audits").is_empty());

    let accepted = post(TOKEN, &own);
    let page = server.get(accepted.expect(303, "").header("location"));
    let policy = page.expect(200, "waiting for its audit").header("content-security-policy");
    assert!(
        ["default-src 'none'", "frame-ancestors 'none'", "form-action 'self'"].iter().all(|it| policy.contains(it))
    );
    assert!(!policy.contains("unsafe") && !policy.contains("script-src"));
}
