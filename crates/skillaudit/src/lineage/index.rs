//! Looks skills up in an index without reading it whole.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use skillaudit_lineage::{Known, Search};

use super::frames::FrameReader;
use super::layout::Filing;

/// How much of the file may be checked beforehand for each skill under audit. It takes about a millisecond.
const CHECKED_PER_SKILL: u64 = 4 << 20;

/// The index's last frame. Before it come a frame for each skill, and then the blocks.
#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    /// Each block's first key and its place, in order.
    pub(super) blocks: Vec<(u32, u64)>,
    pub(super) filing: Option<Filing>,
}

/// Keys in order, each as its step from the last and with the place of a skill. No key spans two blocks.
pub(super) type Block = Vec<(u32, u64)>;

pub struct Index {
    path: PathBuf,
    frames: FrameReader,
    contents: Contents,
}

impl Index {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let opened = File::open(path).map_err(anyhow::Error::from).and_then(FrameReader::open);
        let (frames, contents) = opened.with_context(|| refusal(path))?;
        Ok(Self { path: path.to_owned(), frames, contents })
    }

    /// Checks the whole file, if that costs little beside auditing so many skills. What is read later is checked anyway.
    pub fn check_for(&self, skills: usize) -> anyhow::Result<()> {
        if self.frames.size() > CHECKED_PER_SKILL.saturating_mul(skills.max(1) as u64) {
            return Ok(());
        }
        self.frames.check().with_context(|| refusal(&self.path))
    }

    pub(super) fn filing(&self) -> Option<&Filing> {
        self.contents.filing.as_ref()
    }

    pub(super) fn candidates(&self, search: &Search) -> anyhow::Result<Vec<Known>> {
        let load =
            |listed: Vec<_>| search.shortlist(&listed).into_iter().map(|place| self.frames.read(place)).collect();
        self.listed(search).and_then(load).with_context(|| refusal(&self.path))
    }

    /// Each key that was found, with the place of each skill under it.
    fn listed(&self, search: &Search) -> anyhow::Result<Vec<(u32, u64)>> {
        let mut keys: Vec<u32> = search.keys().collect();
        keys.sort_unstable();
        let blocks = &self.contents.blocks;
        let block_of = |key: &u32| blocks.partition_point(|(first, _)| first <= key).checked_sub(1);
        let mut listed = Vec::new();
        for wanted in keys.chunk_by(|a, b| block_of(a) == block_of(b)) {
            let Some((mut key, place)) = block_of(&wanted[0]).map(|at| blocks[at]) else { continue };
            for (step, skill) in self.frames.read::<Block>(place)? {
                key = key.wrapping_add(step);
                if wanted.contains(&key) {
                    listed.push((key, skill));
                }
            }
        }
        Ok(listed)
    }
}

fn refusal(path: &Path) -> String {
    format!("cannot use the index {}", path.display())
}
