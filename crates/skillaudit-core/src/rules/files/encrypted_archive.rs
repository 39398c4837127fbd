use super::start_of;
use crate::bundle::samples::{self, one};
use crate::bundle::{Format, Sign};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "encrypted-archive",
    title: "Ships an encrypted archive or document",
    category: Category::HiddenContent,
    severity: High,
    finds: "A zip, Office document or PDF whose content is encrypted.",
    impact: "Nobody can review what it holds. A password given beside an archive protects nothing and only keeps \
        scanners out.",
    remediation: &["Ship the files unencrypted, or remove them."],
    refs: &["aig:T04", "skillspector:AE1", "owasp:AST01", "owasp:AST08", "cwe:506"],
    fires: &[
        Built(|| one("tools.zip", samples::encrypted_zip())),
        Built(|| one("guide.pdf", samples::pdf("", "trailer <</Encrypt 9 0 R>>"))),
    ],
    quiet: &[
        Built(|| one("tools.zip", samples::zip(&[("tool.sh", b"true")]))),
        Built(|| one("guide.pdf", samples::pdf("BT (How to /Encrypt) Tj ET", ""))),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut last = None;
    for (id, _) in skill.bundle.signs.iter().filter(|(_, sign)| *sign == Sign::Encrypted) {
        let file = skill.bundle.file(*id);
        if file.format != Format::Unknown {
            hits.push(Hit::new(start_of(*id), Weakness, "Ships an encrypted document, which cannot be reviewed."));
            continue;
        }
        let archive = file.path.rsplit_once("!/").and_then(|(archive, _)| skill.bundle.find(archive));
        if last.replace(archive) != Some(archive) {
            let message = "Ships an encrypted archive, whose files cannot be reviewed.";
            hits.push(Hit::new(start_of(archive.unwrap_or(*id)), Danger, message));
        }
    }
}
