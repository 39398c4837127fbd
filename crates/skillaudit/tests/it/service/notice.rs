//! Webhooks and the feed.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::hmac;
use serde_json::json;

use super::harness::{HOSTILE, SQLITE, Server, TOKEN, eventually, skill};
use super::postgres::Postgres;
use crate::loopback::{self, Reply};
use crate::support::{HARMLESS, Sandbox, THEFT};

#[test]
fn webhooks_are_signed_and_tried_again_on_sqlite() {
    check_webhooks(SQLITE);
}

#[test]
fn webhooks_are_signed_and_tried_again_on_postgres() {
    let Some(postgres) = Postgres::start("webhooks") else { return };
    check_webhooks(&postgres.database("webhooks"));
}

fn check_webhooks(database: &str) {
    let (sandbox, is_up) = (Sandbox::new(), AtomicBool::new(false));
    let receiver = loopback::Server::start(move |_| Reply::status(if is_up.swap(true, SeqCst) { 200 } else { 503 }));
    let server = Server::start(&sandbox, database, &[]);
    let webhook = |args: &[&str]| sandbox.run(&[&["webhook", "--database", database], args].concat());
    assert!(webhook(&["add", "hooks"]).stderr.contains("not a valid URL"));
    let secret = webhook(&["add", &receiver.url, "--act", "audit,verdict"]).stdout;
    server.audit("acme/tides@1", skill(THEFT));
    eventually("a delivery", || webhook(&["list"]).stdout.contains("1 sent, 0 waiting").then_some(()));

    let [failed, sent] = &receiver.requests()[..] else { panic!("{:?}", receiver.requests()) };
    assert_eq!((failed.header("webhook-id"), &failed.body), (sent.header("webhook-id"), &sent.body));
    let event = sent.json();
    assert_eq!([&event["act"], &event["release"]["skill"], &event["release"]["standing"]], ["audit", "tides", "block"]);
    let [id, time, signature] =
        ["id", "timestamp", "signature"].map(|it| sent.header(&format!("webhook-{it}")).unwrap());
    let key = hmac::Key::new(hmac::HMAC_SHA256, &STANDARD.decode(&secret.trim()["whsec_".len()..]).unwrap());
    let signed = [format!("{id}.{time}.").as_bytes(), &sent.body].concat();
    assert_eq!(signature, format!("v1,{}", STANDARD.encode(hmac::sign(&key, &signed))));
    assert_eq!([webhook(&["remove", "1"]).status, webhook(&["remove", "1"]).status], [0, 2]);
}

#[test]
fn the_feed_tells_what_is_public() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, SQLITE, &[]);
    server.audit("acme/tides@1", skill(HARMLESS));
    server.audit("acme/tides@2", skill(THEFT));
    server.call(TOKEN, "POST audits/2/appeal", json!({"text": "Between us."})).expect(201, "");
    server.call(TOKEN, "POST audits/2/take-down", json!({"reason": format!("{HOSTILE}\u{ffff}\0")})).expect(200, "");
    let titles = |query: &str| {
        let feed = server.get(&format!("/feed.atom{query}")).expect(200, "2005/Atom").body.clone();
        assert!(!["Between us", "<img", "\u{ffff}", "\0"].iter().any(|text| feed.contains(text)), "{feed}");
        feed.split("<title>").skip(2).map(|rest| rest.split('<').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(
        titles(""),
        ["acme/tides@2: taken-down (take-down)", "acme/tides@2: block (audit)", "acme/tides@1: pass (audit)"]
    );
    assert_eq!(titles("?standing=block&since=2001-01-01"), ["acme/tides@2: block (audit)"]);
    assert!(titles("?act=appeal").is_empty() && titles("?since=2999-01-01").is_empty());
}
