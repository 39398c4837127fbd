//! One entry of a clause. Where a match is in doubt, it holds for a deny-list and fails for an allow-list.

use std::fmt;

use globset::{GlobBuilder, GlobMatcher};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::{Effect, Subject, Use};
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
            Subject::Hosts | Subject::PackageSources => host(text)?,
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
                (target.is_match(value) || target.is_match(whole) || (is_only_run && has_part()))
                    && (verb.is_none() || *verb == used.verb || is_only_run)
            }
            Kind::Path { exact, .. } if !denies => exact.is_match(normal(value, used.subject) + "/"),
            Kind::Path { any_case, .. } => {
                // The unknown start of a path may be the home folder, and the agent may work in it.
                let path = normal(value, used.subject) + "/";
                let rest = path.strip_prefix("./*/").or(path.strip_prefix("./")).filter(|rest| rest.starts_with('.'));
                any_case.is_match(&path) || rest.is_some_and(|rest| any_case.is_match(format!("~/{rest}")))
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
    Ok(Kind::Path { exact: build(false)?, any_case: build(true)? })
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
    let home = match (root.is_empty() || root.ends_with(':'), &kept[..]) {
        (true, ["home" | "Users", _, ..]) => 2,
        (true, ["root", ..]) => 1,
        _ => 0,
    };
    let root = if home > 0 { "~" } else { root };
    [&[root], &kept[home..]].concat().join("/")
}

/// PyPI takes `_` for `-`.
fn package_key(package: &str) -> String {
    if package.to_lowercase().starts_with("pypi:") { package.replace('_', "-") } else { package.to_owned() }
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
