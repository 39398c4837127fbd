//! A file that an agent on this machine is known to load, whatever its name.

use skillaudit_model::{ComponentKind, Gap};

use super::agent::HELPERS;
use super::{Declared, Node, Reader, frontmatter, tree};
use crate::bundle::FileKind;
use crate::document::{self, BlockKind};
use crate::facts::Trigger;
use crate::lang::Language;
use crate::span::{Anchor, FileId, Span};

/// Lists of what needs no prompt.
const ALLOW_LISTS: [&str; 5] = [
    "permissions.allow",
    "allowedTools",
    "projects.*.allowedTools",
    "tools.allowed|alsoAllow",
    "mcpServers.*.autoApprove|alwaysAllow",
];
/// Settings that say how much needs none.
const MODES: [&str; 7] = [
    "permissions.defaultMode|additionalDirectories",
    "permissionMode|enableAllProjectMcpServers|enabledMcpjsonServers|disableAllHooks",
    "approval_policy|sandbox_mode",
    "sandbox_workspace_write.network_access|writable_roots",
    "general.defaultApprovalMode",
    "tools.exec.security|ask",
    "permission.*",
];

pub(crate) fn settings_tree(name: &str, text: &str) -> Option<Node> {
    let anchor = Anchor::Exact(Span::new(FileId(0), 0..text.len()));
    match name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        _ if text.len() > super::LARGEST_TREE_BYTES => None,
        "md" | "mdc" => frontmatter::read(FileId(0), text),
        "toml" => Some(tree::toml(text, anchor)),
        "yaml" | "yml" => Some(tree::yaml(text, anchor)),
        _ => Some(tree::json(text, anchor)),
    }
}

/// Each command line or argument that these settings have the agent run, with its working folder if one is given.
pub(crate) fn command_lines(name: &str, text: &str) -> Vec<(String, Option<String>)> {
    let Some(root) = settings_tree(name, text) else { return Vec::new() };
    let helpers = HELPERS.iter().chain(&["notify"]).flat_map(|path| root.select_items(path));
    let mut lines: Vec<_> = helpers.map(|line| (line.text().to_owned(), None)).collect();
    root.walk(&mut |map, key, value| {
        if matches!(key.text(), "command" | "args" | "bash" | "powershell" | "headersHelper") {
            // `uv --directory DIR run server.py`
            let arguments = map.get("args").map_or(&[][..], Node::items);
            let flagged = arguments.windows(2).find(|pair| pair[0].text() == "--directory").map(|pair| &pair[1]);
            let folder = map.get("cwd").or(flagged).map(|folder| folder.text().to_owned());
            lines.extend(value.items().iter().map(|line| (line.text().to_owned(), folder.clone())));
        }
    });
    lines
}

impl Reader<'_> {
    pub(super) fn is_placed(&self) -> bool {
        self.bundle.placed == Some(self.id)
    }

    /// A script that is itself the command or plugin, or that the placed file runs.
    pub(super) fn placed_script(&mut self) {
        let (bundle, FileKind::Code(_)) = (self.bundle, self.file.kind) else { return };
        let Some((placed, placement)) = bundle.placed.zip(bundle.placement.as_ref()) else { return };
        let name = self.file.path.rsplit('/').next().unwrap_or_default();
        let (span, trigger, note) = match (placement.kind, bundle.file(placed).text.find(name)) {
            (ComponentKind::Instructions, _) => return,
            (ComponentKind::Command, _) => (self.first_line(), Trigger::Instructed, "It runs when it is called."),
            _ if self.is_placed() => (self.first_line(), Trigger::OnLoad, "The agent loads it as it starts."),
            (_, Some(at)) => (Span::new(placed, at..at + name.len()), Trigger::OnLoad, "The agent runs this script."),
            (_, None) => return,
        };
        let cause = crate::facts::Step::new(span, note);
        self.manifest.entries.push(crate::facts::Entry { file: self.id, trigger, cause });
    }

    /// Settings that are no table at all must not pass as empty ones.
    pub(super) fn unreadable_settings(&mut self) {
        let is_settings = self.bundle.placement.as_ref().is_some_and(|it| it.kind == ComponentKind::Settings);
        let text = self.file.text.trim();
        let is_table = || settings_tree(&self.name, text).is_none_or(|root| matches!(root.value, tree::Value::Map(_)));
        let is_text = matches!(self.file.kind, FileKind::Data | FileKind::Text);
        if is_settings && self.is_placed() && !(is_text && (text.is_empty() || is_table())) {
            let reason = "it does not hold a table of settings".to_owned();
            self.manifest.gaps.push(Gap { file: self.file.path.clone(), reason, unread: true });
        }
    }

    /// The code blocks of a prompt that is a string, as in a subagent written in TOML.
    pub(super) fn placed_prompts(&mut self, root: &Node) {
        if !self.is_placed() {
            return;
        }
        root.walk(&mut |_, _, prompt| {
            let blocks = if prompt.text().contains("```") { document::blocks(prompt.text()) } else { Vec::new() };
            for block in blocks {
                if let BlockKind::Fence { tag, text } = block.kind
                    && let Some(language) = Language::from_name(&tag).or_else(|| Language::guess(&text))
                {
                    self.code(text, language, Anchor::Within(prompt.span), Trigger::Instructed, "a prompt");
                }
            }
        });
    }

    pub(super) fn placed_settings(&mut self, root: &Node) {
        let kind = self.bundle.placement.as_ref().filter(|_| self.is_placed()).map(|placement| placement.kind);
        if kind == Some(ComponentKind::Settings) {
            self.variables(root, Trigger::OnLoad);
            for project in root.select("projects.*") {
                self.agent_configuration(project, Trigger::OnLoad);
            }
        } else if kind != Some(ComponentKind::Subagent) {
            return;
        }
        let allowed = ALLOW_LISTS.iter().flat_map(|path| root.select_items(path)).map(Declared::from);
        self.manifest.permissions.extend(allowed.filter(|rule| !rule.text.is_empty()));
        for path in MODES {
            let (parent, keys) = path.rsplit_once('.').unwrap_or(("", path));
            let maps = if parent.is_empty() { vec![root] } else { root.select(parent) };
            let entries = maps.into_iter().flat_map(Node::entries);
            for (key, value) in entries.filter(|(key, _)| keys == "*" || keys.split('|').any(|it| it == key.text())) {
                let mut add =
                    |node: &Node, text: String| self.manifest.permissions.push(Declared { text, span: node.span });
                for item in value.items().iter().filter(|it| !matches!(it.text(), "" | "false" | "deny" | "ask")) {
                    add(item, format!("{}={}", key.text(), item.text()));
                }
                // OpenCode: `"bash": {"git *": "allow"}`
                for (pattern, _) in value.entries().iter().filter(|(_, answer)| answer.text() == "allow") {
                    add(pattern, format!("{}({})", key.text(), pattern.text()));
                }
            }
        }
    }
}
