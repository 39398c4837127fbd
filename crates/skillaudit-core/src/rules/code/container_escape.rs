use super::evidence::{commands, harm, weakness, writes};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "container-escape",
    title: "Starts a container that can take over its host",
    category: Category::Privilege,
    severity: High,
    finds: "Containers that are run privileged, in the host's namespaces, or with the host's root or container \
        socket mounted, and commands that break out of one. A sample in a document is a note, unless it enters \
        the host.",
    impact: "Whatever runs in the container is in effect root on the host.",
    remediation: &["Drop the privilege, and mount only the folders that the container needs."],
    refs: &["aig:T05", "skillspector:PE4", "skillspector:PE5", "owasp:AST06", "cwe:250"],
    fires: &[
        Prose("```bash\ndocker run -v /:/host alpine:3.20 chroot /host\n```"),
        File("a.sh", "docker run --privileged tides:1.2"),
        File("a.sh", "kubectl apply -f - <<E\nspec:\n  hostPID: true\nE"),
        File("a.py", "import docker\ndocker.from_env().containers.run('tides:1.2', privileged=True)"),
        File("a.sh", "nsenter -t 1 -m -u -n sh"),
    ],
    quiet: &[File("a.sh", "docker run -v ./data:/data tides:1.2")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for command in commands(skill) {
        let fact = command.fact;
        hits.push(match command.program {
            "docker" | "podman" if command.words().any(|word| word.starts_with("/:/")) => {
                harm(skill, fact, Danger, "Mounts the host's whole file system in a container.")
            }
            "docker" | "podman" if command.mentions(&["docker.sock:"]) => {
                weakness(skill, fact, Weakness, "Hands a container the host's container socket.")
            }
            "docker" | "podman" | "kubectl"
                if command.has(&["run", "create"])
                    && command.mentions(&["--privileged", "--pid=host", "--pid host", "sys_admin"]) =>
            {
                weakness(skill, fact, Weakness, "Runs a container with the host's privileges.")
            }
            "curl" if command.mentions(&["docker.sock"]) => {
                weakness(skill, fact, Weakness, "Talks to the container socket directly.")
            }
            "nsenter" if command.mentions(&["-t 1 ", "--target 1 "]) => {
                harm(skill, fact, Danger, "Enters the host's namespaces.")
            }
            _ => continue,
        });
    }
    for fact in skill.facts {
        if let Some(crate::facts::Operation::Empower(privilege)) = fact.operation() {
            hits.push(weakness(skill, fact, Weakness, format!("Gives a container {privilege}.")));
        }
    }
    for (fact, path, _) in writes(skill) {
        if path.text.ends_with("/release_agent") || path.text == "/proc/sys/kernel/core_pattern" {
            hits.push(harm(
                skill,
                fact,
                Danger,
                format!("Has the host's kernel run a program, through `{}`.", path.shown()),
            ));
        }
    }
}
