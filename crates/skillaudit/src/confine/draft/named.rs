//! Where a path on a sheet leads on this machine.

use std::path::{Path, PathBuf};

use crate::confine::site::{Site, is_literal, real};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Root {
    Skill,
    Work,
    Home,
    Temporary,
    System,
}

pub(super) struct Named<'a> {
    pub(super) written: &'a str,
    /// What it lies in, once its links are resolved.
    pub(super) root: Root,
    /// The part that is spelled out.
    pub(super) path: PathBuf,
    /// Whether a wildcard, or a name that no policy could hold, follows that part.
    pub(super) is_open: bool,
    /// Its last name, if that is spelled out.
    pub(super) last: Option<&'a str>,
}

impl<'a> Named<'a> {
    /// The error completes "it ...".
    pub(super) fn parse(written: &'a str, site: &Site, skill: Option<&Path>) -> Result<Self, &'static str> {
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let (start, rest) = match first {
            "<skill>" => (skill.ok_or("lies in the skill's folder, which is not on this machine")?, rest),
            "~" => (site.home.as_path(), rest),
            "" => (Path::new("/"), rest),
            _ if first.starts_with('~') || first.contains([':', '\\', '%']) => {
                return Err("is no path on this machine");
            }
            _ => (site.work.as_path(), written),
        };
        let mut names: Vec<&str> = Vec::new();
        for name in rest.split('/').filter(|name| !["", "."].contains(name)) {
            match name {
                // Nothing past a wildcard is opened, wherever it leads.
                ".." if names.last().is_some_and(|name| !is_plain(name)) => {}
                ".." if names.pop().is_some() => {}
                ".." => return Err("climbs out of its folder"),
                _ => names.push(name),
            }
        }
        let fixed = names.iter().take_while(|name| is_plain(name)).count();
        let spelled = names[..fixed].iter().fold(start.to_owned(), |path, name| path.join(name));
        let path = real(&spelled).filter(|path| is_literal(path)).ok_or("is a link that cannot be followed")?;
        // A skill can ship a link, or leave one in a folder that it writes.
        if first != "~" && !first.is_empty() && !path.starts_with(start) {
            return Err("is a link that leaves its folder");
        }
        let is_work =
            path.starts_with(&site.work) && (start == site.work && first != "~" || site.unfit_work().is_none());
        let root = match skill {
            Some(skill) if path.starts_with(skill) && (skill != site.work || first == "<skill>") => Root::Skill,
            _ if is_work => Root::Work,
            _ if path.starts_with(&site.home) || first == "~" => Root::Home,
            _ if real(Path::new("/tmp")).is_some_and(|tmp| path.starts_with(tmp)) => Root::Temporary,
            _ => Root::System,
        };
        let last = names.last().copied().filter(|name| is_plain(name));
        Ok(Self { written, root, path, is_open: fixed < names.len(), last })
    }

    pub(super) fn has_extension(&self) -> bool {
        !self.is_open && self.path.extension().is_some()
    }

    /// Whether it is the author's own home folder, written out.
    pub(super) fn is_elsewhere(&self) -> bool {
        self.root == Root::System && ["/home", "/Users", "/root"].iter().any(|homes| self.path.starts_with(homes))
    }
}

fn is_plain(name: &str) -> bool {
    name.len() < 256 && name.trim() == name && name.chars().all(|c| c.is_alphanumeric() || " ._-+@".contains(c))
}
