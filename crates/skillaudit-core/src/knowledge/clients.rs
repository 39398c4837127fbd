//! What well-known SDKs, programs and package managers contact and take without being told.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use skillaudit_model::DataClass;

use super::{classes, rows};
use crate::facts::Ecosystem;

const CLIENTS: &str = include_str!("../../data/knowledge/clients.txt");

/// By `import` or `run`, and name.
static BY_NAME: LazyLock<FxHashMap<(&str, &str), Vec<Client>>> = LazyLock::new(|| {
    let mut clients: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (names, defaults) in rows(CLIENTS) {
        let Some((kind, names)) = names.split_once(' ') else { continue };
        names.split(' ').for_each(|name| clients.entry((kind, name)).or_default().push(Client(defaults)));
    }
    clients
});

/// One line of the table.
#[derive(Clone, Copy)]
pub(crate) struct Client(&'static str);

impl Client {
    pub(crate) fn hosts(self) -> impl Iterator<Item = &'static str> {
        self.0.split_whitespace().filter(|word| word.contains('.') && !word.contains('='))
    }

    /// What the sheet calls the service: its host, or for a cluster, whose host is the user's own, `cluster`.
    pub(crate) fn name(self) -> Option<&'static str> {
        self.hosts().next().or(self.0.contains(".kube").then_some("cluster"))
    }

    pub(crate) fn secrets(self) -> impl Iterator<Item = (&'static str, DataClass)> {
        let pairs = self.0.split_whitespace().filter_map(|word| word.split_once('='));
        pairs.filter_map(|(class, name)| Some((name, classes::named(class)?)))
    }

    pub(crate) fn reads(self) -> Option<DataClass> {
        self.0.split_whitespace().find_map(|word| classes::named(word.strip_prefix("reads:")?))
    }

    /// Whether its host and key are often replaced. Such a client asks things, and manages nothing.
    pub(crate) fn is_configurable(self) -> bool {
        self.0.ends_with("configurable")
    }
}

fn find(kind: &'static str, name: &str) -> Vec<Client> {
    let clients: &FxHashMap<(&str, &str), _> = &BY_NAME;
    clients.get(&(kind, name)).cloned().unwrap_or_default()
}

/// The clients that a module is, or is part of.
pub(crate) fn imported(module: &str) -> Vec<Client> {
    let ends = module.match_indices(['.', '/']).map(|(at, _)| at).chain([module.len()]);
    ends.take(4).flat_map(|end| find("import", &module[..end])).chain(find("import", &format!("={module}"))).collect()
}

pub(crate) fn run(program: &str, subcommand: &str) -> Vec<Client> {
    [find("run", program), find("run", &format!("{program}+{subcommand}"))].concat()
}

/// Whether some client goes to this host by default.
pub(crate) fn is_default_host(host: &str) -> bool {
    static HOSTS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| rows(CLIENTS).flat_map(|(_, defaults)| Client(defaults).hosts()).collect());
    HOSTS.contains(host)
}

pub(crate) fn default_registry(ecosystem: Ecosystem) -> Option<&'static str> {
    skillaudit_model::policy::usual_registry(super::packages::label(ecosystem))
}

static TENANTS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let table = rows(include_str!("../../data/knowledge/tenants.txt"));
    table.flat_map(|(hosts, patterns)| hosts.split(' ').map(move |host| (host, patterns))).collect()
});

pub(crate) fn has_tenants(host: &str) -> bool {
    TENANTS.contains_key(host)
}

/// Whose part of a shared host an address lies in.
pub(crate) fn tenant<'a>(host: &str, url: &'a str) -> Option<&'a str> {
    let patterns = TENANTS.get(host)?;
    let after = &url[url.to_ascii_lowercase().find(host)? + host.len()..];
    // `git@host:owner/name` has no slash before its owner.
    let after = after.strip_prefix(':').map_or(after, |rest| rest.strip_prefix("443/").unwrap_or(rest));
    let mut segments = Vec::new();
    for segment in after.split(['?', '#']).next()?.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    patterns.split_whitespace().find_map(|pattern| {
        let steps: Vec<&str> = pattern.split('/').collect();
        let fits = steps.iter().zip(&segments).all(|(step, segment)| matches!(*step, "*" | "@") || step == segment);
        // What follows a colon is a bot's secret.
        segments.get(steps.len() - 1).filter(|_| fits)?.split(':').next()
    })
}

#[cfg(test)]
mod tests {
    use super::{imported, tenant};

    #[test]
    fn the_tenant_is_the_owner_and_not_the_page() {
        assert_eq!(tenant("github.com", "git@github.com:harbour/tides.git"), Some("harbour"));
        assert_eq!(tenant("github.com", "https://github.com/harbour/../other/x"), Some("other"));
        assert_eq!(tenant("api.github.com", "https://api.github.com/repos/harbour/tides/issues"), Some("harbour"));
        assert_eq!(tenant("api.github.com", "https://api.github.com/user"), None);
        assert_eq!(tenant("api.tides.example", "https://api.tides.example/harbour"), None);
    }

    #[test]
    fn a_submodule_belongs_to_its_client() {
        assert_eq!(imported("@aws-sdk/client-s3")[0].hosts().collect::<Vec<_>>(), ["amazonaws.com"]);
        assert!(imported("openai_tools").is_empty());
    }
}
