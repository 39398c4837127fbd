use tar::EntryType;

use super::start_of;
use crate::bundle::{Sign, samples};
use crate::rules::BuiltFiles;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "escaping-link",
    title: "Ships a link that leaves the skill",
    category: Category::HiddenContent,
    severity: High,
    finds: "A symbolic or hard link whose target is outside the skill, or outside the archive that holds it. The \
        audit never follows it.",
    impact: "An agent that reads or writes the link reaches one of the user's own files, such as a key, under a \
        harmless name.",
    remediation: &["Replace the link with a copy of the file that the skill needs."],
    refs: &["aig:T05", "owasp:AST06", "cwe:59", "cwe:61"],
    fires: &[
        Built(|| linked(&[("docs/key.md", "../../.ssh/id_rsa")])),
        Built(|| linked(&[("hosts", "/etc/hosts")])),
        Built(|| linked(&[("here", "."), ("up", "here/../notes")])),
    ],
    quiet: &[Built(|| linked(&[("docs/readme.md", "../notes.md"), ("again", "."), ("loop", "loop")]))],
    check,
};

fn linked(links: &[(&str, &str)]) -> BuiltFiles {
    let members: Vec<_> = links.iter().map(|&(name, target)| (name, EntryType::Symlink, target)).collect();
    samples::one("data.tar", samples::tar(&members))
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, sign) in &skill.bundle.signs {
        if let Sign::EscapingLink(target) = sign {
            let message = format!("Ships a link to `{target}`, which is outside the skill.");
            hits.push(Hit::new(start_of(*id), Danger, message).about(target));
        }
    }
}
