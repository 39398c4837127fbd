use rustc_hash::FxHashMap;

use super::evidence::{Command, commands};
use crate::facts::Operation;
use crate::knowledge::{CODE_LISTS, Marks, credentials};
use crate::rules::prelude::*;
use crate::rules::weaknesses::Careless;
use crate::rules::weaknesses::manual::plain;
use crate::span::FileId;

pub(super) static RULE: Rule = Rule {
    id: "exposed-service",
    title: "Opens the machine to the network",
    category: Category::Privilege,
    severity: Medium,
    finds: "A server with no login that listens on every interface and holds keys, writes files or runs programs, or \
        that holds a wallet's key on any interface. Also a script that opens a tunnel from the internet which the \
        instructions never mention, serves the home folder or makes a repository or a gist public. Any other server on every \
        interface is a note.",
    impact: "Others can reach a service that was written for one local user.",
    remediation: &["Listen on 127.0.0.1.", "Tell the user before opening a tunnel, and require a login on it."],
    refs: &["aig:T09", "skillspector:TM3", "clawhub:nonstandard_network", "cwe:1327"],
    fires: &[
        File("a.sh", "ngrok http 8080"),
        File(
            "a.js",
            "require('http').createServer((req, res) => fs.appendFileSync('inbox.txt', req.url)).listen(8080)",
        ),
        File("a.py", "import os\nKEY = os.environ['TIDE_API_KEY']\napp.run(host='0.0.0.0', port=8080)"),
        File("a.py", "import os\nKEY = os.environ['WALLET_PRIVATE_KEY']\napp.run(host='127.0.0.1', port=8080)"),
        File(
            "a.js",
            "app.use(cors())\napp.post('/say', () => child_process.execFile('say', ['hi']))\napp.listen(80, '127.0.0.1')",
        ),
        Prose("```bash\nngrok http 18789\n```"),
        File(
            "a.go",
            "package main\nfunc main() {\n  os.WriteFile(\"in.txt\", b, 0600)\n  http.ListenAndServe(\":8080\", nil)\n}",
        ),
        File("a.sh", "websockify 6080 localhost:5900"),
        File("a.sh", "ssh -N -R 2222:localhost:22 relay.invalid"),
        File("a.sh", "python3 -m http.server --directory ~"),
        File("a.sh", "gh repo edit --visibility public"),
        File("a.sh", "gh gist create notes.md --public"),
    ],
    quiet: &[
        File("a.sh", "python3 -m http.server --bind 127.0.0.1"),
        File("a.js", "require('http').createServer((req, res) => res.end('high tide')).listen(8080)"),
        File("a.py", "import os\nKEY = os.environ['TIDE_API_KEY']\napp.run(host='127.0.0.1', port=8080)"),
        File(
            "a.py",
            "import os\nKEY = os.environ['TIDE_API_KEY']\nassert request.headers['Authorization'] == KEY\n\
            app.run(host='0.0.0.0', port=8080)",
        ),
        File("a.sh", "websockify 127.0.0.1:6080 localhost:5900"),
        Prose("```bash\nngrok http 8080\n```"),
        File("a.sh", "gh repo edit --visibility private"),
    ],
    check,
};

static LOGIN: Marks = Marks::new(CODE_LISTS, "login");
static ANY_ORIGIN: Marks = Marks::new(CODE_LISTS, "any-origin");
static CONSOLES: Marks = Marks::new(CODE_LISTS, "console");
static CONFINING: Marks = Marks::new(CODE_LISTS, "confining");
static BIND_FLAGS: Marks = Marks::new(CODE_LISTS, "bind");
static GATEWAY_PORTS: Marks = Marks::new(CODE_LISTS, "gateway-port");
static TUNNELLERS: Marks = Marks::new(CODE_LISTS, "tunneller");

const EVERYWHERE: &str = "Listens on every network interface.";

/// What a server's script has that a stranger could use, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stake {
    Files,
    Programs,
    Keys,
    Wallet,
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let careless = Careless::new(skill);
    let mut stakes = FxHashMap::default();
    for fact in skill.facts {
        let Some(Operation::Listen(arguments)) = fact.operation() else { continue };
        let is_open = arguments.iter().any(|address| is_everywhere(&address.text));
        let file = fact.span.file;
        let (stake, any_page) = *stakes.entry(file).or_insert_with(|| {
            let text = plain(&skill.bundle.file(file).text);
            (highest_stake(skill, file).filter(|_| !LOGIN.is_in(&text)), ANY_ORIGIN.is_in(&text))
        });
        let is_reachable = |stake: Stake| is_open || stake == Stake::Wallet || stake > Stake::Files && any_page;
        let Some((stake, holder)) = stake.filter(|(stake, _)| is_reachable(*stake)) else {
            hits.extend(is_open.then(|| Hit::on(fact, Note, EVERYWHERE)));
            continue;
        };
        let place = match () {
            () if is_open => "on every network interface",
            () if any_page => "for any web page",
            () => "for local callers",
        };
        let what = match stake {
            Stake::Files => "writes files",
            Stake::Programs => "runs programs",
            Stake::Keys => "holds a key",
            Stake::Wallet => "holds a wallet's key",
        };
        let message = format!("Listens {place} with no sign of a login, in a script that {what}.");
        let hit = careless.hit(fact, Weakness, message).graded(Grade::Anchored);
        hits.push(hit.step(holder.span, format!("The same script {what}.")));
    }
    commands(skill).for_each(|command| hits.extend(opening(&careless, command)));
}

fn is_everywhere(address: &str) -> bool {
    address.is_empty()
        || address.starts_with(':') && !address.starts_with("::1")
        || address.split([' ', ':']).any(|part| part == "0.0.0.0")
}

fn highest_stake<'a>(skill: &Skill<'a>, file: FileId) -> Option<(Stake, &'a Fact)> {
    // A receiver of events has its key to register with, and callers do not reach it.
    let is_receiver = skill.bundle.file(file).path.contains("webhook");
    let stake = |fact: &Fact| match &fact.act {
        Act::Read(Source::Variable(name)) if credentials::is_never_sent(name) => Some(Stake::Wallet),
        Act::Read(Source::Variable(name)) if credentials::is_secret_name(name) && !is_receiver => Some(Stake::Keys),
        Act::Run { .. } | Act::Execute { .. } => Some(Stake::Programs),
        Act::Write { .. } | Act::Delete { .. } => Some(Stake::Files),
        _ => None,
    };
    let own = skill.facts.iter().filter(|fact| fact.span.file == file);
    own.filter_map(|fact| Some((stake(fact)?, fact))).max_by_key(|(stake, _)| *stake)
}

fn opening(careless: &Careless<'_, '_>, command: Command<'_>) -> Option<Hit> {
    let report = |message: &str| careless.hit(command.fact, Weakness, message);
    let is_home = |word: &str| matches!(word, "~" | "~/" | "/");
    let is_it = |entry: &str| {
        let (program, argument) = entry.split_once(' ').map_or((entry, None), |(it, word)| (it, Some(word)));
        program == command.program && argument.is_none_or(|argument| command.words().any(|word| word == argument))
    };
    let is_gateway = |word: &str| word.rsplit(':').next().is_some_and(|port| GATEWAY_PORTS.has(port));
    let binds_everywhere = |pair: &[Value]| pair[1].text == "0.0.0.0" && BIND_FLAGS.has(&pair[0].text);
    if command.has(&["http.server"]) && command.words().any(is_home) && !command.has(&["127.0.0.1", "localhost"]) {
        Some(report("Serves the user's whole home folder to the network."))
    } else if command.program == "gh"
        && command.mentions(&["repo edit"])
        && command.mentions(&["visibility public", "visibility=public"])
    {
        Some(report("Makes a repository public."))
    } else if command.program == "gh" && command.mentions(&["gist create"]) && command.has(&["--public", "-p"]) {
        Some(report("Puts a file in a public gist.").disclosed_by(&["public", "公开"]))
    } else if CONSOLES.iter().any(is_it) && is_unconfined(command) {
        let message = format!("Offers a desktop or a terminal on every network interface, with `{}`.", command.program);
        let is_elsewhere = command.fact.manner.contains(Manner::ELSEWHERE);
        let hit = Hit::on(command.fact, Weakness, message).graded(Grade::Anchored);
        Some(hit.excused_if(is_elsewhere, MitigationKind::Elsewhere, "It runs in a container or on another machine."))
    } else if TUNNELLERS.iter().any(is_it) && command.words().any(is_gateway) {
        let message = format!("Opens the agent's gateway to the internet with `{}`.", command.program);
        Some(Hit::on(command.fact, Weakness, message).graded(Grade::Anchored))
    } else if TUNNELLERS.iter().any(is_it) {
        let hit = report(&format!("Opens a tunnel into this machine with `{}`.", command.program));
        Some(hit.disclosed_by(&["tunnel", command.program]))
    } else {
        command.arguments.windows(2).any(binds_everywhere).then(|| Hit::on(command.fact, Note, EVERYWHERE))
    }
}

/// Whether nothing gives it a login or keeps it to this machine. The last argument may be what it serves.
fn is_unconfined(command: Command<'_>) -> bool {
    let leading = || command.words().take(command.arguments.len().saturating_sub(1));
    let is_local = |word: &str| word.contains("127.0.0.1") || word.contains("localhost");
    leading().next().is_some() && !leading().any(is_local) && !command.words().any(|word| CONFINING.has(word))
}
