//! The `skillaudit` command, run as its users run it.
#![allow(clippy::unwrap_used)]

mod scan;
mod support;
