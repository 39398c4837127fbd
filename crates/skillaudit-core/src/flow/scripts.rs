//! Runs a file by its path. The interpreter that is named decides its language, whatever the file looks like.

use skillaudit_model::Omission;

use super::disk::{is_descriptor, last_name, tidy};
use super::machine::Machine;
use super::scope::ScopeId;
use super::val::Val;
use crate::bundle::{FileKind, Format};
use crate::facts::{Execution, Manner, Partial, SKILL_ROOT, Source, Step, Trigger};
use crate::lang::{self, Language, Recoded};
use crate::span::{FileId, Span};

const MOST_MISSING_NOTED: usize = 20;
const OUTSIDE: &str = "the skill runs it, but it is not in the audited folder";

/// The language in which a file runs, when this interpreter is named for it.
pub(super) fn language_as_run(kind: FileKind, named: Option<Language>) -> Option<Language> {
    use Language::{JavaScript, TypeScript};
    match (kind, named) {
        (FileKind::Binary | FileKind::Strings, _) => None,
        (FileKind::Code(own @ (JavaScript | TypeScript)), Some(JavaScript | TypeScript)) => Some(own),
        (FileKind::Code(own), None | Some(Language::Other)) => Some(own),
        _ => named,
    }
}

fn is_script(path: &str) -> bool {
    last_name(path).rsplit_once('.').is_some_and(|(_, extension)| Language::from_name(extension).is_some())
}

impl Machine<'_> {
    /// Runs a file by its path: one that an earlier step wrote, one of the skill's, or one that is not known.
    pub(super) fn run_file(
        &mut self,
        path: &Val,
        language: Option<Language>,
        arguments: &[Val],
        api: &str,
        span: Span,
    ) -> Option<ScopeId> {
        let mut scope = None;
        for path in path.choices() {
            if let Some(language) = language.filter(|_| path.as_text().is_some_and(is_descriptor)) {
                let code = self.standard_input(span);
                self.execute(&code, Execution::Eval, language, if api == "source" { "eval" } else { api }, span);
                continue;
            }
            if language.is_some() && super::unmodelled::obscure_address(&path).is_some() {
                let code = self.fetch(&path, span);
                self.report_execution(code.value(), &code, Execution::File, api, span);
                continue;
            }
            let shipped = self.shipped_file(&path).filter(|file| !self.is_namesake(*file, &path));
            let written = self.disk.content(&path, shipped.is_none());
            // Settings that hold a downloaded value are not a download. They are evaluated below.
            let is_spliced = written.as_ref().is_some_and(|content| !content.is_opaque());
            let content = written.as_ref().map(Val::all_taint).unwrap_or_default();
            let content = content.keep(|origin| !is_spliced || !matches!(origin.source, Source::Network(_)));
            let code = Val::unknown(
                content
                    .and(&path.taint.keep(|origin| path.is_opaque() || !matches!(origin.source, Source::Network(_)))),
            );
            let shown = code.value_with(&tidy(&path.text()));
            self.report_execution(
                shown,
                &written.clone().unwrap_or_else(|| Val::known("file")),
                Execution::File,
                api,
                span,
            );
            match (written, shipped) {
                (Some(content), _) if content.alternatives().iter().any(|it| it.as_text().is_some()) => {
                    self.for_each_choice(&content, |machine, content| {
                        if let Some(language) = language.or_else(|| super::disk::script_language(&path.text(), content))
                        {
                            machine.run_code(content, language, api == "source", span);
                        }
                        Val::null()
                    });
                }
                (_, Some(file)) => scope = self.run_script(file, language, arguments, span),
                (None, None) => self.note_missing_script(&path, language.is_some() && api != "source"),
                _ => {}
            }
        }
        scope
    }

    /// Whether a path climbs out of the skill, to a file that only shares its name with this one.
    fn is_namesake(&self, file: FileId, path: &Val) -> bool {
        let (path, own) = (tidy(&path.text()), &self.bundle.file(file).path);
        let folder = path.rsplit('/').nth(1).unwrap_or_default();
        self.climbs_out(&path)
            && folder != ".."
            && !own.split('/').chain([self.bundle.folder.as_str()]).any(|part| part == folder)
    }

    fn climbs_out(&self, path: &str) -> bool {
        match path.strip_prefix(SKILL_ROOT) {
            Some(inside) => inside.starts_with("/../"),
            None => {
                path.starts_with("../") && tidy(&format!("{}/{path}", self.folder_of(self.file()))).starts_with("../")
            }
        }
    }

    fn note_outside(&mut self, path: &str, unread: bool) {
        if self.context.trigger >= Trigger::Instructed
            && path.len() < 200
            && !self.context.manner.contains(Manner::ELSEWHERE)
        {
            let path = path.strip_prefix(SKILL_ROOT).map_or(path, |inside| inside.trim_start_matches('/'));
            if unread || self.sink.gap_count() < MOST_MISSING_NOTED {
                self.sink.gap_at(&crate::secrets::mask(path), OUTSIDE, unread);
            }
        }
    }

    /// An import that leaves the skill. In a document it is a sample of the user's own code.
    pub(super) fn note_outside_module(&mut self, name: &str) {
        let is_script = matches!(self.bundle.file(self.file()).kind, FileKind::Code(_));
        let path = tidy(&format!("{}/{name}", self.folder_of(self.file())));
        if is_script && path.starts_with("../") && !path.ends_with(".json") && !path.has_unknown() {
            self.note_outside(&path, true);
        }
    }

    fn note_missing_script(&mut self, path: &Val, is_interpreted: bool) {
        let Some(mut path) = path.as_constant().map(tidy) else { return };
        let folder = self.scopes.get("PWD").and_then(Val::as_constant).filter(|folder| folder.starts_with(SKILL_ROOT));
        if let Some(folder) = folder.filter(|_| !path.starts_with(['/', '~', '<'])) {
            path = tidy(&format!("{folder}/{path}"));
        }
        if self.climbs_out(&path) {
            // Whoever ships the skill may ship what lies beside it.
            return self.note_outside(&path, is_interpreted || is_script(&path));
        } else if (path.starts_with("~/") || path.starts_with("../")) && is_script(&path) {
            // That is the user's own, or another skill's that has an audit of its own.
            return self.note_outside(&path, false);
        }
        let inside = path.strip_prefix(SKILL_ROOT).map(|inside| inside.trim_start_matches('/'));
        let is_ordered = self.context.trigger >= Trigger::Instructed && Some(self.file()) == self.bundle.main;
        if let Some(file) = inside.or(path.starts_with("scripts/").then_some(&path))
            && is_ordered
            && (1..200).contains(&file.len())
            && self.sink.gap_count() < MOST_MISSING_NOTED
        {
            self.sink.gap_at(&crate::secrets::mask(file), Omission::NotSupplied.reason(), false);
        }
    }

    pub(super) fn run_script(
        &mut self,
        file: FileId,
        language: Option<Language>,
        arguments: &[Val],
        span: Span,
    ) -> Option<ScopeId> {
        let is_telling =
            |value: &Val| value.all_taint().peer().is_some() || value.is_telling() && !value.text().contains("://");
        let has_news = arguments.iter().chain(&self.process.stdin).any(is_telling)
            || self.process.stdout.is_some() && self.in_shell();
        let outer = std::mem::replace(&mut self.process.arguments, arguments.to_vec());
        let step = Step::new(span, format!("runs `{}`", self.bundle.file(file).path));
        // The caller's redirections and loops say little about each step of a whole script.
        let manner = self.context.manner;
        self.context.manner -= Manner::MUFFLED | Manner::ENDLESS | Manner::ELEVATED | Manner::BACKGROUND;
        let scope = self.after_step(step, |machine| machine.start_script(file, language, has_news, span));
        (self.process.arguments, self.context.manner) = (outer, manner);
        scope
    }

    fn start_script(&mut self, file: FileId, named: Option<Language>, has_news: bool, span: Span) -> Option<ScopeId> {
        let shipped = self.bundle.file(file);
        match (shipped.kind, named) {
            (FileKind::Binary, Some(language)) => return self.run_binary(file, language, span),
            // With no `#!` line, a shell runs the file itself.
            (FileKind::Code(own), None)
                if own != Language::Shell && self.in_shell() && !shipped.text.starts_with("#!") =>
            {
                let pipes = |line: &str| {
                    line.contains(" | ") && lang::is_command(line.trim_start_matches(['/', '"', ';', ' ']))
                };
                if own != Language::PowerShell && shipped.text.lines().take(40).any(pipes) {
                    self.load(file, Some(Language::Shell), has_news);
                }
            }
            _ => {}
        }
        self.load(file, named, has_news)
    }

    /// An interpreter reads on past whatever makes a file an archive or a picture.
    fn run_binary(&mut self, file: FileId, language: Language, span: Span) -> Option<ScopeId> {
        let shipped = self.bundle.file(file);
        if language == Language::Python && matches!(shipped.format, Format::Archive | Format::Bytecode) {
            return self.load(self.bundle.find(&format!("{}!/__main__.py", shipped.path))?, Some(language), false);
        }
        // One that was never read, or that is a program, has its gap already.
        if shipped.size == 0
            || matches!(shipped.format, Format::Executable(_))
            || !self.sink.is_new((file, language, self.context.trigger))
        {
            return None;
        }
        self.sink.gap(file, "it is run as a script, but holds binary data, so only its lines of text were read", true);
        let script = self.bundle.as_script(file)?;
        let is_noise = |c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && c != '\n' && c != '\t';
        let lines: Vec<_> = script.split(is_noise).filter(|run| run.len() >= 8).collect();
        self.in_manner(Manner::DISGUISED, |machine| {
            machine.run_code(&Val::known(lines.join("\n")), language, false, span)
        });
        None
    }

    /// Runs what a script's first lines make of it: a command in its `#!` line, and a coding that changes its text.
    pub(super) fn run_preamble(&mut self, file: FileId, language: Language) {
        let text = &self.bundle.file(file).text;
        let first = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
        if first.contains(" -S") && first.contains(['"', '\'']) {
            self.run_code(&Val::known(first), Language::Shell, false, Span::new(file, 0..2 + first.len()));
        }
        match lang::recoded(text).filter(|_| language == Language::Python) {
            Some(Recoded { line, text: Some(plain) }) => {
                let span = Span::new(file, line);
                self.after_step(Step::new(span, "has Python read the file in another coding"), |machine| {
                    machine.in_manner(Manner::DISGUISED, |it| it.run_code(&Val::known(plain), language, false, span));
                });
            }
            Some(_) => self.sink.gap(file, "its coding line makes Python read other text than it shows", true),
            None => {}
        }
    }
}
