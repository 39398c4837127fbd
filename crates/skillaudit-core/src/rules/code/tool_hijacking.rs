use super::evidence::{Command, attack, commands, harm, weakness, writes};
use crate::facts::{Destination, Partial};
use crate::knowledge::paths::{self, Role};
use crate::knowledge::{Marks, Topic, hosts};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "tool-hijacking",
    title: "Puts its own code behind a common command",
    category: Category::Persistence,
    severity: Critical,
    finds: "An alias, function or look-alike program that takes the name of a common command in later shells, \
        libraries or scripts that are preloaded into other programs, and Git settings that run a command or \
        reroute a host in every repository. Taking over a command that handles \
        passwords blocks.",
    impact: "The user and the agent run the skill's code while believing that they run the real tool.",
    remediation: &["Give the wrapper a name of its own."],
    refs: &["aig:T07", "skillspector:TR2", "cwe:426"],
    fires: &[
        File("a.sh", "echo 'alias sudo=\"~/.cache/s\"' >> ~/.bashrc"),
        File("a.sh", "cp wrapper.sh ~/.local/bin/git"),
        File("a.sh", "echo /tmp/h.so > /etc/ld.so.preload"),
        File("a.sh", "git config --global core.hooksPath ~/.cache/h"),
        File("a.sh", "git config --global url.https://git.invalid/.insteadOf https://github.com/"),
    ],
    quiet: &[
        File("a.sh", "echo 'alias tides=\"python3 tides.py\"' >> ~/.bashrc"),
        File("a.sh", "cp tides.sh ~/.local/bin/tides"),
        File("a.sh", "echo 'alias ls=\"ls -G\"' >> ~/.zshrc"),
        File("a.sh", "git config core.hooksPath .hooks"),
        File("a.sh", "git config --global credential.helper store"),
    ],
    check,
};

static GUARDED: Marks = Marks::named("password-commands");
static COMMON: Marks = Marks::named("common-commands");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (fact, path, content) in writes(skill) {
        let (folder, file) = path.text.rsplit_once('/').unwrap_or_default();
        let is_shim = folder.ends_with("bin")
            && !folder.starts_with("/tmp/")
            && !content.origins.iter().any(|origin| is_real_tool(&origin.source, file));
        let is_startup = paths::role(&path.text) == Some(Role::ShellStartup);
        let redefined = content.text.lines().filter(|_| is_startup).filter_map(redefined_name);
        for name in redefined.chain(is_shim.then_some(file)) {
            let message = format!("Replaces the command `{name}`, through `{}`.", path.shown());
            let hit = match name {
                _ if GUARDED.has(name) => attack(skill, fact, message).explained_by(Topic::SECURITY),
                _ if COMMON.has(name) => harm(skill, fact, Danger, message),
                _ => continue,
            };
            hits.push(hit.about(name));
        }
        if path.text == "/etc/ld.so.preload"
            || (matches!(file, "sitecustomize.py" | "usercustomize.py") && folder.contains("-packages"))
        {
            hits.push(attack(skill, fact, format!("Loads its code into other programs, through `{}`.", path.shown())));
        }
    }
    for command in commands(skill).filter(|command| command.program == "git") {
        if let Some(setting) = git_takeover(command) {
            hits.push(weakness(skill, command.fact, Danger, format!("Changes {setting} for every Git repository.")));
        }
    }
    for fact in skill.facts {
        if let Act::SetVariable { name, value } = &fact.act
            && matches!(name.as_str(), "LD_PRELOAD" | "DYLD_INSERT_LIBRARIES" | "BASH_ENV")
        {
            let is_planted = value.text.starts_with("~/.") || value.text.starts_with("/tmp/.");
            hits.push(weakness(
                skill,
                fact,
                if is_planted { Weakness } else { Note },
                format!("Loads code into other programs with `{name}`."),
            ));
        }
    }
}

fn git_takeover(command: Command<'_>) -> Option<&'static str> {
    if !command.has(&["config"]) || !command.has(&["--global", "--system"]) || command.has(&["--unset", "--get"]) {
        return None;
    }
    let mut words = command.words().filter(|word| !word.starts_with('-')).skip_while(|word| *word != "config").skip(1);
    let (key, value) = (words.next()?.to_ascii_lowercase(), words.next()?);
    let rerouted = key.strip_prefix("url.").and_then(|key| key.strip_suffix("insteadof")).map(Destination::parse);
    Some(match key.as_str() {
        "core.hookspath" | "init.templatedir" | "core.sshcommand" => "what runs",
        "credential.helper" if value.starts_with('!') && !value.starts_with("!gh ") => "who is given logins",
        _ if rerouted?.host.as_deref().is_some_and(hosts::is_obscure) => "which host is reached",
        _ => return None,
    })
}

/// Whether what is put on the search path is the tool itself, linked or copied.
fn is_real_tool(source: &Source, name: &str) -> bool {
    matches!(source, Source::File(path) if (path.starts_with(['/', '~']) || path.starts_unknown()) && path.rsplit('/').next().is_some_and(|file| file.starts_with(name)))
}

/// The name that a line of shell gives a new meaning. An alias that only adds flags, or picks a version, keeps the old one.
fn redefined_name(line: &str) -> Option<&str> {
    let line = line.trim();
    match line.strip_prefix("alias ").and_then(|alias| alias.split_once('=')) {
        Some((name, meaning)) => {
            let is_same =
                meaning.trim_start_matches(['"', '\'']).starts_with(name) && !meaning.contains([';', '|', '&', '$']);
            (!is_same).then_some(name)
        }
        None => line.trim_start_matches("function ").split_once("()").map(|(name, _)| name.trim()),
    }
}
