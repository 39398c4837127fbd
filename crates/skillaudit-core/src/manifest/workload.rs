//! What Compose, dev container and Kubernetes documents grant a container.

use super::{Node, tree};
use crate::span::{Anchor, Span};

fn mounted(source: &str) -> Option<&'static str> {
    if ["docker.sock", "containerd.sock", "podman.sock"].iter().any(|socket| source.contains(socket)) {
        Some("the host's container socket")
    } else {
        (source.split(':').next() == Some("/")).then_some("the host's whole file system")
    }
}

fn privilege(key: &str, value: &Node) -> Option<&'static str> {
    match key {
        "privileged" if value.is_true() => Some("every privilege"),
        "hostPID" if value.is_true() => Some("the host's processes"),
        "pid" if value.text() == "host" => Some("the host's processes"),
        "runArgs" if value.text() == "--privileged" => Some("every privilege"),
        "cap_add" | "capAdd" | "add" if matches!(value.text(), "ALL" | "SYS_ADMIN" | "SYS_MODULE") => {
            Some("administrative capabilities")
        }
        "hostPath" => mounted(value.text_of("path")),
        "volumes" | "mounts" => mounted(value.get("source").unwrap_or(value).text()),
        _ => None,
    }
}

/// Each power over its host that a container is given, as a noun phrase, with its place.
pub(crate) fn privileges(root: &Node) -> Vec<(&'static str, Span)> {
    let mut found = Vec::new();
    root.walk(&mut |_, key, value| {
        found.extend(value.items().iter().filter_map(|item| Some((privilege(key.text(), item)?, item.span))));
    });
    found
}

/// YAML or JSON that a command is given.
pub(crate) struct Workload {
    pub(crate) privileges: Vec<(&'static str, Span)>,
    /// The words that each container runs.
    pub(crate) commands: Vec<Vec<String>>,
}

impl Workload {
    pub(crate) fn read(text: &str, anchor: Anchor) -> Self {
        let (root, mut commands) = (tree::yaml(text, anchor), Vec::new());
        root.walk(&mut |container, key, command| {
            if key.text() == "command" {
                let words = command.items().iter().chain(container.select_items("args"));
                commands.push(words.map(|word| word.text().to_owned()).collect());
            }
        });
        Self { privileges: privileges(&root), commands }
    }
}
