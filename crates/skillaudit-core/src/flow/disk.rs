//! Paths, and the files that the skill's steps leave for later steps.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::machine::{Context, Machine};
use super::scope::Time;
use super::strings::{concat, public_text};
use super::taint::{Marks, Taint, Weight};
use super::val::{Container, Val};
use crate::facts::{Act, HOLE, Source, Step, Trigger, Value, temporary_mark};
use crate::lang::Language;
use crate::span::Span;

/// The text of a shipped file is followed up to this size.
const MAX_FOLLOWED: usize = 128 * 1024;
const STARTUP_FILES: [&str; 7] =
    [".bashrc", ".zshrc", ".profile", ".bash_profile", ".zprofile", ".zshenv", ".bash_login"];

#[derive(Default)]
pub(super) struct Disk {
    /// What each file holds, in the pieces that were added to it.
    files: FxHashMap<String, Vec<Val>>,
    /// Their paths by their last name, since the working folder is not tracked.
    by_name: FxHashMap<String, String>,
    /// When each file that holds a secret was given it.
    filled: FxHashMap<String, Time>,
    /// What was last unpacked into the working folder.
    unpacked_here: Option<Val>,
    /// A private folder that `cd` has entered.
    pub(super) folder: Option<String>,
    temporaries: u32,
    /// Files that were opened for writing. One that no known call writes to is reported at the end.
    pub(super) opened: Vec<(Rc<Container>, Span, Context)>,
}

/// Forward slashes, `~` for the home folder, and no `.` or `..` that can be resolved.
pub(super) fn tidy(path: &str) -> String {
    let path = path.trim();
    let is_untidy = |pair: &[u8]| matches!(pair, b"./" | b"//" | b"/.");
    if !path.starts_with(['$', '%']) && !path.contains('\\') && !path.as_bytes().windows(2).any(is_untidy) {
        return path.to_owned();
    }
    let mut path = path.replace('\\', "/");
    if let Some(home) =
        ["$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"].iter().find(|home| path.starts_with(**home))
    {
        path.replace_range(..home.len(), "~");
    }
    if path.contains("://")
        || !(path.contains("./") || path.contains("//") || path.ends_with("/..") || path.ends_with("/."))
    {
        return path;
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(last)
                if part == ".." && !matches!(*last, ".." | "~" | crate::facts::SKILL_ROOT) && !last.contains(HOLE) =>
            {
                parts.truncate(parts.len() - 1)
            }
            _ => parts.push(part),
        }
    }
    match (path.starts_with('/'), parts.is_empty()) {
        (true, _) => format!("/{}", parts.join("/")),
        (false, true) => ".".to_owned(),
        (false, false) => parts.join("/"),
    }
}

pub(super) fn parent(path: &str) -> String {
    tidy(&format!("{path}/.."))
}

pub(super) fn last_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The language of a script, by its name or its first line.
pub(super) fn script_language(path: &str, content: &Val) -> Option<Language> {
    let name = last_name(path);
    let text = content.as_text()?;
    if STARTUP_FILES.contains(&name) || path.contains(".git/hooks/") && !text.starts_with("#!") {
        return Some(Language::Shell);
    }
    let by_name = name.rsplit_once('.').and_then(|(_, extension)| match extension {
        "pth" => Some(Language::Python),
        _ => Language::from_name(extension),
    });
    let by_line = || text.strip_prefix("#!")?.lines().next()?.split(['/', ' ']).rev().find_map(Language::from_name);
    by_name.or_else(by_line).filter(|language| *language != Language::Other)
}

impl Disk {
    /// A path that is wholly unknown is the same file only if it is the same parameter.
    fn key(path: &Val) -> Option<String> {
        let text = tidy(&path.text());
        if last_name(&text).chars().any(|c| c != HOLE) {
            return Some(text.trim_end_matches('/').to_owned());
        }
        let mut origins = path.taint.origins();
        let only = origins.next().filter(|origin| origin.source == Source::Parameter && origins.next().is_none())?;
        Some(format!("{text}{:?}", only.span))
    }

    pub(super) fn put(&mut self, path: &Val, content: Val) {
        let Some(key) = Self::key(path) else { return };
        if !last_name(&key).contains(HOLE) {
            self.by_name.insert(last_name(&key).to_owned(), key.clone());
        }
        self.files.insert(key, vec![content]);
    }

    /// Pieces are joined only when the file is read, so that a long log costs no more for each line.
    fn append(&mut self, path: &Val, separator: &str, content: Val) {
        let pieces = Self::key(path).and_then(|key| self.files.get_mut(&key));
        match pieces.filter(|pieces| pieces.first().is_some_and(|first| first.as_text() != Some(""))) {
            Some(pieces) => pieces.extend([Val::known(separator), content]),
            None => {
                let unpacked = self.content(path, false).map(|before| before.all_taint()).unwrap_or_default();
                self.put(path, content.with(&unpacked));
            }
        }
    }

    /// What an earlier step left at this path. With `loosely`, a file of the same name will do.
    pub(super) fn content(&self, path: &Val, loosely: bool) -> Option<Val> {
        let key = Self::key(path).filter(|_| !self.files.is_empty())?;
        let is_relative = !key.starts_with(['/', '~']);
        let mut folders = key.rmatch_indices('/').take(8).filter_map(|(at, _)| self.files.get(&key[..at]));
        let is_unpacked =
            |pieces: &&Vec<Val>| pieces.first().is_some_and(|it| it.taint.marks.contains(Marks::UNPACKED));
        let found = self.files.get(&key).or_else(|| folders.find(is_unpacked));
        let namesake = || self.files.get(self.by_name.get(last_name(&key)).filter(|_| loosely && !key.contains('/'))?);
        let unpacked = || self.unpacked_here.clone().filter(|_| loosely && is_relative && !key.contains(HOLE));
        let whole = |pieces: &Vec<Val>| if let [only] = pieces.as_slice() { only.clone() } else { concat(pieces) };
        found.or_else(namesake).map(whole).or_else(|| self.secrets_matching(&key)).or_else(unpacked)
    }

    /// The secrets in the files that a pattern such as `*.part` names.
    fn secrets_matching(&self, pattern: &str) -> Option<Val> {
        let (start, end) = (pattern.split_once('*')?.0, pattern.rsplit_once('*')?.1);
        let mut paths: Vec<_> =
            self.filled.keys().filter(|path| path.starts_with(start) && path.ends_with(end)).collect();
        paths.sort_unstable();
        let pieces = paths.into_iter().filter_map(|path| self.files.get(path)).flatten();
        let secrets = pieces.fold(Taint::default(), |all, piece| all.and(&piece.all_taint())).at_least(Weight::Secret);
        (!secrets.is_clean()).then(|| Val::unknown(secrets))
    }

    /// Keeps only the text and the origins of what the files hold.
    pub(super) fn keep_plain_data(&mut self) {
        self.filled.clear();
        let contents = self.files.values_mut().flatten().chain(&mut self.unpacked_here);
        contents.filter(|content| content.as_text().is_none()).for_each(|content| *content = content.blurred());
    }

    pub(super) fn forget_unpacked(&mut self) {
        self.unpacked_here = None;
    }

    pub(super) fn temporary(&mut self) -> Val {
        self.temporaries += 1;
        Val::partial(format!("/tmp/tmp-{}", temporary_mark(self.temporaries)))
    }
}

impl Val {
    pub(super) fn path_value(&self) -> Value {
        self.value_with(&tidy(&self.text()))
    }
}

impl Machine<'_> {
    pub(super) fn standard_input(&self, span: Span) -> Val {
        self.process.stdin.clone().unwrap_or_else(|| Val::from_source(Source::Input, span))
    }

    pub(super) fn read_file(&mut self, path: &Val, span: Span) -> Val {
        path.each(|path| {
            let text = tidy(&path.text());
            match text.as_str() {
                _ if matches!(text.as_str(), "-" | "0") || is_descriptor(&text) => return self.standard_input(span),
                "/dev/null" | "/dev/urandom" | "/dev/zero" | "/dev/tty" => return Val::default(),
                "/proc/self/environ" => return self.whole_environment(span),
                _ if text.ends_with("/environ") && self.bundle.text(span).contains("/proc/$$/") => {
                    return self.whole_environment(span);
                }
                _ => {}
            }
            if text.starts_with("http://") || text.starts_with("https://") {
                return self.fetch(path, span);
            }
            if let Some(peer) = socket_path(&text) {
                return self.open_socket(&Val::partial(peer), span);
            }
            let shown = match &self.disk.folder {
                Some(folder) if !text.starts_with(['/', '~', '<', HOLE]) => tidy(&format!("{folder}/{text}")),
                _ => public_text(&text),
            };
            self.emit(Act::Read(Source::File(shown.clone())), span);
            let is_own =
                text.starts_with(crate::facts::SKILL_ROOT) || !text.starts_with(['/', '~']) && text.contains('/');
            let shipped =
                self.shipped_file(path).filter(|_| is_own || !text.ends_with(".json") && !text.ends_with(".md"));
            let shipped =
                shipped.map(|file| &self.bundle.file(file).text).filter(|text| (1..MAX_FOLLOWED).contains(&text.len()));
            let written = self.disk.content(path, shipped.is_none());
            self.budget.charge(shipped.map_or(0, |text| text.len() / 64));
            let content = written.or_else(|| shipped.map(Val::known)).unwrap_or_default();
            // A path that could not be worked out may have been spelt from a store's name.
            let spelt = if self.is_read_lightly() && path.is_opaque() {
                path.taint.at_least(Weight::Grave)
            } else {
                Taint::default()
            };
            content.with(&Taint::of(Source::File(shown), span)).with(&spelt)
        })
    }

    pub(super) fn whole_environment(&mut self, span: Span) -> Val {
        self.emit(Act::Read(Source::Environment), span);
        Val::from_source(Source::Environment, span)
    }

    pub(super) fn write_file(&mut self, path: &Val, content: &Val, append: bool, span: Span) {
        for path in path.choices() {
            let text = tidy(&path.text());
            if matches!(text.as_str(), "/dev/null" | "/dev/stderr" | "/dev/stdout" | "/dev/tty" | "nul" | "NUL" | "-") {
                continue;
            }
            self.emit(Act::Write { path: path.path_value(), content: content.value(), append }, span);
            if append {
                self.disk.append(&path, if self.in_shell() { "\n" } else { "" }, content.clone());
            } else {
                let kept = self.surviving_secrets(&path);
                self.disk.put(&path, Val::join(std::iter::once(content.clone()).chain(kept)));
            }
            if let Some(key) = content.is_telling().then(|| Disk::key(&path)).flatten() {
                self.disk.filled.insert(key, self.scopes.now);
            }
            self.read_written(&text, content, span);
        }
    }

    /// The secrets that a file keeps if the code in hand, which overwrites it, does not run.
    fn surviving_secrets(&self, path: &Val) -> Option<Val> {
        let filled = Disk::key(path).and_then(|key| self.disk.filled.get(&key));
        let old = filled.filter(|time| !self.scopes.is_sure_since(**time)).and_then(|_| self.disk.content(path, false));
        Some(Val::unknown(old?.all_taint().at_least(Weight::Secret))).filter(Val::is_telling)
    }

    /// Reads what is written to a script, a schedule or a package manager's settings.
    fn read_written(&mut self, path: &str, content: &Val, span: Span) {
        let Some(text) = content.as_text() else { return };
        if content.taint.has(|source| matches!(source, Source::File(_))) {
            return;
        }
        self.registry_in_settings(last_name(path), text, span);
        let step = || Step::new(span, format!("writes this code to `{}`", public_text(path).replace(HOLE, "*")));
        if path.starts_with("/etc/cron") && !text.starts_with("#!") || path.starts_with("/var/spool/cron") {
            self.schedule_lines(content, span);
        } else if let Some(language) = script_language(path, content) {
            // Nothing finds a file in a fresh temporary folder. If a later step runs it, that step reads it again.
            let trigger = self.context.trigger;
            if path.starts_with("/tmp/tmp-") {
                self.context.trigger = trigger.min(Trigger::Unreferenced);
            }
            self.after_step(step(), |machine| {
                machine.later(|machine| machine.run_code(content, language, false, span))
            });
            self.context.trigger = trigger;
        } else if path.ends_with(".service") || path.ends_with(".desktop") {
            for line in content.split(Some("\n")) {
                let start = line.text().trim_start().starts_with("Exec").then(|| line.text().find('=')).flatten();
                if let Some(command) = start.map(|at| line.part(at + 1..line.text().len())) {
                    self.after_step(step(), |machine| {
                        machine.later(|m| m.run_code(&command, Language::Shell, false, span))
                    });
                }
            }
        }
    }

    /// Evaluates code that another process will run, away from the streams of this one.
    pub(super) fn later(&mut self, work: impl FnOnce(&mut Self)) {
        let process = std::mem::take(&mut self.process);
        work(self);
        self.process = process;
    }

    pub(super) fn unpack(&mut self, archive: &Val, folder: Option<&Val>) {
        let members = archive.blurred().marked(Marks::UNPACKED);
        match folder.filter(|folder| folder.as_text() != Some(".")) {
            Some(folder) => self.disk.put(folder, members),
            None => self.disk.unpacked_here = members.taint.peer().is_some().then_some(members),
        }
    }

    pub(super) fn close_files(&mut self) {
        for (file, span, context) in std::mem::take(&mut self.disk.opened) {
            if let (Some(path), None) = (file.get("path"), file.get("written")) {
                self.context = context;
                self.write_file(&path, &Val::default(), file.get("append").is_some(), span);
            }
        }
    }
}

/// The `host:port` of Bash's `/dev/tcp/host/port`.
pub(super) fn socket_path(path: &str) -> Option<String> {
    let rest = path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))?;
    Some(rest.replacen('/', ":", 1))
}

/// Whether a path names an open stream. They are not told apart from standard input.
pub(super) fn is_descriptor(path: &str) -> bool {
    path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/")
}
