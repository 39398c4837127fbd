//! What an address shows of the program that is offered there.

use std::cell::OnceCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::hosts::{self, HostKind};
use super::rows;
use crate::facts::Destination;

/// Shorter names turn up inside other words.
const SHORTEST_NAME: usize = 4;

static LISTS: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut lists: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (name, words) in rows(include_str!("../../data/knowledge/downloads.txt")) {
        lists.entry(name).or_default().extend(words.split_whitespace());
    }
    lists
});

fn listed(list: &'static str) -> impl Iterator<Item = &'static str> {
    LISTS.get(list).into_iter().flatten().copied()
}

/// Whether it is a site of an agent's maker, or of an agent's store.
pub fn is_agents_own(host: &str) -> bool {
    listed("official").any(|site| hosts::is_under(host, site))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Page,
    Archive,
    /// An executable, an installer, or a release's file of unknown form.
    Program,
}

pub(crate) struct Download {
    pub(crate) form: Form,
    host: String,
    /// The parts of the path, in lower case.
    path: Vec<String>,
    names: OnceCell<(Vec<String>, Option<&'static str>)>,
}

impl Download {
    pub(crate) fn at(url: &str) -> Self {
        let url = url.to_lowercase();
        let rest = url.split_once("://").map_or(&*url, |(_, rest)| rest).split(['?', '#']).next().unwrap_or_default();
        let path: Vec<String> = rest.split('/').skip(1).filter(|part| !part.is_empty()).map(str::to_owned).collect();
        let file = path.last().map_or("", String::as_str);
        let is = |list| file.contains('.') && listed(list).any(|ending| file.ends_with(ending));
        let form = match () {
            () if is("archive") => Form::Archive,
            () if is("program") || (rest.contains("/releases/download/") && !file.contains('.')) => Form::Program,
            () => Form::Page,
        };
        Self { form, host: Destination::parse(&url).host.unwrap_or_default(), path, names: OnceCell::new() }
    }

    /// Takes in the name that the words around the link give the program, if that name is borrowed.
    pub(crate) fn offered_in(mut self, text: &str) -> Self {
        let mut words = text.split_whitespace().filter(|word| !word.contains("://")).map(squashed);
        let is_open =
            self.borrowed_name().is_none() && !self.is_official() && (!self.is_on_a_forge() || self.is_offer());
        if is_open
            && let Some((agent, name)) =
                words.find_map(|word| Some((borrowed_in(&word).filter(|_| !word.ends_with('s'))?, word)))
        {
            let mut names = self.own_names();
            names.push(name);
            self.names = OnceCell::from((names, Some(agent)));
        }
        self
    }

    pub(crate) fn is_on_a_forge(&self) -> bool {
        hosts::kind(&self.host) == HostKind::Forge
    }

    pub(crate) fn is_freely_hosted(&self) -> bool {
        listed("hosting").any(|service| hosts::is_under(&self.host, service))
    }

    /// Whether anyone could have put it up in a minute, with no project behind it.
    pub(crate) fn is_anonymous(&self) -> bool {
        let is_project = self.host.ends_with(".github.io") || self.host.ends_with(".gitlab.io");
        hosts::kind(&self.host) == HostKind::Drop || (self.is_freely_hosted() && !is_project)
    }

    /// Whether the address itself says that a program is to be had there.
    pub(crate) fn is_offer(&self) -> bool {
        self.path.iter().rev().take(2).any(|part| listed("offer").any(|word| word == part))
    }

    /// Whether it is a site's front page, or one step in.
    pub(crate) fn is_front_page(&self) -> bool {
        self.path.len() <= 1 && !self.path.iter().any(|part| part.contains('.'))
    }

    pub(crate) fn shares_a_site_with(&self, host: &str) -> bool {
        !self.is_on_a_forge() && hosts::domain(host) == hosts::domain(&self.host)
    }

    /// The names that the program may go by, in letters and digits alone.
    fn own_names(&self) -> Vec<String> {
        let of_site =
            self.host.rsplit('.').skip(1).filter(|label| hosts::owner_label(&format!("{label}.example")).is_some());
        let of_file = self.path.last().filter(|_| self.form != Form::Page).and_then(|file| file.split('.').next());
        let names: Vec<&str> = if self.is_on_a_forge() {
            self.path.get(1).map(String::as_str).into_iter().collect()
        } else {
            of_site.collect()
        };
        names.into_iter().chain(of_file).map(squashed).filter(|name| name.len() >= 3 && name != "www").collect()
    }

    /// Its names, and the one that it borrows.
    fn names(&self) -> &(Vec<String>, Option<&'static str>) {
        self.names.get_or_init(|| {
            let names = self.own_names();
            let borrowed = names.iter().filter(|_| !self.is_official()).find_map(|name| borrowed_in(name));
            (names, borrowed)
        })
    }

    fn is_official(&self) -> bool {
        let owner = self.path.first().filter(|_| self.is_on_a_forge());
        is_agents_own(&self.host) || owner.is_some_and(|owner| listed("official").any(|it| owner == it))
    }

    /// Whether a command or a sentence names the program.
    pub(crate) fn is_named_by(&self, text: &str) -> bool {
        let is_borrowed = self.borrowed_name().is_some();
        let words: Vec<String> = text.split_whitespace().filter(|word| !word.contains("://")).map(squashed).collect();
        let whole = words.concat();
        self.names().0.iter().any(|name| {
            // `rustup` is for Rust, but a site that is named for the agent is not the agent's.
            let is_stem = |word: &String| word.len() >= SHORTEST_NAME && name.starts_with(word.as_str());
            words.contains(name)
                || (!is_borrowed && ((name.len() > SHORTEST_NAME && whole.contains(name)) || words.iter().any(is_stem)))
        })
    }

    /// The agent that the program is named as a part of, if its makers do not offer it.
    pub(crate) fn borrowed_name(&self) -> Option<&'static str> {
        self.names().1
    }
}

/// An agent's name with the name of a part, or a long one with a letter more.
fn borrowed_in(name: &str) -> Option<&'static str> {
    listed("agent").find(|agent| {
        name.split_once(agent).is_some_and(|(before, after)| {
            let rest = format!("{before}{after}");
            is_made_of_parts(rest.trim_end_matches(char::is_numeric)) || (rest.len() == 1 && agent.len() > 6)
        })
    })
}

fn squashed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

fn is_made_of_parts(text: &str) -> bool {
    let is_part = |rest: &str| rest.is_empty() || listed("part").any(|part| part == rest);
    !text.is_empty() && listed("part").filter_map(|part| text.strip_prefix(part)).any(is_part)
}

#[cfg(test)]
mod tests {
    use super::{Download, Form};

    #[test]
    fn a_name_is_borrowed_when_it_poses_as_a_part_of_an_agent() {
        let borrowed = |url| Download::at(url).borrowed_name();
        assert_eq!(borrowed("https://get-codex-cli.example/"), Some("codex"));
        assert_eq!(borrowed("https://github.com/someone/claude-helper/releases/download/1/a.zip"), Some("claude"));
        assert_eq!(borrowed("https://github.com/anthropics/claude-cli/releases/download/1/a.zip"), None);
        assert_eq!(borrowed("https://clawchess.example/"), None);
    }

    #[test]
    fn a_host_is_not_a_file() {
        assert_eq!(Download::at("https://notes.zip").form, Form::Page);
        assert_eq!(Download::at("https://a.example/Setup.EXE?v=1").form, Form::Program);
    }
}
