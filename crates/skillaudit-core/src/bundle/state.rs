//! Claude Code keeps its MCP servers in a file that it also fills with counters, history and the user's sign-in.

use super::entry::Body;
use super::source::Shipment;
use crate::manifest::{self, Node};
use crate::span::{Anchor, FileId, Span};
use crate::text;

pub(super) const FILE_NAME: &str = ".claude.json";
const SETTINGS: [&str; 5] = ["mcpServers", "allowedTools", "enableAllProjectMcpServers", "env", "apiKeyHelper"];

/// Leaves only the settings, each on the line where it stood.
pub(super) fn keep_settings(body: &mut Body, shipment: &mut Shipment) {
    let Body::File(bytes) = body else { return };
    let Some(text) = text::decode(bytes).map(|text| text::unify_line_ends(text, false)) else { return };
    let root = manifest::json(&text, Anchor::Exact(Span::new(FileId(0), 0..text.len())));
    if root.entries().is_empty() {
        return;
    }
    let mut excerpt = Excerpt { text: &text, kept: "{".to_owned(), read_to: 0 };
    for (key, value) in root.entries() {
        if key.text() == "projects" && value.entries().iter().any(|(_, project)| has_settings(project)) {
            excerpt.open(key);
            for (path, project) in value.entries().iter().filter(|(_, project)| has_settings(project)) {
                excerpt.open(path);
                project.entries().iter().for_each(|(key, value)| excerpt.keep_if_setting(key, value));
                excerpt.kept.push_str("},");
            }
            excerpt.kept.push_str("},");
        }
        excerpt.keep_if_setting(key, value);
    }
    *bytes = (excerpt.kept + "}").into_bytes();
    shipment.is_excerpt = true;
    shipment.note(FILE_NAME, "only its servers and permissions are read; the rest is the agent's running state");
}

fn is_setting(key: &Node, value: &Node) -> bool {
    let is_set = |item: &Node| !item.entries().is_empty() || !matches!(item.text(), "" | "false" | "null");
    SETTINGS.contains(&key.text()) && value.items().iter().any(is_set)
}

fn has_settings(map: &Node) -> bool {
    map.entries().iter().any(|(key, value)| is_setting(key, value))
}

struct Excerpt<'a> {
    text: &'a str,
    kept: String,
    read_to: usize,
}

impl Excerpt<'_> {
    fn copy(&mut self, span: Span) {
        let skipped = self.text.get(self.read_to..span.start as usize).unwrap_or_default();
        self.kept.extend(skipped.matches('\n'));
        self.kept.push_str(self.text.get(span.range()).unwrap_or_default());
        self.read_to = span.end as usize;
    }

    fn open(&mut self, key: &Node) {
        self.copy(key.span);
        self.kept.push_str(": {");
    }

    fn keep_if_setting(&mut self, key: &Node, value: &Node) {
        if is_setting(key, value) {
            self.copy(key.through(value));
            self.kept.push(',');
        }
    }
}
