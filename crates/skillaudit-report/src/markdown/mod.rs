//! The report for pull requests and job summaries, and its escaping.

mod escape;

pub use escape::{code, escape, fence};
