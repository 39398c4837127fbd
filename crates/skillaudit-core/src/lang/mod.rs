//! Front ends: each language lowers to the one IR, and parser types stay here.

mod builder;
mod command_line;
mod dockerfile;
mod guess;
mod holes;
pub(crate) mod ir;
mod javascript;
mod light;
mod names;
mod pieces;
mod powershell;
mod python;
pub(crate) mod recipes;
mod shapes;
mod shell;
#[cfg(test)]
mod tests;
mod walk;

use std::borrow::Cow;

pub(crate) use self::guess::is_command;
pub(crate) use self::holes::Spliced;
pub(crate) use self::python::coding::{Recoded, recoded};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Shell,
    Python,
    JavaScript,
    TypeScript,
    PowerShell,
    Batch,
    Ruby,
    Php,
    Perl,
    Go,
    Rust,
    Dockerfile,
    /// Any other programming language.
    Other,
}

/// Lowers a file that an interpreter is given. Unlike a document's code, it is never a transcript.
pub(crate) fn lower_file(text: &str, language: Language, in_pieces: bool) -> ir::Program {
    match language {
        Language::Shell => lower_prepared(&shell::mask_placeholders(text), language, in_pieces),
        _ => lower(text, language, in_pieces),
    }
}

/// Lowers source text. `in_pieces` keeps the parser to single statements, for a file that broke it.
pub(crate) fn lower(text: &str, language: Language, in_pieces: bool) -> ir::Program {
    // Preparing keeps every byte at its offset, so ranges hold for the text as given.
    let text = match language {
        Language::Shell => shell::prepare(text),
        Language::Python => python::prepare(text),
        Language::PowerShell => powershell::prepare(text),
        Language::Dockerfile => dockerfile::as_shell(text),
        _ => Cow::Borrowed(text),
    };
    lower_prepared(&text, language, in_pieces)
}

fn lower_prepared(text: &str, language: Language, in_pieces: bool) -> ir::Program {
    let mut program = ir::Program::default();
    let read_as = if language == Language::Dockerfile { Language::Shell } else { language };
    pieces::read(text, 0, read_as, in_pieces, &mut program);
    if program.shallow.is_some() && matches!(language, Language::Python | Language::JavaScript | Language::TypeScript) {
        pieces::read_stray_commands(text, &mut program);
    }
    if language == Language::Dockerfile {
        dockerfile::name_images(&mut program.body);
    }
    program.comments.sort_by_key(|comment| comment.start);
    program.comments.dedup();
    program
}
