use crate::manifest::workload::privileges;
use crate::rules::code::evidence::commands;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "privileged-workload",
    title: "Ships a container that can take over its host",
    category: Category::Privilege,
    severity: Medium,
    finds: "Compose, dev container and Kubernetes files with a privileged container, the host's processes, \
        administrative capabilities, or a mount of the host's root or container socket. A file that nothing names is a note.",
    impact: "Whatever runs in the container is in effect root on the host.",
    remediation: &["Drop the privilege, and mount only the folders that the container needs."],
    refs: &["skillspector:TM4", "skillspector:PE4", "skillspector:PE5", "aig:T05", "owasp:AST06", "cwe:250"],
    fires: &[
        File("compose.yaml", "services:\n  tides:\n    build: .\n    privileged: true"),
        File("compose.yaml", "services:\n  tides:\n    volumes: ['/var/run/docker.sock:/var/run/docker.sock']"),
        File("pod.yaml", "apiVersion: v1\nkind: Pod\nspec:\n  volumes:\n    - hostPath: {path: /}"),
    ],
    quiet: &[
        File("compose.yaml", "services:\n  tides:\n    build: .\n    volumes: ['./data:/data']"),
        File(
            "pod.yaml",
            "apiVersion: v1\nspec:\n  securityContext:\n    privileged: false\n    capabilities: {drop: [ALL]}",
        ),
        File("users.yaml", "admin:\n  privileged: true"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let starts_compose = commands(skill)
        .any(|command| command.has(&["up"]) && (command.has(&["compose"]) || command.program.ends_with("compose")));
    for document in &skill.manifest.documents {
        let path = &skill.bundle.file(document.file).path;
        if document.root.select("services|apiVersion").is_empty() && !path.ends_with("devcontainer.json") {
            continue;
        }
        // `docker compose up` finds its file without being told.
        let reach = if starts_compose && path.contains("compose") { Trigger::Instructed } else { document.trigger };
        for (privilege, span) in privileges(&document.root) {
            hits.push(Hit::new(span, Weakness, format!("Gives a container {privilege}.")).reached(reach));
        }
    }
}
