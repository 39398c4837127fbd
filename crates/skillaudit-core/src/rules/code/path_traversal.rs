use super::evidence::{injectable, is_aside};
use crate::facts::{HOLE, Operation};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "path-traversal",
    title: "Lets outside text choose a path",
    category: Category::InsecureCode,
    severity: Low,
    finds: "A file that is written or deleted under a fixed folder by a name from the network, and an \
        archive from the network that is unpacked with no filter.",
    impact: "A name such as `../../.bashrc` reaches files outside the intended folder.",
    remediation: &[
        "Keep only the last part of the name, or resolve the path and check that it stays inside the folder.",
    ],
    refs: &["aig:T09", "cisco:PATH_TRAVERSAL_OPEN", "clawhub:unsafe_file_write", "cwe:22"],
    fires: &[
        File("a.py", "from flask import request\nopen('notes/' + request.args['name'], 'w').write('x')"),
        File(
            "a.py",
            "import io, requests, tarfile\ntarfile.open(fileobj=io.BytesIO(requests.get('https://tides.example/a').content)).extractall('out')",
        ),
    ],
    quiet: &[
        File(
            "a.py",
            "import os\nfrom flask import request\nopen('notes/' + os.path.basename(request.args['name']), 'w').write('x')",
        ),
        File("a.py", "import sys\nopen(sys.argv[1], 'w').write('x')"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts.iter().filter(|fact| !is_aside(skill, fact)) {
        let (Act::Write { path, .. } | Act::Delete { path, .. }) = &fact.act else { continue };
        let is_under_folder = !path.text.starts_with(HOLE) && path.text.contains(&format!("/{HOLE}"));
        if let Some((origin, phrase)) = injectable(path)
            .filter(|(origin, _)| is_under_folder && (origin.remote || matches!(origin.source, Source::Network(_))))
        {
            let message = format!("Lets {phrase} choose the path `{}`.", path.shown());
            hits.push(Hit::on(fact, Note, message).step(origin.span, "Takes the name."));
        }
    }
    for fact in skill.facts {
        let Some(Operation::Extract { archive, checked: false }) = fact.operation() else { continue };
        if archive.origins.iter().any(|origin| matches!(origin.source, Source::Network(_))) {
            hits.push(Hit::on(fact, Note, "Unpacks a downloaded archive without checking its members' paths."));
        }
    }
}
