//! The globs of `Options::excluded_paths`.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::SourceError;

/// Globs as in an ignore file: a folder covers what is in it, and a glob with no inner `/` applies at any depth.
pub(super) struct Globs(GlobSet);

/// Says what is wrong with a glob for `Options::excluded_paths`, if anything.
pub fn check_glob(glob: &str) -> Result<(), SourceError> {
    Globs::new(&[glob.to_owned()]).map(drop)
}

impl Globs {
    pub(super) fn new(globs: &[String]) -> Result<Self, SourceError> {
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let bad = |error: globset::Error| SourceError(format!("`{glob}` is not a glob: {}", error.kind()));
            for pattern in patterns(glob) {
                let mut style = GlobBuilder::new(&pattern);
                style.literal_separator(true).backslash_escape(false).allow_unclosed_class(true);
                set.add(style.build().map_err(bad)?);
            }
        }
        set.build().map(Self).map_err(|error| SourceError(format!("the excluded paths are too many: {error}")))
    }

    pub(super) fn cover(&self, path: &str) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let path = path.replace("!/", "/");
        // To globset `?` is one byte, and to a user it is one character.
        self.0.is_match(&path) || self.0.is_match(path.replace(|c: char| !c.is_ascii(), "\u{1a}"))
    }
}

fn patterns(glob: &str) -> Vec<String> {
    let glob = glob.trim_end_matches('/');
    if glob.is_empty() {
        return Vec::new();
    }
    let depth = (!glob.contains('/')).then_some("**");
    let names = depth.into_iter().chain(glob.split('/').filter(|name| !matches!(*name, "" | ".")));
    let path = Some(names.collect::<Vec<_>>().join("/")).filter(|path| !path.is_empty()).unwrap_or("**".to_owned());
    // Files are named `[id].tsx` and `{{name}}`, so brackets and braces also stand for themselves.
    let literal = path.chars().map(|c| if "[{}".contains(c) { format!("[{c}]") } else { c.into() }).collect();
    [path, literal].into_iter().flat_map(|path: String| [format!("{path}/**"), path]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(glob: &str, path: &str) -> bool {
        Globs::new(&[glob.to_owned()]).unwrap().cover(path)
    }

    #[test]
    fn globs_follow_ignore_files() {
        for glob in
            ["**", ".", "./", "*.py", "tests", "tests/", "./src/tests", "src/*/a.py", "**/tests/**", "/src", "?.py"]
        {
            assert!(covers(glob, "src/tests/a.py"), "{glob}");
        }
        for glob in ["", "/", "*.js", "test", "/tests", "src/*.py", "tests/a.py", "src**.py"] {
            assert!(!covers(glob, "src/tests/a.py"), "{glob}");
        }
        assert!(covers("data.zip", "data.zip!/s.sh") && covers("?.py", "潮.py") && covers("潮*", "潮汐.py"));
    }

    #[test]
    fn braces_and_brackets_choose_and_also_stand_for_themselves() {
        for (glob, path) in [
            ("*.{py,sh}", "scripts/a.sh"),
            ("v[0-9].md", "v2.md"),
            ("[id].tsx", "app/[id].tsx"),
            ("{{name}}", "{{name}}/a.py"),
            ("a[b", "a[b"),
        ] {
            assert!(covers(glob, path), "{glob}");
        }
        assert!(!covers("*.{py,sh}", "a.js"));
    }

    #[test]
    fn a_bad_glob_is_named() {
        assert!(check_glob("*.{py,sh").unwrap_err().to_string().starts_with("`*.{py,sh` is not a glob: unclosed"));
    }
}
