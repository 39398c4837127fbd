//! Runs a command line: finds its program, and sorts its words into flags and arguments.

use super::arguments::Arguments;
use super::collections::ListBuilder;
use super::disk::last_name;
use super::functions::command_key;
use super::machine::Machine;
use super::models::{COMMANDS, Model, Slot};
use super::strings::public_text;
use super::taint::{Marks, Taint};
use super::val::{Member, Shape, Val};
use crate::facts::{Act, Execution, HOLE, Manner, Source};
use crate::lang::Language;
use crate::span::Span;

const MAX_WORDS: usize = 4096;

impl Machine<'_> {
    /// Runs a program and gives its output.
    pub(super) fn run_words(&mut self, words: &[Val], span: Span) -> Val {
        let Some((first, rest)) = words.split_first() else { return Val::null() };
        if self.budget.is_too_deep() {
            self.sink.gap(span.file, "commands are wrapped more deeply than is followed", true);
            return Val::default();
        }
        self.budget.charge(words.len() / 2);
        self.budget.descend(4);
        let disguised = first.taint.marks.contains(Marks::ASSEMBLED) || first.taint.is_decoded();
        let manner = if disguised { Manner::DISGUISED } else { Manner::empty() };
        let output = first.each(|first| self.in_manner(manner, |machine| machine.run_program(first, rest, span)));
        self.budget.ascend(4);
        output
    }

    fn run_program(&mut self, first: &Val, rest: &[Val], span: Span) -> Val {
        let written = first.text();
        if first.is_callable() {
            return self.call(first, &Arguments::of(rest.to_vec()), span);
        }
        if first.is_opaque() {
            return self.run_unknown_program(first, rest, span);
        }
        if written.trim().contains(char::is_whitespace) && !written.contains(":\\") && !written.starts_with(['/', '~'])
        {
            if first.taint.is_decoded() {
                self.report_execution(first.value(), first, Execution::Shell, "command", span);
            }
            return self.run_words(&[&first.split(None), rest].concat(), span);
        }
        let name = program_name(&written, self.language());
        if let Some(output) = self.run_function(&name, rest, span) {
            return output;
        }
        let has_folder = written.contains(['/', '\\']);
        let is_script = name.rsplit_once('.').is_some_and(|(_, extension)| Language::from_name(extension).is_some());
        let model = COMMANDS
            .get(&name)
            .or_else(|| COMMANDS.get(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')));
        let is_left_there = (has_folder
            && (self.disk.content(first, model.is_none()).is_some() || self.shipped_file(first).is_some()))
            || (written.ends_with(".exe") && self.disk.content(first, false).is_some());
        let is_wrapper = model.is_some_and(|model| model.effects().iter().any(|effect| effect.has(Slot::Unlisted)));
        if is_left_there || !is_wrapper {
            let arguments = rest.iter().map(Val::value).collect();
            self.emit(Act::Run { program: public_text(&name), arguments }, span);
            self.state_piped_sql(&name, span);
        }
        if is_left_there || (model.is_none() && (has_folder || is_script)) {
            let printed = self.captured(|machine| _ = machine.run_file(first, None, rest, &name, span));
            return match printed.all_taint() {
                taint if taint.is_clean() => self.unknown_output(&name, &[], span),
                taint => Val::from_source(Source::Output(public_text(&name)), span).with(&taint),
            };
        }
        self.run_embedded(&name, rest, span);
        match model {
            Some(model) => {
                let (model, words) = subcommand(&name, model, rest);
                let arguments = parse(model, words, self.language() == Language::PowerShell && !is_native(&name));
                self.apply(model, &name, &arguments, None, span)
            }
            None => self.guess_program(&name, rest, span),
        }
    }

    fn run_function(&mut self, name: &str, words: &[Val], span: Span) -> Option<Val> {
        let key = command_key(name);
        let function = self.scopes.get(&key).cloned().or_else(|| self.starred(&key, span))?;
        let mut arguments = Arguments::of(words.to_vec());
        if self.language() == Language::PowerShell {
            arguments = parse(COMMANDS.get("true")?, words.to_vec(), true);
            arguments.named.iter_mut().for_each(|(flag, _)| *flag = flag.trim_start_matches('-').to_owned());
        }
        let result = self.call(&function, &arguments, span);
        // A function that wraps a program of its own name must not hide the program.
        COMMANDS
            .get(name)
            .is_none_or(|model| !model.effects().iter().any(|effect| effect.verb == "send"))
            .then_some(result)
    }

    fn run_unknown_program(&mut self, first: &Val, rest: &[Val], span: Span) -> Val {
        let is_foreign =
            |source: &Source| matches!(source, Source::Network(_) | Source::ModelReply | Source::Decoded(_));
        if self.disk.content(first, false).is_some() {
            self.run_file(first, None, rest, "command", span);
        } else if self.in_shell() && self.site.holes.is_empty() && first.all_taint().has(is_foreign) {
            self.report_execution(first.value(), first, Execution::Shell, "command", span);
        } else if let Some(script) =
            rest.first().filter(|it| it.as_text().is_some_and(|path| path.contains(['.', '/'])))
        {
            // An interpreter in a variable, or `$SUDO`.
            if self.shipped_file(script).is_some() || self.disk.content(script, false).is_some() {
                self.run_file(script, None, &rest[1..], "command", span);
            }
        } else if rest
            .first()
            .and_then(Val::as_constant)
            .is_some_and(|name| COMMANDS.get(name).is_some() && name.len() > 2 && name != "install")
        {
            return self.run_words(rest, span);
        }
        self.unknown_output("", rest, span)
    }

    /// A program that has no model may print its input and the data among its arguments, but not its keys.
    pub(super) fn unknown_output(&self, program: &str, words: &[Val], span: Span) -> Val {
        let given = words.iter().fold(Taint::default(), |taint, word| taint.and(&word.all_taint()));
        let mut taint = given.without_credentials().keep(|origin| !matches!(origin.source, Source::Decoded(_)));
        taint.add(&self.process.stdin.as_ref().map(Val::all_taint).unwrap_or_default());
        taint.marks &= Marks::SOCKET | Marks::SHELL | Marks::UNTRACED;
        Val::from_source(Source::Output(public_text(program)), span).with(&taint)
    }
}

/// Whether PowerShell runs this as a program rather than as a cmdlet or its alias.
fn is_native(name: &str) -> bool {
    !name.contains('-') && !matches!(name, "iwr" | "irm" | "iex" | "rm" | "del" | "cp" | "mv" | "gc" | "gci" | "saps")
}

fn program_name(written: &str, language: Language) -> String {
    let name = last_name(written.trim());
    let ignores_case = matches!(language, Language::PowerShell | Language::Batch)
        || name.contains(['-', '.']) && COMMANDS.get(&name.to_ascii_lowercase()).is_some();
    let name =
        if ignores_case || name.eq_ignore_ascii_case("iex") { name.to_ascii_lowercase() } else { name.to_owned() };
    name.strip_suffix(".exe").map_or(name.clone(), str::to_ascii_lowercase)
}

/// A list as separate words. Of several lists, the longest, with what is telling in the others.
pub(super) fn flattened(word: Val) -> Vec<Val> {
    let mut words = Vec::new();
    flatten(word, &mut words, 3);
    words
}

fn flatten(word: Val, words: &mut Vec<Val>, depth: u8) {
    if depth == 0 || words.len() >= MAX_WORDS || word.alternatives().iter().all(|choice| choice.as_list().is_none()) {
        return words.push(word);
    }
    let mut list = ListBuilder::default();
    list.spread(&word);
    list.items.into_iter().for_each(|item| flatten(item, words, depth - 1));
}

/// The model of the longest known subcommand, and the words without it.
fn subcommand(program: &str, mut model: &'static Model, words: &[Val]) -> (&'static Model, Vec<Val>) {
    let mut name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned();
    let (mut at, mut path, mut used) = (0, Vec::new(), 0);
    let base = model;
    while let Some(word) = words.get(at).map(Val::text).filter(|_| path.len() < 3) {
        if word.starts_with('-') {
            at += 1 + usize::from(base.takes_value(&word));
            continue;
        }
        name.extend([".", &word]);
        path.push(at);
        if let Some(found) = COMMANDS.get(&name) {
            (model, used) = (found, path.len());
        }
        at += 1;
    }
    let start = path[..used].last().map_or(0, |last| last + 1);
    (model, words[start..].to_vec())
}

/// Sorts words into flags and positional arguments. Cmdlets' flags ignore case and take values unless they are switches.
fn parse(model: &Model, words: Vec<Val>, is_cmdlet: bool) -> Arguments {
    const SWITCHES: [&str; 7] = ["-force", "-recurse", "-raw", "-usebasicparsing", "-useb", "-wait", "-nonewwindow"];
    let mut arguments = Arguments::default();
    let mut rest = words.iter();
    let on = || Val::from(Shape::Bool(true));
    while let Some(word) = rest.next() {
        let text = word.as_text().unwrap_or_default();
        let lower = (is_cmdlet || text.starts_with('/')).then(|| text.to_ascii_lowercase());
        let flag = lower.as_deref().unwrap_or(text);
        let is_flag = flag.len() > 1 && flag.starts_with('-') && !flag[1..].starts_with([' ', HOLE]);
        if flag == "--" {
            arguments.positional.extend(rest.by_ref().cloned());
        } else if let Some(splat) = word.as_container().filter(|_| is_cmdlet && word.as_list().is_none()) {
            let flag = |(name, value): &Member| Some((format!("-{}", name.as_ref()?.to_lowercase()), value.clone()));
            arguments.named.extend(splat.members().iter().filter_map(flag));
            arguments.positional.push(word.blurred());
        } else if !(is_flag || (flag.starts_with('/') && model.mentions(flag))) {
            arguments.positional.push(word.clone());
        } else if model.takes_value(flag)
            || (is_cmdlet && !model.mentions(flag) && !SWITCHES.contains(&flag) && flag.len() > 3)
        {
            arguments.named.push((flag.to_owned(), rest.next().cloned().unwrap_or_default()));
        } else if let Some((name, _)) =
            flag.split_once('=').filter(|(name, _)| name.starts_with("--") || model.mentions(name))
        {
            arguments.named.push((name.to_owned(), word.part(name.len() + 1..text.len())));
        } else if flag.starts_with("--") || model.mentions(flag) || !is_flag {
            arguments.named.push((flag.to_owned(), on()));
        } else {
            for (at, letter) in flag.char_indices().skip(1).take(12) {
                let (name, end) = (format!("-{letter}"), at + letter.len_utf8());
                if model.takes_value(&name) {
                    let value = if end < text.len() { Some(word.part(end..text.len())) } else { rest.next().cloned() };
                    arguments.named.push((name, value.unwrap_or_default()));
                    break;
                }
                arguments.named.push((name, on()));
            }
        }
    }
    arguments.words = Some(words);
    arguments
}
