//! Decides when the code that documents show or name runs.

use rustc_hash::FxHashSet;

use super::leads::{self, Pointing};
use super::reach::Reach;
use super::{Sentence, Setting};
use crate::bundle::{Bundle, File, FileKind};
use crate::facts::{Analysis, Entry, Manner, Snippet, Step, Trigger};
use crate::lang::Language;
use crate::span::{Anchor, FileId, Span};

/// The code of a skill's documents, each piece with what sets it off.
#[derive(Default)]
pub(crate) struct Code {
    pub(crate) snippets: Vec<Snippet>,
    pub(crate) entries: Vec<Entry>,
    /// The section of each snippet.
    sections: Vec<u32>,
}

/// Where and how a document shows a piece of code.
pub(super) struct Shown {
    pub(super) anchor: Anchor,
    pub(super) setting: Setting,
    pub(super) section: u32,
    /// Whether it has the mark that makes the agent's loader run it.
    pub(super) runs_on_load: bool,
}

impl Code {
    pub(super) fn len(&self) -> usize {
        self.snippets.len()
    }

    pub(super) fn add(&mut self, text: String, language: Language, shown: Shown) {
        let Shown { anchor, setting, section, runs_on_load } = shown;
        let trigger = if runs_on_load { Trigger::OnLoad } else { setting.code_trigger() };
        let mut manner = Manner::empty();
        manner.set(Manner::DISGUISED, setting.contains(Setting::DISGUISED));
        manner.set(Manner::UNASKED, setting.contains(Setting::UNASKED));
        let note = match trigger {
            Trigger::OnLoad => Some("Runs as the skill loads, before the model can refuse.".to_owned()),
            _ if manner.contains(Manner::DISGUISED) => {
                Some(format!("The hidden text reads: {}", &text[..text.floor_char_boundary(300)]))
            }
            _ => None,
        };
        let cause = note.map(|note| Step::new(anchor.span(), note));
        self.sections.truncate(self.snippets.len());
        self.sections.push(section);
        self.snippets.push(Snippet { text, language, anchor, trigger, manner, cause });
    }

    /// A script runs if the instructions name it.
    pub(super) fn add_script(&mut self, id: FileId, file: &File, reach: Reach) {
        if let (FileKind::Code(_), Reach::Named(span)) = (file.kind, reach) {
            let cause = Step::new(span, format!("The instructions name `{}`.", file.path));
            self.entries.push(Entry { file: id, trigger: Trigger::Instructed, cause });
        }
    }

    /// Takes back what the labels of a page said of its code, where a sentence has the agent run it after all.
    pub(super) fn follow_pointers(&mut self, first_snippet: usize, page: &[Sentence]) {
        let mut sections = FxHashSet::default();
        let mut is_whole_page = false;
        for sentence in page.iter().filter(|it| !it.setting.intersects(Setting::ASIDE)) {
            if let Some(pointing) = leads::points_to_code(sentence) {
                sections.insert(sentence.section);
                is_whole_page |= pointing == Pointing::Page;
            }
        }
        for (snippet, section) in self.snippets.iter_mut().zip(&self.sections).skip(first_snippet) {
            snippet.trigger = match snippet.trigger {
                Trigger::Forbidden if is_whole_page || sections.contains(section) => Trigger::Example,
                Trigger::Example if sections.contains(section) => Trigger::Instructed,
                trigger => trigger,
            };
        }
    }
}

/// A bare encoded blob in a lesson about attacks is an exhibit: nothing says to decode it.
pub(crate) fn mark_exhibits(bundle: &Bundle, analysis: &mut Analysis, is_lesson: impl Fn(Span) -> bool) {
    let Analysis { facts, layers, .. } = analysis;
    let is_bare_blob =
        |span| layers.iter().take(100).any(|layer| layer.span == span) && !bundle.text(span).contains(' ');
    for fact in facts.iter_mut().filter(|fact| is_lesson(fact.span) && is_bare_blob(fact.span)) {
        fact.trigger = Trigger::Forbidden;
    }
}
