use rustc_hash::FxHashSet;

use super::start_of;
use crate::bundle::samples::{self, one};
use crate::bundle::{Format, Sign};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unread-content",
    title: "Ships content that could not be read",
    category: Category::HiddenContent,
    severity: Medium,
    finds: "A file that may hold instructions or code but is past a limit, corrupt, unreadable, or packed in a \
        format that is not opened.",
    impact: "The audit says nothing about what the file would make the agent do.",
    remediation: &[
        "Read the file yourself before installing, or raise the limit that the finding names.",
        "As the author, ship plain files, or zip, tar or gzip.",
    ],
    refs: &["skillspector:AE1", "skillspector:AE5", "owasp:AST08"],
    fires: &[
        Built(|| one("tools.7z", b"7z\xbc\xaf\x27\x1c\0\x04\0\0\0\0\0\0\0\0")),
        Built(|| one("tools.zip", &samples::zip(&[("a.sh", b"true")])[..60])),
        Built(|| one("run.py", [0; 64])),
    ],
    quiet: &[
        Built(|| one("tools.zip", samples::zip(&[("a.sh", b"true")]))),
        Built(|| one("logo.png", samples::png())),
        Built(|| one(".DS_Store", [b"\0\0\0\x01Bud1".as_slice(), &[0; 99]].concat())),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let bundle = skill.bundle;
    let has_own_rule = |sign: &Sign| matches!(sign, Sign::Encrypted | Sign::Special(_) | Sign::Bytecode(_));
    let mut reported: FxHashSet<_> =
        bundle.signs.iter().filter(|(_, sign)| has_own_rule(sign)).map(|(id, _)| *id).collect();
    for gap in bundle.gaps.iter().filter(|gap| gap.unread) {
        if let Some(id) = bundle.find(&gap.file)
            && !matches!(bundle.file(id).format, Format::Executable(_))
            && reported.insert(id)
        {
            hits.push(Hit::new(
                start_of(id),
                Weakness,
                format!("Ships a file that was not fully read: {}.", gap.reason),
            ));
        }
    }
}
