//! What is known of the world outside a skill: hosts, paths, credentials and packages.

pub(crate) mod classes;
pub(crate) mod clients;
pub(crate) mod credentials;
pub(crate) mod cues;
pub(crate) mod deeds;
pub(crate) mod downloads;
pub(crate) mod hosts;
mod lists;
mod marks;
pub(crate) mod packages;
pub(crate) mod paths;
mod purpose;
mod statement;

pub(crate) use lists::{Lists, words};
pub(crate) use marks::Marks;
pub(crate) use purpose::{Purpose, Standing};
pub(crate) use statement::{Statement, Topic};

static NAMES: &str = include_str!("../../data/knowledge/names.txt");

/// Programs, names and hosts that bear on careless code.
pub(crate) const CODE_LISTS: &str = include_str!("../../data/weaknesses/code.txt");

/// What scripts do, and the words by which a manual says so.
pub(crate) const CONDUCT_LISTS: &str = include_str!("../../data/knowledge/conduct.txt");

/// The `key: values` lines of a data file.
fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'))
}
