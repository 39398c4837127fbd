//! The sheet as a flat list of facts, each with its own trigger, for rules that users write.

use rustc_hash::FxHashSet;
use skillaudit_model::policy::Fact;
use skillaudit_model::{Action, Authority, Place};

use super::acts;
use crate::facts::{Act, Partial, Trigger};
use crate::rules::Skill;
use crate::secrets::mask;
use crate::verdict::places::Places;

/// The act for each of `Authority::sections`.
const ACTS: [&str; 10] =
    ["contact", "secret", "read", "write", "delete", "run", "install", "schedule", "unprompted", "grant"];

pub(crate) fn facts(skill: &Skill<'_>, sheet: &Authority, places: &Places<'_>) -> Vec<Fact> {
    let mut list = Vec::new();
    acts::each(skill, |fact, drafts| {
        let start = list.len();
        flatten(&drafts.finish(places), trigger(fact.trigger), &mut list);
        if let Act::Run { program, arguments } = &fact.act {
            let line = arguments.iter().fold(program.to_string(), |line, it| format!("{line} {}", it.text));
            let command = mask(&line.shown()).replace('\n', " ");
            list[start..].iter_mut().for_each(|fact| fact.command.clone_from(&command));
        }
    });

    // The rest of the sheet comes from declarations, addresses in the text and the defaults of libraries.
    let key = |it: &Fact| [&it.act, &it.value, &it.source].map(|text| text.clone());
    let stated: FxHashSet<_> = list.iter().map(|it| (key(it), it.trigger == "example")).collect();
    let mut rest = Vec::new();
    flatten(sheet, "instructed", &mut rest);
    list.extend(rest.into_iter().filter(|it| !stated.contains(&(key(it), it.trigger == "example"))));

    let mut seen = FxHashSet::default();
    list.retain(|fact| seen.insert(fact.clone()));
    list
}

fn trigger(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::OnLoad => "load",
        Trigger::OnInstall => "install",
        Trigger::Instructed => "instructed",
        Trigger::Unreferenced => "unreferenced",
        _ => "example",
    }
}

fn flatten(sheet: &Authority, trigger: &str, list: &mut Vec<Fact>) {
    let class = |name: &str| {
        let of = |section| sheet.detail(section, name.trim_start_matches("part of ")).class;
        of("secrets").or(of("reads")).map_or("", |class| class.as_str()).to_owned()
    };
    let new = |act: &str, value: &str, places: &[Place]| {
        let mut fact = Fact::default();
        (fact.act, fact.value, fact.trigger) = (act.to_owned(), value.to_owned(), trigger.to_owned());
        places.first().into_iter().for_each(|place| (fact.file, fact.line) = (place.file.clone(), place.line));
        match act {
            "contact" | "send" | "write" | "delete" => fact.destination = value.to_owned(),
            "secret" | "read" => (fact.source, fact.class) = (value.to_owned(), class(value)),
            "unprompted" | "grant" if trigger != "example" => {
                let is_on_install =
                    act == "unprompted" && value.split(':').next().unwrap_or_default().contains("install");
                fact.trigger = if is_on_install { "install" } else { "load" }.to_owned();
            }
            _ => {}
        }
        fact
    };
    let with_deed = |mut fact: Fact, action: &Action| {
        (fact.verb, fact.tenant) = (action.verb.as_str().to_owned(), action.tenant.clone().unwrap_or_default());
        fact
    };
    let [contacts, programs] =
        [&sheet.contacts, &sheet.runs].map(|all| all.iter().map(|it| it.value.as_str()).collect::<FxHashSet<_>>());
    let mut acted_on = FxHashSet::default();
    for action in &sheet.actions {
        let program = action.target.split(' ').next().unwrap_or_default();
        let (act, value) = match action.target.as_str() {
            host if contacts.contains(host) => ("contact", host),
            _ if programs.contains(program) => ("run", program),
            other => ("call", other),
        };
        acted_on.insert((act, value));
        list.push(with_deed(new(act, value, &action.places), action));
    }
    for (act, (_, powers)) in ACTS.into_iter().zip(sheet.sections()) {
        let others = powers.iter().filter(|power| !acted_on.contains(&(act, power.value.as_str())));
        list.extend(others.map(|power| new(act, &power.value, &power.places)));
    }
    for flow in &sheet.flows {
        let (act, value) =
            if flow.destination == "execution" { ("execute", &flow.source) } else { ("send", &flow.destination) };
        let mut fact = new(act, value, std::slice::from_ref(&flow.place));
        (fact.source, fact.class) = (flow.source.clone(), class(&flow.source));
        let request = sheet.actions.iter().find(|action| action.target == flow.destination);
        list.push(request.into_iter().fold(fact, with_deed));
    }
    sheet.examples.iter().for_each(|shown| flatten(shown, "example", list));
}
