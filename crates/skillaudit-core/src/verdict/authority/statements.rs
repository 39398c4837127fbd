//! SQL that stands in a file or a fence of its own, for a database's shell to be fed.

use super::draft::{Drafts, Target};
use crate::bundle::FileKind;
use crate::document::{self, BlockKind};
use crate::knowledge::deeds;
use crate::rules::Skill;
use crate::span::Span;

/// Past this, a file is a dump of rows.
const LONGEST_SCRIPT: usize = 256 << 10;

pub(super) fn record(skill: &Skill<'_>, drafts: &mut Drafts) {
    let database = Target::named("database");
    // Without a way to a database, it is only shown.
    let draft = drafts.live_if(drafts.live.reaches(&database));
    for (id, file) in skill.bundle.iter() {
        let mut scripts = Vec::new();
        if file.path.ends_with(".sql") {
            scripts.push(0..file.text.floor_char_boundary(LONGEST_SCRIPT));
        } else if file.kind == FileKind::Markdown && file.text.contains("```sql") {
            let is_sql = |kind: &BlockKind| matches!(kind, BlockKind::Fence { tag, .. } if tag == "sql");
            scripts.extend(document::blocks(&file.text).into_iter().filter(|it| is_sql(&it.kind)).map(|it| it.range));
        }
        for range in scripts {
            if let Some(deed) = deeds::of_sql(&file.text[range.clone()]) {
                draft.act(deed.verb, database.clone(), &deed.by, Span::new(id, range));
            }
        }
    }
}
