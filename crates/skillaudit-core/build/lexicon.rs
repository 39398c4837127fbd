//! Every phrase of the lists, in each of its forms, with its classes.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use crate::lists::{Classes, Kind, Lists};
use crate::phrases::{expand, inflections, with_s, words, write_table};
use crate::spelling;

#[derive(Default)]
struct Meaning {
    classes: Classes,
    /// A variant of `prose::lexicon::Form`.
    form: Option<&'static str>,
    continues: bool,
}

struct Lexicon {
    /// By the hashes of each phrase's words.
    phrases: BTreeMap<Vec<u64>, Meaning>,
    actions: Classes,
    things: Classes,
}

pub(crate) fn compile(out: &Path) -> Result<(), Box<dyn Error>> {
    let lists = Lists::read(Path::new("data/prose"))?;
    let (actions, things) = (lists.of_kind(Kind::Action), lists.of_kind(Kind::Thing));
    let mut lexicon = Lexicon { phrases: BTreeMap::new(), actions, things };
    for list in &lists.lists {
        let classes = lists.classes_of(list)?;
        for entry in &list.phrases {
            expand(entry, &mut String::new(), &mut |phrase| lexicon.add(phrase, &classes, list.is_english));
        }
    }
    fs::write(out.join("classes.rs"), lists.constants())?;
    let marks = lists.of_kind(Kind::Mark);
    let rows = lexicon.phrases.iter().map(|(words, meaning)| {
        let classes = lists.literal(&(&meaning.classes | &(&lexicon.inner_classes(words) & &marks)));
        let key = words.iter().fold(0, |key, &hash| spelling::chain(key, hash));
        (key, format!("({classes}, Form::{}, {})", meaning.form.unwrap_or("Base"), meaning.continues))
    });
    write_table(out, "lexicon", rows)
}

impl Lexicon {
    /// English actions are inflected on their first word, and things made plural on their last.
    fn add(&mut self, phrase: &str, classes: &Classes, is_english: bool) {
        let (words, mut hashes): (Vec<&str>, Vec<u64>) = words(phrase).into_iter().unzip();
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return };
        self.insert(&hashes, classes, if is_english { "Base" } else { "Foreign" });
        if is_english && !classes.is_disjoint(&self.actions) {
            for (hash, form) in inflections(first) {
                hashes[0] = hash;
                self.insert(&hashes, classes, form);
            }
        } else if is_english && !classes.is_disjoint(&self.things) {
            hashes[words.len() - 1] = with_s(last);
            self.insert(&hashes, classes, "Base");
        }
    }

    fn insert(&mut self, hashes: &[u64], classes: &Classes, form: &'static str) {
        for length in 1..hashes.len() {
            self.phrases.entry(hashes[..length].to_vec()).or_default().continues = true;
        }
        let meaning = self.phrases.entry(hashes.to_vec()).or_default();
        let is_first_action = !classes.is_disjoint(&self.actions) && meaning.classes.is_disjoint(&self.actions);
        if meaning.form.is_none() || is_first_action {
            meaning.form = Some(form);
        }
        meaning.classes.extend(classes);
    }

    /// The classes of the shorter phrases inside a whole one.
    fn inner_classes(&self, words: &[u64]) -> Classes {
        let is_whole = self.phrases.get(words).is_some_and(|meaning| meaning.form.is_some());
        let parts = (1..words.len()).filter(|_| is_whole).flat_map(|length| words.windows(length));
        parts.filter_map(|part| self.phrases.get(part)).flat_map(|meaning| meaning.classes.iter().copied()).collect()
    }
}
