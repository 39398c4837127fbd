//! An audit in, a report out.
//!
//! ```
//! use skillaudit_model::Audit;
//! use skillaudit_report::{Format, Options, Writer};
//!
//! let mut writer = Writer::begin(Format::Jsonl, Vec::new(), &Options::default())?;
//! writer.audit(&Audit::failed("skills/notes", "no such folder"))?;
//! assert!(writer.finish()?.starts_with(br#"{"schema":1,"#));
//! # std::io::Result::Ok(())
//! ```
//!
//! An audit's text comes from the skill. Every format shows it as text and nothing more.

pub mod diff;
mod evidence;
mod format;
mod gravest;
mod group;
pub mod html;
mod json;
mod lineage;
pub mod markdown;
mod sarif;
mod sheet;
mod signature;
mod skillspector;
mod snippet;
mod taxonomy;
mod terminal;
mod text;
mod totals;
mod writer;

pub use format::{Format, Options, UnknownFormat};
pub use json::json_schema;
pub use signature::signature_line;
pub use taxonomy::checklist_refs;
pub use terminal::authority_sheet;
pub use text::{one_line, path_in};
pub use totals::Totals;
pub use writer::{Writer, render};
