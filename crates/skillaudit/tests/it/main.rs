//! The `skillaudit` command, run as its users run it.
#![allow(clippy::unwrap_used)]

mod baseline;
mod cache;
mod generate;
mod scan;
mod settings;
mod skillspector;
mod support;
mod workers;
