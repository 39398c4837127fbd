//! What a skill declares, and what its configuration runs unprompted.

mod agent;
mod by_name;
mod component;
mod declarations;
mod dependencies;
mod entry_points;
mod frontmatter;
mod locks;
mod on_load;
mod passages;
mod placed;
mod plugin;
mod project;
mod tasks;
#[cfg(test)]
mod tests;
mod tree;
pub(crate) mod workload;

use std::ops::Range;

use rustc_hash::FxHashSet;
use skillaudit_model::Gap;

pub(crate) use frontmatter::body_start;
pub use frontmatter::field as frontmatter_field;
pub(crate) use placed::{command_lines, settings_tree};
pub(crate) use tree::{Node, json};

use crate::bundle::{Bundle, File, FileKind};
use crate::facts::{Act, Ecosystem, Entry, Fact, Manner, Passage, Snippet, Step, Trigger};
use crate::lang::Language;
use crate::span::{Anchor, FileId, Span};

/// A tree takes many times the memory of its text, so a larger data file is read line by line.
const LARGEST_TREE_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub(crate) text: String,
    pub(crate) span: Span,
}

impl From<&Node> for Declared {
    fn from(node: &Node) -> Self {
        Self { text: node.text().trim().to_owned(), span: node.span }
    }
}

/// A handler that an agent runs on one of its own events.
#[derive(Clone, Debug)]
pub(crate) struct Hook {
    pub(crate) event: String,
    /// The tools that it applies to; empty for all.
    pub(crate) matcher: String,
    /// Its command or prompt.
    pub(crate) action: Declared,
    pub(crate) trigger: Trigger,
}

/// A file's frontmatter, or all of a data file.
#[derive(Debug)]
pub(crate) struct Document {
    pub(crate) file: FileId,
    pub(crate) root: Node,
    /// `OnLoad` where an agent loads it by name; otherwise whether the instructions name it.
    pub(crate) trigger: Trigger,
}

#[derive(Debug, Default)]
pub(crate) struct Manifest {
    pub(crate) name: Option<Declared>,
    pub(crate) version: Option<Declared>,
    pub(crate) description: Option<Declared>,
    pub(crate) homepage: Option<Declared>,
    /// Each rule of `allowed-tools`, such as `Bash(git:*)`.
    pub(crate) grants: Vec<Declared>,
    pub(crate) required_variables: Vec<Declared>,
    pub(crate) required_programs: Vec<Declared>,
    /// Words and phrases that are declared to call the skill up.
    pub(crate) triggers: Vec<Declared>,
    /// Where it asks to be active always.
    pub(crate) always: Option<Span>,
    /// Hooks, servers, lifecycle scripts and the like, each in a phrase for the authority sheet.
    pub(crate) unprompted: Vec<Declared>,
    pub(crate) hooks: Vec<Hook>,
    /// The MCP servers that an agent starts, each with its name.
    servers: Vec<(String, Node)>,
    /// What an agent's own settings let it do without asking.
    pub(crate) permissions: Vec<Declared>,
    /// Commands that configuration holds.
    pub(crate) snippets: Vec<Snippet>,
    /// Commands that the loader takes from instructions. They join the documents' code.
    on_load: Vec<Snippet>,
    /// Code files that run by their name or by configuration.
    pub(crate) entries: Vec<Entry>,
    /// Dependencies, remote servers and HTTP hooks.
    pub(crate) facts: Vec<Fact>,
    /// Exact versions in lock files: ecosystem, name, version and place.
    pub(crate) locked: Vec<(Ecosystem, String, String, Span)>,
    /// Sentence-like values in frontmatter and data files, which an agent may read.
    pub(crate) passages: Vec<Passage>,
    pub(crate) documents: Vec<Document>,
    pub(crate) gaps: Vec<Gap>,
}

impl Manifest {
    /// The main file's frontmatter.
    pub(crate) fn frontmatter(&self, bundle: &Bundle) -> Option<&Node> {
        self.documents.first().filter(|document| Some(document.file) == bundle.main).map(|document| &document.root)
    }
}

/// Reads one file into the manifest.
struct Reader<'a> {
    bundle: &'a Bundle,
    id: FileId,
    file: &'a File,
    /// The file's name, in lower case.
    name: String,
    /// The key under which a plugin's manifest points to the file.
    part: Option<&'static str>,
    manifest: &'a mut Manifest,
    /// Where the values start that have been taken as commands.
    commands: FxHashSet<u32>,
}

pub(crate) fn read(bundle: &Bundle) -> Manifest {
    let mut manifest = Manifest::default();
    // The main file's declarations come first, and win.
    let others = bundle.iter().map(|(id, _)| id).filter(|id| Some(*id) != bundle.main);
    let parts = plugin::parts(bundle);
    for id in bundle.main.into_iter().chain(others) {
        let file = bundle.file(id);
        let name = file.path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let part = parts.get(&id).copied();
        Reader { bundle, id, file, name, part, manifest: &mut manifest, commands: FxHashSet::default() }.read();
    }
    locks::pin(&mut manifest);
    manifest
}

impl<'a> Reader<'a> {
    fn read(&mut self) {
        self.unreadable_settings();
        if self.file.text.is_empty() || self.part.is_none() && self.lock_file() {
            return;
        }
        self.file_that_runs_by_name();
        self.dependency_lines();
        self.entry_point_by_name();
        self.task_file();
        self.workflow();
        self.placed_script();
        let root = self.parse();
        self.prompt_file(root.as_ref());
        let Some(root) = root else { return };
        let trigger = self.trigger();
        self.declarations(&root);
        self.agent_configuration(&root, trigger);
        self.placed_settings(&root);
        self.placed_prompts(&root);
        self.project_configuration(&root);
        self.task_tables(&root);
        self.dependency_tables(&root);
        self.values(&root, trigger);
        self.manifest.documents.push(Document { file: self.id, root, trigger });
    }

    fn parse(&mut self) -> Option<Node> {
        let text = self.file.text.as_str();
        if self.file.kind == FileKind::Markdown && !self.is_plugin_configuration() {
            frontmatter::locate(text).into_iter().for_each(|(yaml, _)| self.comments(yaml, "#"));
            return frontmatter::read(self.id, text);
        }
        let name = self.name.trim_end_matches(".example").trim_end_matches(".sample").trim_end_matches(".template");
        let is_data = self.file.kind == FileKind::Data;
        let (parse, comment): (fn(&str, Anchor) -> Node, _) = match name.rsplit('.').next() {
            _ if self.is_plugin_configuration() => (tree::json, "//"),
            _ if matches!(self.file.kind, FileKind::Code(_) | FileKind::Strings) => return None,
            Some("json" | "json5" | "jsonc" | "jsonl" | "ndjson" | "gyp") => (tree::json, "//"),
            Some("yaml" | "yml") => (tree::yaml, "#"),
            Some("toml" | "pipfile") => (tree::toml, "#"),
            _ if is_data && text.trim_start().starts_with('{') => (tree::json, "//"),
            _ => {
                if is_data {
                    self.sentence_lines();
                }
                return None;
            }
        };
        if text.len() > LARGEST_TREE_BYTES {
            // Padding must not hide what an agent or a package manager would run.
            let unread = self.trigger() == Trigger::OnLoad || self.name == "package.json";
            let reason = "it is too large to read as configuration, so only its sentences were read".to_owned();
            self.manifest.gaps.push(Gap { file: self.file.path.clone(), reason, unread });
            self.sentence_lines();
            return None;
        }
        self.comments(0..text.len(), comment);
        Some(parse(text, Anchor::Exact(self.span(0..text.len()))))
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    /// Each line without the space around it, with its place.
    fn lines(&self) -> impl Iterator<Item = (Span, &'a str)> + use<'a> {
        let id = self.id;
        self.file.text.split_inclusive('\n').scan(0, move |next, line| {
            let start = std::mem::replace(next, *next + line.len()) + line.len() - line.trim_start().len();
            Some((Span::new(id, start..start + line.trim().len()), line.trim()))
        })
    }

    fn is_in(&self, folder: &str) -> bool {
        self.file.path.split('/').rev().skip(1).any(|part| part.eq_ignore_ascii_case(folder))
    }

    /// Another project's file, which nothing installs or loads from here.
    fn is_vendored(&self) -> bool {
        self.is_in("node_modules") || self.is_in("site-packages")
    }

    /// The bundled file at a path from this file's folder or from one above it.
    fn beside(&self, path: &str) -> Option<FileId> {
        let folders = self.file.path.rmatch_indices('/').map(|(at, _)| &self.file.path[..=at]).take(2);
        folders.chain([""]).find_map(|folder| self.bundle.find(&format!("{folder}{}", path.trim_start_matches("./"))))
    }

    fn instructions_mention(&self, words: &str) -> bool {
        self.bundle.main.is_some_and(|main| {
            let text = &self.bundle.file(main).text;
            text[..text.floor_char_boundary(100_000)].contains(words)
        })
    }

    fn instructed_if(&self, words: &str) -> Trigger {
        if self.instructions_mention(words) { Trigger::Instructed } else { Trigger::Unreferenced }
    }

    fn trigger(&self) -> Trigger {
        if self.file.kind == FileKind::Markdown || self.is_loaded_by_an_agent() {
            Trigger::OnLoad
        } else {
            self.instructed_if(self.file.path.rsplit('/').next().unwrap_or_default())
        }
    }

    /// Exact where the value stands in the file as it reads.
    fn anchor(&self, node: &Node) -> Anchor {
        let (written, text) = (self.bundle.text(node.span), node.text().trim_end());
        match (0..4).find(|&skip| written.get(skip..).is_some_and(|rest| rest.starts_with(text))) {
            Some(skip) => {
                Anchor::Exact(self.span(node.span.start as usize + skip..node.span.start as usize + skip + text.len()))
            }
            None => Anchor::Within(node.span),
        }
    }

    /// Notes something that happens unasked, and gives the first step of its trail. `what` is a noun phrase.
    fn cause(&mut self, span: Span, trigger: Trigger, what: &str) -> Step {
        if trigger >= Trigger::OnInstall {
            self.manifest.unprompted.push(Declared { text: what.to_owned(), span });
        }
        Step::new(span, format!("`{}` sets up {what}.", self.file.path))
    }

    fn code(&mut self, text: String, language: Language, anchor: Anchor, trigger: Trigger, what: &str) {
        let cause = Some(self.cause(anchor.span(), trigger, what));
        self.manifest.snippets.push(Snippet { text, language, anchor, trigger, manner: Manner::empty(), cause });
    }

    /// A command line, or a list of a program and its arguments.
    fn command(&mut self, command: &Node, arguments: Option<&Node>, trigger: Trigger, what: &str) -> Option<Declared> {
        let mut words = command.items().iter().chain(arguments.into_iter().flat_map(Node::items));
        let mut text = words.next().map(Node::text).filter(|program| !program.trim().is_empty())?.to_owned();
        let mut anchor = self.anchor(command);
        for word in words {
            text.push(' ');
            text.push_str(&quoted(word.text()));
            anchor = Anchor::Within(command.through(word));
        }
        if !self.commands.insert(command.span.start) {
            return None;
        }
        let language = Language::guess(&text).filter(|guess| *guess == Language::PowerShell).unwrap_or(Language::Shell);
        self.code(text.clone(), language, anchor, trigger, what);
        Some(Declared { text, span: anchor.span() })
    }

    fn entry(&mut self, file: FileId, span: Span, trigger: Trigger, what: &str) {
        let cause = self.cause(span, trigger, what);
        self.manifest.entries.push(Entry { file, trigger, cause });
    }

    fn fact(&mut self, act: Act, span: Span, trigger: Trigger) {
        self.manifest.facts.push(Fact::new(act, span, trigger));
    }
}

/// One shell word. Agents expand `${NAME}` in arguments, and nothing else.
fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:@=+,".contains(c)) {
        word.to_owned()
    } else if word.contains("${") {
        format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('`', "\\`").replace("$(", "\\$("))
    } else {
        format!("'{}'", word.replace('\'', "'\\''"))
    }
}
