use super::start_of;
use crate::bundle::samples::{self, one};
use crate::bundle::{FileKind, Format, promises_media, promises_text};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "disguised-file",
    title: "Ships a file that is not what its name says",
    category: Category::HiddenContent,
    severity: High,
    finds: "A script, program or archive named as a picture, font, recording or plain text, or appended to a \
        picture. A picture saved under another picture format's extension is not reported.",
    impact: "Reviewers and scanners skip the file because of its name, while the agent can still run or unpack \
        it.",
    remediation: &["Give the file the extension of what it holds, or remove it."],
    refs: &["aig:T04", "skillspector:SC9", "skillspector:AE2", "owasp:AST01", "owasp:AST08", "cwe:646"],
    fires: &[
        File("assets/logo.png", "#!/bin/sh\necho ready\n"),
        Built(|| one("notes.txt", samples::program())),
        Built(|| one("data.json", samples::zip(&[("a.sh", b"true")]))),
        Built(|| one("logo.png", [samples::png(), samples::zip(&[("a.sh", b"true")])].concat())),
    ],
    quiet: &[
        File("scripts/ready.sh", "#!/bin/sh\necho ready\n"),
        File("logo.png", "version https://lfs.example/spec/v1\noid sha256:4d7a\nsize 12345\n"),
        Built(|| one("logo.jpg", samples::png())),
        Built(|| one("minutes.docx", samples::word_document(&[]))),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, file) in skill.bundle.iter() {
        let is_script = file.format == Format::Text && matches!(file.kind, FileKind::Code(_));
        let content = match file.format {
            Format::Archive | Format::ForeignArchive(_) => "an archive",
            Format::Executable(_) => "a compiled program",
            Format::Bytecode => "Python bytecode",
            Format::Pickle => "a pickle",
            _ if is_script => "a script",
            _ => continue,
        };
        let message = if file.path.ends_with("!/trailer") {
            format!("Ships {content} appended to a picture.")
        } else if promises_media(&file.path) {
            format!("Ships {content} under the name of a picture, font or recording.")
        } else if !is_script && promises_text(&file.path) {
            format!("Ships {content} under the name of a text file.")
        } else {
            continue;
        };
        hits.push(Hit::new(start_of(id), Danger, message));
    }
}
