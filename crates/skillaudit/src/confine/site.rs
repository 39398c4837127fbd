//! The machine that a policy is made for: its home and working folders, and the paths that no skill may open.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use skillaudit_core::exposure::class_of_variable;

use super::draft::is_variable;
use super::knowledge::list;
use super::run::package_in;
use crate::{installed, paths, settings};

pub(super) const SECRET: &str = "holds credentials or private records";
pub(super) const START_UP: &str = "is run later, outside the sandbox";
pub(super) const SETTINGS: &str = "holds an agent's or a sandbox's settings";

/// All of its paths are absolute, with every link resolved.
pub struct Site {
    pub(super) home: PathBuf,
    pub(super) work: PathBuf,
    pub(super) guards: Vec<Guard>,
    /// Folders in the home folder that programs need in order to start.
    pub(super) tools: Vec<PathBuf>,
    /// The variables that are set now, and whose names mark them as secrets.
    pub(super) secret_variables: BTreeSet<String>,
}

/// A path that is never written, and if it is [`SECRET`] never read, unless the user names it.
pub(super) struct Guard {
    pub(super) path: PathBuf,
    pub(super) why: &'static str,
}

impl Site {
    /// For commands that start in `work`.
    pub fn new(work: &Path) -> anyhow::Result<Self> {
        ensure!(cfg!(unix), "these sandboxes need Linux or macOS: use WSL");
        let home = paths::home().context("cannot find your home folder, which the policy must hide: set HOME")?;
        let work = work
            .canonicalize()
            .ok()
            .filter(|work| work.is_dir())
            .with_context(|| format!("--workdir {}: no such folder", work.display()))?;
        let home = home.canonicalize().unwrap_or(home);
        ensure!(home.parent().is_some(), "your home folder is the root, which cannot be hidden: set HOME");
        for folder in [&home, &work] {
            ensure!(is_literal(folder), "a sandbox would take {} for a pattern: rename it", folder.display());
        }
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let secret_variables = names.filter(|name| is_variable(name) && class_of_variable(name).is_some()).collect();
        let mut site = Self { home, work, guards: Vec::new(), tools: Vec::new(), secret_variables };
        for (name, why) in [("secret", SECRET), ("start-up", START_UP), ("tools", START_UP), ("agent", SETTINGS)] {
            list(name).for_each(|path| site.guard(&site.expand(path), why));
        }
        let moved = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCLAW_STATE_DIR"].into_iter().filter_map(std::env::var_os);
        let own = [settings::user_folder(), settings::cache_folder(), settings::default_file()];
        moved.map(PathBuf::from).chain(own.into_iter().flatten()).for_each(|path| site.seal(&path));
        // A sandbox shows a placeholder for each absent path that it seals in the project.
        for place in installed::own_folders() {
            let path = site.expand(&place);
            if place.starts_with('~') || path.exists() {
                site.guard(&path, SETTINGS);
            }
        }
        site.guard_project();
        site.find_tools();
        Ok(site)
    }

    /// Keeps skills from changing a file that decides what they may do.
    pub fn seal(&mut self, path: &Path) {
        self.guard(&paths::absolute(path), SETTINGS);
    }

    fn guard(&mut self, path: &Path, why: &'static str) {
        let path = real(path).unwrap_or_else(|| path.to_owned());
        self.guards.push(Guard { path, why });
    }

    fn guard_project(&mut self) {
        let work = self.work.clone();
        let names = std::fs::read_dir(&work).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let is_dotenv = |name: &String| name.starts_with(".env.") && !name.ends_with(".example");
        let dotenvs = names.filter_map(|name| name.into_string().ok()).filter(is_dotenv);
        let secrets = list("project-secret").map(str::to_owned).chain(dotenvs).map(|name| work.join(name));
        secrets.filter(|path| path.exists()).for_each(|path| self.guard(&path, SECRET));
        let present = list("project-present").filter(|name| work.join(name).exists());
        list("project").chain(present).for_each(|name| self.guard(&work.join(name), SETTINGS));
    }

    fn find_tools(&mut self) {
        let known = list("tools").map(|path| self.expand(path));
        let (programs, environment) = (search_path(), std::env::var_os("VIRTUAL_ENV").map(PathBuf::from));
        // The sandbox's own package has a helper that runs inside it, and its neighbours run outside.
        let engine = package_in(&programs).and_then(|package| {
            package.ancestors().find(|folder| folder.ends_with("node_modules")).map(Path::to_owned)
        });
        let found = known.chain(programs).chain(environment).chain(engine).filter_map(|path| path.canonicalize().ok());
        let found: BTreeSet<_> = found.filter(|path| !self.holds_home(path)).collect();
        for path in found {
            self.guard(&path, START_UP);
            let is_secret = self.guards.iter().any(|it| it.why == SECRET && overlap(&it.path, &path));
            if path.starts_with(&self.home) && is_literal(&path) && !is_secret {
                self.tools.push(path);
            }
        }
    }

    /// A path that starts with `~`, `/` or neither, with its links still in it.
    pub(super) fn expand(&self, path: &str) -> PathBuf {
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => paths::absolute(&self.home.join(rest.trim_start_matches('/'))),
            None => paths::absolute(&self.work.join(path)),
        }
    }

    /// The reverse of [`expand`](Self::expand).
    pub(super) fn spell(&self, path: &Path) -> String {
        let work = path.strip_prefix(&self.work).ok().filter(|_| !self.holds_home(&self.work)).map(|rest| (".", rest));
        match work.or_else(|| Some(("~", path.strip_prefix(&self.home).ok()?))) {
            Some((root, rest)) if rest.as_os_str().is_empty() => root.to_owned(),
            Some((root, rest)) => format!("{root}/{}", rest.display()),
            None => path.display().to_string(),
        }
    }

    pub(super) fn holds_home(&self, path: &Path) -> bool {
        lies_in(&self.home, path)
    }

    /// Why no command may have the working folder, if none may.
    pub(super) fn unfit_work(&self) -> Option<&'static str> {
        let work = &self.work;
        let is_exposed = |guard: &&Guard| guard.path == *work || (guard.why == SECRET && lies_in(work, &guard.path));
        let guard = self.guards.iter().find(is_exposed).map(|guard| guard.why);
        self.holds_home(work).then_some("takes in your whole home folder").or(guard)
    }
}

/// The absolute folders of `PATH`.
pub(super) fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}

/// Where an absolute path leads, though its end need not exist. `None` if a link on the way leads nowhere.
pub(super) fn real(path: &Path) -> Option<PathBuf> {
    let present = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut real = present.canonicalize().ok()?;
    real.extend(path.strip_prefix(present).ok()?);
    Some(real)
}

/// Whether `path` is `folder` or lies in it, on a file system that ignores letter case too.
pub(super) fn lies_in(path: &Path, folder: &Path) -> bool {
    let mut names = path.iter();
    folder.iter().all(|outer| names.next().is_some_and(|name| name.eq_ignore_ascii_case(outer)))
}

pub(super) fn overlap(one: &Path, other: &Path) -> bool {
    lies_in(one, other) || lies_in(other, one)
}

/// Whether every sandbox reads the path as just that path.
pub(super) fn is_literal(path: &Path) -> bool {
    path.to_str().is_some_and(|text| {
        !text.contains(['*', '?', '[', ']', '{', '}', '\\', '$', '\n', '\t'])
            && !text.ends_with(' ')
            && skillaudit_model::printable(text) == text
    })
}
