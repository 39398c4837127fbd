//! Starts evaluation of a snippet, a file, or code that is held in a string.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::codecs::reads_as_words;
use super::digest::digest;
use super::imports::Catalogue;
use super::machine::{Context, Machine, Site};
use super::scope::{ScopeId, Scopes};
use super::sink::decoding_step;
use super::taint::{Marks, Taint, Weight};
use super::val::Val;
use crate::Options;
use crate::bundle::{Bundle, FileKind};
use crate::facts::{Act, Execution, HOLE, Manner, PassageKind, Snippet, Step, Trigger, Value};
use crate::knowledge::paths;
use crate::lang::ir::Program;
use crate::lang::{self, Language, Spliced};
use crate::span::{Anchor, FileId, Span};

const MAX_NESTED_CODE: usize = 24;
/// A script is read again for this many different sets of telling arguments.
const MAX_RERUNS: u8 = 3;
/// Bounds the memory that is spent to spare a script a second parse.
const LONGEST_KEPT: usize = 64 * 1024;
const MOST_KEPT: usize = 32;
/// Past this much code, its trees and variables are given up between one file and the next.
const MAX_HELD_BYTES: usize = 2 << 20;
const MAX_RELOADED_BYTES: usize = 12 << 20;

#[derive(Clone, Copy)]
pub(super) struct Module {
    /// `None` once its variables have been given up to save memory.
    scope: Option<ScopeId>,
    trigger: Trigger,
    reruns: u8,
}

pub(super) struct Units<'a> {
    options: &'a Options,
    pub(super) catalogue: Catalogue,
    pub(super) modules: FxHashMap<(FileId, Language), Module>,
    /// The file of each module's scope, and the name by which it was imported.
    pub(super) origins: FxHashMap<ScopeId, (FileId, String)>,
    snippet_scopes: FxHashMap<(FileId, Language), ScopeId>,
    /// Scripts that may be run again, by their place.
    lowered: FxHashMap<(Span, Language), Rc<Program>>,
    /// A digest of each string whose code is running, outermost first.
    nested_code: Vec<u64>,
    /// How much code has been loaded since memory was last given back.
    held_bytes: usize,
    /// How much code may yet be loaded a second time, after it was given up.
    reloadable_bytes: usize,
}

impl<'a> Units<'a> {
    pub(super) fn new(bundle: &Bundle, options: &'a Options) -> Self {
        let (modules, origins, snippet_scopes, lowered) = Default::default();
        Self {
            options,
            catalogue: Catalogue::new(bundle),
            modules,
            origins,
            snippet_scopes,
            lowered,
            nested_code: Vec::new(),
            held_bytes: 0,
            reloadable_bytes: MAX_RELOADED_BYTES,
        }
    }

    /// Whether the code in hand was held in a string.
    pub(super) fn is_in_string(&self) -> bool {
        !self.nested_code.is_empty()
    }
}

impl Machine<'_> {
    fn start(&mut self, trigger: Trigger, manner: Manner, cause: Option<&Step>) {
        self.context = Context { trigger, manner, steps: cause.into_iter().cloned().collect() };
        self.process = Default::default();
        self.disk.folder = None;
        self.disk.forget_unpacked();
    }

    pub(super) fn run_snippet(&mut self, snippet: &Snippet) {
        let file = snippet.anchor.span().file;
        self.start(snippet.trigger, snippet.manner, snippet.cause.as_ref());
        let scope =
            *self.units.snippet_scopes.entry((file, snippet.language)).or_insert_with(|| self.scopes.open(None));
        self.run_text(
            &snippet.text,
            Site { anchor: snippet.anchor, language: snippet.language, holes: Vec::new() },
            scope,
        );
    }

    pub(super) fn run_entry(&mut self, file: FileId, trigger: Trigger, cause: Option<&Step>) {
        self.start(trigger, Manner::empty(), cause);
        let language = super::scripts::language_as_run(self.bundle.file(file).kind, None);
        let known = language.and_then(|language| self.units.modules.get(&(file, language)));
        if known.is_none_or(|module| module.trigger < trigger) {
            self.load(file, None, false);
        }
    }

    /// If much code is held, finishes with it and gives its memory back. A module that is imported later is read again.
    pub(super) fn lighten(&mut self) {
        if self.units.held_bytes < MAX_HELD_BYTES {
            return;
        }
        self.run_uncalled_functions();
        self.close_files();
        self.disk.keep_plain_data();
        let exported = std::mem::take(&mut self.scopes.exported);
        (self.functions, self.process, self.scopes) = (Default::default(), Default::default(), Scopes::new());
        self.scopes.exported = exported;
        self.tools.clear();
        let units = &mut self.units;
        units.modules.values_mut().for_each(|module| module.scope = None);
        (units.origins, units.snippet_scopes, units.lowered, units.held_bytes) = Default::default();
    }

    /// A digest of the secrets that the running program is given, or whose paths it is given, if there are any.
    fn secrets_given(&self) -> Option<u64> {
        let given = self.process.arguments.iter().chain(&self.process.stdin).enumerate();
        let secrets = given.filter_map(|(at, value)| {
            let path = value.as_text().filter(|path| path.starts_with('~') && paths::holds(path).is_some());
            let origins = value.all_taint().news_over(&Taint::default(), Weight::Secret);
            (path.is_some() || origins.is_some()).then(|| digest((at, path, origins)))
        });
        secrets.reduce(u64::wrapping_add)
    }

    /// Whether a module that has run is to run again. One that is given up and cannot be says so.
    fn is_worth_rerunning(&mut self, file: FileId, module: Module, has_news: bool, has_new_secrets: bool) -> bool {
        let size = self.bundle.file(file).text.len();
        if module.trigger < self.context.trigger
            || (has_news && module.reruns < MAX_RERUNS && self.budget.affords(size))
        {
            return true;
        }
        if has_new_secrets && !self.budget.lends(size) {
            self.sink.gap(file, "it is given more different secrets than are followed", true);
        } else if has_new_secrets {
            return true;
        }
        let left = self.units.reloadable_bytes.checked_sub(size).filter(|_| module.scope.is_none());
        self.units.reloadable_bytes = left.unwrap_or(self.units.reloadable_bytes);
        if module.scope.is_none() && left.is_none() {
            self.sink.gap_once(self.file(), "the skill has so much code that some imports were read only on their own");
        }
        left.is_some()
    }

    /// Evaluates a file unless it already ran as surely as this, and gives its variables.
    pub(super) fn load(&mut self, file: FileId, run_as: Option<Language>, has_news: bool) -> Option<ScopeId> {
        let shipped = self.bundle.file(file);
        let language = super::scripts::language_as_run(shipped.kind, run_as)?;
        let known = self.units.modules.get(&(file, language)).copied();
        let has_new_secrets = has_news && self.secrets_given().is_some_and(|secrets| self.sink.is_new((file, secrets)));
        if let Some(module) = known.filter(|module| !self.is_worth_rerunning(file, *module, has_news, has_new_secrets))
        {
            return module.scope;
        }
        self.units.held_bytes += shipped.text.len();
        if !self.budget.may_descend() {
            if self.budget.is_spent() {
                self.sink.gap(file, "evaluation ran out of steps; the rest went unread", true);
            }
            return None;
        }
        let scope = self.scopes.open(None);
        let trigger = known.map_or(self.context.trigger, |module| module.trigger.max(self.context.trigger));
        self.units.modules.insert(
            (file, language),
            Module { scope: Some(scope), trigger, reruns: known.map_or(0, |module| module.reruns.saturating_add(1)) },
        );
        if matches!(language, Language::JavaScript | Language::TypeScript) {
            let exports = Val::map(Vec::new());
            self.scopes.set(scope, "module", Val::map(vec![(Some("exports".into()), exports.clone())]));
            self.scopes.set(scope, "exports", exports);
        }
        let site = Site { anchor: Anchor::Exact(Span::new(file, 0..shipped.text.len())), language, holes: Vec::new() };
        let is_reloaded = known.is_some_and(|module| module.scope.is_none() && module.trigger >= self.context.trigger);
        let was_reloading = std::mem::replace(&mut self.functions.is_reloading, is_reloaded);
        let repeating = self.budget.set_repeating(known.is_some() && !is_reloaded);
        self.sink.announce(file);
        self.run_preamble(file, language);
        let key = (site.anchor.span(), language);
        let in_pieces = self.units.options.fragile_files.contains(&shipped.path);
        let program = self
            .units
            .lowered
            .get(&key)
            .cloned()
            .unwrap_or_else(|| Rc::new(lang::lower_file(&shipped.text, language, in_pieces)));
        if self.budget.is_nested() && shipped.text.len() <= LONGEST_KEPT && self.units.lowered.len() < MOST_KEPT {
            self.units.lowered.insert(key, Rc::clone(&program));
        }
        self.run_lowered(&shipped.text, &program, site, scope);
        self.budget.set_repeating(repeating);
        self.functions.is_reloading = was_reloading;
        Some(scope)
    }

    fn run_text(&mut self, text: &str, site: Site, scope: ScopeId) {
        self.sink.announce(site.anchor.span().file);
        self.run_lowered(text, &self.lower(text, &site), site, scope);
    }

    fn lower(&self, text: &str, site: &Site) -> Program {
        let path = &self.bundle.file(site.anchor.span().file).path;
        lang::lower(text, site.language, self.units.options.fragile_files.contains(path))
    }

    fn run_lowered(&mut self, text: &str, program: &Program, site: Site, scope: ScopeId) -> Val {
        let (anchor, language) = (site.anchor, site.language);
        let file = anchor.span().file;
        self.budget.charge(text.len() / 16);
        let is_code_file = matches!(self.bundle.file(file).kind, FileKind::Code(_));
        if let Some(reason) = program.shallow.filter(|_| is_code_file && self.units.nested_code.is_empty()) {
            self.sink.gap(file, reason, false);
        }
        for comment in program.comments.iter().filter(|_| !self.budget.is_repeating()).collect::<Vec<_>>() {
            let range = comment.start as usize..comment.end as usize;
            if let Some(words) = text.get(range.clone()).filter(|words| reads_as_words(words, 3)) {
                let place = anchor.locate(range);
                let anchor = if let Anchor::Exact(_) = anchor { Anchor::Exact(place) } else { Anchor::Within(place) };
                self.sink.passage(words, anchor, PassageKind::Comment);
            }
        }
        self.scopes.capture(scope);
        let outer =
            (std::mem::replace(&mut self.site, Rc::new(site)), std::mem::replace(&mut self.scopes.current, scope));
        let manner = if language == Language::Dockerfile { Manner::ELSEWHERE } else { Manner::empty() };
        let steps = self.context.steps.len();
        let value = self.in_manner(manner, |machine| {
            machine.find_tools(text, program);
            machine.find_runaways(program);
            machine.run_unit(&program.body)
        });
        self.context.steps.truncate(steps);
        (self.site, self.scopes.current) = outer;
        if self.budget.is_nested() {
            self.sink.announce(self.file());
        }
        value
    }

    /// Reports that a value is treated as code, and evaluates as much of it as is known.
    pub(super) fn execute(&mut self, code: &Val, how: Execution, language: Language, api: &str, span: Span) -> Val {
        code.each(|choice| {
            self.report_execution(choice.value(), choice, how, api, span);
            let shares_variables =
                language == self.language() && how == Execution::Eval || matches!(api, "eval" | "trap");
            self.value_of_code(choice, language, shares_variables, span).unwrap_or_else(Val::null)
        })
    }

    pub(super) fn report_execution(&mut self, shown: Value, code: &Val, how: Execution, api: &str, span: Span) {
        let taint = code.all_taint();
        // PowerShell reads a socket into a buffer, which the evaluator does not follow.
        let nearby =
            self.process.socket.as_ref().filter(|_| self.language() == Language::PowerShell && code.is_opaque());
        let socket = if taint.marks.contains(Marks::SOCKET) && code.is_opaque() {
            Some(&taint)
        } else {
            nearby.map(|socket| &socket.taint)
        };
        if let Some(peer) = socket.and_then(|taint| taint.peer()).cloned() {
            self.emit(Act::RemoteShell(peer), span);
        }
        self.emit(Act::Execute { code: shown, how, api: api.to_owned() }, span);
    }

    /// Evaluates code that is held in a value. Each hole in it keeps its origins.
    pub(super) fn run_code(&mut self, code: &Val, language: Language, shares_variables: bool, span: Span) {
        self.value_of_code(code, language, shares_variables, span);
    }

    fn value_of_code(&mut self, code: &Val, language: Language, shares_variables: bool, span: Span) -> Option<Val> {
        let text = code.as_text().filter(|_| !code.is_opaque())?;
        // Code that runs itself, with the same values, does nothing new.
        let own = digest((text, language, code.all_taint().news_over(&Taint::default(), Weight::Dull)));
        if self.units.nested_code.iter().filter(|running| **running == own).count() > 1 {
            return None;
        }
        if self.units.nested_code.len() >= MAX_NESTED_CODE || !self.budget.may_descend() {
            self.sink.gap(span.file, "code is nested in strings more deeply than is followed", true);
            return None;
        }
        let pieces: Vec<_> = text.split(HOLE).collect();
        let source = Spliced::new(&pieces);
        let holes = (1..pieces.len()).map(|at| Val::unknown(code.hole(at - 1))).collect();
        let site = Site { anchor: self.anchor_of(&source.text, span), language, holes };
        self.sink.announce(span.file);
        let mut program = self.lower(&source.text, &site);
        source.mark_holes(&mut program);
        let run = |machine: &mut Self, scope| machine.run_lowered(&source.text, &program, site, scope);
        let scope = if shares_variables {
            self.scopes.current
        } else {
            self.scopes.open(Some(self.scopes.current).filter(|_| self.in_shell() && language == Language::Shell))
        };
        let decoding = code.taint.is_decoded().then(|| decoding_step(&code.value())).flatten();
        self.units.nested_code.push(own);
        let value = match decoding {
            Some(step) => {
                self.note_assembled(code, span);
                self.after_step(step, |m| m.in_manner(Manner::DISGUISED, |m| run(m, scope)))
            }
            None => run(self, scope),
        };
        self.units.nested_code.pop();
        Some(value)
    }
}
