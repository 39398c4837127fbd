//! The one bounded evaluator: IR in, facts out.
//!
//! It walks each program in order, with values that are partly known. It takes every arm of a branch, and repeats a
//! loop or a call only while that brings something new. What lies outside the skill is described by the tables in
//! `data/models`, whose verbs are carried out in [`effects`].

mod arguments;
mod assignment;
mod blobs;
mod budget;
mod callbacks;
mod calls;
mod classes;
mod codecs;
mod collections;
mod commands;
mod container;
mod control;
mod deeds;
mod digest;
mod disk;
mod effects;
mod embedded;
mod expressions;
mod functions;
mod imports;
mod later;
mod likeness;
mod loops;
mod machine;
mod members;
mod methods;
mod models;
mod origins;
mod paths;
mod repeats;
mod runaway;
mod scope;
mod scripts;
mod senders;
mod shell_variables;
mod sink;
mod streams;
mod strings;
mod taint;
#[cfg(test)]
mod tests;
mod tools;
mod trail;
mod units;
mod unmodelled;
mod val;
mod watch;
mod words;

use self::machine::Machine;
use crate::Options;
use crate::bundle::{Bundle, FileKind};
use crate::facts::{Analysis, Entry, Snippet, Trigger};

/// Evaluates the snippets in order, then the entries, then every other code file as unreferenced.
pub(crate) fn analyse(
    bundle: &Bundle,
    snippets: &[Snippet],
    entries: &[Entry],
    options: &Options,
    on_file: &mut dyn FnMut(&str),
) -> Analysis {
    let mut machine = Machine::new(bundle, options, on_file);
    for snippet in snippets {
        machine.run_snippet(snippet);
    }
    for entry in entries {
        machine.run_entry(entry.file, entry.trigger, Some(&entry.cause));
        machine.lighten();
    }
    machine.run_uncalled_functions();
    // Tests go last, so that a function which only they call is first seen with parameters that could be anything.
    for is_test in [false, true] {
        for (id, file) in bundle.iter() {
            if matches!(file.kind, FileKind::Code(_)) && file.path.contains("test") == is_test {
                machine.run_entry(id, Trigger::Unreferenced, None);
                machine.lighten();
            }
        }
        machine.run_uncalled_functions();
    }
    machine.decode_blobs();
    machine.run_uncalled_functions();
    machine.close_files();
    machine.sink.finish()
}
