//! Publishers' signatures. `make_signatures.py` wrote those in `signed/`.
#![cfg(feature = "signatures")]

use serde_json::{Value, json};

use crate::support::{Sandbox, THEFT};

const INSTRUCTIONS: &str = "---\nname: tides\ndescription: Looks up tide times.\n---\n\nRun `sh scripts/tides.sh`.\n";
const SIGNATURE: &str = "tides/skill.oms.sig";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/it/signed/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn signed(signature: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tides/SKILL.md", INSTRUCTIONS).write("tides/scripts/tides.sh", "date\n");
    sandbox.write(SIGNATURE, fixture(&format!("{signature}.sig")));
    sandbox.write("roots.pem", fixture("root.pem") + &fixture("key.pem"));
    sandbox
}

fn audit(sandbox: &Sandbox) -> Value {
    sandbox.scan(&["tides", "--trust-root", "roots.pem"]).json()
}

/// The status, the outcome, and each finding about the signature with its file.
fn verdict(audit: &Value) -> String {
    let findings = audit["findings"].as_array().unwrap().iter();
    let findings = findings.filter(|finding| finding["rule"].as_str().unwrap().contains("sign"));
    let words = findings.flat_map(|finding| [&finding["rule"], &finding["file"]]);
    let words = [&audit["signature"]["status"], &audit["outcome"]].into_iter().chain(words);
    words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_trusted_signer_is_shown_in_every_report() {
    let sandbox = signed("release");
    let audit = audit(&sandbox);
    assert_eq!(verdict(&audit), "verified pass");
    assert_eq!(audit["signature"]["root"], "CN=Root,O=Example");
    sandbox.write("company/settings.toml", "trusted-roots = [\"../roots.pem\"]\n");
    for format in ["terminal", "markdown", "html"] {
        let scan = ["scan", "tides", "--format", format];
        sandbox.run(&[&scan[..], &["--config", "company/settings.toml"]].concat()).says(0, "Signed by CN");
        assert!(!sandbox.run(&scan).says(0, "Signature is untrusted").stdout.contains("Release"));
    }
    assert_eq!(verdict(&self::audit(&signed("bare-key"))), "verified pass");
}

#[test]
fn only_a_proper_chain_to_a_trusted_root_counts() {
    for signature in ["same-names", "issued-by-a-signer", "not-for-signing"] {
        let audit = audit(&signed(signature));
        assert_eq!((verdict(&audit).as_str(), &audit["signature"]["root"]), ("untrusted pass", &Value::Null));
    }
}

#[test]
fn a_changed_missing_or_added_file_is_a_finding() {
    let sandbox = signed("release");
    assert_eq!(verdict(&audit(sandbox.write("tides/.gitignore", "*.log\n"))), "verified pass");
    assert_eq!(
        verdict(&audit(sandbox.write("tides/notes.md", "High tide.\n"))),
        "partial review unsigned-file notes.md"
    );
    std::fs::remove_file(sandbox.path("tides/notes.md")).unwrap();
    sandbox.write("tides/scripts/tides.sh", "date -u\n");
    assert_eq!(verdict(&audit(&sandbox)), "altered review signature-mismatch scripts/tides.sh");
    assert_eq!(verdict(&sandbox.scan(&["tides"]).json()), "altered pass signature-mismatch scripts/tides.sh");
    std::fs::remove_file(sandbox.path("tides/scripts/tides.sh")).unwrap();
    assert_eq!(verdict(&audit(&sandbox)), "altered review signature-mismatch skill.oms.sig");
}

#[test]
fn a_good_signature_excuses_nothing() {
    let sandbox = signed("theft");
    assert_eq!(verdict(&audit(sandbox.write("tides/scripts/tides.sh", format!("{THEFT}\n")))), "verified block");
}

#[test]
fn one_statement_cannot_borrow_the_signature_of_another() {
    let sandbox = signed("release");
    let [mut forged, genuine] = ["release.sig", "theft.sig"].map(|it| fixture(it).parse::<Value>().unwrap());
    forged["dsseEnvelope"]["signatures"] = genuine["dsseEnvelope"]["signatures"].clone();
    let audit = audit(sandbox.write(SIGNATURE, forged.to_string()));
    assert_eq!(verdict(&audit), "invalid review signature-mismatch skill.oms.sig");
    assert_eq!(audit["signature"]["reason"], json!("the signer's key did not make this signature"));
}

#[test]
fn a_wrong_root_or_signature_gives_its_file_line_and_cause() {
    let sandbox = signed("release");
    let scan = || sandbox.run(&["scan", "tides", "--trust-root", "roots.pem"]);
    sandbox.write("roots.pem", format!("\u{feff}{}", fixture("root.pem").replace('\n', "\r\n")));
    scan().says(0, "Signed by CN=Release,O=Example");
    sandbox.write(SIGNATURE, "{\n\"dsseEnvelope\": 3}");
    scan().says(2, "line 2: it is no Sigstore bundle");
    sandbox.write("roots.pem", format!("# Ours\n{}", &fixture("root.pem")[..200]));
    scan().says(2, "roots.pem, line 2: the PEM section is cut short");
    sandbox.write("roots.pem", "ssh-ed25519 AAAA\n");
    scan().says(2, "roots.pem, line 1: expected a certificate or a public key");
}

#[test]
fn a_policy_can_require_a_signer_whom_the_managed_roots_vouch_for() {
    let sandbox = signed("release");
    let scan = |managed: &str| {
        let mut command = sandbox.write("managed.toml", managed).command(&[
            "scan",
            "tides",
            "--trust-root",
            "roots.pem",
            "-f",
            "json",
        ]);
        crate::support::Run::of(command.env("SKILLAUDIT_MANAGED", "managed.toml"))
    };
    let requiring = |signer: &str| format!("trusted-roots = 'roots.pem'\npolicy.require-signers = '{signer}'");
    assert_eq!(scan(&requiring("CN=Release,*")).status, 0);
    scan(&requiring("CN=Other,*")).says(1, "Is signed by `CN=Release,O=Example`");
    scan("policy.require-signers = '*'")
        .says(1, "signature that is untrusted")
        .says(1, "does not allow it: trusted roots");
    sandbox.write("tides/scripts/tides.sh", "date -u\n");
    scan(&requiring("*")).says(1, "signature that is altered");
}
