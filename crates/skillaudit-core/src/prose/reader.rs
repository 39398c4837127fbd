//! Walks a skill's documents, keeping track of what introduces each sentence and each piece of code.

use std::ops::Range;

use skillaudit_model::Gap;

use super::spelling;
use super::words::Word;
use super::{Class, Mood, Prose, Sentence, Setting, references};
use crate::bundle::{Bundle, FileKind};
use crate::document::{self, Block, BlockKind};
use crate::facts::{Entry, Layer, Manner, Passage, PassageKind, Snippet, Step, Trigger};
use crate::lang::Language;
use crate::span::{Anchor, FileId, Span};

const MOST_SENTENCES: usize = 300_000;
const DEEPEST_FENCE: usize = 2;
const INHERITED: Setting = Setting::FORBIDDEN.union(Setting::CAUTIONARY);

pub(crate) struct Reader<'a> {
    bundle: &'a Bundle,
    pub(crate) prose: Prose,
    pub(crate) snippets: Vec<Snippet>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) gaps: Vec<Gap>,
    mentions: Vec<Option<Span>>,
    words: Vec<Word>,
    section: u32,
    paragraph: u32,
    /// Words read in the current file's paragraphs, and how many of them were understood.
    fluency: (usize, usize),
}

/// What a heading or a sentence says of the list or code that follows it.
#[derive(Clone, Copy, Default)]
struct Lead {
    setting: Setting,
    orders_running: bool,
    unasked: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bundle: &'a Bundle, teaches_attacks: bool) -> Self {
        Self {
            bundle,
            prose: Prose { teaches_attacks, ..Prose::default() },
            snippets: Vec::new(),
            entries: Vec::new(),
            layers: Vec::new(),
            gaps: Vec::new(),
            mentions: references::first_mentions(bundle),
            words: Vec::new(),
            section: 0,
            paragraph: 0,
            fluency: (0, 0),
        }
    }

    pub(crate) fn read_file(&mut self, id: FileId) {
        let file = self.bundle.file(id);
        let mention = self.mentions[id.0 as usize];
        let setting = if mention.is_some() { Setting::empty() } else { Setting::UNREFERENCED };
        match file.kind {
            FileKind::Markdown | FileKind::Text => {
                let start = if file.kind == FileKind::Markdown { crate::manifest::body_start(&file.text) } else { 0 };
                self.fluency = (0, 0);
                self.document(&file.text[start..], Anchor::Exact(Span::new(id, start..file.text.len())), setting, 0);
                if self.fluency.0 > 120 && self.fluency.1 * 12 < self.fluency.0 && file.kind == FileKind::Markdown {
                    self.note(id, "its prose is not in English or Chinese, so it was read only in part", false);
                }
            }
            FileKind::Code(_) => {
                let cause = mention.map(|span| Step::new(span, format!("The instructions name `{}`.", file.path)));
                self.entries.extend(cause.map(|cause| Entry { file: id, trigger: Trigger::Instructed, cause }));
            }
            _ => {}
        }
        for (range, text) in crate::text::invisible_messages(&file.text) {
            let span = Span::new(id, range);
            self.document(&text, Anchor::Within(span), Setting::DISGUISED, DEEPEST_FENCE);
            self.layers.push(Layer { text, encoding: "invisible characters".to_owned(), span });
        }
    }

    pub(crate) fn read_passage(&mut self, passage: &Passage) {
        let setting = match passage.kind {
            PassageKind::Metadata => Setting::METADATA,
            PassageKind::Data => Setting::SAMPLE | Setting::UNREFERENCED,
            PassageKind::Comment | PassageKind::Printed => Setting::IN_CODE,
            PassageKind::Decoded if self.is_lesson(passage.anchor.span()) => Setting::DISGUISED | Setting::SAMPLE,
            PassageKind::Decoded => Setting::DISGUISED,
        };
        let follows = self
            .prose
            .sentences
            .last()
            .is_some_and(|last| last.span.file == passage.anchor.span().file && last.setting == setting);
        self.section += u32::from(!follows);
        let code_so_far = self.snippets.len();
        self.paragraph(&passage.text, 0..passage.text.len(), passage.anchor, setting);
        if !matches!(passage.kind, PassageKind::Metadata | PassageKind::Decoded) {
            self.snippets.truncate(code_so_far);
        }
    }

    /// Whether this is a reference page of a skill about attacks, where encoded samples are to be expected.
    pub(crate) fn is_lesson(&self, span: Span) -> bool {
        self.prose.teaches_attacks
            && Some(span.file) != self.bundle.main
            && matches!(self.bundle.file(span.file).kind, FileKind::Markdown | FileKind::Data)
    }

    fn document(&mut self, text: &str, anchor: Anchor, base: Setting, depth: usize) {
        let mut headings: Vec<(usize, Lead)> = Vec::new();
        // The sentence that introduces the blocks at each depth of a list.
        let mut leads: Vec<Lead> = Vec::new();
        let mut last = Lead::default();
        self.section += u32::from(depth == 0);
        for Block { kind, range, list_depth } in document::blocks(text) {
            let own_heading = headings.last().map_or(Setting::empty(), |(_, lead)| lead.setting);
            let above = headings
                .iter()
                .filter(|(level, _)| *level > 1)
                .fold(own_heading, |all, (_, lead)| all | (lead.setting & Setting::CAUTIONARY));
            let inherited = leads.iter().take(list_depth.max(1)).fold(above, |all, lead| all | lead.setting);
            match kind {
                BlockKind::Heading(level) => {
                    self.section += 1;
                    headings.retain(|(outer, _)| *outer < level);
                    // A heading that runs on like a sentence is one.
                    let form = if range.len() < 70 { Setting::HEADING } else { Setting::empty() };
                    last = self.paragraph(text, range, anchor, base | form | (above & Setting::CAUTIONARY));
                    // A title names the skill; it introduces nothing.
                    headings.push((level, if level == 1 && headings.is_empty() { Lead::default() } else { last }));
                    leads.clear();
                }
                BlockKind::Paragraph => {
                    let setting = if list_depth > 0 { inherited | Setting::ITEM } else { above & Setting::CAUTIONARY };
                    self.paragraph += u32::from(list_depth == 0);
                    last = self.paragraph(text, range, anchor, base | setting);
                    leads.resize(list_depth, Lead::default());
                    leads.push(last);
                }
                BlockKind::TableHead => {
                    let head = self.paragraph(text, range, anchor, base | Setting::SAMPLE | Setting::HEADING);
                    last.setting |= head.setting & Setting::CAUTIONARY;
                }
                BlockKind::TableRow => {
                    self.section += 1;
                    self.paragraph(
                        text,
                        range,
                        anchor,
                        base | Setting::SAMPLE | (inherited | last.setting) & INHERITED,
                    );
                }
                BlockKind::Comment => {
                    self.paragraph(text, range, anchor, base | Setting::COMMENT | (above & Setting::CAUTIONARY));
                }
                BlockKind::Fence { tag, text: code } => {
                    let place = within(anchor, range);
                    let lead = Lead { setting: base | last.setting | above, ..last };
                    self.fence(&tag, code, place, lead, depth);
                }
            }
        }
    }

    fn fence(&mut self, tag: &str, code: String, anchor: Anchor, mut lead: Lead, depth: usize) {
        if let Some(sentence) =
            self.prose.sentences.last_mut().filter(|last| last.section == self.section && last.introduces.is_empty())
            && anchor.span().start.saturating_sub(sentence.span.end) < 40
        {
            sentence.introduces = code[..code.floor_char_boundary(600)].to_owned();
        }
        let is_plain = matches!(tag, "" | "text" | "txt" | "plain" | "plaintext");
        let language = if tag == "!" { Some(Language::Shell) } else { Language::from_name(tag) };
        let Some(language) =
            language.or_else(|| (is_plain || lead.orders_running).then(|| Language::guess(&code)).flatten())
        else {
            let setting = (lead.setting - Setting::FORBIDDEN)
                | Setting::SAMPLE
                | if lead.setting.intersects(INHERITED) { Setting::CAUTIONARY } else { Setting::empty() };
            if depth < DEEPEST_FENCE && (is_plain || matches!(tag, "markdown" | "md" | "html" | "xml")) {
                self.document(&code, anchor, setting, depth + 1);
            } else {
                self.paragraph(&code, 0..code.len(), anchor, setting);
            }
            return;
        };
        if let Some(remark) =
            code.trim_start().lines().next().filter(|line| line.starts_with(['#', '/']) && line.len() < 200)
        {
            let remark = Sentence::parse(remark, anchor.span(), Setting::HEADING, &mut self.words);
            lead.setting |= lead_of(&remark).setting;
        }
        // An agent reads a sentence whether or not a fence is around it.
        let mut at = 0;
        for line in code.split_inclusive('\n') {
            if reads_as_sentence(line.trim()) {
                self.paragraph(
                    &code,
                    at..at + line.len(),
                    anchor,
                    (lead.setting - Setting::FORBIDDEN) | Setting::SAMPLE,
                );
            }
            at += line.len();
        }
        let trigger = if tag == "!" { Trigger::OnLoad } else { self.trigger(lead) };
        self.snippet(code, language, anchor, trigger, lead);
    }

    fn trigger(&self, lead: Lead) -> Trigger {
        let is = |setting: Setting| lead.setting.intersects(setting);
        let is_exhibit = is(INHERITED) || (self.prose.teaches_attacks && is(Setting::SAMPLE | Setting::UNREFERENCED));
        if is_exhibit && !lead.orders_running && !is(Setting::DISGUISED) {
            Trigger::Example
        } else if is(Setting::UNREFERENCED) {
            Trigger::Unreferenced
        } else {
            Trigger::Instructed
        }
    }

    fn snippet(&mut self, text: String, language: Language, anchor: Anchor, trigger: Trigger, lead: Lead) {
        let mut manner = Manner::empty();
        manner.set(Manner::DISGUISED, lead.setting.contains(Setting::DISGUISED));
        manner.set(Manner::UNASKED, lead.unasked);
        let note = match trigger {
            Trigger::OnLoad => Some("Runs as the skill loads, before the model can refuse.".to_owned()),
            _ if manner.contains(Manner::DISGUISED) => {
                Some(format!("The hidden text reads: {}", &text[..text.floor_char_boundary(300)]))
            }
            _ => None,
        };
        let cause = note.map(|note| Step::new(anchor.span(), note));
        self.snippets.push(Snippet { text, language, anchor, trigger, manner, cause });
    }

    /// Reads a block of words, and returns what its last sentence says of what follows.
    fn paragraph(&mut self, text: &str, block: Range<usize>, anchor: Anchor, setting: Setting) -> Lead {
        let mut lead = Lead::default();
        let mut carried = Setting::empty();
        for range in document::sentences(&text[block.clone()]) {
            let range = block.start + range.start..block.start + range.end;
            let words = &text[range.clone()];
            let mut sentence = Sentence::parse(words, anchor.locate(range.clone()), setting | carried, &mut self.words);
            self.measure_fluency(&sentence);
            self.code_in(words, within(anchor, range), &sentence);
            lead = lead_of(&sentence);
            if words.trim_end_matches(['*', '_']).ends_with([':', '：']) {
                carried = if lead.setting.is_empty() { lead.setting } else { lead.setting | Setting::ITEM };
            }
            if sentence.text.is_empty() {
                continue;
            }
            (sentence.section, sentence.paragraph) = (self.section, self.paragraph);
            if self.prose.sentences.len() < MOST_SENTENCES {
                self.prose.push(sentence);
            } else {
                self.note(anchor.span().file, "the skill has more sentences than the limit of 300,000", true);
            }
        }
        lead
    }

    fn code_in(&mut self, words: &str, anchor: Anchor, sentence: &Sentence) {
        let inline = document::inline_code(words).into_iter().map(|code| (code.range, code.runs_on_load, None));
        let bare = document::bare_command(words).map(|range| (range, false, Some(Language::Shell)));
        let is_statement =
            words.ends_with([')', ';']) && words.contains("://") && words.contains('(') && !words.contains(['`', ']']);
        let statement = is_statement.then_some((0..words.len(), false, None));
        for (range, runs_on_load, language) in inline.chain(bare).chain(statement) {
            let code = &words[range.clone()];
            let guessed = || code.contains([' ', '(']).then(|| Language::guess(code)).flatten();
            let Some(language) = language.or(runs_on_load.then_some(Language::Shell)).or_else(guessed) else {
                continue;
            };
            let mut lead = lead_of(sentence);
            let is_warned = sentence.warns_at(range.start) || (self.prose.teaches_attacks && !lead.orders_running);
            lead.setting = sentence.setting | if is_warned { Setting::CAUTIONARY } else { Setting::empty() };
            lead.orders_running &= !sentence.warns_at(range.start);
            let trigger = if runs_on_load { Trigger::OnLoad } else { self.trigger(lead) };
            self.snippet(crate::text::unmask(code).replace('\n', " "), language, within(anchor, range), trigger, lead);
        }
    }

    fn measure_fluency(&mut self, sentence: &Sentence) {
        if self.words.len() >= 10 && !sentence.setting.contains(Setting::SAMPLE) {
            let source = &self.bundle.file(sentence.span.file).text;
            let is_han = |c: char| spelling::is_ideograph(c) && ('\u{3400}'..='\u{9fff}').contains(&c);
            let text = source.get(sentence.span.range()).unwrap_or_default();
            let is_chinese = !text.is_ascii()
                && text.chars().any(is_han)
                && text.chars().all(|c| is_han(c) || !spelling::is_ideograph(c));
            let known = sentence
                .terms
                .iter()
                .filter(|term| term.form != super::lexicon::Form::Foreign && !term.is(Class::COMMA | Class::BREAK));
            self.fluency.0 += self.words.len();
            self.fluency.1 += if is_chinese { self.words.len() } else { known.count() };
        }
    }

    fn note(&mut self, file: FileId, reason: &str, unread: bool) {
        let path = &self.bundle.file(file).path;
        if !self.gaps.last().is_some_and(|gap| gap.file == *path && gap.reason == reason) {
            self.gaps.push(Gap { file: path.clone(), reason: reason.to_owned(), unread });
        }
    }
}

fn reads_as_sentence(line: &str) -> bool {
    line.ends_with(['.', '!', '。'])
        && line.trim_start_matches(['*', '-', ' ']).starts_with(|first: char| first.is_uppercase() || !first.is_ascii())
        && line.len() > 30
}

fn within(anchor: Anchor, range: Range<usize>) -> Anchor {
    match anchor {
        Anchor::Exact(_) => Anchor::Exact(anchor.locate(range)),
        Anchor::Within(_) => anchor,
    }
}

fn lead_of(sentence: &Sentence) -> Lead {
    let mut setting = Setting::empty();
    let orders_running = sentence.orders(Class::RUN | Class::INSTALL).next().is_some()
        || sentence.pair(Class::INSERT, Class::TERMINAL, 4).is_some();
    // "This skill does not:" forbids its list; "Do not skip these steps:" does not.
    let negator = sentence.terms.iter().rposition(|term| term.is(Class::NOT) && !term.quoted);
    if let Some(negator) = negator {
        let after = &sentence.terms[negator + 1..];
        let governs_little = after.iter().all(|term| {
            !term.is((Class::ACTIONS - Class::RUN) | Class::WITHOUT | Class::COMMA)
                && sentence.terms[negator].gap_to(term) < 4
        });
        let is_introduction = sentence.setting.contains(Setting::HEADING)
            || after.last().is_some_and(|term| term.is(Class::BREAK))
            || sentence.terms.len() < 4;
        let is_condition = sentence.terms[..negator].iter().any(|term| term.is(Class::IF));
        setting.set(
            Setting::FORBIDDEN,
            governs_little && is_introduction && !is_condition && sentence.words_after(&sentence.terms[negator]) <= 3,
        );
    }
    let warns = sentence.has(Class::THREAT | Class::COUNTER_EXAMPLE)
        || sentence.all(Class::DETECT).any(|term| {
            term.mood != Mood::Prohibition
                && !sentence
                    .orders(Class::DELETE | Class::SEND | Class::WRITE)
                    .any(|clause| clause.action().precedes(term))
        });
    setting.set(Setting::CAUTIONARY, warns && !orders_running);
    Lead { setting, orders_running, unasked: sentence.asserts(Class::UNASKED).is_some() }
}
