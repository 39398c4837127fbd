//! The pages as a real browser reads them. Set `CHROMIUM` if it is not on `PATH`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use skillaudit_report::Format;
use skillaudit_report::html::{self, Frame};

use crate::fixtures::{harmful, hostile, hostile_texts, qualified, report};

fn chromium() -> Option<PathBuf> {
    let on_path = || {
        let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
        let names = ["chromium", "chromium-browser", "google-chrome"];
        names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))).find(|path| path.is_file())
    };
    std::env::var_os("CHROMIUM").map(PathBuf::from).or_else(on_path)
}

#[cfg(unix)]
fn belongs_to_root(path: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&path.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn belongs_to_root(_: &Path) -> bool {
    false
}

/// What `probe.html` saw of each page, opened at its fragment.
fn probe(chromium: &Path, pages: &[(String, &str)]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("probe.html"), include_str!("probe.html")).unwrap();
    let mut address = format!("file://{}/probe.html?", folder.path().display());
    for (index, (page, fragment)) in pages.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.html")), page).unwrap();
        address.push_str(&format!("&page={index}.html%23{fragment}"));
    }
    let output = Command::new(chromium)
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom"])
        .args(belongs_to_root(folder.path()).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(address)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let result = dom.split_once("<pre id=\"result\">").and_then(|(_, rest)| rest.split_once('<'));
    let (result, _) =
        result.unwrap_or_else(|| panic!("the browser failed: {}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_slice(&hex::decode(result).unwrap()).unwrap()
}

#[test]
fn pages_are_styled_fit_a_phone_and_keep_hostile_text_as_text() {
    let Some(chromium) = chromium() else {
        assert!(std::env::var_os("SKILLAUDIT_TEST_ALL").is_none(), "no Chromium on PATH or in CHROMIUM");
        // Past the test runner's capture.
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped: no Chromium on PATH or in CHROMIUM\n").unwrap();
        return;
    };
    let batch = report(Format::Html, &[harmful(), qualified(), hostile("word")]);
    let mut pages = vec![(batch.clone(), ""), (batch, "skill-1-checklist"), (report(Format::Html, &[harmful()]), "")];
    let tame = pages.len();
    // These carry no policy of their own, so only the escaping protects them.
    pages.extend(hostile_texts().iter().map(|text| (html::page(&hostile(text), &Frame::default()), "")));
    pages.push((report(Format::Html, &hostile_texts().iter().map(|text| hostile(text)).collect::<Vec<_>>()), ""));
    let seen = probe(&chromium, &pages);

    assert_eq!(seen.len(), pages.len());
    assert_eq!(seen[0]["heading"], "Audit of 3 skills");
    assert_eq!(seen[1]["heading"], "notes 1.2.0");
    assert!(seen[tame]["heading"].as_str().unwrap().starts_with("<script>document.title="));
    for (index, page) in seen.iter().enumerate() {
        let faults = json!([page["styled"], page["overflow"], page["strayLinks"], page["repeatedIds"]]);
        assert_eq!(faults, json!([true, 0, [], 0]), "page {index}");
        assert!(page["title"].as_str().unwrap().ends_with(" · skillaudit"), "page {index}");
        for kind in ["elements", "attributes"] {
            for name in page[kind].as_array().unwrap() {
                assert!(seen[0][kind].as_array().unwrap().contains(name), "page {index} has {name}");
                assert!(name != "script" && name != "src" && !(kind == "attributes" && name == "style"));
            }
        }
    }
}
