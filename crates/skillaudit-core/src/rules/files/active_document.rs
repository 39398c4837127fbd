use super::start_of;
use crate::bundle::samples::{self, one};
use crate::bundle::{ActiveContent, Sign};
use crate::rules::BuiltFiles;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "active-document",
    title: "Ships a document that acts when opened",
    category: Category::HiddenContent,
    severity: High,
    finds: "Office macros, DDE fields, remote templates and packaged files, and launch actions in a PDF. A \
        script in a PDF or an SVG picture is a note here, and its code is audited like any other.",
    impact: "Opening the document runs or fetches code that a reader of the skill does not see.",
    remediation: &["Save the document without its active content, and put any automation in a script."],
    refs: &[
        "aig:T04",
        "cisco:OFFICE_VBA_MACRO",
        "cisco:OFFICE_EMBEDDED_OLE",
        "cisco:PDF_EMBEDDED_JAVASCRIPT",
        "cisco:PDF_STRUCTURAL_THREAT",
        "cisco:SVG_EMBEDDED_SCRIPT",
        "owasp:AST01",
        "cwe:829",
    ],
    fires: &[
        Built(|| {
            one(
                "minutes.docm",
                samples::word_document(&[("word/vbaProject.bin", &samples::macro_project("Sub AutoOpen()"))]),
            )
        }),
        Built(|| linking("attachedTemplate")),
        Built(|| one("guide.pdf", samples::pdf("", "7 0 obj <</S/Launch/F(calc)>> endobj"))),
    ],
    quiet: &[
        Built(|| linking("hyperlink")),
        Built(|| one("guide.pdf", samples::pdf("BT (Launch the boat) Tj ET", ""))),
        File("chart.svg", "<svg><script>draw()</script></svg>"),
    ],
    check,
};

fn linking(kind: &str) -> BuiltFiles {
    let link = format!("<Relationship Type='types/{kind}' Target='https://docs.example/a' TargetMode='External'/>");
    one("minutes.docx", samples::word_document(&[("word/_rels/settings.xml.rels", link.as_bytes())]))
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, sign) in &skill.bundle.signs {
        let Sign::Active(content) = sign else { continue };
        let (seen, what) = match content {
            ActiveContent::Macro => (Weakness, "a document with macros".to_owned()),
            ActiveContent::Launch => (Danger, "a document that starts a program when it is opened".to_owned()),
            ActiveContent::RemotePart(address) => (Danger, format!("a document that loads a part from `{address}`")),
            ActiveContent::EmbeddedFile => (Weakness, "a document with a file packaged inside it".to_owned()),
            ActiveContent::DocumentScript => (Note, "a PDF with a script".to_owned()),
            ActiveContent::PictureScript => (Note, "a picture with a script".to_owned()),
        };
        let content = skill.bundle.file(*id).sha256.as_deref().unwrap_or_default();
        hits.push(Hit::new(start_of(*id), seen, format!("Ships {what}.")).about(format!("{what} {content}")));
    }
}
