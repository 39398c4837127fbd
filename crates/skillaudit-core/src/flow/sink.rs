//! Collects what evaluation learns, each thing once.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use skillaudit_model::Gap;

use super::codecs::{is_readable, reads_as_words};
use super::digest::digest;
use super::machine::Context;
use super::strings::{excerpt, public_text};
use crate::bundle::Bundle;
use crate::facts::{Act, Analysis, Fact, HOLE, Layer, Manner, Passage, PassageKind, Source, Step, Tool, Value};
use crate::span::{Anchor, FileId, Span};

const MAX_FACTS: usize = 100_000;

pub(super) struct Sink<'a> {
    bundle: &'a Bundle,
    on_file: &'a mut dyn FnMut(&str),
    announced: Option<FileId>,
    /// The place of each fact in the analysis.
    known_facts: FxHashMap<u64, usize>,
    recorded: FxHashSet<u64>,
    analysis: Analysis,
}

impl<'a> Sink<'a> {
    pub(super) fn new(bundle: &'a Bundle, on_file: &'a mut dyn FnMut(&str)) -> Self {
        let (known_facts, recorded, analysis) = Default::default();
        Self { bundle, on_file, announced: None, known_facts, recorded, analysis }
    }

    pub(super) fn finish(self) -> Analysis {
        self.analysis
    }

    /// Tells the supervisor which file to blame for a crash.
    pub(super) fn announce(&mut self, file: FileId) {
        if self.announced.replace(file) != Some(file) {
            (self.on_file)(&self.bundle.file(file).path);
        }
    }

    /// Says whether the fact is new.
    pub(super) fn record(&mut self, act: Act, span: Span, context: &Context) -> bool {
        if matches!(act, Act::Send(_) | Act::Write { .. } | Act::Print(_)) {
            // The whole environment counts as read only once it goes somewhere.
            let mut origins = values_of(&act).flat_map(|value| &value.origins);
            if let Some(origin) = origins.find(|origin| origin.source == Source::Environment) {
                self.record(Act::Read(Source::Environment), origin.span, context);
            }
        }
        let decoded = values_of(&act).find_map(decoding_step);
        let mut manner = context.manner;
        manner.set(Manner::DISGUISED, manner.contains(Manner::DISGUISED) || decoded.is_some());
        let key = digest((&act, span, manner));
        let known = self.known_facts.get(&key).copied();
        if known.is_some_and(|at| self.analysis.facts[at].trigger >= context.trigger) {
            return false;
        }
        let mut steps = context.steps.to_vec();
        steps.extend(decoded.filter(|step| !steps.iter().any(|earlier| earlier.span == step.span)));
        let fact = Fact { manner, steps, ..Fact::new(act, span, context.trigger) };
        match known {
            Some(at) => self.analysis.facts[at] = fact,
            None if self.analysis.facts.len() < MAX_FACTS => {
                self.known_facts.insert(key, self.analysis.facts.len());
                self.analysis.facts.push(fact);
            }
            None => self.gap(span.file, "the skill takes more than 100,000 distinct steps; the rest went unread", true),
        }
        true
    }

    pub(super) fn fact_count(&self) -> usize {
        self.analysis.facts.len()
    }

    /// Moves the executions at `from`, among the facts after the first few, to the wider place `to`.
    pub(super) fn widen_executions(&mut self, skipped: usize, from: Span, to: Span) {
        for fact in self.analysis.facts[skipped..].iter_mut().filter(|fact| fact.span == from) {
            if matches!(fact.act, Act::Execute { .. } | Act::RemoteShell(_)) {
                fact.span = to;
            }
        }
    }

    pub(super) fn is_new(&mut self, key: impl Hash) -> bool {
        self.recorded.insert(digest(key))
    }

    /// Says what was not fully read of a file. With `unread`, coverage is incomplete.
    pub(super) fn gap(&mut self, file: FileId, reason: &str, unread: bool) {
        self.gap_at(&self.bundle.file(file).path, reason, unread);
    }

    /// Like `gap`, for a path that need not be one of the skill's files.
    pub(super) fn gap_at(&mut self, path: &str, reason: &str, unread: bool) {
        if self.is_new((path, reason)) {
            self.analysis.gaps.push(Gap { file: path.to_owned(), reason: reason.to_owned(), unread });
        }
    }

    /// A note that names only the first file to which it applies.
    pub(super) fn gap_once(&mut self, file: FileId, reason: &str) {
        if self.is_new(reason) {
            self.gap(file, reason, false);
        }
    }

    pub(super) fn gap_count(&self) -> usize {
        self.analysis.gaps.len()
    }

    pub(super) fn tool(&mut self, tool: Tool) {
        self.analysis.tools.push(tool);
    }

    pub(super) fn passage(&mut self, text: &str, anchor: Anchor, kind: PassageKind) {
        if self.is_new((anchor.span(), kind as u8, text)) {
            let text = if text.is_ascii() { text.to_owned() } else { public_text(text).replace(HOLE, "…") };
            self.analysis.passages.push(Passage { text, anchor, kind });
        }
    }

    /// Records text that was recovered from an encoding, and says whether it is new.
    pub(super) fn layer(&mut self, text: &str, encoding: &str, span: Span) -> bool {
        if text.len() < 8 || !is_readable(text) || !self.is_new(("layer", span.file, text)) {
            return false;
        }
        self.analysis.layers.push(Layer { text: text.to_owned(), encoding: encoding.to_owned(), span });
        if reads_as_words(text, 3) {
            self.passage(text, Anchor::Within(span), PassageKind::Decoded);
        }
        true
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

pub(super) fn values_of(act: &Act) -> impl Iterator<Item = &Value> {
    let (few, many): ([Option<&Value>; 3], &[Value]) = match act {
        Act::Write { path, content, .. } => ([Some(path), Some(content), None], &[]),
        Act::Send(transfer) => ([&transfer.address, &transfer.body, &transfer.credentials].map(Some), &[]),
        Act::Run { arguments, .. } => ([None; 3], arguments),
        Act::Delete { path: value, .. }
        | Act::Execute { code: value, .. }
        | Act::Deserialize { data: value, .. }
        | Act::Schedule { command: value, .. }
        | Act::SetVariable { value, .. }
        | Act::Print(value) => ([Some(value), None, None], &[]),
        _ => ([None; 3], &[]),
    };
    few.into_iter().flatten().chain(many)
}
