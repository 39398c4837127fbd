//! Remote targets as text.

const SHORTHANDS: [&str; 3] = ["github:", "clawhub:", "clawhub-plugin:"];

/// Whether a target has a scheme or is `-`. Anything else is a path, however much it looks like an address.
pub fn is_remote(target: &str) -> bool {
    // One letter is a Windows drive.
    let is_scheme = |text: &str| text.len() > 1 && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    target == "-"
        || SHORTHANDS.iter().any(|prefix| target.starts_with(prefix))
        || target.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// An address fit to show or store: without its password, user name or query.
pub fn without_secrets(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else {
        return address.to_owned();
    };
    let (authority, tail) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let authority = match authority.rsplit_once('@') {
        // An SSH user name is part of the address. Over HTTP it is often a token.
        Some((user, _)) if scheme.ends_with("ssh") && !user.contains(':') => authority,
        Some((_, host)) => host,
        None => authority,
    };
    let shown = format!("{scheme}://{authority}{tail}");
    let (address, fragment) = shown.split_at(shown.find('#').unwrap_or(shown.len()));
    format!("{}{fragment}", address.split('?').next().unwrap_or_default())
}
