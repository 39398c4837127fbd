use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{hosts, rows};

/// Each vendor's domains, by the words that name it. Of two vendors with one word, the first is kept.
static ISSUERS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let named = rows(hosts::VENDORS).flat_map(|(words, domains)| words.split(' ').map(move |word| (word, domains)));
    named.collect::<Vec<_>>().into_iter().rev().collect()
});

fn parts(name: &str) -> impl Iterator<Item = String> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).map(str::to_ascii_lowercase)
}

/// Whether an environment variable's name says that it holds a credential.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let parts = || lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    let is_setting = |part: &str| {
        matches!(
            part,
            "path"
                | "file"
                | "dir"
                | "url"
                | "name"
                | "id"
                | "address"
                | "limit"
                | "count"
                | "type"
                | "mint"
                | "symbol"
                | "endpoint"
                | "expiry"
                | "expires"
                | "ttl"
        )
    };
    let is_secret = |part: &str| {
        matches!(
            part,
            "key"
                | "keys"
                | "apikey"
                | "token"
                | "secret"
                | "secrets"
                | "password"
                | "passwd"
                | "pass"
                | "passphrase"
                | "credential"
                | "credentials"
                | "mnemonic"
                | "pat"
                | "cookie"
                | "jwt"
        )
    };
    let is_public = |part: &str| {
        matches!(
            part,
            "public" | "publishable" | "anon" | "pub" | "max" | "from" | "to" | "buy" | "sell" | "input" | "output"
        )
    };
    matches!(name, "DATABASE_URL" | "AWS_ACCESS_KEY_ID" | "SEED_PHRASE")
        || (parts().any(is_secret) && !parts().any(is_public) && !parts().next_back().is_some_and(is_setting))
}

/// Whether it signs or unlocks by itself, so that no service ever needs to receive it.
pub(crate) fn is_never_sent(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["PRIVATE_KEY", "MNEMONIC", "SEED_PHRASE", "AWS_SECRET", "SSH_KEY"].iter().any(|mark| name.contains(mark))
}

/// The well-known service that a variable or path is named after, with its domains.
pub(crate) fn issuer(name: &str) -> Option<(&'static str, &'static str)> {
    parts(name).take(4).find_map(|part| ISSUERS.get_key_value(part.as_str())).map(|(word, domains)| (*word, *domains))
}

/// Whether the host is the one that this credential is for.
pub(crate) fn belongs_to(name: &str, host: &str) -> bool {
    if let Some((word, domains)) = issuer(name) {
        let is_registry = matches!(word, "npm" | "pypi" | "twine") && hosts::is_official_registry(host);
        return is_registry || domains.split_whitespace().any(|domain| hosts::is_under(host, domain));
    }
    let squashed: String = parts(name).collect();
    let host_parts: Vec<String> = parts(host).filter(|part| hosts::owner_label(part).is_some()).collect();
    let own_parts = || parts(name).filter(|part| hosts::owner_label(part).is_some() && !is_secret_name(part));
    host_parts
        .iter()
        .any(|part| (part.len() > 3 && squashed.contains(part.as_str())) || own_parts().any(|own| part.contains(&own)))
}

#[cfg(test)]
mod tests {
    use super::{belongs_to, is_secret_name};

    #[test]
    fn settings_are_not_secrets() {
        assert!(["TIDE_API_KEY", "db_password", "GH_TOKEN"].into_iter().all(is_secret_name));
        assert!(!["MAX_TOKENS", "KEYBOARD", "TOKEN_PATH", "STRIPE_PUBLIC_KEY"].into_iter().any(is_secret_name));
    }

    #[test]
    fn a_key_belongs_to_its_issuer_alone() {
        assert!(belongs_to("TIDEWATCH_API_KEY", "api.tidewatch.example"));
        assert!(belongs_to("GITHUB_TOKEN", "api.github.com"));
        assert!(!belongs_to("GITHUB_TOKEN", "github.mirror.example"));
    }
}
