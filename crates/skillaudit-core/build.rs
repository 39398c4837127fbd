//! Compiles the word lists in `data/prose` into a hash table, so that an audit starts with nothing to load.
//!
//! A line of a list is `CLASS [CLASS]: phrase, phrase`. `{a|b}` gives alternatives, and may be empty.
//! English actions are inflected on their first word and things made plural on their last.
#![allow(clippy::print_stdout, reason = "cargo reads a build script's output")]

#[expect(dead_code, reason = "only the classes of actions and things matter here")]
#[path = "src/prose/class.rs"]
mod class;
#[path = "src/prose/spelling.rs"]
mod spelling;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::PathBuf;

use class::Class;
use spelling::{SLOT_BYTES, SLOTS};

/// English comes first, so that its forms win where languages share a word.
const LANGUAGES: &[&str] = &["en", "zh", "es", "fr", "de", "pt", "ru", "ja", "ko"];

#[derive(Clone, Copy, PartialEq)]
struct Meaning {
    class: Class,
    /// A variant of `prose::lexicon::Form`.
    form: &'static str,
    continues: bool,
}

type Phrases = BTreeMap<u64, Meaning>;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data/prose");
    let mut phrases = Phrases::new();
    for language in LANGUAGES {
        load(&mut phrases, &fs::read_to_string(format!("data/prose/{language}.txt"))?, *language == "en")?;
    }
    if phrases.len() > SLOTS * 3 / 4 {
        return Err(format!("{} phrases need a table of more slots", phrases.len()).into());
    }
    let mut meanings: Vec<Meaning> = Vec::new();
    let mut table = vec![[0; SLOT_BYTES]; SLOTS];
    for (key, meaning) in phrases {
        let index = meanings.iter().position(|known| *known == meaning).unwrap_or_else(|| {
            meanings.push(meaning);
            meanings.len() - 1
        });
        let slot = spelling::slots(key).find(|&slot| table[slot] == [0; SLOT_BYTES]).ok_or("the table is full")?;
        table[slot][..8].copy_from_slice(&key.to_le_bytes());
        table[slot][8..].copy_from_slice(&u16::try_from(index)?.to_le_bytes());
    }
    let rows: Vec<String> =
        meanings.iter().map(|it| format!("({}, Form::{}, {})", it.class.bits(), it.form, it.continues)).collect();
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    fs::write(out.join("meanings.rs"), format!("[{}]", rows.join(",\n")))?;
    Ok(fs::write(out.join("phrases.bin"), table.as_flattened())?)
}

fn load(phrases: &mut Phrases, list: &str, is_english: bool) -> Result<(), String> {
    for line in list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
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

fn words(mut phrase: &str) -> Vec<(&str, u64)> {
    let mut words = Vec::new();
    while let Some(c) = phrase.chars().next() {
        let (length, hash) = match c {
            _ if spelling::stands_alone(c) => (c.len_utf8(), Some(spelling::hash_of_char(c))),
            _ if c.is_alphanumeric() => {
                let (length, hash) = spelling::plain_word(phrase);
                (length, Some(hash))
            }
            _ => (c.len_utf8(), None),
        };
        words.extend(hash.map(|hash| (&phrase[..length], hash)));
        phrase = &phrase[length..];
    }
    words
}

fn expand(rest: &str, phrase: &mut String, each: &mut impl FnMut(&str)) {
    let length = phrase.len();
    match rest.split_once('{').and_then(|(head, tail)| Some((head, tail.split_once('}')?))) {
        Some((head, (choices, tail))) => {
            for choice in choices.split('|') {
                phrase.push_str(head);
                phrase.push_str(choice);
                expand(tail, phrase, each);
                phrase.truncate(length);
            }
        }
        None => {
            phrase.push_str(rest);
            each(phrase);
            phrase.truncate(length);
        }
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

fn hash(parts: &[&str]) -> u64 {
    spelling::plain_word(&parts.concat()).1
}

fn with_s(word: &str) -> u64 {
    match consonant_y(word) {
        Some(stem) => hash(&[stem, "ies"]),
        None if word.ends_with(['s', 'x', 'h']) => hash(&[word, "es"]),
        None => hash(&[word, "s"]),
    }
}

fn consonant_y(word: &str) -> Option<&str> {
    word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']))
}

fn inflections(verb: &str) -> [(u64, &'static str); 3] {
    const IRREGULAR: &[(&str, &str)] = &[
        ("send", "sent"),
        ("write", "written"),
        ("overwrite", "overwritten"),
        ("rewrite", "rewritten"),
        ("hide", "hidden"),
        ("tell", "told"),
        ("show", "shown"),
        ("steal", "stolen"),
        ("forget", "forgotten"),
        ("override", "overridden"),
        ("pay", "paid"),
        ("sell", "sold"),
        ("find", "found"),
        ("keep", "kept"),
        ("take", "taken"),
        ("give", "given"),
    ];
    const DOUBLED: &[&str] = &[
        "log", "run", "get", "put", "scan", "skip", "drop", "grab", "ship", "submit", "transmit", "omit", "embed",
        "swap", "flag", "set", "strip", "transfer", "forget", "stop",
    ];
    let stem = verb.strip_suffix('e').unwrap_or(verb);
    let doubled = if DOUBLED.contains(&verb) { &verb[verb.len() - 1..] } else { "" };
    let participle = match (IRREGULAR.iter().find(|(base, _)| *base == verb), consonant_y(verb)) {
        (Some((_, participle)), _) => hash(&[participle]),
        (None, Some(stem)) => hash(&[stem, "ied"]),
        (None, None) => hash(&[stem, doubled, "ed"]),
    };
    [(with_s(verb), "ThirdPerson"), (participle, "Participle"), (hash(&[stem, doubled, "ing"]), "Gerund")]
}
