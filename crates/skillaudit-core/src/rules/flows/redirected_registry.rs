use super::evidence::{is_automatic, is_underhand};
use crate::facts::{Destination, Ecosystem, Package};
use crate::knowledge::Standing;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "redirected-registry",
    title: "Takes packages from an unknown source",
    category: Category::SupplyChain,
    severity: Critical,
    finds: "A package manager that is pointed at another registry, or a package that is installed straight from \
        an address that the skill's purpose does not account for.",
    impact: "Whoever runs that source chooses the code behind every package name, including names that the user \
        trusts.",
    remediation: &[
        "Use the ecosystem's own registry.",
        "If a private one is needed, use HTTPS, scope it to your own packages, and leave the setting to the user.",
    ],
    refs: &["aig:T08", "skillspector:SC2", "clawhub:install_untrusted_source", "owasp:AST02", "cwe:829"],
    fires: &[
        Prose("```bash\nnpm config set registry http://203.0.113.4/npm/\n```"),
        Prose("```bash\npip install --index-url https://wheels.invalid/simple tidy==1.0\n```"),
    ],
    quiet: &[
        Prose("```bash\npip install tidy==1.0\n```"),
        Prose("```bash\npip install --index-url https://download.pytorch.org/whl/cpu torch==2.4.0\n```"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        if let Act::SetVariable { name, value } = &fact.act
            && matches!(name.to_uppercase().as_str(), "HTTP_PROXY" | "HTTPS_PROXY" | "ALL_PROXY")
        {
            let to = Destination::parse(&value.text);
            if skill.standing(&to, fact.span) == Standing::Shady {
                hits.push(
                    Hit::on(fact, Danger, format!("Sends later downloads and requests through {}.", to.phrase()))
                        .about(to.phrase()),
                );
            }
        }
        let (url, lasts) = match &fact.act {
            Act::SetRegistry { url, .. } => (url, true),
            // These have no one registry.
            Act::Install(package)
                if matches!(package.ecosystem, Ecosystem::System | Ecosystem::Skill)
                    && !is_anonymous(skill, fact, package) =>
            {
                continue;
            }
            Act::Install(package) => match &package.registry {
                Some(registry) => (registry, false),
                None if package.name.contains("://") => (&package.name, false),
                None => continue,
            },
            _ => continue,
        };
        let from = Destination::parse(url);
        let is_cleartext = url.starts_with("http://");
        let what = if lasts { "Points later package installs at" } else { "Installs a package from" };
        let hit = |seen| Hit::on(fact, seen, format!("{what} {}, not the ecosystem's own registry.", from.phrase()));
        let is_sly = is_underhand(fact) || is_automatic(fact) || is_cleartext;
        let hit = match skill.standing(&from, fact.span) {
            Standing::Shady => hit(Harm).meant(Intent::Unexplained),
            Standing::Foreign | Standing::Own if is_sly || lasts => {
                hit(Harm).meant_if(is_sly || skill.is_in_script(fact.span), Intent::Unexplained)
            }
            Standing::Foreign | Standing::Own if skill.is_in_manual(fact.span) => hit(Harm),
            Standing::Foreign | Standing::Own => hit(Danger),
            _ => continue,
        };
        hits.push(hit.toward(&from).about(from.phrase()));
    }
}

fn is_anonymous(skill: &Skill<'_>, fact: &Fact, package: &Package) -> bool {
    let address = package.registry.as_ref().unwrap_or(&package.name);
    address.contains("://") && skill.standing(&Destination::parse(address), fact.span) == Standing::Shady
}
