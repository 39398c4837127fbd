//! Skills in an archive that is itself the target.

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::archive::{self, Member, Packing};
use super::entry::{Body, Entry, PathTrick, shown};
use super::layout::{self, Role};
use super::limits::{Budget, amount};
use super::source::{Location, Shipment};
use super::{Limits, Source, SourceError};

/// An archive may hold many skills, so it may list this many times the files of one.
const LISTING_FACTOR: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Part {
    /// All beneath this folder, which is empty or ends with `/`.
    Skill(String),
    /// These paths beneath the wrapper folder.
    Configuration((String, BTreeSet<String>)),
}

fn open(path: &Path, limits: &Limits) -> Result<(Vec<u8>, Packing), SourceError> {
    if fs::metadata(path)?.len() > limits.total_bytes {
        return Err(SourceError(format!(
            "the archive is past the limit of {} for one skill",
            amount(limits.total_bytes)
        )));
    }
    let bytes = fs::read(path)?;
    let packing = Packing::of(&bytes).ok_or_else(|| SourceError("it is no longer an archive".to_owned()))?;
    Ok((bytes, packing))
}

fn stem(path: &Path) -> String {
    let stem = shown(path.file_stem().unwrap_or_default().as_encoded_bytes());
    stem.strip_suffix(".tar").unwrap_or(&stem).to_owned()
}

pub(super) fn discover(path: &Path, label: &str, limits: &Limits) -> Result<Vec<Source>, SourceError> {
    let names = list(path, limits)?;
    let mut roots: Vec<&str> = names.iter().filter_map(|name| layout::skill_root(name)).collect();
    roots.sort_unstable();
    roots.dedup_by(|inner, outer| inner.starts_with(*outer));

    let wrapper = names.first().and_then(|name| name.split_inclusive('/').next());
    let wrapper =
        wrapper.filter(|top| names.iter().all(|name| name.starts_with(top) && name != top)).unwrap_or_default();
    let is_in_skill = |name: &str| {
        roots[..roots.partition_point(|root| *root <= name)].last().is_some_and(|root| name.starts_with(root))
    };
    let outside = names.iter().filter(|name| !is_in_skill(name)).map(|name| &name[wrapper.len()..]);
    let roles: Vec<(&str, Role)> =
        outside.filter_map(|name| Some((name, layout::role(wrapper.trim_end_matches('/'), name)?))).collect();
    let has_configuration = roles.iter().any(|(_, role)| *role == Role::Configuration);

    let source = |label: String, part| Source::new(label, Location::Packed { archive: path.into(), part });
    let mut sources = Vec::new();
    for root in &roots {
        let is_alone = root.is_empty() || (roots.len() == 1 && !has_configuration);
        let label = if is_alone { label.to_owned() } else { format!("{label}!/{}", root.trim_end_matches('/')) };
        sources.push(source(label, Part::Skill((*root).to_owned())));
    }
    if has_configuration {
        let paths = roles.into_iter().map(|(name, _)| name.to_owned()).collect();
        sources.push(source(label.to_owned(), Part::Configuration((wrapper.to_owned(), paths))));
    }
    Ok(sources)
}

/// All beneath the deepest folder that holds every member.
pub(super) fn everything(path: &Path, limits: &Limits) -> Result<Part, SourceError> {
    let names = list(path, limits)?;
    let mut roots = names.iter().take(1).flat_map(|name| name.rmatch_indices('/').map(|(at, _)| &name[..=at]));
    let root = roots.find(|root| names.iter().all(|name| name.starts_with(root)));
    Ok(Part::Skill(root.unwrap_or_default().to_owned()))
}

fn list(path: &Path, limits: &Limits) -> Result<Vec<String>, SourceError> {
    let (bytes, packing) = open(path, limits)?;
    let most = limits.files.saturating_mul(LISTING_FACTOR);
    let (mut names, mut count) = (Vec::new(), 0);
    archive::walk(&bytes, packing, &stem(path), limits, &mut |member| {
        if member.trick != Some(PathTrick::Escapes) && !is_finder_litter(&member.name) {
            names.push(shown(&member.name));
        }
        count += 1;
        if count > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
    .map_err(SourceError)?;
    if count > most {
        return Err(SourceError(format!("the archive holds far more than the limit of {} files", limits.files)));
    }
    Ok(names)
}

fn is_finder_litter(name: &[u8]) -> bool {
    let name = shown(name);
    let name = layout::file_name(&name);
    name.starts_with("._") || name == ".DS_Store"
}

pub(super) fn read(path: &Path, part: &Part, budget: &mut Budget) -> Result<Shipment, SourceError> {
    let (bytes, packing) = open(path, &budget.limits)?;
    let (Part::Skill(root) | Part::Configuration((root, _))) = part;
    let mut unpack = |is_wanted: &dyn Fn(&str) -> bool, with_escapes: bool| {
        // A member that escapes is written wherever the archive is unpacked, so it counts against every skill.
        let is_wanted = |member: &Member<'_>| match member.trick {
            Some(PathTrick::Escapes) => with_escapes,
            _ => shown(&member.name).strip_prefix(root.as_str()).is_some_and(is_wanted),
        };
        let (mut entries, fault) = archive::unpack(&bytes, packing, &stem(path), budget, &is_wanted);
        let depth = root.matches('/').count();
        for entry in entries.iter_mut().filter(|entry| shown(&entry.name).starts_with(root.as_str())) {
            entry.name = entry.name.splitn(depth + 1, |&byte| byte == b'/').last().unwrap_or_default().to_vec();
        }
        entries.extend(fault.map(|reason| Entry::new(".", Body::unread(reason))));
        entries
    };
    let entries = match part {
        Part::Skill(_) => unpack(&|_| true, true),
        Part::Configuration((_, paths)) => {
            let mut entries = unpack(&|name| paths.contains(name), true);
            let named = entries.iter().flat_map(|entry| layout::named_paths(&shown(&entry.name), entry.bytes()));
            let scripts: BTreeSet<String> = named.filter(|name| !paths.contains(*name)).map(str::to_owned).collect();
            entries.extend(unpack(&|name| scripts.contains(name), false));
            entries
        }
    };
    let folder = if root.is_empty() { stem(path) } else { layout::file_name(root.trim_end_matches('/')).to_owned() };
    Ok(Shipment { folder, entries, ..Shipment::default() })
}
