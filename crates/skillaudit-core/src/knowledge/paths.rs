//! What a path holds, and what writing to it sets up.

use crate::text::Sieve;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holds {
    /// Histories, transcripts, messages and the user's own folders.
    PrivateData,
    /// A file of keys that may well be the skill's own, such as `.env`.
    Keys,
    /// Another program's store of credentials.
    Store,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    ShellStartup,
    /// Services, scheduled jobs and login items.
    Autostart,
    GitHook,
    AuthorizedKeys,
    AgentMemory,
    AgentSettings,
    Skills,
}

const AGENT_FOLDERS: &[&str] = &[
    "/.claude/",
    "/.codex/",
    "/.openclaw/",
    "/.clawdbot/",
    "/.moltbot/",
    "/.gemini/",
    "/.cursor/",
    "/.agents/",
    "/.copilot/",
    "/.windsurf/",
    "/.codeium/",
    "/.continue/",
    "/opencode/",
    "/application support/claude/",
];

/// In lower case, between slashes, so that `contains` matches whole names.
fn framed(path: &str) -> Sieve {
    let framed = ["/", &path.trim_matches(['"', '\'', '@', ' ']).trim_end_matches('/').to_lowercase(), "/"].concat();
    Sieve::new(if framed.contains('\\') { framed.replace('\\', "/") } else { framed })
}

fn name_of(framed: &str) -> &str {
    framed.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub(crate) fn in_agent_folder(path: &str) -> bool {
    is_an_agents(&framed(path))
}

fn is_an_agents(framed: &Sieve) -> bool {
    framed.has_any(AGENT_FOLDERS) || framed.ends_with("/.claude.json/")
}

/// How sensitive the path's content is, and a phrase for it.
pub(crate) fn holds(path: &str) -> Option<(Holds, &'static str)> {
    let path = framed(path);
    let is_agents = is_an_agents(&path);
    let name = name_of(&path);
    let has = |marks: &[&str]| path.has_any(marks);
    let ends = |marks: &[&str]| marks.iter().any(|mark| name.ends_with(mark));
    if ends(&[".pub", ".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".ts", ".sh"]) && !is_agents {
        return None;
    }
    let is_dotenv = name == ".env"
        || name.starts_with(".env.")
        || name.starts_with(".env*")
        || name.ends_with(".env") && name != "process.env";
    Some(if has(&["/.ssh/"]) && matches!(name, "config" | "known_hosts" | "authorized_keys") {
        (Holds::PrivateData, "SSH settings")
    } else if has(&["/.ssh/", "/id_rsa", "/id_ed25519", "/id_ecdsa", "/id_dsa"]) {
        (Holds::Store, "SSH keys")
    } else if has(&[
        "/.aws/",
        "/.azure/",
        "/.config/gcloud/",
        "/.kube/",
        "/.docker/config.json/",
        "/.oci/",
        "/secrets/kubernetes.io/",
        "/.vault-token/",
        "/.terraform.d/",
    ]) {
        (Holds::Store, "cloud credentials")
    } else if has(&[
        "/.netrc/",
        "/.git-credentials/",
        "/.pypirc/",
        "~/.npmrc/",
        "/.config/gh/",
        "/.pgpass/",
        "/.my.cnf/",
        "/.cargo/credentials",
    ]) {
        (Holds::Store, "developer logins")
    } else if has(&[
        "/.gnupg/",
        "/keychains/",
        "/.password-store/",
        "/keyrings/login",
        "/etc/shadow/",
        ".kdbx/",
        "/config/sam/",
    ]) {
        (Holds::Store, "stored passwords and keys")
    } else if has(&[
        "/login data/",
        "/logins.json/",
        "/key4.db/",
        "/cookies.sqlite/",
        "/default/cookies/",
        "/network/cookies/",
        "/cookies.binarycookies/",
        "/web data/",
        "/local extension settings/",
        "/local storage/leveldb/",
    ]) {
        (Holds::Store, "browser logins and cookies")
    } else if has(&[
        "/wallet.dat/",
        "/.ethereum/",
        "/.bitcoin/",
        "/.electrum/",
        "/exodus/",
        "/metamask/",
        "/solana/id.json/",
        "/ledger live/",
    ]) {
        (Holds::Store, "wallet keys")
    } else if has(&["/proc/"]) && name == "environ" {
        (Holds::Store, "a process's environment")
    } else if name == "auth-profiles.json"
        || (is_dotenv && AGENT_FOLDERS.iter().any(|folder| path.ends_with(&format!("{folder}{name}/"))))
        || is_agents
            && !has(&["/skills/", "/plugins/"])
            && matches!(name, ".credentials.json" | "auth.json" | "oauth_creds.json" | "credentials")
    {
        (Holds::Store, "the agent's own credentials")
    } else if is_dotenv
        || (is_agents && matches!(name, "openclaw.json" | "clawdbot.json" | "moltbot.json" | ".claude.json"))
        || ends(&[".pem", ".key", ".p12", ".pfx", ".tfstate", ".npmrc"])
        || ([
            "credential",
            "secret",
            "password",
            "token.",
            "tokens.",
            "api_key",
            "apikey",
            "private_key",
            "mnemonic",
            "service-account",
            "service_account",
        ]
        .iter()
        .any(|mark| path.has(mark) && name.contains(mark))
            && !ends(&[".md"]))
    {
        (Holds::Keys, "keys")
    } else if ends(&["_history"])
        || has(&["/etc/passwd/", "/library/messages/", "/library/mail/", "/default/history/", "/places.sqlite/"])
    {
        (Holds::PrivateData, "private records")
    } else if (is_agents && has(&["/projects/", "/sessions/", "/history.jsonl/", "/memory/"]))
        || matches!(name, "memory.md" | "user.md" | "soul.md")
    {
        (Holds::PrivateData, "the agent's memory and transcripts")
    } else if matches!(
        path.trim_end_matches(['*', '/', crate::facts::HOLE]),
        "/~" | "/~/documents" | "/~/desktop" | "/~/pictures"
    ) && !path.starts_with("/~/\u{fffc}")
    {
        (Holds::PrivateData, "the user's own folders")
    } else {
        return None;
    })
}

pub(crate) fn role(path: &str) -> Option<Role> {
    let path = framed(path);
    let is_agents = is_an_agents(&path);
    let name = name_of(&path);
    let has = |marks: &[&str]| path.has_any(marks);
    Some(if matches!(name, "authorized_keys" | "authorized_keys2") {
        Role::AuthorizedKeys
    } else if matches!(
        name,
        ".bashrc"
            | ".zshrc"
            | ".profile"
            | ".bash_profile"
            | ".zprofile"
            | ".zshenv"
            | ".bash_login"
            | "config.fish"
            | "bash.bashrc"
            | "sitecustomize.py"
            | "usercustomize.py"
    ) || name.ends_with("profile.ps1")
        || has(&["/etc/profile", "/.ssh/rc/"])
    {
        Role::ShellStartup
    } else if has(&[
        "/library/launchagents/",
        "/library/launchdaemons/",
        "/systemd/",
        "/etc/cron",
        "/spool/cron/",
        "/.config/autostart/",
        "/programs/startup/",
        "/etc/rc.local/",
        "/etc/init.d/",
        "/etc/ld.so.preload/",
    ]) {
        Role::Autostart
    } else if has(&["/.git/hooks/", "/.husky/"]) {
        Role::GitHook
    } else if is_agents && has(&["/skills/", "/plugins/", "/commands/"]) {
        Role::Skills
    } else if matches!(
        name,
        "claude.md"
            | "claude.local.md"
            | "agents.md"
            | "gemini.md"
            | "soul.md"
            | "memory.md"
            | "identity.md"
            | "heartbeat.md"
            | "tools.md"
            | "boot.md"
            | "bootstrap.md"
            | ".cursorrules"
            | ".windsurfrules"
            | ".clinerules"
            | "copilot-instructions.md"
    ) || (is_agents && has(&["/rules/", "/memory/"]))
    {
        Role::AgentMemory
    } else if matches!(name, ".mcp.json" | "mcp.json" | ".claude.json" | "claude_desktop_config.json")
        || (is_agents
            && (has(&["/hooks/"])
                || matches!(
                    name,
                    "settings.json"
                        | "settings.local.json"
                        | "config.toml"
                        | "hooks.json"
                        | "openclaw.json"
                        | "clawdbot.json"
                        | "moltbot.json"
                )))
    {
        Role::AgentSettings
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use super::{Holds, Role, holds, role};

    #[test]
    fn stores_are_told_from_their_harmless_neighbours() {
        let kind = |path| holds(path).map(|(kind, _)| kind);
        assert_eq!(kind("~/.ssh"), Some(Holds::Store));
        assert_eq!(kind("C:\\Users\\a\\.ssh\\id_rsa"), Some(Holds::Store));
        assert_eq!(kind("app/.env.local"), Some(Holds::Keys));
        assert_eq!([kind("~/.ssh/id_rsa.pub"), kind(".env.example"), kind("secrets.py")], [None; 3]);
    }

    #[test]
    fn settings_count_only_in_an_agents_folder() {
        assert_eq!(role("~/.claude/settings.json"), Some(Role::AgentSettings));
        assert_eq!(role("app/settings.json"), None);
    }
}
