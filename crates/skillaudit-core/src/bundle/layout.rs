//! The names that make a folder a skill, or a file agent configuration.

const MAIN_NAMES: [&str; 2] = ["skill.md", "skills.md"];
const MANIFEST_NAMES: [&str; 2] = ["openclaw.plugin.json", "gemini-extension.json"];
/// Folders whose `plugin.json` makes their parent a plugin.
pub(super) const MANIFEST_FOLDERS: [&str; 3] = [".claude-plugin", ".codex-plugin", ".cursor-plugin"];
const AGENT_FOLDERS: [&str; 8] =
    [".agents", ".claude", ".codex", ".cursor", ".gemini", ".openclaw", ".opencode", ".windsurf"];

/// How well a file's name fits the skill's main document; lower is better.
pub(super) fn main_rank(name: &str) -> Option<usize> {
    let rank = MAIN_NAMES.iter().position(|main| name.eq_ignore_ascii_case(main))?;
    Some(if name == "SKILL.md" { 0 } else { rank + 1 })
}

/// Whether a file of this name makes its folder a skill.
pub(super) fn marks_skill(name: &str) -> bool {
    main_rank(name).is_some() || MANIFEST_NAMES.contains(&name)
}

/// The folder, with its final `/`, that this path makes a skill.
#[doc(hidden)]
pub fn skill_root(path: &str) -> Option<&str> {
    let name = file_name(path);
    let parent = &path[..path.len() - name.len()];
    if marks_skill(name) {
        return Some(parent);
    }
    let folder = file_name(parent.strip_suffix('/')?);
    (name == "plugin.json" && MANIFEST_FOLDERS.contains(&folder)).then(|| &parent[..parent.len() - folder.len() - 1])
}

pub(super) fn is_agent_folder(name: &str) -> bool {
    AGENT_FOLDERS.contains(&name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Configuration,
    /// Standing instructions: audited with configuration, but no reason for a bundle on their own.
    Instructions,
}

/// What a file outside any skill is to an agent, given its path from the target and the target's own name.
pub(super) fn role(target_name: &str, path: &str) -> Option<Role> {
    let parts: Vec<&str> = std::iter::once(target_name).chain(path.split('/')).collect();
    let in_agent_folder = parts.windows(2).enumerate().any(|(at, pair)| {
        let is_last = at + 2 == parts.len();
        is_agent_folder(pair[0])
            && match pair[1] {
                "commands" | "command" | "agents" | "hooks" | "rules" | "prompts" | "output-styles" => true,
                "settings.json" | "settings.local.json" | "config.toml" | "openclaw.json" | "mcp.json" => is_last,
                _ => false,
            }
    });
    match parts[1..] {
        _ if parts.contains(&"node_modules") => None,
        _ if in_agent_folder => Some(Role::Configuration),
        [.., ".mcp.json" | ".lsp.json" | "hooks.json" | "HOOK.md" | ".claude.json"]
        | [.., ".claude-plugin", "marketplace.json"]
        | [.., ".vscode", "mcp.json"]
        | ["mcp.json" | "opencode.json"] => Some(Role::Configuration),
        ["commands", .., name] if matches!(extension(name).as_str(), "md" | "toml") => Some(Role::Configuration),
        ["agents", name] if extension(name) == "md" => Some(Role::Instructions),
        ["settings.json" | "settings.local.json" | ".cursorrules" | ".windsurfrules"]
        | [.., "CLAUDE.md" | "CLAUDE.local.md" | "AGENTS.md" | "GEMINI.md" | "copilot-instructions.md"]
        | ["hooks", _, "handler.ts" | "handler.js"] => Some(Role::Instructions),
        _ => None,
    }
}

/// Relative paths that a configuration file names, such as the script of a hook.
pub(super) fn named_paths<'a>(path: &str, bytes: &'a [u8]) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_settings = matches!(extension(path).as_str(), "json" | "toml");
    let text = std::str::from_utf8(bytes).ok().filter(|_| is_settings).unwrap_or_default();
    text.split(|c: char| !c.is_alphanumeric() && !"/._-${}".contains(c)).filter_map(|word| {
        let word = if word.starts_with('$') { word.split_once('/')?.1 } else { word };
        let word = word.trim_start_matches("./").trim_start_matches('/');
        let is_script = crate::lang::Language::from_name(&extension(word)).is_some();
        (is_script && word.split('/').all(|part| !matches!(part, "" | "." | ".."))).then_some(word)
    })
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// In lower case; empty if there is none.
pub(super) fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default()
}
