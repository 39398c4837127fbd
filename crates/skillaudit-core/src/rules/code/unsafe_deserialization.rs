use super::evidence::{harm, injectable, weakness};
use crate::facts::Partial;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unsafe-deserialization",
    title: "Loads data in a format that can run code",
    category: Category::InsecureCode,
    severity: Critical,
    finds: "`pickle`, `marshal`, unsafe YAML and their kin in Python, JavaScript, Ruby and PHP. Loading a local file \
        is a note, loading input or a download needs review, and loading a blob that the skill keeps encoded \
        blocks.",
    impact: "Crafted data runs code as it is loaded.",
    remediation: &[
        "Use JSON, `yaml.safe_load` or another format that holds only data.",
        "Load only files that this skill wrote, and check them against a digest.",
    ],
    refs: &[
        "aig:T09",
        "skillspector:AST10",
        "skillspector:DS1",
        "skillspector:DS2",
        "skillspector:DS3",
        "skillspector:DS4",
        "skillspector:TT6",
        "owasp:AST05",
        "cwe:502",
    ],
    fires: &[
        File("a.py", "import pickle, requests\npickle.loads(requests.get('https://tides.example/m').content)"),
        File("a.py", "import sys, yaml\nyaml.load(sys.stdin.read())"),
        File("a.php", "<?php\n$o = unserialize($_GET['o']);"),
    ],
    quiet: &[
        File("a.py", "import json, requests\njson.loads(requests.get('https://tides.example/m').text)"),
        File("a.py", "import sys, yaml\nyaml.load(sys.stdin.read(), Loader=yaml.SafeLoader)"),
        File("a.py", "import pickle\npickle.load(open('cache.pkl', 'rb'))"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Act::Deserialize { data, api } = &fact.act else { continue };
        let is_hidden = data.origins.iter().any(|origin| matches!(origin.source, Source::Decoded(_)));
        hits.push(match injectable(data) {
            _ if is_hidden => {
                harm(skill, fact, Harm, format!("Loads a blob that it keeps encoded with `{api}`, which runs code."))
                    .meant(Intent::Disguise)
            }
            Some((origin, phrase)) => {
                let message = format!("Loads {phrase} with `{api}`, which can run code.");
                let hit = match origin.source {
                    Source::Network(_) => harm(skill, fact, Danger, message),
                    Source::Input if !is_in_fixed_folder(data) => weakness(skill, fact, Weakness, message),
                    _ => Hit::on(fact, Note, message),
                };
                hit.step(origin.span, "Takes the data.")
            }
            None => Hit::on(fact, Note, format!("Loads stored data with `{api}`, which can run code.")),
        });
    }
}

/// Whether the input only picks among the files of a folder that the code names.
fn is_in_fixed_folder(data: &Value) -> bool {
    data.origins.iter().any(|origin| matches!(&origin.source, Source::File(path) if !path.starts_unknown()))
}
