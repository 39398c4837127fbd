//! What the service keeps, and every query on it.
//!
//! A *release* is one version of a skill. It points to an *upload*, which releases with the same bytes share and which
//! has one audit. A transaction locks a skill, then an upload, then releases, and always in that order.

mod audits;
#[allow(dead_code, reason = "the desk's pages are yet to call it")]
mod indicators;
#[allow(dead_code, reason = "the desk's pages are yet to call it")]
mod lineage;
mod releases;
mod search;
mod submit;
mod tags;
mod token;

pub(crate) use audits::Stale;
pub(crate) use releases::{Release, State};
pub(crate) use search::Filter;
pub(crate) use submit::{Submission, Submitted};

use crate::db::Db;

#[derive(Clone)]
pub(crate) struct Store {
    pub(crate) db: Db,
}
