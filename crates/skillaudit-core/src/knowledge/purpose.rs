//! What a skill says it is for, and which hosts that accounts for.

use std::cell::{OnceCell, RefCell};

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::hosts::{self, HostKind};
use super::rows;
use crate::Options;
use crate::bundle::{Bundle, FileKind};
use crate::facts::Destination;
use crate::manifest::Manifest;
use crate::span::Span;

/// Searching the text for more hosts than this would no longer be in step with its size.
const MOST_HOSTS_WEIGHED: usize = 200;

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

/// How a destination stands to the skill that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// Local, or trusted in the user's settings.
    Trusted,
    /// Picked by the user or at run time.
    Chosen,
    /// Run by a well-known service.
    Vendor,
    /// The service that the skill is about.
    Own,
    /// Fixed, and nothing else in the skill accounts for it.
    Foreign,
    /// A bare address, drop box, tunnel or shortener.
    Shady,
}

#[derive(Clone, Copy)]
struct Mentions {
    is_subject: bool,
    in_instructions: usize,
}

pub(crate) struct Purpose<'a> {
    bundle: &'a Bundle,
    options: &'a Options,
    /// The name and description, in lower case.
    stated: String,
    topics: Topic,
    instructions: OnceCell<String>,
    mentions: RefCell<FxHashMap<String, Mentions>>,
}

impl<'a> Purpose<'a> {
    pub(crate) fn new(bundle: &'a Bundle, manifest: &Manifest, options: &'a Options) -> Self {
        let opening = || {
            let text = bundle.main.map_or("", |main| bundle.file(main).text.as_str());
            // Commands say what it does, not what it is for.
            text[..text.floor_char_boundary(300)].split(['`', '~']).next().unwrap_or_default()
        };
        let description = manifest.description.as_ref().map_or_else(opening, |declared| declared.text.as_str());
        let name = manifest.name.as_ref().map_or(&bundle.folder, |declared| &declared.text);
        let stated = format!("{name} {}", &description[..description.floor_char_boundary(2000)]).to_lowercase();
        let starts_word = |at: usize| !stated[..at].ends_with(|before: char| before.is_ascii_alphabetic());
        let topics = rows(include_str!("../../data/knowledge/topics.txt"))
            .filter(|(_, marks)| {
                marks
                    .trim()
                    .split(", ")
                    .any(|mark| stated.contains(mark) && stated.match_indices(mark).any(|(at, _)| starts_word(at)))
            })
            .filter_map(|(name, _)| Topic::from_name(name))
            .collect();
        Self { bundle, options, stated, topics, instructions: OnceCell::new(), mentions: RefCell::default() }
    }

    pub(crate) fn covers(&self, topic: Topic) -> bool {
        self.topics.intersects(topic)
    }

    /// Whether the name or description has this lower-case text.
    pub(crate) fn states(&self, text: &str) -> bool {
        self.stated.contains(text)
    }

    /// Whether a part of the path is named for the skill or for what it is about.
    pub(crate) fn owns(&self, path: &str) -> bool {
        let is_telling = |part: &&str| {
            hosts::owner_label(part).is_some()
                && !super::credentials::is_secret_name(part)
                && !matches!(*part, "env" | "json" | "local" | "home")
        };
        path.to_lowercase()
            .split(['/', '.'])
            .filter(is_telling)
            .any(|part| self.states(part) || (part.len() > 4 && self.stated.replace('-', "").contains(part)))
    }

    /// Whether the main instructions or a README have this lower-case text.
    pub(crate) fn discloses(&self, text: &str) -> bool {
        memmem::find(self.instructions().as_bytes(), text.as_bytes()).is_some()
    }

    fn instructions(&self) -> &str {
        self.instructions.get_or_init(|| {
            let is_front = |path: &str| {
                ["skill.md", "readme.md"]
                    .iter()
                    .any(|name| path.rsplit('/').next().is_some_and(|last| last.eq_ignore_ascii_case(name)))
            };
            let fronts = self.bundle.iter().filter(|(id, file)| Some(*id) == self.bundle.main || is_front(&file.path));
            fronts.map(|(_, file)| file.text[..file.text.floor_char_boundary(200_000)].to_ascii_lowercase()).collect()
        })
    }

    /// The standing of a destination that is used at `span`.
    pub(crate) fn standing(&self, to: &Destination, span: Span) -> Standing {
        let Some(host) = to.host.as_deref() else { return Standing::Chosen };
        if self.options.trusted_hosts.iter().any(|trusted| hosts::is_under(host, trusted)) {
            return Standing::Trusted;
        }
        // Anyone can own a mailbox, bucket or webhook at a well-known service.
        let is_tenant = host.contains('@')
            || (host.contains("s3") && host.ends_with("amazonaws.com"))
            || host.ends_with(".blob.core.windows.net");
        let has_fixed_secret = !to.url.contains([crate::facts::HOLE, '$', '{', '<'])
            && to.url.bytes().filter(u8::is_ascii_digit).count() > 5;
        match hosts::kind(host) {
            HostKind::Local if !host.contains('@') => Standing::Trusted,
            HostKind::Placeholder => Standing::Chosen,
            HostKind::BareAddress | HostKind::Drop | HostKind::Shortener if !self.states(hosts::domain(host)) => {
                Standing::Shady
            }
            HostKind::Chat if has_fixed_secret && !self.mentions(host).is_subject => Standing::Shady,
            HostKind::Vendor | HostKind::Forge | HostKind::Chat if !is_tenant => Standing::Vendor,
            HostKind::Vendor if host.contains('@') => Standing::Foreign,
            _ => {
                let mentions = self.mentions(host);
                let in_script = matches!(self.bundle.file(span.file).kind, FileKind::Code(_));
                if mentions.is_subject || mentions.in_instructions >= if in_script { 1 } else { 4 } {
                    Standing::Own
                } else {
                    Standing::Foreign
                }
            }
        }
    }

    /// Whether the skill is about the thing with this name: it is in the description, or used as a word.
    pub(crate) fn is_about(&self, label: &str) -> bool {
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
            return true;
        }
        let text = self.instructions();
        let as_word = memmem::find_iter(text.as_bytes(), label).filter(|&at| {
            let after = &text[at + label.len()..];
            let in_address = text[..at].ends_with(['.', '/', '@'])
                || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
            !in_address && !text[..at].ends_with(char::is_alphabetic) && !after.starts_with(char::is_alphabetic)
        });
        as_word.take(2).count() == 2
    }

    fn mentions(&self, host: &str) -> Mentions {
        let domain = hosts::domain(host);
        let mut known = self.mentions.borrow_mut();
        if let Some(mentions) = known.get(domain) {
            return *mentions;
        }
        if known.len() >= MOST_HOSTS_WEIGHED {
            return Mentions { is_subject: false, in_instructions: 0 };
        }
        let mentions = Mentions {
            is_subject: hosts::owner_label(host).is_some_and(|label| self.is_about(label)),
            in_instructions: memmem::find_iter(self.instructions().as_bytes(), domain).take(4).count(),
        };
        known.insert(domain.to_owned(), mentions);
        mentions
    }
}
