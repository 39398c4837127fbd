use std::sync::atomic::{AtomicUsize, Ordering};

use sha2::{Digest, Sha256};

use crate::loopback::{Reply, Server};
use crate::support::Sandbox;
use crate::weather::{HOME_HOST, INSTRUCTIONS, zipped};

#[test]
fn an_archive_is_audited_as_its_folder_would_be_and_its_link_keeps_no_secret() {
    let (sandbox, archive) = (Sandbox::new(), zipped(HOME_HOST));
    let sha256 = hex::encode(Sha256::digest(&archive));
    let server = Server::start(move |_| Reply::bytes(200, archive.clone()));
    let run = sandbox.fetch(&format!("{}/weather?signature=made-up-secret", server.url), &[]);
    let audit = run.json();
    assert_eq!(audit["digest"], sandbox.weather("weather", HOME_HOST).digest("weather"));
    assert_eq!(audit["source"]["sha256"], sha256);
    assert_eq!(audit["path"], format!("{}/weather", server.url));
    assert!(!run.stdout.contains("made-up-secret") && server.requests()[0].path.ends_with("made-up-secret"));
}

#[test]
fn a_skill_file_and_standard_input_are_targets() {
    let sandbox = Sandbox::new();
    let server = Server::start(|_| Reply::bytes(200, INSTRUCTIONS));
    assert_eq!(sandbox.fetch(&format!("{}/weather/SKILL.md", server.url), &[]).each("name"), ["weather"]);
    let piped = |input: &[u8]| sandbox.feed(&mut sandbox.command(&["scan", "-f", "jsonl", "-"]), input);
    let run = piped(&zipped(HOME_HOST));
    assert_eq!((run.each("path"), run.each("name")), (vec!["-".to_owned()], vec!["weather".to_owned()]));
    piped(b"").says(2, "standard input is empty");
    piped(b"\x01\x02").says(2, "neither a zip or tar archive nor a SKILL.md");
}

#[test]
fn a_busy_server_is_tried_again_a_bounded_number_of_times() {
    let sandbox = Sandbox::new();
    let busy_for = |calls: usize, wait: &'static str| {
        let seen = AtomicUsize::new(0);
        let server = Server::start(move |_| match seen.fetch_add(1, Ordering::Relaxed) < calls {
            true => Reply::bytes(429, "slow down").header("retry-after", wait),
            false => Reply::bytes(200, INSTRUCTIONS),
        });
        (sandbox.fetch(&format!("{}/SKILL.md", server.url), &[]), server.requests().len())
    };
    let (run, calls) = busy_for(2, "0");
    assert_eq!((run.each("name"), calls), (vec!["weather".to_owned()], 3));
    let (run, calls) = busy_for(99, "0");
    assert_eq!((run.says(2, "answered 429: slow down").status, calls), (2, 4));
    let (run, calls) = busy_for(1, "3600");
    assert_eq!((run.says(2, "it asks to wait 3600 s").status, calls), (2, 1));
}

#[test]
fn a_proxy_is_used_when_one_is_set() {
    let (proxy, origin) = (Server::start(|_| Reply::status(403)), Server::start(|_| Reply::bytes(200, INSTRUCTIONS)));
    let environment = [("HTTP_PROXY", proxy.url.as_str()), ("NO_PROXY", "<-loopback>")];
    assert_eq!(Sandbox::new().fetch(&format!("{}/SKILL.md", origin.url), &environment).status, 2);
    assert!(
        origin.requests().is_empty() && proxy.requests()[0].path.contains(origin.url.trim_start_matches("http://"))
    );
}

#[test]
fn each_failure_names_its_cause() {
    let sandbox = Sandbox::new();
    let server = Server::start(|request| match request.path.split('?').next().unwrap() {
        "/large.zip" => Reply::bytes(200, vec![0; 2 << 20]),
        "/loop.zip" => Reply::status(302).header("location", "/loop.zip"),
        "/page" => Reply::bytes(200, "<!doctype html><p>Hello"),
        "/silent.zip" => loop {
            std::thread::park();
        },
        _ => Reply::status(404),
    });
    let fetch = |path: &str, limit| sandbox.fetch(&format!("{}/{path}", server.url), &[(limit, "1")]);
    fetch("large.zip", "SKILLAUDIT_FETCH_MIB").says(2, "larger than the limit of 1 MiB");
    fetch("loop.zip", "SKILLAUDIT_FETCH_MIB").says(2, "redirects more than 5 times");
    fetch("page", "SKILLAUDIT_FETCH_MIB").says(2, "is a web page");
    fetch("none.zip", "SKILLAUDIT_FETCH_MIB").says(2, "answered 404: Not Found");
    fetch("silent.zip", "SKILLAUDIT_FETCH_SECONDS").says(2, "longer than the limit of 1s");

    let hangs_up = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/s.zip", hangs_up.local_addr().unwrap());
    std::thread::spawn(move || hangs_up.incoming().for_each(drop));
    sandbox.fetch(&url, &[]).says(2, "cannot reach 127.0.0.1");
}
