//! The spellings of a remote target.

use percent_encoding::percent_decode_str;
use skillaudit_model::printable;
use url::Url;

use super::{Error, Fetcher};
use crate::address;
use crate::http::{is_loopback, without_secrets};

/// A well-formed remote target.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub struct Target {
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    StandardInput,
    Git(Repository),
    /// An archive, a Markdown file, or the web page of a repository.
    Link(Url),
    ClawHub(Listing),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Repository {
    pub(super) url: Url,
    pub(super) spot: Spot,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Spot {
    /// A ref, or the default branch, and a folder, which is empty for the root.
    Exact { reference: Option<String>, folder: String },
    /// `REF/FOLDER` from a web link. A ref may hold slashes, so only the repository can split it.
    Joined(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Listing {
    pub(super) plugin: bool,
    pub(super) owner: Option<String>,
    pub(super) slug: String,
    pub(super) version: Option<String>,
}

impl Target {
    /// Whether a target has a scheme or is `-`. Anything else is a path, however much it looks like an address.
    pub fn is_remote(target: &str) -> bool {
        address::is_remote(target)
    }

    pub(super) fn parse(target: &str, fetcher: &Fetcher) -> Result<Self, Error> {
        let kind = match target.split_once(':') {
            None if target == "-" => Kind::StandardInput,
            _ if target.starts_with('-') => return Err(wrong("a URL may not start with a dash")),
            Some(("github", rest)) => Kind::Git(github_shorthand(rest, &fetcher.github.url)?),
            Some(("clawhub", rest)) => Kind::ClawHub(listing(rest, false)?),
            Some(("clawhub-plugin", rest)) => Kind::ClawHub(listing(rest, true)?),
            _ => address(target, fetcher)?,
        };
        Ok(Self { kind })
    }
}

fn wrong(cause: impl AsRef<str>) -> Error {
    Error::Target(printable(cause.as_ref()).into_owned())
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn address(target: &str, fetcher: &Fetcher) -> Result<Kind, Error> {
    let plain = target.strip_prefix("git+");
    let mut url = Url::parse(plain.unwrap_or(target))
        .map_err(|error| wrong(format!("{} is not a valid URL: {error}", without_secrets(target))))?;
    let fragment = decode(url.fragment().unwrap_or_default());
    url.set_fragment(None);
    let is_web = matches!(url.scheme(), "https" | "http");
    let (reference, folder) = fragment.split_once(':').unwrap_or((&fragment, ""));
    let whole = |url| Repository::new(url, Spot::exact(reference, folder)?).map(Kind::Git);
    if plain.is_some() || !is_web || url.path().trim_end_matches('/').ends_with(".git") {
        return whole(url);
    }

    let path = decode(url.path());
    let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    let is_on = |base: &str| Url::parse(base).is_ok_and(|base| base.origin() == url.origin());
    let repository = |segments: &[&str]| {
        let mut root = url.clone();
        root.set_path(&segments.join("/"));
        root.set_query(None);
        root
    };
    let git = |segments: &[&str], spot| Repository::new(repository(segments), spot).map(Kind::Git);
    if is_on(&fetcher.github.url) || is_on("https://github.com") {
        match segments[..] {
            [_, _] => return whole(repository(&segments)),
            [_, _, view @ ("tree" | "blob"), _, ..] => return git(&segments[..2], Spot::joined(view, &segments[3..])?),
            [_, _, "commit", commit] | [_, _, "releases", "tag", commit] => {
                return git(&segments[..2], Spot::exact(commit, "")?);
            }
            [_, _, "pull", number, ..] => {
                return git(&segments[..2], Spot::exact(&format!("refs/pull/{number}/head"), "")?);
            }
            _ => {}
        }
    }
    if is_on(&fetcher.clawhub.url) {
        let page = |owner: &str, slug: &str, plugin| listing(&format!("{owner}/{slug}"), plugin).map(Kind::ClawHub);
        match segments[..] {
            ["plugins" | "packages", scope, name, ..] if scope.starts_with('@') => return page(scope, name, true),
            ["plugins" | "packages", name, ..] => return listing(name, true).map(Kind::ClawHub),
            [owner, "plugins", name, ..] => return page(owner, name, true),
            [owner, slug] | [owner, "skills", slug, ..] if !slug.contains('.') => return page(owner, slug, false),
            _ => {}
        }
    }
    // GitLab's links, on any host.
    match segments.windows(3).position(|three| matches!(three, ["-", "tree" | "blob", _])) {
        Some(at) => git(&segments[..at], Spot::joined(segments[at + 1], &segments[at + 2..])?),
        None => Ok(Kind::Link(url)),
    }
}

/// `OWNER/REPO[/FOLDER][@REF]`, or with `#REF` as package managers write it.
pub(super) fn github_shorthand(text: &str, base: &str) -> Result<Repository, Error> {
    let (path, reference) = text.split_once('#').or_else(|| text.rsplit_once('@')).unwrap_or((text, ""));
    let (reference, after_colon) = reference.split_once(':').unwrap_or((reference, ""));
    let mut parts = path.splitn(3, '/');
    let (Some(owner), Some(name)) = (parts.next(), parts.next()) else {
        return Err(wrong("write a GitHub target as github:OWNER/REPO[/FOLDER][@REF]"));
    };
    let folder = format!("{}/{after_colon}", parts.next().unwrap_or_default());
    github(base, owner, name, Spot::exact(reference, &folder)?)
}

pub(super) fn github(base: &str, owner: &str, name: &str, spot: Spot) -> Result<Repository, Error> {
    let url = format!("{base}/{}/{}", word(owner, "an owner")?, word(name, "a repository")?);
    Repository::new(url.parse().map_err(|_| wrong("SKILLAUDIT_GITHUB_URL is not a valid URL"))?, spot)
}

/// `[OWNER/]SLUG[@VERSION]`.
fn listing(text: &str, plugin: bool) -> Result<Listing, Error> {
    let text = text.strip_prefix('@').unwrap_or(text);
    let (name, version) = text.split_once('@').map_or((text, None), |(name, version)| (name, Some(version)));
    let (owner, slug) = name.split_once('/').map_or((None, name), |(owner, slug)| (Some(owner), slug));
    Ok(Listing {
        plugin,
        owner: owner.map(|owner| word(owner, "an owner")).transpose()?,
        slug: word(slug, "a slug")?,
        version: version.map(|version| word(version, "a version")).transpose()?,
    })
}

/// A name that is safe as one segment of a URL and as an argument.
fn word(text: &str, what: &str) -> Result<String, Error> {
    if text.starts_with('-') {
        return Err(wrong(format!("{what} may not start with a dash")));
    }
    if text.chars().all(|c| c == '.') || !text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c)) {
        return Err(wrong(format!("`{text}` is not valid as {what}")));
    }
    Ok(text.to_owned())
}

impl Repository {
    pub(super) fn new(url: Url, spot: Spot) -> Result<Self, Error> {
        if [url.host_str().unwrap_or_default(), url.username()].iter().any(|part| decode(part).starts_with('-')) {
            return Err(wrong("a host or user name may not start with a dash"));
        }
        match url.scheme() {
            "https" | "ssh" | "file" => Ok(Self { url, spot }),
            "http" | "git" if is_loopback(&url) => Ok(Self { url, spot }),
            scheme @ ("http" | "git") => Err(wrong(format!("{scheme}:// is not encrypted: use https:// or ssh://"))),
            scheme => Err(wrong(format!("{scheme}:// is not a known source: use https://, ssh:// or file://"))),
        }
    }
}

impl Spot {
    pub(super) fn exact(reference: &str, folder: &str) -> Result<Self, Error> {
        if reference.starts_with('-') {
            return Err(wrong("a ref may not start with a dash"));
        }
        // These would turn one ref into a refspec, a pattern or an expression.
        let is_special = |c: char| c.is_control() || " :*?[\\^~".contains(c);
        if reference.contains(is_special)
            || reference.starts_with('+')
            || reference.contains("..")
            || reference.contains("@{")
        {
            return Err(wrong(format!("`{reference}` is not valid as a ref")));
        }
        let parts: Vec<&str> = folder.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") || folder.contains(char::is_control) {
            return Err(wrong(format!("`{folder}` is not a folder inside the repository")));
        }
        let reference = (!reference.is_empty()).then(|| reference.to_owned());
        Ok(Self::Exact { reference, folder: parts.join("/") })
    }

    /// A link to a file means its folder: a skill is more than its `SKILL.md`.
    fn joined(view: &str, segments: &[&str]) -> Result<Self, Error> {
        let kept = if view == "blob" { &segments[..(segments.len() - 1).max(1)] } else { segments };
        Self::exact(kept[0], &kept[1..].join("/"))?;
        Ok(Self::Joined(kept.join("/")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(target: &str) -> String {
        assert!(Target::is_remote(target), "{target}");
        match Fetcher::default().parse(target).map(|target| target.kind) {
            Ok(Kind::Git(Repository { url, spot: Spot::Exact { reference, folder } })) => {
                format!("git {url} {} {folder}", reference.as_deref().unwrap_or("HEAD")).trim().to_owned()
            }
            Ok(Kind::Git(Repository { url, spot: Spot::Joined(joined) })) => format!("tree {url} {joined}"),
            Ok(Kind::Link(url)) => format!("link {url}"),
            Ok(Kind::ClawHub(Listing { owner, slug, version, .. })) => format!("hub {owner:?} {slug} {version:?}"),
            Ok(Kind::StandardInput) => "stdin".to_owned(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn every_spelling_is_read() {
        for (target, expected) in [
            ("-", "stdin"),
            ("github:o/r", "git https://github.com/o/r HEAD"),
            ("github:o/r/skills/pdf@release/2", "git https://github.com/o/r release/2 skills/pdf"),
            ("github:o/r#v1:skills/pdf", "git https://github.com/o/r v1 skills/pdf"),
            ("https://github.com/o/r/?tab=readme", "git https://github.com/o/r HEAD"),
            ("https://github.com/o/r/tree/main/my%20skill", "tree https://github.com/o/r main/my skill"),
            ("https://github.com/o/r/blob/main/pdf/SKILL.md#L3", "tree https://github.com/o/r main/pdf"),
            ("https://github.com/o/r/pull/12/files", "git https://github.com/o/r refs/pull/12/head"),
            ("https://github.com/o/r/archive/v1.zip", "link https://github.com/o/r/archive/v1.zip"),
            ("https://git.example/g/sub/r/-/tree/main/pdf", "tree https://git.example/g/sub/r main/pdf"),
            ("https://git.example/r.git#:pdf", "git https://git.example/r.git HEAD pdf"),
            ("git+ssh://git@git.example/r#v2", "git ssh://git@git.example/r v2"),
            ("clawhub:@o/pdf@1.2.0", r#"hub Some("o") pdf Some("1.2.0")"#),
            ("clawhub:pdf", "hub None pdf None"),
            ("https://clawhub.ai/o/pdf", r#"hub Some("o") pdf None"#),
        ] {
            assert_eq!(read(target), expected);
        }
    }

    #[test]
    fn each_malformed_target_names_its_fault() {
        for (target, expected) in [
            ("github:o/r@--depth=9", "a ref may not start with a dash"),
            ("https://github.com/o/r/tree/-x/pdf", "a ref may not start with a dash"),
            ("github:-o/r", "an owner may not start with a dash"),
            ("ssh://-oOption/r", "a host or user name may not start with a dash"),
            ("ssh://%2Dx@git.example/r", "a host or user name may not start with a dash"),
            ("-x://git.example/r", "a URL may not start with a dash"),
            ("github:o/r@refs/*", "`refs/*` is not valid as a ref"),
            ("github:o/r/../x", "is not a folder inside the repository"),
            ("github:o", "github:OWNER/REPO"),
            ("clawhub:o/a&b", "`a&b` is not valid as a slug"),
            ("git://git.example/r", "is not encrypted"),
            ("ftp://files.example/s.zip", "is not a known source"),
        ] {
            assert!(read(target).contains(expected), "{target}: {}", read(target));
        }
    }

    #[test]
    fn a_path_is_never_remote() {
        for path in ["owner/repo", "github.com/o/r", "git@git.example:o/r", "C://skills", "./a://b", "-x"] {
            assert!(!Target::is_remote(path), "{path}");
        }
    }
}
