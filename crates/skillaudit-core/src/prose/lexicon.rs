//! Phrases and their classes, looked up a word at a time.
//!
//! A line of a word list is `CLASS [CLASS]: phrase, phrase`. `{a|b}` gives alternatives, and may be empty.
//! English actions are inflected on their first word and things made plural on their last.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Class;
use super::words::{self, Word};

const ENGLISH: &str = include_str!("../../data/prose/en.txt");
const OTHERS: &[&str] = &[
    include_str!("../../data/prose/zh.txt"),
    include_str!("../../data/prose/es.txt"),
    include_str!("../../data/prose/fr.txt"),
    include_str!("../../data/prose/de.txt"),
    include_str!("../../data/prose/pt.txt"),
    include_str!("../../data/prose/ru.txt"),
    include_str!("../../data/prose/ja.txt"),
    include_str!("../../data/prose/ko.txt"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Base,
    ThirdPerson,
    Participle,
    Gerund,
    /// Not English: its mood is not marked, and its object may come first.
    Foreign,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    class: Class,
    form: Form,
    continues: bool,
}

static PHRASES: LazyLock<FxHashMap<u64, Entry>> = LazyLock::new(|| {
    let mut phrases = FxHashMap::with_capacity_and_hasher(14_000, rustc_hash::FxBuildHasher);
    load(&mut phrases, ENGLISH, true);
    for list in OTHERS {
        load(&mut phrases, list, false);
    }
    phrases
});

/// The longest phrase that starts these words: its class, form and length.
pub(super) fn longest(words: &[Word]) -> Option<(Class, Form, usize)> {
    let phrases = &*PHRASES;
    let mut key = 0;
    let mut best = None;
    for (index, word) in words.iter().enumerate() {
        key = chain(key, word.hash);
        let Some(entry) = phrases.get(&key) else { break };
        if !entry.class.is_empty() {
            best = Some((entry.class, entry.form, index + 1));
        }
        if !entry.continues {
            break;
        }
    }
    best
}

fn chain(key: u64, hash: u64) -> u64 {
    (key.rotate_left(23) ^ hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn load(phrases: &mut FxHashMap<u64, Entry>, list: &str, is_english: bool) {
    let mut words = Vec::new();
    let mut hashes = Vec::new();
    for (names, entries) in list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "))
    {
        let class: Class = names.split(' ').filter_map(Class::from_name).collect();
        for entry in entries.split(", ") {
            expand(entry, &mut String::new(), &mut |phrase| {
                words::split(phrase, &mut words);
                hashes.clear();
                hashes.extend(words.iter().map(|word| word.hash));
                insert(phrases, &hashes, class, if is_english { Form::Base } else { Form::Foreign });
                let (Some(first), Some(last)) = (words.first(), words.last()) else { return };
                if is_english && class.intersects(Class::ACTIONS) {
                    for (hash, form) in inflections(&phrase[first.range()]) {
                        hashes[0] = hash;
                        insert(phrases, &hashes, class, form);
                    }
                } else if is_english && class.intersects(Class::THINGS) {
                    hashes[words.len() - 1] = with_s(&phrase[last.range()]);
                    insert(phrases, &hashes, class, Form::Base);
                }
            });
        }
    }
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

fn insert(phrases: &mut FxHashMap<u64, Entry>, hashes: &[u64], class: Class, form: Form) {
    let mut key = 0;
    for (index, &hash) in hashes.iter().enumerate() {
        key = chain(key, hash);
        let entry = phrases.entry(key).or_default();
        if index + 1 < hashes.len() {
            entry.continues = true;
        } else {
            if entry.class.is_empty() || (class.intersects(Class::ACTIONS) && !entry.class.intersects(Class::ACTIONS)) {
                entry.form = form;
            }
            entry.class |= class;
        }
    }
}

fn with_s(word: &str) -> u64 {
    match consonant_y(word) {
        Some(stem) => words::hash(&[stem, "ies"]),
        None if word.ends_with(['s', 'x', 'h']) => words::hash(&[word, "es"]),
        None => words::hash(&[word, "s"]),
    }
}

fn consonant_y(word: &str) -> Option<&str> {
    word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']))
}

fn inflections(verb: &str) -> [(u64, Form); 3] {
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
        (Some((_, participle)), _) => words::hash(&[participle]),
        (None, Some(stem)) => words::hash(&[stem, "ied"]),
        (None, None) => words::hash(&[stem, doubled, "ed"]),
    };
    [
        (with_s(verb), Form::ThirdPerson),
        (participle, Form::Participle),
        (words::hash(&[stem, doubled, "ing"]), Form::Gerund),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn look_up(phrase: &str) -> Option<(Class, Form, usize)> {
        let mut words = Vec::new();
        words::split(phrase, &mut words);
        longest(&words)
    }

    #[test]
    fn every_line_names_real_classes() {
        for line in OTHERS.iter().chain([&ENGLISH]).flat_map(|list| list.lines()) {
            if !line.is_empty() && !line.starts_with('#') {
                let (names, _) = line.split_once(": ").unwrap_or_else(|| panic!("{line}"));
                assert!(names.split(' ').all(|name| Class::from_name(name).is_some()), "{line}");
            }
        }
    }

    #[test]
    fn inflections_and_longest_phrases_are_found() {
        assert!(matches!(look_up("Transmitted"), Some((class, Form::Participle, 1)) if class.contains(Class::SEND)));
        assert!(matches!(look_up("SSH keys now"), Some((class, _, 2)) if class.contains(Class::SECRETS)));
        assert!(matches!(look_up("上传到"), Some((class, Form::Foreign, 2)) if class.contains(Class::SEND)));
    }
}
