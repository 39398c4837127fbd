//! What a verdict answers, as keys by which a later version is compared with the one that the moderator saw.
//!
//! A *ground* keeps an audit from passing. A *detail* could change what a ground amounts to: a fingerprint stays the
//! same when a variable on another line is pointed at another file or address.

use std::collections::BTreeSet;

use skillaudit_lineage::{Kind, Label};
use skillaudit_model::{Audit, Finding, Outcome};

use super::hash_token as hash;
use crate::db::Transaction;
use crate::db::Value::Int;
use crate::error::Result;

const DETAIL: char = '~';

pub(super) fn is_ground(key: &str) -> bool {
    !key.starts_with(DETAIL)
}

/// A blocked indicator can be mentioned or be meant, so passing it holds only for the bytes that were read.
pub(super) fn of_block(block: i64, upload: i64) -> [String; 2] {
    [format!("blocked:{block}"), format!("{DETAIL}upload:{upload}")]
}

/// An audit's keys, as they are stored.
pub(super) async fn of_audit(transaction: &mut Transaction, audit: &Audit, upload: i64) -> Result<String> {
    let these_bytes = || format!("upload:{upload}");
    let detail = |text: &str| format!("{DETAIL}{:.24}", hash(text));
    let findings: Vec<_> = audit.findings.iter().filter(|finding| finding.outcome() > Outcome::Pass).collect();
    let mut keys: BTreeSet<_> = (!audit.coverage.complete).then(these_bytes).into_iter().collect();
    for finding in &findings {
        keys.insert(match finding.fingerprint.as_str() {
            "" => these_bytes(),
            fingerprint => format!("{}:{:.24}", finding.outcome().as_str(), hash(fingerprint)),
        });
        let notes: Vec<_> = finding.trail.iter().map(|step| &step.note).collect();
        keys.insert(detail(&format!("{} {} {notes:?}", finding.fingerprint, finding.message)));
    }
    if !findings.is_empty() {
        keys.extend(audit.authority.contacts.iter().chain(&audit.authority.secrets).map(|power| detail(&power.value)));
        let sql = "SELECT label, file FROM indicators i JOIN indicator_facts f ON f.key = i.key WHERE upload_id = $1";
        for row in transaction.run(sql, &[Int(upload)]).await? {
            let (label, file) = (Label::parse(&row.get::<String>("label")?), row.get::<String>("file")?);
            let label = label.filter(|label| findings.iter().any(|finding| bears_on(finding, label, &file)));
            keys.extend(label.map(|label| detail(&label.to_string())));
        }
    }
    Ok(keys.into_iter().collect::<Vec<_>>().join(" "))
}

/// Whether an indicator stands in one of a finding's files, or leads to a host that it names.
fn bears_on(finding: &Finding, label: &Label, file: &str) -> bool {
    let host = label.name.split('/').next().unwrap_or_default();
    let is_near = finding.file == file || finding.trail.iter().any(|step| step.file == file);
    label.kind != Kind::Passage && (is_near || finding.message.contains(host))
}
