#![allow(clippy::unwrap_used, clippy::print_stderr, reason = "test helpers")]

mod browser;
mod every_format;
mod fixtures;
mod html;
mod json;
mod markdown;
mod sarif;
mod skillspector;
mod terminal;
