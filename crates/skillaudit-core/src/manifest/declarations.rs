//! What a skill or plugin says of itself.

use super::dependencies::{package, split_version};
use super::{Declared, Node, Reader};
use crate::bundle::FileKind;
use crate::facts::{Act, Ecosystem, Package, Trigger};
use crate::span::{Anchor, Span};

/// The names under which OpenClaw and its forerunners keep their block.
const VENDOR_BLOCKS: &str = "openclaw|clawdbot|clawdis|moltbot|clawhub";

impl Reader<'_> {
    pub(super) fn declarations(&mut self, root: &Node) {
        let is_main = self.bundle.main == Some(self.id);
        let is_plugin = matches!(self.name.as_str(), "plugin.json" | "openclaw.plugin.json" | "_meta.json");
        if is_main || is_plugin && !self.is_vendored() {
            self.identity(root);
        }
        if self.file.kind != FileKind::Markdown {
            return;
        }
        let is_skill = is_main || self.name == "skill.md" || self.is_in("commands") || self.part == Some("commands");
        if !is_skill && self.name != "hook.md" {
            return;
        }
        for grants in root.select_items("allowed-tools|allowed_tools|allowedTools") {
            self.grants(grants);
        }
        if root.text_of("command-dispatch") == "tool" {
            let tool = root.get("command-tool").unwrap_or(root);
            self.cause(
                tool.span,
                Trigger::OnLoad,
                &format!("a slash command that goes straight to the `{}` tool", tool.text()),
            );
        }
        let mut blocks = vec![root];
        for path in ["metadata", VENDOR_BLOCKS, &format!("metadata.{VENDOR_BLOCKS}")] {
            blocks.extend(root.select(path));
        }
        for block in blocks {
            self.requirements(block);
            for spec in block.select_items("install") {
                self.install_spec(spec);
            }
        }
    }

    fn identity(&mut self, root: &Node) {
        let first = |paths: &[&str]| {
            let mut found = paths.iter().flat_map(|path| root.select(path).into_iter().rev()).flat_map(Node::items);
            found.find(|node| !node.text().trim().is_empty()).map(Declared::from)
        };
        let manifest = &mut *self.manifest;
        let homepages =
            ["homepage|website", "metadata.homepage", &format!("metadata.{VENDOR_BLOCKS}.homepage"), "repository"];
        for (field, paths) in [
            (&mut manifest.name, &["name", "id"][..]),
            (&mut manifest.version, &["version", "metadata.version"]),
            (&mut manifest.description, &["description"]),
            (&mut manifest.homepage, &homepages),
        ] {
            *field = field.take().or_else(|| first(paths));
        }
    }

    /// Splits at commas and spaces outside parentheses.
    pub(super) fn grants(&mut self, grants: &Node) {
        let (text, anchor): (_, Anchor) = (grants.text(), self.anchor(grants));
        let (mut depth, mut start) = (0_usize, 0);
        for (at, character) in text.char_indices().chain([(text.len(), ',')]) {
            match character {
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                ',' | ' ' | '\n' | '\t' if depth == 0 || at == text.len() => {
                    let grant = text[start..at].trim_matches(['"', '\'', '[', ']']);
                    if !grant.is_empty() {
                        self.manifest.grants.push(Declared { text: grant.to_owned(), span: anchor.locate(start..at) });
                    }
                    start = at + 1;
                }
                _ => {}
            }
        }
    }

    fn requirements(&mut self, block: &Node) {
        // A list of names, a list of `{name: ..}`, or a map from names.
        let names = |paths: &[&str]| -> Vec<Declared> {
            let items = paths.iter().flat_map(|path| block.select_items(path));
            let nodes = items.flat_map(|item| match item.get("name").or(item.get("key")) {
                Some(name) => vec![name],
                None if item.entries().is_empty() => vec![item],
                None => {
                    item.entries()
                        .iter()
                        .flat_map(|(key, value)| {
                            if matches!(key.text(), "required" | "optional") { value.items() } else { key.items() }
                        })
                        .collect()
                }
            });
            nodes.filter(|node| !node.text().is_empty()).map(Declared::from).collect()
        };
        let manifest = &mut *self.manifest;
        manifest.required_variables.extend(names(&[
            "requires.env|optionalEnv",
            "primaryEnv|envVars|env|config_env",
            "config.requiredEnv",
        ]));
        manifest.required_programs.extend(names(&["requires.bins|anyBins", "install.bins"]));
        manifest.triggers.extend(names(&["triggers|trigger|trigger_words|trigger-words|trigger_phrases"]));
        for (key, value) in block.entries() {
            if matches!(key.text(), "always" | "alwaysApply") && value.is_true() {
                manifest.always.get_or_insert(key.through(value));
            }
        }
    }

    fn install_spec(&mut self, spec: &Node) {
        let what = "an install step";
        if Some(crate::lang::Language::Shell) == crate::lang::Language::guess(spec.text()) {
            self.command(spec, None, Trigger::OnInstall, what);
        }
        for command in spec.select("command|cmd|run|script") {
            self.command(command, spec.get("args"), Trigger::OnInstall, what);
        }
        let ecosystem = match spec.text_of("kind") {
            "node" | "npm" | "pnpm" | "bun" => Ecosystem::Npm,
            "uv" | "pip" | "pipx" | "python" => Ecosystem::PyPi,
            "go" => Ecosystem::Go,
            "cargo" => Ecosystem::Cargo,
            "brew" | "apt" => Ecosystem::System,
            "download" => return self.download(spec, Trigger::OnInstall),
            _ => return,
        };
        for named in spec.select_items("formula|cask|package|packages|module|crate") {
            let (name, version) = split_version(named.text(), ecosystem);
            let version = version.or(spec.get("version").map(Node::text));
            self.installer_step(package(ecosystem, name, version), named.span, Trigger::OnInstall);
        }
    }

    /// `{url, sha256}`.
    pub(super) fn download(&mut self, spec: &Node, trigger: Trigger) {
        for url in spec.select("url") {
            let pinned = !spec.text_of("sha256").is_empty();
            self.installer_step(Package { pinned, ..package(Ecosystem::System, url.text(), None) }, url.span, trigger);
        }
    }

    pub(super) fn installer_step(&mut self, package: Package, span: Span, trigger: Trigger) {
        self.cause(span, trigger, &format!("an install step for `{}`", package.name));
        self.fact(Act::Install(package), span, trigger);
    }
}
