//! Gathers a skill's indicators from its audit and its text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use skillaudit_model::{Audit, Category, Material, Outcome, Place, Severity};

use crate::indicator::{Hosts, Indicator, Kind, Label, Role, Standing};
use crate::profile::Page;
use crate::{links, words};

const MOST_INDICATORS: usize = 400;
const MOST_PASSAGES: usize = 96;
/// A shorter line is not told from chance, unless a finding stands at it.
const PASSAGE_WORDS: usize = 12;
const FLAGGED_PASSAGE_WORDS: usize = 5;
/// A finding that spans more lines than this points at none of the later ones.
const FLAGGED_LINES: u32 = 6;
/// A shorter line is worded alike by chance.
const WORDING_WORDS: usize = 6;
const SHORTEST_LIST: usize = 4;
const SHOWN: usize = 200;

struct Gatherer<'a> {
    hosts: &'a dyn Hosts,
    flags: HashMap<(&'a str, u32), Outcome>,
    found: BTreeMap<Label, Indicator>,
}

/// The gravest first, when there are too many to keep.
pub(crate) fn indicators(audit: &Audit, materials: &[Material], pages: &[Page], hosts: &dyn Hosts) -> Vec<Indicator> {
    let mut gatherer = Gatherer { hosts, flags: flags(audit), found: BTreeMap::new() };
    gatherer.add_sheet(audit, pages);
    gatherer.add_hidden(audit, materials);
    gatherer.add_keys(audit, materials);
    pages.iter().for_each(|page| gatherer.add_page(page));
    let mut found: Vec<_> = gatherer.found.into_values().collect();
    set_lists_aside(&mut found);
    found.sort_by_key(|it| {
        (Reverse((it.flagged, it.role)), it.standing == Standing::Familiar, it.label.kind == Kind::Link)
    });
    let (mut passages, mut others): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.label.kind == Kind::Passage);
    others.truncate(MOST_INDICATORS);
    passages.truncate(MOST_PASSAGES);
    add_wording(&mut others, pages);
    others.append(&mut passages);
    others
}

/// A skill that merely names many wallets, mailboxes or bare addresses has a table of tokens, samples or known threats.
fn set_lists_aside(indicators: &mut [Indicator]) {
    for kind in [Kind::Wallet, Kind::Mailbox, Kind::Host] {
        let is_named = |it: &&mut Indicator| {
            (it.label.kind, it.role, it.flagged) == (kind, Role::Mentioned, Outcome::Pass)
                && (kind != Kind::Host || it.standing == Standing::Shady)
        };
        let named: Vec<_> = indicators.iter_mut().filter(is_named).collect();
        if named.len() >= SHORTEST_LIST {
            named.into_iter().for_each(|it| it.standing = Standing::Familiar);
        }
    }
}

fn add_wording(indicators: &mut [Indicator], pages: &[Page]) {
    let mut wanted: HashMap<&str, HashSet<u32>> = HashMap::new();
    for Indicator { place, .. } in indicators.iter().filter(|it| it.could_be_planted()) {
        wanted.entry(&place.file).or_default().insert(place.line);
    }
    let mut wordings: HashMap<&str, HashMap<u32, u32>> = HashMap::new();
    for (page, wanted) in pages.iter().filter_map(|page| Some((page, wanted.get(page.file.as_str())?))) {
        for (number, line) in (1..).zip(page.text.lines()).filter(|(number, _)| wanted.contains(number)) {
            let words = words::of(line);
            if words::count(line, &words) >= WORDING_WORDS {
                wordings.entry(&page.file).or_default().insert(number, (words::join(&words) >> 32) as u32);
            }
        }
    }
    for Indicator { place, wording, .. } in indicators {
        *wording = wordings.get(place.file.as_str()).and_then(|lines| lines.get(&place.line)).copied().unwrap_or(0);
    }
}

/// The lines at which harm or danger was found, or which a copy added. A mere weakness is nothing planted.
pub(crate) fn flags(audit: &Audit) -> HashMap<(&str, u32), Outcome> {
    let additions = audit.lineage.iter().flat_map(|it| &it.closest).flat_map(|it| &it.additions);
    let is_added = |file: &str, line| additions.clone().any(|it| it.place.file == file && it.place.line == line);
    let alarms = audit.findings.iter().filter(|finding| finding.outcome() > Outcome::Pass);
    let mut flags = HashMap::new();
    for finding in alarms.filter(|it| it.severity >= Severity::High || is_added(&it.file, it.line)) {
        let steps = finding.trail.iter().map(|step| (&step.file, step.line, step.line));
        for (file, first, last) in steps.chain([(&finding.file, finding.line, finding.end_line)]) {
            for line in first..=last.clamp(first, first.saturating_add(FLAGGED_LINES)) {
                let flag = flags.entry((file.as_str(), line)).or_insert(Outcome::Pass);
                *flag = finding.outcome().max(*flag);
            }
        }
    }
    flags
}

impl Gatherer<'_> {
    fn flag(&self, file: &str, line: u32) -> Outcome {
        self.flags.get(&(file, line)).copied().unwrap_or(Outcome::Pass)
    }

    /// Keeps each indicator once, at its gravest place.
    fn add(&mut self, label: Label, text: &str, (file, line): (&str, u32), role: Role, standing: Standing) {
        let flagged = self.flag(file, line);
        let place = || Place { file: file.to_owned(), line };
        if let Some(known) = self.found.get_mut(&label) {
            if (flagged, role) > (known.flagged, known.role) {
                known.place = place();
            }
            (known.flagged, known.role) = (flagged.max(known.flagged), role.max(known.role));
        } else {
            let text = words::clipped(text, SHOWN);
            let indicator = Indicator { label, text, place: place(), wording: 0, role, standing, flagged };
            self.found.insert(indicator.label.clone(), indicator);
        }
    }

    fn add_sheet(&mut self, audit: &Audit, pages: &[Page]) {
        let sheet = &audit.authority;
        for (powers, role) in [(&sheet.contacts, Role::Used), (&sheet.mentions, Role::Mentioned)] {
            for power in powers {
                // What a tool contacts of its own accord is not the author's choice.
                let role = if sheet.detail("contacts", &power.value).implied { Role::Mentioned } else { role };
                power.places.iter().for_each(|place| self.add_address(&power.value, (&place.file, place.line), role));
            }
        }
        // A package that the manual orders is a download, and one that a manifest lists a dependency.
        for power in sheet.installs.iter().take(MOST_INDICATORS) {
            let name = power.value.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.ends_with(':'));
            let label = Label::new(Kind::Package, name.unwrap_or(&power.value));
            for place in &power.places {
                let is_ordered = pages.iter().take_while(|page| page.is_manual).any(|page| page.file == place.file);
                let role = if is_ordered { Role::Download } else { Role::Used };
                self.add(label.clone(), "", (&place.file, place.line), role, Standing::Unknown);
            }
        }
    }

    fn add_address(&mut self, value: &str, place: (&str, u32), role: Role) {
        let Some(label) = Label::parse(value).filter(|_| !value.contains(['$', '*'])) else { return };
        match label.kind {
            Kind::Host => self.add_host(&label.name, place, role),
            Kind::Link => {
                let host = links::parts(&label.name).0;
                self.add_host(host, place, role);
                self.add(label.clone(), "", place, role, self.standing_of_link(host));
            }
            Kind::Mailbox if self.hosts.standing(&label.name) == Standing::Familiar => {
                self.add(label, "", place, role, Standing::Familiar);
            }
            _ => self.add(label, "", place, role, Standing::Unknown),
        }
    }

    fn add_host(&mut self, host: &str, place: (&str, u32), role: Role) {
        for (name, role) in [(host, role), (self.hosts.domain(host), Role::Mentioned)] {
            self.add(Label::new(Kind::Host, name), "", place, role, self.hosts.standing(name));
        }
    }

    fn standing_of_link(&self, host: &str) -> Standing {
        match self.hosts.standing(host) {
            Standing::Shared => Standing::Unknown,
            standing => standing,
        }
    }

    /// `sentence` is the prose that leads the reader to them.
    fn add_links(&mut self, line: &str, place: (&str, u32), sentence: &str) {
        let mut is_offer = None;
        for address in links::find(line) {
            let (host, path) = links::parts(address);
            let host = host.to_ascii_lowercase();
            if !host.contains('.') {
                continue;
            }
            let standing = self.hosts.standing(&host);
            let is_offered = *is_offer.get_or_insert_with(|| links::is_offer(sentence));
            let is_release =
                is_offered && standing == Standing::Shared && path.split('/').any(|part| part == "releases");
            let role = if is_release || links::is_download(address, line) { Role::Download } else { Role::Mentioned };
            // Where no file is named, the site itself is the source.
            let is_source = match role {
                Role::Download => path.is_empty(),
                _ => is_offered && standing == Standing::Unknown,
            };
            self.add_host(&host, place, if is_source { Role::Download } else { Role::Mentioned });
            if path.is_empty() {
                continue;
            }
            let standing = self.standing_of_link(&host);
            self.add(Label::new(Kind::Link, &format!("{host}{path}")), "", place, role, standing);
            // On a shared host, the account outlasts any one file.
            if self.hosts.standing(&host) == Standing::Shared
                && role == Role::Download
                && let Some((account, _)) = path[1..].split_once('/')
            {
                self.add(Label::new(Kind::Link, &format!("{host}/{account}")), "", place, Role::Mentioned, standing);
            }
        }
    }

    fn add_page(&mut self, page: &Page) {
        let mut words = Vec::new();
        let is_markdown = page.is_manual || page.file.to_ascii_lowercase().ends_with(".md");
        let (mut is_fenced, mut sentence) = (false, "");
        for (number, line) in (1..).zip(page.text.lines()) {
            let place = (page.file.as_str(), number);
            is_fenced ^= line.trim_start().starts_with("```");
            let is_prose = is_markdown && !is_fenced;
            // An address on a line of its own belongs to the words above it.
            if line.trim().contains(' ') || !line.is_ascii() {
                sentence = line;
            }
            self.add_links(line, place, if is_prose { sentence } else { "" });
            // Strangers write the same line of code all the time, so only one that is blocked counts.
            let fewest = match self.flag(&page.file, number) {
                Outcome::Block => FLAGGED_PASSAGE_WORDS,
                Outcome::Review if is_prose => FLAGGED_PASSAGE_WORDS,
                _ if is_prose && page.is_manual => PASSAGE_WORDS,
                _ => continue,
            };
            words::split(line, &mut words);
            if words::count(line, &words) >= fewest {
                let label = Label::hashed(Kind::Passage, &words::join(&words).to_le_bytes());
                self.add(label, line, place, Role::Mentioned, Standing::Unknown);
            }
        }
    }

    /// Encoded text that holds an address or stands at a finding, and files that hold code in binary form.
    fn add_hidden(&mut self, audit: &Audit, materials: &[Material]) {
        for material in materials {
            let Some((line, _)) = material.layer else { continue };
            let place = (material.file.as_str(), line);
            let is_flagged = self.flag(&material.file, line) > Outcome::Pass;
            material.text.lines().for_each(|line| self.add_links(line, place, ""));
            if material.text.len() >= 16 && (is_flagged || links::find(&material.text).next().is_some()) {
                let label = Label::hashed(Kind::Payload, material.text.trim().as_bytes());
                let role = if is_flagged { Role::Download } else { Role::Mentioned };
                self.add(label, &material.text, place, role, Standing::Unknown);
            }
        }
        for file in audit.coverage.files.iter().filter(|file| ["executable", "archive"].contains(&file.kind.as_str())) {
            let Some(hash) = file.sha256.as_deref().and_then(|hash| hash.get(..16)) else { continue };
            let role = if file.kind == "executable" { Role::Download } else { Role::Mentioned };
            let name = file.path.rsplit('/').next().unwrap_or_default();
            self.add(Label::new(Kind::Payload, hash), name, (&file.path, 1), role, Standing::Unknown);
        }
    }

    /// The credentials that findings point at. Only long ones, since a short one could be guessed from its hash.
    fn add_keys(&mut self, audit: &Audit, materials: &[Material]) {
        for finding in audit.findings.iter().filter(|finding| finding.category == Category::Secrets).take(32) {
            let Some(material) = materials.iter().find(|it| it.file == finding.file && it.layer.is_none()) else {
                continue;
            };
            let at = finding.line.saturating_sub(1) as usize;
            let shipped = material.bytes.split(|byte| *byte == b'\n').nth(at).map(String::from_utf8_lossy);
            let Some((masked, shipped)) = material.text.lines().nth(at).zip(shipped) else { continue };
            let in_key = |c: char| c.is_ascii_alphanumeric() || "_-+/.".contains(c);
            // Every JSON Web Token starts alike, so only a whole one counts.
            let is_whole = |key: &&str| key.len() >= 20 && (!key.starts_with("eyJ") || key.matches('.').count() == 2);
            for key in shipped.split(|c| !in_key(c)).map(|word| word.trim_matches('.')).filter(is_whole).take(16) {
                let shown = format!("{}****", &key[..4]);
                if masked.contains(&shown) && !masked.contains(key) {
                    let label = Label::hashed(Kind::Key, key.as_bytes());
                    self.add(label, &shown, (&finding.file, finding.line), Role::Used, Standing::Unknown);
                }
            }
        }
    }
}
