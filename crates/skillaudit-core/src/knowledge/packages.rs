use super::rows;
use crate::facts::Ecosystem;

const PACKAGES: &str = include_str!("../../data/knowledge/packages.txt");

fn listed(list: &str) -> impl Iterator<Item = &'static str> {
    rows(PACKAGES).filter(move |(name, _)| *name == list).flat_map(|(_, names)| names.split_whitespace())
}

/// The ecosystem's name on the authority sheet.
pub(crate) fn label(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::PyPi => "pypi",
        Ecosystem::Npm => "npm",
        Ecosystem::Go => "go",
        Ecosystem::Cargo => "cargo",
        Ecosystem::Gem => "gem",
        Ecosystem::NuGet => "nuget",
        Ecosystem::Composer => "composer",
        Ecosystem::Docker => "docker",
        Ecosystem::System => "system",
        Ecosystem::Skill => "skill",
    }
}

pub(crate) fn osv_name(ecosystem: Ecosystem) -> Option<&'static str> {
    match ecosystem {
        Ecosystem::PyPi => Some("PyPI"),
        Ecosystem::Npm => Some("npm"),
        Ecosystem::Go => Some("Go"),
        Ecosystem::Cargo => Some("crates.io"),
        Ecosystem::Gem => Some("RubyGems"),
        Ecosystem::NuGet => Some("NuGet"),
        Ecosystem::Composer => Some("Packagist"),
        Ecosystem::Docker | Ecosystem::System | Ecosystem::Skill => None,
    }
}

/// The popular package that this name is one slip of the keyboard away from.
pub(crate) fn imitated(ecosystem: Ecosystem, name: &str) -> Option<&'static str> {
    let plain = |name: &str| name.to_ascii_lowercase().replace('_', "-");
    let name = plain(name);
    let list = label(ecosystem);
    let near = listed(list).find(|popular| {
        popular.len().abs_diff(name.len()) <= 1 && name.len() >= 5 && strsim::osa_distance(&plain(popular), &name) == 1
    })?;
    (!listed(list).chain(listed("near")).any(|real| plain(real) == name)).then_some(near)
}
