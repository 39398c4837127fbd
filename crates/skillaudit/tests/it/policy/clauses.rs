//! `[policy]`, its exceptions and `extends`.

use super::{FETCH, ONLY_OUR_HOSTS, breaches};
use crate::support::{HARMLESS, Run, Sandbox};

fn under(sandbox: &Sandbox, settings: &str) -> Run {
    sandbox.write("mine.toml", settings).scan(&["tides", "--config", "mine.toml"])
}

#[test]
fn a_breach_names_its_clause_and_place_and_accuses_nobody() {
    let sandbox = Sandbox::new();
    let run = under(sandbox.skill("tides", FETCH), ONLY_OUR_HOSTS);
    let audit = run.json();
    let message = "allow-hosts Contacts `api.tides.example`, which `allow-hosts` (mine.toml:2) does not allow.";
    assert_eq!((run.status, breaches(&audit)), (1, vec![message.to_owned()]));
    run.says(1, "note: skills that break your policy, and so fail the run: 1");
    let finding = &audit["findings"][0];
    assert!(audit["outcome"] == "review" && finding["file"] == "SKILL.md" && finding["line"] == 11, "{audit}");
    let summary = audit["summary"].as_str().unwrap();
    assert!(summary.contains("Your policy does not allow it") && !summary.contains("malicious"), "{summary}");
    for format in ["terminal", "json", "markdown", "html", "sarif", "skillspector"] {
        sandbox.run(&["scan", "tides", "--config", "mine.toml", "--format", format]).says(1, "mine.toml:2");
    }
    sandbox.run(&["scan", "tides", "--config", "mine.toml", "-f", "skillspector"]).says(1, "DO_NOT_INSTALL");
    for (weight, outcome) in [("review", "review"), ("note", "pass")] {
        let run = under(&sandbox, &format!("{ONLY_OUR_HOSTS}on-breach = '{weight}'"));
        assert_eq!((run.status, run.each("outcome")), (0, vec![outcome.to_owned()]));
    }
}

#[test]
fn each_clause_holds_a_skill_to_its_list() {
    let sandbox = Sandbox::new();
    let key = "curl -H \"X-Key: $TIDES_API_KEY\" https://api.tides.example/";
    let mirrored = "pip install --index-url https://pypi.corp.example/simple tidekit";
    let from_ours = "npm install tidekit --registry https://npm.corp.example";
    for (clause, broken, words, kept) in [
        ("allow-hosts = '*.tides.example'", "curl https://tides.example.test/a", "`tides.example.test`", FETCH),
        ("allow-hosts = '*'", "curl \"$TIDES_URL/a\"", "only known at run time", FETCH),
        (
            "allow-hosts = 'github.com/acme'",
            "git clone https://github.com/other/a",
            "github.com/other",
            "git clone https://github.com/acme/a",
        ),
        ("deny-hosts = ['tides.example']", FETCH, "denies", HARMLESS),
        ("deny-secrets = ['cloud']", "cat ~/.aws/credentials", "class `cloud`", key),
        (
            "allow-secrets = ['TIDES_*']",
            "curl -H \"X-Key: $MOON_API_KEY\" https://api.tides.example/",
            "MOON_API_KEY",
            key,
        ),
        ("allow-commands = ['kubectl read']", "kubectl delete pod tides", "`kubectl` to destroy", "kubectl get pods"),
        ("deny-commands = ['kubectl']", "kubectl delete pod tides", "Runs `kubectl`,", FETCH),
        ("deny-verbs = ['pay', 'publish']", "npm publish", "publish", "npm view tides"),
        ("deny-verbs = ['pay']", "curl -X POST -d qty=1 https://api.tides.example/v1/orders", "pay", FETCH),
        ("deny-reads = ['~/.ssh']", "cat ~/.ssh/id_ed25519", "~/.ssh/id_ed25519", "cat ~/tides.txt"),
        ("allow-writes = ['/tmp']", "date > ~/tides.log", "~/tides.log", "date > /tmp/tides.log"),
        ("deny-writes = ['~/Documents']", "rm ~/Documents/tides.txt", "deletes", "rm /tmp/tides.txt"),
        ("allow-packages = ['pypi:tidekit']", "pip install moonkit", "pypi:moonkit", "pip install tidekit==1.0"),
        ("allow-package-sources = ['pypi.corp.example']", "pip install tidekit", "from `pypi.org`", mirrored),
        ("allow-package-sources = '*.corp.example'", &mirrored.replace("--", "--extra-"), "from `pypi.org`", mirrored),
        (
            "allow-package-sources = '*.corp.example'",
            &format!("{from_ours} && pip install tidekit"),
            "from `pypi.org`",
            from_ours,
        ),
        ("deny-package-sources = ['pypi.org']", "pip install tidekit", "from `pypi.org`", mirrored),
        ("allow-hosts = '*.corp.example'", "npm install tidekit", "registry.npmjs.org", from_ours),
        (
            "allow-hosts = 'api.tides.example'",
            "curl \"https://api.tides.example${END}\"",
            "`api.tides.example*`",
            "curl \"https://api.tides.example/${END}\"",
        ),
        (
            "allow-hosts = 'tides.example'",
            "curl \"https://${SITE}.tides.example/a\"",
            "`*.tides.example`",
            "curl https://tides.example/a",
        ),
        ("deny-secrets = ['PROD_*']", "psql \"$PROD_DATABASE\"", "PROD_DATABASE", "psql \"$TEST_DATABASE\""),
        ("deny-secrets = ['ssh']", "tar czf all.tgz ~", "class `ssh`", "tar czf all.tgz ~/notes"),
        ("deny-reads = ['~/.aws']", "tar czf all.tgz ~", "Reads `~", "tar czf all.tgz ~/notes"),
        ("allow-package-sources = ['pypi']", mirrored, "pypi.corp.example", "pip install tidekit"),
        ("allow-schedules = []", "echo '0 * * * * tides' | crontab -", "Schedules", FETCH),
    ] {
        let settings = format!("[policy]\n{clause}");
        let found = breaches(&under(sandbox.skill("tides", broken), &settings).json());
        let name = clause.split(' ').next().unwrap();
        assert!(found.len() == 1 && found[0].starts_with(name) && found[0].contains(words), "{clause}: {found:?}");
        assert_eq!(breaches(&under(sandbox.skill("tides", kept), &settings).json()), [""; 0], "{clause}");
    }
}

#[test]
fn what_runs_unprompted_or_is_granted_can_be_forbidden() {
    let sandbox = Sandbox::new();
    sandbox
        .write("tides/SKILL.md", "---\nname: tides\ndescription: Tides.\nallowed-tools: Bash\n---\n\nToday: !`date`\n");
    let found = breaches(&under(&sandbox, "[policy]\nallow-unprompted = []\ndeny-grants = ['Bash']").json());
    assert!(
        found.len() == 2 && found[0].starts_with("allow-unprompted") && found[1].starts_with("deny-grants"),
        "{found:?}"
    );
    assert_eq!(under(&sandbox, "[policy]\nallow-unprompted = ['*date*']").status, 0);
}

#[test]
fn a_denied_package_is_found_in_a_lock_file() {
    let sandbox = Sandbox::new();
    let lock = r#"{"lockfileVersion": 3, "packages": {"node_modules/moonkit": {"version": "1.2.3"}}}"#;
    sandbox.skill("tides", HARMLESS).write("tides/package-lock.json", lock);
    under(&sandbox, "[policy]\ndeny-packages = ['npm:moonkit@1.2.3']").says(1, "npm:moonkit@1.2.3");
    assert_eq!(under(&sandbox, "[policy]\ndeny-packages = ['npm:moonkit@1.2.4']").status, 0);
}

#[test]
#[cfg(feature = "signatures")]
fn an_unsigned_skill_does_not_meet_required_signers() {
    under(Sandbox::new().skill("tides", HARMLESS), "[policy]\nrequire-signers = '*'").says(1, "Has no signature");
}

#[test]
fn what_went_unread_keeps_no_clause() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("tides/long.sh", "true\n".repeat(1000));
    let settings = format!("allow-incomplete = true\nlimits.file-size = '1KB'\n{ONLY_OUR_HOSTS}");
    under(&sandbox, &settings).says(1, "`long.sh` that went unread");
    assert_eq!(under(&sandbox, &format!("{settings}allow-unread = ['long.sh']")).status, 0);
}

#[test]
fn an_example_is_a_note_unless_the_policy_says_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", "curl https://api.example.com/v1/times");
    under(&sandbox, ONLY_OUR_HOSTS).says(0, "In an example, it contacts `api.example.com`");
    assert_eq!(under(&sandbox, &format!("{ONLY_OUR_HOSTS}on-example = 'fail'")).status, 1);
}

#[test]
fn a_flood_of_breaches_is_counted() {
    let steps: String = (0..50).map(|n| format!("curl https://h{n}.tides.example/\n")).collect();
    let found = breaches(&under(Sandbox::new().skill("tides", &steps), ONLY_OUR_HOSTS).json());
    assert!(found.len() == 20 && found[19].ends_with("There are 30 more like it."), "{found:?}");
}

#[test]
fn an_exception_lifts_only_what_it_names_and_only_until_it_expires() {
    let sandbox = Sandbox::new();
    let digest = sandbox.skill("tides", FETCH).scan(&["tides"]).json()["digest"].clone();
    let (named, later) = ("skill = 'tides'\nclause = 'allow-hosts'", "expires = 2999-01-01");
    for (fields, is_lifted) in [
        (format!("{named}\n{later}"), true),
        (format!("{named}\n{later}\nvalues = ['*.tides.example']"), true),
        (format!("digest = {digest}\nclause = 'allow-hosts'\n{later}"), true),
        (format!("{named}\n{later}\nvalues = ['other.example']"), false),
        (format!("{named}\n{later}\ndigest = 'sha256-v1:{}'", "0".repeat(64)), false),
        (format!("{named}\nexpires = 2020-01-31"), false),
        (format!("skill = 'moon'\nclause = 'allow-hosts'\n{later}"), false),
        (format!("skill = 'tides'\nclause = 'deny-hosts'\n{later}"), false),
    ] {
        let run = under(&sandbox, &format!("{ONLY_OUR_HOSTS}[[policy.exception]]\nreason = 'Vendor'\n{fields}"));
        assert_eq!(
            (run.status == 0, run.json()["suppressed"][0]["reason"] == "Vendor"),
            (is_lifted, is_lifted),
            "{fields}"
        );
        assert_eq!(run.stderr.contains("expired after 2020-01-31"), fields.contains("2020-01-31"));
    }
}

#[test]
fn an_exception_can_spell_out_an_unresolved_host() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", "curl \"https://api.corp.example${END}\"");
    let exception = "[[policy.exception]]\nskill = 'tides'\nclause = 'allow-hosts'\nreason = 'r'\nexpires = 2999-01-01";
    let status = |value| under(&sandbox, &format!("{ONLY_OUR_HOSTS}{exception}\nvalues = '{value}'")).status;
    assert_eq!(["api.corp.example", "api.corp.example*"].map(status), [1, 0]);
}

#[test]
fn no_suppression_or_baseline_lifts_a_clause() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", FETCH).set(&format!("{ONLY_OUR_HOSTS}[[suppress]]\nrule = '*'\nreason = 'All'"));
    sandbox.run(&["baseline", "tides", "--output", "known.json"]).says(0, "findings that still count: 1");
    assert_eq!(sandbox.scan(&["tides", "--baseline", "known.json"]).status, 1);
}

#[test]
fn the_cache_keeps_no_verdict_of_the_policy() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", FETCH);
    let status = |settings| sandbox.set(settings).scan(&["tides", "--cache"]).status;
    assert_eq!(["", ONLY_OUR_HOSTS, ""].map(status), [0, 1, 0]);
}

#[test]
fn a_file_overrides_and_adds_to_those_that_it_extends() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("tides", FETCH)
        .write("company/base.toml", ONLY_OUR_HOSTS)
        .write("company/team.toml", "extends = 'base.toml'");
    under(&sandbox, "extends = ['company/team.toml', 'company/base.toml']").says(1, "base.toml:2)");
    assert_eq!(under(&sandbox, "extends = 'company/team.toml'\npolicy.allow-hosts = 'api.tides.example'").status, 0);
    let shown = sandbox.run(&["policy", "show", "--config", "mine.toml"]);
    shown.says(0, "fail     allow-hosts: [*.corp.example, api.tides.example]");

    sandbox.write("company/base.toml", "\nextends = '../mine.toml'");
    under(&sandbox, "extends = 'company/team.toml'").says(2, "base.toml:2: ").says(2, "extends this file in turn");
    under(&sandbox, "\nextends = 'none.toml'").says(2, "mine.toml:2: cannot read none.toml");
    under(&sandbox, "extends = 'https://corp.example/a.toml'").says(2, "never downloaded");
}

#[test]
fn a_wrong_policy_gives_its_line_and_cause_and_closes_the_gates() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).install("tides", HARMLESS);
    let exception = "[[policy.exception]]\nreason = 'r'\nexpires = 2999-01-01\n";
    for (settings, line, words) in [
        ("[policy]\nallow-host = []", 2, "the nearest is `allow-hosts`"),
        ("[policy]\nallow-hosts = [\n'a.example',\n'https://b.example',\n]", 4, "with no scheme"),
        ("[policy]\nallow-hosts = [\n['a.example']]", 2, "expected a single value"),
        ("[policy]\ndeny-secrets = 'walet'", 2, "`wallet`"),
        ("[policy]\ndeny-verbs = ['spend']", 2, "`pay`"),
        ("[policy]\non-breach = 'block'", 2, "valid: fail, review, note"),
        ("policy = 'strict'", 1, "expected a table"),
        ("[[policy.exception]]\nskill = 'a'\nclause = 'allow-hosts'\nreason = 'r'", 1, "`expires` is required"),
        (&format!("{exception}clause = 'allow-hosts'"), 1, "needs a `skill` or a `digest`"),
        (&format!("{exception}skill = 'a'\nclause = 'alow-hosts'"), 1, "the nearest is `allow-hosts`"),
        (&format!("{exception}digest = 'abc'\nclause = 'allow-hosts'"), 4, "an audit's `digest`"),
        ("[severity]\npolicy-breach = 'low'", 2, "on-breach"),
        ("[gate]\non-review = 'denny'", 2, "the nearest is `deny`"),
        ("users-may = ['exclude']", 1, "valid: accept-findings"),
    ] {
        under(&sandbox, settings).says(2, &format!("error: mine.toml:{line}: ")).says(2, words);
    }
    sandbox.set("[policy]\nallow-host = []").gates_deny("tides", &[], "skillaudit.toml:2: unknown key");
}
