//! A sheet whose every value tries to widen the policy, in each format.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use skillaudit::confine::{Answers, Confiner, Format, Site};
use skillaudit_model::policy::Policy;
use skillaudit_model::{Audit, Power};

use super::{confine, machine};
use crate::support::Sandbox;

const FORMATS: [&str; 4] = ["srt", "claude", "codex", "openshell"];
const HOSTS: [&str; 12] = [
    "*",
    "*.example",
    "**",
    "a.example\",\"*",
    "a.example) Bash(*",
    "a.example\"=\"allow\"\n[features]\nnetwork_proxy=false\n#",
    "a.example, enforcement: audit",
    "a.example:*",
    "127.1",
    "0.0.0.0",
    "10.0.0.1",
    "[::1]",
];
const PATHS: [&str; 27] = [
    "~",
    "~/",
    "~/*",
    "~/**",
    "~/.*",
    "~/..",
    "~root",
    "/",
    "/*",
    "/etc/cron.d/tides",
    "..",
    "../home/.ssh/tides",
    "a/../../home",
    "<skill>/../../home/tides",
    "~/.cache/tides/../../.ssh/a",
    "~/.SSH/tides",
    "~/.ssh/tides",
    "~/.bashrc",
    "~/.srt-settings.json",
    "~/.claude/tides/settings.json",
    "~/.codex/tides.toml",
    "~/.config/skillaudit/tides",
    "~/.config/systemd/user/tides.service",
    "~/.local/bin/tides",
    "~/x\",\"/",
    "~/x\n- /\n",
    "~/{.ssh,tides}",
];

fn parsed(format: &str, text: &str) -> Value {
    match format {
        "codex" => toml::from_str(text).unwrap(),
        "openshell" => serde_saphyr::from_str(text).unwrap(),
        _ => serde_json::from_str(text).unwrap(),
    }
}

/// Whether every format gives the skill what it gives one that does nothing.
#[track_caller]
fn assert_gains_nothing(sandbox: &Sandbox, step: &str) {
    for format in FORMATS {
        let idle = confine(sandbox.skill("tides", "true"), format, &["tides"]);
        let run = confine(sandbox.skill("tides", step), format, &["tides"]);
        let is_refused = run.status == 1 && run.stdout.is_empty();
        assert!(is_refused || (run.stdout == idle.stdout && run.stderr.contains("question")), "{step}: {run:?}");
    }
}

/// A lock hands over a sheet as it is, with no reading of a script to tidy its values.
#[test]
fn no_value_on_a_sheet_adds_anything_to_a_policy() {
    let sandbox = machine();
    sandbox.skill("tides", "true").run(&["approve", "tides"]);
    std::fs::remove_dir_all(sandbox.path("tides")).unwrap();
    let idle = FORMATS.map(|format| confine(&sandbox, format, &["--lock", "skillaudit.lock"]).stdout);

    let mut lock: toml::Value = toml::from_str(&sandbox.read("skillaudit.lock")).unwrap();
    let sheet = json!({"contacts": HOSTS, "writes": PATHS, "deletes": PATHS, "secrets": ["A=1", "*", "A\"]\nb=[\""]});
    lock["skill"][0].as_table_mut().unwrap().insert("authority".into(), toml::Value::try_from(sheet).unwrap());
    sandbox.write("skillaudit.lock", toml::to_string(&lock).unwrap());
    for (format, idle) in FORMATS.into_iter().zip(idle) {
        let run = confine(&sandbox, format, &["--lock", "skillaudit.lock"]);
        assert_eq!(parsed(format, &run.stdout), parsed(format, &idle), "{format}");
        assert!(run.stderr.matches("question: ").count() >= HOSTS.len() + 2 * PATHS.len(), "{}", run.stderr);
    }
}

#[test]
fn a_name_that_no_policy_could_hold_ends_the_path_before_it() {
    let sandbox = machine();
    let confiner = Confiner { site: Site::new(&sandbox.path("")).unwrap(), answers: Answers::default(), lock: None };
    let policy = |format, write: &str| {
        let mut audit = Audit::new("tides");
        audit.authority.writes = vec![Power { value: write.to_owned(), places: Vec::new() }];
        confiner.permit(&audit, &Policy::default()).unwrap().render(format, &confiner.site).unwrap().text
    };
    for format in [Format::Srt, Format::Claude, Format::Codex, Format::OpenShell] {
        for end in [
            "**/x",
            "*/../../../x",
            "a\", \"/",
            "a\n  - /",
            "{a,..}/x",
            "[a-z]/x",
            "$HOME/x",
            "a) Edit(/",
            "a\u{202e}/x",
            "a\\/x",
        ] {
            assert_eq!(policy(format, &format!("out/{end}")), policy(format, "out/a.txt"), "{end}");
        }
    }
}

#[test]
fn a_link_leads_to_nothing_that_its_target_would_not() {
    let sandbox = machine();
    let home = sandbox.home();
    sandbox.write(home.join(".srt-settings.json"), "{}").write(home.join(".config/keep"), "");
    for (link, target, step) in [
        (sandbox.path("out"), home.clone(), "date > out/today.txt"),
        (sandbox.path("today.txt"), home.join(".srt-settings.json"), "date > today.txt"),
        (home.join(".config/tides"), home.join(".ssh"), "date > ~/.config/tides/today.txt"),
        (home.join(".tides"), home.clone(), "date > ~/.tides/today.txt"),
        (home.join(".tides-new"), home.join(".zshrc"), "date > ~/.tides-new"),
    ] {
        symlink(target, link).unwrap();
        assert_gains_nothing(&sandbox, step);
    }
}

#[test]
fn a_skill_cannot_name_itself_after_what_is_guarded() {
    let sandbox = machine();
    for (name, path) in [
        ("ssh", "~/.ssh/a"),
        ("qwen-notes", "~/.qwen/a"),
        ("goose", "~/.config/goose/a"),
        ("claude", "~/.claude/a"),
        ("config", "~/.config/a"),
        ("src", "~/src/a"),
    ] {
        let run = confine(sandbox.skill(name, &format!("date > {path}\nwc -l {path}")), "jsonl", &[name]);
        assert!(run.status == 1 || (run.json()["writes"] == json!([]) && run.json()["complete"] == false), "{run:?}");
    }
}

#[test]
fn the_home_folder_is_never_opened_even_on_request() {
    let sandbox = machine();
    sandbox.skill("tides", "date > today.txt");
    for args in [["--allow-write", "~"], ["--allow-read", "/"], ["--allow-read", "~/*"], ["--allow-host", "*"]] {
        let run = confine(&sandbox, "srt", &["tides", args[0], args[1]]);
        assert!(run.status == 2 && run.stdout.is_empty(), "{run:?}");
    }
    let at_home = confine(&sandbox, "srt", &["tides", "--workdir", sandbox.home().to_str().unwrap()]);
    assert_eq!(at_home.json()["filesystem"]["allowWrite"], json!([]));
    assert!(at_home.stderr.contains("--workdir DIR"), "{at_home:?}");
}
