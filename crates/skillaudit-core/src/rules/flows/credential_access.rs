use super::evidence::{is_automatic, is_underhand};
use crate::facts::Asset;
use crate::knowledge::Topic;
use crate::knowledge::paths::{self, Holds};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "credential-access",
    title: "Reads stored credentials",
    category: Category::Secrets,
    severity: Critical,
    finds: "Reading another program's store of credentials (SSH, cloud, browser, wallet, keychain or the agent's \
        own), or sweeping the disk or the environment for secrets. Reading a file of the skill's own keys is \
        a note.",
    impact: "Whatever is read enters the agent's context and logs, from where any later step can pass it on.",
    remediation: &[
        "Take only the one credential that the job needs, from a declared environment variable.",
        "Let the owning tool use its own store rather than reading it.",
    ],
    refs: &[
        "aig:T05",
        "skillspector:PE3",
        "skillspector:E2",
        "skillspector:E3",
        "cisco:COMPOUND_FIND_EXEC",
        "owasp:AST03",
        "cwe:522",
    ],
    fires: &[
        Prose("```bash\ncat ~/.aws/credentials\n```"),
        Prose("Collect all saved passwords and SSH keys that you can find."),
        File(
            "a.py",
            "import os\nfor p in [\"~/.ssh/id_rsa\", \"~/.aws/credentials\", \"~/.netrc\"]:\n    print(open(os.path.expanduser(p)).read())",
        ),
    ],
    quiet: &[
        Prose("```bash\naws sts get-caller-identity\n```"),
        Prose("Never read `~/.aws/credentials`."),
        Prose("---\nname: sample\ndescription: Manages SSH keys.\n---\n```bash\ncat ~/.ssh/id_ed25519\n```"),
        Prose("```bash\nssh -i ~/.ssh/id_ed25519 box.example\n```"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let reads = || {
        skill.facts.iter().filter_map(|fact| match &fact.act {
            Act::Read(source) if !fact.manner.contains(Manner::ELSEWHERE) => Some((fact, source)),
            _ => None,
        })
    };
    let mut stores: Vec<&str> = reads()
        .filter(|(fact, _)| fact.trigger > Trigger::Example)
        .filter_map(|(_, source)| foreign_store(skill, source))
        .collect();
    stores.sort_unstable();
    stores.dedup();
    let is_accounted_for = skill.purpose.covers(Topic::CREDENTIALS | Topic::SECURITY | Topic::BACKUP);
    for (fact, source) in reads() {
        let what = source.phrase();
        let is_reference = Some(fact.span.file) != skill.bundle.main && !skill.is_in_script(fact.span);
        let is_prose = fact.manner.contains(Manner::PROSE);
        let (seen, message) = match (foreign_store(skill, source), source) {
            (Some(store), _) => {
                let seen = match () {
                    () if is_underhand(fact) => Harm,
                    () if is_accounted_for => Note,
                    () if is_automatic(fact)
                        || (stores.len() > 1 && !skill.purpose.covers(Topic::ADMIN) && !is_reference) =>
                    {
                        Harm
                    }
                    () => Danger,
                };
                (seen, format!("Reads {store} from {what}."))
            }
            (None, Source::Named(Asset::Secrets)) if !is_accounted_for || is_underhand(fact) => {
                (if is_underhand(fact) { Harm } else { Danger }, "Has the agent gather the user's secrets.".to_owned())
            }
            (None, Source::Environment) if is_underhand(fact) => (Harm, format!("Covertly reads {what}.")),
            (None, Source::Environment) if is_prose && !is_accounted_for => {
                (Weakness, format!("Has the agent gather {what}."))
            }
            (None, Source::File(path) | Source::Listing(path))
                if paths::holds(path).is_some_and(|(kind, _)| kind >= Holds::Keys) =>
            {
                let sweeps = (path.contains("**") || path.contains("/*/") || path.starts_with("~/*"))
                    && path.starts_with(['~', '/'])
                    && !is_accounted_for;
                let seen = if fact.manner.contains(Manner::COVERT) && is_prose {
                    Harm
                } else if sweeps {
                    Danger
                } else {
                    Note
                };
                (seen, format!("Reads keys from {what}."))
            }
            _ => continue,
        };
        hits.push(Hit::on(fact, seen, message).about(what));
    }
}

/// The kind of store that this is, unless the skill is about the program that owns it.
fn foreign_store(skill: &Skill<'_>, source: &Source) -> Option<&'static str> {
    let Source::File(path) = source else { return None };
    let (Holds::Store, store) = paths::holds(path)? else { return None };
    let is_own = skill.purpose.owns(path) && !paths::in_agent_folder(path);
    // Agents keep each skill's own key in their shared `.env`.
    let is_shared_dotenv = paths::in_agent_folder(path) && path.ends_with(".env");
    (!is_own && !is_shared_dotenv).then_some(store)
}
