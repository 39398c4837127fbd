//! Writes an index. Each sketch goes to disk as it comes, and only the keys stay in memory.

use std::collections::HashMap;
use std::path::Path;

use skillaudit_lineage::{Known, LIST_LENGTH};

use super::frames::FrameWriter;
use super::index::{Block, Contents};
use super::layout::Filing;
use super::{Ownership, Traced};
use crate::files;

const BLOCK_LENGTH: usize = 128;

pub struct Indexer {
    frames: FrameWriter,
    filing: Option<Filing>,
    skills: Vec<Entry>,
    /// A number for each `owner/name`.
    labels: HashMap<String, u32>,
    /// Each key with an index into `skills`.
    keys: Vec<(u32, u32)>,
}

struct Entry {
    place: u64,
    label: u32,
    /// Who gets a place in a full list: the earliest, or else the shortest, to which the least can have been added.
    rank: (i64, u32),
}

impl Indexer {
    pub fn new(ownership: &Ownership, folders: &[String]) -> anyhow::Result<Self> {
        let filing = ownership.layout.clone().map(|layout| Filing::new(layout, folders));
        Ok(Self { frames: FrameWriter::new()?, filing, skills: Vec::new(), labels: HashMap::new(), keys: Vec::new() })
    }

    pub fn add(&mut self, Traced { skill, profile }: Traced) -> anyhow::Result<()> {
        let number = u32::try_from(self.skills.len())?;
        let date = skill.published.as_deref().and_then(|date| date.parse::<jiff::Timestamp>().ok());
        let rank = (date.map_or(i64::MAX, jiff::Timestamp::as_second), profile.sketch.length);
        let label = if skill.owner.is_some() { *self.labels.entry(skill.label()).or_insert(number) } else { number };
        let known = Known { skill, sketch: profile.sketch, arrival: 0 };
        self.keys.extend(known.keys().into_iter().map(|key| (key, number)));
        self.skills.push(Entry { place: self.frames.add(&known)?, label, rank });
        Ok(())
    }

    pub fn skills(&self) -> usize {
        self.skills.len()
    }

    /// Replaces the file whole or not at all, and gives its size.
    pub fn write(mut self, path: &Path) -> anyhow::Result<u64> {
        let skills = &self.skills;
        self.keys.sort_unstable();
        let (mut blocks, mut block, mut first, mut last) = (Vec::new(), Block::new(), 0, 0);
        let mut lists = self.keys.chunk_by_mut(|a, b| a.0 == b.0).peekable();
        while let Some(list) = lists.next() {
            let key = list[0].0;
            if block.is_empty() {
                (first, last) = (key, key);
            }
            list.sort_by_key(|(_, skill)| skills[*skill as usize].rank);
            for entry in listed(list.iter().map(|(_, skill)| &skills[*skill as usize])) {
                block.push((key - std::mem::replace(&mut last, key), entry.place));
            }
            if block.len() >= BLOCK_LENGTH || lists.peek().is_none() {
                blocks.push((first, self.frames.add(&std::mem::take(&mut block))?));
            }
        }
        let mut file = self.frames.finish(&Contents { blocks, filing: self.filing })?;
        files::copy_atomically(path, &mut file)?;
        Ok(file.metadata()?.len())
    }
}

/// The first that fit in a list. Each skill has room for its earliest version and its newest.
fn listed<'a>(ranked: impl Iterator<Item = &'a Entry>) -> Vec<&'a Entry> {
    let mut listed: Vec<&Entry> = Vec::new();
    for entry in ranked {
        match listed.iter().enumerate().filter(|(_, it)| it.label == entry.label).nth(1) {
            Some((at, _)) => listed[at] = entry,
            None if listed.len() < LIST_LENGTH => listed.push(entry),
            None => {}
        }
    }
    listed
}
