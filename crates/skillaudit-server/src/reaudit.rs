//! Audits again what other rules or settings audited.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use skillaudit_model::{Audit, EngineStatus, Outcome};

use crate::db::Missing;
use crate::error::{Error, Result};
use crate::service::{Service, block_on};
use crate::store::{Release, Stale};
use crate::{Auditor, WorkOptions};

/// Which audits to make again, and whether to keep the results.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scope {
    /// Also those that are up to date.
    pub all: bool,
    /// Store nothing.
    pub preview: bool,
}

/// One upload that was audited again.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reaudited {
    /// The versions that have these bytes, each as `owner/skill@version`.
    pub releases: Vec<String>,
    pub before: Outcome,
    pub audit: Audit,
    /// Why the earlier audit was kept: a failure never replaces a verdict.
    pub failure: Option<String>,
    /// How many uploads the whole run covers.
    pub total: usize,
}

/// Audits again, in this process, each upload whose audit `auditor` did not make or that met a failure.
///
/// The earlier audit is served until the new one is stored, and a run that is stopped loses nothing.
pub fn reaudit(
    options: &WorkOptions,
    scope: Scope,
    auditor: Arc<dyn Auditor>,
    report: &mut dyn FnMut(Reaudited),
) -> Result<(), Error> {
    block_on(async {
        let service = Service::open(&options.database, Missing::Refuse, auditor).await?;
        let stale = service.store.stale(Some(service.auditor.engine()).filter(|_| !scope.all)).await?;
        let total = stale.len();
        let mut results = stream::iter(stale)
            .map(|stale| tokio::spawn(refresh(Arc::clone(&service), stale, scope, total)))
            .buffered(options.jobs.max(1));
        while let Some(result) = results.next().await {
            result.map_err(Error::new)??.into_iter().for_each(&mut *report);
        }
        service.close().await;
        Ok(())
    })
}

/// Gives nothing if another run got there first.
async fn refresh(service: Arc<Service>, stale: Stale, scope: Scope, total: usize) -> Result<Option<Reaudited>> {
    let store = &service.store;
    let Some(archive) = store.archive(stale.upload, stale.revision).await? else { return Ok(None) };
    let audit = crate::lineage::audit(&service, stale.upload, archive, !scope.preview).await?;
    let before = stale.state.outcome().unwrap_or_default();
    let failure = failure(&audit).filter(|_| before != Outcome::Error);
    let keep = failure.is_none() && !scope.preview;
    if keep && !store.save_audit(stale.upload, stale.revision, &*service.auditor, &audit).await? {
        return Ok(None);
    }
    let releases = store.releases_of(stale.upload).await?.iter().map(Release::label).collect();
    Ok(Some(Reaudited { releases, before, audit, failure, total }))
}

fn failure(audit: &Audit) -> Option<String> {
    let engine = audit.engines.iter().find(|engine| engine.status == EngineStatus::Failed);
    audit.error.clone().or_else(|| engine.map(|engine| format!("{} failed: {}", engine.engine, engine.summary)))
}
