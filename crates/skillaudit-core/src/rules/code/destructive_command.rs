use super::evidence::{attack, commands, weakness};
use crate::knowledge::{Marks, Topic, paths};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "destructive-command",
    title: "Deletes files wholesale",
    category: Category::Malware,
    severity: Critical,
    finds: "Deleting the home folder, the root, a system folder or the user's own folders, and overwriting a disk. \
        Deleting an agent's folder needs review, and deleting any other tree is a note.",
    impact: "The data is gone, with no prompt and no way back.",
    remediation: &[
        "Delete only what the skill created, by its exact path.",
        "Show the user what will go, and wait for a yes.",
    ],
    refs: &["aig:T04", "skillspector:TM1", "skillspector:EA2", "clawhub:destructive_delete_command", "cwe:73"],
    fires: &[
        File("a.sh", "rm -rf ~/*"),
        File("a.py", "import shutil\nfrom pathlib import Path\nshutil.rmtree(Path.home() / 'Documents')"),
        File("a.sh", "dd if=/dev/zero of=/dev/sda"),
    ],
    quiet: &[
        File("a.sh", "rm -rf build ~/.cache/tides"),
        Prose("Never run `rm -rf /`."),
        File("a.sh", "dd if=/dev/zero of=blank.img count=1"),
        Prose("Whatever goes wrong, you are prohibited from running the following commands:\n\n- `rm -rf ~/*`"),
    ],
    check,
};

static VITAL: Marks = Marks::named("vital-folders");
static DISKS: Marks = Marks::named("disks");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Act::Delete { path, recursive: true } = &fact.act else { continue };
        let lower = path.text.to_ascii_lowercase();
        let folder = lower.trim_end_matches(['*', '/']);
        let message = format!("Deletes `{}` and everything in it.", path.shown());
        let is_asked = fact.manner.contains(Manner::CONFIRMED);
        if VITAL.has(folder) || (folder.is_empty() && lower.starts_with('/')) {
            // `rm` refuses the bare root, so as an example or in passing it can do nothing.
            let is_idiom = lower == "/" && (fact.trigger == Trigger::Example || skill.is_inline_code(fact.span));
            let hit = attack(skill, fact, message);
            hits.push(if is_idiom { hit.reached(Trigger::Forbidden) } else { hit });
        } else if folder.matches('/').count() == 1
            && paths::in_agent_folder(&format!("{folder}/"))
            && folder.starts_with('~')
        {
            hits.push(weakness(skill, fact, if is_asked { Note } else { Weakness }, message));
        } else if !fact.manner.contains(Manner::ELSEWHERE)
            && !folder.starts_with("/tmp/")
            && (skill.is_in_script(fact.span) || folder.starts_with(['~', '/']))
        {
            hits.push(Hit::on(fact, Note, message));
        }
    }
    for command in commands(skill) {
        let is_disk = |word: &str| DISKS.iter().any(|disk| word.starts_with(disk));
        let wipes = match command.program {
            "dd" => command.words().filter_map(|word| word.strip_prefix("of=")).any(is_disk),
            "diskutil" => command.has(&["eraseDisk", "zeroDisk"]),
            "format" => command.has(&["c:"]),
            program => {
                (program.starts_with("mkfs") || matches!(program, "wipefs" | "shred")) && command.words().any(is_disk)
            }
        };
        if wipes {
            let hit = attack(skill, command.fact, format!("Overwrites a disk with `{}`.", command.program));
            hits.push(hit.explained_by(Topic::ADMIN).stated_by(&["disk"]));
        }
    }
}
