//! Lock files. Tools write them in a fixed layout and they can be large, so they are read by line.

use rustc_hash::FxHashSet;

use super::{Manifest, Reader};
use crate::facts::{Act, Ecosystem};

fn unquoted(text: &str) -> &str {
    text.trim_matches([' ', '"', '\'', ',', ':', '{', '}', '='])
}

/// The value of `key: value`, `key = value` or `key value`, quoted or not.
fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let rest = line.trim_start_matches('"').strip_prefix(key)?;
    rest.starts_with(['"', ':', ' ']).then(|| unquoted(rest))
}

/// `name@version`, where the name may start with `@`.
fn at_version(spec: &str) -> Option<(&str, &str)> {
    let at = spec.get(1..)?.find('@')? + 1;
    Some((&spec[..at], &spec[at + 1..]))
}

impl Reader<'_> {
    /// Reads the file if it is a lock file.
    pub(super) fn lock_file(&mut self) -> bool {
        let name = self.name.as_str();
        let ecosystem = match name {
            "package-lock.json"
            | ".package-lock.json"
            | "npm-shrinkwrap.json"
            | "yarn.lock"
            | "pnpm-lock.yaml"
            | "bun.lock" => Ecosystem::Npm,
            "poetry.lock" | "uv.lock" | "pdm.lock" | "pipfile.lock" => Ecosystem::PyPi,
            "cargo.lock" => Ecosystem::Cargo,
            "gemfile.lock" => Ecosystem::Gem,
            "composer.lock" => Ecosystem::Composer,
            _ => return false,
        };
        let mut current = None;
        let mut seen = FxHashSet::default();
        // JSON may also stand on one line.
        let breaks: &[char] = if name.ends_with(".json") || name == "pipfile.lock" { &['{', ','] } else { &[] };
        let pieces =
            self.lines().flat_map(|(span, line)| line.split_inclusive(breaks).map(move |it| (span, it.trim())));
        for (span, line) in pieces {
            let found = match name {
                "gemfile.lock" => line.strip_suffix(')').and_then(|line| line.split_once(" (")),
                "pnpm-lock.yaml" => {
                    at_version(unquoted(line.split('(').next().unwrap_or(line)).trim_start_matches('/'))
                        .filter(|_| line.ends_with(':'))
                }
                "bun.lock" => line.split_once(": [\"").and_then(|(_, rest)| at_version(rest.split('"').next()?)),
                _ => {
                    if name == "yarn.lock" && line.ends_with(':') {
                        current = at_version(unquoted(line)).map(|(package, _)| package);
                    } else if line.ends_with('{') && name != "composer.lock" {
                        current = unquoted(line).rsplit("node_modules/").next();
                    } else if ecosystem != Ecosystem::Npm {
                        current = value_of(line, "name").or(current);
                    }
                    value_of(line, "version").and_then(|version| Some((current.take()?, version)))
                }
            };
            let is_exact = |(package, version): &(&str, &str)| {
                !package.is_empty()
                    && !package.contains(' ')
                    && version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
            };
            if let Some((package, version)) = found.filter(|found| is_exact(found) && seen.insert(*found)) {
                self.manifest.locked.push((ecosystem, package.to_owned(), version.to_owned(), span));
            }
        }
        // A file that only bears the name is read like any other.
        !seen.is_empty() && !self.instructions_mention(&self.file.path)
    }
}

/// Marks each dependency that a lock file fixes.
pub(super) fn pin(manifest: &mut Manifest) {
    let plain = |name: &str| name.to_ascii_lowercase().replace(['_', '.'], "-");
    let locked: FxHashSet<_> = manifest.locked.iter().map(|(ecosystem, name, ..)| (*ecosystem, plain(name))).collect();
    for fact in &mut manifest.facts {
        if let Act::Install(package) = &mut fact.act {
            package.pinned |= locked.contains(&(package.ecosystem, plain(&package.name)));
        }
    }
}
