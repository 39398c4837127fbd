//! Where in its file a token stands, and the words that lead up to it.

use std::cell::OnceCell;

use crate::bundle::FileKind;
use crate::document::{self, Block, BlockKind};
use crate::facts::Trigger;
use crate::knowledge::Statement;
use crate::knowledge::cues::{self, Cue};
use crate::rules::Skill;
use crate::span::{FileId, Span};

/// How far along a line, and how far up a list, words are read.
const LINE_REACH: usize = 160;
const LEAD_REACH: usize = 40;
/// Files that describe a package or a listing.
const ABOUT_FILES: [&str; 8] =
    ["_meta.json", "origin.json", "marketplace.json", "license", "notice", "changelog", "authors", "contributing"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Medium {
    Prose,
    /// A code block in a document.
    Fence,
    Script,
    Settings,
    /// Tests, other projects' files and the like, whose words say nothing of what the skill does.
    Inert,
}

pub(super) struct Page<'a> {
    pub(super) id: FileId,
    pub(super) text: &'a str,
    /// Whether it is written for people who come across the skill.
    pub(super) is_readme: bool,
    skill: &'a Skill<'a>,
    medium: Medium,
    blocks: OnceCell<Vec<Block>>,
    /// Where the frontmatter ends.
    body_start: usize,
    /// The spans of this file's facts that are only shown, in order.
    shown: Vec<Span>,
}

impl<'a> Page<'a> {
    /// One for each file.
    pub(super) fn all(skill: &'a Skill<'a>) -> impl Iterator<Item = Self> {
        let mut facts = vec![(false, Vec::new()); skill.bundle.files.len()];
        for fact in skill.facts {
            let Some((is_run, shown)) = facts.get_mut(fact.span.file.0 as usize) else { continue };
            *is_run |= fact.trigger >= Trigger::Instructed;
            shown.extend((fact.trigger <= Trigger::Example).then_some(fact.span));
        }
        skill.bundle.iter().zip(facts).map(|((id, _), (is_run, shown))| Self::new(skill, id, is_run, shown))
    }

    fn new(skill: &'a Skill<'a>, id: FileId, is_run: bool, mut shown: Vec<Span>) -> Self {
        shown.sort();
        let file = skill.bundle.file(id);
        let name = file.path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let is_foreign = file.path.split('/').any(|folder| matches!(folder, "node_modules" | "site-packages"));
        let is_about = ABOUT_FILES.iter().any(|about| name.starts_with(about)) || name.contains(".min.");
        let span = Span::new(id, 0..0);
        // A name is the author's choice, so it counts for nothing if the instructions lead there.
        let is_led_to = || is_run || skill.is_in_manual(span);
        let medium = match file.kind {
            _ if (is_foreign || is_about || skill.is_in_test(span)) && !is_led_to() => Medium::Inert,
            _ if name.ends_with(".csv") || name.ends_with(".tsv") => Medium::Inert,
            FileKind::Code(_) if skill.is_in_test(span) => Medium::Inert,
            _ if name.starts_with(".env") || name.ends_with(".env") => Medium::Settings,
            _ if super::junk::is_document(file) => Medium::Prose,
            FileKind::Code(_) => Medium::Script,
            FileKind::Data => Medium::Settings,
            _ => Medium::Inert,
        };
        let body_start = if medium == Medium::Prose { crate::manifest::body_start(&file.text) } else { 0 };
        let is_readme = name.starts_with("readme");
        Self { id, text: &file.text, is_readme, skill, medium, blocks: OnceCell::new(), body_start, shown }
    }

    pub(super) fn span(&self, range: &std::ops::Range<usize>) -> Span {
        Span::new(self.id, range.clone())
    }

    pub(super) fn statement(&self) -> &Statement<'a> {
        self.skill.purpose.at(Span::new(self.id, 0..0))
    }

    /// The blocks that start at or before an offset.
    fn blocks_to(&self, at: usize) -> &[Block] {
        if self.medium != Medium::Prose {
            return &[];
        }
        let blocks = self.blocks.get_or_init(|| document::blocks(self.text));
        &blocks[..blocks.partition_point(|block| block.range.start <= at)]
    }

    pub(super) fn medium(&self, at: usize) -> Medium {
        match self.blocks_to(at).last() {
            Some(_) if at < self.body_start => Medium::Settings,
            Some(Block { kind: BlockKind::Fence { .. }, range, .. }) if at < range.end => Medium::Fence,
            _ => self.medium,
        }
    }

    /// Whether the place lies in code that is labelled an example or a warning.
    pub(super) fn is_only_shown(&self, at: usize) -> bool {
        let earlier = &self.shown[..self.shown.partition_point(|span| span.start as usize <= at)];
        earlier.last().is_some_and(|span| at < span.end as usize)
    }

    /// The line up to an offset.
    pub(super) fn before(&self, at: usize) -> &'a str {
        let near = &self.text[self.text.ceil_char_boundary(at.saturating_sub(LINE_REACH))..at];
        near.rsplit('\n').next().unwrap_or(near)
    }

    pub(super) fn after(&self, at: usize) -> &'a str {
        let near = &self.text[at..self.text.floor_char_boundary(at + LINE_REACH)];
        near.split('\n').next().unwrap_or(near)
    }

    /// What introduces a line, nearest first: the keys above it, or its list's or table's first words and heading.
    pub(super) fn leads(&self, at: usize) -> Vec<&'a str> {
        let mut leads = Vec::new();
        let blocks = self.blocks_to(at);
        if self.medium(at) != Medium::Prose {
            let start = blocks.last().map_or(0, |block| block.range.start);
            let above = &self.text[self.text.ceil_char_boundary(at.saturating_sub(4000).max(start))..at];
            let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t', '-']).len();
            let mut lines = above.rsplit('\n');
            let mut depth = lines.next().map_or(0, indent);
            for line in lines.take(LEAD_REACH * 2).filter(|line| line.contains(char::is_alphabetic)) {
                if indent(line) < depth {
                    depth = indent(line);
                    leads.push(line);
                }
            }
        }
        let Some((own, earlier)) = blocks.split_last() else { return leads };
        let is_row = own.kind == BlockKind::TableRow;
        let mut is_introduced = own.list_depth == 0 && own.kind == BlockKind::Paragraph;
        for (distance, block) in earlier.iter().rev().take(LEAD_REACH).enumerate() {
            let words = &self.text[block.range.clone()];
            match block.kind {
                BlockKind::Heading(_) => {
                    leads.push(words);
                    break;
                }
                BlockKind::TableHead if is_row && !is_introduced => leads.push(words),
                BlockKind::Paragraph if block.list_depth < own.list_depth.max(1) || distance == 0 => {
                    let introduces = words.trim_end().trim_end_matches('*').ends_with([':', '：']);
                    leads.extend((introduces && (!is_introduced || distance == 0)).then_some(words));
                    is_introduced = true;
                }
                _ => {}
            }
        }
        let end_of = |lead: &'a str| &lead[lead.ceil_char_boundary(lead.len().saturating_sub(LINE_REACH))..];
        leads.into_iter().map(end_of).collect()
    }

    pub(super) fn lead_cues(&self, at: usize) -> Cue {
        self.leads(at).into_iter().map(cues::all_in).collect()
    }
}
