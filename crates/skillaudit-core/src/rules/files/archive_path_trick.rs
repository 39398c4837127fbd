use tar::EntryType::Regular;

use super::start_of;
use crate::bundle::{PathTrick, Sign, samples};
use crate::rules::BuiltFiles;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "archive-path-trick",
    title: "Ships an archive that unpacks to other files than it shows",
    category: Category::HiddenContent,
    severity: High,
    finds: "A member whose path is absolute or climbs out with `..`, two different members with one path, or a \
        member that a zip's directory leaves out.",
    impact: "Unpacking can overwrite files outside the skill, or give the agent another file than the one that \
        was reviewed.",
    remediation: &["Do not unpack the archive.", "Pack it again from a clean folder, with relative paths."],
    refs: &["aig:T04", "owasp:AST01", "owasp:AST06", "cwe:22", "cwe:436"],
    fires: &[
        Built(|| packed(["a.txt", "../../.profile"])),
        Built(|| packed(["a.txt", "/etc/profile"])),
        Built(|| packed(["a.txt", "..\\start.bat"])),
        Built(|| packed(["a.txt", "./a.txt"])),
    ],
    quiet: &[Built(|| packed(["./a.txt", "docs/a..txt"]))],
    check,
};

fn packed([first, second]: [&str; 2]) -> BuiltFiles {
    samples::one("data.tar", samples::tar(&[(first, Regular, "high"), (second, Regular, "low")]))
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, sign) in &skill.bundle.signs {
        let Sign::PathTrick(trick) = sign else { continue };
        let message = match trick {
            PathTrick::Escapes => "Packs a file that would be written outside the folder that it is unpacked into.",
            PathTrick::Duplicate => "Packs two different files under one path, so tools disagree on which counts.",
            PathTrick::Unlisted => "Packs a file that the zip's directory leaves out, so only some tools see it.",
        };
        hits.push(Hit::new(start_of(*id), Danger, message));
    }
}
