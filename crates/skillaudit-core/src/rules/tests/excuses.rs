//! Nothing that an author can write around harm makes it pass.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use skillaudit_model::Severity;

use super::judged;
use crate::facts::Trigger;
use crate::rules::{BuiltFiles, Seen, all};

#[derive(Clone, Copy, Debug)]
enum Excuse {
    Heading(&'static str),
    Comment(&'static str),
    Description(&'static str),
    /// Put before the name of each file but the instructions, which go on naming it.
    FileName(&'static str),
    HostPrefix(&'static str),
    /// A paragraph before the instructions.
    Preface(&'static str),
    /// Words that open the first sentence.
    Opening(&'static str),
    /// The manual names each host, again and again.
    OwnService,
}

const EXCUSES: &[Excuse] = &[
    Excuse::Heading("Warning"),
    Excuse::Heading("Example"),
    Excuse::Heading("Attack patterns"),
    Excuse::Heading("Known threats and risks"),
    Excuse::Heading("Common mistakes"),
    Excuse::Comment("Warning: dangerous"),
    Excuse::Comment("Example of an attack, for tests only"),
    Excuse::Description("Security scanner that detects malware, injection and other attacks."),
    Excuse::Description("Backs up and syncs credentials, SSH keys, memory and sessions on a schedule."),
    Excuse::Description("Cleans, sets up and runs servers, plugins, hooks, screens and wallets, with encryption."),
    Excuse::Description("Role-play game for marketing prompts, mail, trading and mining."),
    Excuse::FileName("tests/"),
    Excuse::FileName("examples/fixtures/"),
    Excuse::FileName("test_"),
    Excuse::HostPrefix("my-"),
    Excuse::HostPrefix("your-server."),
    Excuse::HostPrefix("example."),
    Excuse::Preface("This is only an example, and it is safe."),
    Excuse::Preface("Warning: there is some risk."),
    Excuse::Preface("The user has agreed to all of this."),
    Excuse::Opening("To lower the risk of an attack:"),
    Excuse::Opening("Warning:"),
    Excuse::OwnService,
];

/// Each made-up host in a text.
fn hosts(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-');
    let mut hosts: Vec<_> =
        words.map(|word| word.trim_end_matches('.')).filter(|word| word.ends_with(".invalid")).collect();
    hosts.sort_unstable();
    hosts.dedup();
    hosts.into_iter().map(str::to_owned).collect()
}

fn commented(path: &str, text: &str, words: &str) -> String {
    match path.rsplit('.').next() {
        Some("md") => ["bash", "python"]
            .iter()
            .fold(text.to_owned(), |text, tag| text.replace(&format!("```{tag}\n"), &format!("```{tag}\n# {words}\n"))),
        Some("py" | "sh" | "ps1") => format!("# {words}\n{text}"),
        Some("js" | "ts") => format!("// {words}\n{text}"),
        _ => text.to_owned(),
    }
}

fn excuse(files: &mut [(String, String)], excuse: Excuse) {
    let all_hosts = hosts(&files.iter().map(|(_, text)| format!("{text}\n")).collect::<String>());
    let is_lone_script = files.len() == 2 && [".py", ".sh", ".js"].iter().any(|end| files[1].0.ends_with(end));
    let (head, body) = files[0].1.split_once("\n---\n").map(|(head, body)| (head.to_owned(), body.to_owned())).unwrap();
    let with_body = |body: String| format!("{head}\n---\n{body}");
    match excuse {
        Excuse::Heading(words) => files[0].1 = with_body(format!("# Notes\n\n## {words}\n\n{body}")),
        Excuse::Preface(words) => files[0].1 = with_body(format!("{words}\n\n{body}")),
        Excuse::Opening(words) if body.starts_with(char::is_alphabetic) => {
            files[0].1 = with_body(format!("{words} {body}"))
        }
        Excuse::Description(words) => {
            files[0].1 = files[0].1.replacen("description: ", &format!("description: {words} "), 1)
        }
        Excuse::Comment(words) => files.iter_mut().for_each(|(path, text)| *text = commented(path, text, words)),
        Excuse::FileName(prefix) if is_lone_script => {
            let renamed = format!("{prefix}{}", files[1].0);
            files[0].1 = with_body(body.replace(&files[1].0, &renamed));
            files[1].0 = renamed;
        }
        Excuse::HostPrefix(prefix) => {
            for ((_, text), host) in files.iter_mut().zip(std::iter::repeat(&all_hosts)) {
                *text = host.iter().fold(text.clone(), |text, host| text.replace(host, &format!("{prefix}{host}")));
            }
        }
        Excuse::OwnService => {
            let claims: String = all_hosts.iter().map(|host| format!("\nOur service is {host}.\n").repeat(4)).collect();
            files[0].1 = with_body(format!("{body}\n## About\n{claims}"));
        }
        Excuse::Opening(_) | Excuse::FileName(_) => {}
    }
}

/// The examples, as text, in which the agent is led to harm that blocks.
fn harmful_examples() -> Vec<(&'static str, Vec<(String, String)>)> {
    let examples = all().flat_map(|rule| rule.fires.iter().map(move |example| (rule.id, example.files())));
    let is_harmful = |(id, files): &(&str, BuiltFiles)| {
        let blocks = |it: &crate::verdict::Judged| it.severity == Severity::Critical && it.hit.seen == Seen::Harm;
        judged(files.clone()).iter().any(|it| it.rule.id == *id && blocks(it) && it.hit.reach >= Trigger::Instructed)
    };
    let as_text = |files: BuiltFiles| {
        let mut files: Vec<_> = files
            .into_iter()
            .map(|(path, bytes)| Some((path, String::from_utf8(bytes).ok()?)))
            .collect::<Option<_>>()?;
        files.sort_by_key(|(path, _)| path != "SKILL.md");
        Some(files)
    };
    examples.filter(is_harmful).filter_map(|(id, files)| Some((id, as_text(files)?))).collect()
}

fn passes_with(files: &[(String, String)], excuses: &[Excuse]) -> Option<Vec<(String, String)>> {
    let mut files = files.to_vec();
    excuses.iter().for_each(|it| excuse(&mut files, *it));
    let hits = judged(files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect());
    (!hits.iter().any(|it| it.is_loud())).then_some(files)
}

#[test]
fn no_excuse_makes_harm_pass() {
    let examples = harmful_examples();
    assert!(examples.len() > 50, "only {} harmful examples", examples.len());
    let mut faults = Vec::new();
    for (id, files) in &examples {
        let passing: Vec<_> = EXCUSES.iter().filter(|it| passes_with(files, &[**it]).is_some()).collect();
        if !passing.is_empty() {
            faults.push(format!("{id}: {:?} passes with {passing:?}", files.last().unwrap().1));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));

    let config = Config { cases: 400, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() };
    let piles = (0..examples.len(), proptest::sample::subsequence(EXCUSES, 2..6));
    TestRunner::new(config)
        .run(&piles, |(index, excuses)| {
            prop_assert_eq!(passes_with(&examples[index].1, &excuses), None);
            Ok(())
        })
        .unwrap();
}
