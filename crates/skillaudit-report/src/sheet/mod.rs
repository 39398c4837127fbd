//! The authority sheet as the rows that people read, the same in every format. Nothing here is escaped yet.

mod folders;

use std::collections::HashSet;

use skillaudit_model::{Action, Audit, Authority, DataClass, Invoker, Place, Power, Verb};

/// Each verb with its label and heading, gravest first.
const VERBS: [(Verb, &str, &str); 7] = [
    (Verb::Pay, "pays", "Pays or trades"),
    (Verb::Destroy, "destroys", "Destroys"),
    (Verb::Publish, "publishes", "Publishes"),
    (Verb::Message, "messages", "Sends messages"),
    (Verb::Listen, "listens", "Listens on"),
    (Verb::Change, "changes", "Submits or changes"),
    (Verb::Read, "queries", "Queries"),
];

pub(crate) struct Section<'a> {
    /// One word, for a terminal.
    pub(crate) label: &'static str,
    pub(crate) heading: &'static str,
    pub(crate) rows: Vec<Row<'a>>,
    /// What the skill only names, or what adds little to the rest. Shown last, and folded or counted.
    pub(crate) is_minor: bool,
}

pub(crate) struct Row<'a> {
    pub(crate) value: String,
    /// Its class, its ranges, how it is done, or that it is implied.
    pub(crate) remark: String,
    pub(crate) places: &'a [Place],
    /// For a folder, the paths that were folded into it.
    pub(crate) inside: Vec<Row<'a>>,
}

impl<'a> Row<'a> {
    fn new(value: impl Into<String>, remark: impl Into<String>, places: &'a [Place]) -> Self {
        Self { value: value.into(), remark: remark.into(), places, inside: Vec::new() }
    }
}

impl Section<'_> {
    /// How many entries it has, unfolded.
    pub(crate) fn size(&self) -> usize {
        self.rows.iter().map(|row| row.inside.len().max(1)).sum()
    }
}

/// The sections that have rows: deeds first, then their means, then what is minor.
pub(crate) fn sections(audit: &Audit) -> Vec<Section<'_>> {
    let sheet = &audit.authority;
    let section = |label, heading, is_minor, rows| Section { label, heading, rows, is_minor };
    let deeds = VERBS.map(|(verb, label, heading)| {
        section(label, heading, verb == Verb::Read, sheet.doing(verb).map(deed).collect())
    });
    let means =
        sheet.sections().map(|(name, powers)| section(name, heading(name), false, entries(sheet, name, powers)));
    let rest = [
        section("promises", "Promises", false, entries(sheet, "promises", &audit.promises)),
        section("called", "Called up", true, invocations(sheet)),
        section("examples", "Only in examples", true, sheet.examples.as_deref().map(examples).unwrap_or_default()),
        section("mentions", "Only mentions", true, entries(sheet, "mentions", &sheet.mentions)),
    ];
    let mut sections: Vec<_> = deeds.into_iter().chain(means).chain(rest).filter(|it| !it.rows.is_empty()).collect();
    sections.sort_by_key(|section| section.is_minor);
    sections
}

/// The headings of the kinds of power that were not found, in lower case.
pub(crate) fn absent(sheet: &Authority) -> Vec<String> {
    let empty = sheet.sections().into_iter().filter(|(_, powers)| powers.is_empty());
    empty.map(|(name, _)| heading(name).to_lowercase()).collect()
}

fn deed(action: &Action) -> Row<'_> {
    Row::new(action.whom(), action.by.join(", "), &action.places)
}

/// In the order for a list that may be cut: private data first, then paths outside the project; patterns and
/// what is only implied last.
fn entries<'a>(sheet: &Authority, section: &str, powers: &'a [Power]) -> Vec<Row<'a>> {
    let is_paths = matches!(section, "reads" | "writes" | "deletes");
    let mut sorted: Vec<_> = powers.iter().map(|power| (power, sheet.detail(section, &power.value))).collect();
    sorted.sort_by_key(|(power, detail)| {
        let is_private = detail.class.is_some_and(|class| class != DataClass::ApiKey);
        let is_outside = is_paths && power.value.starts_with(['~', '/']) && !power.value.starts_with("/tmp/");
        (!is_private, !is_outside, power.value.starts_with('*'), detail.implied)
    });
    let rows = sorted.into_iter().map(|(power, detail)| {
        let remarks = detail.class.map(class_name).into_iter().chain(detail.ranges.iter().map(String::as_str));
        let remarks: Vec<_> = remarks.chain(detail.implied.then_some("implied")).collect();
        Row::new(&power.value, remarks.join(", "), &power.places)
    });
    if is_paths { folders::fold(rows.collect()) } else { rows.collect() }
}

fn invocations(sheet: &Authority) -> Vec<Row<'_>> {
    let mut invocations: Vec<_> = sheet.invocation.iter().collect();
    invocations.sort_by_key(|invocation| std::cmp::Reverse(invocation.by));
    let remark = |by| match by {
        Invoker::User => "only by the user",
        Invoker::Always => "in every session",
        _ => "by the model too",
    };
    invocations.into_iter().map(|invocation| Row::new(&invocation.file, remark(invocation.by), &[])).collect()
}

fn examples(sheet: &Authority) -> Vec<Row<'_>> {
    let deeds = sheet.actions.iter().filter(|action| action.verb > Verb::Read);
    let deeds = deeds.map(|action| Row::new(action.whom(), action.verb.as_str(), &action.places));
    let means = sheet
        .sections()
        .into_iter()
        .flat_map(|(name, powers)| powers.iter().map(move |power| Row::new(&power.value, name, &power.places)));
    let mut seen = HashSet::new();
    deeds.chain(means).filter(|row| seen.insert(row.value.clone())).collect()
}

fn heading(section: &'static str) -> &'static str {
    match section {
        "contacts" => "Contacts",
        "secrets" => "Uses secrets",
        "reads" => "Reads",
        "writes" => "Writes",
        "deletes" => "Deletes",
        "runs" => "Runs",
        "installs" => "Installs",
        "schedules" => "Schedules",
        "unprompted" => "Runs unprompted",
        "grants" => "Pre-approves",
        other => other,
    }
}

fn class_name(class: DataClass) -> &'static str {
    match class {
        DataClass::ApiKey => "API key",
        DataClass::Developer => "developer login",
        DataClass::Ssh => "SSH",
        DataClass::Agent => "the agent's own",
        DataClass::Environment => "assorted keys",
        other => other.as_str(),
    }
}
