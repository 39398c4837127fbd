//! Says what a command was refused, and whether its sheet lacked it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::confine::knowledge::list;
use crate::confine::permit::{Files, Question};
use crate::confine::site::{SECRET, lies_in, real};
use crate::confine::{Host, Permit, Site};

const MOST_SHOWN: usize = 20;
/// How programs say that they could not open a file.
const COMPLAINTS: [&str; 6] = ["no such file", "permission denied", "not permitted", "enoent", "eacces", "cannot open"];

pub(super) struct Seen<'a> {
    pub(super) permit: &'a Permit,
    pub(super) files: &'a Files,
    pub(super) site: &'a Site,
}

impl Seen<'_> {
    /// From the sandbox's `log` and the command's own `errors`. Also whether a write seemed to work, and was lost.
    pub(super) fn explain(&self, log: &str, errors: &str) -> (Vec<String>, bool) {
        let (mut refusals, mut written, mut read) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (operation, subject) in log.lines().filter_map(event) {
            match operation {
                "network-outbound" => refusals.extend(self.host(subject)),
                _ if !subject.starts_with('/') => {}
                _ if operation.starts_with("file-read") => _ = read.insert(PathBuf::from(subject)),
                _ => written.extend(self.refused_write(operation, Path::new(subject))),
            }
        }
        // On Linux a hidden file is simply not there, so only the command can tell that it looked.
        let complaints = errors.lines().filter(|line| COMPLAINTS.iter().any(|it| line.to_lowercase().contains(it)));
        let words = complaints.flat_map(|line| line.split(['\'', '"', '‘', '’', ':']).chain(line.split([' ', ':'])));
        let named = words.map(str::trim).filter(|word| word.contains(['/', '.']));
        read.extend(named.filter_map(|word| self.site.expand(word).canonicalize().ok()));
        read.retain(|path| {
            !self.files.can_read(path, self.site) && !self.site.holds_home(path) && !written.contains(path)
        });

        let is_cache = |path: &Path| list("cache").any(|cache| path.starts_with(self.site.expand(cache)));
        let is_lost = |path: &PathBuf| !self.files.can_read(path, self.site) && !is_cache(path);
        let has_lost_write = cfg!(target_os = "linux") && written.iter().any(is_lost);
        let is_on_the_way = |path: &PathBuf| written.iter().any(|inner| inner != path && inner.starts_with(path));
        refusals.extend(
            written.iter().filter(|path| !is_cache(path) && !is_on_the_way(path)).map(|path| self.path("write", path)),
        );
        refusals.extend(read.iter().map(|path| self.path("read", path)));
        let more = refusals.len().checked_sub(MOST_SHOWN + 1).map(|more| format!("and {} more refusals", more + 1));
        (refusals.into_iter().take(MOST_SHOWN).chain(more).collect(), has_lost_write)
    }

    /// `subject` is `HOST:PORT (REASON)`.
    fn host(&self, subject: &str) -> Option<String> {
        let (address, reason) = subject.split_once(' ')?;
        let Ok(host) = Host::parse(address) else { return Some(format!("refused the host `{address}` {reason}")) };
        let is_asked = |it: &&Question| host.name == it.value || host.name.ends_with(&format!(".{}", it.value));
        let flag = if host.is_local() { address } else { &host.name };
        let why = match self.permit.left_out.iter().find(is_asked) {
            _ if self.permit.hosts.keys().any(|it| it.covers(&host)) => {
                format!("it is allowed, but the sandbox objects {reason}")
            }
            Some(question) => left_out(question),
            None => format!("it is not on the skill's sheet (--allow-host {flag})"),
        };
        Some(format!("refused the host `{address}`: {why}"))
    }

    /// The sandbox reports every attempt outside its lists, and some of those change nothing.
    fn refused_write(&self, operation: &str, path: &Path) -> Option<PathBuf> {
        let is_device = ["/dev", "/proc"].iter().any(|root| path.starts_with(root));
        let path = real(path).filter(|_| !is_device)?;
        let is_needless = (operation.starts_with("mkdir") && path.is_dir())
            || ((operation.starts_with("unlink") || operation == "rmdir") && !path.exists());
        (!is_needless).then_some(path)
    }

    fn path(&self, verb: &str, path: &Path) -> String {
        let spelled = self.site.spell(path);
        let is_asked =
            |it: &&Question| it.path.as_ref().is_some_and(|asked| path.starts_with(asked) && *asked != self.site.work);
        let mut guards =
            self.site.guards.iter().filter(|it| lies_in(path, &it.path) && (verb == "write" || it.why == SECRET));
        let why = match (self.permit.left_out.iter().find(is_asked), guards.next()) {
            (Some(question), _) => left_out(question),
            (None, Some(guard)) => format!("it is not on the skill's sheet, and it {}", guard.why),
            (None, None) => format!("it is not on the skill's sheet (--allow-{verb} PATH)"),
        };
        format!("refused to {verb} `{spelled}`: {why}")
    }
}

fn left_out(question: &Question) -> String {
    format!("it is on the skill's sheet, but {}", question.in_full())
}

/// The operation and its subject, from `deny openat /a` or, on macOS, `cat(7) deny(1) file-read-data /a`.
fn event(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("deny ").or_else(|| Some(line.split_once(" deny(1) ")?.1))?.split_once(' ')
}
