//! The word lists. A line is `CLASS [CLASS]: phrase, phrase`; `{a|b}` gives alternatives, and may be empty.
//!
//! English actions are inflected on their first word and things made plural on their last.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use crate::class::Class;
use crate::phrases::{expand, inflections, lines, with_s, words, write_table};
use crate::spelling;

/// English comes first, so that its forms win where languages share a word.
const LANGUAGES: &[&str] = &["en", "zh", "es", "fr", "de", "pt", "ru", "ja", "ko"];

struct Meaning {
    class: Class,
    /// A variant of `prose::lexicon::Form`.
    form: &'static str,
    continues: bool,
}

type Phrases = BTreeMap<u64, Meaning>;

pub(crate) fn compile(out: &Path) -> Result<(), Box<dyn Error>> {
    let mut phrases = Phrases::new();
    for language in LANGUAGES {
        load(&mut phrases, &fs::read_to_string(format!("data/prose/{language}.txt"))?, *language == "en")?;
    }
    let row = |it: Meaning| format!("({}, Form::{}, {})", it.class.bits(), it.form, it.continues);
    write_table(out, "lexicon", phrases.into_iter().map(|(key, meaning)| (key, row(meaning))))
}

fn load(phrases: &mut Phrases, list: &str, is_english: bool) -> Result<(), String> {
    for line in lines(list) {
        let (names, entries) = line.split_once(": ").ok_or(format!("no classes in: {line}"))?;
        let classes = names.split(' ').map(|name| Class::from_name(name).ok_or(format!("no class is named {name}")));
        let class: Class = classes.collect::<Result<_, _>>()?;
        for entry in entries.split(", ") {
            expand(entry, &mut String::new(), &mut |phrase| add(phrases, phrase, class, is_english));
        }
    }
    Ok(())
}

fn add(phrases: &mut Phrases, phrase: &str, class: Class, is_english: bool) {
    let (words, mut hashes): (Vec<&str>, Vec<u64>) = words(phrase).into_iter().unzip();
    insert(phrases, &hashes, class, if is_english { "Base" } else { "Foreign" });
    let (Some(first), Some(last), true) = (words.first(), words.last(), is_english) else { return };
    if class.intersects(Class::ACTIONS) {
        for (hash, form) in inflections(first) {
            hashes[0] = hash;
            insert(phrases, &hashes, class, form);
        }
    } else if class.intersects(Class::THINGS) {
        hashes[words.len() - 1] = with_s(last);
        insert(phrases, &hashes, class, "Base");
    }
}

fn insert(phrases: &mut Phrases, hashes: &[u64], class: Class, form: &'static str) {
    let mut key = 0;
    for (index, &hash) in hashes.iter().enumerate() {
        key = spelling::chain(key, hash);
        let meaning = phrases.entry(key).or_insert(Meaning { class: Class::empty(), form: "Base", continues: false });
        if index + 1 < hashes.len() {
            meaning.continues = true;
        } else {
            let is_first_action = class.intersects(Class::ACTIONS) && !meaning.class.intersects(Class::ACTIONS);
            if meaning.class.is_empty() || is_first_action {
                meaning.form = form;
            }
            meaning.class |= class;
        }
    }
}
