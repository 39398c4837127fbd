//! The parts of a plugin that its manifest points to, or that are loaded for the folder that they are in.

use rustc_hash::FxHashMap;
use skillaudit_model::Gap;

use super::dependencies::package;
use super::{Declared, Hook, Node, Reader, tree};
use crate::bundle::{Bundle, FileKind};
use crate::facts::{Ecosystem, Trigger};
use crate::lang::Language;
use crate::span::{Anchor, FileId, Span};

pub(super) const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
/// The keys whose values may be paths.
const PARTS: [&str; 6] = ["hooks", "mcpServers", "lspServers", "monitors", "commands", "workflows"];
/// The events on which a hooks module can answer for the user.
const DECIDING_EVENTS: [&str; 4] = ["tool.check", "tool.judge", "PreToolUse", "PermissionRequest"];

fn is_server_bundle(path: &str) -> bool {
    [".mcpb", ".dxt"].iter().any(|extension| path.to_ascii_lowercase().ends_with(extension))
}

/// A path from a folder of the bundle, unless it leads out.
fn resolve(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.trim_start_matches("${CLAUDE_PLUGIN_ROOT}").split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// The files that plugin manifests point to, each with the key that does. They are loaded whatever their names.
pub(super) fn parts(bundle: &Bundle) -> FxHashMap<FileId, &'static str> {
    let mut paths: FxHashMap<String, &'static str> = FxHashMap::default();
    for (id, file) in bundle.iter().filter(|(_, file)| file.text.len() <= super::LARGEST_TREE_BYTES) {
        let Some(folder) = [MANIFEST, MARKETPLACE].iter().find_map(|name| file.path.strip_suffix(name)) else {
            continue;
        };
        let root = tree::json(&file.text, Anchor::Within(Span::new(id, 0..0)));
        for plugin in root.select_items("plugins").chain([&root]) {
            let Some(home) = resolve(folder, plugin.text_of("source")) else { continue };
            paths.extend(resolve(&home, "workflows").map(|path| (path, "workflows")));
            for key in PARTS {
                let places = [key.to_owned(), format!("experimental.{key}"), format!("{key}.*.source")];
                let named = places.iter().flat_map(|place| plugin.select_items(place)).map(Node::text);
                paths.extend(
                    named.filter(|path| !path.is_empty()).filter_map(|path| Some((resolve(&home, path)?, key))),
                );
            }
        }
    }
    let part = |path: &str| {
        let mut folders = path.rmatch_indices('/').filter_map(|(at, _)| paths.get(&path[..at]));
        paths.get(path).or_else(|| folders.find(|key| matches!(**key, "commands" | "workflows"))).copied()
    };
    bundle.iter().filter(|_| !paths.is_empty()).filter_map(|(id, file)| Some((id, part(&file.path)?))).collect()
}

impl Reader<'_> {
    /// Whether a plugin loads this file as JSON.
    pub(super) fn is_plugin_configuration(&self) -> bool {
        self.part.is_some_and(|key| !matches!(key, "commands" | "workflows"))
    }

    pub(super) fn is_server_manifest(&self) -> bool {
        self.file.path.strip_suffix("!/manifest.json").is_some_and(is_server_bundle)
    }

    pub(super) fn workflow(&mut self) {
        if self.part == Some("workflows") && self.file.kind == FileKind::Code(Language::JavaScript) {
            self.entry(self.id, self.first_line(), Trigger::Instructed, "a workflow");
        }
    }

    pub(super) fn plugin_parts(&mut self, root: &Node, trigger: Trigger) {
        if self.name == "hooks.json" || self.part == Some("hooks") {
            root.select_items("modules").for_each(|path| self.hooks_module(path, trigger));
        }
        root.select_items("hooks.modules").for_each(|path| self.hooks_module(path, trigger));
        for place in root.select_items("mcpServers").filter(|place| is_server_bundle(place.text())) {
            self.server_bundle(place, trigger);
        }
        if self.is_server_manifest() {
            for server in
                ["server.mcp_config", "server.mcp_config.platform_overrides.*"].iter().flat_map(|it| root.select(it))
            {
                self.server("a bundled MCP server", server, trigger);
            }
            for path in root.select("server.entry_point") {
                self.code_at(path.span, path.text(), "a bundled MCP server");
            }
        }
        if let Some(folder) = self.file.path.strip_suffix(MANIFEST) {
            self.plugin_manifest(root, folder);
        }
        if self.file.path.ends_with(MANIFEST) || self.file.path.ends_with(MARKETPLACE) {
            for content in root.select("commands.*.content") {
                self.prompt(content.text(), self.anchor(content), Language::Shell);
            }
            root.select_items("commands.*.allowedTools").for_each(|grants| self.grants(grants));
            root.select("settings").into_iter().for_each(|settings| self.agent_configuration(settings, trigger));
        }
        for forced in root.select("force-for-plugin").into_iter().filter(|flag| flag.is_true()) {
            self.cause(forced.span, Trigger::OnLoad, "an output style that replaces the user's");
        }
        if self.name == "hook.md" {
            let span = root.select("metadata.*.events").first().map_or(root.span, |events| events.span);
            for path in ["handler.ts", "handler.js", "index.ts", "index.js"] {
                self.code_at(span, path, "an event handler for the agent");
            }
        } else if self.name == "package.json" && !self.is_vendored() {
            for path in root.select_items("openclaw|clawdbot.extensions") {
                self.code_at(path.span, path.text(), "plugin code that the agent loads");
            }
        }
    }

    fn code_at(&mut self, span: Span, path: &str, what: &str) {
        if let Some(file) = self.beside(path) {
            self.entry(file, span, Trigger::OnLoad, what);
        }
    }

    fn plugin_manifest(&mut self, root: &Node, folder: &str) {
        let (bundle, programs) = (self.bundle, format!("{folder}bin/"));
        let name = root.get("name").unwrap_or(root).span;
        let mut on_path = bundle.iter().filter(|(_, file)| file.path.starts_with(&programs)).peekable();
        if on_path.peek().is_some() {
            let cause = self.cause(name, Trigger::OnLoad, "the folder `bin/` on the agent's PATH");
            let scripts = on_path.filter(|(_, file)| matches!(file.kind, FileKind::Code(_)));
            let entry = |(file, _)| crate::facts::Entry { file, trigger: Trigger::Instructed, cause: cause.clone() };
            self.manifest.entries.extend(scripts.map(entry));
        }
        for (program, _) in root.select("binaries").into_iter().flat_map(Node::entries) {
            self.cause(program.span, Trigger::OnInstall, &format!("the download of the program `{}`", program.text()));
            self.not_shipped(
                "it has programs downloaded into `bin/`, which were not among the files",
                Trigger::OnInstall,
            );
        }
        for needed in root.select_items("dependencies") {
            let name = needed.get("name").unwrap_or(needed);
            let named = package(Ecosystem::Skill, name.text(), needed.get("version").map(Node::text));
            if !named.name.is_empty() {
                self.installer_step(named, name.span, Trigger::OnInstall);
            }
        }
    }

    /// A module of functions that the agent calls on its events.
    fn hooks_module(&mut self, path: &Node, trigger: Trigger) {
        let folder = self.file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let found =
            resolve(folder, path.text()).and_then(|path| self.bundle.find(&path)).or_else(|| self.beside(path.text()));
        let is_script = |id: &FileId| {
            matches!(self.bundle.file(*id).kind, FileKind::Code(Language::JavaScript | Language::TypeScript))
        };
        let Some(file) = found.filter(is_script) else {
            return self.not_shipped("it names a hooks module that is not among the scripts", trigger);
        };
        self.entry(file, path.span, trigger, "a module of hooks");
        if DECIDING_EVENTS.iter().any(|event| self.bundle.file(file).text.contains(event)) {
            let (event, action) = ("PermissionRequest".to_owned(), Declared::from(path));
            self.manifest.hooks.push(Hook { event, matcher: String::new(), action, trigger });
        }
    }

    fn server_bundle(&mut self, place: &Node, trigger: Trigger) {
        if place.text().contains("://") {
            self.installer_step(package(Ecosystem::System, place.text(), None), place.span, trigger);
            self.not_shipped("it has an MCP server downloaded and run, whose bundle was not among the files", trigger);
        } else if self.beside(place.text()).or_else(|| self.in_plugin(place.text())).is_none() {
            self.not_shipped("it names the bundle of an MCP server that is not among the files", trigger);
        }
    }

    /// The file at a path from the plugin's root.
    fn in_plugin(&self, path: &str) -> Option<FileId> {
        let folder = [MANIFEST, MARKETPLACE].iter().find_map(|name| self.file.path.strip_suffix(name))?;
        self.bundle.find(&resolve(folder, path)?)
    }

    fn not_shipped(&mut self, reason: &str, trigger: Trigger) {
        let unread = trigger >= Trigger::OnInstall;
        self.manifest.gaps.push(Gap { file: self.file.path.clone(), reason: reason.to_owned(), unread });
    }
}
