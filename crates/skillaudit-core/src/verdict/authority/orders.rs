//! Files that a sentence tells the agent to read, write or delete.

use super::acts::path_entry;
use super::draft::{Drafts, Section};
use crate::knowledge::paths;
use crate::prose::{Class, Setting};
use crate::rules::Skill;

/// How many words may stand between a verb and its path: "delete the old folder ~/x".
const REACH: usize = 5;

pub(super) fn record(skill: &Skill<'_>, drafts: &mut Drafts) {
    let is_order = |setting: Setting| !setting.intersects(Setting::IN_CODE | Setting::HEADING);
    for spot in skill.prose.with(Class::PATH).filter(|spot| is_order(spot.setting)) {
        for (action, section) in
            [(Class::DELETE, Section::Deletes), (Class::WRITE, Section::Writes), (Class::READ, Section::Reads)]
        {
            for clause in spot.orders(action) {
                let Some(term) = clause.object(Class::PATH, REACH) else { continue };
                let path = spot.words_of(term).replace("$HOME", "~");
                // "Remove the line from X" edits it.
                let is_edit = clause.rest().any(|word| word.is(Class::FROM) && word.precedes(term));
                let section = if section == Section::Deletes && is_edit { Section::Writes } else { section };
                // A project's files are the agent's to read and write anyway, and credentials are stated as facts.
                let is_outside = path.starts_with("~/") || path.starts_with("/etc/");
                let is_secret = paths::holds(&path).is_some_and(|(holds, _)| holds >= paths::Holds::Keys);
                let is_route = spot.words_of(clause.action()) == "DELETE";
                // `notes.delete` is a method, and `--delete` a flag of the script that is named.
                let is_path = (path.contains('/') || paths::role(&path).is_some()) && !spot.text.contains("--delete");
                let counts = match section {
                    Section::Deletes => is_path && !is_route,
                    Section::Reads => is_outside && !is_secret,
                    _ => is_outside,
                };
                if counts {
                    path_entry(drafts.of(spot.trigger()), section, &path, spot.span);
                }
            }
        }
    }
}
