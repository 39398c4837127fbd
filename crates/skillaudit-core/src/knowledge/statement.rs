//! What one skill says of itself: its name, description and manual.

use std::cell::{OnceCell, RefCell};
use std::sync::LazyLock;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::{Marks, credentials, hosts, rows};
use crate::bundle::Bundle;
use crate::span::{FileId, Span};
use crate::text::Sieve;

const LONGEST_MANUAL: usize = 200_000;
const MOST_MANUAL_FILES: usize = 100;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Topic: u16 {
        const SECURITY = 1;
        const BACKUP = 1 << 1;
        const CREDENTIALS = 1 << 2;
        const MEMORY = 1 << 3;
        const SCHEDULING = 1 << 4;
        const AGENT_SETUP = 1 << 5;
        const CLEANUP = 1 << 6;
        const MESSAGING = 1 << 7;
        const FINANCE = 1 << 8;
        const ADMIN = 1 << 9;
        const EXECUTION = 1 << 10;
        const DEVICE = 1 << 11;
        const MARKETING = 1 << 12;
        const PROMPTING = 1 << 13;
    }
}

pub(crate) struct Statement<'a> {
    bundle: &'a Bundle,
    /// The description's place.
    pub(crate) span: Span,
    /// The name and description, in lower case.
    stated: String,
    topics: OnceCell<Topic>,
    /// Where the skill stands in the bundle: empty, or ending in `/`.
    pub(crate) folder: &'a str,
    manual: OnceCell<Vec<(FileId, String)>>,
    /// By the address of the list of words.
    affirmations: RefCell<FxHashMap<usize, Option<Span>>>,
}

impl<'a> Statement<'a> {
    pub(super) fn new(bundle: &'a Bundle, folder: &'a str, span: Span, stated: &str) -> Self {
        let (topics, manual, affirmations) = Default::default();
        Self { bundle, span, stated: stated.to_lowercase(), topics, folder, manual, affirmations }
    }

    fn topics(&self) -> Topic {
        *self.topics.get_or_init(|| {
            static MARKS: LazyLock<Vec<(Topic, &str)>> = LazyLock::new(|| {
                let rows = rows(include_str!("../../data/knowledge/topics.txt"));
                let topics = rows.filter_map(|(name, marks)| Some((Topic::from_name(name)?, marks)));
                topics.flat_map(|(topic, marks)| marks.trim().split(", ").map(move |mark| (topic, mark))).collect()
            });
            let stated = Sieve::new(self.stated.clone());
            let starts_word = |at: usize| !stated[..at].ends_with(|before: char| before.is_ascii_alphabetic());
            let has = |mark: &str| stated.has(mark) && stated.match_indices(mark).any(|(at, _)| starts_word(at));
            MARKS.iter().filter(|(_, mark)| has(mark)).map(|(topic, _)| *topic).collect()
        })
    }

    pub(crate) fn covers(&self, topic: Topic) -> bool {
        self.topics().intersects(topic)
    }

    /// The first of these topics that it covers, in words.
    pub(crate) fn topic_among(&self, topics: Topic) -> Option<String> {
        (self.topics() & topics).iter_names().next().map(|(name, _)| name.to_lowercase().replace('_', " "))
    }

    /// Whether the name or description has this lower-case text.
    pub(crate) fn states(&self, text: &str) -> bool {
        self.stated.contains(text)
    }

    /// Whether a part of the path is named for the skill or for what it is about.
    pub(crate) fn owns(&self, path: &str) -> bool {
        let is_telling = |part: &&str| {
            hosts::owner_label(part).is_some()
                && !credentials::is_secret_name(part)
                && !matches!(*part, "env" | "json" | "local" | "home")
        };
        path.to_lowercase()
            .split(['/', '.'])
            .filter(is_telling)
            .any(|part| self.states(part) || (part.len() > 4 && self.stated.replace('-', "").contains(part)))
    }

    /// Where the main instructions or a README first have this lower-case text.
    pub(crate) fn disclosure(&self, text: &str) -> Option<Span> {
        self.places_of(text).next().map(|(file, _, at)| Span::new(file, at..at + text.len()))
    }

    /// Each file of the manual that has this text, with its own text and the offset.
    pub(super) fn places_of<'s>(&'s self, wanted: &'s str) -> impl Iterator<Item = (FileId, &'s str, usize)> {
        self.manual().iter().flat_map(move |(file, text)| {
            memmem::find_iter(text.as_bytes(), wanted).map(move |at| (*file, text.as_str(), at))
        })
    }

    /// Where the manual first has one of these words, other than to deny it.
    pub(crate) fn affirmation(&self, words: &'static Marks) -> Option<Span> {
        let search = || self.manual().iter().find_map(|(file, text)| Some(Span::new(*file, words.affirmed_in(text)?)));
        *self.affirmations.borrow_mut().entry(std::ptr::from_ref(words).addr()).or_insert_with(search)
    }

    fn manual(&self) -> &[(FileId, String)] {
        self.manual.get_or_init(|| {
            let is_front = |path: &str| {
                let name = path.rsplit('/').next().unwrap_or(path);
                path.starts_with(self.folder)
                    && ["skill.md", "readme.md"].iter().any(|it| name.eq_ignore_ascii_case(it))
            };
            let is_main = |id| Some(id) == self.bundle.main && self.folder.is_empty();
            let fronts = self.bundle.iter().filter(|(id, file)| is_main(*id) || is_front(&file.path));
            let lowered = |text: &str| text[..text.floor_char_boundary(LONGEST_MANUAL)].to_ascii_lowercase();
            fronts.take(MOST_MANUAL_FILES).map(|(id, file)| (id, lowered(&file.text))).collect()
        })
    }

    /// Where the skill shows that it is about the thing with this name: in the description, or by using it as a word.
    pub(crate) fn subject(&self, label: &str) -> Option<Span> {
        let squash = |text: &str| text.replace(['-', '_', ' ', '.'], "");
        let stated: String =
            self.stated.split(' ').filter(|word| !word.contains("://") && !word.contains('@')).map(squash).collect();
        let bare = ["get", "use", "try"].iter().find_map(|prefix| label.strip_prefix(prefix)).unwrap_or(label);
        let bare = ["api", "hq", "app", "ai", "cli"]
            .iter()
            .find_map(|suffix| bare.strip_suffix(suffix))
            .filter(|rest| rest.len() > 3)
            .unwrap_or(bare);
        if stated.contains(&squash(label)) || (bare.len() > 3 && stated.contains(&squash(bare))) {
            return Some(self.span);
        }
        let mut as_word = self.places_of(label).filter(|&(_, text, at)| {
            let after = &text[at + label.len()..];
            let in_address = text[..at].ends_with(['.', '/', '@'])
                || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
            !in_address && !text[..at].ends_with(char::is_alphabetic) && !after.starts_with(char::is_alphabetic)
        });
        let (file, _, at) = as_word.next()?;
        as_word.next().map(|_| Span::new(file, at..at + label.len()))
    }
}
