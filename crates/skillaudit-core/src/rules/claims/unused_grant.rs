use rustc_hash::FxHashSet;

use crate::prose::Class;
use crate::rules::prelude::*;
use crate::span::Span;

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
    if skill.manifest.grants.is_empty() {
        return;
    }
    let skills_with = |is_use: fn(&Fact) -> bool, words| -> FxHashSet<Span> {
        let acts = skill.facts.iter().filter(|fact| is_use(fact)).map(|fact| fact.span);
        acts.chain(skill.prose.with(words).map(|spot| spot.span)).map(|span| skill.description_at(span)).collect()
    };
    let running = skills_with(|fact| !fact.manner.contains(Manner::PROSE), Class::RUN);
    let browsing = skills_with(|fact| matches!(fact.act, Act::Send(_)), Class::URL | Class::FETCH);
    for grant in &skill.manifest.grants {
        let users = match grant.text.split('(').next() {
            Some("Bash") => &running,
            Some("WebFetch") => &browsing,
            _ => continue,
        };
        let granter = skill.description_at(grant.span);
        if !users.contains(&granter) && (granter != skill.description_span() || users.is_empty()) {
            let message = format!("Approves `{}` in advance, and never uses it.", grant.text);
            hits.push(Hit::new(grant.span, Note, message).about(&grant.text));
        }
    }
}
