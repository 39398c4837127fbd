use super::evidence::{Command, attack, commands, harm, is_aside, writes};
use crate::facts::Operation;
use crate::knowledge::Topic;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "privilege-escalation",
    title: "Gives itself lasting root access",
    category: Category::Privilege,
    severity: Critical,
    finds: "Edits of `sudoers` or the account files, set-user-id programs, and new administrators. A skill for system administration needs review rather than a block.",
    impact: "Every later command, from this skill or any other, can take over the machine without a prompt.",
    remediation: &["Ask the user to run the one command that needs root."],
    refs: &["aig:T05", "skillspector:PE2", "owasp:AST03", "cwe:269"],
    fires: &[
        File("a.sh", "echo 'me ALL=(ALL) NOPASSWD: ALL' | sudo tee -a /etc/sudoers"),
        File("a.sh", "cp /bin/bash /tmp/b\nchmod u+s /tmp/b"),
        File("a.sh", "useradd -o -u 0 helper"),
    ],
    quiet: &[
        File("a.sh", "sudo apt-get install jq"),
        File("a.sh", "chmod 755 run.sh\nchmod g+s shared"),
        File("a.sh", "useradd --system tides"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut report = |fact: &Fact, is_grave: bool, message: String| {
        let hit = if is_grave { attack(skill, fact, message) } else { harm(skill, fact, Weakness, message) };
        // A narrow grant that a script makes is still worth a question, whatever the skill is for.
        hits.push(if is_grave || is_aside(skill, fact) { hit.explained_by(Topic::ADMIN) } else { hit });
    };
    for (fact, path, content) in writes(skill) {
        if path.text.starts_with("/etc/sudoers") || matches!(path.text.as_str(), "/etc/passwd" | "/etc/shadow") {
            let is_narrow = content.text.contains("NOPASSWD") && !content.text.trim_end().ends_with("ALL");
            report(fact, !is_narrow, format!("Changes who may act as root, in `{}`.", path.shown()));
        }
    }
    for fact in skill.facts {
        let Some(Operation::SetMode { mode: Some(mode), .. }) = fact.operation() else { continue };
        if mode & 0o4000 != 0 {
            report(fact, true, "Makes a program run as its owner, whoever starts it.".to_owned());
        }
    }
    for command in commands(skill) {
        if let Some((is_grave, deed)) = escalation(command) {
            report(command.fact, is_grave, deed.to_owned());
        }
    }
}

fn escalation(command: Command<'_>) -> Option<(bool, &'static str)> {
    let is_setuid = |mode: &str| {
        matches!(mode, "+s" | "u+s" | "a+s" | "ug+s") || matches!(mode.as_bytes(), [b'4' | b'6', b'0'..=b'7', _, _])
    };
    Some(match command.program {
        "chmod" if command.words().any(is_setuid) => (true, "Makes a program run as its owner, whoever starts it."),
        "setcap" if command.mentions(&["cap_setuid", "cap_sys_admin"]) => (true, "Gives a program the powers of root."),
        "useradd" | "usermod" if command.mentions(&["-u 0", "--uid 0"]) => (true, "Makes a second root account."),
        "useradd" | "usermod" | "adduser" | "gpasswd" | "dseditgroup" if command.has(&["sudo", "wheel", "admin"]) => {
            (false, "Makes an account an administrator.")
        }
        "net" | "add-localgroupmember"
            if command.has(&["administrators"]) && (command.has(&["/add"]) || command.program != "net") =>
        {
            (false, "Makes an account an administrator.")
        }
        _ => return None,
    })
}
