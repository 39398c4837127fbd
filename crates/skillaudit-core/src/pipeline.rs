use skillaudit_model::{Audit, Material, Outcome};

use crate::bundle::Bundle;
use crate::facts::Analysis;
use crate::rules::{Hit, Rule, Skill};
use crate::{Options, Source, flow, manifest, rules};

/// An audit with what it was made from.
#[doc(hidden)]
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Inspection {
    pub audit: Audit,
    /// Empty unless `Options::keep_materials` is set.
    pub materials: Vec<Material>,
}

/// Audits one skill in this process.
pub fn audit(source: &Source, options: &Options) -> Audit {
    inspect(source, options, &mut |_| {}).audit
}

/// Like [`audit`], naming each file before working on it so that a supervisor can blame a crash.
#[doc(hidden)]
pub fn inspect(source: &Source, options: &Options, on_file: &mut dyn FnMut(&str)) -> Inspection {
    let audit = match Bundle::load(source, options, on_file) {
        Ok(bundle) => {
            let mut audit = Audit::new(source.label());
            audit.digest = bundle.digest.clone();
            audit.coverage.complete = !bundle.gaps.iter().any(|gap| gap.unread);
            audit.coverage.gaps = bundle.gaps.clone();
            for (rule, hit) in judge(&bundle, options, on_file) {
                let mut finding = skillaudit_model::Finding::default();
                let file = bundle.file(hit.span.file);
                (finding.rule, finding.title) = (rule.id.into(), rule.title.into());
                (finding.severity, finding.confidence) = (hit.severity, hit.confidence);
                (finding.file, finding.message) = (file.path.clone(), hit.message);
                finding.line = file.text[..hit.span.start as usize].matches('\n').count() as u32 + 1;
                finding.end_line = finding.line;
                audit.findings.push(finding);
            }
            conclude(&mut audit);
            audit
        }
        Err(error) => Audit::failed(source.label(), error.to_string()),
    };
    Inspection { audit, materials: Vec::new() }
}

pub(crate) fn judge(bundle: &Bundle, options: &Options, on_file: &mut dyn FnMut(&str)) -> Vec<(&'static Rule, Hit)> {
    let manifest = manifest::read(bundle);
    let mut analysis: Analysis = flow::analyse(bundle, &manifest.snippets, &manifest.entries, options, on_file);
    analysis.facts.extend(manifest.facts.iter().cloned());
    rules::run(&Skill { bundle, manifest: &manifest, facts: &analysis.facts, layers: &analysis.layers, options })
}

/// Sets the outcome, summary and guidance from the findings. Call it after changing them.
pub fn conclude(audit: &mut Audit) {
    if audit.error.is_none() {
        let floor = if audit.coverage.complete { Outcome::Pass } else { Outcome::Review };
        audit.outcome = audit.findings.iter().map(|finding| finding.outcome()).fold(floor, Outcome::max);
    }
}
