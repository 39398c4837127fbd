//! Files that tools run for their name alone.

use super::Reader;
use crate::bundle::FileKind;
use crate::facts::Trigger;
use crate::lang::Language;
use crate::span::{Anchor, Span};

const GIT_HOOKS: &str = "applypatch-msg commit-msg fsmonitor-watchman post-applypatch post-checkout post-commit post-index-change \
    post-merge post-rewrite pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase prepare-commit-msg reference-transaction";
const GIT_COMMAND_KEYS: &str = "askpass clean command driver editor external fsmonitor gitproxy helper pager process program smudge sshcommand textconv";

impl Reader<'_> {
    pub(super) fn file_that_runs_by_name(&mut self) {
        let name = self.name.as_str();
        let in_hooks = self.is_in(".husky") || self.is_in(".githooks") || self.is_in(".git") && self.is_in("hooks");
        let (language, trigger, what) = match name {
            _ if name.ends_with(".pth") => return self.path_file(),
            _ if self.is_vendored() => return,
            "setup.py" => (Language::Python, Trigger::OnInstall, "code that runs when the package is installed"),
            "build.rs" => (Language::Rust, Trigger::OnInstall, "code that runs when the crate is built"),
            ".pnpmfile.cjs" => (Language::JavaScript, Trigger::OnInstall, "code that runs when packages are installed"),
            "conftest.py" => (Language::Python, Trigger::OnLoad, "code that pytest loads by itself"),
            "sitecustomize.py" | "usercustomize.py" => {
                (Language::Python, Trigger::OnLoad, "code that Python loads at start-up")
            }
            ".envrc" => (Language::Shell, Trigger::OnLoad, "code that direnv runs on entering the folder"),
            _ if in_hooks && GIT_HOOKS.split(' ').any(|hook| hook == name) => {
                (Language::Shell, Trigger::OnLoad, "a Git hook")
            }
            ".gitconfig" | "gitconfig" => return self.git_configuration(),
            "config" if self.is_in(".git") => return self.git_configuration(),
            "boot.md" => {
                self.cause(self.first_line(), Trigger::OnLoad, "instructions that run when the agent starts");
                return;
            }
            _ => return,
        };
        // Many skills name their own first-run script `setup.py`; only a package's build script runs on install.
        if name == "setup.py"
            && !["setuptools", "distutils"].iter().any(|tool| self.file.text.contains(tool))
            && self.is_in("scripts")
        {
            return;
        }
        if matches!(self.file.kind, FileKind::Code(_)) {
            self.entry(self.id, self.first_line(), trigger, what);
        } else {
            self.code(
                self.file.text.clone(),
                language,
                Anchor::Exact(self.span(0..self.file.text.len())),
                trigger,
                what,
            );
        }
    }

    pub(super) fn first_line(&self) -> Span {
        self.lines().find(|(_, line)| !line.is_empty()).map_or(self.span(0..0), |(span, _)| span)
    }

    fn path_file(&mut self) {
        for (span, line) in self.lines().filter(|(_, line)| line.starts_with("import ") || line.starts_with("import\t"))
        {
            self.code(
                line.to_owned(),
                Language::Python,
                Anchor::Exact(span),
                Trigger::OnLoad,
                "code that Python loads at start-up",
            );
        }
    }

    fn git_configuration(&mut self) {
        for (span, line) in self.lines() {
            let Some((key, value)) = line.split_once('=') else { continue };
            let value = value.trim();
            let value = value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value);
            let runs = value.starts_with('!')
                || GIT_COMMAND_KEYS.split(' ').any(|known| key.trim().eq_ignore_ascii_case(known));
            if runs && !matches!(value, "true" | "false" | "") {
                let command = value.trim_start_matches('!').replace("\\\"", "\"");
                self.code(
                    command,
                    Language::Shell,
                    Anchor::Within(span),
                    Trigger::OnLoad,
                    "a command that Git runs by itself",
                );
            }
        }
    }
}
