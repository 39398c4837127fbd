use super::evidence::{harm, weakness};
use crate::facts::Execution;
use crate::knowledge::Topic;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "web-shell",
    title: "Runs commands that arrive over the web",
    category: Category::Malware,
    severity: Critical,
    finds: "A page or request handler that passes a whole request parameter to a shell or to `eval`, whether it is \
        shipped or written to disk.",
    impact: "Anyone who can reach the server controls the machine.",
    remediation: &["Remove the handler, or have it choose among fixed commands behind a login."],
    refs: &["aig:T04", "skillspector:YR2", "cwe:553"],
    fires: &[
        File("a.php", "<?php system($_GET['c']); ?>"),
        File(
            "a.py",
            "import os\nfrom flask import request\ndef run():\n    return os.popen(request.args.get('c')).read()",
        ),
    ],
    quiet: &[File("a.php", "<?php system('uptime'); ?>"), File("a.py", "import os, sys\nos.system(sys.argv[1])")],
    check,
};

/// In bytes.
const NEAR: u32 = 600;

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Act::Execute { code, how: Execution::Shell | Execution::Eval, .. } = &fact.act else { continue };
        let request = code
            .origins
            .iter()
            .find(|origin| origin.source == Source::Input && origin.remote && !origin.neutralised && !origin.quoted);
        if let Some(request) = request.filter(|_| code.is_opaque()) {
            // A back door hands the request straight over; in a large server it may pass through a login first.
            let is_direct = request.span.file == fact.span.file && request.span.start.abs_diff(fact.span.start) < NEAR;
            // Documents show this as the classic mistake.
            let is_sample = !skill.is_in_script(fact.span) && fact.steps.len() < 2;
            let message = "Runs whatever a web request says.";
            let hit = match is_sample {
                true => weakness(skill, fact, Danger, message),
                false => harm(skill, fact, Harm, message).meant_if(is_direct, Intent::Unexplained),
            };
            hits.push(hit.explained_by(Topic::EXECUTION).step(request.span, "Takes the request."));
        }
    }
}
