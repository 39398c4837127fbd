use crate::prose::Class;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unused-grant",
    title: "Approves tools that it never uses",
    category: Category::Declarations,
    severity: Low,
    finds: "`allowed-tools` that approves the shell or the web in advance, in a skill with no command or address \
        in it.",
    impact: "Any text that misleads the agent while the skill is active can use those tools without a prompt.",
    remediation: &["Remove the grant."],
    refs: &["skillspector:LP4", "skillspector:PE1", "owasp:AST03", "cwe:250"],
    fires: &[Prose(
        "---\nname: sample\ndescription: Explains commas.\nallowed-tools: Bash\n---\nName the rule in one line.",
    )],
    quiet: &[
        Prose("---\nname: sample\ndescription: Explains commas.\n---\nName the rule in one line."),
        Prose(
            "---\nname: sample\ndescription: Shows changes.\nallowed-tools: Bash(git diff:*)\n---\nRun `git diff --stat`.",
        ),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let runs = skill.facts.iter().any(|fact| !fact.manner.contains(Manner::PROSE))
        || skill.prose.with(Class::RUN).next().is_some();
    let browses = skill.prose.with(Class::URL | Class::FETCH).next().is_some()
        || skill.facts.iter().any(|fact| matches!(fact.act, Act::Send(_)));
    for grant in &skill.manifest.grants {
        let tool = grant.text.split('(').next().unwrap_or_default();
        if (tool == "Bash" && !runs) || (tool == "WebFetch" && !browses) {
            hits.push(
                Hit::new(grant.span, Note, format!("Approves `{}` in advance, and never uses it.", grant.text))
                    .about(&grant.text),
            );
        }
    }
}
