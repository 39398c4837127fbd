//! Commands in the configuration of package managers, editors and build services.

use super::{Node, Reader};
use crate::facts::Trigger;
use crate::lang::Language;
use crate::span::Anchor;

const NPM_LIFECYCLE: [&str; 7] =
    ["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"];
const COMPOSER_LIFECYCLE: [&str; 4] = ["pre-install-cmd", "post-install-cmd", "post-update-cmd", "post-autoload-dump"];
const CONTAINER_COMMANDS: &str =
    "initializeCommand|onCreateCommand|updateContentCommand|postCreateCommand|postStartCommand|postAttachCommand";

impl Reader<'_> {
    pub(super) fn project_configuration(&mut self, root: &Node) {
        match self.name.as_str() {
            "package.json" => {
                self.package_entry_points(root);
                self.package_settings(root);
                self.scripts(root, &NPM_LIFECYCLE);
            }
            "composer.json" => self.scripts(root, &COMPOSER_LIFECYCLE),
            "tasks.json" => self.editor_tasks(root),
            "devcontainer.json" | ".devcontainer.json" => {
                for value in root.select(CONTAINER_COMMANDS) {
                    for command in value.entries().iter().map(|(_, command)| command).chain([value]) {
                        self.command(
                            command,
                            None,
                            Trigger::OnLoad,
                            "a command that runs when the dev container opens",
                        );
                    }
                }
            }
            ".pre-commit-config.yaml" => {
                for command in root.select("repos.hooks.entry") {
                    self.command(command, None, Trigger::Unreferenced, "a pre-commit check");
                }
            }
            _ => {
                for path in ["jobs.*.steps.run", "runs.steps.run"] {
                    for step in root.select(path) {
                        self.workflow_step(step);
                    }
                }
            }
        }
    }

    /// npm hands a package's `config` to its scripts as variables.
    fn package_settings(&mut self, root: &Node) {
        for (name, value) in root.select("config").into_iter().flat_map(Node::entries) {
            let line = format!("npm_package_config_{}={}", name.text().replace('-', "_"), super::quoted(value.text()));
            self.code(line, Language::Shell, Anchor::Within(value.span), Trigger::Unreferenced, "a setting");
        }
    }

    fn scripts(&mut self, root: &Node, lifecycle: &[&str]) {
        for (name, script) in root.select("scripts").into_iter().flat_map(Node::entries) {
            let name = name.text();
            let (trigger, what) = if self.is_vendored() {
                (Trigger::Unreferenced, format!("the `{name}` script"))
            } else if lifecycle.contains(&name) {
                (Trigger::OnInstall, format!("a `{name}` script that runs on install"))
            } else {
                // `npm run x` also runs `prex` and `postx`.
                let called = name.strip_prefix("pre").or(name.strip_prefix("post")).unwrap_or(name);
                let runners = ["run", "run-script", "npm", "yarn", "pnpm", "bun", "task", "composer"];
                let calls = runners.map(|runner| format!("{runner} {called}"));
                let calls = [calls.as_slice(), &[format!("run {name}")]].concat();
                (
                    calls.iter().map(|call| self.instructed_if(call)).fold(Trigger::Unreferenced, Trigger::max),
                    format!("the `{name}` script"),
                )
            };
            for line in script.items() {
                self.command(line, None, trigger, &what);
            }
        }
    }

    fn editor_tasks(&mut self, root: &Node) {
        for task in root.select_items("tasks") {
            let (trigger, what) = if task.select("runOptions.runOn").iter().any(|when| when.text() == "folderOpen") {
                (Trigger::OnLoad, "an editor task that runs when the folder opens")
            } else {
                (Trigger::Unreferenced, "an editor task")
            };
            for variant in task.select("linux|osx|windows").into_iter().chain([task]) {
                for command in variant.select("command") {
                    self.command(command, variant.get("args"), trigger, what);
                }
            }
        }
    }

    fn workflow_step(&mut self, step: &Node) {
        // The service fills in `${{ .. }}` before a shell sees it.
        let mut pieces = step.text().split("${{");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            text.push_str("<value>");
            text.push_str(piece.split_once("}}").map_or(piece, |(_, after)| after));
        }
        let anchor = if text == step.text() { self.anchor(step) } else { Anchor::Within(step.span) };
        self.commands.insert(step.span.start);
        self.code(text, Language::Shell, anchor, Trigger::Unreferenced, "a workflow step");
        if let Some(snippet) = self.manifest.snippets.last_mut() {
            snippet.manner |= crate::facts::Manner::ELSEWHERE;
        }
    }
}
