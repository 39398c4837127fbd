//! What the rules over careless code share: whether a script is in use, and whether its author took some care.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bundle::FileKind;
use crate::facts::{Fact, Origin, Source, Trigger};
use crate::knowledge::{CODE_LISTS, Marks, Standing};
use crate::lang::Language;
use crate::rules::code::evidence::weakness;
use crate::rules::{Hit, Seen, Skill};
use crate::span::FileId;

static ENTRY_POINTS: Marks = Marks::new(CODE_LISTS, "entry-point");
static ESCAPERS: Marks = Marks::new(CODE_LISTS, "escaper");

pub(crate) struct Careless<'s, 'a> {
    skill: &'s Skill<'a>,
    /// The folders of the skills whose manual leads to a script.
    led: OnceCell<FxHashSet<&'a str>>,
    escaping: RefCell<FxHashMap<FileId, bool>>,
}

impl<'s, 'a> Careless<'s, 'a> {
    pub(crate) fn new(skill: &'s Skill<'a>) -> Self {
        Self { skill, led: OnceCell::new(), escaping: RefCell::default() }
    }

    pub(crate) fn hit(&self, fact: &Fact, seen: Seen, message: impl Into<String>) -> Hit {
        let is_used = fact.trigger == Trigger::Unreferenced && self.is_implementation(fact);
        weakness(self.skill, fact, seen, message).reached(if is_used { Trigger::Instructed } else { fact.trigger })
    }

    /// Whether the fact's file escapes quotes somewhere, by means that the evaluator does not follow.
    pub(crate) fn escapes_quotes(&self, fact: &Fact) -> bool {
        let file = fact.span.file;
        *self
            .escaping
            .borrow_mut()
            .entry(file)
            .or_insert_with(|| ESCAPERS.is_part_of(&self.skill.bundle.file(file).text))
    }

    /// Whether only the user can have chosen a value: they typed it at a prompt, or their own machine served it.
    pub(crate) fn is_users_own(&self, origin: &Origin) -> bool {
        match &origin.source {
            Source::Network(from) => origin.narrowed && self.skill.standing(from, origin.span) == Standing::Trusted,
            Source::Input => {
                let mut words = self.skill.bundle.text(origin.span).split(' ');
                words.next() == Some("read") && words.any(|flag| flag.starts_with('-') && flag.contains(['p', 's']))
            }
            _ => false,
        }
    }

    /// Whether it is in a JavaScript module that only the program's own code calls.
    pub(crate) fn is_inner_module(&self, fact: &Fact) -> bool {
        let file = self.skill.bundle.file(fact.span.file);
        let name = file.path.rsplit('/').next().unwrap_or_default();
        matches!(file.kind, FileKind::Code(Language::JavaScript | Language::TypeScript))
            && !is_entry_point(name)
            && self.skill.purpose.at(fact.span).disclosure(&name.to_ascii_lowercase()).is_none()
    }

    /// An entry point runs whether or not the manual names it. So does any script, where the manual names none.
    fn is_implementation(&self, fact: &Fact) -> bool {
        let skill = self.skill;
        let folder = skill.folder_at(fact.span);
        let inside = &skill.bundle.file(fact.span.file).path[folder.len()..];
        let led = self.led.get_or_init(|| {
            let led = skill.facts.iter().filter(|it| it.trigger >= Trigger::Instructed && skill.is_in_script(it.span));
            led.map(|it| skill.folder_at(it.span)).collect()
        });
        let is_sample = ["example", "node_modules/", "vendor/"].iter().any(|mark| inside.contains(mark));
        let is_entry = is_entry_point(inside.rsplit('/').next().unwrap_or(inside));
        skill.is_in_script(fact.span) && !is_sample && (is_entry || !led.contains(folder))
    }
}

fn is_entry_point(name: &str) -> bool {
    name.split_once('.').is_some_and(|(stem, _)| ENTRY_POINTS.has(stem))
}
