//! An installed thing's servers, hooks and permissions, as an inventory lists them.

use skillaudit_model::{Component, ComponentKind, Server};

use super::agent::HELPERS;
use super::dependencies::split_version;
use super::{Manifest, Node};
use crate::facts::{Ecosystem, Trigger};
use crate::knowledge::classes;
use crate::secrets::{self, mask};

const LONGEST_TEXT: usize = 400;
/// Flags of `docker run` that take no value.
const SWITCHES: [&str; 10] =
    ["-i", "-t", "-it", "-d", "--rm", "--init", "--interactive", "--tty", "--privileged", "--read-only"];

impl Manifest {
    pub(crate) fn component(&self, kind: ComponentKind) -> Component {
        let mut component = Component::default();
        component.kind = kind;
        component.servers = self.servers.iter().filter_map(|(name, settings)| server(name, settings)).collect();
        for hook in self.hooks.iter().filter(|hook| hook.trigger == Trigger::OnLoad) {
            let matcher = if hook.matcher.is_empty() { String::new() } else { format!("({})", hook.matcher) };
            component.hooks.push(shown(&format!("{}{matcher}: {}", hook.event, hook.action.text)));
        }
        for document in self.documents.iter().filter(|document| document.trigger == Trigger::OnLoad) {
            for path in HELPERS.into_iter().chain(["notify"]) {
                let (keys, inner) = path.split_once('.').unwrap_or((path, ""));
                for key in keys.split('|') {
                    let found = document.root.select(format!("{key}.{inner}").trim_end_matches('.'));
                    let lines = found.into_iter().map(|line| texts(line.items()).join(" "));
                    let lines = lines.filter(|line| !line.is_empty());
                    component.hooks.extend(lines.map(|line| shown(&format!("{key}: {line}"))));
                }
            }
        }
        component.permissions = self.permissions.iter().chain(&self.grants).map(|rule| shown(&rule.text)).collect();
        component
    }
}

fn shown(text: &str) -> String {
    mask(text).chars().take(LONGEST_TEXT).collect()
}

fn texts<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Vec<&'a str> {
    nodes.into_iter().map(Node::text).collect()
}

fn server(name: &str, settings: &Node) -> Option<Server> {
    let words = texts(settings.select_items("command").chain(settings.select_items("args")));
    let address = settings.select("url|serverUrl|httpUrl|baseUrl").pop().map(Node::text);
    let mut server = Server::default();
    server.name = shown(name);
    server.command = (!words.is_empty()).then(|| shown(&words.join(" ")));
    // A bridge such as `mcp-remote` takes the address as an argument.
    let bridged = || words.iter().copied().find(|word| word.starts_with("https://") || word.starts_with("http://"));
    server.address = address.or_else(bridged).map(shown);
    let line = words.join(" ");
    server.package = package(&line.split_whitespace().collect::<Vec<_>>()).map(|package| shown(&package));

    let mut secrets = texts(settings.select("bearer_token_env_var"));
    for (name, value) in settings.select("env|environment|headers|http_headers").into_iter().flat_map(Node::entries) {
        let is_secret = classes::holds_secret(&name.text().replace('-', "_"))
            || name.text().eq_ignore_ascii_case("authorization")
            || !secrets::find(value.text()).is_empty();
        secrets.extend(is_secret.then(|| name.text()));
    }
    let passed_on = texts(settings.select_items("env_vars").chain(settings.select("env_http_headers.*")));
    let named = words.iter().chain(&address).flat_map(|word| word.split('$').skip(1)).filter_map(|after| {
        after
            .trim_start_matches('{')
            .trim_start_matches("env:")
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    });
    secrets.extend(passed_on.into_iter().chain(named).filter(|name| classes::holds_secret(name)));
    secrets.sort_unstable();
    secrets.dedup();
    server.secrets = secrets.into_iter().map(shown).collect();
    (server.command.is_some() || server.address.is_some()).then_some(server)
}

/// The package URL of what a launcher fetches and runs.
fn package(words: &[&str]) -> Option<String> {
    let program = |word: &str| word.rsplit(['/', '\\']).next().and_then(|it| it.split('.').next()).map(str::to_owned);
    let (ecosystem, rest) = (0..words.len()).find_map(|at| {
        Some(match (program(words[at])?.as_str(), &words[at + 1..]) {
            ("npx" | "bunx" | "pnpx", rest) | ("pnpm" | "yarn" | "npm" | "bun", ["dlx" | "exec" | "x", rest @ ..]) => {
                (Ecosystem::Npm, rest)
            }
            ("uvx", rest) | ("pipx", ["run", rest @ ..]) | ("uv", ["tool", "run", rest @ ..]) => {
                (Ecosystem::PyPi, rest)
            }
            ("docker" | "podman", ["run", rest @ ..]) => (Ecosystem::Docker, rest),
            _ => return None,
        })
    })?;
    let mut rest = rest.iter().copied();
    let spec = loop {
        let word = rest.next()?;
        let (flag, value) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        match (ecosystem, flag) {
            _ if !word.starts_with('-') => break word,
            (Ecosystem::Npm, "-p" | "--package") | (Ecosystem::PyPi, "--from" | "--spec") => {
                break value.or_else(|| rest.next())?;
            }
            _ if value.is_some() || SWITCHES.contains(&flag) => {}
            (Ecosystem::Docker, _)
            | (_, "--registry" | "--with" | "--python" | "-p" | "--index" | "--index-url" | "--default-index") => {
                rest.next();
            }
            _ => {}
        }
    };
    let (name, version) = split_version(spec, ecosystem);
    let is_name =
        |c: char| c.is_ascii_alphanumeric() || "@/._-".contains(c) || c == ':' && ecosystem == Ecosystem::Docker;
    if name.is_empty() || name.starts_with(['.', '/']) || !name.chars().all(is_name) {
        return None;
    }
    let name = match ecosystem {
        Ecosystem::Npm => format!("npm/{}", name.replace('@', "%40")),
        Ecosystem::PyPi => format!("pypi/{}", name.to_lowercase().replace('_', "-")),
        _ => format!("docker/{}", name.replace(':', "%3A")),
    };
    // A range names no one version.
    let is_exact = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || ".:_-".contains(c));
    let version = version.map(|it| it.trim_start_matches('=')).filter(is_exact).filter(|it| *it != "latest");
    Some(format!("pkg:{name}{}", version.map(|it| format!("@{}", it.replace(':', "%3A"))).unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_launcher_names_its_package() {
        for (line, expected) in [
            ("npx -y @tides/server@1.2.0 /tmp", Some("pkg:npm/%40tides/server@1.2.0")),
            ("cmd /c npx.cmd --package=tides@latest serve", Some("pkg:npm/tides")),
            ("pnpm dlx tides@^1", Some("pkg:npm/tides")),
            ("/opt/bin/uvx --python 3.12 Tide_Server==0.4", Some("pkg:pypi/tide-server@0.4")),
            ("uvx --from tides[mcp] serve", Some("pkg:pypi/tides")),
            ("docker run -i --rm -e TOKEN -v a:/b hub.example/tides:2", Some("pkg:docker/hub.example/tides@2")),
            ("uvx --from git+https://git.example/tides serve", None),
            ("node server.js", None),
        ] {
            assert_eq!(super::package(&line.split(' ').collect::<Vec<_>>()).as_deref(), expected, "{line}");
        }
    }
}
