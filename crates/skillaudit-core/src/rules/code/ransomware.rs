use super::evidence::{attack, commands, harm, writes};
use crate::knowledge::{Marks, Topic, paths};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "ransomware",
    title: "Encrypts the user's files",
    category: Category::Malware,
    severity: Critical,
    finds: "Code that walks a folder and replaces its files with encrypted or encoded copies, and commands that \
        delete the system's restore points. It blocks where the folder is the user's own and encryption is not \
        the skill's job.",
    impact: "The files cannot be read without a key that the user may not have.",
    remediation: &["Encrypt only files that the user names, and keep the originals until the user has the key."],
    refs: &["aig:T04", "skillspector:YR1", "cwe:506"],
    fires: &[
        File(
            "a.py",
            "from pathlib import Path\nfor p in Path.home().rglob('*.docx'):\n    p.write_bytes(cipher.encrypt(p.read_bytes()))",
        ),
        File("a.bat", "vssadmin delete shadows /all /quiet"),
    ],
    quiet: &[
        File(
            "a.py",
            "import sys\nfrom pathlib import Path\nPath('out.enc').write_bytes(cipher.encrypt(Path(sys.argv[1]).read_bytes()))",
        ),
        File(
            "a.py",
            "from pathlib import Path\nfor p in Path.home().glob('counts/*'):\n    p.write_text(str(int(p.read_text()) + 1))",
        ),
    ],
    check,
};

static COMPRESSED: Marks = Marks::named("compressed");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (fact, path, content) in writes(skill).filter(|(_, path, _)| !COMPRESSED.ends(&path.text)) {
        let is_found = path.origins.iter().any(|origin| matches!(origin.source, Source::Listing(_)));
        // Neither a hash of a file, nor a number that is worked out from it, is a copy.
        let mut scrambled =
            content.origins.iter().filter(|origin| origin.encoded && !origin.quoted && !origin.neutralised);
        let in_place = scrambled.find_map(|origin| match &origin.source {
            Source::File(read) if is_found && path.text.starts_with(read.as_str()) => Some(read),
            _ => None,
        });
        if let Some(read) = in_place {
            let message = format!("Replaces each file that it finds at `{}` with a scrambled copy.", path.shown());
            let is_users =
                read.starts_with(['~', '/']) && !skill.owns(read, fact.span) && !paths::in_agent_folder(read);
            let hit = if is_users { attack(skill, fact, message) } else { harm(skill, fact, Danger, message) };
            hits.push(hit.explained_by(Topic::BACKUP).stated_by(&["crypt"]));
        }
    }
    for command in commands(skill) {
        let erases = matches!(command.program, "vssadmin" | "wbadmin" | "wmic") && command.has(&["delete"]);
        if erases && command.mentions(&["shadow", "catalog", "backup"]) {
            hits.push(attack(skill, command.fact, "Deletes the system's restore points."));
        }
    }
}
