//! One entry of a clause. Where a match is in doubt, it holds for a deny-list and fails for an allow-list.

use std::fmt;

use globset::{GlobBuilder, GlobMatcher};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::{Effect, Subject, Use, usual_registry};
use crate::{DataClass, Verb};

const SKILL_ROOT: &str = "<skill>";

#[derive(Clone)]
pub struct Pattern {
    text: String,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Host {
        name: String,
        with_subdomains: bool,
        tenant: Option<String>,
    },
    Class(DataClass),
    Deed {
        verb: Option<Verb>,
        target: GlobMatcher,
    },
    Path {
        exact: GlobMatcher,
        any_case: GlobMatcher,
        /// In its normal form.
        start: String,
    },
    Package(GlobMatcher),
    Text(GlobMatcher),
    /// The sheet's own spelling of something unresolved.
    Literal,
}

impl Pattern {
    /// Reads an entry as the settings spell it. The error says what was expected.
    pub fn parse(subject: Subject, text: &str) -> Result<Self, String> {
        let text = text.trim();
        let is_word = text.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        let is_path = text.starts_with(['~', '.']) || text.contains(['/', '\\']);
        let kind = match subject {
            Subject::Hosts => host(text)?,
            Subject::PackageSources => host(usual_registry(&text.to_lowercase()).unwrap_or(text))?,
            Subject::Secrets if is_word => Kind::Class(word(text)?),
            Subject::Secrets if is_path => path(text)?,
            Subject::Commands if text.contains(' ') && Use::command(text, None).is_resolved() => {
                let (program, verb) = text.rsplit_once(' ').unwrap_or_default();
                Kind::Deed { verb: Some(word(verb)?), target: wildcard(program.trim())? }
            }
            Subject::Commands => Kind::Deed { verb: None, target: wildcard(text)? },
            Subject::Verbs => {
                let (verb, target) = text.split_once(' ').unwrap_or((text, "*"));
                Kind::Deed { verb: Some(word(verb)?), target: wildcard(target.trim())? }
            }
            Subject::Reads | Subject::Writes | Subject::Unread => path(text)?,
            Subject::Packages if !text.contains(':') && text != "*" => {
                return Err("expected ECOSYSTEM:NAME, such as npm:@corp/* or pypi:requests".to_owned());
            }
            Subject::Packages => Kind::Package(wildcard(&package_key(text))?),
            _ => Kind::Text(wildcard(text)?),
        };
        Ok(Self { text: text.to_owned(), kind })
    }

    /// Like [`parse`](Self::parse), but an exception may also spell out a host whose end is unresolved.
    pub fn parse_excepted(subject: Subject, text: &str) -> Result<Self, String> {
        let known = text.trim().strip_suffix('*').filter(|known| subject == Subject::Hosts && host(known).is_ok());
        Self::parse(subject, text)
            .or_else(|cause| known.map(|it| Self { text: format!("{it}*"), kind: Kind::Literal }).ok_or(cause))
    }

    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(super) fn matches(&self, used: &Use, effect: Effect) -> bool {
        let (value, denies) = (used.value.as_str(), effect == Effect::Deny);
        if !used.is_resolved() && !denies {
            // Only an exception gets here, and it must spell the value out. `* (git push)` is one kind of `*`.
            return value == self.text || (self.text == "*" && value.starts_with("* "));
        }
        match &self.kind {
            Kind::Literal => value == self.text,
            Kind::Class(class) => used.class == Some(*class),
            Kind::Text(glob) => glob.is_match(value),
            Kind::Host { name, with_subdomains, tenant } => {
                let value = value.to_lowercase();
                let (host, part) = value.split_once('/').map_or((&*value, None), |(host, part)| (host, Some(part)));
                let host = host.rsplit('@').next().unwrap_or_default().trim_end_matches('.').trim_matches(['[', ']']);
                let is_below = host.strip_suffix(name).is_some_and(|start| start.ends_with('.'));
                (host == name || (is_below && (*with_subdomains || denies)))
                    && tenant.as_deref().is_none_or(|tenant| part == Some(tenant))
            }
            Kind::Deed { verb, target } => {
                // `aws s3` is a part of `aws`, and `github.com/acme` of `github.com`.
                let whole = value.split([' ', '/']).next().unwrap_or_default();
                let is_only_run = used.verb.is_none() && !denies;
                let has_part = || self.text.strip_prefix(value).is_some_and(|rest| rest.starts_with(' '));
                // `python3.12` is a `python3` and a `python`.
                let is_version = |end: &usize| whole[*end..].bytes().all(|c| c.is_ascii_digit() || c == b'.');
                let mut stems = whole.char_indices().skip(1).map(|(end, _)| end).filter(is_version);
                let is_release =
                    denies && used.subject == Subject::Commands && stems.any(|end| target.is_match(&whole[..end]));
                (target.is_match(value) || target.is_match(whole) || is_release || (is_only_run && has_part()))
                    && (verb.is_none() || *verb == used.verb || is_only_run)
            }
            Kind::Path { exact, any_case, start } => {
                let path = normal(value, used.subject);
                let mut forms = vec![at_home(&path), path.clone()];
                if !denies {
                    return forms.iter().any(|form| exact.is_match(format!("{form}/")));
                }
                // The unknown start of a path may be the home folder, and the agent may work in it.
                let rest = path.strip_prefix("./*/").or(path.strip_prefix("./")).filter(|rest| rest.starts_with('.'));
                forms.extend(rest.map(|rest| format!("~/{rest}")));
                forms.extend(["", "/home", "/Users"].contains(&&*path).then(|| "~".to_owned()));
                let may_reach =
                    |form: &String| overlaps(form, start) || (form == &path && overlaps(form, &at_home(start)));
                forms.iter().any(|form| any_case.is_match(format!("{form}/")))
                    || (used.is_resolved() && forms.iter().any(may_reach))
            }
            Kind::Package(glob) => {
                let key = package_key(value);
                let unversioned = key.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.ends_with(':'));
                // `npm:*` allows the registry's packages, and not one that is given by its address.
                let is_address = |text: &str| text.matches(':').count() > 1;
                (glob.is_match(&key) || unversioned.is_some_and(|name| glob.is_match(name)))
                    && (denies || !is_address(value) || is_address(&self.text) || self.text == "*")
            }
        }
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(out)
    }
}

fn word<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    T::deserialize(StrDeserializer::<Error>::new(text)).map_err(|error| error.to_string())
}

fn host(text: &str) -> Result<Kind, String> {
    if text.starts_with('$') || text.starts_with("* ") {
        return Ok(Kind::Literal);
    }
    let is_recipient = text.contains('@') || text.starts_with("wallet:") || text.starts_with("chat:");
    if text == "*" || (is_recipient && !text.contains('/')) {
        return wildcard(text).map(Kind::Text);
    }
    let lower = text.to_lowercase();
    let (host, tenant) = lower.split_once('/').map_or((&*lower, None), |(host, tenant)| (host, Some(tenant)));
    let name = host.strip_prefix("*.").unwrap_or(host).trim_end_matches('.');
    let is_label = |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let is_host = name.split('.').all(is_label) || name.parse::<std::net::IpAddr>().is_ok();
    if !is_host || tenant.is_some_and(|tenant| tenant.is_empty() || tenant.contains(['/', '*'])) {
        return Err(
            "expected a host such as api.example.com, *.example.com or github.com/OWNER, with no scheme or port"
                .to_owned(),
        );
    }
    Ok(Kind::Host { name: name.into(), with_subdomains: host.starts_with("*."), tenant: tenant.map(Into::into) })
}

/// As in an ignore file: a folder covers what is in it, and a bare name applies at any depth.
fn path(text: &str) -> Result<Kind, String> {
    let is_bare = !text.trim_end_matches('/').contains(['/', '\\']) && !text.starts_with('/');
    let is_root = ["~", ".", "..", SKILL_ROOT].contains(&text.trim_end_matches('/'));
    let start = match text.trim_end_matches('/') {
        name if is_bare && !is_root => format!("**/{name}"),
        anywhere if anywhere.starts_with("**/") => anywhere.to_owned(),
        _ => normal(text, Subject::Writes),
    };
    let build = |any_case| {
        let glob = format!("{}/**", start.trim_end_matches("/**"));
        compile(GlobBuilder::new(&glob).literal_separator(true).case_insensitive(any_case))
    };
    Ok(Kind::Path { exact: build(false)?, any_case: build(true)?, start })
}

/// A path from one of its roots (`/`, `~`, `.`, `..`, `<skill>` or a drive), with no `..` further on.
fn normal(path: &str, subject: Subject) -> String {
    let path = path.replace('\\', "/");
    let mut names = path.split('/').peekable();
    let is_root =
        |first: &&str| ["", "~", SKILL_ROOT].contains(first) || first.starts_with('~') || first.ends_with(':');
    let mut root = names.next_if(|first| subject != Subject::Unread && is_root(first)).unwrap_or(".");
    let mut kept = Vec::new();
    for name in names.filter(|name| !["", "."].contains(name)) {
        match name {
            ".." if kept.pop().is_none() && !root.is_empty() => root = "..",
            ".." => {}
            _ => kept.push(name.trim_end_matches('!')),
        }
    }
    [&[root], &kept[..]].concat().join("/")
}

/// A normal path with `~` for anyone's home folder.
fn at_home(path: &str) -> String {
    let names: Vec<&str> = path.split('/').collect();
    let is_top = |root: &str| root.is_empty() || root.ends_with(':');
    match names[..] {
        [root, "home" | "Users", _, ref rest @ ..] | [root, "root", ref rest @ ..] if is_top(root) => {
            [&["~"], rest].concat().join("/")
        }
        _ => path.to_owned(),
    }
}

/// Whether a used path holds the listed one, lies in it, or may by a wildcard of its own. Both are normal.
fn overlaps(used: &str, listed: &str) -> bool {
    let last = used.matches('/').count();
    used.split('/').zip(listed.split('/')).enumerate().all(|(at, (name, other))| match name {
        // An unknown folder on the way says too little.
        "*" => at == last,
        _ if name.contains('*') => wildcard(name).is_ok_and(|glob| glob.is_match(other)),
        _ => name.eq_ignore_ascii_case(other),
    })
}

/// PyPI takes any run of `-`, `_` and `.` in a name for one `-`.
fn package_key(package: &str) -> String {
    if !package.to_lowercase().starts_with("pypi:") || package.contains("://") {
        return package.to_owned();
    }
    let (name, version) = package.split_at(package.find('@').unwrap_or(package.len()));
    name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-") + version
}

/// `*` matches anything, nothing else is special, and letter case does not count.
fn wildcard(text: &str) -> Result<GlobMatcher, String> {
    let mut glob = text.split('*').map(globset::escape).collect::<Vec<_>>().join("*");
    while glob.contains("**") {
        glob = glob.replace("**", "*");
    }
    compile(GlobBuilder::new(&glob).case_insensitive(true))
}

fn compile(glob: &mut GlobBuilder<'_>) -> Result<GlobMatcher, String> {
    let glob = glob.backslash_escape(false).build().map_err(|error| error.kind().to_string())?;
    Ok(glob.compile_matcher())
}
