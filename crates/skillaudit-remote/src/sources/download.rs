//! A single file: an archive or a `SKILL.md`, from a link or standard input.

use std::io::Read;

use sha2::{Digest, Sha256};
use skillaudit_model::Provenance;
use url::Url;

use super::target::{Repository, Spot};
use super::{Error, Fetched, Job, file_name, git, temporary_folder};
use crate::http::{Request, without_secrets};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    /// With its usual extension.
    Archive(&'static str),
    Markdown,
    WebPage,
    Other,
}

impl Content {
    /// Judged by the bytes, since servers and names often say nothing, or the wrong thing.
    pub(super) fn of(bytes: &[u8], named_markdown: bool) -> Self {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let opens_with =
            |tag: &str| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()));
        let is_utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        match bytes {
            [b'P', b'K', 3 | 5, 4 | 6, ..] => Self::Archive("zip"),
            [0x1f, 0x8b, ..] => Self::Archive("tar.gz"),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Archive("tar.bz2"),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Archive("tar.xz"),
            _ if bytes.get(257..262) == Some(b"ustar") => Self::Archive("tar"),
            _ if opens_with("<!doctype html") || opens_with("<html") => Self::WebPage,
            _ if !text.is_empty() && (named_markdown || is_utf16 || opens_with("---") || opens_with("#")) => {
                Self::Markdown
            }
            _ => Self::Other,
        }
    }
}

pub(super) fn link(job: &Job, url: &Url) -> Result<Fetched, Error> {
    let mut request = Request::get(url.as_str());
    let clawhub = &job.fetcher.clawhub;
    if let Some(token) = &clawhub.token
        && Url::parse(&clawhub.url).is_ok_and(|home| home.origin() == url.origin())
    {
        request = request.bearer(token);
    }
    let bytes = job.send(request)?.success()?.body;
    let name = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let shown = without_secrets(url.as_str());
    match Content::of(&bytes, name.to_lowercase().ends_with(".md")) {
        // Most forges serve a repository at the address of its page.
        Content::WebPage => match git::fetch(job, &Repository::new(url.clone(), Spot::exact("", "")?)?) {
            Err(Error::Git(_)) => {
                Err(Error::Source(format!("{shown} is a web page, not an archive, a SKILL.md or a git repository")))
            }
            fetched => fetched,
        },
        content => keep(&bytes, content, name, shown),
    }
}

pub(super) fn read(job: &Job, input: impl Read) -> Result<Fetched, Error> {
    let mut bytes = Vec::new();
    input.take(job.fetcher.max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > job.fetcher.max_bytes {
        return Err(job.too_large());
    }
    keep(&bytes, Content::of(&bytes, false), "stdin", "standard input".to_owned())
}

/// Writes the bytes down unopened: archives are unpacked by the audit, under its limits.
pub(super) fn keep(bytes: &[u8], content: Content, name: &str, url: String) -> Result<Fetched, Error> {
    let name = file_name(name);
    let name = match content {
        Content::Archive(extension) => format!("{}.{extension}", name.trim_end_matches(&format!(".{extension}"))),
        Content::Markdown => "SKILL.md".to_owned(),
        _ if bytes.is_empty() => return Err(Error::Source(format!("{url} is empty"))),
        _ => return Err(Error::Source(format!("{url} is neither a zip or tar archive nor a SKILL.md"))),
    };
    let folder = temporary_folder()?;
    let path = folder.path().join(name);
    std::fs::write(&path, bytes)?;
    let provenance = Provenance { url, sha256: Some(hex::encode(Sha256::digest(bytes))), ..Provenance::default() };
    Ok(Fetched { path, provenance, omissions: Vec::new(), folder })
}
