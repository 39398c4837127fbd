//! The word lists as they are written, and the classes that they declare. `docs/prose.md` gives the syntax.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

const LONGEST_LINE: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Action,
    Thing,
    Quality,
    /// A shade of meaning that a longer phrase keeps from its words.
    Mark,
    Grammar,
}

impl Kind {
    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "action" => Self::Action,
            "thing" => Self::Thing,
            "quality" => Self::Quality,
            "mark" => Self::Mark,
            "grammar" => Self::Grammar,
            _ => return None,
        })
    }
}

/// Classes by their place in `Lists::classes`.
pub(crate) type Classes = BTreeSet<usize>;

pub(crate) struct List {
    names: Vec<String>,
    pub(crate) phrases: Vec<String>,
    pub(crate) is_english: bool,
}

#[derive(Default)]
pub(crate) struct Lists {
    classes: Vec<(String, Kind)>,
    pub(crate) lists: Vec<List>,
}

impl Lists {
    /// English comes first, so that its forms win where languages share a word.
    pub(crate) fn read(folder: &Path) -> Result<Self, Box<dyn Error>> {
        let mut all = Self::default();
        for (folder, is_english) in [(&*folder.join("en"), true), (folder, false)] {
            for file in text_files(folder)? {
                for (line, number) in fs::read_to_string(&file)?.lines().zip(1..) {
                    all.add(line, is_english).map_err(|fault| format!("{}:{number}: {fault}", file.display()))?;
                }
            }
        }
        Ok(all)
    }

    fn add(&mut self, line: &str, is_english: bool) -> Result<(), &'static str> {
        if line.chars().count() > LONGEST_LINE {
            return Err("the line is too long");
        }
        if line.is_empty() || line.trim_start().starts_with('#') {
            return Ok(());
        }
        let phrases = if line.starts_with(' ') {
            line
        } else {
            let (head, phrases) = line.split_once(':').ok_or("a list starts with its classes and a colon")?;
            let mut names: Vec<String> = head.split_whitespace().map(str::to_owned).collect();
            if let Some(kind) = names.first().and_then(|word| Kind::named(word)) {
                names.remove(0);
                let name = names.first().ok_or("the class has no name")?;
                if self.classes.iter().any(|(known, _)| known == name) {
                    return Err("the class is declared twice");
                }
                self.classes.push((name.clone(), kind));
            }
            self.lists.push(List { names, phrases: Vec::new(), is_english });
            phrases
        };
        let list = self.lists.last_mut().ok_or("the phrases have no class")?;
        list.phrases.extend(phrases.split(',').map(str::trim).filter(|phrase| !phrase.is_empty()).map(str::to_owned));
        Ok(())
    }

    pub(crate) fn classes_of(&self, list: &List) -> Result<Classes, String> {
        let place = |name: &String| self.classes.iter().position(|(known, _)| known == name);
        list.names.iter().map(|name| place(name).ok_or(format!("no class is named {name}"))).collect()
    }

    pub(crate) fn of_kind(&self, kind: Kind) -> Classes {
        (0..self.classes.len()).filter(|&index| self.classes[index].1 == kind).collect()
    }

    /// The set as a Rust expression.
    pub(crate) fn literal(&self, classes: &Classes) -> String {
        let mut words = vec![0_u64; self.classes.len().div_ceil(64)];
        classes.iter().for_each(|index| words[index / 64] |= 1 << (index % 64));
        format!("Class({words:?})")
    }

    /// The source of a constant for each class and each kind.
    pub(crate) fn constants(&self) -> String {
        let kinds =
            [("ACTIONS", Kind::Action), ("THINGS", Kind::Thing), ("MARKS", Kind::Mark), ("GRAMMAR", Kind::Grammar)];
        let singles = self.classes.iter().zip(0..).map(|((name, _), index)| (name.as_str(), Classes::from([index])));
        let constants: Vec<String> = singles
            .chain(kinds.map(|(name, kind)| (name, self.of_kind(kind))))
            .map(|(name, classes)| format!("pub(crate) const {name}: Self = {};", self.literal(&classes)))
            .collect();
        format!(
            "const WIDTH: usize = {};\nimpl Class {{\n{}\n}}\n",
            self.classes.len().div_ceil(64),
            constants.join("\n")
        )
    }
}

fn text_files(folder: &Path) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
    files.sort();
    Ok(files)
}
