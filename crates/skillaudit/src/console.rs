//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Context;
use skillaudit_report::one_line;

/// Writes `error: MESSAGE` to standard error, as one harmless line.
pub(crate) fn error(message: impl Display) {
    labelled("error", AnsiColor::Red.on_default().bold(), &message.to_string());
}

/// Writes `note: MESSAGE` to standard error, as one harmless line.
pub(crate) fn note(message: impl Display) {
    labelled("note", AnsiColor::Cyan.on_default().bold(), &message.to_string());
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

/// The same JSON with the characters escaped that could act on a terminal or reorder a line.
pub(crate) fn harmless_json(json: &str) -> String {
    let mut harmless = String::with_capacity(json.len());
    for c in json.chars() {
        if matches!(c, '\n' | ' '..='~') || c.is_alphanumeric() {
            harmless.push(c);
        } else {
            harmless.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    harmless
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
