//! Keeps a skill to what a lock approved.

use std::path::Path;

use skillaudit_model::{Action, Audit, Power};

use super::permit::{Kind, Question};
use crate::lock::{Lock, Status};
use crate::paths;

/// The lists of a sheet that open something in a sandbox.
const OPENING: [&str; 6] = ["contacts", "secrets", "reads", "writes", "deletes", "runs"];

pub(super) struct Approved {
    /// Without the power that it has gained since.
    pub(super) audit: Audit,
    /// Of the findings that were accepted with it.
    pub(super) fingerprints: Vec<String>,
    pub(super) withheld: Vec<Question>,
}

/// The lock's skills that lie on this machine, as targets; and the others, as the lock remembers them.
pub fn locked_skills(lock: &Lock) -> (Vec<String>, Vec<Audit>) {
    let (mut present, mut absent) = (Vec::new(), Vec::new());
    let here = paths::absolute(Path::new("."));
    for (location, mut audit) in lock.approved() {
        match location.filter(|path| path.exists()) {
            Some(path) => {
                let inside = path.strip_prefix(&here).map(|inside| Path::new(".").join(inside));
                present.push(inside.unwrap_or_else(|_| path.clone()).display().to_string());
            }
            None => {
                // With a source, no folder of the same name is taken for the skill's.
                (audit.source, audit.coverage.complete) = (Some(Default::default()), true);
                absent.push(audit);
            }
        }
    }
    (present, absent)
}

/// `None` if the skill has no approval that still holds.
pub(super) fn narrow(audit: &Audit, lock: &Lock) -> Option<Approved> {
    let check = lock.check(audit, false);
    let then = lock.approved_as(check.approved_as.as_ref()?)?;
    let (mut now, mut withheld) = (audit.clone(), Vec::new());
    if check.status != Status::Unchanged {
        let lists = now.authority.sections_mut().into_iter().zip(then.authority.sections());
        for ((section, powers), (_, approved)) in lists.filter(|((section, _), _)| OPENING.contains(section)) {
            let is_new = |power: &mut Power| approved.iter().all(|known| known.value != power.value);
            withheld.extend(powers.extract_if(.., is_new).map(|power| {
                let reason = format!("`{}` in `{section}` is left out, since it was not approved", power.value);
                Question::new(audit, Kind::Unapproved, &power, reason, Some("skillaudit approve".to_owned()))
            }));
        }
        withheld.extend(std::mem::take(&mut now.authority.variables).iter().map(|power| {
            let reason =
                format!("`{}` is left out, since the skill changed and a lock lists only secrets", power.value);
            Question::new(audit, Kind::Unapproved, power, reason, Some("skillaudit approve".to_owned()))
        }));
        let is_same = |a: &Action, b: &Action| (a.verb, &a.target, a.port) == (b.verb, &b.target, b.port);
        now.authority.actions.retain(|action| then.authority.actions.iter().any(|known| is_same(action, known)));
    }
    let fingerprints = then.findings.into_iter().map(|finding| finding.fingerprint).filter(|it| !it.is_empty());
    Some(Approved { audit: now, fingerprints: fingerprints.collect(), withheld })
}
