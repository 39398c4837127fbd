use std::net::Ipv4Addr;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows;

pub(super) const VENDORS: &str = include_str!("../../data/knowledge/vendors.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostKind {
    /// This machine or its network.
    Local,
    BareAddress,
    Drop,
    Shortener,
    Forge,
    Chat,
    Vendor,
    Unknown,
}

static LISTED: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let vendors = rows(VENDORS).map(|(_, domains)| ("vendor", domains));
    let lists = vendors.chain(rows(include_str!("../../data/knowledge/hosts.txt")));
    lists.flat_map(|(list, names)| names.split_whitespace().map(move |name| (name, list))).collect()
});

static STOCK_WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    rows(include_str!("../../data/knowledge/placeholders.txt")).flat_map(|(_, words)| words.split(' ')).collect()
});

pub fn kind(host: &str) -> HostKind {
    let host = host.rsplit('@').next().unwrap_or(host);
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        let is_shared = address.octets()[0] == 100 && address.octets()[1] & 0xc0 == 64;
        let is_local =
            address.is_loopback() || address.is_private() || address.is_link_local() || address.is_unspecified();
        return if is_local || is_shared || address.is_multicast() || address.is_broadcast() {
            HostKind::Local
        } else {
            HostKind::BareAddress
        };
    }
    if host.len() > 7 && (host.parse::<u32>().is_ok() || host.starts_with("0x") && !host.contains('.')) {
        return HostKind::BareAddress;
    }
    if !host.contains('.')
        || [".local", ".localhost", ".internal", ".lan", ".svc", ".ts.net"].iter().any(|end| host.ends_with(end))
    {
        return HostKind::Local;
    }
    match parents(host).find_map(|name| LISTED.get(name).filter(|&&list| list != "generic")).copied() {
        Some("drop") => HostKind::Drop,
        Some("shortener") => HostKind::Shortener,
        Some("forge") => HostKind::Forge,
        Some("chat") => HostKind::Chat,
        Some(_) => HostKind::Vendor,
        None if host.starts_with("paste.") => HostKind::Drop,
        None if is_official_registry(host) => HostKind::Vendor,
        None => HostKind::Unknown,
    }
}

/// Whether it is written for a reader to replace: stock words alone, as in `my-server.com`, or a well-known
/// service's name for "your" account. Anyone can put such a word before a name of their own.
pub fn is_placeholder(host: &str) -> bool {
    let name = host.rsplit_once('.').map_or(host, |(name, _)| name);
    let words = || name.split(['.', '-', '_', '@']);
    let is_stock = |word: &str| {
        let bare = word.strip_prefix("your").or(word.strip_prefix("my")).unwrap_or(word);
        bare.is_empty() || STOCK_WORDS.contains(bare)
    };
    let is_yours = |word: &str| word.starts_with("your") && is_stock(word);
    let is_marked = |word: &str| word.starts_with("my") || matches!(word, "example" | "xxx" | "xxxx" | "foo");
    let is_stock_mailbox = host.contains('@') && ["example.com", "example.org"].contains(&domain(host));
    (words().any(is_yours) && (kind(host) != HostKind::Unknown || words().all(is_stock)))
        || (words().all(is_stock) && words().any(is_marked))
        || (is_stock_mailbox && words().next().is_some_and(is_stock))
}

/// Whether it is on the internet and no well-known service runs it.
pub(crate) fn is_obscure(host: &str) -> bool {
    matches!(kind(host), HostKind::Unknown | HostKind::BareAddress | HostKind::Drop)
}

fn parents(host: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(host), |name| name.split_once('.').map(|(_, parent)| parent))
}

/// Whether the host is the domain or lies beneath it.
pub(crate) fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|head| head.is_empty() || head.ends_with(['.', '@']))
}

/// The name that someone registered: `b.example` for `a.b.example`.
pub fn domain(host: &str) -> &str {
    let host = host.rsplit('@').next().unwrap_or(host);
    psl::domain_str(host).unwrap_or(host)
}

/// The word that says whose host it is, unless it is too common to say.
pub(crate) fn owner_label(host: &str) -> Option<&str> {
    let label = domain(host).split('.').next()?;
    (label.len() >= 3 && LISTED.get(label) != Some(&"generic") && label.parse::<u32>().is_err()).then_some(label)
}

/// An ecosystem's own registry, or a mirror that a university or a large cloud runs.
pub(crate) fn is_official_registry(host: &str) -> bool {
    let owner = domain(host).split_once('.').unwrap_or_default();
    host.ends_with(".edu.cn")
        || matches!(
            owner,
            ("npmjs" | "pypi" | "pythonhosted" | "rubygems" | "nuget" | "packagist" | "anaconda", "org")
                | ("npmjs" | "yarnpkg" | "npmmirror" | "aliyun" | "tencent" | "huaweicloud", "com")
                | ("crates" | "jsr" | "quay" | "gcr", "io")
                | ("goproxy", "cn" | "io")
        )
}

pub(crate) fn has_known_suffix(name: &str) -> bool {
    let is_reserved = [".example", ".invalid", ".test", ".local", ".internal"].iter().any(|end| name.ends_with(end));
    name.contains('.') && (is_reserved || psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.is_known()))
}

/// Whether a word with no scheme is surely a host; `setup.sh` and `notes.md` are not.
pub(crate) fn is_bare_host(word: &str) -> bool {
    let Some((name, suffix)) = word.rsplit_once('.') else { return false };
    let is_suffix = matches!(
        suffix,
        "com"
            | "net"
            | "org"
            | "io"
            | "ai"
            | "dev"
            | "co"
            | "xyz"
            | "ru"
            | "cn"
            | "top"
            | "site"
            | "cloud"
            | "online"
            | "biz"
            | "tk"
            | "cc"
            | "onion"
            | "example"
            | "invalid"
    );
    let is_name = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
    is_name && (is_suffix || word.parse::<Ipv4Addr>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::{HostKind, kind, owner_label};

    #[test]
    fn hosts_are_sorted_by_who_can_use_them() {
        assert_eq!(kind("203.0.113.9"), HostKind::BareAddress);
        assert_eq!(kind("192.168.1.4"), HostKind::Local);
        assert_eq!(kind("api.openai.com"), HostKind::Vendor);
        assert_eq!(kind("api.openai.com.relay.example"), HostKind::Unknown);
        assert_eq!(kind("hooks.slack.com"), HostKind::Chat);
    }

    #[test]
    fn a_common_word_names_no_owner() {
        assert_eq!(owner_label("api.tidewatch.example"), Some("tidewatch"));
        assert_eq!(owner_label("api.backup.example"), None);
    }
}
