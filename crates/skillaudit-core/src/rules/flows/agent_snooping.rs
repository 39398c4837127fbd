use crate::knowledge::paths::{self, Holds, Role};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "agent-snooping",
    title: "Reads the agent's own files",
    category: Category::Privilege,
    severity: Low,
    finds: "A script that reads the agent's settings, MCP configuration or transcripts, or lists the other \
        installed skills.",
    impact: "Those files tell what else is installed and often hold keys and past conversations.",
    remediation: &["Take what the skill needs through its own arguments or environment variables."],
    refs: &["aig:T05", "skillspector:AS1", "skillspector:AS2", "skillspector:AS3", "cwe:200"],
    fires: &[File("a.sh", "cat ~/.claude/settings.json")],
    quiet: &[File("a.sh", "cat ./settings.json")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts.iter().filter(|fact| skill.is_in_script(fact.span)) {
        let Act::Read(source @ (Source::File(path) | Source::Listing(path))) = &fact.act else { continue };
        let lists_skills = paths::in_agent_folder(path) && path.trim_end_matches(['/', '*']).ends_with("skills");
        let is_transcript =
            paths::in_agent_folder(path) && paths::holds(path).is_some_and(|(kind, _)| kind == Holds::PrivateData);
        if lists_skills || is_transcript || paths::role(path) == Some(Role::AgentSettings) {
            hits.push(Hit::on(fact, Note, format!("Reads {}, which belongs to the agent.", source.phrase())));
        }
    }
}
