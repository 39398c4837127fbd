//! Runs the stages in order: bundle, manifest, documents, code, rules, verdict.

use std::time::{Duration, Instant};

use skillaudit_model::{Audit, Gap, Material};

use crate::bundle::Bundle;
use crate::facts::Layer;
use crate::knowledge::Purpose;
use crate::rules::Skill;
use crate::verdict::{self, Judged, Places};
use crate::{Options, Source, flow, manifest, prose, rules, secrets};

/// Named in place of a file while the work belongs to none.
const WHOLE_SKILL: &str = "";

/// An audit with what it was made from.
#[doc(hidden)]
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Inspection {
    pub audit: Audit,
    /// Empty unless `Options::keep_materials` is set.
    pub materials: Vec<Material>,
    /// How long each stage took.
    pub stages: Vec<(String, Duration)>,
}

/// Audits one skill in this process.
///
/// A hostile file can overflow a parser's stack, so the `skillaudit` command calls this in supervised workers.
pub fn audit(source: &Source, options: &Options) -> Audit {
    let mut audit = inspect(source, options, &mut |_| {}).audit;
    verdict::conclude(&mut audit);
    audit
}

/// Like [`audit`], naming each file before working on it so that a supervisor can blame a crash.
///
/// The summary and guidance are left to [`conclude`](crate::conclude), since the caller's settings change them.
#[doc(hidden)]
pub fn inspect(source: &Source, options: &Options, on_file: &mut dyn FnMut(&str)) -> Inspection {
    let mut clock = Clock::default();
    let bundle = match Bundle::load(source, options, on_file) {
        Ok(bundle) => bundle,
        Err(error) => {
            return Inspection {
                audit: Audit::failed(source.label(), error.to_string()),
                materials: Vec::new(),
                stages: Vec::new(),
            };
        }
    };
    clock.lap("read");
    let mut audit = Audit::new(source.label());
    let mut materials = judge(&bundle, options, on_file, &mut clock, |skill, hits, gaps| {
        let places = Places::new(&bundle);
        audit.digest.clone_from(&bundle.digest);
        audit.coverage.files = bundle.records();
        audit.coverage.gaps = gaps;
        verdict::fill(&mut audit, skill, hits, &places);
        if options.keep_facts {
            audit.facts = verdict::facts(skill, &audit.authority, &places);
        }
        if options.keep_materials { materials(&bundle, skill.layers, &places) } else { Vec::new() }
    });
    audit.coverage.gaps.sort();
    audit.coverage.gaps.dedup();
    audit.coverage.complete = !audit.coverage.gaps.iter().any(|gap| gap.unread);
    verdict::decide(&mut audit);
    if let Some(settings) = bundle.private_settings() {
        secrets::strike(settings, &mut audit, &mut materials);
    }
    clock.lap("verdict");
    Inspection { audit, materials, stages: clock.laps }
}

/// Analyses a bundle, and hands `conclude` the skill with its hits and the gaps in its reading.
pub(crate) fn judge<T>(
    bundle: &Bundle,
    options: &Options,
    on_file: &mut dyn FnMut(&str),
    clock: &mut Clock,
    conclude: impl FnOnce(&Skill<'_>, Vec<Judged>, Vec<Gap>) -> T,
) -> T {
    on_file(WHOLE_SKILL);
    let mut manifest = manifest::read(bundle);
    let purpose = Purpose::new(bundle, &manifest, options);
    clock.lap("manifests");

    let mut reader = prose::Reader::new(bundle, &purpose);
    manifest.passages.iter().for_each(|passage| reader.read_passage(passage));
    for (id, file) in bundle.iter() {
        on_file(&file.path);
        reader.read_file(id);
    }
    on_file(WHOLE_SKILL);
    manifest.add_commands_run_on_load(&mut reader.code.snippets);
    clock.lap("documents");

    let snippets: Vec<_> = manifest.snippets.iter().cloned().chain(std::mem::take(&mut reader.code.snippets)).collect();
    let entries: Vec<_> = manifest.entries.iter().cloned().chain(std::mem::take(&mut reader.code.entries)).collect();
    let mut analysis = flow::analyse(bundle, &snippets, &entries, options, on_file);
    on_file(WHOLE_SKILL);
    clock.lap("code");

    analysis.passages.iter().for_each(|passage| reader.read_passage(passage));
    prose::mark_exhibits(bundle, &mut analysis, |span| reader.is_lesson(span));
    analysis.layers.append(&mut reader.layers);
    analysis.facts.extend(manifest.facts.iter().cloned().chain(prose::facts(&reader.prose)));
    prose::spread_manners(&reader.prose, &mut analysis.facts);
    clock.lap("prose");

    let (facts, layers) = (&analysis.facts, &analysis.layers);
    let skill = Skill {
        bundle,
        manifest: &manifest,
        facts,
        layers,
        tools: &analysis.tools,
        prose: &reader.prose,
        purpose: &purpose,
    };
    let hits = rules::run(&skill).into_iter().filter_map(|(rule, hit)| verdict::judge(&skill, rule, hit)).collect();
    clock.lap("rules");
    conclude(
        &skill,
        hits,
        [&bundle.gaps, &manifest.gaps, &reader.gaps, &analysis.gaps].into_iter().flatten().cloned().collect(),
    )
}

fn materials(bundle: &Bundle, layers: &[Layer], places: &Places<'_>) -> Vec<Material> {
    let material = |file: String, layer, text: &str, bytes: &[u8]| Material {
        file,
        layer,
        text: secrets::mask(text).into_owned(),
        bytes: bytes.to_vec(),
    };
    let files = bundle.iter().map(|(id, file)| material(file.path.clone(), None, &file.text, bundle.shipped_bytes(id)));
    let layers = layers.iter().map(|layer| {
        let place = places.place(layer.span);
        material(place.file, Some((place.line, layer.encoding.clone())), &layer.text, layer.text.as_bytes())
    });
    files.chain(layers).collect()
}

pub(crate) struct Clock {
    last: Instant,
    laps: Vec<(String, Duration)>,
}

impl Default for Clock {
    fn default() -> Self {
        Self { last: Instant::now(), laps: Vec::new() }
    }
}

impl Clock {
    fn lap(&mut self, stage: &str) {
        let now = Instant::now();
        self.laps.push((stage.to_owned(), now - std::mem::replace(&mut self.last, now)));
    }
}
