//! Headless Chromium, driven over its DevTools pipe. Set `CHROMIUM` if it is not on `PATH`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::harness::{PATIENCE, eventually};
use crate::support::skip;

/// The pipe is descriptors 3 and 4. Chromium does not start as root with its sandbox.
const LAUNCH: &str = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox; exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

pub(super) struct Browser {
    child: Child,
    messages: Receiver<Value>,
    session: Value,
    calls: u64,
    /// What the browser complained of, such as a breach of the content security policy.
    pub(super) complaints: Vec<String>,
}

impl Browser {
    pub(super) fn start(profile: &Path) -> Option<Self> {
        let Some(chromium) = chromium() else {
            skip("the service's pages in a browser: install Chromium or set CHROMIUM");
            return None;
        };
        let mut child = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .arg(chromium)
            .args([
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
            ])
            .args(["--disable-component-update", "--disable-sync", "--no-proxy-server", "--remote-debugging-pipe"])
            .arg(format!("--user-data-dir={}", profile.display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (frames, (sender, messages)) = (BufReader::new(child.stdout.take().unwrap()).split(0), mpsc::channel());
        std::thread::spawn(move || {
            frames.map_while(Result::ok).try_for_each(|frame| sender.send(serde_json::from_slice(&frame).unwrap()))
        });
        let mut browser = Self { child, messages, session: Value::Null, calls: 0, complaints: Vec::new() };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let attach = json!({"targetId": target, "flatten": true});
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        browser.call("Log.enable", json!({}));
        browser.resize(1200);
        Some(browser)
    }

    pub(super) fn open(&mut self, url: &str, text: &str) {
        self.run("window.left = true");
        self.call("Page.navigate", json!({"url": url}));
        self.wait_for(text);
    }

    /// Clicks an element and waits for the next page.
    pub(super) fn follow(&mut self, selector: &str, text: &str) {
        assert_eq!(self.run(&format!("document.querySelector({selector:?}).click(), window.left = true")), true);
        self.wait_for(text);
    }

    pub(super) fn back(&mut self, text: &str) {
        let here = self.run("location.href");
        self.run("history.back()");
        eventually("the page before", || self.run("location.href").as_str().filter(|now| *now != here).map(drop));
        // The page may come back as it was left.
        self.run("window.left = false");
        self.wait_for(text);
    }

    pub(super) fn value(&mut self, name: &str) -> Value {
        self.run(&format!("document.querySelector('[name={name}]').value"))
    }

    pub(super) fn text(&mut self, selector: &str) -> String {
        self.run(&format!("document.querySelector({selector:?}).innerText")).as_str().unwrap_or_default().to_owned()
    }

    pub(super) fn fill(&mut self, name: &str, value: &str) {
        assert_eq!(self.run(&format!("document.querySelector('[name={name}]').value = {value:?}")), value);
    }

    /// Drags a file from the desktop onto the top of an element.
    pub(super) fn drop_file(&mut self, selector: &str, file: &Path) {
        let at = self.run(&format!("document.querySelector({selector:?}).getBoundingClientRect().toJSON()"));
        let (x, y) = (at["x"].as_f64().unwrap() + 30.0, at["y"].as_f64().unwrap() + 30.0);
        eventually("the drop", || {
            for step in ["dragEnter", "dragOver", "drop"] {
                let data = json!({"items": [], "files": [file], "dragOperationsMask": 1});
                self.call("Input.dispatchDragEvent", json!({"type": step, "x": x, "y": y, "data": data}));
            }
            (self.run("document.querySelector('[type=file]').files.length") == 1).then_some(())
        });
    }

    pub(super) fn wait_for(&mut self, text: &str) {
        let loaded = "!window.left && document.readyState == 'complete'";
        let script = format!("{loaded} && document.body.innerText.includes({text:?})");
        eventually(text, || (self.run(&script) == true).then_some(()));
    }

    /// Checks that the page fits a phone and a desktop. With `SCREENSHOTS` set, saves pictures of both in that folder.
    pub(super) fn inspect(&mut self, name: &str) {
        for width in [380, 1200] {
            self.resize(width);
            let fits = "document.documentElement.scrollWidth <= innerWidth && document.styleSheets.length == 2";
            eventually(&format!("{name} to fit {width}px"), || (self.run(fits) == true).then_some(()));
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                let picture = eventually("a picture", || {
                    self.call("Page.captureScreenshot", json!({}))["data"].as_str().map(str::to_owned)
                });
                let picture = base64::Engine::decode(&base64::engine::general_purpose::STANDARD, picture).unwrap();
                std::fs::write(Path::new(&folder).join(format!("{name}-{width}.png")), picture).unwrap();
            }
        }
    }

    pub(super) fn run(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true}))["result"]["value"].take()
    }

    fn resize(&mut self, width: u32) {
        let metrics = json!({"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// Null if the call failed, as one does while the page changes.
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{call}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).unwrap();
            if message["id"] == self.calls {
                return message["result"].take();
            }
            if message["params"]["entry"]["source"] == "security" {
                self.complaints.push(message["params"]["entry"]["text"].to_string());
            }
        }
    }
}

/// Chromium ends, with its helpers, when its pipe closes.
impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

fn chromium() -> Option<PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut on_path = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    std::env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| on_path.find(|path| path.is_file()))
}
