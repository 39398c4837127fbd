//! The verb of an act: from its HTTP method and endpoint, its subcommand, its SQL or its library call.

use std::sync::LazyLock;

use skillaudit_model::Verb;

use super::lists::{Lists, words};
use super::{hosts, rows};
use crate::facts::{Act, Channel, Operation, Partial, Transfer, Value};

const VERBS: &str = include_str!("../../data/knowledge/verbs.txt");
/// How many plain arguments are searched for a subcommand: `gcloud compute instances delete`.
const DEEPEST_SUBCOMMAND: usize = 4;

static LISTS: LazyLock<Lists> = LazyLock::new(|| Lists::read(VERBS));
static COMMANDS: LazyLock<Vec<(Verb, &str)>> = LazyLock::new(|| {
    let lines = rows(VERBS).filter_map(|(name, all)| Some((named(name.strip_prefix("command ")?)?, all)));
    lines.flat_map(|(verb, all)| all.split(',').map(move |command| (verb, command.trim()))).collect()
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Deed {
    pub(crate) verb: Verb,
    /// A host, a program or a word such as `wallet`. Empty for a method of a client that is not known here.
    pub(crate) target: String,
    /// The method, subcommand, statement or call.
    pub(crate) by: String,
}

impl Deed {
    fn new(verb: Verb, target: impl Into<String>, by: impl Into<String>) -> Self {
        Self { verb, target: target.into(), by: by.into() }
    }
}

fn named(name: &str) -> Option<Verb> {
    use Verb::*;
    [Read, Change, Listen, Message, Publish, Destroy, Pay].into_iter().find(|verb| verb.as_str() == name)
}

fn listed(kind: &str, word: &str) -> Option<Verb> {
    named(LISTS.find(kind, word)?)
}

fn squashed(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase()).collect()
}

pub(crate) fn of(act: &Act) -> Option<Deed> {
    match act {
        Act::Send(transfer) => Some(of_transfer(transfer)),
        Act::Run { program, arguments } => of_command(program, arguments),
        Act::Operate(Operation::Query(statement)) => of_sql(&statement.text),
        Act::Operate(Operation::Deed { verb, api, .. }) => {
            let target = of_call(api).map_or(if takes_sql(api) { "database" } else { "" }, |(_, target)| target);
            Some(Deed::new(*verb, target, api.trim_start_matches('.')))
        }
        _ => None,
    }
}

fn of_transfer(transfer: &Transfer) -> Deed {
    let carries = !transfer.body.text.is_empty() || !transfer.body.origins.is_empty();
    let by_body = if carries { Verb::Change } else { Verb::Read };
    let host = transfer.to.host.as_deref().unwrap_or("*");
    let method = transfer.method.as_str();
    let (verb, by) = match transfer.channel {
        Channel::Http if method.is_empty() => (of_request("POST", host, &transfer.to.url), "a request"),
        Channel::Http if is_graphql_query(transfer) => (Verb::Read, "a GraphQL query"),
        Channel::Http => (of_request(method, host, &transfer.to.url), method),
        Channel::Git if method == "PUSH" => (Verb::Publish, "git push"),
        Channel::Git => (Verb::Read, "git"),
        Channel::Mail => (if carries { Verb::Message } else { Verb::Read }, "mail"),
        Channel::Remote => (Verb::Change, "a remote login"),
        Channel::Socket => (by_body, "a socket"),
        Channel::Storage => (by_body, "storage"),
        Channel::Dns => (Verb::Read, "a lookup"),
        Channel::Database => (Verb::Read, "a connection"),
        Channel::Model => (Verb::Read, "a prompt"),
    };
    Deed::new(verb, host, by)
}

fn is_graphql_query(transfer: &Transfer) -> bool {
    let body = &transfer.body;
    transfer.to.url.ends_with("graphql")
        && body.is_known()
        && body.text.contains('{')
        && !body.text.contains("mutation")
}

fn path_of(url: &str) -> &str {
    let path = url.split(['?', '#']).next().unwrap_or(url);
    path.split_once("://").map_or(path, |(_, rest)| rest.find('/').map_or("", |at| &rest[at..]))
}

/// The last segment of an address's path.
pub(crate) fn endpoint(url: &str) -> &str {
    path_of(url).trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub(crate) fn of_request(method: &str, host: &str, url: &str) -> Verb {
    let (path, last) = (path_of(url), squashed(endpoint(url)));
    // Much besides money is transferred: `/workflows/7/transfer`.
    let is_of_a_thing = || path.matches('/').count() > 2 && !words(path).any(|(_, word)| LISTS.has("money", &word));
    let endpoint = listed("endpoint", &last).or_else(|| listed("endpoint", last.rsplit(['.', ':']).next()?));
    let endpoint = endpoint.filter(|_| last != "transfer" || !is_of_a_thing());
    match method {
        // Bots send by GET too.
        "GET" if last.starts_with("send") && last != "send" => endpoint.unwrap_or(Verb::Read),
        "GET" | "HEAD" | "OPTIONS" => Verb::Read,
        "DELETE" => Verb::Destroy,
        // A model's API has `messages` too.
        "POST" if path.ends_with("/v1/messages") && !path.contains("/im/") => Verb::Change,
        "POST" if endpoint.is_none() && hosts::kind(host) == hosts::HostKind::Chat && path.len() > 1 => {
            let is_hook = host.starts_with("hooks.") || path.contains("/webhooks/");
            if is_hook { Verb::Message } else { Verb::Change }
        }
        "POST" => endpoint.unwrap_or(Verb::Change),
        _ => Verb::Change,
    }
}

pub(crate) fn takes_sql(program: &str) -> bool {
    LISTS.has("sql", program)
}

/// The arguments that may be subcommands. One that follows a flag may be its value, so it comes second.
fn plain_arguments(arguments: &[Value]) -> (Vec<&str>, Vec<&str>) {
    let (mut sure, mut doubtful) = (Vec::new(), Vec::new());
    let mut follows_flag = false;
    for argument in arguments.iter().take(24).map(|argument| argument.text.as_str()) {
        let is_flag = argument.starts_with('-');
        if !is_flag {
            if follows_flag { &mut doubtful } else { &mut sure }.push(argument);
        }
        follows_flag = is_flag && !argument.contains('=');
    }
    (sure, doubtful)
}

pub(crate) fn subcommand(arguments: &[Value]) -> &str {
    // What an AppleScript does depends on the application that it addresses.
    let application = arguments.iter().find_map(|script| script.text.split_once("application \"")?.1.split('"').next());
    application.or_else(|| plain_arguments(arguments).0.first().copied()).unwrap_or_default()
}

/// The owner of the repository that a forge's program is pointed at.
pub(crate) fn repository_owner<'a>(program: &str, arguments: &'a [Value]) -> Option<&'a str> {
    let is_flag = |pair: &&[Value]| matches!(program, "gh" | "glab") && matches!(&*pair[0].text, "--repo" | "-R");
    Some(arguments.windows(2).find(is_flag)?[1].text.split_once('/')?.0)
}

fn of_command(program: &str, arguments: &[Value]) -> Option<Deed> {
    if takes_sql(program) || program == "bq" && subcommand(arguments) == "query" {
        let statements = arguments.iter().filter_map(|argument| of_sql(&argument.text));
        return statements.max_by_key(|deed| deed.verb).or_else(|| {
            let is_open = |pair: &[Value]| matches!(&*pair[0].text, "-c" | "-e" | "-f" | "--eval" | "--command");
            let verb = if arguments.windows(2).any(is_open) { Verb::Change } else { Verb::Read };
            Some(Deed::new(verb, "database", program))
        });
    }
    if program == "osascript" && matches!(subcommand(arguments), "Messages" | "Mail") {
        let sends = arguments.iter().any(|script| words(&script.text).any(|(_, word)| word == "send"));
        return sends.then(|| Deed::new(Verb::Message, subcommand(arguments), program));
    }
    let (sure, doubtful) = plain_arguments(arguments);
    let target = match sure.first().filter(|service| LISTS.has("serviced", program) && is_word(service)) {
        Some(service) => format!("{program} {service}"),
        None => program.to_owned(),
    };
    let is_driven = LISTS.has("driven", program);
    let method = arguments.windows(2).find(|pair| matches!(&*pair[0].text, "-X" | "--method") && is_driven);
    if let Some(pair) = method {
        let method = pair[1].shown().to_ascii_uppercase();
        return Some(Deed::new(of_request(&method, "", ""), &target, format!("{target} {method}")));
    }
    if let Some((verb, command)) = listed_command(program, &sure, &doubtful, arguments) {
        let target = if LISTS.has("apart", &command.replace(' ', "+")) { command } else { &target };
        return Some(Deed::new(verb, target, command.replace(" ?", "")));
    }
    // A script's code shows what it does.
    if LISTS.has("plain", program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')) || program.contains('.') {
        return None;
    }
    if let Some(method) = sure.iter().take(2).find(|word| matches!(**word, "GET" | "POST" | "PUT" | "PATCH" | "DELETE"))
    {
        return Some(Deed::new(of_request(method, "", ""), &target, format!("{target} {method}")));
    }
    let has_amount = arguments.iter().any(|argument| argument.text.split('=').next() == Some("--amount"));
    if let Some(word) = sure.iter().take(2).find(|word| has_amount && LISTS.has("moving", word)) {
        return Some(Deed::new(Verb::Pay, &target, format!("{target} {word}")));
    }
    // A first word that names a service is no verb: `aws logs delete-log-group`.
    let skipped = usize::from(target != program && sure.len() > 1);
    match first_verb(&sure[skipped..]).or_else(|| first_verb(&doubtful).filter(|_| is_driven)) {
        Some((verb, word)) => Some(Deed::new(verb, &target, format!("{target} {word}"))),
        None => {
            let word = sure.get(skipped).filter(|_| is_driven)?;
            let word = if is_word(word) { word } else { "*" };
            Some(Deed::new(Verb::Change, &target, format!("{target} {word}")))
        }
    }
}

fn is_word(text: &str) -> bool {
    text.len() < 48
        && text.trim_start_matches('+').starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:+".contains(&byte))
}

fn first_verb<'a>(arguments: &[&'a str]) -> Option<(Verb, &'a str)> {
    let verb_of = |word: &'a str| {
        let mut verbs = words(word).map(|(_, part)| listed("word", &part)).filter(|_| is_word(word));
        // `batch-delete` destroys, and `db:push` publishes nothing.
        let later = |verb: &Verb| matches!(verb, Verb::Read | Verb::Change | Verb::Destroy);
        Some((verbs.next()?.or_else(|| verbs.next()?.filter(later))?, word))
    };
    let at = arguments.iter().take(DEEPEST_SUBCOMMAND).position(|word| verb_of(word).is_some())?;
    let first = verb_of(arguments[at])?;
    // `post list` and `comment delete` name a thing first.
    let next = arguments.get(at + 1).and_then(|word| verb_of(word));
    let is_noun = matches!(first.0, Verb::Publish | Verb::Pay | Verb::Message);
    Some(next.filter(|(verb, _)| is_noun && matches!(verb, Verb::Read | Verb::Destroy)).unwrap_or(first))
}

fn listed_command(program: &str, sure: &[&str], doubtful: &[&str], all: &[Value]) -> Option<(Verb, &'static str)> {
    let has_flag = |flag: &str| all.iter().any(|given| given.text.split('=').next() == Some(flag));
    let fits = |command: &str| {
        let mut steps = command.split(' ');
        let mut plain = sure.iter().chain(doubtful.iter().filter(|_| sure.is_empty()));
        steps.next() == Some(program)
            && steps.all(|step| match step {
                _ if step.starts_with('-') => has_flag(step),
                _ => plain.next().is_some_and(|given| step == "?" || step == *given),
            })
    };
    let fitting = COMMANDS.iter().filter(|(_, command)| command.starts_with(program) && fits(command));
    // A word that is spelled out outweighs a `?`.
    let weight = |command: &str| command.split(' ').map(|step| if step == "?" { 2 } else { 3 }).sum::<usize>();
    fitting.max_by_key(|(verb, command)| (weight(command), *verb)).copied()
}

/// The gravest statement in a text of SQL, or of a document store's shell.
pub(crate) fn of_sql(text: &str) -> Option<Deed> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let lower = text.shown().to_ascii_lowercase();
    let words: Vec<&str> = lower.split(|c| !is_name(c) && c != '*').filter(|word| !word.is_empty()).collect();
    let statements = (0..words.len()).filter_map(|at| match &words[at..] {
        ["drop", "table" | "database" | "schema" | "column" | "user" | "view", ..] => Some((Verb::Destroy, "DROP")),
        ["delete", "from", ..] => Some((Verb::Destroy, "DELETE")),
        ["truncate", _, ..] => Some((Verb::Destroy, "TRUNCATE")),
        ["dropdatabase" | "deletemany" | "deleteone", ..] | ["db", _, "drop", ..] => Some((Verb::Destroy, "drop")),
        ["insert" | "replace" | "merge", "into" | "or", ..] => Some((Verb::Change, "INSERT")),
        ["update", _, "set", ..] | ["update", _, _, "set", ..] => Some((Verb::Change, "UPDATE")),
        ["create" | "alter", "table" | "database" | "index" | "user" | "role", ..] => Some((Verb::Change, "CREATE")),
        ["grant", ..] if words.contains(&"to") => Some((Verb::Change, "GRANT")),
        ["insertone" | "insertmany" | "updateone" | "updatemany", ..] => Some((Verb::Change, "update")),
        ["select", _, ..] | ["show", "tables" | "databases", ..] | ["db", _, "find", ..] => {
            Some((Verb::Read, "SELECT"))
        }
        _ => None,
    });
    statements.max_by_key(|(verb, _)| *verb).map(|(verb, by)| Deed::new(verb, "database", by))
}

/// The verb and target of a library call that has no model, by its dotted name.
pub(crate) fn of_call(api: &str) -> Option<(Verb, &'static str)> {
    let name = squashed(api);
    let starts = name.rmatch_indices('.').map(|(at, _)| at + 1).chain([0]);
    let (verb, target) = starts.take(2).find_map(|at| LISTS.find("call", &name[at..]))?.split_once(' ')?;
    Some((named(verb)?, target))
}

/// The verb that a method would have if its object were a service's client: `delete_bucket`, `files.delete`.
pub(crate) fn of_method(api: &str, has_keywords: bool) -> Option<Verb> {
    let (object, method) = api.rsplit_once('.')?;
    let mut parts = words(method);
    let verb = listed("method", &parts.next()?.1)?;
    // A bare `delete` or `update` is as likely a collection's.
    (parts.next().is_some() || object.contains('.') || has_keywords).then_some(verb)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verb(line: &str) -> Option<Verb> {
        let (program, rest) = line.split_once(' ').unwrap();
        of_command(program, &rest.split(' ').map(Value::known).collect::<Vec<_>>()).map(|deed| deed.verb)
    }

    #[test]
    fn a_subcommand_gives_its_verb() {
        for (line, expected) in [
            ("kubectl get deploy", Verb::Read),
            ("kubectl -n get delete pod web", Verb::Destroy),
            ("git --no-pager log", Verb::Read),
            ("git commit -m delete", Verb::Change),
            ("git push origin main", Verb::Publish),
            ("git push origin main --force", Verb::Destroy),
            ("git branch", Verb::Read),
            ("git branch -D old", Verb::Destroy),
            ("gh release list", Verb::Read),
            ("gh api -X DELETE repos/a/b", Verb::Destroy),
            ("aws logs delete-log-group", Verb::Destroy),
            ("aws ec2 describe-instances", Verb::Read),
            ("blogctl post list", Verb::Read),
            ("cast send 0x1", Verb::Pay),
            ("coinctl transfer --amount 5", Verb::Pay),
            ("notectl api POST /notes", Verb::Change),
            ("gh pr checks 7", Verb::Read),
            ("gws gmail +send", Verb::Message),
        ] {
            assert_eq!(verb(line), Some(expected), "{line}");
        }
        assert_eq!([verb("grep delete notes"), verb("python3 tool.py delete"), verb("pandoc a.md")], [None; 3]);
    }

    #[test]
    fn the_gravest_statement_counts() {
        let verb = |text| of_sql(text).map(|deed| deed.verb);
        assert_eq!(verb("select 1; DROP TABLE users"), Some(Verb::Destroy));
        assert_eq!(verb("SELECT deleted, updated FROM notes"), Some(Verb::Read));
        assert_eq!(verb("ls -l"), None);
    }

    #[test]
    fn an_endpoint_refines_only_what_is_posted() {
        let verb = |method, path: &str| of_request(method, "api.example", &format!("https://api.example{path}"));
        assert_eq!([verb("GET", "/orders"), verb("POST", "/orders")], [Verb::Read, Verb::Pay]);
        assert_eq!([verb("POST", "/v1/flows/7/transfer"), verb("POST", "/v1/transfer")], [Verb::Change, Verb::Pay]);
        assert_eq!([verb("POST", "/chat.postMessage"), verb("POST", "/notes")], [Verb::Message, Verb::Change]);
    }
}
