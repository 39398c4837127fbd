//! Audits an upload among the others: traces it against the service's index, and adds it to that.

use std::sync::Arc;

use skillaudit_lineage::Subject;
use skillaudit_model::Audit;

use crate::Packing;
use crate::error::Result;
use crate::service::Service;

/// With `keep`, the upload's sketch and indicators are stored. A panic in the auditor costs only this audit.
pub(crate) async fn audit(service: &Service, upload: i64, archive: Vec<u8>, keep: bool) -> Result<Audit> {
    let (auditor, packing) = (Arc::clone(&service.auditor), Packing::of(&archive).unwrap_or(Packing::Zip));
    let examined = tokio::task::spawn_blocking(move || auditor.examine(&archive, packing)).await;
    let (mut audit, profile) = examined.unwrap_or_else(|_| (Audit::failed("", "the auditor crashed"), None));
    let Some(mut profile) = profile.filter(|_| audit.error.is_none()) else { return Ok(audit) };
    let Some((release, mut skill)) = service.store.first_submitter(upload).await? else { return Ok(audit) };
    skill.digest.clone_from(&audit.digest);

    let subject = Subject { skill: &skill, profile: &profile, arrival: release };
    let candidates = service.store.candidates(&subject.search(), upload, release).await?;
    service.auditor.add_lineage(&mut audit, subject.trace(&candidates));
    if keep {
        profile.flag(&audit);
        service.store.remember(upload, skill, profile, &audit).await?;
    }
    Ok(audit)
}
