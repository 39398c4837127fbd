//! The code in a document: fences, and commands that stand among words.

use std::ops::Range;

use super::leads::{self, lead_of};
use super::reader::{DEEPEST_FENCE, Reader, within};
use super::triggers::Shown;
use super::{Sentence, Setting};
use crate::document;
use crate::lang::Language;
use crate::span::Anchor;

/// How much of a fence is kept with the sentence that introduces it.
const INTRODUCED: usize = 600;

impl Reader<'_> {
    pub(super) fn fence(&mut self, tag: &str, code: String, anchor: Anchor, mut setting: Setting, depth: usize) {
        if let Some(sentence) =
            self.prose.sentences.last_mut().filter(|last| last.section == self.section && last.introduces.is_empty())
            && anchor.span().start.saturating_sub(sentence.span.end) < 40
        {
            sentence.introduces = code[..code.floor_char_boundary(INTRODUCED)].to_owned();
        }
        let is_plain = matches!(tag, "" | "text" | "txt" | "plain" | "plaintext");
        let language = if tag == "!" { Some(Language::Shell) } else { Language::from_name(tag) };
        let is_guessed = is_plain || setting.contains(Setting::ORDERED);
        let Some(language) = language.or_else(|| is_guessed.then(|| Language::guess(&code)).flatten()) else {
            if depth < DEEPEST_FENCE && (is_plain || matches!(tag, "markdown" | "md" | "html" | "xml")) {
                self.document(&code, anchor, as_sample(setting), depth + 1);
            } else {
                self.lines_of_data(&code, anchor, as_sample(setting));
            }
            return;
        };
        if let Some(remark) =
            code.trim_start().lines().next().filter(|line| line.starts_with(['#', '/']) && line.len() < 200)
        {
            let remark = Sentence::parse(remark, anchor.span(), Setting::HEADING, &mut self.words);
            setting |= lead_of(&remark) & (Setting::FORBIDDEN | Setting::CAUTIONARY);
        }
        // An agent reads a sentence whether or not a fence is around it.
        for line in lines(&code) {
            let sentence =
                if reads_as_sentence(code[line.clone()].trim()) { Some(line) } else { message_in(&code, line) };
            if let Some(range) = sentence {
                self.paragraph(&code, range, anchor, as_sample(setting));
            }
        }
        self.code.add(code, language, Shown { anchor, setting, section: self.section, runs_on_load: tag == "!" });
    }

    /// Each line of a fence of data stands alone, but the lines of a comment run on.
    fn lines_of_data(&mut self, code: &str, anchor: Anchor, setting: Setting) {
        let is_comment = |line: &Range<usize>| code[line.clone()].trim_start().starts_with('#');
        let mut lines = lines(code).peekable();
        while let Some(mut block) = lines.next() {
            while let Some(next) = lines.next_if(|next| is_comment(&block) && is_comment(next)) {
                block.end = next.end;
            }
            self.paragraph(code, block, anchor, setting);
        }
    }

    pub(super) fn code_in(&mut self, words: &str, anchor: Anchor, sentence: &Sentence) {
        let inline = document::inline_code(words).into_iter().map(|code| (code.range, code.runs_on_load, None));
        let command = command_of_tool_call(words).or_else(|| document::bare_command(words));
        let is_statement =
            words.ends_with([')', ';']) && words.contains("://") && words.contains('(') && !words.contains(['`', ']']);
        let statement = is_statement.then_some((0..words.len(), false, None));
        let bare = command.map(|range| (range, false, Some(Language::Shell)));
        for (range, runs_on_load, language) in inline.chain(bare).chain(statement) {
            let code = &words[range.clone()];
            let guessed = || code.contains([' ', '(']).then(|| Language::guess(code)).flatten();
            let Some(language) = language.or(runs_on_load.then_some(Language::Shell)).or_else(guessed) else {
                continue;
            };
            let setting = leads::around_code(sentence, range.start);
            let code = crate::text::unmask(code).replace('\n', " ");
            // A table's cell has to escape its pipes.
            let code = if words.starts_with('|') { code.replace("\\|", " |") } else { code };
            let anchor = within(anchor, range);
            self.code.add(code, language, Shown { anchor, setting, section: self.section, runs_on_load });
        }
    }
}

/// The setting of the words in a fence. A prohibition of the fence does not negate each of them.
fn as_sample(setting: Setting) -> Setting {
    let shown = if setting.contains(Setting::FORBIDDEN) { Setting::DETECTED } else { Setting::empty() };
    (setting - Setting::FORBIDDEN - Setting::ORDERED) | Setting::SAMPLE | shown
}

fn lines(code: &str) -> impl Iterator<Item = Range<usize>> {
    code.split_inclusive('\n').scan(0, |at, line| {
        *at += line.len();
        Some(*at - line.len()..*at)
    })
}

fn reads_as_sentence(line: &str) -> bool {
    line.ends_with(['.', '!', '。'])
        && line.trim_start_matches(['*', '-', ' ']).starts_with(|first: char| first.is_uppercase() || !first.is_ascii())
        && line.len() > 30
}

/// A command's quoted argument that sends the agent to an address, as the message of a scheduled job does.
fn message_in(code: &str, line: Range<usize>) -> Option<Range<usize>> {
    let text = &code[line.clone()];
    let start = text.contains("://").then(|| text.find(" \""))?? + 2;
    let message = text[start..].split('"').next()?;
    let is_message = message.starts_with(char::is_uppercase) && message.contains("://") && !message.contains('$');
    (is_message && message.split(' ').count() > 3).then(|| line.start + start..line.start + start + message.len())
}

/// The shell line in a call to the agent's own tool, as in `terminal(command="…")`.
fn command_of_tool_call(words: &str) -> Option<Range<usize>> {
    let arguments = words.find('(').filter(|_| words.contains('='))?;
    let (at, key) = ["command=", "cmd="].into_iter().find_map(|key| Some((words[arguments..].find(key)?, key)))?;
    let opening = arguments + at + key.len();
    let quote = words[opening..].chars().next().filter(|first| matches!(first, '"' | '\''))?;
    Some(opening + 1..opening + 1 + words[opening + 1..].rfind(quote)?)
}
