//! `--for declaration`.

use std::process::Command;

use super::{confine, machine};

const HEAD: &str = "---\nname: tides # ours\ndescription: Tide times: for any harbour.\n";
const BODY: &str = "---\n\nFetch https://api.moons.example/v1/phase for the moon.\n\n```bash\n\
    python3 {baseDir}/scripts/tides.py Brest | jq .high\ngit log --oneline\npython3 -c 'print(1)'\n```\n";
const SCRIPT: &str = "import os, urllib.request\n\
    urllib.request.urlopen('https://api.tides.example/v1?key=' + os.environ['TIDES_API_KEY'])\n";
const ADDED: &str = "allowed-tools: \"Bash(git log *) Bash(jq *) Bash(python3 ${CLAUDE_SKILL_DIR}/scripts/tides.py *) \
    WebFetch(domain:api.moons.example)\"\n\
    metadata:\n  openclaw:\n    requires:\n      bins: [\"git\", \"jq\", \"python3\"]\n      env: [\"TIDES_API_KEY\"]\n";

#[test]
fn the_patch_and_write_make_the_same_change_once() {
    for line_end in ["\n", "\r\n"] {
        let sandbox = machine();
        let [before, after] = ["", ADDED].map(|added| format!("{HEAD}{added}{BODY}").replace('\n', line_end));
        sandbox.write("tides/SKILL.md", &before).write("tides/scripts/tides.py", SCRIPT);
        let patch = confine(&sandbox, "declaration", &["tides"]);
        assert!(patch.stderr.contains("`python3` is not approved in advance"), "{patch:?}");
        assert_eq!(sandbox.write("change.patch", &patch.stdout).read("tides/SKILL.md"), before);
        let mut apply = Command::new("git");
        apply.args(["apply", "--whitespace=nowarn", "change.patch"]).current_dir(sandbox.path(""));
        assert!(apply.env("GIT_DIR", "none").status().unwrap().success());
        assert_eq!(sandbox.read("tides/SKILL.md"), after);

        sandbox.write("tides/SKILL.md", &before);
        assert_eq!(confine(&sandbox, "declaration", &["tides", "--write"]).status, 0);
        assert_eq!(sandbox.read("tides/SKILL.md"), after);
        assert_eq!(confine(&sandbox, "declaration", &["tides"]).stdout, "");
        assert!(!sandbox.scan(&["tides"]).stdout.contains("undeclared-permissions"));
    }
}

#[test]
fn a_command_cannot_write_its_own_rule() {
    let sandbox = machine();
    for name in ["a*.py", "a),Bash,x.py", "a---b.py", "a\".py"] {
        sandbox
            .write(format!("tides/{name}"), "print(1)\n")
            .skill("tides", &format!("python3 {name}\nsudo ls\nxargs id"));
        let run = confine(&sandbox, "declaration", &["tides"]);
        assert!(run.status == 0 && !run.stdout.contains("allowed-tools"), "{run:?}");
    }
}

#[test]
fn each_skill_of_a_plugin_declares_its_own() {
    let sandbox = machine();
    sandbox.write("sea/.claude-plugin/plugin.json", "{\"name\": \"sea\"}");
    sandbox.skill("sea/skills/a", "jq . a.json").skill("sea/skills/b", "git status");
    assert_eq!(confine(&sandbox, "declaration", &["sea", "--write"]).status, 0);
    let [a, b] = ["a", "b"].map(|name| sandbox.read(format!("sea/skills/{name}/SKILL.md")));
    assert!(a.contains("bins: [\"jq\"]") && b.contains("\"Bash(git status *)\"") && !b.contains("jq"), "{a}{b}");
}

#[test]
fn a_file_in_another_encoding_is_left_alone() {
    let sandbox = machine();
    let saved: Vec<u8> = format!("\u{feff}{HEAD}{BODY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let run = confine(sandbox.write("tides/SKILL.md", &saved), "declaration", &["tides", "--write"]);
    assert!(run.status == 2 && run.stderr.contains("save it as UTF-8"), "{run:?}");
    assert_eq!(std::fs::read(sandbox.path("tides/SKILL.md")).unwrap(), saved);
}
