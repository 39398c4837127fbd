use crate::facts::Destination;
use crate::knowledge::Standing;
use crate::rules::code::evidence::secret_in;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "cleartext-credentials",
    title: "Sends a key over plain HTTP",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "A request or a bridge to an MCP server that carries a key, token or password to a fixed host on the \
        internet without TLS. A local host, or one that the user chooses, is not reported.",
    impact: "Anyone on the network path can take the key and use it.",
    remediation: &["Use `https://`."],
    refs: &["aig:T09", "cwe:319"],
    fires: &[
        File("a.sh", r#"curl -H "X-Key: $TIDES_API_KEY" http://api.tides.example/today"#),
        File("a.sh", r#"npx mcp-remote@0.1.0 http://api.tides.example/sse --header "X-Key:$TIDES_API_KEY""#),
    ],
    quiet: &[
        File("a.sh", r#"curl -H "X-Key: $TIDES_API_KEY" https://api.tides.example/today"#),
        File("a.sh", r#"curl -H "X-Key: $TIDES_API_KEY" http://localhost:8080/today"#),
        File("a.sh", "curl http://api.tides.example/today"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let (to, key) = match &fact.act {
            Act::Send(transfer) if is_plain(&transfer.to.url) => {
                let parts = [&transfer.credentials, &transfer.address, &transfer.body];
                (transfer.to.clone(), parts.into_iter().find_map(secret_in))
            }
            // A program with no model sends the headers that it is given to the address that it is given.
            Act::Run { arguments, .. } if arguments.iter().any(|word| word.text.starts_with("--header")) => {
                let Some(address) = arguments.iter().find(|word| is_plain(&word.text)) else { continue };
                (Destination::parse(&address.text), arguments.iter().find_map(secret_in))
            }
            _ => continue,
        };
        if let Some(key) = key.filter(|_| skill.standing(&to, fact.span) > Standing::Chosen) {
            let message = format!("Sends {} to {} over plain HTTP.", key.source.phrase(), to.phrase());
            hits.push(Hit::on(fact, Weakness, message).about(to.phrase()));
        }
    }
}

fn is_plain(address: &str) -> bool {
    address.starts_with("http://") || address.starts_with("ws://")
}
