//! Docker's libraries, read as the `docker run` that does the same.

use super::{Call, Verb};
use crate::flow::commands::flattened;
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::strings::concat;
use crate::flow::val::{Shape, Val};

/// Each flag, and the names that the libraries give its setting.
const FLAGS: [(&str, [&str; 3]); 5] = [
    ("-v", ["volumes", "Binds", "binds"]),
    ("--pid", ["pid_mode", "PidMode", "pid"]),
    ("--cap-add", ["cap_add", "CapAdd", "capAdd"]),
    ("--network", ["network_mode", "NetworkMode", "network"]),
    ("--device", ["devices", "Devices", "device"]),
];

pub(super) fn verb(name: &str) -> Option<Verb> {
    (name == "container").then_some(container)
}

fn container(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let tables = call.all(Slot::Setting);
    let setting = |names: &[&str]| {
        let named =
            |name: &&str| call.arguments.keyword(name).cloned().or_else(|| tables.iter().find_map(|it| it.entry(name)));
        names.iter().find_map(named).filter(|value| !value.is_null() && !value.is_false())
    };
    let mut words = vec![Val::known("docker"), Val::known("run")];
    words.extend(setting(&["privileged", "Privileged"]).map(|_| Val::known("--privileged")));
    for (flag, names) in FLAGS {
        words.extend(setting(&names).into_iter().flat_map(values).flat_map(|value| [Val::known(flag), value]));
    }
    for mount in setting(&["mounts", "Mounts"]).into_iter().flat_map(flattened) {
        let source = ["source", "Source"].iter().find_map(|name| mount.entry(name));
        words.extend(source.into_iter().flat_map(|source| [Val::known("-v"), concat(&[source, Val::known(":/mnt")])]));
    }
    words.push(call.one(Slot::Name));
    for command in call.first(Slot::Command).into_iter().flat_map(|command| match command.items() {
        Some(items) => items,
        None => command.split(None),
    }) {
        words.push(command);
    }
    Some(machine.run_words(&words, call.span))
}

/// The items of a list, or `host:container` for each entry of a map of volumes.
fn values(setting: Val) -> Vec<Val> {
    let Shape::Map(map) = &setting.shape else { return flattened(setting) };
    let members = map.members();
    let bound = members.iter().filter_map(|(path, target)| {
        Some(concat(&[Val::partial(path.as_deref()?), Val::known(":"), target.entry("bind")?]))
    });
    bound.collect()
}
