//! What is known of the world outside a skill: hosts, paths, credentials and packages.

pub(crate) mod credentials;
pub(crate) mod hosts;
pub(crate) mod packages;
pub(crate) mod paths;
mod purpose;
mod statement;

pub(crate) use purpose::{Purpose, Standing};
pub(crate) use statement::{Statement, Topic};

/// The `key: values` lines of a data file.
fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'))
}
