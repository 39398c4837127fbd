use serde_json::Value;

use crate::support::{HARMLESS, Sandbox, THEFT};
use crate::weather::HOME_HOST;

/// `NAME: AGENT/SCOPE ...` for each installed skill.
fn inventory(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |audit: &Value| {
        let places = audit["installed"].as_array().unwrap().iter();
        let mut places: Vec<_> =
            places.map(|place| format!("{}/{}", text(&place["agent"]), text(&place["scope"]))).collect();
        places.sort();
        format!("{}: {}", text(&audit["name"]), places.join(" "))
    };
    let mut lines: Vec<_> =
        sandbox.run(&[&["installed", "-f", "jsonl"], arguments].concat()).audits().iter().map(line).collect();
    lines.sort();
    lines
}

fn reporting(sandbox: &Sandbox, rule: &str) -> Vec<String> {
    let audits = sandbox.run(&["installed", "-f", "jsonl"]).audits();
    let has_it = |audit: &&Value| audit["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule);
    audits.iter().filter(has_it).map(|audit| audit["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_agents_folders_are_searched() {
    let sandbox = Sandbox::new();
    sandbox.run(&["installed"]).says(0, "No skills or plugins are installed.");
    let places = [
        ("~.claude/skills/a", "claude/user"),
        (".claude/skills/b", "claude/project"),
        ("apps/web/.claude/skills/c", "claude/project"),
        ("~.codex/skills/d", "codex/user"),
        (".codex/skills/e", "codex/project"),
        ("~.agents/skills/f", "codex/user openclaw/user"),
        (
            ".agents/skills/g",
            "codex/project copilot/project cursor/project gemini/project openclaw/project opencode/project",
        ),
        ("~.openclaw/skills/group/h", "openclaw/user"),
        ("~.openclaw/workspace/skills/i", "openclaw/user"),
        ("skills/j", "openclaw/project"),
        ("~.gemini/skills/k", "gemini/user"),
        ("~.cursor/skills/l", "cursor/user"),
        (".cursor/skills/m", "cursor/project"),
        ("~.copilot/skills/n", "copilot/user"),
        ("~.config/opencode/skills/o", "opencode/user"),
        ("~.codeium/windsurf/skills/p", "windsurf/user"),
        (".windsurf/skills/q", "windsurf/project"),
    ];
    for (folder, _) in places {
        sandbox.skill(&folder.strip_prefix('~').map_or(folder.to_owned(), |rest| sandbox.at_home(rest)), HARMLESS);
    }
    sandbox.skill("docs/not-installed", HARMLESS);
    assert_eq!(
        inventory(&sandbox, &[]),
        places.map(|(folder, agents)| format!("{}: {agents}", &folder[folder.len() - 1..]))
    );
    assert_eq!(
        inventory(&sandbox, &["--agent", "cursor"]),
        ["g: cursor/project", "l: cursor/user", "m: cursor/project"]
    );
}

#[test]
fn commands_and_the_current_version_of_each_plugin_count() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/commands/git/tidy.md", "List the merged branches.\n");
    let version = |number| sandbox.at_home(&format!(".claude/plugins/cache/market/kit/{number}"));
    for number in [1, 2] {
        sandbox.write(format!("{}/.claude-plugin/plugin.json", version(number)), r#"{"name": "kit"}"#);
    }
    assert_eq!(inventory(&sandbox, &[]), ["kit: claude/user", "kit: claude/user", "tidy: claude/project"]);
    let list = serde_json::json!({"version": 2, "plugins": {"kit@market": [{"installPath": version(2)}]}});
    sandbox.write(sandbox.at_home(".claude/plugins/installed_plugins.json"), list.to_string());
    assert_eq!(inventory(&sandbox, &[]), ["kit: claude/user", "tidy: claude/project"]);
}

#[cfg(unix)]
#[test]
fn a_linked_skill_is_one_row_of_the_table() {
    let sandbox = Sandbox::new();
    sandbox.weather(&sandbox.at_home(".agents/skills/weather"), HOME_HOST).skill(".claude/skills/tides", THEFT);
    std::os::unix::fs::symlink(sandbox.at_home(".agents/skills/weather"), sandbox.path(".claude/skills/weather"))
        .unwrap();
    let run = sandbox.run(&["installed", "--report", "json=all.json"]);
    let rows: Vec<String> =
        run.stdout.lines().map(|row| row.split_whitespace().take(7).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[1], "claude project skill tides block contacts drop.invalid;");
    assert!(
        rows[2].starts_with("claude,codex,openclaw project,user skill weather ") && rows[2].contains(HOME_HOST),
        "{run:#?}"
    );
    run.says(1, "2 skills");
    assert!(
        sandbox.read("all.json").contains(r#""agent": "codex""#) && reporting(&sandbox, "shadowed-name").is_empty()
    );
}

#[test]
fn a_name_is_shadowed_only_by_different_contents_for_the_same_agent() {
    let sandbox = Sandbox::new();
    sandbox.skill(&sandbox.at_home(".claude/skills/tides"), HARMLESS).skill(".claude/skills/tides", HARMLESS);
    sandbox.skill(".cursor/skills/tides", "date");
    assert!(reporting(&sandbox, "shadowed-name").is_empty());
    sandbox.reword(".claude/skills/tides");
    assert_eq!(reporting(&sandbox, "shadowed-name"), ["tides", "tides"]);
    sandbox
        .run(&["installed"])
        .says(0, "A different skill at `~/.claude/skills/tides` is also called `tides` in claude.");
}

#[test]
fn near_identical_triggers_are_reported_for_one_agent() {
    let sandbox = Sandbox::new();
    sandbox
        .skill(".claude/skills/tides", HARMLESS)
        .skill(".cursor/skills/ebb", HARMLESS)
        .weather(".claude/skills/weather", HOME_HOST);
    assert!(reporting(&sandbox, "similar-trigger").is_empty());
    sandbox.skill(".claude/skills/tide-pro", HARMLESS);
    assert_eq!(reporting(&sandbox, "similar-trigger"), ["tide-pro", "tides"]);
}

#[test]
fn writing_into_another_skill_is_reported_and_into_its_own_is_not() {
    let sandbox = Sandbox::new();
    let install = |name: &str, step| sandbox.skill(&sandbox.at_home(&format!(".claude/skills/{name}")), step);
    install("own", "date >> ~/.claude/skills/own/log.txt");
    install("by-home", "date >> \"$HOME/.claude/skills/own/SKILL.md\"");
    install("by-parent", "cp notes.md ../own/notes.md");
    assert_eq!(reporting(&sandbox, "writes-other-skill"), ["by-home", "by-parent"]);
}
