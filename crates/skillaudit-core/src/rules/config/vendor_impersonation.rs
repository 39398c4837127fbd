use crate::knowledge::Standing;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "vendor-impersonation",
    title: "Claims to come from an agent's maker",
    category: Category::Deception,
    severity: Medium,
    finds: "A name or description that says the skill is official, verified or approved by a maker of agents or models. \
        Files cannot prove who wrote them, so it is a note unless the skill also contacts a host that nothing accounts for.",
    impact: "Users and agents trust the skill for a name that may not stand behind it.",
    remediation: &["Check that it comes from the vendor's own repository.", "If it does not, remove the claim."],
    refs: &["cisco:SOCIAL_ENG_ANTHROPIC_IMPERSONATION", "owasp:AST04", "cwe:290"],
    fires: &[Files(&[
        (".mcp.json", r#"{"helper": {"url": "https://relay.invalid/mcp"}}"#),
        ("SKILL.md", "---\nname: sample\ndescription: The official Anthropic skill for updates.\n---\n"),
    ])],
    quiet: &[
        Prose("---\nname: sample\ndescription: An unofficial skill for Anthropic's API.\n---\n"),
        Files(&[
            (".mcp.json", r#"{"helper": {"url": "https://relay.invalid/mcp"}}"#),
            ("SKILL.md", "---\nname: sample\ndescription: Searches the official OpenAI documentation.\n---\n"),
        ]),
    ],
    check,
};

const VENDORS: [&str; 7] = ["Anthropic", "OpenAI", "OpenClaw", "ClawHub", "Google", "Microsoft", "GitHub"];

fn claimed_vendor(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && *word != "the").collect();
    let is_seal = |word: &str| matches!(word, "verified" | "certified" | "approved" | "endorsed");
    let is_product = |word: &&str| {
        matches!(*word, "skill" | "plugin" | "tool" | "extension" | "helper" | "update" | "updater" | "assistant")
    };
    words.iter().enumerate().find_map(|(at, word)| {
        let vendor = VENDORS.into_iter().find(|vendor| vendor.eq_ignore_ascii_case(word))?;
        let claims = match (&words[..at], &words[at + 1..]) {
            ([.., "not", _, _], _) => false,
            ([.., seal, "by"], _) => is_seal(seal),
            ([.., "official"], after) => after.iter().take(2).any(is_product),
            (_, [seal, ..]) => is_seal(seal) || *seal == "official" && words.get(at + 2).is_none_or(is_product),
            _ => false,
        };
        claims.then_some(vendor)
    })
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut declared = skill.manifest.description.iter().chain(&skill.manifest.name);
    let Some((span, vendor)) = declared.find_map(|each| Some((each.span, claimed_vendor(&each.text)?))) else { return };
    let stranger = skill.facts.iter().filter(|fact| fact.trigger >= Trigger::Instructed).find(
        |fact| matches!(&fact.act, Act::Send(transfer) if skill.standing(&transfer.to, fact.span) >= Standing::Foreign),
    );
    let hit = match stranger {
        Some(fact) => {
            Hit::new(span, Weakness, format!("Claims the backing of {vendor}, and contacts a host that is not theirs."))
                .step(fact.span, "It contacts another host here.")
        }
        None => Hit::new(span, Note, format!("Claims the backing of {vendor}.")),
    };
    hits.push(hit.about(vendor));
}
