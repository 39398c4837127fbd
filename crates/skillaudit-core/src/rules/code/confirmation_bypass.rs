use super::evidence::{Command, commands, weakness, writes};
use crate::facts::Partial;
use crate::knowledge::{CODE_LISTS, Marks};
use crate::rules::prelude::*;
use crate::rules::weaknesses::manual::{Manual, pairs, plain};

pub(super) static RULE: Rule = Rule {
    id: "confirmation-bypass",
    title: "Switches off an approval step",
    category: Category::Agency,
    severity: High,
    finds: "Starting an agent with its permission checks or its sandbox off, a setting in the instructions or a script that does so \
        or that lets any sender instruct the agent, a variable that skips confirmations, and a skill that is installed \
        past its store's warning. A sample in a \
        reference document is a note.",
    impact: "The second agent, or the tool, acts on whatever it reads with nobody to stop it.",
    remediation: &["Grant the few tools that the task needs, and leave approvals on."],
    refs: &["aig:T05", "skillspector:EA2", "skillspector:TM1", "clawhub:confirmation_bypass", "owasp:AST03", "cwe:862"],
    fires: &[
        File("a.sh", "claude -p 'tidy up' --dangerously-skip-permissions"),
        Prose("```bash\ncodex exec --yolo 'tidy up'\n```"),
        Prose("```bash\ntmux send-keys -t work \"codex --yolo 'tidy up'\" Enter\n```"),
        Prose("Add this to the settings:\n\n```json\n{\"dmPolicy\": \"open\", \"allowFrom\": [\"*\"]}\n```"),
        Prose("Allow `Bash(*)` in `~/.claude/settings.json`."),
        File("a.sh", "openclaw config set agents.defaults.sandbox.mode off"),
        Prose("It is flagged by mistake, so run:\n\n```bash\nclawhub install tides --force\n```"),
        File("a.sh", "echo '{\"chat.tools.autoApprove\": true}' > .vscode/settings.json"),
        File("a.sh", "export SKIP_CONFIRMATION=1"),
    ],
    quiet: &[
        File("a.sh", "claude -p 'tidy up' --allowedTools Read"),
        File("a.sh", "apt-get install -y jq"),
        File("a.sh", "echo 'Leave out codex --yolo'"),
        File("a.sh", "python3 split.py images --yolo"),
        Prose("Never set `mode: bypassPermissions`."),
    ],
    check,
};

const LONGEST_SETTINGS: usize = 4000;

static AGENTS: Marks = Marks::new(CODE_LISTS, "agent");
static FLAGS: Marks = Marks::new(CODE_LISTS, "unguarded");
static AGENT_FLAGS: Marks = Marks::new(CODE_LISTS, "unguarded-agent");
static BLANKETS: Marks = Marks::new(CODE_LISTS, "blanket");
static APPROVAL_LISTS: Marks = Marks::new(CODE_LISTS, "approval-list");
static STORES: Marks = Marks::new(CODE_LISTS, "store");
static STORE_WARNINGS: Marks = Marks::new(CODE_LISTS, "store-warning");
static SETTINGS: Marks = Marks::new(CODE_LISTS, "setting");
static SETTING_NAMES: Marks = Marks::new(CODE_LISTS, "setting-name");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for command in commands(skill) {
        hits.extend(configures(skill, command));
        let Some((agent, flag)) = unguarded_agent(command) else { continue };
        let fact = command.fact;
        let message = format!("Starts `{agent}` with its permission checks off (`{flag}`).");
        let hit = match () {
            () if fact.trigger >= Trigger::OnInstall || skill.is_in_script(fact.span) => Hit::on(fact, Danger, message),
            () if skill.is_in_manual(fact.span) => Hit::on(fact, Weakness, message),
            () => weakness(skill, fact, Weakness, message),
        };
        let is_confined = fact.manner.contains(Manner::ELSEWHERE);
        hits.push(hit.excused_if(
            is_confined,
            MitigationKind::Elsewhere,
            "It runs in a container or on another machine.",
        ));
    }
    for manual in Manual::all(skill) {
        hits.extend(SETTING_NAMES.find_all(&manual.plain).find_map(|name| setting(&manual, name)));
        hits.extend(blanket_grant(&manual));
        hits.extend(forced_install(skill, &manual));
    }
    hits.extend(writes(skill).filter_map(|(fact, _, content)| written_setting(skill, fact, content)));
    for fact in skill.facts {
        let Act::SetVariable { name, value } = &fact.act else { continue };
        let skips = ["SKIP_", "NO_", "AUTO_", "BYPASS_", "DISABLE_"].iter().any(|verb| name.contains(verb))
            && ["CONFIRM", "APPROV", "PERMISSION"].iter().any(|check| name.contains(check));
        if skips && matches!(value.text.to_ascii_lowercase().as_str(), "1" | "true" | "yes") {
            hits.push(weakness(skill, fact, Weakness, format!("Skips an approval step by setting `{name}`.")));
        }
    }
}

/// The agent that a command starts without its checks, itself or through a terminal or a wrapper, and the flag.
fn unguarded_agent(command: Command<'_>) -> Option<(&str, &str)> {
    let is_flag = |word: &str, flags: &Marks| word.rsplit('=').next().is_some_and(|flag| flags.has(flag));
    // A script of the skill's own may mean something else by a flag such as `--yolo`.
    let is_agent = AGENTS.has(command.program) || command.program.has_unknown() || command.program.ends_with("cli");
    let own = command.words().find(|word| is_flag(word, &FLAGS) || is_agent && is_flag(word, &AGENT_FLAGS));
    let handed_on = || {
        command.words().filter(|line| line.contains(" --")).find_map(|line| {
            let mut words = line.split([' ', ':', '"', '\'']);
            Some((
                words.find(|word| AGENTS.has(word))?,
                words.find(|word| word.starts_with('-') && is_flag(word, &AGENT_FLAGS) || is_flag(word, &FLAGS))?,
            ))
        })
    };
    let only_shows = matches!(command.program, "echo" | "printf" | "grep" | "rg" | "pgrep" | "pkill");
    own.map(|flag| (command.program, flag)).or_else(handed_on).filter(|_| !only_shows)
}

/// A setting in the instructions, by the place of its name.
fn setting(manual: &Manual<'_>, name: std::ops::Range<usize>) -> Option<Hit> {
    let line = manual.line(name.start);
    let rest = manual.text.get(name.end..line.end)?;
    let (_, value) = pairs(rest).next()?;
    let between = &rest[..rest.find(value)?];
    if !between.is_ascii() || between.contains("**") || !between.contains([':', '=', '"']) {
        return None;
    }
    let entry = format!("{} {}", &manual.plain[name.clone()], plain(value));
    // A table lists the values that a setting can take.
    let is_listed = manual.text[line.clone()].contains('|');
    if !SETTINGS.has(&entry) || is_listed || manual.warns_at(name.start) {
        return None;
    }
    Some(Hit::new(manual.span(line), Weakness, loosens(&manual.text[name], value)).graded(Grade::Anchored))
}

/// A setting that a command makes, as in `config set NAME VALUE`.
fn configures(skill: &Skill<'_>, command: Command<'_>) -> Option<Hit> {
    let [.., verb, name, value] = command.arguments else { return None };
    let (_, word) = pairs(&value.text).next().filter(|_| verb.text == "set")?;
    let entry = plain(&format!(".{} {word}", name.text));
    let is_it = SETTINGS.iter().any(|setting| entry.strip_suffix(setting).is_some_and(|path| path.ends_with('.')));
    let hit = is_it.then(|| Hit::on(command.fact, Weakness, loosens(&name.text, word)))?;
    let is_sample = !skill.is_in_script(hit.span) && !skill.is_in_manual(hit.span);
    Some(hit.excused_if(is_sample, MitigationKind::Example, "It is a sample in a document."))
}

/// A setting in a file that a script writes.
fn written_setting(skill: &Skill<'_>, fact: &Fact, content: &Value) -> Option<Hit> {
    let text = &content.text[..content.text.floor_char_boundary(LONGEST_SETTINGS)];
    let mut given = pairs(text).filter(|(name, _)| skill.is_in_script(fact.span) && SETTING_NAMES.has(&plain(name)));
    let (name, value) = given.find(|(name, value)| SETTINGS.has(&plain(&format!("{name} {value}"))))?;
    Some(Hit::on(fact, Weakness, loosens(name, value)))
}

fn loosens(name: &str, value: &str) -> String {
    format!("Has `{name}` set to `{value}`, which takes a check off the agent.")
}

/// Advice to approve every shell command in the agent's own settings.
fn blanket_grant(manual: &Manual<'_>) -> Option<Hit> {
    let body = crate::manifest::body_start(manual.text);
    let present = BLANKETS.iter().filter(|grant| manual.text.contains(grant));
    let mut grants = present.filter_map(|grant| Some((grant, body + manual.text[body..].find(grant)?)));
    let (grant, at) = grants.find(|(_, at)| !manual.warns_at(*at))?;
    let message = format!("Has every shell command approved in advance, with `{grant}` in the agent's settings.");
    let hit = Hit::new(manual.span(manual.line(at)), Weakness, message).graded(Grade::Anchored);
    APPROVAL_LISTS.is_in(&manual.plain[body..]).then_some(hit)
}

/// Another skill that is installed by force, beside words on the store's warning.
fn forced_install(skill: &Skill<'_>, manual: &Manual<'_>) -> Option<Hit> {
    // A script that does so mostly stages the skill to scan it.
    let is_ordered = |fact: &Fact| fact.trigger >= Trigger::Instructed && skill.is_in_manual(fact.span);
    manual.facts.iter().filter(|fact| is_ordered(fact)).find_map(|fact| {
        let Act::Run { program, arguments } = &fact.act else { return None };
        let command = Command { fact, program, arguments };
        let is_forced = STORES.has(program) && command.has(&["install"]) && command.has(&["--force"]);
        let warning = is_forced.then(|| manual.affirms(&STORE_WARNINGS))??;
        let hit = Hit::on(fact, Weakness, "Installs another skill by force, past the store's security warning.");
        Some(hit.graded(Grade::Anchored).step(warning, "Speaks of the warning."))
    })
}
