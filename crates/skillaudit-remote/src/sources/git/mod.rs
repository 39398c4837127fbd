//! One commit of a repository, read straight from its objects.
//!
//! Nothing is ever checked out or archived by git, so no hook, filter, submodule or attribute has a say.

mod process;
mod tree;

use skillaudit_model::{Provenance, printable};

use super::target::{Repository, Spot};
use super::{Error, Fetched, Job, file_name, temporary_folder};
use crate::http::without_secrets;
use process::Git;

const FETCH: [&str; 4] = ["fetch", "--progress", "--no-tags", "--no-recurse-submodules"];
const WITHOUT_FILES: &str = "--filter=blob:none";

pub(super) fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn fetch(job: &Job, repository: &Repository) -> Result<Fetched, Error> {
    let git = Git::init(job, &repository.url)?;
    let (reference, subfolder) = match &repository.spot {
        Spot::Exact { reference, folder } => (reference.clone(), folder.clone()),
        Spot::Joined(joined) => split(&git, joined)?,
    };
    let commit = fetch_commit(&git, reference.as_deref().unwrap_or("HEAD"), !subfolder.is_empty())?;
    let tree = git.text(&["rev-parse", "--verify", "--quiet", &format!("{commit}:{subfolder}")]);
    let tree = tree.and_then(|object| git.text(&["rev-parse", "--verify", "--quiet", &format!("{object}^{{tree}}")]));
    let tree = tree.map_err(|error| match error {
        Error::Git(_) => Error::Source(format!("commit {commit:.12} has no folder {}", printable(&subfolder))),
        other => other,
    })?;
    let entries = tree::list(&git, &tree, job.fetcher.max_files)?;
    fetch_missing_files(&git, &tree)?;

    let whole = repository.url.path().trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    let name = if subfolder.is_empty() { whole } else { &subfolder }.rsplit('/').next().unwrap_or_default();
    let folder = temporary_folder()?;
    let path = folder.path().join(file_name(name));
    let omissions = tree::write(&git, job, &entries, &path)?;
    let url = without_secrets(repository.url.as_str());
    let provenance = Provenance { url, commit: Some(commit), version: None, sha256: None };
    Ok(Fetched { path, provenance, omissions, folder })
}

/// Splits a web link's `REF/FOLDER` at the longest branch or tag that it starts with.
fn split(git: &Git, joined: &str) -> Result<(Option<String>, String), Error> {
    let joined = joined.strip_prefix("refs/heads/").or(joined.strip_prefix("refs/tags/")).unwrap_or(joined);
    let (first, rest) = joined.split_once('/').unwrap_or((joined, ""));
    let mut found = (first.to_owned(), rest);
    if !is_object_id(first) {
        let listing = git.text(&["ls-remote", "--heads", "--tags", "origin"])?;
        let mut longest = 0;
        // Branches are listed first, and win over a tag of the same name as they do on the page.
        for full in listing.lines().filter_map(|line| line.split('\t').nth(1)) {
            let Some(name) = full.strip_prefix("refs/heads/").or(full.strip_prefix("refs/tags/")) else { continue };
            match joined.strip_prefix(name) {
                Some(rest) if name.len() > longest && (rest.is_empty() || rest.starts_with('/')) => {
                    (longest, found) = (name.len(), (full.to_owned(), rest.trim_start_matches('/')));
                }
                _ => {}
            }
        }
    }
    Spot::exact(&found.0, found.1)?;
    Ok((Some(found.0), found.1.to_owned()))
}

/// With `sparse`, files are left for [`fetch_missing_files`], so that one skill of a huge repository is cheap.
fn fetch_commit(git: &Git, reference: &str, sparse: bool) -> Result<String, Error> {
    let filter: &[&str] = if sparse { &[WITHOUT_FILES] } else { &[] };
    let resolve = |name: &str| git.text(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]);
    let looks_like_commit = reference.len() >= 7 && reference.bytes().all(|byte| byte.is_ascii_hexdigit());
    let wanted = branch_or_tag(git, reference)?;
    match git.text(&[&FETCH, filter, &["--depth=1", "--", "origin", &wanted]].concat()) {
        Ok(_) => resolve("FETCH_HEAD"),
        // Servers take no shortened id, and some take no id at all: look for it in the history.
        Err(Error::Git(_)) if looks_like_commit => {
            let everything =
                [WITHOUT_FILES, "--", "origin", "refs/heads/*:refs/all/heads/*", "refs/tags/*:refs/all/tags/*"];
            git.text(&[&FETCH[..], &everything].concat())?;
            resolve(reference).map_err(|_| Error::Source(format!("the repository has no commit {reference}")))
        }
        Err(Error::Git(cause)) if cause.contains("couldn't find remote ref") => {
            Err(Error::Source(format!("the repository has no branch, tag or commit {}", printable(reference))))
        }
        Err(error) => Err(error),
    }
}

/// `git fetch` prefers a tag and `git clone --branch` a branch, so a name that is both could show
/// one tree to the audit and another to the installer.
fn branch_or_tag(git: &Git, reference: &str) -> Result<String, Error> {
    if reference == "HEAD" || reference.starts_with("refs/") || is_object_id(reference) {
        return Ok(reference.to_owned());
    }
    let (branch, tag) = (format!("refs/heads/{reference}"), format!("refs/tags/{reference}"));
    let listing = git.text(&["ls-remote", "--", "origin", &branch, &tag])?;
    let has = |name: &str| listing.lines().any(|line| line.split('\t').nth(1) == Some(name));
    match (has(&branch), has(&tag)) {
        (true, true) => Err(Error::Source(format!("{reference} is both a branch and a tag: name {branch} or {tag}"))),
        (true, false) => Ok(branch),
        (false, true) => Ok(tag),
        (false, false) => Ok(reference.to_owned()),
    }
}

fn fetch_missing_files(git: &Git, tree: &str) -> Result<(), Error> {
    let objects = git.text(&["rev-list", "--objects", "--no-object-names", "--missing=print", tree])?;
    let missing: String = objects.lines().filter_map(|line| line.strip_prefix('?')).flat_map(|id| [id, "\n"]).collect();
    if !missing.is_empty() {
        let arguments = [&["-c", "fetch.negotiationAlgorithm=noop"], &FETCH[..], &[WITHOUT_FILES, "--stdin", "origin"]];
        git.run(&arguments.concat(), missing.as_bytes())?;
    }
    Ok(())
}
