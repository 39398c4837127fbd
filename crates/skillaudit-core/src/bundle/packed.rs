//! Skills in an archive that is itself the target.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::archive::{self, Member, Packing};
use super::entry::{Body, Entry, PathTrick, shown};
use super::layout::{self, Role};
use super::limits::{Budget, amount};
use super::source::{Location, Shipment};
use super::{Limits, Source, SourceError};

/// An archive may hold many skills, so it may list this many times the files of one.
const LISTING_FACTOR: usize = 20;
const MAX_LISTING_BYTES: usize = 64 << 20;
const MANY_SKILLS: usize = 4;

thread_local! {
    /// The members of the last archive of many skills, by its hash, so that it is not unpacked again for each skill.
    static UNPACKED: RefCell<Option<(String, Option<Vec<Entry>>)>> = const { RefCell::new(None) };
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Part {
    /// All beneath this folder, which is empty or ends with `/`.
    Skill(String),
    /// Like `Skill`, in an archive with this hash that holds many.
    OneOfMany { root: String, hash: String },
    /// These paths beneath the wrapper folder.
    Configuration { root: String, paths: BTreeSet<String> },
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
    let (bytes, packing) = open(path, limits)?;
    let names = list(&bytes, packing, &stem(path), limits)?;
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
    let hash = (roots.len() >= MANY_SKILLS).then(|| hex::encode(Sha256::digest(&bytes)));
    let mut sources = Vec::new();
    for root in &roots {
        let is_alone = root.is_empty() || (roots.len() == 1 && !has_configuration);
        let label = if is_alone { label.to_owned() } else { format!("{label}!/{}", root.trim_end_matches('/')) };
        let root = (*root).to_owned();
        sources.push(source(
            label,
            match hash.clone() {
                Some(hash) => Part::OneOfMany { root, hash },
                None => Part::Skill(root),
            },
        ));
    }
    if has_configuration {
        let paths = roles.into_iter().map(|(name, _)| name.to_owned()).collect();
        sources.push(source(label.to_owned(), Part::Configuration { root: wrapper.to_owned(), paths }));
    }
    Ok(sources)
}

/// All beneath the deepest folder that holds every member. A manifest's own folder is part of its plugin.
pub(super) fn everything(path: &Path, limits: &Limits) -> Result<Part, SourceError> {
    let (bytes, packing) = open(path, limits)?;
    let names = list(&bytes, packing, &stem(path), limits)?;
    let mut roots = names.iter().take(1).flat_map(|name| name.rmatch_indices('/').map(|(at, _)| &name[..=at]));
    let holds_manifest = |root: &str| layout::MANIFEST_FOLDERS.contains(&layout::file_name(root.trim_end_matches('/')));
    let root = roots.find(|root| !holds_manifest(root) && names.iter().all(|name| name.starts_with(root)));
    Ok(Part::Skill(root.unwrap_or_default().to_owned()))
}

fn list(bytes: &[u8], packing: Packing, stem: &str, limits: &Limits) -> Result<Vec<String>, SourceError> {
    let most = limits.files.saturating_mul(LISTING_FACTOR);
    let (mut names, mut count, mut length, mut is_too_long) = (Vec::new(), 0, 0, false);
    archive::walk(bytes, packing, stem, limits, &mut |member| {
        if member.trick != Some(PathTrick::Escapes) && !is_finder_litter(&member.name) {
            names.push(shown(&member.name));
        }
        (count, length) = (count + 1, length + member.name.len());
        is_too_long = count > most || length > MAX_LISTING_BYTES;
        if is_too_long { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
    .map_err(SourceError)?;
    if is_too_long {
        return Err(SourceError(format!("the archive lists far more than the limit of {} files", limits.files)));
    }
    Ok(names)
}

fn is_finder_litter(name: &[u8]) -> bool {
    let name = shown(name);
    let name = layout::file_name(&name);
    name.starts_with("._") || name == ".DS_Store"
}

pub(super) fn read(path: &Path, part: &Part, budget: &mut Budget) -> Result<Shipment, SourceError> {
    let (Part::Skill(root) | Part::OneOfMany { root, .. } | Part::Configuration { root, .. }) = part;
    let remembered = if let Part::OneOfMany { hash, .. } = part { recall(path, hash, root, budget) } else { None };
    let entries = match (remembered, part) {
        (Some(entries), _) => entries,
        (None, Part::Configuration { paths, .. }) => {
            let mut entries = unpack(path, root, budget, &|name| paths.contains(name))?;
            let named = entries.iter().flat_map(|entry| layout::named_paths(&shown(&entry.name), entry.bytes()));
            let scripts: BTreeSet<String> = named.filter(|name| !paths.contains(*name)).map(str::to_owned).collect();
            let scripts = unpack(path, root, budget, &|name| scripts.contains(name))?;
            entries.extend(scripts.into_iter().filter(|entry| entry.trick != Some(PathTrick::Escapes)));
            entries
        }
        (None, _) => unpack(path, root, budget, &|_| true)?,
    };
    let folder = if root.is_empty() { stem(path) } else { layout::file_name(root.trim_end_matches('/')).to_owned() };
    Ok(Shipment { folder, entries, ..Shipment::default() })
}

/// The wanted members beneath a folder, named from there.
fn unpack(
    path: &Path,
    root: &str,
    budget: &mut Budget,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Entry>, SourceError> {
    let (bytes, packing) = open(path, &budget.limits)?;
    // A member that escapes is written wherever the archive is unpacked, so it counts against every skill.
    let is_wanted = |member: &Member<'_>| {
        member.trick == Some(PathTrick::Escapes) || shown(&member.name).strip_prefix(root).is_some_and(is_wanted)
    };
    let (mut entries, fault) = archive::unpack(&bytes, packing, &stem(path), budget, &is_wanted);
    let depth = root.matches('/').count();
    for entry in entries.iter_mut().filter(|entry| shown(&entry.name).starts_with(root)) {
        entry.name = entry.name.splitn(depth + 1, |&byte| byte == b'/').last().unwrap_or_default().to_vec();
    }
    entries.extend(fault.map(|reason| Entry::new(".", Body::unread(reason))));
    Ok(entries)
}

/// One skill's members from memory. Only a plain archive that fits the limits as a whole is kept there.
fn recall(path: &Path, hash: &str, root: &str, budget: &mut Budget) -> Option<Vec<Entry>> {
    let key = format!("{hash} {:?}", budget.limits);
    UNPACKED.with_borrow_mut(|unpacked| {
        if unpacked.as_ref().is_none_or(|(known, _)| *known != key) {
            *unpacked = None;
            let is_plain = |entry: &Entry| {
                entry.trick.is_none()
                    && !matches!(entry.body, Body::Partial { .. })
                    && str::from_utf8(&entry.name).is_ok()
            };
            let mut all = unpack(path, "", &mut Budget::new(&budget.limits), &|_| true).ok()?;
            all.sort_by(|a, b| a.name.cmp(&b.name));
            *unpacked = Some((key, all.iter().all(is_plain).then_some(all)));
        }
        let all = unpacked.as_ref()?.1.as_ref()?;
        let own =
            all[all.partition_point(|entry| entry.name.as_slice() < root.as_bytes())..].iter().map_while(|entry| {
                let name = entry.name.strip_prefix(root.as_bytes())?;
                budget.count_file().ok()?;
                budget.spend(entry.bytes().len());
                Some(Entry::new(name, entry.body.clone()))
            });
        Some(own.collect())
    })
}
