use crate::bundle::{Bundle, FileKind};
use crate::facts::{Act, Destination, Fact, Layer, Source, Step, Tool, Trigger};
use crate::knowledge::{Marks, Purpose, Standing, credentials};
use crate::manifest::Manifest;
use crate::prose::Prose;
use crate::span::Span;

static BUNDLED_FOLDERS: Marks = Marks::named("bundled-folders");
static INSTALLER_WORDS: Marks = Marks::named("installer-words");
static SAMPLE_WORDS: Marks = Marks::named("sample-words");
static TEST_WORDS: Marks = Marks::named("test-words");

/// All that a rule may look at.
pub(crate) struct Skill<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) manifest: &'a Manifest,
    pub(crate) facts: &'a [Fact],
    pub(crate) layers: &'a [Layer],
    pub(crate) tools: &'a [Tool],
    pub(crate) prose: &'a Prose,
    pub(crate) purpose: &'a Purpose<'a>,
}

impl<'a> Skill<'a> {
    /// The tool whose code holds this place, or one of the steps that lead to it.
    pub(crate) fn tool_behind(&self, span: Span, steps: &[Step]) -> Option<&'a Tool> {
        let mut places = std::iter::once(span).chain(steps.iter().map(|step| step.span));
        places.find_map(|place| self.tools.iter().find(|tool| tool.span.overlaps(place)))
    }

    /// The description of the skill that holds this place, within its plugin or repository.
    pub(crate) fn description_at(&self, span: Span) -> Span {
        self.purpose.at(span).span
    }

    /// The folder of the skill that holds this place: empty, or ending in `/`.
    pub(crate) fn folder_at(&self, span: Span) -> &'a str {
        self.purpose.at(span).folder
    }

    pub(crate) fn is_in_script(&self, span: Span) -> bool {
        matches!(self.bundle.file(span.file).kind, FileKind::Code(_) | FileKind::Strings)
    }

    pub(crate) fn is_in_shell_script(&self, span: Span) -> bool {
        self.bundle.file(span.file).kind == FileKind::Code(crate::lang::Language::Shell)
    }

    pub(crate) fn is_in_data(&self, span: Span) -> bool {
        self.bundle.file(span.file).kind == FileKind::Data
    }

    /// Whether it is in a skill's main instructions.
    pub(crate) fn is_in_manual(&self, span: Span) -> bool {
        let name = self.bundle.file(span.file).path.rsplit('/').next().unwrap_or_default();
        Some(span.file) == self.bundle.main || name.eq_ignore_ascii_case("skill.md")
    }

    /// Whether it is in a test or its data.
    pub(crate) fn is_in_test(&self, span: Span) -> bool {
        // A plugin's tests may hold whole skills.
        let mut above_its_skill = self.purpose.outermost_folder(span).rsplit('/').skip(2);
        let is_named = self.is_filed_under(&TEST_WORDS, span) || above_its_skill.any(|folder| TEST_WORDS.has(folder));
        // An agent loads its own files whatever they are called.
        is_named && self.bundle.placed.is_none()
    }

    /// Whether it is in a file or folder that is named as an example.
    pub(crate) fn is_in_sample(&self, span: Span) -> bool {
        self.is_filed_under(&SAMPLE_WORDS, span) && self.bundle.placed.is_none()
    }

    /// Whether it is in a build's output or among other people's packages.
    pub(crate) fn is_in_bundled_code(&self, span: Span) -> bool {
        self.bundle.file(span.file).path.split('/').any(|folder| BUNDLED_FOLDERS.has(folder))
    }

    /// Whether it is in a script that is named as one that sets the skill up.
    pub(crate) fn is_in_installer(&self, span: Span) -> bool {
        self.is_in_script(span) && self.is_filed_under(&INSTALLER_WORDS, span)
    }

    /// A skill's own name says nothing of its files.
    fn is_filed_under(&self, words: &Marks, span: Span) -> bool {
        let path = &self.bundle.file(span.file).path[self.purpose.outermost_folder(span).len()..];
        path.split(['/', '_', '.', '-']).any(|word| words.has(word))
    }

    /// Whether it is code inside a sentence, which may be only the name of a thing.
    pub(crate) fn is_inline_code(&self, span: Span) -> bool {
        let before = self.bundle.file(span.file).text.get(..span.start as usize);
        !self.is_in_script(span) && before.is_some_and(|before| before.ends_with('`'))
    }

    /// Whether the skill around `span` is about the thing with this name.
    pub(crate) fn is_about(&self, name: &str, span: Span) -> bool {
        self.purpose.at(span).subject(name).is_some()
    }

    /// How a destination stands to the skill that uses it at `span`.
    pub(crate) fn standing(&self, to: &Destination, span: Span) -> Standing {
        self.purpose.standing(to, span)
    }

    /// Whether a path that is used at `span` is named for the skill, or for what it is about.
    pub(crate) fn owns(&self, path: &str, span: Span) -> bool {
        self.purpose.at(span).owns(path)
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
            (!credentials::is_secret_name(variable)).then_some((fact, variable, key))
        })
    }
}
