//! The `skillaudit` command, run as its users run it.
#![allow(clippy::unwrap_used)]

mod baseline;
mod cache;
mod engines;
mod generate;
mod loopback;
mod manual;
mod scan;
mod service;
mod settings;
mod skillspector;
mod support;
mod workers;
