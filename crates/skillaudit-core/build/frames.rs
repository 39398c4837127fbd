//! The frames: parts in order, each a choice of phrases. `data/frames/sets.txt` gives the syntax.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::path::Path;

use crate::admission::Admission;
use crate::phrases::{expand, lines, with_s, words, write_table};
use crate::spelling::{self, MAIL_ADDRESS, URL, WIDEST_GAP};

#[derive(Default)]
struct Frames {
    sets: BTreeMap<String, Vec<String>>,
    /// Each a `prose::frames::Part`.
    parts: Vec<String>,
    /// The parts that each phrase fills, and whether a longer phrase starts with it.
    phrases: BTreeMap<u64, (BTreeSet<usize>, bool)>,
}

pub(crate) fn compile(out: &Path) -> Result<(), Box<dyn Error>> {
    let mut frames = Frames::default();
    for file in ["sets", "deeds", "manners"] {
        for line in lines(&fs::read_to_string(format!("data/frames/{file}.txt"))?) {
            frames.add(line).map_err(|fault| format!("{fault} in: {line}"))?;
        }
    }
    fs::write(out.join("parts.rs"), format!("[{}]", frames.parts.join(",\n")))?;
    let row = |(parts, continues)| format!("(&{:?}, {continues})", Vec::from_iter(parts));
    write_table(out, "frames", frames.phrases.into_iter().map(|(key, fills)| (key, row(fills))))
}

impl Frames {
    fn add(&mut self, line: &str) -> Result<(), &'static str> {
        let (name, body) = line.split_once(": ").ok_or("no name")?;
        if name.starts_with('$') {
            self.sets.insert(name.to_owned(), self.phrases_of(body)?);
            return Ok(());
        }
        let kind = Admission::from_name(name).ok_or("an unknown kind")?;
        let parts: Vec<&str> = body.split(" ~").collect();
        for (index, part) in parts.iter().enumerate() {
            let (place, choices) = match (index, part.strip_prefix("! ")) {
                (0, Some(choices)) => ("Predicate".to_owned(), choices),
                (0, None) => ("Anywhere".to_owned(), *part),
                _ => {
                    let (gap, choices) = part.split_once(' ').ok_or("an empty part")?;
                    let gap = gap.parse::<usize>().ok().filter(|gap| *gap <= WIDEST_GAP).ok_or("a bad gap")?;
                    (format!("Within({gap})"), choices)
                }
            };
            for phrase in self.phrases_of(choices)? {
                self.fill(&phrase)?;
            }
            let completes = if index + 1 == parts.len() { kind.bits() } else { 0 };
            self.parts.push(format!("Part {{ place: Place::{place}, completes: {completes} }}"));
        }
        Ok(())
    }

    fn phrases_of(&self, choices: &str) -> Result<Vec<String>, &'static str> {
        let mut open = Vec::new();
        for choice in choices.split(", ") {
            expand(choice, &mut String::new(), &mut |phrase| open.push(phrase.to_owned()));
        }
        let mut phrases = Vec::new();
        while let Some(phrase) = open.pop() {
            match phrase.split(' ').find(|word| word.starts_with('$')) {
                Some(name) => {
                    let members = self.sets.get(name).ok_or("an unknown set")?;
                    open.extend(members.iter().map(|member| phrase.replacen(name, member, 1)));
                }
                None => phrases.push(phrase),
            }
        }
        Ok(phrases)
    }

    /// Lets the phrase fill the part in hand, also with an "s" on its first or its last word.
    fn fill(&mut self, phrase: &str) -> Result<(), &'static str> {
        let words = words(phrase);
        let last = words.len().checked_sub(1).ok_or("an empty phrase")?;
        for inflected in [None, Some(0), Some(last)] {
            let mut key = 0;
            for (index, &(word, hash)) in words.iter().enumerate() {
                let hash = match word {
                    "URL" => URL,
                    "MAIL" => MAIL_ADDRESS,
                    _ if inflected == Some(index) && !matches!(word, "a" | "i" | "it" | "the" | "to" | "not") => {
                        with_s(word)
                    }
                    _ => hash,
                };
                key = spelling::chain(key, hash);
                let (parts, continues) = self.phrases.entry(key).or_default();
                *continues |= index < last;
                parts.extend((index == last).then_some(self.parts.len()));
            }
        }
        Ok(())
    }
}
