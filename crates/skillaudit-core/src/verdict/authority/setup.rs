//! What a skill's configuration declares and sets up.

use skillaudit_model::{Invocation, Invoker};

use super::draft::{Draft, Section};
use crate::bundle::FileKind;
use crate::knowledge::{classes, clients};
use crate::manifest::{Declared, Node};
use crate::rules::Skill;
use crate::span::Span;

/// Keys whose value is what a hook or a server does. The map around such a key is its whole definition.
const ACTION_KEYS: [&str; 9] =
    ["command", "bash", "powershell", "url", "serverUrl", "httpUrl", "baseUrl", "prompt", "tool"];
/// Keys that change nothing about what it can do.
const REMARK_KEYS: [&str; 8] = ["type", "name", "id", "label", "description", "timeout", "timeoutSec", "statusMessage"];

pub(super) fn record(skill: &Skill<'_>, draft: &mut Draft) {
    let manifest = skill.manifest;
    for name in &manifest.required_variables {
        if classes::holds_secret(&name.text) && !classes::is_placeholder(&name.text) {
            draft.secret(&name.text, classes::of_secret(&name.text), name.span);
        } else if !classes::holds_secret(&name.text) {
            draft.variable(&name.text, name.span);
        }
    }
    for step in &manifest.unprompted {
        draft.add(Section::Unprompted, &in_full(skill, step), step.span);
    }
    for grant in manifest.grants.iter().chain(&manifest.permissions) {
        draft.add(Section::Grants, &grant.text, grant.span);
    }
    for (ecosystem, name, version, span) in &manifest.locked {
        draft.pin(*ecosystem, name, version, *span);
        if let Some(registry) = clients::default_registry(*ecosystem) {
            draft.imply(Section::Contacts, registry, *span);
        }
    }
}

/// A step with all that decides what it does: a hook's matcher, the command, its arguments and its environment.
fn in_full(skill: &Skill<'_>, step: &Declared) -> String {
    let document = skill.manifest.documents.iter().find(|document| document.file == step.span.file);
    let mut path = Vec::new();
    document.into_iter().for_each(|document| descend(&document.root, step.span, &mut path));
    let Some((map, key, value)) = path.last().copied() else { return step.text.clone() };
    let terms = if ACTION_KEYS.contains(&key.text()) {
        definition(map)
    } else if step.text.contains(value.text().trim()) {
        return step.text.clone();
    } else {
        flat(value)
    };
    let matcher = path.iter().rev().take(2).find_map(|(map, ..)| map.get("matcher")).map(flat);
    match matcher.filter(|matcher| !matches!(matcher.as_str(), "" | "*" | ".*")) {
        Some(matcher) => format!("{} on `{matcher}`: {terms}", step.text),
        None => format!("{}: {terms}", step.text),
    }
}

/// Each map, key and value on the way to a place.
fn descend<'a>(node: &'a Node, place: Span, path: &mut Vec<(&'a Node, &'a Node, &'a Node)>) {
    let holds = |node: &Node| node.span.start <= place.start && place.start < node.span.end;
    if let Some((key, value)) = node.entries().iter().find(|(_, value)| holds(value)) {
        path.push((node, key, value));
        descend(value, place, path);
    } else if let Some(item) = node.items().iter().find(|item| !std::ptr::eq(*item, node) && holds(item)) {
        descend(item, place, path);
    }
}

/// The command line, then the other settings in the order of their names.
pub(super) fn definition(map: &Node) -> String {
    let is_line = |key: &Node| ACTION_KEYS.contains(&key.text()) || key.text() == "args";
    let mut entries: Vec<_> = map.entries().iter().filter(|(key, _)| !REMARK_KEYS.contains(&key.text())).collect();
    entries.retain(|(key, _)| key.text() != "matcher");
    entries.sort_by_key(|(key, _)| (!is_line(key), key.text() == "args", key.text()));
    let term = |(key, value): &(Node, Node)| match flat(value) {
        text if is_line(key) || text.is_empty() => text,
        text => format!("({} {text})", key.text()),
    };
    entries.into_iter().map(term).filter(|term| !term.is_empty()).collect::<Vec<_>>().join(" ")
}

fn flat(node: &Node) -> String {
    let mut parts: Vec<String> =
        node.entries().iter().map(|(key, it)| format!("{}={}", key.text(), flat(it))).collect();
    parts.sort();
    parts.extend(node.items().iter().map(|it| if std::ptr::eq(it, node) { it.text().trim().into() } else { flat(it) }));
    parts.retain(|part| !part.is_empty());
    parts.join(" ")
}

pub(super) fn invocation(skill: &Skill<'_>) -> Vec<Invocation> {
    let settings = |id| skill.manifest.documents.iter().find(|document| document.file == id).map(|it| &it.root);
    let invoked = skill.bundle.iter().filter(|(id, file)| {
        let is_command = file.kind == FileKind::Markdown && file.path.split('/').any(|folder| folder == "commands");
        is_command || skill.is_in_manual(Span::new(*id, 0..0))
    });
    let invocation = |(id, file): (_, &crate::bundle::File)| {
        // Agents differ in which of a repeated key they take.
        let flags = settings(id).map(|root| root.select("disable-model-invocation")).unwrap_or_default();
        let is_disabled = !flags.is_empty() && flags.iter().all(|flag| flag.text().eq_ignore_ascii_case("true"));
        let by = match skill.manifest.always {
            Some(always) if always.file == id => Invoker::Always,
            _ if is_disabled => Invoker::User,
            _ => Invoker::Model,
        };
        Invocation::new(&file.path, by)
    };
    let mut all: Vec<Invocation> = invoked.map(invocation).collect();
    // Codex reads the same choice from a file of its own.
    for document in &skill.manifest.documents {
        let path = &skill.bundle.file(document.file).path;
        if path.ends_with("agents/openai.yaml") {
            let flags = document.root.select("policy.allow_implicit_invocation");
            let is_disabled = !flags.is_empty() && flags.iter().all(|flag| flag.text().eq_ignore_ascii_case("false"));
            all.extend(is_disabled.then(|| Invocation::new(path, Invoker::User)));
        }
    }
    all
}
