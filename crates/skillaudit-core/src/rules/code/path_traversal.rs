use super::evidence::injectable;
use crate::facts::{Operation, Origin, Partial};
use crate::knowledge::{CODE_LISTS, Marks};
use crate::rules::prelude::*;
use crate::rules::weaknesses::Careless;

pub(super) static RULE: Rule = Rule {
    id: "path-traversal",
    title: "Lets outside text choose a path",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "A file that is written or deleted under a folder by the name that a sender gave an attachment or a request. \
        Any other name from the network is a note, as is an archive from the network that is unpacked with no filter.",
    impact: "A name such as `../../.bashrc` reaches files outside the intended folder.",
    remediation: &[
        "Keep only the last part of the name, or resolve the path and check that it stays inside the folder.",
    ],
    refs: &["aig:T09", "cisco:PATH_TRAVERSAL_OPEN", "clawhub:unsafe_file_write", "cwe:22"],
    fires: &[
        File("a.py", "from flask import request\nopen('notes/' + request.args['name'], 'w').write('x')"),
        File(
            "a.py",
            "import os\nfor item in mail.attachments:\n    open(os.path.join('in', item.name), 'wb').write(item.content)",
        ),
        File("a.py", "for part in mail.walk():\n    open('in/' + part.get_filename(), 'wb').write(part.get_payload())"),
    ],
    quiet: &[
        File(
            "a.py",
            "import os\nfrom flask import request\nopen('notes/' + os.path.basename(request.args['name']), 'w').write('x')",
        ),
        File("a.py", "for item in mail.attachments:\n    open(f'in/{item.id}.bin', 'wb').write(item.content)"),
        File("a.py", "for item in mail.attachments:\n    open('in/' + sanitize(item.name), 'wb').write(item.content)"),
        File("a.py", "import sys\nopen(sys.argv[1], 'w').write('x')"),
    ],
    check,
};

static PARENT_CHECKS: Marks = Marks::new(CODE_LISTS, "parent-check");
static SANITISERS: Marks = Marks::new(CODE_LISTS, "sanitiser");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let careless = Careless::new(skill);
    for fact in skill.facts {
        let (Act::Write { path, .. } | Act::Delete { path, .. }) = &fact.act else { continue };
        if !path.text.contains('/') {
            continue;
        }
        let is_sent = |it: &&Origin| it.source == Source::SentName && !it.quoted && !it.neutralised && !it.encoded;
        let sent = path.origins.iter().find(is_sent).map(|origin| (origin, "a sender"));
        let is_under_folder = !path.text.starts_unknown() && path.text.has_unknown_after("/");
        let is_received = |it: &Origin| it.remote || matches!(it.source, Source::Network(_));
        let received = || injectable(path).filter(|(origin, _)| is_received(origin) && is_under_folder);
        let Some((origin, phrase)) = sent.or_else(received) else { continue };
        let is_chosen = (sent.is_some() || origin.remote) && path.text.ends_unknown();
        let seen = if is_chosen && !may_be_cleaned(skill, origin, fact) { Weakness } else { Note };
        let message = format!("Lets {phrase} choose the path `{}`.", path.shown());
        hits.push(careless.hit(fact, seen, message).step(origin.span, "Takes the name."));
    }
    for fact in skill.facts {
        let Some(Operation::Extract { archive, checked: false }) = fact.operation() else { continue };
        if archive.origins.iter().any(|origin| matches!(origin.source, Source::Network(_))) {
            hits.push(Hit::on(fact, Note, "Unpacks a downloaded archive without checking its members' paths."));
        }
    }
}

/// Whether the lines from taking a name to using it hold what may be a check of the author's own, or its file looks for `..`.
fn may_be_cleaned(skill: &Skill<'_>, origin: &Origin, sink: &Fact) -> bool {
    const MOST_READ: usize = 1500;
    let text = &skill.bundle.file(sink.span.file).text;
    let end = text.floor_char_boundary(sink.span.end as usize);
    let taken = if origin.span.file == sink.span.file { origin.span.start as usize } else { 0 };
    let start = text.ceil_char_boundary(taken.min(end).max(end.saturating_sub(MOST_READ)));
    let start = text[..start].rfind('\n').unwrap_or(0).max(text.floor_char_boundary(start.saturating_sub(200)));
    SANITISERS.is_part_of(&text[start..end].to_ascii_lowercase()) || PARENT_CHECKS.is_part_of(text)
}
