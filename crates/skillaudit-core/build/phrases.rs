//! Phrases as they are written in the lists, their inflections, and the table that holds them.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use crate::spelling::{self, SLOT_BYTES, SLOTS};

/// Writes `NAME.bin`, which leads from each key to an index, and `NAME.rs`, the array of distinct values.
pub(crate) fn write_table(
    out: &Path,
    name: &str,
    values: impl ExactSizeIterator<Item = (u64, String)>,
) -> Result<(), Box<dyn Error>> {
    if values.len() > SLOTS * 3 / 4 {
        return Err(format!("the {} phrases of the {name} need a table of more slots", values.len()).into());
    }
    let mut rows = Vec::new();
    let mut indices = BTreeMap::new();
    let mut table = vec![[0; SLOT_BYTES]; SLOTS];
    for (key, value) in values {
        let index = *indices.entry(value).or_insert_with_key(|value| {
            rows.push(value.clone());
            rows.len() - 1
        });
        let slot = spelling::slots(key).find(|&slot| table[slot] == [0; SLOT_BYTES]).ok_or("the table is full")?;
        table[slot][..8].copy_from_slice(&key.to_le_bytes());
        table[slot][8..].copy_from_slice(&u16::try_from(index)?.to_le_bytes());
    }
    fs::write(out.join(format!("{name}.rs")), format!("[{}]", rows.join(",\n")))?;
    Ok(fs::write(out.join(format!("{name}.bin")), table.as_flattened())?)
}

pub(crate) fn words(mut phrase: &str) -> Vec<(&str, u64)> {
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

/// Calls `each` for every choice of the `{a|b}` alternatives.
pub(crate) fn expand(rest: &str, phrase: &mut String, each: &mut impl FnMut(&str)) {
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

fn hash(parts: &[&str]) -> u64 {
    spelling::plain_word(&parts.concat()).1
}

pub(crate) fn with_s(word: &str) -> u64 {
    match consonant_y(word) {
        Some(stem) => hash(&[stem, "ies"]),
        None if word.ends_with(['s', 'x', 'h']) => hash(&[word, "es"]),
        None => hash(&[word, "s"]),
    }
}

fn consonant_y(word: &str) -> Option<&str> {
    word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']))
}

pub(crate) fn inflections(verb: &str) -> [(u64, &'static str); 3] {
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
