//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Context;
use skillaudit::Notice;
use skillaudit::files::harmless_json;
use skillaudit_report::one_line;

/// Writes `error: MESSAGE` to standard error, as one harmless line.
pub(crate) fn error(message: impl Display) {
    labelled("error", AnsiColor::Red.on_default().bold(), &message.to_string());
}

/// Writes `note: MESSAGE` to standard error, as one harmless line.
pub(crate) fn note(message: impl Display) {
    labelled("note", AnsiColor::Cyan.on_default().bold(), &message.to_string());
}

/// Writes `question: MESSAGE` to standard error, as one harmless line.
pub(crate) fn question(message: impl Display) {
    labelled("question", AnsiColor::Yellow.on_default().bold(), &message.to_string());
}

/// Writes one of the library's remarks to standard error.
pub(crate) fn notice(notice: Notice) {
    match notice {
        Notice::Note(message) => note(message),
        Notice::Lines(text) => drop(io::stderr().write_all(text.as_bytes())),
        _ => {}
    }
}

fn labelled(label: &str, style: Style, message: &str) {
    let line = format!("{style}{label}{style:#}: {}\n", one_line(message));
    // Nowhere is left to report a failure of standard error.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// Writes text that is already safe to show. Styles are dropped where colour is not wanted.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    let mut out = anstream::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    unless_closed(written, ()).context("cannot write to standard output")
}

/// Writes a value as one line of harmless JSON.
pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print(&(harmless_json(&serde_json::to_string(value)?) + "\n"))
}

pub(crate) fn stdout_has_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Standard output, for which a reader that has left is no failure.
pub(crate) struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, if_closed: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(if_closed),
        other => other,
    }
}
