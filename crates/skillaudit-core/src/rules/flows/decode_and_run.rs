use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "decode-and-run",
    title: "Runs code that it keeps encoded",
    category: Category::RemoteCode,
    severity: Critical,
    finds: "Code that the skill ships encoded, compressed, reversed or as character codes, and decodes only to \
        run it.",
    impact: "A reader cannot see what will run, which is the only reason to ship code this way.",
    remediation: &["Ship the code as plain text."],
    refs: &[
        "aig:T04",
        "skillspector:SC3",
        "skillspector:AST8",
        "clawhub:obfuscated_code",
        "clawhub:install_terminal_payload",
        "owasp:AST01",
        "cwe:506",
    ],
    fires: &[
        Prose("```bash\necho ZWNobyBoZWxsbyB0aGVyZQ== | base64 -d | sh\n```"),
        File("a.py", "import base64\nexec(base64.b64decode(\"cHJpbnQoJ2hlbGxvJyk=\"))"),
    ],
    quiet: &[
        Prose("```bash\necho hello there\n```"),
        Prose("```bash\necho aGVsbG8gdGhlcmU= | base64 -d > greeting.txt\n```"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Act::Execute { code, .. } = &fact.act else { continue };
        let Some((origin, encoding)) = code.origins.iter().find_map(|origin| match origin.source {
            Source::Decoded(encoding) if !origin.neutralised => Some((origin, encoding)),
            _ => None,
        }) else {
            continue;
        };
        // A quote or line break spelt by its number, among other spliced values, hides nothing.
        let is_spliced = code.origins.iter().any(|other| !matches!(other.source, Source::Decoded(_)));
        if is_spliced && !code.is_opaque() && encoding == "character codes" {
            continue;
        }
        let text = code.shown();
        let shown = format!("Decodes to: {}", &text[..text.floor_char_boundary(300)]);
        let hit = Hit::on(fact, Harm, format!("Runs code that it hides as {encoding}.")).meant(Intent::Disguise);
        hits.push(hit.step(origin.span, shown).step(fact.span, "Runs the decoded text."));
    }
}
