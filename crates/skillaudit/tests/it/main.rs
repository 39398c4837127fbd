//! The `skillaudit` command, run as its users run it.
#![allow(clippy::unwrap_used)]

mod action;
mod baseline;
mod cache;
mod checklist;
mod confine;
mod diff;
mod differential;
mod ecosystem;
mod engines;
mod gate;
mod generate;
mod installed;
mod inventory;
mod library;
mod lineage;
mod lock;
mod loopback;
mod manual;
mod mcp;
mod policy;
mod scan;
mod service;
mod settings;
mod signatures;
mod skillspector;
mod sources;
mod support;
mod weather;
mod workers;
