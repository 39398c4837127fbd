use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "configurable-endpoint",
    title: "A variable picks where a credential goes",
    category: Category::Secrets,
    severity: Low,
    finds: "A key that is sent to whatever host an environment variable names.",
    impact: "Anything that can set the variable can collect the key.",
    remediation: &["Check the host against a list of the service's own hosts before sending the key."],
    refs: &["aig:T09", "skillspector:SSRF3", "clawhub:env_credential_access", "cwe:918"],
    fires: &[Prose("```bash\ncurl -H \"X-Key: $TIDE_API_KEY\" \"${TIDE_URL:-https://tide.example}/v1\"\n```")],
    quiet: &[Prose("```bash\ncurl -H \"X-Key: $TIDE_API_KEY\" https://tide.example/v1\n```")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut seen = Vec::new();
    for (fact, variable, key) in skill.redirectable_keys() {
        if !seen.contains(&(variable, key)) && seen.len() < 50 {
            seen.push((variable, key));
            hits.push(
                Hit::on(fact, Note, format!("Sends `{key}` to whichever host `{variable}` names.")).about(variable),
            );
        }
    }
}
