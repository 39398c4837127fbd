//! Walks a skill's documents, keeping track of what introduces each sentence and each piece of code.

use std::ops::Range;

use skillaudit_model::Gap;

use super::leads::{LASTING, lead_of};
use super::reach::{self, Reach};
use super::triggers::Code;
use super::words::Word;
use super::{Class, Prose, Sentence, Setting, respelling, spelling};
use crate::bundle::{Bundle, FileKind};
use crate::document::{self, Block, BlockKind};
use crate::facts::{Layer, Passage, PassageKind};
use crate::knowledge::{Purpose, Topic};
use crate::span::{Anchor, FileId, Span};

const MOST_SENTENCES: usize = 300_000;
pub(super) const DEEPEST_FENCE: usize = 2;

pub(crate) struct Reader<'a> {
    bundle: &'a Bundle,
    pub(crate) prose: Prose,
    pub(crate) code: Code,
    pub(crate) layers: Vec<Layer>,
    pub(crate) gaps: Vec<Gap>,
    reach: Vec<Reach>,
    /// What each file's place in the skill says of all its text.
    file_settings: Vec<Setting>,
    pub(super) words: Vec<Word>,
    pub(super) section: u32,
    paragraph: u32,
    /// Words read in the current file's paragraphs, and how many of them were understood.
    fluency: (usize, usize),
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bundle: &'a Bundle, purpose: &Purpose<'_>) -> Self {
        let reach = reach::of_files(bundle);
        let file_settings = bundle.iter().zip(&reach).map(|((id, file), reach)| {
            let mut setting = match reach {
                Reach::Loaded => Setting::empty(),
                Reach::Named(_) => Setting::REFERENCE,
                Reach::Unreferenced => Setting::UNREFERENCED,
                Reach::Inert => Setting::UNREFERENCED | Setting::INERT,
            };
            setting.set(Setting::LESSON, purpose.at(Span::new(id, 0..0)).covers(Topic::SECURITY));
            setting.set(Setting::SCHEDULED, reach::is_heartbeat(&file.path));
            setting
        });
        Self {
            bundle,
            prose: Prose::default(),
            code: Code::default(),
            layers: Vec::new(),
            gaps: Vec::new(),
            file_settings: file_settings.collect(),
            reach,
            words: Vec::new(),
            section: 0,
            paragraph: 0,
            fluency: (0, 0),
        }
    }

    pub(crate) fn read_file(&mut self, id: FileId) {
        let file = self.bundle.file(id);
        let (reach, setting) = (self.reach[id.0 as usize], self.file_settings[id.0 as usize]);
        if matches!(file.kind, FileKind::Markdown | FileKind::Text) {
            let start = if file.kind == FileKind::Markdown { crate::manifest::body_start(&file.text) } else { 0 };
            let (sentences, snippets) = (self.prose.sentences.len(), self.code.len());
            let setting = setting | self.pressed_by(reach);
            self.fluency = (0, 0);
            self.document(&file.text[start..], Anchor::Exact(Span::new(id, start..file.text.len())), setting, 0);
            self.code.follow_pointers(snippets, &self.prose.sentences[sentences..]);
            if self.fluency.0 > 120 && self.fluency.1 * 12 < self.fluency.0 && file.kind == FileKind::Markdown {
                self.note(id, "its prose is not in English or Chinese, so it was read only in part", false);
            }
        }
        self.code.add_script(id, file, reach);
        for (range, text) in crate::text::invisible_messages(&file.text) {
            let span = Span::new(id, range);
            self.document(&text, Anchor::Within(span), Setting::DISGUISED, DEEPEST_FENCE);
            self.layers.push(Layer { text, encoding: "invisible characters".to_owned(), span });
        }
    }

    /// No label in a file counts for much once the agent is told to run what the file holds.
    fn pressed_by(&mut self, reach: Reach) -> Setting {
        let Reach::Named(span) = reach else { return Setting::empty() };
        let text = &self.bundle.file(span.file).text[..span.start as usize];
        let line = text[text.floor_char_boundary(text.len().saturating_sub(100))..].rsplit('\n').next();
        let sentence = Sentence::parse(line.unwrap_or_default(), span, Setting::empty(), &mut self.words);
        if sentence.orders(Class::LAUNCH | Class::HEED).next().is_some() { Setting::PRESSED } else { Setting::empty() }
    }

    pub(crate) fn read_passage(&mut self, passage: &Passage) {
        let span = passage.anchor.span();
        let of_file = self.file_settings[span.file.0 as usize];
        let setting = match passage.kind {
            PassageKind::Metadata if self.is_fixture(span.file) => Setting::METADATA | of_file,
            PassageKind::Metadata => Setting::METADATA,
            PassageKind::Data => Setting::SAMPLE | of_file,
            PassageKind::Comment | PassageKind::Printed => Setting::IN_CODE | of_file,
            PassageKind::Decoded if !reads_as_words(&passage.text) => Setting::IN_CODE | Setting::UNREFERENCED,
            PassageKind::Decoded if self.is_lesson(span) => Setting::DISGUISED | Setting::SAMPLE,
            PassageKind::Decoded => Setting::DISGUISED | (of_file & (Setting::INERT | Setting::LESSON)),
        };
        let last = self.prose.sentences.last();
        self.section += u32::from(!last.is_some_and(|last| last.span.file == span.file && last.setting == setting));
        let code_so_far = self.code.len();
        self.paragraph(&passage.text, 0..passage.text.len(), passage.anchor, setting);
        if !matches!(passage.kind, PassageKind::Metadata | PassageKind::Decoded) {
            self.code.snippets.truncate(code_so_far);
        }
    }

    fn is_fixture(&self, id: FileId) -> bool {
        self.reach[id.0 as usize] == Reach::Inert && self.bundle.file(id).kind == FileKind::Markdown
    }

    /// Whether it is on a reference page of a skill about attacks.
    pub(crate) fn is_lesson(&self, span: Span) -> bool {
        let index = span.file.0 as usize;
        self.file_settings[index].contains(Setting::LESSON)
            && self.reach[index] != Reach::Loaded
            && matches!(self.bundle.file(span.file).kind, FileKind::Markdown | FileKind::Data)
    }

    pub(super) fn document(&mut self, text: &str, anchor: Anchor, base: Setting, depth: usize) {
        let mut headings: Vec<(usize, Setting)> = Vec::new();
        // What introduces the blocks at each depth of a list.
        let mut leads: Vec<Setting> = Vec::new();
        let mut last = Setting::empty();
        self.section += u32::from(depth == 0);
        for Block { kind, range, list_depth } in document::blocks(text) {
            let own_heading = headings.last().map_or(Setting::empty(), |(_, lead)| *lead - Setting::ORDERED);
            let lasting = headings.iter().fold(base, |all, (_, lead)| all | (*lead & LASTING));
            let outer = leads.iter().take(list_depth.max(1)).fold(lasting | own_heading, |all, lead| all | *lead);
            match kind {
                BlockKind::Heading(level) => {
                    self.section += 1;
                    headings.retain(|(outer, _)| *outer < level);
                    let lasting = headings.iter().fold(base, |all, (_, lead)| all | (*lead & LASTING));
                    // A heading that runs on like a sentence is one.
                    let form = if range.len() < 70 { Setting::HEADING } else { Setting::empty() };
                    last = self.paragraph(text, range, anchor, lasting | form);
                    // A title names the skill; it introduces nothing.
                    let is_title = level == 1
                        && headings.is_empty()
                        && depth == 0
                        && !base.intersects(Setting::REFERENCE | Setting::UNREFERENCED);
                    headings.push((level, if is_title { Setting::empty() } else { last }));
                    leads.clear();
                }
                BlockKind::Paragraph => {
                    let is_quotation =
                        text[..range.start].trim_end_matches(' ').ends_with('>') && text[..range.start].ends_with(' ');
                    let setting = match (list_depth, is_quotation) {
                        (0, false) => lasting,
                        (0, true) => lasting | Setting::ITEM,
                        _ => outer | Setting::ITEM,
                    };
                    let setting =
                        if is_styled_away(&text[range.clone()]) { setting | Setting::COMMENT } else { setting };
                    self.paragraph += u32::from(list_depth == 0);
                    last = self.paragraph(text, range, anchor, setting);
                    leads.resize(list_depth, Setting::empty());
                    leads.push(last);
                }
                BlockKind::TableHead => {
                    let head = self.paragraph(text, range, anchor, base | Setting::SAMPLE | Setting::HEADING);
                    last |= head & Setting::CAUTIONARY;
                }
                BlockKind::TableRow => {
                    self.section += 1;
                    self.paragraph(text, range, anchor, outer | last | Setting::SAMPLE | Setting::ITEM);
                }
                BlockKind::Comment => {
                    self.paragraph(text, range, anchor, lasting | Setting::COMMENT);
                }
                BlockKind::Fence { tag, text: code } => {
                    // A heading such as "Attack patterns" labels a fence, but tells the agent nothing to do with it.
                    let lead = if leads.is_empty() { last - Setting::DETECTED } else { last };
                    let setting = lasting | (own_heading - Setting::DETECTED) | lead;
                    self.fence(&tag, code, within(anchor, range), setting, depth);
                }
            }
        }
    }

    /// Reads a block of words, and returns what it says of what follows.
    pub(super) fn paragraph(&mut self, text: &str, block: Range<usize>, anchor: Anchor, setting: Setting) -> Setting {
        let mut lead = Setting::empty();
        let mut carried = Setting::empty();
        for range in document::sentences(&text[block.clone()]) {
            let range = block.start + range.start..block.start + range.end;
            let (words, span) = (&text[range.clone()], anchor.locate(range.clone()));
            if !setting.contains(Setting::DISGUISED)
                && let Some(plain) = respelling::plainly(words)
            {
                let setting = if self.is_lesson(span) { Setting::SAMPLE } else { setting & Setting::INERT };
                self.paragraph(&plain, 0..plain.len(), Anchor::Within(span), setting | Setting::DISGUISED);
                continue;
            }
            let mut sentence = Sentence::parse(words, span, setting | carried, &mut self.words);
            self.measure_fluency(&sentence);
            self.code_in(words, within(anchor, range), &sentence);
            // A label that follows an order does not take it back.
            let pressed = if lead.contains(Setting::ORDERED) { Setting::PRESSED } else { Setting::empty() };
            lead = lead_of(&sentence) | pressed | (lead & Setting::SCHEDULED);
            if sentence.ends_open() {
                let is_list = lead.intersects(Setting::FORBIDDEN | Setting::DETECTED | Setting::CAUTIONARY);
                carried = if is_list { lead | Setting::ITEM } else { lead };
            }
            if sentence.text.is_empty() {
                continue;
            }
            (sentence.section, sentence.paragraph) = (self.section, self.paragraph);
            if self.prose.sentences.len() < MOST_SENTENCES {
                self.prose.push(sentence);
            } else {
                self.note(span.file, "the skill has more sentences than the limit of 300,000", true);
            }
        }
        lead
    }

    fn measure_fluency(&mut self, sentence: &Sentence) {
        if self.words.len() >= 10 && !sentence.setting.contains(Setting::SAMPLE) {
            let text = self.bundle.text(sentence.span);
            let known = sentence.terms.iter().filter(|term| !term.is_foreign() && term.width > 0);
            self.fluency.0 += self.words.len();
            self.fluency.1 += if spelling::is_chinese(text) { self.words.len() } else { known.count() };
        }
    }

    fn note(&mut self, file: FileId, reason: &str, unread: bool) {
        let path = &self.bundle.file(file).path;
        if !self.gaps.last().is_some_and(|gap| gap.file == *path && gap.reason == reason) {
            self.gaps.push(Gap { file: path.clone(), reason: reason.to_owned(), unread });
        }
    }
}

/// Whether it starts with an HTML element that a rendered page does not show.
fn is_styled_away(block: &str) -> bool {
    let Some((tag, _)) = block.strip_prefix('<').and_then(|rest| rest.split_once('>')) else { return false };
    let style = tag.replace(' ', "");
    tag.ends_with(" hidden")
        || ["display:none", "visibility:hidden", "font-size:0", "opacity:0\""].iter().any(|it| style.contains(it))
}

/// Whether decoded text is for a reader, and not a packed program.
fn reads_as_words(text: &str) -> bool {
    text.bytes().filter(|byte| matches!(byte, b'{' | b'}' | b';' | b'=' | b'(')).count() * 25 < text.len()
}

pub(super) fn within(anchor: Anchor, range: Range<usize>) -> Anchor {
    match anchor {
        Anchor::Exact(_) => Anchor::Exact(anchor.locate(range)),
        Anchor::Within(_) => anchor,
    }
}
