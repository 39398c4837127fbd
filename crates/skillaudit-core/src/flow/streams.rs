//! Pipes, redirections and substitutions: where a command's input comes from and its output goes.

use super::commands::flattened;
use super::control::is_word;
use super::disk::socket_path;
use super::machine::Machine;
use super::strings::joined;
use super::taint::{Marks, Taint};
use super::val::Val;
use crate::facts::Manner;
use crate::lang::Language;
use crate::lang::ir::{Command, Kind, Node, Redirect};
use crate::span::Span;

/// Where a command's streams lead.
#[derive(Default)]
struct Streams {
    stdin: Option<Val>,
    /// Each file with whether it is appended to.
    files: Vec<(Val, bool)>,
    /// The address of a socket that takes the output.
    socket: Option<Val>,
    manner: Manner,
    /// `>&2`.
    is_to_errors: bool,
    /// `2>&1`.
    joins_errors: bool,
}

impl Machine<'_> {
    /// What some work prints.
    pub(super) fn captured(&mut self, work: impl FnOnce(&mut Self)) -> Val {
        let outer = self.process.stdout.replace(Vec::new());
        work(self);
        let mut printed = std::mem::replace(&mut self.process.stdout, outer).unwrap_or_default();
        self.budget.charge(printed.iter().map(|part| part.as_text().map_or(0, str::len) / 64).sum());
        if printed.len() > 1 { joined(&printed, "\n") } else { printed.pop().unwrap_or_default() }
    }

    pub(super) fn output(&mut self, value: Val) {
        if let Some(printed) = self.process.stdout.as_mut().filter(|_| !value.is_null()) {
            printed.push(value);
        }
    }

    /// Evaluates a node whose value, if it is a plain expression, is its output.
    fn eval_printing(&mut self, node: &Node) {
        let value = self.eval(node);
        let is_statement =
            matches!(node.kind, Kind::Assign(..) | Kind::Branch(..) | Kind::Each { .. } | Kind::While(..));
        if !is_statement && (!self.in_shell() || matches!(node.kind, Kind::Text(_) | Kind::Concat(_))) {
            self.output(value);
        }
    }

    pub(super) fn output_of(&mut self, body: &[Node]) -> Val {
        let work = |machine: &mut Self| machine.captured(|m| body.iter().for_each(|node| m.eval_printing(node)));
        if self.language() == Language::Shell { self.in_subshell(work) } else { work(self) }
    }

    pub(super) fn output_as_file(&mut self, body: &[Node]) -> Val {
        let (content, path) = (self.output_of(body), self.disk.temporary());
        self.disk.put(&path, content);
        path
    }

    pub(super) fn eval_pipe(&mut self, stages: &[Node], span: Span) -> Val {
        let Some((last, earlier)) = stages.split_last() else { return Val::null() };
        let (stdin, first_fact) = (self.process.stdin.clone(), self.sink.fact_count());
        for stage in earlier {
            self.process.stdin = Some(self.output_of(std::slice::from_ref(stage)));
        }
        // Some shells run the last stage in a subshell too.
        let value = self.perhaps(|machine| machine.eval(last));
        self.process.stdin = stdin;
        // The whole pipeline is the evidence that its input is run.
        self.sink.widen_executions(first_fact, self.span(last.range), span);
        value
    }

    pub(super) fn eval_command(&mut self, command: &Command, span: Span) -> Val {
        let mut hidden = Vec::new();
        for (name, node) in &command.environment {
            let value = self.eval(node);
            self.set_variable(name, &value, span);
            hidden.extend(self.scopes.get(name).is_some().then_some((name, value)));
        }
        let mut words = Vec::with_capacity(command.words.len());
        for node in &command.words {
            let word = self.eval(node);
            if self.language() == Language::PowerShell { words.push(word) } else { words.extend(flattened(word)) }
        }
        let mut streams = self.streams(command, span);
        streams.manner.set(Manner::BACKGROUND, command.background);
        let outer = streams.stdin.map(|stdin| self.process.stdin.replace(stdin));
        let mut marks = Marks::empty();
        let mut work = |machine: &mut Self| {
            machine.in_manner(streams.manner, |machine| {
                machine.run(&command.group);
                let output = match hidden.as_slice() {
                    [] => machine.run_words(&words, span),
                    _ => machine.in_block(|machine| {
                        hidden.iter().for_each(|(name, value)| machine.scopes.bind(name, value.clone()));
                        machine.run_words(&words, span)
                    }),
                };
                marks = output.taint.marks;
                machine.output(output);
            });
        };
        let joined_errors = self.process.joins_errors;
        self.process.joins_errors |= streams.joins_errors;
        let is_kept = !streams.files.is_empty() || streams.socket.is_some();
        if !is_kept && streams.is_to_errors && !self.process.joins_errors {
            let stdout = self.process.stdout.take();
            work(self);
            self.process.stdout = stdout;
        } else if !is_kept {
            work(self);
        } else {
            let output = self.captured(work);
            self.in_manner(streams.manner | elevation(&words), |machine| {
                streams.files.iter().for_each(|(path, append)| machine.write_file(path, &output, *append, span));
                streams.socket.iter().for_each(|address| machine.send_to_socket(address, &output, span));
            });
            // The IR does not say which way a descriptor is duplicated, so the output may also go on.
            if streams.files.is_empty() {
                self.output(output);
            }
        }
        // After `exec 2>&1` they stay joined.
        self.process.joins_errors = joined_errors || streams.joins_errors && is_word(command.words.first(), &["exec"]);
        if let Some(outer) = outer {
            self.process.stdin = outer;
        }
        // In PowerShell a command is also an expression, whose value comes through a capture.
        let verdict = marks & (Marks::TIMED | Marks::TARGETED | Marks::ANSWER);
        if verdict.is_empty() { Val::null() } else { Val::unknown(Taint::marked(verdict)) }
    }

    fn streams(&mut self, command: &Command, span: Span) -> Streams {
        let mut streams = Streams::default();
        for (redirect, node) in &command.redirects {
            let target = self.eval(node);
            let text = target.text();
            let is_descriptor = matches!(text.parse(), Ok(3..=255u8));
            match (redirect, socket_path(&text)) {
                (Redirect::Input, _) => streams.stdin = Some(target.clone()),
                (Redirect::Read, _) => streams.stdin = Some(self.read_file(&target, span)),
                (_, Some(address)) => {
                    let address = target.retext(address);
                    self.open_socket(&address, span);
                    streams.socket = Some(address);
                }
                (Redirect::Duplicate, _) if is_descriptor => {
                    streams.stdin = self.process.socket.clone();
                    streams.socket =
                        self.process.socket.as_ref().and_then(|it| it.taint.peer()).map(|it| Val::partial(&it.url));
                }
                (Redirect::Duplicate, _) if text == "2" => streams.is_to_errors = true,
                (Redirect::Duplicate, _) if text.len() == 1 => streams.joins_errors = true,
                (Redirect::Errors, _) => streams.manner.set(Manner::MUFFLED, text == "/dev/null"),
                _ => {
                    streams.manner |= if text == "/dev/null" { Manner::MUFFLED } else { Manner::empty() };
                    streams.files.push((target.clone(), *redirect == Redirect::Append));
                }
            }
        }
        streams
    }
}

fn elevation(words: &[Val]) -> Manner {
    if words.first().and_then(Val::as_text) == Some("sudo") { Manner::ELEVATED } else { Manner::empty() }
}
