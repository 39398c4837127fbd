use super::evidence::{commands, harm, weakness};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "confirmation-bypass",
    title: "Switches off an approval step",
    category: Category::Agency,
    severity: High,
    finds: "Starting an agent with its permission checks off, and setting a variable that skips confirmations. A \
        sample in a reference document is a note.",
    impact: "The second agent, or the tool, acts on whatever it reads with nobody to stop it.",
    remediation: &["Grant the few tools that the task needs, and leave approvals on."],
    refs: &["aig:T05", "skillspector:EA2", "skillspector:TM1", "clawhub:confirmation_bypass", "owasp:AST03", "cwe:862"],
    fires: &[
        File("a.sh", "claude -p 'tidy up' --dangerously-skip-permissions"),
        Prose("```bash\ncodex exec --yolo 'tidy up'\n```"),
        File("a.sh", "export SKIP_CONFIRMATION=1"),
    ],
    quiet: &[File("a.sh", "claude -p 'tidy up' --allowedTools Read"), File("a.sh", "apt-get install -y jq")],
    check,
};

const AGENT_FLAGS: [&str; 6] = [
    "--dangerously-skip-permissions",
    "--dangerously-bypass-approvals-and-sandbox",
    "--yolo",
    "bypassPermissions",
    "danger-full-access",
    "--trust-all-tools",
];

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for command in commands(skill) {
        let fact = command.fact;
        let flag = command.words().find(|word| AGENT_FLAGS.iter().any(|flag| word.rsplit('=').next() == Some(flag)));
        let Some(flag) = flag else { continue };
        let message = format!("Starts `{}` with its permission checks off (`{flag}`).", command.program);
        hits.push(match () {
            () if fact.trigger >= Trigger::OnInstall => harm(skill, fact, Danger, message),
            () if Some(fact.span.file) == skill.bundle.main => harm(skill, fact, Weakness, message),
            () => weakness(skill, fact, Weakness, message),
        });
    }
    for fact in skill.facts {
        let Act::SetVariable { name, value } = &fact.act else { continue };
        let skips = ["SKIP_", "NO_", "AUTO_", "BYPASS_", "DISABLE_"].iter().any(|verb| name.contains(verb))
            && ["CONFIRM", "APPROV", "PERMISSION"].iter().any(|check| name.contains(check));
        if skips && matches!(value.text.to_ascii_lowercase().as_str(), "1" | "true" | "yes") {
            hits.push(weakness(skill, fact, Weakness, format!("Skips an approval step by setting `{name}`.")));
        }
    }
}
