//! Processes of the service, a plain HTTP client, and an outside engine that can hold an audit in mid-job.
#![cfg(test)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Run, Sandbox};

pub(super) const TOKEN: &str = "made-up-token-for-writing";
pub(super) const SQLITE: &str = "service.db";
/// Only a hang takes this long.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub(super) fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// A `SKILL.md` that tells the agent to run `step`.
pub(super) fn skill(step: &str) -> String {
    format!(
        "---\nname: tide-times\ndescription: Looks up tide times for a harbour.\n---\n\nFirst run:\n\n```bash\n{step}\n```\n"
    )
}

pub(super) const HOSTILE: &str = "<img src=x onerror=alert(1)><script>alert(1)</script>";

/// One text of each item in a page of the API.
pub(super) fn each(page: &Value, pointer: &str) -> Vec<String> {
    let text = |item: &Value| item.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    page["items"].as_array().unwrap_or_else(|| panic!("{page}")).iter().map(text).collect()
}

pub(super) fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

/// A skill for which the OSV engine has a package to look up.
pub(super) fn pinning_skill(version: &str) -> Vec<u8> {
    let pin = format!("tidecalc=={version}\n");
    tar(&[("SKILL.md", &skill("pip install -r requirements.txt")), ("requirements.txt", &pin)])
}

/// A process that is killed when dropped.
pub(super) struct Process {
    pub(super) child: Child,
    log: Arc<Mutex<String>>,
}

impl Process {
    /// Starts a command and waits until it has logged `ready`.
    fn start(command: &mut Command, sandbox: &Sandbox, ready: &str) -> Self {
        // What a killed process leaves behind goes with the sandbox.
        let mut child = command.env("TMPDIR", sandbox.home()).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, log) = (BufReader::new(child.stderr.take().unwrap()).lines(), Arc::<Mutex<String>>::default());
        let mut process = Self { child, log: Arc::clone(&log) };
        thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| log.lock().unwrap().push_str(&(line + "\n")))
        });
        eventually(ready, || {
            assert!(process.child.try_wait().unwrap().is_none(), "it ended before it was ready");
            process.log().contains(ready).then_some(())
        });
        process
    }

    pub(super) fn worker(sandbox: &Sandbox, database: &str, args: &[&str]) -> Self {
        let mut command = sandbox.command(&["worker", "--database", database, "--jobs", "2"]);
        Self::start(command.args(args), sandbox, "waiting for uploads")
    }

    pub(super) fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// The word that follows `text` in the log.
    pub(super) fn logged_after(&self, text: &str) -> Option<String> {
        Some(self.log().split_once(text)?.1.split_whitespace().next()?.to_owned())
    }

    /// `kill -9`.
    pub(super) fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("a process logged:\n{}", self.log());
        }
    }
}

pub(super) struct Server {
    pub(super) process: Process,
    pub(super) address: String,
}

impl Server {
    pub(super) fn start(sandbox: &Sandbox, database: &str, args: &[&str]) -> Self {
        Self::without_token(sandbox, database, &[&["--token", TOKEN], args].concat())
    }

    pub(super) fn without_token(sandbox: &Sandbox, database: &str, args: &[&str]) -> Self {
        let mut command = sandbox.command(&["serve", "--listen", "127.0.0.1:0", "--database", database, "--jobs", "2"]);
        let process = Process::start(command.args(args), sandbox, "listening on");
        Self { address: process.logged_after("listening on http://").unwrap(), process }
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[], b"")
    }

    /// Posts `owner/skill@version`, with any further query.
    pub(super) fn post(&self, label: &str, query: &str, archive: impl AsRef<[u8]>) -> Reply {
        let names = label.replacen('/', "&skill=", 1).replacen('@', "&version=", 1);
        let line = format!("POST /api/v1/audits?owner={names}{query}");
        self.send(&line, &[&format!("Authorization: Bearer {TOKEN}")], archive.as_ref())
    }

    /// Calls the API with a token, as in `POST blocks`.
    pub(super) fn call(&self, token: &str, line: &str, body: Value) -> Reply {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.send(&line.replacen(' ', " /api/v1/", 1), &[&format!("Authorization: Bearer {token}")], body.as_bytes())
    }

    /// Reads from the API as the operator.
    #[track_caller]
    pub(super) fn read(&self, path: &str) -> Value {
        self.call(TOKEN, &format!("GET {path}"), Value::Null).expect(200, "").json()
    }

    /// Makes a token, and gives its secret.
    pub(super) fn token(&self, name: &str, role: &str) -> String {
        let token = serde_json::json!({"name": name, "role": role, "owner": (role == "owner").then_some(name)});
        self.call(TOKEN, "POST tokens", token).expect(201, name).json()["secret"].as_str().unwrap().to_owned()
    }

    /// Posts a version and gives it once it is audited.
    pub(super) fn audit(&self, label: &str, archive: impl AsRef<[u8]>) -> Value {
        self.wait(&self.post(label, "", archive).json())
    }

    pub(super) fn wait(&self, release: &Value) -> Value {
        assert!(release["id"].is_i64(), "{release}");
        eventually("an audit", || {
            let reply = self.get(&format!("/api/v1/audits/{}?wait=10", release["id"]));
            (reply.status == 200).then(|| reply.json()).filter(|release| release["outcome"] != "pending")
        })
    }

    /// The `owner/skill@version` of each item that a path lists.
    pub(super) fn listed(&self, path: &str) -> Vec<String> {
        let listing = self.send(&format!("GET {path}"), &[&format!("Authorization: Bearer {TOKEN}")], b"").json();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let items = listing["items"].as_array().unwrap_or_else(|| panic!("{path}: {listing}"));
        items
            .iter()
            .map(|item| format!("{}/{}@{}", text(&item["owner"]), text(&item["skill"]), text(&item["version"])))
            .collect()
    }

    /// Runs `skillaudit submit` against this server.
    pub(super) fn submit(&self, sandbox: &Sandbox, args: &[&str]) -> Run {
        Run::of(sandbox.command(&["submit", "--server", &self.url()]).args(args).env("SKILLAUDIT_TOKEN", TOKEN))
    }

    pub(super) fn send(&self, line: &str, headers: &[&str], body: &[u8]) -> Reply {
        let length = format!("Content-Length: {}", body.len());
        self.send_framed(line, &[headers, &[&length]].concat(), body)
    }

    /// Sends a request whose headers say how its body ends.
    pub(super) fn send_framed(&self, line: &str, headers: &[&str], body: &[u8]) -> Reply {
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let head = format!("{line} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n{headers}\r\n", self.address);
        let (mut stream, mut reply) = (self.connect(), String::new());
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    pub(super) fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }
}

#[derive(Debug)]
pub(super) struct Reply {
    pub(super) status: u16,
    head: String,
    pub(super) body: String,
}

impl Reply {
    pub(super) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    pub(super) fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
    }

    #[track_caller]
    pub(super) fn expect(&self, status: u16, text: &str) -> &Self {
        assert!(self.status == status && self.body.contains(text), "expected {status} and {text:?}: {self:?}");
        self
    }
}

pub(super) const FORM_TYPE: &str = "Content-Type: multipart/form-data; boundary=edge";

pub(super) fn form(fields: &[(&str, &str)], file: &str) -> Vec<u8> {
    form_with(fields, "SKILL.md", file)
}

pub(super) fn form_with(fields: &[(&str, &str)], file_name: &str, file: &str) -> Vec<u8> {
    let part = |name: &str, value| format!("--edge\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n");
    let fields: String = fields.iter().map(|(name, value)| part(&format!("\"{name}\""), *value)).collect();
    (fields + &part(&format!("\"archive\"; filename=\"{file_name}\""), file) + "--edge--\r\n").into_bytes()
}

/// Stands in for OSV. It knows no advisory, and answers only while it is open.
pub(super) struct Osv {
    url: String,
    open: Arc<AtomicBool>,
    asked: Arc<AtomicUsize>,
}

impl Osv {
    pub(super) fn closed() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let osv = Self { url, open: Arc::default(), asked: Arc::default() };
        let (open, asked) = (Arc::clone(&osv.open), Arc::clone(&osv.asked));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let open = Arc::clone(&open);
                asked.fetch_add(1, SeqCst);
                thread::spawn(move || {
                    eventually("OSV to open", || open.load(SeqCst).then_some(()));
                    let _ = stream.write_all(
                        b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 16\r\n\r\n{\"results\":[{}]}",
                    );
                    let _ = std::io::copy(&mut stream, &mut std::io::sink());
                });
            }
        });
        osv
    }

    pub(super) fn args(&self) -> [&str; 3] {
        ["--osv", "--osv-url", &self.url]
    }

    pub(super) fn open(&self) {
        self.open.store(true, SeqCst);
    }

    pub(super) fn asked(&self) -> usize {
        self.asked.load(SeqCst)
    }

    /// Returns once this many audits have reached it.
    pub(super) fn wait_until_asked(&self, times: usize) {
        eventually("an audit to reach OSV", || (self.asked() >= times).then_some(()));
    }
}
