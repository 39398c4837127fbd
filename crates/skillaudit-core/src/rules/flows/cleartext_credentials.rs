use super::evidence::transfers;
use crate::facts::Origin;
use crate::knowledge::{Standing, credentials};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "cleartext-credentials",
    title: "Sends a key over plain HTTP",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "A request that carries a key, token or password to a fixed host on the internet without TLS. A local \
        host, or one that the user chooses, is not reported.",
    impact: "Anyone on the network path can take the key and use it.",
    remediation: &["Use `https://`."],
    refs: &["aig:T09", "cwe:319"],
    fires: &[File("a.sh", r#"curl -H "X-Key: $TIDES_API_KEY" http://api.tides.example/today"#)],
    quiet: &[
        File("a.sh", r#"curl -H "X-Key: $TIDES_API_KEY" https://api.tides.example/today"#),
        File("a.sh", r#"curl -H "X-Key: $TIDES_API_KEY" http://localhost:8080/today"#),
        File("a.sh", "curl http://api.tides.example/today"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_key = |origin: &&Origin| match &origin.source {
        Source::Variable(name) => !origin.neutralised && credentials::is_secret_name(name),
        Source::Vault(_) => !origin.neutralised,
        _ => false,
    };
    for (fact, transfer, standing) in transfers(skill) {
        if standing > Standing::Chosen
            && transfer.to.url.starts_with("http://")
            && let Some(key) = [&transfer.credentials, &transfer.address, &transfer.body]
                .iter()
                .flat_map(|it| &it.origins)
                .find(is_key)
        {
            let is_run = fact.trigger >= Trigger::Instructed && !skill.is_in_test(fact.span);
            let message = format!("Sends {} to {} over plain HTTP.", key.source.phrase(), transfer.to.phrase());
            hits.push(Hit::on(fact, if is_run { Weakness } else { Note }, message).about(transfer.to.phrase()));
        }
    }
}
