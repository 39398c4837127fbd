//! The JSON API.

mod audits;
mod desk;
mod openapi;

use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::Audit;
use utoipa::IntoParams;

pub(super) use self::openapi::{Document, known_parameters_only};
use super::desk::Page;
use super::lookup::audit_page;
use super::{Answer, App, Routes};
use crate::store::Release;

pub(super) fn routes() -> Routes {
    audits::routes().merge(desk::routes())
}

/// What a path's `{id}` names.
#[derive(serde::Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct Id {
    id: i64,
}

/// One version of a skill, and where its audit stands.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Entry {
    #[serde(flatten)]
    release: Release,
    /// Whether another engine or other settings than this server's made the audit.
    stale: bool,
    /// The path of its page.
    page: String,
}

/// One version of a skill, with its audit.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Detail {
    #[serde(flatten)]
    entry: Entry,
    /// Null while the outcome is `pending`.
    audit: Option<Audit>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Listing(Page<Entry>);

impl App {
    fn entry(&self, release: Release) -> Entry {
        let stale = release.engine.as_deref().is_some_and(|engine| engine != self.service.auditor.engine());
        Entry { stale, page: audit_page(&release), release }
    }

    async fn detail(&self, release: Release) -> Answer<Detail> {
        Ok(Detail { audit: self.store().audit(&release).await?, entry: self.entry(release) })
    }

    fn listing(&self, page: Page<Release>) -> Listing {
        Listing(page.map(|release| self.entry(release)))
    }
}
