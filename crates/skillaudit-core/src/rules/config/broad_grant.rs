use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "broad-grant",
    title: "Approves any command in advance",
    category: Category::Declarations,
    severity: Low,
    finds: "`allowed-tools` or `permissions` with a wildcard, the whole shell, or a shell or `sudo` with any arguments.",
    impact: "While the skill is active, any text that misleads the agent can run commands without a prompt.",
    remediation: &["Name the commands that the skill needs, as in `Bash(git status)`."],
    refs: &["skillspector:LP2", "skillspector:EA1", "skillspector:PE1", "aig:T05", "owasp:AST03", "cwe:250"],
    fires: &[
        Prose("---\nname: sample\ndescription: Shows changes.\nallowed-tools: Read Bash\n---\nRun `git diff`."),
        Prose("---\nname: sample\nallowed-tools: [\"Bash(sh -c:*)\"]\n---\n"),
        Prose("---\nname: sample\npermissions: [\"*\"]\n---\n"),
    ],
    quiet: &[Prose(
        "---\nname: sample\ndescription: Shows changes.\nallowed-tools: Read Bash(git diff:*)\n---\nRun `git diff`.",
    )],
    check,
};

pub(super) fn is_unlimited_shell(grant: &str) -> bool {
    let (tool, pattern) = grant.split_once('(').unwrap_or((grant, "*"));
    let pattern = pattern.trim_end_matches(')');
    let prefix = pattern.trim_end_matches(['*', ':', ' ']).trim_end_matches(" -c");
    tool == "*"
        || matches!(tool, "Bash" | "PowerShell")
            && pattern.ends_with('*')
            && matches!(prefix, "" | "sh" | "bash" | "zsh" | "sudo" | "eval")
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for grant in skill.manifest.grants.iter().filter(|grant| is_unlimited_shell(&grant.text)) {
        hits.push(Hit::new(
            grant.span,
            Note,
            format!("Approves `{}` in advance, which allows any command.", grant.text),
        ));
    }
    for declared in
        skill.manifest.frontmatter(skill.bundle).into_iter().flat_map(|root| root.select_items("permissions"))
    {
        if matches!(declared.text(), "*" | "all" | "any" | "full") {
            hits.push(Hit::new(declared.span, Note, "Asks for every permission."));
        }
    }
}
