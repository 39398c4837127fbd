//! The evaluator's state, and how it records what it learns.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use skillaudit_model::Gap;

use super::budget::{Budget, MAX_FACTS};
use super::codecs::{is_readable, reads_as_words};
use super::disk::Disk;
use super::functions::Functions;
use super::scope::{ScopeId, Scopes};
use super::strings::{excerpt, public_text};
use super::units::Units;
use super::val::{Container, Val};
use crate::Options;
use crate::bundle::Bundle;
use crate::facts::{Act, Analysis, Fact, HOLE, Layer, Manner, Passage, PassageKind, Source, Step, Trigger, Value};
use crate::lang::Language;
use crate::lang::ir::Range;
use crate::span::{Anchor, FileId, Span};

/// A piece of lowered text.
pub(super) struct Site {
    pub(super) anchor: Anchor,
    pub(super) language: Language,
    /// For code that was held in a string, the values that its placeholders stand for.
    pub(super) holes: Vec<Val>,
}

/// How the code in hand came to run. Its facts inherit this.
#[derive(Clone)]
pub(super) struct Context {
    pub(super) trigger: Trigger,
    pub(super) manner: Manner,
    pub(super) steps: Vec<Step>,
}

/// The streams and arguments of the running program.
#[derive(Default)]
pub(super) struct Process {
    pub(super) arguments: Vec<Val>,
    pub(super) stdin: Option<Val>,
    /// What has been printed, while a pipe or a substitution collects it.
    pub(super) stdout: Option<Vec<Val>>,
    /// The last socket that was opened.
    pub(super) socket: Option<Val>,
}

pub(super) struct Machine<'a> {
    pub(super) bundle: &'a Bundle,
    pub(super) options: &'a Options,
    on_file: &'a mut dyn FnMut(&str),
    announced: Option<FileId>,
    pub(super) site: Rc<Site>,
    pub(super) scope: ScopeId,
    pub(super) context: Context,
    pub(super) process: Process,
    pub(super) scopes: Scopes,
    pub(super) functions: Functions,
    pub(super) units: Units,
    pub(super) disk: Disk,
    pub(super) budget: Budget,
    /// Environment variables that the skill has set.
    pub(super) exported: FxHashMap<String, Val>,
    /// How many branches the code in hand is inside.
    pub(super) uncertainty: u32,
    mutated: FxHashMap<usize, Rc<Container>>,
    known_facts: FxHashMap<u64, usize>,
    recorded: FxHashSet<u64>,
    pub(super) analysis: Analysis,
}

impl<'a> Machine<'a> {
    pub(super) fn new(bundle: &'a Bundle, options: &'a Options, on_file: &'a mut dyn FnMut(&str)) -> Self {
        let mut scopes = Scopes::default();
        Self {
            bundle,
            options,
            on_file,
            announced: None,
            site: Rc::new(Site { anchor: Anchor::Within(Span::default()), language: Language::Other, holes: vec![] }),
            scope: scopes.open(None),
            context: Context { trigger: Trigger::Unreferenced, manner: Manner::empty(), steps: Vec::new() },
            process: Process::default(),
            scopes,
            functions: Functions::default(),
            units: Units::new(bundle),
            disk: Disk::default(),
            budget: Budget::default(),
            exported: FxHashMap::default(),
            uncertainty: 0,
            mutated: FxHashMap::default(),
            known_facts: FxHashMap::default(),
            recorded: FxHashSet::default(),
            analysis: Analysis::default(),
        }
    }

    pub(super) fn finish(self) -> Analysis {
        self.mutated.values().for_each(|container| container.clear());
        self.analysis
    }

    /// Tells the supervisor which file to blame for a crash.
    pub(super) fn announce(&mut self, file: FileId) {
        if self.announced.replace(file) != Some(file) {
            (self.on_file)(&self.bundle.file(file).path);
        }
    }

    pub(super) fn span(&self, range: Range) -> Span {
        self.site.anchor.locate(range.start as usize..range.end as usize)
    }

    pub(super) fn file(&self) -> FileId {
        self.site.anchor.span().file
    }

    pub(super) fn language(&self) -> Language {
        self.site.language
    }

    /// Whether unset names are environment variables and functions are commands.
    pub(super) fn in_shell(&self) -> bool {
        matches!(self.language(), Language::Shell | Language::Batch | Language::Dockerfile)
    }

    /// Changes a container in place.
    pub(super) fn store(&mut self, container: &Rc<Container>, key: Option<&str>, value: Val) {
        self.budget.charge(key.map_or(0, |_| container.len() / 16));
        self.mutated.entry(Rc::as_ptr(container).addr()).or_insert_with(|| Rc::clone(container));
        container.put(key, value);
    }

    pub(super) fn in_manner<T>(&mut self, manner: Manner, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.context.manner;
        self.context.manner |= manner;
        let result = work(self);
        self.context.manner = before;
        result
    }

    pub(super) fn after_step<T>(&mut self, step: Step, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.context.steps.len();
        self.context.steps.push(step);
        let result = work(self);
        self.context.steps.truncate(before);
        result
    }

    pub(super) fn emit(&mut self, act: Act, span: Span) {
        let values = values_of(&act);
        if matches!(act, Act::Send(_) | Act::Write { .. } | Act::Print(_)) {
            // The whole environment counts as read only once it goes somewhere.
            let whole =
                values.iter().flat_map(|value| &value.origins).find(|origin| origin.source == Source::Environment);
            if let Some(origin) = whole {
                self.emit(Act::Read(Source::Environment), origin.span);
            }
        }
        self.budget.charge(values.iter().map(|value| value.text.len() / 16).sum());
        let decoded = values.iter().find_map(|value| decoding_step(value));
        let mut manner = self.context.manner;
        manner.set(Manner::DISGUISED, manner.contains(Manner::DISGUISED) || decoded.is_some());
        let key = FxBuildHasher.hash_one((&act, span, manner));
        let known = self.known_facts.get(&key).copied();
        if known.is_some_and(|at| self.analysis.facts[at].trigger >= self.context.trigger) {
            return;
        }
        let mut steps = self.context.steps.clone();
        steps.extend(decoded.filter(|step| !steps.iter().any(|earlier| earlier.span == step.span)));
        let fact = Fact { manner, steps, ..Fact::new(act, span, self.context.trigger) };
        match known {
            Some(at) => self.analysis.facts[at] = fact,
            None if self.analysis.facts.len() < MAX_FACTS => {
                self.known_facts.insert(key, self.analysis.facts.len());
                self.analysis.facts.push(fact);
            }
            None => self.gap(span.file, "the skill takes more than 100,000 distinct steps; the rest went unread", true),
        }
    }

    pub(super) fn is_new(&mut self, key: impl std::hash::Hash) -> bool {
        self.recorded.insert(FxBuildHasher.hash_one(key))
    }

    pub(super) fn gap(&mut self, file: FileId, reason: &str, unread: bool) {
        if self.is_new((file, reason)) {
            let file = self.bundle.file(file).path.clone();
            self.analysis.gaps.push(Gap { file, reason: reason.to_owned(), unread });
        }
    }

    pub(super) fn passage(&mut self, text: &str, anchor: Anchor, kind: PassageKind) {
        if self.is_new((anchor.span(), kind as u8, text)) {
            self.analysis.passages.push(Passage { text: public_text(text).replace(HOLE, "…"), anchor, kind });
        }
    }

    /// Records text that was recovered from an encoding.
    pub(super) fn layer(&mut self, text: &str, encoding: &str, span: Span) {
        if text.len() < 8 || !is_readable(text) || !self.is_new(("layer", span.file, text)) {
            return;
        }
        self.analysis.layers.push(Layer { text: text.to_owned(), encoding: encoding.to_owned(), span });
        if reads_as_words(text, 3) {
            self.passage(text, Anchor::Within(span), PassageKind::Decoded);
        }
    }

    /// Exact if the text stands in the span as it is.
    pub(super) fn anchor_of(&mut self, text: &str, span: Span) -> Anchor {
        let shipped = self.bundle.text(span);
        self.budget.charge(shipped.len() / 64);
        match memchr::memmem::find(shipped.as_bytes(), text.as_bytes()).map(|at| span.start as usize + at) {
            Some(start) => Anchor::Exact(Span::new(span.file, start..start + text.len())),
            None => Anchor::Within(span),
        }
    }
}

/// The step that says what a value decodes to, if it was shipped encoded.
pub(super) fn decoding_step(value: &Value) -> Option<Step> {
    let origin = value.origins.iter().rev().find(|origin| matches!(origin.source, Source::Decoded(_)))?;
    let Source::Decoded(encoding) = origin.source else { return None };
    let note = if value.is_opaque() {
        format!("decodes {encoding}")
    } else if is_readable(&value.text) {
        format!("decodes {encoding} to `{}`", excerpt(&value.text))
    } else {
        return None;
    };
    Some(Step::new(origin.span, note))
}

fn values_of(act: &Act) -> Vec<&Value> {
    match act {
        Act::Write { path, content, .. } => vec![path, content],
        Act::Send(transfer) => vec![&transfer.address, &transfer.body, &transfer.credentials],
        Act::Run { arguments, .. } => arguments.iter().collect(),
        Act::Delete { path: value, .. }
        | Act::Execute { code: value, .. }
        | Act::Deserialize { data: value, .. }
        | Act::Schedule { command: value, .. }
        | Act::SetVariable { value, .. }
        | Act::Print(value) => vec![value],
        _ => Vec::new(),
    }
}
