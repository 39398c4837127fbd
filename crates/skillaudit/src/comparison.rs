//! Audits two targets and pairs their skills.

use anyhow::bail;
use skillaudit_model::{Audit, Diff};

use crate::pipeline::Pipeline;
use crate::targets;

/// One diff for each skill of either target. A skill that cannot be audited is an error, never a loss of power.
pub fn compare(pipeline: &Pipeline, old: &str, new: &str) -> anyhow::Result<Vec<Diff>> {
    if old == "-" && new == "-" {
        bail!("standard input can be only one of the two targets");
    }
    let (before, after) = (audits(pipeline, old)?, audits(pipeline, new)?);
    Ok(pair(&targets::label(old), &before, &targets::label(new), &after))
}

fn audits(pipeline: &Pipeline, target: &str) -> anyhow::Result<Vec<Audit>> {
    let audits = pipeline.audit_target(target);
    match audits.iter().find_map(targets::failure) {
        Some(failure) => bail!(failure),
        None => Ok(audits),
    }
}

pub(crate) fn pair(old_root: &str, old: &[Audit], new_root: &str, new: &[Audit]) -> Vec<Diff> {
    if let ([old], [new]) = (old, new) {
        return vec![Diff::between(old, new)];
    }
    let same_place = |a: &Audit, b: &Audit| inside(old_root, a) == inside(new_root, b);
    let same_bytes = |a: &Audit, b: &Audit| a.digest.is_some() && a.digest == b.digest;
    let same_name = |a: &Audit, b: &Audit| a.name == b.name;
    let mut unpaired: Vec<&Audit> = old.iter().collect();
    let mut partners: Vec<Option<&Audit>> = vec![None; new.len()];
    for is_same in [&same_place as &dyn Fn(&Audit, &Audit) -> bool, &same_bytes, &same_name] {
        for (audit, partner) in new.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = unpaired.iter().position(|earlier| is_same(earlier, audit)).map(|at| unpaired.remove(at));
        }
    }
    let kept =
        new.iter().zip(partners).map(|(new, old)| old.map_or_else(|| Diff::added(new), |old| Diff::between(old, new)));
    kept.chain(unpaired.into_iter().map(Diff::removed)).collect()
}

fn inside<'a>(root: &str, audit: &'a Audit) -> &'a str {
    audit.path.strip_prefix(root).unwrap_or(&audit.path).trim_start_matches(['/', '\\', '!'])
}
