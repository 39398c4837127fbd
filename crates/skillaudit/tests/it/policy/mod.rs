//! A company's policy, its managed floor, and approvals that can be proved.

mod approvals;
mod clauses;
#[cfg(feature = "signatures")]
mod day;
mod floor;
#[cfg(feature = "expressions")]
mod rules;
#[cfg(feature = "signatures")]
mod signatures;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

/// Passes every rule, and contacts `api.tides.example`.
const FETCH: &str = "curl -s https://api.tides.example/v1/times";
const ONLY_OUR_HOSTS: &str = "[policy]\nallow-hosts = ['*.corp.example']\n";
const USERS_FILE: &str = ".config/skillaudit/skillaudit.toml";
const USERS_LOCK: &str = ".config/skillaudit/skillaudit.lock";

impl Sandbox {
    /// Writes the user's own settings.
    fn set(&self, settings: &str) -> &Self {
        self.write(self.at_home(USERS_FILE), settings)
    }

    /// Runs on a machine whose managed settings are `managed.toml`, if that is there.
    fn managed(&self, args: &[&str], input: &str) -> Run {
        let mut command = self.command(args);
        command
            .env("USER", "ann")
            .envs(self.path("managed.toml").exists().then_some(("SKILLAUDIT_MANAGED", "managed.toml")));
        self.feed(&mut command, input)
    }

    /// What both gates decide on the user's skill of this name, which must agree, and Claude Code's reason.
    #[track_caller]
    fn gates(&self, name: &str, flags: &[&str]) -> (String, String) {
        let ask = |agent, request: Value| self.managed(&[&["gate", agent], flags].concat(), &request.to_string());
        let path = self.at_home(&format!(".claude/skills/{name}"));
        let install = ask("openclaw", json!({"protocolVersion": 1, "targetType": "skill", "sourcePath": path})).json();
        let hook = ask(
            "claude",
            json!({"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": name}}),
        );
        let (decision, reason) = match (hook.status, hook.stdout.as_str()) {
            (0, "") => ("allow".to_owned(), String::new()),
            (0, _) => {
                let field = |name| hook.json()["hookSpecificOutput"][name].as_str().unwrap().to_owned();
                (field("permissionDecision"), field("permissionDecisionReason"))
            }
            _ => ("deny".to_owned(), hook.stderr),
        };
        assert_eq!(
            install["decision"],
            decision.replace("deny", "block").replace("ask", "warn"),
            "{install}: {reason}"
        );
        (decision, reason)
    }

    #[track_caller]
    fn gates_deny(&self, name: &str, flags: &[&str], words: &str) {
        let (decision, reason) = self.gates(name, flags);
        assert!(decision == "deny" && reason.contains(words), "{decision}: {reason}");
    }

    /// Installs a skill for the user's Claude Code, and gives its path.
    fn install(&self, name: &str, step: &str) -> String {
        let path = self.at_home(&format!(".claude/skills/{name}"));
        self.skill(&path, step);
        path
    }
}

/// The findings of the policy that count, as `CLAUSE MESSAGE`.
fn breaches(audit: &Value) -> Vec<String> {
    let counts = |it: &&Value| it["category"] == "policy" && it["severity"] == "high";
    let text = |it: &Value| {
        format!("{} {}", &it["refs"][0].as_str().unwrap()["policy:".len()..], it["message"].as_str().unwrap())
    };
    audit["findings"].as_array().unwrap().iter().filter(counts).map(text).collect()
}
