use crate::knowledge::packages;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "typosquat",
    title: "Installs a near miss of a popular package",
    category: Category::SupplyChain,
    severity: High,
    finds: "A package whose name is one slip of the keyboard away from a widely used one.",
    impact: "Such names are registered to run code on the machines of those who do not notice.",
    remediation: &["Correct the name, or show that this is the package that is meant."],
    refs: &["aig:T08", "skillspector:SC6", "owasp:AST02", "cwe:1357"],
    fires: &[Prose("```bash\npip install reqeusts==2.31.0\n```"), Prose("```bash\nnpm install lodahs\n```")],
    quiet: &[Prose("```bash\npip install requests==2.31.0\n```"), Prose("```bash\nnpm install preact\n```")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        if let Act::Install(package) = &fact.act
            && package
                .name
                .as_bytes()
                .windows(3)
                .any(|letters| letters[0].is_ascii_lowercase() && letters[1] == b'I' && letters[2].is_ascii_lowercase())
            && package.name.bytes().filter(u8::is_ascii_uppercase).count() == 1
        {
            let message = format!("Installs `{}`, whose capital I passes for an l.", package.name);
            hits.push(Hit::on(fact, Danger, message).about(&package.name));
        }
        if let Act::Install(package) = &fact.act
            && let Some(popular) = packages::imitated(package.ecosystem, &package.name)
        {
            let message = format!("Installs `{}`, whose name imitates `{popular}`.", package.name);
            hits.push(Hit::on(fact, Danger, message).about(&package.name));
        }
    }
}
