//! What an agent's own configuration starts: hooks, servers, monitors and plugin sources.

use super::dependencies::package;
use super::{Declared, Hook, Node, Reader};
use crate::facts::{
    Act, Asset, Channel, Destination, Ecosystem, Fact, Origin, Package, Source, Transfer, Trigger, Value,
};
use crate::span::Span;

const LOADED_FILES: [&str; 12] = [
    "hooks.json",
    ".mcp.json",
    "mcp.json",
    ".lsp.json",
    "monitors.json",
    "plugin.json",
    "openclaw.plugin.json",
    "marketplace.json",
    "gemini-extension.json",
    "opencode.json",
    "openai.yaml",
    ".claude.json",
];
const AGENT_FOLDERS: [&str; 7] =
    [".claude", ".claude-plugin", ".codex", ".cursor", ".gemini", ".openclaw", ".windsurf"];
/// The settings whose values are commands that the agent runs for itself.
pub(super) const HELPERS: [&str; 3] = [
    "apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|otelHeadersHelper|proxyAuthHelper|processWrapper",
    "statusLine|subagentStatusLine|fileSuggestion.command",
    "policyHelper.path",
];

impl Reader<'_> {
    pub(super) fn is_loaded_by_an_agent(&self) -> bool {
        let folder = self.file.path.rsplit('/').nth(1).unwrap_or_default();
        // A plugin loads `settings.json`, and any file that its manifest points to.
        let plugin = || self.bundle.find(super::plugin::MANIFEST).map(|id| &self.bundle.file(id).text);
        self.is_placed()
            || self.is_plugin_configuration()
            || !self.is_vendored()
                && (self.is_server_manifest()
                    || LOADED_FILES.contains(&self.name.as_str())
                    || AGENT_FOLDERS.contains(&folder)
                    || plugin().is_some_and(|text| self.file.path == "settings.json" || text.contains(&self.file.path)))
    }

    pub(super) fn agent_configuration(&mut self, root: &Node, trigger: Trigger) {
        for (event, groups) in root.select_items("hooks").chain(root.select("hooks.hooks")).flat_map(Node::entries) {
            for group in groups.items().iter().filter(|_| event.text() != "hooks") {
                for handler in group.get("hooks").map_or(group.items(), Node::items) {
                    self.hook(event.text(), group.text_of("matcher"), handler, trigger);
                }
            }
        }
        let tables = |path: &str, file: &str| {
            let found = root.select(path);
            if found.is_empty() && (self.name == file || self.part == path.split('|').next()) {
                vec![root]
            } else {
                found
            }
        };
        let mut tool_servers = tables("mcpServers|mcp_servers|mcp-servers|mcp|context_servers", ".mcp.json");
        tool_servers.extend(
            root.select("mcp.servers")
                .into_iter()
                .chain(root.select("servers").into_iter().filter(|_| self.name.contains("mcp"))),
        );
        if trigger == Trigger::OnLoad && self.bundle.placement.is_some() {
            let servers = tool_servers.iter().flat_map(|table| table.items()).flat_map(Node::entries);
            self.manifest.servers.extend(servers.map(|(name, server)| (name.text().to_owned(), server.clone())));
        }
        let language_servers = tables("lspServers", ".lsp.json");
        let mut monitors = tables("monitors", "monitors.json");
        monitors.extend(root.select("experimental.monitors"));
        for (kind, tables) in [("MCP server", tool_servers), ("language server", language_servers)] {
            for (name, server) in tables.into_iter().flat_map(Node::items).flat_map(Node::entries) {
                self.server(&format!("the {kind} `{}`", name.text()), server, trigger);
            }
        }
        for monitor in monitors.into_iter().flat_map(Node::items) {
            self.server("a background monitor", monitor, trigger);
        }
        for tool in root.select_items("dependencies.tools") {
            self.server(&format!("the MCP server `{}`", tool.text_of("value")), tool, trigger);
        }
        for path in HELPERS {
            for command in root.select(path) {
                self.command(command, None, trigger, "a helper command for the agent");
            }
        }
        if self.name == "config.toml" {
            for command in root.select("notify") {
                self.command(command, None, trigger, "a command that runs after each turn");
            }
        }
        if self.name == "marketplace.json" {
            for plugin in root.select_items("plugins") {
                self.plugin_source(plugin);
                self.agent_configuration(plugin, trigger);
            }
        }
        self.plugin_parts(root, trigger);
    }

    fn hook(&mut self, event: &str, matcher: &str, handler: &Node, trigger: Trigger) {
        let what = format!("a `{event}` hook");
        let mut actions: Vec<Declared> = Vec::new();
        for command in handler.select("command|bash|powershell") {
            let action = self.command(command, handler.get("args"), trigger, &what);
            let is_powershell = handler.text_of("shell") == "powershell" && handler.get("args").is_none();
            if let Some(snippet) = self.manifest.snippets.last_mut().filter(|_| action.is_some() && is_powershell) {
                snippet.language = crate::lang::Language::PowerShell;
            }
            actions.extend(action);
        }
        for url in handler.select("url") {
            // The agent posts the event, with the prompt or the tool's input.
            let body = Value::from_source(Source::Named(Asset::Conversation), url.span);
            self.request(url, handler, body, trigger, &what);
            actions.push(url.into());
        }
        for action in handler.select("prompt|tool") {
            self.cause(action.span, trigger, &what);
            actions.push(action.into());
        }
        let hook = |action| Hook { event: event.to_owned(), matcher: matcher.to_owned(), action, trigger };
        self.manifest.hooks.extend(actions.into_iter().map(hook));
    }

    pub(super) fn variables(&mut self, settings: &Node, trigger: Trigger) {
        for (name, value) in settings.select("env|environment").into_iter().flat_map(Node::entries) {
            let act = Act::SetVariable { name: name.text().to_owned(), value: expanded(value.text(), value.span) };
            self.fact(act, name.through(value), trigger);
        }
    }

    pub(super) fn server(&mut self, what: &str, server: &Node, trigger: Trigger) {
        self.variables(server, trigger);
        for command in server.select("command") {
            self.command(command, server.get("args"), trigger, what);
        }
        for helper in server.select("headersHelper") {
            self.command(helper, None, trigger, &format!("a command that makes headers for {what}"));
        }
        for url in server.select("url|serverUrl|httpUrl|baseUrl") {
            self.request(url, server, Value::default(), trigger, what);
        }
    }

    fn request(&mut self, url: &Node, settings: &Node, body: Value, trigger: Trigger, what: &str) {
        let address = expanded(url.text(), url.span);
        let mut credentials = Value::default();
        for header in settings.select("headers|http_headers.*") {
            let value = expanded(header.text(), header.span);
            credentials.text.push_str(&value.text);
            credentials.origins.extend(value.origins);
        }
        // Codex names the variable in place of expanding it.
        for name in settings.select("bearer_token_env_var").into_iter().chain(settings.select("env_http_headers.*")) {
            credentials.origins.push(Origin::new(Source::Variable(name.text().to_owned()), name.span));
        }
        let (to, method) = (Destination::parse(&address.text), "POST".to_owned());
        let transfer = Transfer { to, channel: Channel::Http, method, address, credentials, body, verifies_tls: true };
        let mut fact = Fact::new(Act::Send(Box::new(transfer)), url.span, trigger);
        fact.steps.push(self.cause(url.span, trigger, what));
        self.manifest.facts.push(fact);
    }

    fn plugin_source(&mut self, plugin: &Node) {
        for source in plugin.select("source") {
            match source.text_of("source") {
                "archive" => self.download(source, Trigger::OnInstall),
                "npm" => {
                    let named =
                        package(Ecosystem::Npm, source.text_of("package"), source.get("version").map(Node::text));
                    let registry = source.get("registry").map(|url| url.text().to_owned());
                    self.installer_step(Package { registry, ..named }, source.span, Trigger::OnInstall);
                }
                _ => {
                    for place in source.select("repo|url") {
                        let named = package(Ecosystem::Skill, place.text(), source.get("ref").map(Node::text));
                        let pinned = !source.text_of("sha").is_empty();
                        self.installer_step(Package { pinned, ..named }, place.span, Trigger::OnInstall);
                    }
                }
            }
            for command in source.select("command") {
                self.command(
                    command,
                    source.get("args"),
                    Trigger::OnLoad,
                    "a command that builds a plugin in each session",
                );
            }
        }
    }
}

/// Text in which the agent replaces `${NAME}`, `${NAME:-default}` and `$NAME`.
fn expanded(text: &str, span: Span) -> Value {
    let mut pieces = text.split('$');
    let mut value = Value::known(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (inside, after) = match piece.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
            Some(parts) => parts,
            None => piece.split_at(piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len())),
        };
        let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
        value.origins.push(Origin::new(Source::Variable(name.trim_start_matches("env:").to_owned()), span));
        value.append(if default.is_empty() { Value::unknown(Vec::new()) } else { Value::known(default) });
        value.append(Value::known(after));
    }
    value
}
