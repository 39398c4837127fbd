use super::*;
use crate::{DataClass, Verb};

fn clause(effect: Effect, subject: Subject, entries: &[&str]) -> Clause {
    let patterns = entries.iter().map(|entry| Pattern::parse(subject, entry).unwrap()).collect();
    Clause::new(effect, subject, patterns, String::new())
}

#[track_caller]
fn check(effect: Effect, subject: Subject, entries: &[&str], kept: &[&str], broken: &[&str]) {
    let clause = clause(effect, subject, entries);
    for (values, expected) in [(kept, false), (broken, true)] {
        for value in values {
            assert_eq!(clause.forbids(&Use::new(subject, *value)), expected, "{value}");
        }
    }
}

#[test]
fn an_allowed_host_is_that_host_and_no_look_alike() {
    check(
        Effect::Allow,
        Subject::Hosts,
        &["api.tides.example", "*.Corp.example", "forge.example/acme", "chat:ops", "::1"],
        &["api.tides.example.", "corp.example", "a.b.corp.example", "ann@corp.example", "forge.example/acme", "[::1]"],
        &["x.api.tides.example", "notcorp.example", "corp.example.test", "corp.example@x.test", "chat:other"],
    );
    let others = ["forge.example", "forge.example/other", "forge.example/*"];
    check(Effect::Allow, Subject::Hosts, &["forge.example/acme"], &[], &others);
}

#[test]
fn a_denied_host_takes_its_subdomains_with_it() {
    let denied = ["paste.example", "www.paste.example", "paste.example/ann", "wallet:0xab", "… and 3 more #00"];
    check(Effect::Deny, Subject::Hosts, &["paste.example", "wallet:*"], &["toothpaste.example", "*"], &denied);
}

#[test]
fn what_is_unresolved_satisfies_no_allow_list() {
    let hosts = ["*", "$BASE_URL", "* (git push)", "*.corp.example", "… and 3 more #00"];
    check(Effect::Allow, Subject::Hosts, &["*", "*.corp.example", "$BASE_URL"], &["any.example"], &hosts);
    check(Effect::Allow, Subject::Writes, &["**"], &["/a", "a/*"], &["*", "*/a", "$OUT/a", "a/aaaa… #00"]);
    check(Effect::Allow, Subject::Commands, &["*"], &["git"], &["code chosen at run time"]);
    check(Effect::Allow, Subject::Signers, &["*"], &["CN=A"], &[""]);
}

#[test]
fn an_exception_must_spell_out_what_is_unresolved() {
    let mut hosts = clause(Effect::Allow, Subject::Hosts, &[]);
    let values = Some(clause(Effect::Allow, Subject::Hosts, &["$BASE_URL", "*.tides.example"]).patterns);
    hosts.exceptions.push(Exception { values, ..Exception::default() });
    let policy: Policy = [hosts].into_iter().collect();
    assert!(["$BASE_URL", "a.tides.example"].iter().all(|host| policy.allows(&Use::host(host))));
    assert!(!["$OTHER", "*", "b.example"].iter().any(|host| policy.allows(&Use::host(host))));
}

#[test]
fn a_path_cannot_climb_out_of_what_is_allowed() {
    check(
        Effect::Allow,
        Subject::Writes,
        &[".", "/tmp", "<skill>/cache/", "~/.cache/tides/**"],
        &["a.md", "./a/../b", "/tmp", "/tmp/tmp-*", "<skill>/cache/a", "/home/ann/.cache/tides/a"],
        &["../a", "a/../../b", "/tmp/../etc/a", "/tmpx", "<skill>/a", "<skill>/../cache/a", "~/a", "~ann/a", "C:\\a"],
    );
}

#[test]
fn a_denied_path_is_known_however_it_is_spelled() {
    check(
        Effect::Deny,
        Subject::Writes,
        &["~/.ssh", "CLAUDE.md"],
        &["~/.sshd", "*", "docs/.ssh-notes", "MY-CLAUDE.md"],
        &["~/.ssh", "/root/.ssh/a", "C:\\Users\\a\\.SSH\\k", "*/.ssh/a", "~/a/../.ssh/a", "claude.md", "~/a/CLAUDE.md"],
    );
}

#[test]
fn a_secret_is_named_by_class_name_or_path() {
    let denied = clause(Effect::Deny, Subject::Secrets, &["wallet", "PROD_*", "~/.aws"]);
    let forbids = |name, class| denied.forbids(&Use::secret(name, Some(class)));
    assert!(forbids("SEED", DataClass::Wallet) && forbids("PROD_KEY", DataClass::ApiKey));
    assert!(forbids("~/.aws/credentials", DataClass::Cloud) && !forbids("TIDE_KEY", DataClass::ApiKey));
}

#[test]
fn a_command_may_be_held_to_its_verbs() {
    let uses = [
        Use::command("kubectl", None),
        Use::command("kubectl", Some(Verb::Read)),
        Use::command("kubectl", Some(Verb::Destroy)),
        Use::command("aws", None),
        Use::command("aws s3", Some(Verb::Destroy)),
    ];
    let broken = |effect, entries| uses.each_ref().map(|it| clause(effect, Subject::Commands, entries).forbids(it));
    assert_eq!(broken(Effect::Allow, &["kubectl read", "aws s3 read"]), [false, false, true, false, true]);
    assert_eq!(broken(Effect::Deny, &["kubectl destroy", "aws"]), [false, false, true, true, true]);
}

#[test]
fn a_registry_does_not_cover_a_package_given_by_address() {
    check(
        Effect::Allow,
        Subject::Packages,
        &["npm:@corp/*", "pypi:*", "cargo:tide@1.0.0"],
        &["npm:@corp/a@1.0.0", "pypi:Tide_Kit", "cargo:tide@1.0.0"],
        &["npm:a", "pypi:git+https://forge.example/a", "cargo:tide@2.0.0", "cargo:tide", "pypi:*"],
    );
    check(Effect::Deny, Subject::Packages, &["pypi:tide-kit"], &["pypi:tide-kits"], &["pypi:Tide_Kit@1.0"]);
}

#[test]
fn a_wrong_entry_is_refused() {
    for (subject, entry) in [
        (Subject::Hosts, "https://a.example"),
        (Subject::Hosts, "a.example:8080"),
        (Subject::Hosts, "a*.example"),
        (Subject::Secrets, "walet"),
        (Subject::Commands, "kubectl delete"),
        (Subject::Verbs, "spend"),
        (Subject::Packages, "requests"),
        (Subject::Writes, "a/[b"),
    ] {
        assert!(Pattern::parse(subject, entry).is_err(), "{entry}");
    }
}

#[test]
fn a_denied_path_is_reached_through_a_folder_above_it_or_a_wildcard() {
    let (kept, broken) =
        (["~/notes", "~/.sh*", "~/*/a", "/tmp", "."], ["~", "~/*", "/", "/home", "~/.ss*/a", "/home/ann"]);
    check(Effect::Deny, Subject::Writes, &["~/.ssh", "CLAUDE.md"], &kept, &broken);
}

#[test]
fn a_named_home_in_the_policy_is_that_one() {
    check(Effect::Allow, Subject::Writes, &["~"], &["/home/ann/a"], &["/", "/home"]);
    check(
        Effect::Allow,
        Subject::Writes,
        &["/home/shared/data"],
        &["/home/shared/data/a"],
        &["~/data/a", "/home/bo/data/a"],
    );
    check(Effect::Deny, Subject::Writes, &["/home/ann/data"], &["/home/bo/data/a"], &["/home/ann/data/a", "~/data/a"]);
}

#[test]
fn another_spelling_does_not_pass_a_deny_list() {
    check(Effect::Deny, Subject::Commands, &["python3", "pip"], &["python2", "pipx"], &["python3.12", "pip3"]);
    check(Effect::Deny, Subject::Packages, &["pypi:a-b@1.0"], &["pypi:a.b@1.1"], &["pypi:A._b@1.0"]);
    check(Effect::Deny, Subject::PackageSources, &["PyPI", "crates.io"], &["docker.io"], &["pypi.org", "crates.io"]);
}
