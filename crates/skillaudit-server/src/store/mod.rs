//! What the service keeps, and every query on it.
//!
//! A *release* is one version of a skill. It points to an *upload*, which releases with the same bytes share and which
//! has one audit. Its *outcome* is the audit's; its *standing* is that after what moderators have decided.

mod alarms;
mod appeals;
mod audits;
mod blocks;
mod indicators;
mod lineage;
mod log;
mod moderation;
mod owners;
mod readings;
mod releases;
mod search;
mod standing;
mod submit;
mod tags;
mod tokens;
mod webhooks;

pub(crate) use appeals::{Appeal, AppealFilter, AppealState, Decision};
pub(crate) use audits::Stale;
pub(crate) use blocks::{Block, Reach};
pub(crate) use indicators::Campaigns;
pub use log::Act;
pub(crate) use log::{Event, LogFilter};
pub(crate) use owners::Record;
pub(crate) use releases::{Release, State};
pub(crate) use search::Filter;
pub(crate) use standing::{Moderation, Need, Ruling, Standing};
pub(crate) use submit::{Submission, Submitted};
pub(crate) use tags::indicator_label;
pub(crate) use tokens::hash as hash_token;
pub use tokens::{Role, Token};
pub(crate) use webhooks::Delivery;
pub use webhooks::Webhook;

use crate::db::Db;

#[derive(Clone)]
pub(crate) struct Store {
    pub(crate) db: Db,
}
