//! The globs of `Options::excluded_paths`.

/// Whether a glob covers a path or a folder above it. `*` and `?` stay within a name and `**` crosses folders.
/// As in an ignore file, a glob with no inner `/` applies at any depth.
pub(super) fn covers(glob: &str, path: &str) -> bool {
    let glob = glob.trim_end_matches('/');
    let floats = !glob.contains('/');
    let parts = glob.split('/').filter(|part| !matches!(*part, "" | "."));
    let mut pattern: Vec<&str> = floats.then_some("**").into_iter().chain(parts).collect();
    pattern.push("**");
    let names: Vec<&str> = path.split('/').map(|name| name.strip_suffix('!').unwrap_or(name)).collect();
    !glob.is_empty() && matches(&pattern, &names, &"**", |part, name| name_matches(part, name))
}

fn name_matches(pattern: &str, name: &str) -> bool {
    let characters = |text: &str| text.chars().collect::<Vec<_>>();
    matches(&characters(pattern), &characters(name), &'*', |wanted, found| *wanted == '?' || wanted == found)
}

/// Wildcard matching that only ever returns to the last star, so it is never exponential.
fn matches<T: PartialEq>(pattern: &[T], items: &[T], star: &T, fits: impl Fn(&T, &T) -> bool) -> bool {
    let (mut wanted, mut found, mut retry) = (0, 0, None);
    while found < items.len() {
        match (pattern.get(wanted), retry) {
            (Some(part), _) if part == star => {
                wanted += 1;
                retry = Some((wanted, found));
            }
            (Some(part), _) if fits(part, &items[found]) => (wanted, found) = (wanted + 1, found + 1),
            (_, Some((after_star, from))) => {
                (wanted, found) = (after_star, from + 1);
                retry = Some((wanted, found));
            }
            (_, None) => return false,
        }
    }
    pattern[wanted..].iter().all(|part| part == star)
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn globs_follow_ignore_files() {
        for glob in ["**", "*.py", "tests", "tests/", "./src/tests", "src/*/a.py", "**/tests/**", "/src", "?.py"] {
            assert!(covers(glob, "src/tests/a.py"), "{glob}");
        }
        for glob in ["", "*.js", "test", "/tests", "src/*.py", "tests/a.py"] {
            assert!(!covers(glob, "src/tests/a.py"), "{glob}");
        }
        assert!(covers("data.zip", "data.zip!/s.sh"));
    }
}
