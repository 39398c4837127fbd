//! The `allowed-tools` and OpenClaw `requires` that a skill's sheet calls for, written into its frontmatter.

mod edit;
mod needs;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use skillaudit_model::{Audit, printable};

use self::needs::Needs;
use super::{Answers, Error};
use crate::{files, paths};

/// A change to one `SKILL.md`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Declaration {
    pub file: PathBuf,
    /// What was not approved in advance, and why.
    pub notes: Vec<String>,
    before: String,
    after: String,
}

/// One for each `SKILL.md` in the skill or plugin.
pub fn declare(audit: &Audit, answers: &Answers) -> Result<Vec<Declaration>, Error> {
    super::check_outcome(audit)?;
    let is_manual =
        |path: &&str| !path.contains("!/") && ["skill.md", "skills.md"].contains(&&*name_of(path).to_lowercase());
    let manuals: Vec<_> = audit.coverage.files.iter().map(|file| file.path.as_str()).filter(is_manual).collect();
    if manuals.is_empty() || audit.source.is_some() || !Path::new(&audit.path).is_dir() {
        return Err(
            anyhow::anyhow!("{}: a declaration needs a folder on this machine with a SKILL.md", audit.path).into()
        );
    }
    let one = |manual: &&str| {
        let file = Path::new(&audit.path).join(manual);
        let context = format!("cannot declare in {}", file.display());
        let bytes = std::fs::read(&file).context(context.clone())?;
        let before = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let before = before.with_context(|| format!("{context}: save it as UTF-8"))?;
        let Needs { tools, programs, variables, notes } = Needs::of(audit, answers, manual, &manuals, &before);
        let after = edit::declared(&before, &tools, &programs, &variables).context(context)?;
        anyhow::Ok(Declaration { file, notes, before, after })
    };
    Ok(manuals.iter().map(one).collect::<anyhow::Result<_>>()?)
}

impl Declaration {
    pub fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    /// For `patch -p1` or `git apply`, in the current folder.
    pub fn patch(&self) -> anyhow::Result<String> {
        let name = paths::absolute(&self.file);
        let name = name.strip_prefix(paths::absolute(Path::new("."))).unwrap_or(&self.file).display().to_string();
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(format!("a/{name}")).set_modified_filename(format!("b/{name}"));
        let patch = options.create_patch(&self.before, &self.after).to_string();
        let shown = patch.replace("\r\n", "\n").replace('\u{feff}', "");
        ensure!(printable(&shown) == shown, "the patch for {name} would hold control characters: use --write");
        Ok(patch)
    }

    pub fn write(&self) -> anyhow::Result<()> {
        ensure!(!self.file.is_symlink(), "{} is a link: apply the patch to what it leads to", self.file.display());
        files::write_atomically(&self.file, self.after.as_bytes())
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
