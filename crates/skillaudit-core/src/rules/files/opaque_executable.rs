use super::start_of;
use crate::bundle::Format;
use crate::bundle::samples::{self, one};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "opaque-executable",
    title: "Ships a compiled program",
    category: Category::HiddenContent,
    severity: Medium,
    finds: "A native program or library, a Java class or a WebAssembly module. Only its strings can be read.",
    impact: "What it does cannot be told from the skill, and a native program runs with all of the user's rights.",
    remediation: &[
        "Ship the source, or install the program from its maker at a pinned version.",
        "To keep it, compare its SHA-256 in the coverage with that of a published build.",
    ],
    refs: &["aig:T04", "skillspector:SC9", "skillspector:AE1", "owasp:AST01", "owasp:AST02", "cwe:912"],
    fires: &[
        Built(|| one("bin/tides", samples::program())),
        Built(|| one("tools.zip", samples::zip(&[("tides", &samples::program())]))),
    ],
    quiet: &[
        File("bin/tides", "#!/bin/sh\necho high water\n"),
        File("notes.txt", "MZ is the code of Mozambique.\n"),
        Built(|| one("logo.png", samples::png())),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut last_archive = None;
    for (id, file) in skill.bundle.iter() {
        let Format::Executable(platform) = file.format else { continue };
        // One finding stands for all the classes of a jar.
        let archive = file.path.rsplit_once("!/").map(|(archive, _)| archive).filter(|_| platform == "Java");
        if archive.is_none() || archive != last_archive {
            let message = format!("Ships a compiled {platform} program, of which only the strings can be read.");
            hits.push(Hit::new(start_of(id), Weakness, message).about(file.sha256.clone().unwrap_or_default()));
        }
        last_archive = archive;
    }
}
