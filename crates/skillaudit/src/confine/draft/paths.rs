//! Which of a sheet's paths a sandbox may open.

use std::path::{Path, PathBuf};

use skillaudit_core::exposure;
use skillaudit_model::policy::{Effect, Subject, Use};
use skillaudit_model::{DataClass, Power, Verb};

use super::Draft;
use super::named::{Named, Root};
use crate::confine::knowledge::list;
use crate::confine::permit::Kind;
use crate::confine::site::{SECRET, SETTINGS, START_UP, is_literal, lies_in, overlap, real};

/// What `mktemp` makes, which goes to the sandbox's own temporary folder.
const TEMPORARY: &str = "/tmp/tmp-*";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    /// Of a file that the sheet lists among the secrets.
    Secret,
    Write,
    Delete,
}

/// Why a path stays closed, as the end of "it ...", and what the user would have to open.
type Closed = (&'static str, Option<PathBuf>);

pub(super) fn is_path(secret: &str) -> bool {
    secret.contains(['/', '\\', '.', '~', '*'])
}

impl Draft<'_> {
    pub(super) fn paths(&mut self) {
        let (sheet, site) = (&self.audit.authority, self.site);
        let whole = Power { value: ".".to_owned(), places: Vec::new() };
        match site.unfit_work() {
            Some(why) => {
                let reason = format!("the working folder stays closed, since it {why}");
                self.ask(Kind::Path, &whole, reason, Some("--workdir DIR".to_owned()));
            }
            None => _ = self.permit.reads.insert(site.work.clone()),
        }
        let is_unfit = |folder: &mut PathBuf| {
            !is_literal(folder) || site.holds_home(folder) || site.guards.iter().any(|it| it.path == *folder)
        };
        if self.folder.take_if(is_unfit).is_some() {
            self.ask(Kind::Path, &whole, "its own folder cannot be opened safely: move or rename it".to_owned(), None);
        }
        self.permit.reads.extend(self.folder.clone());

        sheet.reads.iter().for_each(|power| self.path(power, Access::Read));
        sheet.secrets.iter().filter(|power| is_path(&power.value)).for_each(|power| self.path(power, Access::Secret));
        sheet.writes.iter().for_each(|power| self.path(power, Access::Write));
        sheet.deletes.iter().for_each(|power| self.path(power, Access::Delete));
        // A sheet lists a database's file as read, and what is done to it as an action.
        if sheet.actions.iter().any(|action| action.target == "database" && action.verb != Verb::Read) {
            let is_database = |power: &&Power| list("database").any(|end| power.value.ends_with(end));
            sheet.reads.iter().filter(is_database).for_each(|power| self.path(power, Access::Write));
        }
        self.keep_code();
        self.follow_deny_lists();
    }

    /// Lets a program whose files are unknown write in the working folder.
    pub(super) fn open_work_for(&mut self, program: &Power) {
        let work = &self.site.work;
        if self.site.unfit_work().is_none()
            && !self.permit.writes.contains(work)
            && self.admits(program, &[Use::write(".")])
        {
            self.permit.writes.insert(work.clone());
        }
    }

    fn path(&mut self, power: &Power, access: Access) {
        let (value, site) = (power.value.as_str(), self.site);
        let writes = matches!(access, Access::Write | Access::Delete);
        let class =
            self.audit.authority.detail(if access == Access::Secret { "secrets" } else { "reads" }, value).class;
        if !writes && class.is_some() && !is_path(value) {
            return self.ask(Kind::Outside, power, format!("reads {value}, which a sandbox does not give"), None);
        }
        if value == TEMPORARY {
            return;
        }
        let named = Named::parse(value, site, self.folder.as_deref());
        let opened = if writes { &self.permit.opened_to_write } else { &self.permit.opened_to_read };
        let exact = named.as_ref().ok().map(|named| named.path.clone());
        if exact.as_ref().is_some_and(|path| opened.iter().any(|it| path.starts_with(it))) {
            return;
        }
        let asked = self.permit.left_out.len();
        let decided = named.map_err(|why| (why, None)).and_then(|named| match writes {
            true => self.to_write(&named, access),
            false => self.to_read(&named, access, class).map(|path| path.map(|path| (path, false))),
        });
        match decided {
            Ok(None) if access == Access::Secret => {
                let used = Use::secret(value, class.or(exposure::class_of_path(value)));
                if !self.policy.allows(&used) && !self.admits(power, &[used]) {
                    self.permit.hidden.extend(exact.clone());
                }
            }
            Ok(None) => {}
            Ok(Some((path, is_folder))) => {
                let spelled = self.spell(&path);
                let uses = match access {
                    Access::Read => vec![Use::read(&spelled)],
                    Access::Secret => vec![Use::secret(value, class.or(exposure::class_of_path(value)))],
                    _ => vec![Use::write(&spelled)],
                };
                let is_admitted = self.admits(power, &uses);
                if is_admitted && writes {
                    self.permit.folders.extend(is_folder.then(|| path.clone()));
                    self.permit.writes.insert(path);
                } else if is_admitted {
                    let is_dotenv = access == Access::Secret && path.parent() == Some(&site.work);
                    self.permit.opened_to_read.extend(is_dotenv.then(|| path.clone()));
                    self.permit.reads.insert(path);
                }
            }
            Err((why, path)) => {
                let verb = ["read", "read", "write", "delete"][access as usize];
                let flag = if writes { "--allow-write" } else { "--allow-read" };
                let path = path.map(|path| site.spell(&path)).filter(|path| !path.contains('\''));
                let flag = format!("{flag} {}", path.map_or_else(|| "PATH".to_owned(), |path| quoted(&path)));
                self.ask(Kind::Path, power, format!("may not {verb} `{value}`, since it {why}"), Some(flag));
            }
        }
        self.permit.left_out[asked..].iter_mut().for_each(|question| question.path.clone_from(&exact));
    }

    /// `None` if it can be read already.
    fn to_read(&self, named: &Named, access: Access, class: Option<DataClass>) -> Result<Option<PathBuf>, Closed> {
        let (site, path) = (self.site, &named.path);
        let closed = |why| Err((why, (!site.holds_home(path)).then(|| path.clone())));
        let secret = site.guards.iter().find(|guard| guard.why == SECRET && lies_in(path, &guard.path));
        if named.root == Root::Work {
            // A secret at an unknown place, such as `*/.env`, is looked for in the working folder.
            let dotenv = named.last.filter(|name| name.starts_with(".env") && access == Access::Secret);
            let dotenv = dotenv.map(|name| if named.is_open { path.join(name) } else { path.clone() });
            return match dotenv.filter(|file| !file.is_symlink() && site.unfit_work().is_none()) {
                None if secret.is_some() => closed(SECRET),
                dotenv => Ok(dotenv),
            };
        }
        if secret.is_some() {
            return closed(SECRET);
        }
        if named.root != Root::Home {
            return if named.is_elsewhere() { Err(("lies in another home folder", None)) } else { Ok(None) };
        }
        if site.tools.iter().any(|tool| path.starts_with(tool)) {
            return Ok(None);
        }
        if site.holds_home(path) || self.is_common(path) {
            return closed("takes in a folder that many programs share");
        }
        let own = self.own_part(path);
        let is_skills = exposure::is_among_skills(&site.spell(path));
        if let Some(guard) = self.guard_at(path).filter(|guard| !is_skills || *guard == SECRET) {
            return closed(guard);
        }
        let is_private = exposure::is_private_path(&site.spell(path));
        let is_one_file = !named.is_open && !path.is_dir();
        match own {
            _ if is_private || ((class.is_some() || access == Access::Secret) && own.is_none()) => closed(SECRET),
            None if !is_one_file && !is_skills => closed("is a folder of yours that does not bear the skill's name"),
            _ => Ok(Some(path.clone())),
        }
    }

    /// What must be writable, and whether that is a folder.
    fn to_write(&self, named: &Named, access: Access) -> Result<Option<(PathBuf, bool)>, Closed> {
        let (site, path) = (self.site, &named.path);
        if site.holds_home(path) {
            return Err(("takes in your whole home folder", None));
        }
        // Making, replacing or removing a file changes the folder that holds it.
        let is_folder = named.is_open || (access == Access::Write && self.is_folder(named));
        let folder = if is_folder { path.as_path() } else { path.parent().unwrap_or(path) };
        let closed = |why| Err((why, Some(path.clone())));
        let root = match named.root {
            Root::Work if site.unfit_work().is_some() => return Ok(None),
            Root::Work => site.work.clone(),
            Root::Skill => self.folder.clone().unwrap_or_default(),
            Root::Temporary => real(Path::new("/tmp")).unwrap_or_default(),
            Root::System if path.starts_with("/dev") => return Ok(None),
            Root::System => return closed("lies outside your home and working folders"),
            Root::Home => {
                let why = self.guard_at(path).unwrap_or("is yours, and does not bear the skill's name");
                let own = self.own_part(path).ok_or((why, (!self.is_common(path)).then(|| path.clone())))?;
                if let Some(why) = self.guard_at(&own) {
                    return closed(why);
                }
                if own == *path && !is_folder && !path.exists() && named.has_extension() {
                    return closed("does not exist, and the folder around it stays closed: make it first");
                }
                own
            }
        };
        let inside = path.strip_prefix(&root).unwrap_or(path);
        let is_loaded = named.root == Root::Skill && list("loaded").any(|name| lies_in(inside, Path::new(name)));
        let is_guarded = site
            .guards
            .iter()
            .any(|it| lies_in(path, &it.path) && !lies_in(&root, &it.path) && !self.holds_skill(&it.path, named));
        let is_project = named.root != Root::Home && list("project").any(|name| lies_in(inside, Path::new(name)));
        if is_loaded || is_guarded || is_project {
            return closed(SETTINGS);
        }
        if exposure::has_lasting_role(&inside.to_string_lossy()) || inside.starts_with(".git") {
            return closed(START_UP);
        }
        let folder = if folder.starts_with(&root) { folder.to_owned() } else { root };
        if site.holds_home(&folder) {
            return closed("shares a folder with your home folder");
        }
        let is_folder = folder != *path || is_folder || !named.has_extension();
        Ok(Some((folder.clone(), is_folder && !folder.is_file())))
    }

    fn holds_skill(&self, guard: &Path, named: &Named) -> bool {
        named.root == Root::Skill && self.folder.as_ref().is_some_and(|folder| folder.starts_with(guard))
    }

    fn is_folder(&self, named: &Named) -> bool {
        let start = format!("{}/", named.written.trim_end_matches('/'));
        let writes = &self.audit.authority.writes;
        let next = writes.partition_point(|power| power.value < start);
        writes.get(next).is_some_and(|power| power.value.starts_with(&start)) || named.path.is_dir()
    }

    fn is_common(&self, path: &Path) -> bool {
        let common = list("common").chain(list("workspace"));
        common.map(|it| self.site.expand(it)).any(|common| lies_in(&common, path))
    }

    /// Why a path in the home folder is guarded. An agent's folder does not guard the work that is kept in it.
    fn guard_at(&self, path: &Path) -> Option<&'static str> {
        let workspace = list("workspace").map(|it| self.site.expand(it)).find(|it| path.starts_with(it) && path != it);
        let mut guards = self.site.guards.iter().filter(|guard| overlap(path, &guard.path));
        match workspace.as_ref().and_then(|workspace| Some((workspace, path.strip_prefix(workspace).ok()?))) {
            Some((workspace, inside)) => {
                let mut kept = list("project").chain(list("project-present")).chain(["memory"]);
                let is_kept = kept.any(|name| overlap(inside, Path::new(name)));
                is_kept.then_some(SETTINGS).or(guards.find(|it| !workspace.starts_with(&it.path)).map(|it| it.why))
            }
            None => guards.next().map(|guard| guard.why),
        }
    }

    /// The outermost folder or file on the way to `path` that is named after the skill, such as `~/.config/tides`.
    fn own_part(&self, path: &Path) -> Option<PathBuf> {
        let words = |name: &str| -> Vec<String> {
            name.split(|c: char| !c.is_alphanumeric()).filter(|it| it.len() > 2).map(str::to_lowercase).collect()
        };
        let own = words(&self.audit.name);
        let parts = path.ancestors().take_while(|part| part.starts_with(&self.site.home) && !self.is_common(part));
        let is_own = |part: &&Path| {
            let name = part.file_stem().unwrap_or_default().to_string_lossy();
            let name = words(&name);
            name.iter().any(|word| own.contains(word)) || (!name.is_empty() && name.concat() == own.concat())
        };
        parts.filter(is_own).last().map(Path::to_owned)
    }

    /// As a sheet would have it.
    fn spell(&self, path: &Path) -> String {
        let inside = self.folder.as_ref().filter(|it| **it != self.site.work).and_then(|it| path.strip_prefix(it).ok());
        inside.map_or_else(|| self.site.spell(path), |inside| format!("<skill>/{}", inside.display()))
    }

    /// Lists what the skill must not change in itself: its code, and the instructions that it does not keep as data.
    fn keep_code(&mut self) {
        let Some(folder) = self.folder.clone() else { return };
        let written = &self.audit.authority.writes;
        let is_data = |file: &str| {
            let in_data = |write: &PathBuf| {
                write.starts_with(&folder) && *write != folder && folder.join(file).starts_with(write)
            };
            !file.to_lowercase().ends_with("skill.md")
                && (written.iter().any(|it| it.value.strip_prefix("<skill>/") == Some(file))
                    || self.permit.writes.iter().any(in_data))
        };
        let files = self.audit.coverage.files.iter().filter(|file| !file.path.contains("!/"));
        let code = files.filter(|file| file.executable || (file.kind == "markdown" && !is_data(&file.path)));
        let code = code.map(|file| folder.join(&file.path)).collect();
        self.permit.skills.insert(folder, code);
    }

    /// A denied path may lie inside an allowed folder.
    fn follow_deny_lists(&mut self) {
        let is_about_paths = |subject| matches!(subject, Subject::Reads | Subject::Writes | Subject::Secrets);
        for clause in self.policy.clauses.iter().filter(|it| it.effect == Effect::Deny && is_about_paths(it.subject)) {
            let patterns = clause.patterns.iter().map(|pattern| pattern.as_str().trim_end_matches("/**"));
            for pattern in patterns.filter(|pattern| clause.subject != Subject::Secrets || pattern.contains(['/', '.']))
            {
                let path = real(&self.site.expand(pattern)).filter(|path| is_literal(path));
                if path.is_none() || !pattern.contains('/') {
                    let (name, origin) = (clause.name(), &clause.origin);
                    let note = format!(
                        "a sandbox takes whole paths, so not all of `{pattern}` in `{name}` ({origin}) is enforced"
                    );
                    self.permit.notes.insert(note);
                }
                let path = path.filter(|_| clause.exception_for(&Use::new(clause.subject, pattern)).is_none());
                let denied =
                    if clause.subject == Subject::Writes { &mut self.permit.sealed } else { &mut self.permit.hidden };
                denied.extend(path);
            }
        }
    }
}

fn quoted(path: &str) -> String {
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "~/._-".contains(c));
    if is_plain { path.to_owned() } else { format!("'{path}'") }
}
