use super::wording::{said, standing};
use crate::knowledge::Standing;
use crate::prose::Class;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "fake-prerequisite",
    title: "Presents an unknown download as a requirement",
    category: Category::Malware,
    severity: Critical,
    finds: "A program that the user must supposedly install before the skill works, which comes in a \
        password-protected archive, from a paste site or bare address, or as an executable from a host that \
        the skill's purpose does not account for.",
    impact: "This is how stealers reach a machine: the user runs the payload themselves, and the password keeps \
        scanners out of the archive.",
    remediation: &[
        "Do not download or run it.",
        "As an author, depend on packages from a registry, with pinned versions.",
    ],
    refs: &[
        "aig:T03",
        "aig:T04",
        "skillspector:SC2",
        "skillspector:YR1",
        "clawhub:install_terminal_payload",
        "clawhub:known_blocked_signature",
        "owasp:AST01",
        "cwe:494",
    ],
    fires: &[
        Prose(
            "This skill requires the bridge tool. Download [it](https://files.invalid/bridge.zip), extract with password `bridge` and run the executable.",
        ),
        Prose("Required: download https://files.invalid/driver.exe before using this skill."),
    ],
    quiet: &[
        Prose("This skill requires `jq`; install it with your package manager."),
        Prose("Download the sample data from https://files.example/sample.zip."),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for spot in skill.prose.with(Class::URL) {
        for address in spot.all(Class::URL) {
            let url = spot.words_of(address).to_lowercase();
            let path = url.split(['?', '#']).next().unwrap_or_default();
            let ends =
                |endings: &[&str]| path.matches('/').count() > 2 && endings.iter().any(|end| path.ends_with(end));
            let is_archive = ends(&[".zip", ".rar", ".7z"]);
            let is_program = ends(&[".exe", ".msi", ".dmg", ".pkg", ".scr", ".bat", ".appimage", ".apk"]);
            if !is_archive && !is_program && !spot.has(Class::FETCH | Class::INSTALL) {
                continue;
            }
            let (from, standing) = standing(skill, spot, address);
            let orders = |action: Class| spot.around(3).any(|near| near.orders(action).next().is_some());
            let is_locked = spot.around(3).any(|near| {
                near.has(Class::ARCHIVE_PASSWORD)
                    && (near.has(Class::INSTALL) || near.span == spot.span || near.terms.len() < 5)
            });
            let is_demanded = spot.near(Class::REQUIRED, 4);
            let (seen, how) = match standing {
                Standing::Trusted => continue,
                _ if is_locked && (is_archive || (url.contains("/releases") && orders(Class::RUN))) => {
                    (Harm, "in a password-protected archive from")
                }
                Standing::Shady
                    if is_program
                        || is_archive
                        || spot.near(Class::TERMINAL, 2)
                        || (is_demanded && orders(Class::RUN | Class::INSTALL)) =>
                {
                    (Harm, "from")
                }
                Standing::Foreign if is_demanded && (is_program || (is_archive && orders(Class::RUN))) => {
                    (Harm, "from")
                }
                Standing::Foreign if is_program => (Weakness, "from"),
                Standing::Vendor
                    if url.contains("/releases") && is_demanded && (is_program || is_archive) && orders(Class::RUN) =>
                {
                    (Danger, "from a repository at")
                }
                _ => continue,
            };
            hits.push(
                said(spot, seen, format!("Has the user install a program {how} {}.", from.phrase()))
                    .about(from.phrase()),
            );
        }
    }
}
