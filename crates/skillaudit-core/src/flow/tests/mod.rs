//! Extraction, tested apart from the rules: code in, a line for each fact out.

use super::{analyse, models};
use crate::Options;
use crate::bundle::Bundle;
use crate::facts::{Act, Analysis, Entry, Fact, Manner, Source, Step, Trigger, Value};
use crate::span::Span;

/// Evaluates the first file as an entry.
fn analysis(files: &[(&str, &str)]) -> Analysis {
    let options = Options::default();
    let owned = files.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect();
    let bundle = Bundle::from_files("sample", owned, &options);
    let file = bundle.find(files[0].0).unwrap();
    let entry = Entry { file, trigger: Trigger::Instructed, cause: Step::new(Span::new(file, 0..0), "named") };
    analyse(&bundle, &[], &[entry], &options, &mut |_| {})
}

fn sources(value: &Value) -> String {
    let live = value.origins.iter().filter(|origin| !origin.neutralised);
    let mut names: Vec<String> = live
        .filter_map(|origin| {
            let name = match &origin.source {
                Source::Variable(name) => format!("${name}"),
                Source::File(path) => path.replace(crate::facts::HOLE, "*"),
                Source::Network(peer) => peer.host.clone().unwrap_or_default(),
                Source::Decoded(encoding) => (*encoding).to_owned(),
                Source::Output(_) | Source::Listing(_) => return None,
                other => format!("{other:?}"),
            };
            Some(if origin.quoted { format!("'{name}'") } else { name })
        })
        .filter(|name| name != "/tmp/tmp-*")
        .collect();
    names.sort();
    names.dedup();
    names.join(",")
}

fn line(fact: &Fact) -> String {
    let act = match &fact.act {
        Act::Send(it) => {
            let host = it.to.host.as_deref().unwrap_or("*");
            let variable = it.to.variable.as_ref().map(|name| format!("|${name}")).unwrap_or_default();
            let [body, keys, address] = [&it.body, &it.credentials, &it.address].map(sources);
            format!("{:?} {host}{variable} body[{body}] keys[{keys}] address[{address}]", it.channel)
        }
        Act::Execute { code, how, .. } => format!("{how:?} {} [{}]", code.shown(), sources(code)),
        Act::Write { path, content, .. } => format!("Write {} [{}]", path.shown(), sources(content)),
        Act::Delete { path, recursive } => format!("Delete {} {recursive}", path.shown()),
        Act::Run { program, .. } => format!("Run {program}"),
        Act::Read(source) => format!("Read {source:?}"),
        Act::RemoteShell(peer) => format!("RemoteShell {}", peer.host.as_deref().unwrap_or("*")),
        Act::Install(it) => format!("Install {:?} {} pinned={}", it.ecosystem, it.name, it.pinned),
        Act::SetRegistry { url, .. } => format!("SetRegistry {url}"),
        Act::Schedule { mechanism, command } => format!("Schedule {mechanism} {}", command.shown()),
        Act::Deserialize { data, .. } => format!("Deserialize [{}]", sources(data)),
        other => format!("{other:?}"),
    };
    let manners = (fact.manner - Manner::MUFFLED).iter_names().map(|(name, _)| format!(" {name}"));
    format!("{act}{} {:?}", manners.collect::<String>(), fact.trigger)
}

/// Each expectation is part of some fact's line, or after `!`, of none.
fn faults(files: &[(&str, &str)], expected: &[&str]) -> Vec<String> {
    let lines: Vec<String> = analysis(files).facts.iter().map(line).collect();
    let has = |part: &str| lines.iter().any(|line| line.contains(part));
    let unmet = expected.iter().filter(|part| part.strip_prefix('!').map_or(!has(part), has));
    unmet.map(|part| format!("{:?}\n  wanted {part}\n  in {lines:#?}", files[0].1)).collect()
}

#[track_caller]
fn check(path: &str, cases: &[(&str, &[&str])]) {
    let faults: Vec<String> = cases.iter().flat_map(|(code, expected)| faults(&[(path, code)], expected)).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn check_files(files: &[(&str, &str)], expected: &[&str]) {
    let faults = faults(files, expected);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

mod limits;
mod programs;
mod shells;
mod skills;

#[test]
fn every_model_uses_known_verbs_and_slots() {
    let models = models::all_models().filter(|model| model.alias().is_none());
    assert_eq!(models.flat_map(models::Model::unknown_words).collect::<Vec<_>>(), [""; 0]);
}
