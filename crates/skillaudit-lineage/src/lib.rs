//! Compares skills with each other: which is a copy of which, and what was planted in many. Pure: it keeps nothing.
//!
//! A [`Profile`] is made of each audited skill. A store keeps its [`Sketch`], and finds the few [`Known`] skills that a
//! later [`Subject`] is traced against. Its [`Indicator`]s tie it to campaigns.
//!
//! This library exists for the `skillaudit` command and its service, and may change in any release.

mod campaigns;
mod changes;
mod extract;
mod filter;
mod indicator;
mod known;
mod links;
mod names;
mod profile;
mod sample;
mod sketch;
mod trace;
mod weighing;
mod words;

pub use campaigns::{Campaign, Evidence, Holder, Member, Shared, Sighting, campaigns};
pub use indicator::{Hosts, Indicator, Kind, Label, Role, Standing};
pub use known::{Known, LIST_LENGTH, Search};
pub use profile::{Profile, Text};
pub use sketch::{Outline, Sketch};
pub use trace::{Subject, twin};

/// Changes whenever stored sketches can no longer be compared with new ones.
pub const EDITION: u32 = 1;
