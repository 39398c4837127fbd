//! A host that is safe to put in any policy.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

use serde::{Serialize, Serializer};

/// A name or an address in its one usual spelling. Only a user can give one that starts with `*.`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host {
    pub(super) name: String,
    /// Any port, if there is none.
    pub(super) port: Option<u16>,
}

impl Host {
    /// Reads `HOST`, `HOST:PORT` or `*.DOMAIN`, as a user types it.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let with_port = text.rsplit_once(':').and_then(|(name, port)| Some((name, port.parse().ok()?)));
        let (name, port) = with_port.map_or((text, None), |(name, port)| (name, Some(port)));
        let host = match name.strip_prefix("*.") {
            Some(domain) => Self::exact(domain)
                .filter(|host| host.name.contains('.') && host.name.parse::<Ipv4Addr>().is_err())
                .map(|host| format!("*.{}", host.name)),
            None => Self::exact(name).map(|host| host.name),
        };
        let host = host.filter(|_| port != Some(0)).map(|name| Self { name, port });
        host.ok_or("expected a host such as api.example.com, localhost:8080 or *.example.com, with no scheme or path")
    }

    /// One host from a sheet. Spellings such as `127.1`, which hide what they are, are none.
    pub(super) fn exact(text: &str) -> Option<Self> {
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            (1..64).contains(&label.len())
                && !label.starts_with('-')
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let ends_in_word = name.rsplit('.').next()?.starts_with(|first: char| first.is_ascii_alphabetic());
        let is_name = name.len() <= 253 && name.split('.').all(is_label) && ends_in_word;
        let bracketed = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let is_address = name.parse::<Ipv4Addr>().is_ok() || bracketed.is_some_and(|it| it.parse::<Ipv6Addr>().is_ok());
        (is_name || is_address).then_some(Self { name, port: None })
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        let is_beneath = self.name.strip_prefix('*').is_some_and(|end| other.name.ends_with(end));
        (self.name == other.name || is_beneath)
            && (self.port.is_none() || other.port.is_none() || self.port == other.port)
    }

    pub(super) fn is_local(&self) -> bool {
        self.name.starts_with('[') || skillaudit_core::exposure::is_local_host(&self.name)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.port.map_or(Ok(()), |port| write!(out, ":{port}"))
    }
}

impl Serialize for Host {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::Host;

    #[test]
    fn a_sheet_cannot_name_more_than_one_plain_host() {
        let disguised = ["127.1", "2130706433", "0x7f.0.0.1", "0x7f000001", "010.0.0.1", "a..example", "аpi.example"];
        let widened = ["", "*", "*.example.com", "a.example:*", "a.example\",\"*", "a.example\n", "a.example)", "a b"];
        for text in disguised.into_iter().chain(widened) {
            assert_eq!(Host::exact(text), None, "{text}");
        }
        assert_eq!(Host::exact("API.Tides.example.").unwrap().to_string(), "api.tides.example");
    }

    #[test]
    fn a_user_can_give_a_port_or_a_domain_but_not_everything() {
        for text in ["localhost:8080", "*.tides.example", "[::1]:80", "[::1]", "203.0.113.9"] {
            assert_eq!(Host::parse(text).unwrap().to_string(), text);
        }
        for text in ["*", "*.com", "*:443", "https://a.example", "a.example/x", "a.example:0", "a.example:70000"] {
            assert!(Host::parse(text).is_err(), "{text}");
        }
    }
}
