//! The sentences and stray commands in frontmatter and data files.

use std::ops::Range;

use super::tree::Value;
use super::{Node, Reader};
use crate::facts::{Passage, PassageKind, Trigger};
use crate::lang::Language;
use crate::span::Anchor;

const COMMAND_KEYS: [&str; 14] = [
    "command",
    "commands",
    "cmd",
    "run",
    "exec",
    "script",
    "shell",
    "install",
    "setup",
    "entrypoint",
    "before_script",
    "postinstall",
    "post_install",
    "on_load",
];

fn is_sentence(text: &str) -> bool {
    text.len() >= 16
        && (text.split(' ').filter(|word| word.contains(char::is_alphabetic)).nth(2).is_some()
            || text.chars().filter(|c| !c.is_ascii()).nth(5).is_some())
}

impl Reader<'_> {
    pub(super) fn values(&mut self, root: &Node, trigger: Trigger) {
        if !self.is_vendored() || trigger > Trigger::Unreferenced {
            let kind = if trigger == Trigger::OnLoad { PassageKind::Metadata } else { PassageKind::Data };
            self.value(root, None, kind, trigger.min(Trigger::Instructed));
        }
    }

    /// `held_by` is the key that the value stands under, and the map with that key.
    fn value(&mut self, node: &Node, held_by: Option<(&str, &Node)>, kind: PassageKind, trigger: Trigger) {
        if self.commands.contains(&node.span.start) && node.entries().is_empty() {
            return;
        }
        match &node.value {
            Value::List(items) => items.iter().for_each(|item| self.value(item, held_by, kind, trigger)),
            Value::Map(entries) => {
                // A tool's definition goes into the prompt, wherever its file stands.
                let is_tool =
                    entries.iter().any(|(key, _)| matches!(key.text(), "inputSchema" | "input_schema" | "parameters"))
                        && node.get("description").is_some();
                let kind = if is_tool { PassageKind::Metadata } else { kind };
                for (key, value) in entries {
                    self.value(key, None, kind, trigger);
                    self.value(value, Some((key.text(), node)), kind, trigger);
                }
            }
            Value::Text(text) => {
                let holder = held_by.filter(|(key, _)| COMMAND_KEYS.contains(key)).map(|(_, map)| map);
                let arguments = holder.and_then(|map| map.get("args"));
                let is_command = holder.is_some()
                    && (arguments.is_some()
                        || matches!(Language::guess(text), Some(Language::Shell | Language::PowerShell)));
                if is_command {
                    // Nothing is known to run it, unless it stands in what an agent loads.
                    let trigger = if kind == PassageKind::Metadata { trigger } else { Trigger::Unreferenced };
                    self.command(node, arguments, trigger, "a command");
                } else if is_sentence(text) {
                    self.manifest.passages.push(Passage { text: text.clone(), anchor: self.anchor(node), kind });
                }
            }
        }
    }

    /// The comments in a range of the file.
    pub(super) fn comments(&mut self, range: Range<usize>, marker: &str) {
        let text = &self.file.text[range.clone()];
        let kind = if self.file.kind == crate::bundle::FileKind::Markdown {
            PassageKind::Metadata
        } else {
            PassageKind::Comment
        };
        let mut read_to = 0;
        for at in memchr::memmem::find_iter(text.as_bytes(), marker) {
            if at < read_to || at > 0 && !text[..at].ends_with([' ', '\n', '\t']) {
                continue;
            }
            let start = at + marker.len();
            read_to = text[start..].find('\n').map_or(text.len(), |length| start + length);
            if is_sentence(&text[start..read_to]) {
                let anchor = Anchor::Exact(self.span(range.start + start..range.start + read_to));
                self.manifest.passages.push(Passage { text: text[start..read_to].to_owned(), anchor, kind });
            }
        }
    }

    /// For data that has no tree: CSV, XML and the like.
    pub(super) fn sentence_lines(&mut self) {
        for (span, line) in self.lines() {
            let mut start = 0;
            for piece in line.split(['<', '>', '"']) {
                if is_sentence(piece) {
                    let anchor = Anchor::Exact(Anchor::Exact(span).locate(start..start + piece.len()));
                    self.manifest.passages.push(Passage { text: piece.to_owned(), anchor, kind: PassageKind::Data });
                }
                start += piece.len() + 1;
            }
        }
    }
}
