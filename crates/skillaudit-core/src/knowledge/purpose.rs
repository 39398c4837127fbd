//! Which skill of a bundle speaks for a place, and which hosts its words account for.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Statement;
use super::hosts::{self, HostKind};
use crate::Options;
use crate::bundle::{Bundle, FileKind};
use crate::facts::Destination;
use crate::manifest::{Document, Manifest};
use crate::span::Span;

/// Searching the text for more hosts than this would no longer be in step with its size.
const MOST_HOSTS_WEIGHED: usize = 2000;
const LONGEST_DESCRIPTION: usize = 2000;
/// A host that only a document uses must be named this often to be the skill's own, since the use itself names it.
const MENTIONS_OF_OWN_HOST: usize = 4;

/// How a destination stands to the skill that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// Local, or trusted in the user's settings.
    Trusted,
    /// Written in a document for the reader to replace. In a script, such a host is contacted like any other.
    Placeholder,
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

#[derive(Clone, Copy, Default)]
struct Mentions {
    as_subject: Option<Span>,
    first: Option<Span>,
    count: usize,
}

pub(crate) struct Purpose<'a> {
    bundle: &'a Bundle,
    options: &'a Options,
    /// The bundle's own statement, then those of the skills inside it.
    statements: Vec<Statement<'a>>,
    /// For each file, its nearest skill's statement.
    speakers: Vec<usize>,
    folders: FxHashMap<&'a str, usize>,
    mentions: RefCell<FxHashMap<(usize, String), Mentions>>,
}

impl<'a> Purpose<'a> {
    pub(crate) fn new(bundle: &'a Bundle, manifest: &Manifest, options: &'a Options) -> Self {
        let documents: FxHashMap<_, &Document> = manifest.documents.iter().map(|it| (it.file, it)).collect();
        let opening = |text: &'a str| {
            // Commands say what it does, not what it is for.
            text[..text.floor_char_boundary(300)].split(['`', '~']).next().unwrap_or_default()
        };
        let joined = |name: &str, description: &str| {
            format!("{name} {} ", &description[..description.floor_char_boundary(LONGEST_DESCRIPTION)])
        };
        let main = bundle.main.map_or("", |main| bundle.file(main).text.as_str());
        let mut whole = joined(
            manifest.name.as_ref().map_or(&bundle.folder, |name| &name.text),
            manifest.description.as_ref().map_or(opening(main), |description| &description.text),
        );
        let mut statements = Vec::new();
        for (id, file) in bundle.iter() {
            let Some((folder, name)) = file.path.rsplit_once('/') else { continue };
            if !name.eq_ignore_ascii_case("skill.md") {
                continue;
            }
            let field = |key| documents.get(&id).and_then(|document| document.root.get(key));
            let stated = joined(
                field("name").map_or(folder.rsplit('/').next().unwrap_or(folder), |name| name.text()),
                field("description").map_or(opening(&file.text), |description| description.text()),
            );
            let span = field("description").map_or(Span::new(id, 0..0), |description| description.span);
            statements.push(Statement::new(bundle, &file.path[..=folder.len()], span, &stated));
            // What a plugin ships beside its skills serves them.
            if bundle.main.is_none() && whole.len() < 4 * LONGEST_DESCRIPTION {
                whole.push_str(&stated);
            }
        }
        let declared = manifest.description.as_ref().or(manifest.name.as_ref());
        let span = declared.map_or(Span::new(bundle.main.unwrap_or_default(), 0..0), |declared| declared.span);
        statements.insert(0, Statement::new(bundle, "", span, &whole));
        let folders: FxHashMap<&str, usize> = statements.iter().map(|it| it.folder).zip(0..).collect();
        let speaker = |path: &str| path.rmatch_indices('/').find_map(|(at, _)| folders.get(&path[..=at]).copied());
        let speakers = bundle.files.iter().map(|file| speaker(&file.path).unwrap_or(0)).collect();
        Self { bundle, options, statements, speakers, folders, mentions: RefCell::default() }
    }

    fn speaker(&self, span: Span) -> usize {
        self.speakers.get(span.file.0 as usize).copied().unwrap_or(0)
    }

    /// What the skill that holds this place says of itself, whatever plugin or repository is around it.
    pub(crate) fn at(&self, span: Span) -> &Statement<'a> {
        &self.statements[self.speaker(span)]
    }

    /// The folder of the outermost skill that holds this place: empty, or ending in `/`.
    pub(crate) fn outermost_folder(&self, span: Span) -> &str {
        let inner = self.at(span).folder;
        let mut around = inner.match_indices('/').map(|(at, _)| &inner[..=at]);
        around.find(|folder| self.bundle.main.is_none() && self.folders.contains_key(folder)).unwrap_or_default()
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
            _ if !self.is_script(span) && hosts::is_placeholder(host) => Standing::Placeholder,
            HostKind::BareAddress | HostKind::Drop | HostKind::Shortener
                if !self.at(span).states(hosts::domain(host)) =>
            {
                Standing::Shady
            }
            HostKind::Chat if has_fixed_secret && self.mentions(host, span).as_subject.is_none() => Standing::Shady,
            HostKind::Vendor | HostKind::Forge | HostKind::Chat if !is_tenant => Standing::Vendor,
            HostKind::Vendor if host.contains('@') => Standing::Foreign,
            _ if self.claim(host, span).is_some() => Standing::Own,
            _ => Standing::Foreign,
        }
    }

    /// Where the skill names a destination as its own service, if it does.
    pub(crate) fn claim_on(&self, to: &Destination, span: Span) -> Option<Span> {
        let host = to.host.as_deref().filter(|_| self.standing(to, span) == Standing::Own)?;
        self.claim(host, span)
    }

    fn claim(&self, host: &str, span: Span) -> Option<Span> {
        let mentions = self.mentions(host, span);
        let needed = if self.is_script(span) { 1 } else { MENTIONS_OF_OWN_HOST };
        mentions.as_subject.or(mentions.first.filter(|_| mentions.count >= needed))
    }

    fn is_script(&self, span: Span) -> bool {
        matches!(self.bundle.file(span.file).kind, FileKind::Code(_))
    }

    fn mentions(&self, host: &str, span: Span) -> Mentions {
        let (statement, domain) = (self.at(span), hosts::domain(host));
        let mut known = self.mentions.borrow_mut();
        let key = (self.speaker(span), domain.to_owned());
        if known.len() >= MOST_HOSTS_WEIGHED {
            return known.get(&key).copied().unwrap_or_default();
        }
        *known.entry(key).or_insert_with(|| Mentions {
            as_subject: hosts::owner_label(host).and_then(|label| statement.subject(label)),
            first: statement.disclosure(domain),
            count: statement.places_of(domain).take(MENTIONS_OF_OWN_HOST).count(),
        })
    }
}
