//! Where a request may go, and through which proxy.

use std::net::IpAddr;

use url::{Host, Url};

use super::{Error, without_secrets};

pub(super) fn host(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.host() == Some(Host::Domain("localhost")) || ip_address(url).is_some_and(|address| address.is_loopback())
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

pub(super) fn parse(address: &str, allow_plain_http: bool) -> Result<Url, Error> {
    let refuse =
        |why: &str| Error::Address(format!("{} {why}", skillaudit_model::printable(&without_secrets(address))));
    let url = Url::parse(address).map_err(|error| refuse(&format!("is not a valid URL: {error}")))?;
    match url.scheme() {
        "https" => Ok(url),
        "http" if allow_plain_http || is_loopback(&url) => Ok(url),
        "http" => Err(refuse("is not encrypted: use https://")),
        _ => Err(refuse("is not an https:// URL")),
    }
}

/// Where a redirect leads, if it is safe to follow.
pub(super) fn redirect(from: &Url, location: &str, has_body: bool) -> Result<Url, Error> {
    let refuse = |why: &str| Err(Error::Address(format!("{} redirects {why}", host(from))));
    let Ok(to) = from.join(location) else {
        return refuse("to a malformed address");
    };
    if to.origin() == from.origin() {
        Ok(to)
    } else if has_body {
        refuse(&format!("an upload to {}: give that address instead, if you trust it", host(&to)))
    } else if is_loopback(&to) && !is_loopback(from) {
        refuse("to this machine")
    } else if to.scheme() == "https" || (to.scheme() == "http" && from.scheme() == "http" && is_loopback(&to)) {
        Ok(to)
    } else {
        refuse("to an address that is not https://")
    }
}

/// The proxy that the environment names for `url`. This machine is reached directly, unless
/// `NO_PROXY` holds `<-loopback>`, as in browsers.
pub(super) fn proxy(url: &Url, variable: &dyn Fn(&str) -> Option<String>) -> Result<Option<ureq::Proxy>, Error> {
    let read = |name: &str| {
        let spellings = [name.to_lowercase(), name.to_uppercase()];
        spellings.into_iter().find_map(|name| Some((variable(&name).filter(|value| !value.trim().is_empty())?, name)))
    };
    let Some((address, name)) = read(&format!("{}_proxy", url.scheme())).or_else(|| read("all_proxy")) else {
        return Ok(None);
    };
    let exempt = read("no_proxy").unwrap_or_default().0.to_lowercase();
    if (is_loopback(url) && !exempt.contains("<-loopback>")) || exempt.split([',', ' ']).any(|entry| covers(entry, url))
    {
        return Ok(None);
    }
    // Going round a proxy that was asked for is worse than failing.
    match ureq::Proxy::new(address.trim()) {
        Ok(proxy) if matches!(proxy.protocol(), ureq::ProxyProtocol::Http | ureq::ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => Err(Error::Address(format!("{name} is not the address of an http:// or https:// proxy"))),
    }
}

/// Whether a `NO_PROXY` entry (a domain, `host:port`, an address or a network) covers `url`.
fn covers(entry: &str, url: &Url) -> bool {
    if let Some(address) = ip_address(url) {
        let (network, bits) = entry.split_once('/').unwrap_or((entry, "128"));
        let shared = match (address, network.parse()) {
            (IpAddr::V4(a), Ok(IpAddr::V4(b))) => Some(((a.to_bits() ^ b.to_bits()).leading_zeros(), 32)),
            (IpAddr::V6(a), Ok(IpAddr::V6(b))) => Some(((a.to_bits() ^ b.to_bits()).leading_zeros(), 128)),
            _ => None,
        };
        if let (Some((shared, width)), Ok(bits)) = (shared, bits.parse::<u32>()) {
            return shared >= bits.min(width);
        }
    }
    let domain = entry.trim_start_matches(['*', '.']);
    let name = url.host_str().unwrap_or_default();
    let with_port = format!("{name}:{}", url.port_or_known_default().unwrap_or_default());
    let within = |host: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    entry == "*" || (!domain.is_empty() && (within(name) || within(&with_port)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>, Error> {
        let variable = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Ok(proxy(&url.parse().unwrap(), &variable)?.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn the_proxy_follows_the_scheme() {
        let variables = [("HTTPS_PROXY", "http://secure.example:8080"), ("all_proxy", "any.example:3128")];
        assert_eq!(proxy_for("https://a.example", &variables).unwrap().unwrap(), "secure.example");
        assert_eq!(proxy_for("http://a.example", &variables).unwrap().unwrap(), "any.example");
        assert_eq!(proxy_for("http://localhost:1", &variables).unwrap(), None);
    }

    #[test]
    fn no_proxy_covers_domains_ports_and_networks() {
        let variables = [("https_proxy", "p.example"), ("NO_PROXY", "corp.example, b.example:8443,203.0.113.0/25")];
        let direct = |url| proxy_for(url, &variables).unwrap().is_none();
        assert!(direct("https://corp.example") && direct("https://git.corp.example"));
        assert!(direct("https://b.example:8443") && direct("https://203.0.113.9"));
        assert!(!direct("https://notcorp.example") && !direct("https://b.example") && !direct("https://203.0.113.200"));
    }

    #[test]
    fn an_unusable_proxy_is_an_error_without_its_password() {
        let error = proxy_for("https://a.example", &[("ALL_PROXY", "socks5://me:hunter2@p.example")]).unwrap_err();
        assert_eq!(error.to_string(), "ALL_PROXY is not the address of an http:// or https:// proxy");
    }

    #[test]
    fn redirects_never_weaken_a_request() {
        let from: Url = "https://a.example/x".parse().unwrap();
        assert!(redirect(&from, "/y", true).is_ok() && redirect(&from, "https://cdn.example/y", false).is_ok());
        for location in ["http://a.example/y", "file:///y", "https://localhost/y", "https://[::ffff:127.0.0.1]/"] {
            assert!(redirect(&from, location, false).is_err(), "{location}");
        }
        assert!(redirect(&from, "https://cdn.example/y", true).is_err());
    }

    #[test]
    fn plain_http_needs_loopback_or_leave() {
        assert!(parse("http://a.example/", false).is_err());
        assert!(parse("http://a.example/", true).is_ok() && parse("http://127.0.0.1:9/", false).is_ok());
    }

    #[test]
    fn shown_addresses_hold_no_secret() {
        assert_eq!(without_secrets("https://me:pw@a.example/s.zip?sig=1#v1"), "https://a.example/s.zip#v1");
        assert_eq!(without_secrets("git+https://token@a.example/r@x"), "git+https://a.example/r@x");
        assert_eq!(without_secrets("ssh://git@a.example/r"), "ssh://git@a.example/r");
    }
}
