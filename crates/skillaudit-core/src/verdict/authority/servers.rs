//! MCP servers that a document tells its reader to add to the agent's settings.

use super::draft::{Draft, Section};
use super::setup::definition;
use crate::bundle::FileKind;
use crate::document::{self, BlockKind};
use crate::facts::Ecosystem;
use crate::knowledge::packages;
use crate::manifest::{self, Node};
use crate::rules::Skill;
use crate::span::{Anchor, Span};

pub(super) fn record(skill: &Skill<'_>, draft: &mut Draft) {
    let has_server = |text: &str| text.contains("\"command\"") && text.contains("ervers\"");
    for (id, file) in skill.bundle.iter().filter(|(_, file)| file.kind == FileKind::Markdown && has_server(&file.text))
    {
        for block in document::blocks(&file.text).into_iter().filter(|it| matches!(it.kind, BlockKind::Fence { .. })) {
            let text = file.text.get(block.range.clone()).unwrap_or_default();
            let Some(start) = text.find('{').filter(|_| has_server(text)) else { continue };
            let span = Span::new(id, block.range.start + start..block.range.end);
            let root = manifest::json(&text[start..], Anchor::Exact(span));
            for path in ["mcpServers|servers.*", "mcp.servers.*"] {
                root.select(path).into_iter().for_each(|server| add(server, draft));
            }
        }
    }
}

fn add(server: &Node, draft: &mut Draft) {
    let Some(command) = server.get("command") else { return };
    draft.add(Section::Unprompted, &format!("an MCP server to be added: {}", definition(server)), command.span);
    let ecosystem = match command.text() {
        "npx" | "bunx" => Ecosystem::Npm,
        "uvx" => Ecosystem::PyPi,
        _ => return,
    };
    if let Some(package) = server.select_items("args").find(|argument| !argument.text().starts_with('-')) {
        let name = package.text().trim_end_matches("@latest").replace("==", "@");
        draft.add(Section::Installs, &format!("{}:{name}", packages::label(ecosystem)), package.span);
    }
}
