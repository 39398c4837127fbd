//! The evaluator's state, each part in a type of its own.

use std::rc::Rc;

use super::budget::Budget;
use super::disk::Disk;
use super::functions::{Deeds, Functions};
use super::scope::Scopes;
use super::sink::{Sink, values_of};
use super::taint::secrets_in;
use super::tools::Handlers;
use super::trail::Trail;
use super::units::Units;
use super::val::{Container, Val};
use super::watch::World;
use crate::Options;
use crate::bundle::Bundle;
use crate::facts::{Act, Manner, Source, Step, Trigger};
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
    pub(super) steps: Trail,
}

/// The streams and arguments of the running program.
#[derive(Default)]
pub(super) struct Process {
    pub(super) arguments: Vec<Val>,
    pub(super) stdin: Option<Val>,
    /// What has been printed, while a pipe or a substitution collects it.
    pub(super) stdout: Option<Vec<Val>>,
    /// Whether what is printed as an error is collected with the rest.
    pub(super) joins_errors: bool,
    /// The last socket that was opened.
    pub(super) socket: Option<Val>,
}

pub(super) struct Machine<'a> {
    pub(super) bundle: &'a Bundle,
    pub(super) site: Rc<Site>,
    pub(super) context: Context,
    pub(super) process: Process,
    pub(super) scopes: Scopes,
    pub(super) functions: Functions,
    pub(super) tools: Handlers,
    pub(super) units: Units<'a>,
    pub(super) disk: Disk,
    pub(super) budget: Budget,
    pub(super) sink: Sink<'a>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(bundle: &'a Bundle, options: &'a Options, on_file: &'a mut dyn FnMut(&str)) -> Self {
        Self {
            bundle,
            site: Rc::new(Site { anchor: Anchor::Within(Span::default()), language: Language::Other, holes: vec![] }),
            context: Context { trigger: Trigger::Unreferenced, manner: Manner::empty(), steps: Trail::default() },
            process: Process::default(),
            scopes: Scopes::new(),
            functions: Functions::default(),
            tools: Handlers::default(),
            units: Units::new(bundle, options),
            disk: Disk::default(),
            budget: Budget::new(bundle.iter().map(|(_, file)| file.text.len()).sum()),
            sink: Sink::new(bundle, on_file),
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

    pub(super) fn in_javascript(&self) -> bool {
        matches!(self.language(), Language::JavaScript | Language::TypeScript)
    }

    /// Whether the language has no full parser, so that a value may lose its origins.
    pub(super) fn is_read_lightly(&self) -> bool {
        use Language::{Batch, Go, Other, Perl, Php, Ruby, Rust};
        matches!(self.language(), Ruby | Php | Perl | Go | Rust | Batch | Other)
    }

    /// Whether the code in hand is a bundled package's, and nothing is seen to run it.
    pub(super) fn is_dormant(&self) -> bool {
        self.context.trigger <= Trigger::Unreferenced && self.units.catalogue.is_vendored(self.file())
    }

    /// Whether code of this many bytes may be repeated for something telling. Packages that lie unused get no reserve.
    pub(super) fn lends(&self, bytes: usize) -> bool {
        if self.is_dormant() { self.budget.affords(bytes) } else { self.budget.lends(bytes) }
    }

    /// Says that code which has been read once was not followed again.
    pub(super) fn give_up(&mut self, file: FileId, reason: &str) {
        match self.is_dormant() {
            true => self
                .sink
                .gap_once(file, "bundled packages that nothing runs were read once, without following every call"),
            false => self.sink.gap(file, reason, true),
        }
    }

    /// Changes a container in place.
    pub(super) fn store(&mut self, container: &Rc<Container>, key: Option<&str>, value: Val) {
        self.scopes.store(container, key.and_then(|key| container.position(key)), key, value);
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

    /// States that the code in hand does this.
    pub(super) fn emit(&mut self, mut act: Act, span: Span) {
        if let Act::Send(transfer) = &mut act
            && self.is_read_lightly()
        {
            for value in [&mut transfer.address, &mut transfer.body, &mut transfer.credentials] {
                value.untraced |= !value.is_known();
            }
        }
        self.budget.charge(values_of(&act).map(|value| value.text.len() / 16).sum());
        self.functions.frame.deeds |= match &act {
            Act::Run { .. } | Act::Execute { .. } => Deeds::ACTS | Deeds::RUNS_COMMANDS,
            Act::Operate(_) => Deeds::TELLS,
            Act::Print(_) | Act::Read(Source::Variable(_) | Source::Machine) => Deeds::empty(),
            _ => Deeds::ACTS,
        };
        match &act {
            Act::Read(Source::File(_)) | Act::Execute { .. } => self.scopes.read_world(World::Disk),
            Act::Read(Source::Variable(_)) => self.scopes.read_world(World::Environment),
            _ => {}
        }
        let change = match &act {
            Act::Write { content, .. } => Some((World::Disk, secrets_in(content))),
            Act::SetVariable { value, .. } => Some((World::Environment, secrets_in(value))),
            _ => None,
        };
        let is_new = self.sink.record(act, span, &self.context);
        // A secret is news where it is first stored, and a change every time.
        if let Some((world, secrets)) = change {
            self.scopes.change_world(world, is_new || secrets.is_some(), secrets.filter(|_| is_new));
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
