//! Small skills, audited whole.

use skillaudit_model::{Audit, Finding};

use crate::Options;

/// The audit of these files. Unless they hold a `SKILL.md`, one tells the agent to use the first.
pub(super) fn audit(files: &[(&str, &str)]) -> Audit {
    let folder = tempfile::tempdir().unwrap();
    let plain = format!("---\nname: sample\ndescription: Tidies meeting notes.\n---\nUse `{}`.\n", files[0].0);
    for (path, text) in [&[("SKILL.md", plain.as_str())], files].concat() {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let options = Options::default();
    crate::audit(&crate::discover(folder.path(), &options.limits).unwrap()[0], &options)
}

/// The gravest finding of one rule.
pub(super) fn finding(rule: &str, files: &[(&str, &str)]) -> Finding {
    let found = audit(files).findings;
    found.iter().find(|finding| finding.rule == rule).unwrap_or_else(|| panic!("no {rule} in {found:?}")).clone()
}
