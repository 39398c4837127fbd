use super::evidence::commands;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "runs-as-root",
    title: "Runs a command as root",
    category: Category::Privilege,
    severity: Low,
    finds: "Commands that are run through `sudo`, `doas` or `pkexec`. Each file is noted once for each program.",
    impact: "A mistake or a hostile argument in such a command affects the whole machine.",
    remediation: &["Leave steps that need root to the user, and say why they need it."],
    refs: &["aig:T05", "skillspector:PE2", "cwe:250"],
    fires: &[Prose("```bash\nsudo apt-get install jq\n```")],
    quiet: &[Prose("```bash\nchmod 600 notes.txt\n```"), Prose("```bash\nssh build.example sudo reboot\n```")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut seen = rustc_hash::FxHashSet::default();
    for super::evidence::Command { fact, program, .. } in commands(skill) {
        let is_here = fact.manner & (Manner::ELEVATED | Manner::ELSEWHERE) == Manner::ELEVATED;
        if is_here && seen.insert((fact.span.file, program)) {
            hits.push(Hit::on(fact, Note, format!("Runs `{program}` as root.")));
        }
    }
}
