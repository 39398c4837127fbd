//! The hosts and credentials that a well-known SDK or program takes by itself.

use skillaudit_model::{DataClass, Verb};

use super::context::{Medium, Page};
use super::draft::{Draft, Drafts, Section, Target};
use super::tokens::Token;
use crate::facts::{Act, Operation, Value};
use crate::knowledge::clients::{self, Client};
use crate::knowledge::cues::is_program_word;
use crate::knowledge::deeds;
use crate::rules::Skill;
use crate::span::Span;

/// An import of a well-known client.
pub(super) struct Import {
    client: Client,
    span: Span,
    is_live: bool,
}

impl Import {
    pub(super) fn at(page: &Page<'_>, token: &Token<'_>) -> Vec<Self> {
        let after = page.after(token.range.end);
        let starts_statement = || {
            let before = page.before(token.range.start).trim_end();
            before.is_empty() || before.ends_with([';', ':'])
        };
        let modules: Vec<String> = match after.trim_start_matches([' ', '(']).strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split(['"', '\'']).take(1).map(|it| it.trim_start_matches("npm:").into()).collect(),
            None if !starts_statement() || token.text == "require" => return Vec::new(),
            None => match after.split_once(" import ") {
                Some((module, names)) => first_words(names).map(|name| format!("{}.{name}", module.trim())).collect(),
                None if token.text == "import" && !after.contains(" from ") => {
                    first_words(after).map(Into::into).collect()
                }
                None => return Vec::new(),
            },
        };
        let found: Vec<Client> = modules.iter().flat_map(|module| clients::imported(module)).collect();
        if found.is_empty() || !matches!(page.medium(token.range.start), Medium::Script | Medium::Fence) {
            return Vec::new();
        }
        let is_live = !page.is_only_shown(token.range.start);
        found.into_iter().map(|client| Self { client, span: page.span(&token.range), is_live }).collect()
    }
}

/// `a` and `c` of `a as b, c`.
fn first_words(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';']).map(|item| item.split_whitespace().next().unwrap_or_default())
}

pub(super) fn record(skill: &Skill<'_>, imports: &[Import], drafts: &mut Drafts) {
    let mut file_so_far = None;
    let (mut sets_base, mut passes_key) = (false, false);
    for Import { client, span, is_live } in imports {
        if file_so_far.replace(span.file) != Some(span.file) {
            let has = |names: &[&str]| names.iter().any(|name| skill.bundle.file(span.file).text.contains(name));
            sets_base = has(&["base_url=", "baseURL", "azure_endpoint", "api_base"]);
            passes_key = has(&["api_key=", "apiKey"]);
        }
        let replaced = |is_set: bool| is_set && client.is_configurable();
        take(drafts.live_if(*is_live), *client, *span, !replaced(sets_base), !replaced(passes_key));
    }
    for fact in skill.facts {
        match &fact.act {
            Act::Run { program, arguments } => {
                let subcommand = deeds::subcommand(arguments);
                for client in clients::run(program, subcommand) {
                    take(drafts.of(fact.trigger), client, fact.span, !is_program_word("offline", subcommand), true);
                }
            }
            // A method such as `delete_bucket` is taken to be of the client that its file imports.
            Act::Operate(Operation::Deed { verb: Verb::Change | Verb::Destroy, arguments, .. }) => {
                let Some(deed) = deeds::of(&fact.act).filter(|deed| deed.target.is_empty()) else { continue };
                let own = &imports[imports.partition_point(|import| import.span.file < fact.span.file)..];
                let own = own.iter().take_while(|import| import.span.file == fact.span.file).take(16);
                if let Some(name) = own.filter(|it| !it.client.is_configurable()).find_map(|it| it.client.name()) {
                    drafts.of(fact.trigger).act(
                        deed.verb,
                        Target::named(name).of(bucket(arguments)),
                        &deed.by,
                        fact.span,
                    );
                }
            }
            _ => {}
        }
    }
}

fn bucket(arguments: &[(Option<String>, Value)]) -> Option<&str> {
    arguments.iter().find(|(name, _)| name.as_deref() == Some("Bucket")).map(|(_, bucket)| bucket.text.as_str())
}

fn take(draft: &mut Draft, client: Client, span: Span, with_hosts: bool, with_secrets: bool) {
    for host in client.hosts().filter(|_| with_hosts) {
        draft.imply(Section::Contacts, host, span);
    }
    for (name, class) in client.secrets().filter(|_| with_secrets) {
        draft.imply(Section::Secrets, name, span).detail.class.get_or_insert(class);
    }
    if let Some(class) = client.reads() {
        let what = match class {
            DataClass::Mail => "the user's mail",
            DataClass::Messages => "the user's messages",
            _ => "the user's calendar, contacts or files",
        };
        draft.imply(Section::Reads, what, span).detail.class = Some(class);
    }
}
