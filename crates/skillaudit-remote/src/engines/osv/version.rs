//! Orders versions as each ecosystem does.

use std::cmp::Ordering;
use std::str::FromStr;

pub(super) fn compare(ecosystem: &str, left: &str, right: &str) -> Ordering {
    let (left, right) = (left.trim_start_matches('v'), right.trim_start_matches('v'));
    let exact = match ecosystem {
        "PyPI" => both::<pep440_rs::Version>(left, right).map(|(left, right)| left.cmp(&right)),
        "npm" | "crates.io" | "Go" => both::<semver::Version>(left, right).map(|(l, r)| l.cmp_precedence(&r)),
        _ => None,
    };
    exact.unwrap_or_else(|| compare_segments(left, right))
}

fn both<V: FromStr>(left: &str, right: &str) -> Option<(V, V)> {
    Some((left.parse().ok()?, right.parse().ok()?))
}

/// In order: `1.0.rc1` < `1.0` < `1.0-p1` < `1.0.1`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Segment {
    Development,
    Prerelease(String),
    Zero,
    Patch,
    Number(u128),
}

/// The order that RubyGems, NuGet and Composer share.
fn compare_segments(left: &str, right: &str) -> Ordering {
    let (mut left, mut right) = (segments(left), segments(right));
    let length = left.len().max(right.len());
    left.resize(length, Segment::Zero);
    right.resize(length, Segment::Zero);
    left.cmp(&right)
}

fn segments(version: &str) -> Vec<Segment> {
    let version = version.split('+').next().unwrap_or_default().to_ascii_lowercase();
    let mut segments = Vec::new();
    for run in version
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit() || a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    {
        let text = String::from_utf8_lossy(run);
        if run[0].is_ascii_digit() {
            let number = text.parse().unwrap_or(u128::MAX);
            segments.push(if number == 0 { Segment::Zero } else { Segment::Number(number) });
        } else if run[0].is_ascii_alphabetic() {
            // `1.0.0.rc1` and `1.0.rc1` are the same version.
            while segments.last() == Some(&Segment::Zero) {
                segments.pop();
            }
            match &*text {
                "p" | "pl" | "patch" => {
                    segments.extend([const { Segment::Zero }; 4].into_iter().chain([Segment::Patch]))
                }
                "dev" => segments.push(Segment::Development),
                word => segments.push(Segment::Prerelease(word.to_owned())),
            }
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ecosystem_has_its_own_order() {
        for (ecosystem, ascending) in [
            ("PyPI", &["1.0.dev1", "1.0a2", "1.0rc1", "1.0", "1.0.post1", "1.2", "1.10", "1!0.1"][..]),
            ("npm", &["1.0.0-alpha.2", "1.0.0-alpha.10", "1.0.0", "1.9.0", "1.10.0", "2"]),
            ("Go", &["v0.0.0-20200101000000-abcdef123456", "0.1.0", "v2.0.0+incompatible"]),
            ("RubyGems", &["1.0.0.beta", "1.0.rc1", "1.0.0.rc2", "1.0", "1.0.0.1", "1.10"]),
            ("Packagist", &["2.4.0-dev", "2.4.0-beta1", "v2.4.0-RC1", "2.4.0", "2.4.0-p1", "2.4.1"]),
        ] {
            for pair in ascending.windows(2) {
                assert_eq!(compare(ecosystem, pair[0], pair[1]), Ordering::Less, "{ecosystem} {pair:?}");
            }
        }
    }

    #[test]
    fn spellings_of_one_version_are_equal() {
        for (ecosystem, left, right) in
            [("PyPI", "1.0", "1.0.0"), ("npm", "1.0.0+a", "1.0.0"), ("NuGet", "4.3", "4.3.0")]
        {
            assert_eq!(compare(ecosystem, left, right), Ordering::Equal);
        }
    }
}
