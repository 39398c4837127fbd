//! A whole audit of one text file: frontmatter, Markdown, a manifest or a script in any language.
#![no_main]

use skillaudit_core::{Source, audit};
use skillaudit_fuzz::{file, options, seed};

libfuzzer_sys::fuzz_target!(init: seed("audit", |bytes, _| !bytes.contains(&0)), |input: &[u8]| {
    let Some((name, bytes)) = file(input) else { return };
    let main = ("SKILL.md".to_owned(), format!("---\nname: sample\ndescription: Tidies notes.\n---\nUse `{name}`.\n").into());
    let files = if name == "SKILL.md" { vec![(name, bytes)] } else { vec![main, (name, bytes)] };
    let audit = audit(&Source::from_files("sample", files), &options());
    for finding in &audit.findings {
        assert!(audit.coverage.files.iter().any(|file| file.path == finding.file), "{finding:?}");
        assert!(1 <= finding.line && finding.line <= finding.end_line, "{finding:?}");
    }
});
