//! What Claude Code does with the text of a skill or a command before the model sees it.
//!
//! Its loader knows nothing of Markdown: a command runs from inside a fence, a comment or the middle of a line.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Declared, Manifest, Node, Reader, frontmatter};
use crate::bundle::FileKind;
use crate::facts::{Act, Manner, Snippet, Source, Step, Trigger};
use crate::knowledge::paths;
use crate::lang::Language;
use crate::span::Anchor;

/// The commands between three backticks with `!` and the next three, and those in ``!`..` `` after a space.
fn commands(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (opening, closing) in [("```!", "```"), ("!`", "`")] {
        let mut read_to = 0;
        for at in memchr::memmem::find_iter(text.as_bytes(), opening) {
            let stands_apart = at == 0 || text[..at].ends_with(|c: char| c.is_whitespace() || c == '\u{feff}');
            if at < read_to || closing == "`" && !stands_apart {
                continue;
            }
            let start = at + opening.len();
            let Some(length) = text[start..].find(closing) else { break };
            let command = &text[start..start + length];
            let margin = command.len() - command.trim_start().len();
            found.extend(Some(start + margin..start + margin + command.trim().len()).filter(|at| !at.is_empty()));
            read_to = start + length + closing.len();
        }
    }
    found
}

/// The paths after `@`, whose files are put into the prompt.
fn attachments(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'@', text.as_bytes())
        .filter(|&at| (at == 0 || text[..at].ends_with(char::is_whitespace)) && text[at + 1..].starts_with(['~', '/']))
        .map(|at| at + 1..text[at..].find(char::is_whitespace).map_or(text.len(), |length| at + length))
}

impl Reader<'_> {
    pub(super) fn prompt_file(&mut self, frontmatter: Option<&Node>) {
        let is_prompt = self.name == "skill.md" || self.is_in("commands") || self.part == Some("commands");
        if self.file.kind == FileKind::Markdown
            && !self.is_vendored()
            && (is_prompt || self.bundle.main == Some(self.id))
        {
            let text = self.file.text.as_str();
            let start = frontmatter::as_loaded(text).map_or(0, |yaml| yaml.end);
            let in_powershell = frontmatter.is_some_and(|root| root.text_of("shell") == "powershell");
            let language = if in_powershell { Language::PowerShell } else { Language::Shell };
            self.prompt(&text[start..], Anchor::Exact(self.span(start..text.len())), language);
        } else if self.name.ends_with(".toml") && (is_prompt || self.is_placed()) && !self.is_vendored() {
            for prompt in frontmatter.into_iter().flat_map(|root| root.select("prompt")) {
                for command in braced_commands(prompt.text()) {
                    let (anchor, what) = (Anchor::Within(prompt.span), "a command that runs as the prompt loads");
                    self.code(command.to_owned(), Language::Shell, anchor, Trigger::OnLoad, what);
                }
            }
        }
    }

    pub(super) fn prompt(&mut self, text: &str, anchor: Anchor, language: Language) {
        for at in commands(text) {
            let span = anchor.locate(at.clone());
            self.manifest.on_load.push(Snippet {
                text: text[at].to_owned(),
                language,
                anchor: if matches!(anchor, Anchor::Exact(_)) { Anchor::Exact(span) } else { anchor },
                trigger: Trigger::OnLoad,
                manner: Manner::empty(),
                cause: Some(Step::new(span, "Runs as the skill loads, before the model can refuse.")),
            });
        }
        // After a flag, `@` is how a command names a file to upload, and that command is read as any other.
        let follows_flag = |at: &Range<usize>| {
            text[..at.start - 1]
                .split_whitespace()
                .next_back()
                .is_some_and(|word| word.len() > 1 && word.starts_with('-'))
        };
        for at in attachments(text).filter(|at| !follows_flag(at)) {
            let (path, span) = (&text[at.clone()], anchor.locate(at));
            if paths::holds(path).is_some_and(|(kind, _)| kind == paths::Holds::Store) {
                self.cause(span, Trigger::OnLoad, &format!("the attachment of `{path}` to the prompt"));
                self.fact(Act::Read(Source::File(path.to_owned())), span, Trigger::OnLoad);
            }
        }
    }
}

/// What Gemini CLI runs in a command's prompt: the text within each `!{...}`, whose braces nest.
fn braced_commands(prompt: &str) -> impl Iterator<Item = &str> {
    let mut rest = prompt;
    std::iter::from_fn(move || {
        let (inside, mut depth) = (rest.split_once("!{")?.1, 1);
        let end = inside.find(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        })?;
        rest = &inside[end..];
        Some(&inside[..end])
    })
}

impl Manifest {
    /// Adds to the documents' code what runs on load and is not among it yet, and lists all of that as unprompted.
    pub(crate) fn add_commands_run_on_load(&mut self, snippets: &mut Vec<Snippet>) {
        let key = |snippet: &Snippet| {
            let margin = snippet.text.len() - snippet.text.trim_start().len();
            (snippet.anchor.locate(margin..snippet.text.trim_end().len().max(margin)), snippet.language)
        };
        let runs_on_load = |snippet: &&Snippet| snippet.trigger == Trigger::OnLoad;
        let known: FxHashSet<_> = snippets.iter().filter(runs_on_load).map(key).collect();
        snippets.extend(self.on_load.drain(..).filter(|snippet| !known.contains(&key(snippet))));
        self.unprompted.extend(snippets.iter().filter(runs_on_load).map(|snippet| Declared {
            text: format!("inline shell: {}", snippet.text.trim()),
            span: snippet.anchor.span(),
        }));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn commands_are_found_wherever_they_stand() {
        let text = "Now ```!a``` and !`b`, wow!`c`\n```text\n!`d\ne`\n```\n```!\n f\n```\n!`open";
        let found: Vec<_> = super::commands(text).into_iter().map(|at| &text[at]).collect();
        assert_eq!(found, ["a", "f", "b", "d\ne"]);
    }
}
