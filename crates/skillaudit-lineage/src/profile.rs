//! Reads one audited skill into all that lineage and campaigns need of it.

use serde::{Deserialize, Serialize};
use skillaudit_model::{Audit, Material, Outcome, PowerChange};

use crate::filter::Filter;
use crate::indicator::{self, Hosts, Indicator, Kind, Role};
use crate::sample::Sampler;
use crate::sketch::{Outline, SAMPLE_SIZE, Sketch};
use crate::{extract, words};

/// The skill under audit is sampled more widely than a known one, so that padding a copy does not thin out its sample.
const WIDE_SAMPLE_SIZE: usize = 1024;
const MOST_TEXT: usize = 1 << 20;
const LARGEST_DATA: usize = 64 << 10;
const MOST_PAIRS: usize = 8192;
/// Shorter lines, such as `}` and `## Usage`, are the same everywhere.
pub(crate) const LINE_WORDS: usize = 3;

/// Files that a tool wrote or a third party owns, by the start of their names in lower case.
const BORROWED_FILES: [&str; 9] =
    ["license", "licence", "copying", "notice", "code_of_conduct", "_meta.json", "package-lock", "pnpm-lock", "go.sum"];
const BORROWED_FOLDERS: [&str; 7] = ["node_modules", "vendor", "site-packages", ".venv", "venv", ".git", ".clawhub"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub sketch: Sketch,
    pub indicators: Vec<Indicator>,
    /// Only tracing a skill's lineage needs this, and it is many times larger than the rest.
    pub text: Text,
}

/// What a skill's author wrote, and the power that it gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Text {
    pub(crate) outline: Outline,
    pub(crate) pages: Vec<Page>,
    pub(crate) powers: Vec<PowerChange>,
}

/// A file, with secrets masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Page {
    pub(crate) file: String,
    pub(crate) text: String,
    pub(crate) is_manual: bool,
}

impl Profile {
    /// Takes time in step with the materials' size.
    pub fn of(audit: &Audit, materials: &[Material], hosts: &dyn Hosts) -> Self {
        let pages = pages(audit, materials);
        let indicators = extract::indicators(audit, materials, &pages, hosts);
        let powers = powers(audit);
        let [mut manual, mut whole] = [(); 2].map(|()| Sampler::new(WIDE_SAMPLE_SIZE));
        let (mut contents, mut pairs, mut words, mut length) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for page in &pages {
            for line in page.text.lines() {
                words::split(line, &mut words);
                if words.len() < LINE_WORDS {
                    continue;
                }
                length += words.len() as u32;
                contents.push(words::join(&words));
                words::shingles(&words).for_each(|hash| whole.add(hash));
                if page.is_manual {
                    words::shingles(&words).for_each(|hash| manual.add(hash));
                    pairs.extend(words::pairs(&words).take(MOST_PAIRS - pairs.len()));
                }
            }
        }
        let mut held = Vec::new();
        for indicator in indicators.iter().filter(|it| it.label.kind != Kind::Passage) {
            let key = indicator.label.key();
            if is_held(indicator) { held.push(key) } else { contents.push(key as u64) }
        }
        for power in &powers {
            let key = power_key(power);
            if power.section == "secrets" { held.push(key) } else { contents.push(key as u64) }
        }
        held.sort_unstable();
        let outline = Outline { manual: manual.finish(), whole: whole.finish() };
        let (contents, wording) = (Filter::of(contents, 10), Filter::of(pairs, 3));
        let sketch = Sketch { outline: outline.cut(SAMPLE_SIZE), contents, wording, held, length };
        Self { sketch, indicators, text: Text { outline, pages, powers } }
    }

    /// Brings each indicator's `flagged` into line with findings that have changed since.
    pub fn flag(&mut self, audit: &Audit) {
        let flags = extract::flags(audit);
        for Indicator { place, flagged, .. } in &mut self.indicators {
            *flagged = flags.get(&(place.file.as_str(), place.line)).copied().unwrap_or(Outcome::Pass);
        }
    }
}

/// Links to pages are many, and no finding rests on one.
pub(crate) fn is_held(indicator: &Indicator) -> bool {
    indicator.label.kind != Kind::Link
        || indicator.role > Role::Mentioned
        || indicator.standing == crate::Standing::Shady
}

pub(crate) fn power_key(power: &PowerChange) -> i64 {
    // A path within the skill changes with its name.
    let is_path = ["reads", "writes", "deletes", "runs", "unprompted"].contains(&power.section.as_str());
    let value = power.value.rsplit('/').find(|part| is_path && !part.is_empty()).unwrap_or(&power.value);
    indicator::key(&power.section, value)
}

fn powers(audit: &Audit) -> Vec<PowerChange> {
    let sections = audit.authority.sections().into_iter();
    sections
        .flat_map(|(section, powers)| powers.iter().map(move |power| (section, power)))
        .map(|(section, power)| PowerChange {
            section: section.to_owned(),
            value: power.value.clone(),
            places: power.places.iter().take(1).cloned().collect(),
        })
        .collect()
}

/// The manuals first, and then the shortest files, so that no bulk can crowd out the rest.
fn pages(audit: &Audit, materials: &[Material]) -> Vec<Page> {
    let kinds: std::collections::HashMap<_, _> =
        audit.coverage.files.iter().map(|file| (file.path.as_str(), file.kind.as_str())).collect();
    let is_authored = |material: &&Material| match kinds.get(material.file.as_str()).copied() {
        _ if material.layer.is_some() || material.text.is_empty() => false,
        _ if is_manual(&material.file) => true,
        Some("executable" | "bytecode" | "pickle" | "binary" | "image" | "font" | "media") => false,
        Some("data") if material.text.len() > LARGEST_DATA => false,
        _ => !is_borrowed(&material.file),
    };
    let mut files: Vec<&Material> = materials.iter().filter(is_authored).collect();
    files.sort_by_key(|material| (!is_manual(&material.file), material.text.len()));
    let is_lone = files.len() == 1;
    let mut room = MOST_TEXT;
    let page = |material: &Material| {
        let text = &material.text[..material.text.floor_char_boundary(room)];
        room -= text.len();
        let is_manual = is_lone || is_manual(&material.file);
        (!text.is_empty()).then(|| Page { file: material.file.clone(), text: text.to_owned(), is_manual })
    };
    files.into_iter().map_while(page).collect()
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase()
}

fn is_manual(path: &str) -> bool {
    ["skill.md", "skills.md"].contains(&file_name(path).as_str())
}

fn is_borrowed(path: &str) -> bool {
    let name = file_name(path);
    BORROWED_FILES.iter().any(|start| name.starts_with(start))
        || [".lock", ".min.js", ".min.css", ".map"].iter().any(|end| name.ends_with(end))
        || path.split('/').any(|folder| BORROWED_FOLDERS.contains(&folder))
}
