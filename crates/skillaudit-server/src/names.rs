//! The names that callers choose. They are safe as they stand in a URL's path, a header and a file name.

use std::fmt;

const MAX_LENGTH: usize = 100;

/// An owner and a skill, in lower case so that no two differ by case alone.
#[derive(Clone, Debug, PartialEq, Eq, utoipa::IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct SkillName {
    #[param(pattern = "^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]
    pub(crate) owner: String,
    #[param(pattern = "^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]
    pub(crate) skill: String,
}

impl SkillName {
    pub(crate) fn parse(owner: &str, skill: &str) -> Result<Self, String> {
        Ok(Self { owner: parse_name("owner", owner)?, skill: parse_name("skill", skill)? })
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.skill)
    }
}

pub(crate) fn parse_name(field: &str, name: &str) -> Result<String, String> {
    checked(field, name, "._-").map(str::to_ascii_lowercase)
}

pub(crate) fn parse_version(version: &str) -> Result<String, String> {
    checked("version", version, "._+-").map(str::to_owned)
}

fn checked<'a>(field: &str, value: &'a str, marks: &str) -> Result<&'a str, String> {
    let value = value.trim();
    if value.is_empty() {
        return Err(format!("`{field}` is missing"));
    }
    let valid = value.len() <= MAX_LENGTH
        && value.starts_with(|c: char| c.is_ascii_alphanumeric())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    if !valid {
        return Err(format!(
            "`{field}` must start with a letter or digit and hold at most {MAX_LENGTH} ASCII letters, digits and `{marks}`"
        ));
    }
    Ok(value)
}

/// Puts the newest version first: by number if every version is one, so that a late backport does not become the
/// latest, and otherwise by arrival. `key` gives an item's version and its place in the order of arrival.
pub(crate) fn sort_newest_first<T>(items: &mut [T], key: impl Fn(&T) -> (&str, i64)) {
    let numbered = items.iter().all(|item| number(key(item).0).is_some());
    items.sort_by_cached_key(|item| {
        let (version, arrival) = key(item);
        std::cmp::Reverse((number(version).filter(|_| numbered), arrival))
    });
}

/// A semantic version, allowing a leading `v`, leading zeros (as in dates) and a missing patch number.
fn number(version: &str) -> Option<(Vec<u64>, semver::Prerelease)> {
    let version = version.trim_start_matches(['v', 'V']).split('+').next()?;
    let (numbers, prerelease) = version.split_once('-').unwrap_or((version, ""));
    let mut numbers: Vec<u64> = numbers.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    numbers.resize(numbers.len().max(3), 0);
    Some((numbers, semver::Prerelease::new(prerelease).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordered(arrivals: &[&'static str]) -> Vec<&'static str> {
        let mut items: Vec<_> = arrivals.iter().copied().zip(0..).collect();
        sort_newest_first(&mut items, |item| *item);
        items.into_iter().map(|item| item.0).collect()
    }

    #[test]
    fn numbered_versions_are_ordered_by_number() {
        assert_eq!(
            ordered(&["1.10.0", "v2.0", "2.0.0-rc.10", "2.0.0-rc.9", "1.9.1+build"]),
            ["v2.0", "2.0.0-rc.10", "2.0.0-rc.9", "1.10.0", "1.9.1+build"]
        );
        assert_eq!(ordered(&["2026.10.01", "2026.09.30"]), ["2026.10.01", "2026.09.30"]);
    }

    #[test]
    fn other_versions_are_ordered_by_arrival() {
        assert_eq!(ordered(&["2.0.0", "f00d", "1.0.0"]), ["1.0.0", "f00d", "2.0.0"]);
    }

    #[test]
    fn names_hold_nothing_that_needs_escaping() {
        for bad in ["", "..", ".a", "a/b", "a b", "a\0", "<b>", "a%2f", "а", &"a".repeat(101)] {
            assert!(SkillName::parse("owner", bad).is_err(), "{bad:?}");
            assert!(parse_version(bad).is_err(), "{bad:?}");
        }
        assert_eq!(SkillName::parse("Acme", " PDF_tools.2 ").unwrap().to_string(), "acme/pdf_tools.2");
    }
}
