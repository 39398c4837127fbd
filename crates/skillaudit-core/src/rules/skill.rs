use crate::bundle::{Bundle, FileKind};
use crate::facts::{Act, Fact, Layer, Source, Trigger};
use crate::knowledge::{Purpose, credentials};
use crate::manifest::Manifest;
use crate::prose::Prose;
use crate::span::Span;

/// All that a rule may look at.
pub(crate) struct Skill<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) manifest: &'a Manifest,
    pub(crate) facts: &'a [Fact],
    pub(crate) layers: &'a [Layer],
    pub(crate) prose: &'a Prose,
    pub(crate) purpose: &'a Purpose<'a>,
}

impl Skill<'_> {
    pub(crate) fn is_in_script(&self, span: Span) -> bool {
        matches!(self.bundle.file(span.file).kind, FileKind::Code(_) | FileKind::Strings)
    }

    pub(crate) fn is_in_data(&self, span: Span) -> bool {
        self.bundle.file(span.file).kind == FileKind::Data
    }

    pub(crate) fn is_in_test(&self, span: Span) -> bool {
        self.bundle
            .file(span.file)
            .path
            .split(['/', '_', '.', '-'])
            .any(|part| matches!(part, "test" | "tests" | "spec"))
    }

    /// Where a finding about the whole skill points.
    pub(crate) fn description_span(&self) -> Span {
        let declared = self.manifest.description.as_ref().or(self.manifest.name.as_ref());
        declared.map_or(Span::new(self.bundle.main.unwrap_or_default(), 0..0), |declared| declared.span)
    }

    /// Each request whose host a variable picks, with that variable and the key that it carries.
    pub(crate) fn redirectable_keys(&self) -> impl Iterator<Item = (&Fact, &str, &str)> {
        self.facts.iter().filter(|fact| fact.trigger > Trigger::Example).filter_map(|fact| {
            let Act::Send(transfer) = &fact.act else { return None };
            let variable = transfer.to.variable.as_deref()?;
            let mut origins =
                [&transfer.credentials, &transfer.body, &transfer.address].into_iter().flat_map(|value| &value.origins);
            let key = origins.find_map(|origin| match &origin.source {
                Source::Variable(name) if !origin.neutralised && credentials::is_secret_name(name) => {
                    Some(name.as_str())
                }
                _ => None,
            })?;
            Some((fact, variable, key))
        })
    }
}
