//! Signed locks, against the real `ssh-keygen -Y`.

use std::fs;
use std::process::Command;

use super::USERS_LOCK;
use crate::support::{HARMLESS, Run, Sandbox, skip};

const LOCK: &str = "skillaudit.lock";
const SIGNATURE: &str = "skillaudit.lock.sig";

pub(super) fn has_ssh_keygen() -> bool {
    Command::new("ssh-keygen")
        .arg("-?")
        .output()
        .inspect_err(|_| skip("signed locks: ssh-keygen is not installed"))
        .is_ok()
}

impl Sandbox {
    fn ssh_keygen(&self, args: &[&str], input: &str) -> Run {
        self.feed(&mut self.command_of("ssh-keygen".as_ref(), args), input)
    }

    /// Makes a key, and gives its public half.
    pub(super) fn new_key(&self, name: &str, kind: &str) -> String {
        let bits: &[&str] = if kind == "rsa" { &["-b", "2048"] } else { &[] };
        self.ssh_keygen(&[&["-q", "-t", kind, "-N", "", "-C", "made up", "-f", name], bits].concat(), "").says(0, "");
        self.read(format!("{name}.pub"))
    }

    fn sign_by_hand(&self, key: &str, namespace: &str) {
        let signed = self.ssh_keygen(&["-Y", "sign", "-n", namespace, "-f", key], &self.read(LOCK));
        self.write(SIGNATURE, &signed.says(0, "BEGIN SSH SIGNATURE").stdout);
    }

    /// Runs `verify`, and checks that `ssh-keygen` agrees on whether `ann@corp.example` signed.
    #[track_caller]
    pub(super) fn verify_both(&self, target: &str, lock: &str) -> Run {
        let signature = format!("{lock}.sig");
        let check = ["-Y", "verify", "-n", "skillaudit", "-f", "signers", "-I", "ann@corp.example", "-s", &signature];
        let theirs = self.ssh_keygen(&check, &self.read(lock));
        let ours = self.run(&["verify", target, "--lock", lock, "--allowed-signers", "signers"]);
        assert_eq!(ours.status == 0, theirs.status == 0, "{ours:?} {theirs:?}");
        ours
    }
}

fn signed() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let key = sandbox.skill("tides", HARMLESS).new_key("ann", "ed25519");
    sandbox
        .write("signers", format!("ann@corp.example {key}"))
        .run(&["approve", "tides", "--sign", "ann"])
        .says(0, "signed by");
    (sandbox, key)
}

#[test]
fn each_kind_of_key_is_checked_as_ssh_keygen_checks_it() {
    if !has_ssh_keygen() {
        return;
    }
    for kind in ["ed25519", "ecdsa", "rsa"] {
        let sandbox = Sandbox::new();
        let key = sandbox.skill("tides", HARMLESS).new_key("ann", kind);
        sandbox.write("signers", format!("# Who may approve\n\nann@corp.example {key}"));
        sandbox.run(&["approve", "tides", "--sign", "ann"]).says(0, "signed by SHA256:");
        sandbox.verify_both("tides", LOCK).says(0, "lock signed by ann@corp.example");
        sandbox
            .write(LOCK, sandbox.read(LOCK) + "# more\n")
            .verify_both("tides", LOCK)
            .says(2, "changed since it was signed");
        sandbox.sign_by_hand("ann", "skillaudit");
        sandbox.verify_both("tides", LOCK).says(0, "1 unchanged");
        sandbox.sign_by_hand("ann", "git");
        sandbox.verify_both("tides", LOCK).says(2, "made for `git`");
    }
}

#[test]
fn a_signers_options_count_as_they_do_for_ssh_keygen() {
    if !has_ssh_keygen() {
        return;
    }
    let (sandbox, key) = signed();
    for (start, status, words) in [
        ("ann@corp.example,bo@corp.example namespaces=\"git,skill*\"", 0, "unchanged"),
        ("\"*@corp.example\" valid-after=\"20200101\",valid-before=\"299901011200Z\"", 0, "unchanged"),
        ("ann@corp.example namespaces=\"*,!skillaudit\"", 2, "signers:1: its namespaces leave out"),
        ("ann@corp.example valid-before=\"20200101Z\"", 2, "signers:1: it expired"),
        ("ann@corp.example valid-after=\"29990101\"", 2, "signers:1: it is not valid before"),
        ("ann@corp.example cert-authority", 2, "signers does not list it"),
        ("ann@corp.example valid-before=\"2999-01-01\"", 2, "signers:1: invalid time"),
        ("ann@corp.example namespace=\"a\"", 2, "the nearest is `namespaces`"),
        ("", 2, "signers:1: expected a name"),
    ] {
        sandbox.write("signers", format!("{start} {key}")).verify_both("tides", LOCK).says(status, words);
    }
    sandbox
        .write("signers", "\nann@corp.example ssh-ed25519 AAAA")
        .verify_both("tides", LOCK)
        .says(2, "signers:2: the key is damaged");
}

#[test]
fn a_certificate_is_checked_against_its_authority() {
    if !has_ssh_keygen() {
        return;
    }
    let (sandbox, _) = signed();
    sandbox.write("signers", format!("*@corp.example cert-authority {}", sandbox.new_key("ca", "ed25519")));
    sandbox.new_key("other-ca", "ed25519");
    for (authority, name, validity, status, words) in [
        ("ca", "ann@corp.example", "-1d:+1d", 0, "signed by ann@corp.example"),
        ("ca", "ann@corp.example", "-2d:-1d", 2, "not valid now"),
        ("ca", "ann@other.example", "-1d:+1d", 2, "names none"),
        ("other-ca", "ann@corp.example", "-1d:+1d", 2, "does not list it"),
    ] {
        sandbox.ssh_keygen(&["-s", authority, "-I", "ann", "-n", name, "-V", validity, "ann.pub"], "").says(0, "");
        sandbox.sign_by_hand("ann-cert.pub", "skillaudit");
        sandbox.verify_both("tides", LOCK).says(status, words);
    }
}

#[test]
fn a_checkouts_line_ends_do_not_break_a_signature_and_damage_is_named() {
    if !has_ssh_keygen() {
        return;
    }
    let (sandbox, _) = signed();
    for file in [LOCK, SIGNATURE, "signers"] {
        sandbox.write(file, format!("\u{feff}{}", sandbox.read(file).replace('\n', "\r\n")));
    }
    let verify = || sandbox.run(&["verify", "tides", "--allowed-signers", "signers"]);
    verify().says(0, "signed by ann@corp.example");
    let armour = |body: &str| format!("-----BEGIN SSH SIGNATURE-----\n{body}\n-----END SSH SIGNATURE-----\n");
    for (text, cause) in
        [(String::new(), "expected -----BEGIN"), (armour("?"), "base64"), (armour("U1NIU0lHAAAAAf////8="), "cut short")]
    {
        sandbox.write(SIGNATURE, text);
        verify().says(2, "skillaudit.lock.sig:1: ").says(2, cause);
    }
}

#[test]
fn only_an_allowed_key_approves_and_no_edit_is_signed_unseen() {
    if !has_ssh_keygen() {
        return;
    }
    let sandbox = Sandbox::new();
    let (tides, lock) = (sandbox.install("tides", HARMLESS), sandbox.at_home(USERS_LOCK));
    sandbox.write("signers", format!("ann@corp.example {}", sandbox.new_key("ann", "ed25519")));
    sandbox.write("own-signers", format!("mal@corp.example {}", sandbox.new_key("mal", "ed25519")));
    sandbox.write("managed.toml", "approvals.allowed-signers = 'signers'");
    let approve = |flags: &[&str]| sandbox.managed(&[&["approve", &tides, "--user"], flags].concat(), "");
    approve(&[]).says(2, "give --sign KEY");
    approve(&["--sign", "mal", "--allowed-signers", "own-signers"]).says(2, "may not approve");
    approve(&["--sign", "none"]).says(2, "none: ssh-keygen cannot sign");
    assert!(!sandbox.path(&lock).exists());
    approve(&["--sign", "ann"]).says(0, "signed by ann@corp.example");
    assert_eq!(sandbox.gates("tides", &["--require-approval"]).0, "allow");
    sandbox.run(&["approve", &tides, "--user"]).says(2, "is signed: give --sign KEY");

    sandbox.write(&lock, sandbox.read(&lock).replace("risk = \"low\"", "risk = \"high\""));
    sandbox.gates_deny("tides", &[], "changed since it was signed");
    approve(&["--sign", "ann"]).says(2, "changed since it was signed");
    fs::remove_file(format!("{lock}.sig")).unwrap();
    sandbox.gates_deny("tides", &[], "is not signed");
    approve(&["--sign", "ann"]).says(2, "is not signed");
}

#[test]
fn eight_signing_runs_at_once_leave_a_good_signature() {
    if !has_ssh_keygen() {
        return;
    }
    let (sandbox, _) = signed();
    let skills: Vec<_> = (0..8).map(|n| format!("tides{n}")).collect();
    skills.iter().for_each(|skill| _ = sandbox.skill(skill, HARMLESS));
    std::thread::scope(|scope| {
        for skill in &skills {
            scope.spawn(|| _ = sandbox.run(&["approve", skill, "--sign", "ann"]).says(0, "approved"));
        }
    });
    sandbox.verify_both(".", LOCK).says(0, "9 unchanged");
}
