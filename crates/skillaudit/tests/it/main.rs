//! The `skillaudit` command, run as its users run it.
#![allow(clippy::unwrap_used)]

mod action;
mod baseline;
mod cache;
mod checklist;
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
