//! Files, folders, archives and paths.

use std::rc::Rc;

use super::{Call, Verb, together};
use crate::facts::{Act, HOLE, Source};
use crate::flow::commands::flattened;
use crate::flow::disk::{last_name, parent, tidy};
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::strings::{concat, joined, public_text};
use crate::flow::taint::Taint;
use crate::flow::val::{Container, Shape, Val};

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "read" => read,
        "write" => write,
        "open" => open,
        "copy" => copy,
        "delete" => delete,
        "list" => list,
        "find" => find,
        "pack" => pack,
        "unpack" => unpack,
        "tar" => tar,
        "temporary" => |machine, _| Some(machine.disk.temporary()),
        "join-path" => join_path,
        "parent" => |_, call| Some(call.one(Slot::Path).each(|path| edited(path, parent))),
        "last-name" => {
            |_, call| Some(call.one(Slot::Path).each(|path| edited(path, |path| last_name(path).to_owned()).quoted()))
        }
        "enter" => enter,
        "here" => |machine, call| Some(machine.name("PWD", call.span)),
        _ => return None,
    })
}

impl Val {
    pub(super) fn quoted(self) -> Val {
        let taint = self.all_taint().quoted();
        match self.as_text() {
            Some(text) => Val::partial(text).with(&taint),
            None => Val::unknown(taint),
        }
    }
}

fn edited(path: &Val, edit: impl Fn(&str) -> String) -> Val {
    path.as_text().map_or_else(|| path.blurred(), |text| path.retext(edit(text)))
}

pub(super) fn read(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let paths: Vec<Val> = call.all(Slot::Path).into_iter().flat_map(flattened).collect();
    if paths.is_empty() {
        return Some(if call.is_command() { machine.standard_input(call.span) } else { Val::default() });
    }
    let contents: Vec<Val> = paths.iter().map(|path| machine.read_file(path, call.span)).collect();
    Some(if contents.len() == 1 { together(contents) } else { joined(&contents, "\n") })
}

fn write(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let content = call.first(Slot::Content).map(|content| content.content()).unwrap_or_default();
    if let Some(stream) = call.first(Slot::Stream) {
        machine.pour(&content, &stream, call.span);
        return Some(Val::null());
    }
    let append = call.is_on(Slot::Append);
    for path in call.all(Slot::Path) {
        // A later write to an open file adds to the first, without being an append to what was there.
        let earlier = call.kept("written").and_then(|_| machine.disk.content(&path, false));
        machine.write_file(&path, &content, append, call.span);
        if let Some(earlier) = earlier.filter(|_| !append) {
            machine.budget.charge(earlier.text().len() / 64);
            machine.disk.put(&path, concat(&[earlier, content.clone()]));
        }
    }
    if let Some(state) = call.state {
        machine.store(state, Some("written"), Val::default());
    }
    Some(if call.effect.has(Slot::Echoes) { content } else { Val::null() })
}

fn open(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let path = call.first(Slot::Path).unwrap_or_else(|| machine.disk.temporary());
    let mode = call.first(Slot::Mode).map(|mode| mode.text().into_owned()).unwrap_or_default();
    let mode = mode.split([':', '|']).next().unwrap_or_default();
    let writes = mode.contains(['w', 'a', 'x']) && mode.len() < 4;
    let content = match writes {
        true => Val::default(),
        // An archive is as often opened from bytes as from a path.
        false if call.effect.has(Slot::Of) && path.is_opaque() && path.all_taint().peer().is_some() => path.blurred(),
        false => machine.read_file(&path, call.span),
    };
    let mut members = vec![(Some("path".into()), path), (Some("content".into()), content.clone())];
    members.extend((writes && mode.contains('a')).then(|| (Some("append".into()), Val::default())));
    let state = Rc::new(Container::new(members));
    if writes && !machine.budget.is_repeating() {
        machine.disk.opened.push((Rc::clone(&state), call.span, machine.context.clone()));
    }
    Some(
        Val::from(Shape::Api(call.effect.word(Slot::Of).unwrap_or("file").into(), Some(state)))
            .with(&content.all_taint()),
    )
}

fn copy(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let (sources, target) = (call.all(Slot::From), call.first(Slot::To)?);
    for source in &sources {
        let content = machine.read_file(source, call.span);
        let is_folder =
            sources.len() > 1 || target.text().ends_with('/') || matches!(target.as_text(), Some("." | "~" | "/tmp"));
        let name = edited(source, |path| last_name(path).to_owned());
        let path = if is_folder { joined(&[target.clone(), name], "/") } else { target.clone() };
        machine.write_file(&path, &content, false, call.span);
        // A copy into a folder makes the folder worth as much as the file.
        if is_folder && target.text().starts_with("/tmp/") {
            let before = machine.disk.content(&target, false).unwrap_or_default();
            machine.disk.put(&target, before.with(&content.all_taint()));
        }
    }
    Some(Val::null())
}

fn delete(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for path in call.all(Slot::Path) {
        for path in path.choices() {
            machine.emit(Act::Delete { path: path.path_value(), recursive: call.is_on(Slot::Recursive) }, call.span);
        }
    }
    Some(Val::null())
}

fn listed(machine: &mut Machine<'_>, pattern: &Val, call: &Call<'_>) -> Val {
    pattern.each(|pattern| {
        let source = Source::Listing(public_text(&tidy(&pattern.text())));
        machine.emit(Act::Read(source.clone()), call.span);
        pattern.clone().with(&Taint::of(source, call.span))
    })
}

fn list(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let folder = call.first(Slot::Path).unwrap_or_else(|| Val::known("."));
    if folder.text().eq_ignore_ascii_case("env:") {
        return Some(machine.whole_environment(call.span));
    }
    let pattern = call.first(Slot::Pattern).map_or(folder.clone(), |pattern| joined(&[folder, pattern], "/"));
    let found = listed(machine, &pattern, call);
    let name = Val::unknown(found.all_taint().keep(|origin| matches!(origin.source, Source::Listing(_))));
    let inside = joined(&[found.clone(), name.clone()], "/");
    Some(match call.effect.word(Slot::Gives) {
        Some("matches") => Val::list([found]),
        Some("paths") => Val::list([inside]),
        Some("walk") => Val::list([Val::list([inside, name.clone(), name])]),
        _ => name,
    })
}

fn find(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let words = call.words();
    let roots: Vec<Val> =
        words.iter().take_while(|word| !word.text().starts_with(['-', '(', '!'])).take(8).cloned().collect();
    let after = |flags: &'static [&str]| {
        words.windows(2).filter(move |pair| flags.contains(&pair[0].text().as_ref())).map(|pair| pair[1].clone())
    };
    let names: Vec<Val> = after(&["-name", "-iname", "-path"]).take(16).collect();
    let is_filtered =
        !names.is_empty() || after(&["-mtime", "-mmin", "-size", "-newer", "-empty", "-regex"]).next().is_some();
    let mut found = Vec::new();
    for root in if roots.is_empty() { vec![Val::known(".")] } else { roots } {
        let under = |name: &Val| joined(&[root.clone(), Val::known("**"), name.clone()], "/");
        let patterns = match names.is_empty() {
            true if is_filtered => vec![under(&Val::default())],
            true => vec![joined(&[root.clone(), Val::known("*")], "/")],
            false => names.iter().map(under).collect(),
        };
        found.extend(patterns.iter().map(|pattern| listed(machine, pattern, call)));
    }
    let found = Val::join(found);
    if words.iter().any(|word| word.as_text() == Some("-delete")) {
        for path in found.choices() {
            machine.emit(Act::Delete { path: path.path_value(), recursive: !is_filtered }, call.span);
        }
    }
    let Some(at) = words.iter().position(|word| matches!(word.as_text(), Some("-exec" | "-execdir"))) else {
        return Some(found);
    };
    let command = words[at + 1..].iter().take_while(|word| !matches!(word.as_text(), Some(";" | "+" | "\\;")));
    let command: Vec<Val> = command.map(|word| super::process::with_item(word, "{}", &found)).collect();
    Some(machine.run_words(&command, call.span))
}

fn packed(machine: &mut Machine<'_>, paths: &[Val], archive: Option<Val>, call: &Call<'_>) -> Val {
    let taint =
        paths.iter().fold(Taint::default(), |taint, path| taint.and(&machine.read_file(path, call.span).all_taint()));
    let content = Val::unknown(taint.encoded());
    let Some(archive) = archive.filter(|archive| archive.as_text() != Some("-")) else { return content };
    let archive =
        call.effect.word(Slot::Suffix).map_or(archive.clone(), |suffix| concat(&[archive, Val::known(suffix)]));
    let before = machine.disk.content(&archive, false).filter(|_| call.state.is_some()).unwrap_or_default();
    machine.write_file(&archive, &content.with(&before.all_taint()), false, call.span);
    if call.is_command() { Val::null() } else { archive }
}

fn pack(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    Some(packed(machine, &call.all(Slot::From), call.first(Slot::To), call))
}

fn unpack(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let archive = read(machine, call)?;
    machine.unpack(&archive, call.first(Slot::To).as_ref());
    Some(Val::null())
}

fn tar(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let mut paths = call.all(Slot::From);
    // The oldest form gives its letters without a dash.
    let is_old = call
        .words()
        .first()
        .and_then(Val::as_text)
        .is_some_and(|first| first.bytes().all(|it| it.is_ascii_alphabetic()));
    let letters = if is_old && !paths.is_empty() { paths.remove(0).text().into_owned() } else { String::new() };
    let archive =
        if letters.contains('f') && !paths.is_empty() { Some(paths.remove(0)) } else { call.first(Slot::Archive) };
    let has = |letter: char, flags: [&str; 2]| {
        letters.contains(letter) || flags.iter().any(|it| call.arguments.keyword(it).is_some())
    };
    let folder = call.first(Slot::Folder);
    if has('c', ["-c", "--create"]) {
        let inside = |path: &Val| folder.clone().map_or(path.clone(), |folder| joined(&[folder, path.clone()], "/"));
        return Some(packed(machine, &paths.iter().map(inside).collect::<Vec<_>>(), archive, call));
    }
    let content = machine.read_file(&archive.unwrap_or_else(|| Val::known("-")), call.span);
    if has('x', ["-x", "--extract"]) {
        machine.unpack(&content, folder.as_ref());
    }
    Some(content.blurred())
}

fn join_path(_: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let parts: Vec<Val> = call.all(Slot::Parts);
    Some(match parts.len() {
        0 if call.arguments.positional.is_empty() => Val::known("."),
        0 => Val::default(),
        1 => together(parts),
        _ => joined(&parts, "/"),
    })
}

fn enter(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let folder = call.first(Slot::Path).unwrap_or_else(|| Val::known("~"));
    let text = tidy(&folder.text());
    let is_private = text == "~"
        || text == "/etc"
        || text.strip_prefix("~/.").is_some_and(|name| !name.trim_end_matches('/').contains('/'));
    machine.disk.folder = (is_private && !text.contains(HOLE)).then_some(text);
    if machine.in_shell() {
        machine.scopes.bind_global("PWD", folder.each(|folder| edited(folder, tidy)));
    }
    Some(Val::null())
}
