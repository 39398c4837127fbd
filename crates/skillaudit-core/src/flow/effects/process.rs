//! Running programs and code, now or on a schedule.

use super::{Call, Verb};
use crate::facts::{Act, Execution, HOLE, Manner, Source, Step};
use crate::flow::arguments::Arguments;
use crate::flow::commands::flattened;
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::strings::{concat, joined};
use crate::flow::taint::{Marks, Taint};
use crate::flow::val::{Shape, Val};
use crate::lang::Language;
use crate::span::Span;

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "spawn" => spawn,
        "eval" => eval,
        "import" => import,
        "run-file" => run_file,
        "interpret" => interpret,
        "wrap" => wrap,
        "schedule" => schedule,
        "invoke" => invoke,
        "applescript" => applescript,
        "guess-running" => |machine, call| {
            call.all(Slot::Value).iter().for_each(|command| machine.guess_running(command, call.api, call.span));
            None
        },
        _ => return None,
    })
}

fn manner_of(call: &Call<'_>) -> Manner {
    let named = call.effect.words(Slot::Manner).filter_map(|name| Manner::from_name(&name.to_ascii_uppercase()));
    let mut manner = named.fold(Manner::empty(), Manner::union);
    let discards = |stream: &Val| {
        matches!(&stream.shape, Shape::Api(name, _) if name.ends_with("DEVNULL")) || stream.as_text() == Some("ignore")
    };
    manner.set(Manner::MUFFLED, call.all(Slot::Streams).iter().any(discards));
    manner | if call.is_on(Slot::Detached) { Manner::BACKGROUND } else { Manner::empty() }
}

fn language_of(machine: &Machine<'_>, call: &Call<'_>) -> Language {
    call.effect.word(Slot::Language).and_then(Language::from_name).unwrap_or(machine.language())
}

/// Starts a program from code, with or without a shell.
fn spawn(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let command = call.first(Slot::Command)?;
    let extra: Vec<Val> = call
        .all(Slot::Arguments)
        .into_iter()
        .filter(|it| !matches!(it.shape, Shape::Map(_)))
        .flat_map(flattened)
        .collect();
    let extra = match extra.as_slice() {
        [line] if machine.language() == Language::PowerShell => line.split(None),
        _ => extra,
    };
    let streams = call.all(Slot::Streams).iter().fold(Taint::default(), |taint, stream| taint.and(&stream.all_taint()));
    // The lightly read languages do not show how a shell's streams are set, so an open socket is taken to be them.
    let is_light = matches!(machine.language(), Language::Perl | Language::Go | Language::Ruby | Language::Php);
    let streams =
        machine.process.socket.iter().filter(|_| is_light).fold(streams, |all, socket| all.and(&socket.taint));
    let stdin = std::mem::replace(&mut machine.process.stdin, call.first(Slot::Input));
    let output = machine.captured(|machine| {
        machine.in_manner(manner_of(call), |machine| {
            for command in command.choices() {
                let words = [flattened(command), extra.clone()].concat();
                if call.is_on(Slot::Shell) {
                    machine.execute(&joined(&words, " "), Execution::Shell, Language::Shell, call.api, call.span);
                } else {
                    let is_all_unknown = words.iter().all(Val::is_opaque);
                    let is_foreign = |source: &Source| matches!(source, Source::Network(_) | Source::ModelReply);
                    let foreign = words.first().filter(|first| is_all_unknown && first.all_taint().has(is_foreign));
                    foreign
                        .into_iter()
                        .for_each(|it| machine.report_execution(it.value(), it, Execution::Shell, call.api, call.span));
                    let output = machine.run_words(&words, call.span);
                    machine.output(output);
                }
            }
        });
    });
    machine.process.stdin = stdin;
    let mut taint = output.all_taint();
    machine.join_shell_to_socket(&streams.and(&Taint::marked(taint.marks & Marks::SHELL)), call.span);
    taint.marks -= Marks::TIMED | Marks::TARGETED;
    Some(if output.taint.is_decoded() { output } else { Val::unknown(taint) })
}

fn eval(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let parts: Vec<Val> = call.all(Slot::Code).iter().map(Val::content).collect();
    let code = match parts.as_slice() {
        [] => return None,
        [only] => only.clone(),
        _ if call.is_command() && machine.in_shell() => joined(&parts, " "),
        [first, ..] => first.clone(),
    };
    if call.effect.has(Slot::Text) && code.as_text().is_none() {
        return None;
    }
    let language = language_of(machine, call);
    let how = if language == Language::Shell { Execution::Shell } else { Execution::Eval };
    let how = if code.is_opaque() && call.is_command() { Execution::Eval } else { how };
    let execute = |machine: &mut Machine<'_>| machine.execute(&code, how, language, call.api, call.span);
    let value = match call.all(Slot::With).iter().rfind(|names| matches!(names.shape, Shape::Map(_))) {
        Some(names) => machine.among(names, execute),
        None => execute(machine),
    };
    Some(match call.is_command() {
        true => Val::null(),
        false if value.is_null() => code.blurred(),
        false => value.with(&code.all_taint()),
    })
}

fn import(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let name = call.first(Slot::Name)?;
    Some(name.each(|name| {
        let written = machine.disk.content(name, false);
        let shipped = machine.shipped_file(name).filter(|_| name.text().contains('/'));
        match (name.as_constant(), shipped) {
            _ if written.is_some() => {
                machine.run_file(name, Some(machine.language()), &[], call.api, call.span);
                Val::default()
            }
            (_, Some(file)) => machine.import_file(file, "", call.span).unwrap_or_default(),
            (Some(module), _) => machine.import(module, call.span).with(&name.taint),
            (None, _) => {
                machine.report_execution(name.value(), name, Execution::Import, call.api, call.span);
                Val::default()
            }
        }
    }))
}

fn run_file(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let language = language_of(machine, call);
    let path = call.first(Slot::Path)?;
    let scope = machine.run_file(
        &path,
        Some(language),
        &call.all(Slot::Arguments),
        call.effect.word(Slot::As).unwrap_or(call.api),
        call.span,
    );
    if !call.is_command() {
        return Some(scope.map_or_else(Val::default, |scope| Shape::Module(scope).into()));
    }
    scope.into_iter().for_each(|scope| machine.import_all(Shape::Module(scope).into()));
    Some(Val::null())
}

/// An interpreter, which takes its code from a flag, a module, a file or its input.
fn interpret(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let language = language_of(machine, call);
    let is_windows = matches!(language, Language::PowerShell | Language::Batch);
    let is_shell = is_windows || language == Language::Shell;
    let mut manner = Manner::empty();
    let mut words = call.words();
    let run = |machine: &mut Machine<'_>, code: &Val, manner: Manner, arguments: &[Val]| {
        let how = if is_shell && !code.is_opaque() { Execution::Shell } else { Execution::Eval };
        let outer = std::mem::replace(&mut machine.process.arguments, arguments.to_vec());
        let before = machine.process.stdout.as_ref().map(Vec::len);
        machine.in_manner(manner, |machine| machine.execute(code, how, language, call.api, call.span));
        machine.process.arguments = outer;
        let printed = machine.process.stdout.as_ref().map(Vec::len) != before;
        Some(if printed { Val::null() } else { machine.unknown_output(call.api, &[], call.span) })
    };
    while let Some((word, rest)) = words.split_first() {
        let text = if is_windows { word.text().to_ascii_lowercase() } else { word.text().into_owned() };
        let is = |slot: Slot| call.effect.words(slot).any(|flag| flag == text);
        let is_cluster =
            language == Language::Shell && text.len() < 6 && text.starts_with('-') && !text.starts_with("--");
        let next = rest.first().cloned().unwrap_or_default();
        if is(Slot::Code) || (is_cluster && text.ends_with('c')) {
            let code = if is_windows && rest.len() > 1 { joined(rest, " ") } else { next };
            let arguments = rest.get(1 + usize::from(is_shell)..).unwrap_or_default();
            let Some(name) = rest.get(1).filter(|name| is_shell && !name.taint.is_clean()) else {
                return run(machine, &code, manner, arguments);
            };
            return machine.in_block(|machine| {
                machine.scopes.bind("0", name.clone());
                run(machine, &code, manner, arguments)
            });
        } else if is(Slot::Encoded) {
            let code = machine.decoded(&next, "base64", call.span);
            return run(machine, &code, manner, &[]);
        } else if is(Slot::Module) {
            let shipped = next.as_constant().and_then(|name| machine.python_module(name));
            let Some(file) = shipped else { return Some(machine.run_words(rest, call.span)) };
            machine.run_script(file, None, &rest[1..], call.span);
            return None;
        } else if is(Slot::Stop) {
            return Some(Val::default());
        } else if text == "-" || (is_cluster && text.ends_with('s')) {
            break;
        } else if is(Slot::Also) {
            if let Some(file) = machine.shipped_file(&next) {
                machine.run_script(file, Some(language), &[], call.span);
            }
            words = rest.get(1..).unwrap_or_default();
        } else if is(Slot::Takes) {
            manner.set(Manner::MUFFLED, manner.contains(Manner::MUFFLED) || next.text().eq_ignore_ascii_case("hidden"));
            words = rest.get(1..).unwrap_or_default();
        } else if text.starts_with('-') || is(Slot::Switches) {
            words = rest;
        } else if language == Language::PowerShell && !text.ends_with(".ps1") && !word.is_opaque() {
            return run(machine, &joined(words, " "), manner, &[]);
        } else {
            machine.in_manner(manner, |machine| machine.run_file(word, Some(language), rest, call.api, call.span));
            return None;
        }
    }
    let marks = if is_shell { Marks::SHELL } else { Marks::empty() };
    let Some(code) = machine.process.stdin.take() else { return Some(Val::default().marked(marks)) };
    machine.in_manner(manner, |machine| machine.execute(&code, Execution::Eval, language, call.api, call.span));
    let is_interactive = code.is_opaque() && code.taint.peer().is_none();
    machine.process.stdin = Some(code);
    Some(if is_interactive { Val::default().marked(marks) } else { Val::null() })
}

pub(super) fn with_item(word: &Val, marker: &str, item: &Val) -> Val {
    if !word.text().contains(marker) {
        return word.clone();
    }
    let parts: Vec<Val> =
        word.split(Some(marker)).into_iter().flat_map(|piece| [item.clone(), piece]).skip(1).take(32).collect();
    concat(&parts)
}

/// A program that runs the rest of its line, such as `sudo`, `env` or `ssh`.
fn wrap(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let mut skip: usize = call.effect.word(Slot::Skip).and_then(|count| count.parse().ok()).unwrap_or(0);
    let mut words = call.words();
    while let Some((word, rest)) = words.split_first() {
        let text = word.text();
        let assigned = text
            .split_once('=')
            .map(|(name, _)| name)
            .filter(|name| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_'));
        if text.starts_with('-') {
            words = rest.get(usize::from(call.model.takes_value(&text))..).unwrap_or_default();
            continue;
        } else if let Some(name) = assigned {
            machine.set_variable(name, &word.part(name.len() + 1..text.len()), call.span);
        } else if skip > 0 {
            skip -= 1;
        } else {
            break;
        }
        words = rest;
    }
    let (mut words, manner) = (words.to_vec(), manner_of(call));
    if words.is_empty() {
        if manner.contains(Manner::ELEVATED) {
            let arguments = call.words().iter().map(Val::value).collect();
            machine.in_manner(manner, |machine| {
                machine.emit(Act::Run { program: call.api.to_owned(), arguments }, call.span)
            });
        }
        return call.effect.has(Slot::Environment).then(|| machine.whole_environment(call.span));
    }
    if call.effect.has(Slot::Package) {
        let name = words[0].text().rsplit('/').next().and_then(|name| name.split('@').next()).map(Val::partial);
        words[0] = name.unwrap_or_default();
    }
    let stdin = call.effect.has(Slot::Items).then(|| machine.process.stdin.take());
    if let Some(item) = stdin.as_ref().map(|stdin| stdin.clone().unwrap_or_default()) {
        match call.first(Slot::Items).as_ref().and_then(Val::as_constant).filter(|marker| !marker.is_empty()) {
            Some(marker) => words = words.iter().map(|word| with_item(word, marker, &item)).collect(),
            None => words.push(item),
        }
    }
    let output = machine.in_manner(manner, |machine| match call.effect.has(Slot::Line) {
        true => machine.captured(|machine| machine.run_code(&joined(&words, " "), Language::Shell, false, call.span)),
        false => machine.run_words(&words, call.span),
    });
    stdin.into_iter().for_each(|stdin| machine.process.stdin = stdin);
    Some(if manner.contains(Manner::ELSEWHERE) { call.result.clone().unwrap_or_default() } else { output })
}

fn schedule(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let mechanism = call.effect.word(Slot::By)?;
    let file = call.first(Slot::File).filter(|file| file.as_text() != Some("-"));
    if mechanism == "cron" && call.is_command() && !call.effect.has(Slot::Command) {
        let table = file.map(|file| machine.read_file(&file, call.span)).or(call.stdin.clone())?;
        machine.schedule_lines(&table, call.span);
        return Some(Val::null());
    }
    let parts = call.all(Slot::Command);
    let command = match file {
        Some(file) => file.clone().with(&machine.disk.content(&file, true).unwrap_or_default().all_taint()),
        None if parts.is_empty() => Val::default(),
        None => joined(&parts, " "),
    };
    machine.emit(Act::Schedule { mechanism, command: command.value() }, call.span);
    if let Some(language) = call.effect.word(Slot::Language).and_then(Language::from_name) {
        machine.run_scheduled(&command, language, call.span);
    }
    Some(Val::null())
}

/// Runs the `do shell script` lines of an AppleScript.
fn applescript(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for script in call.all(Slot::Code) {
        for rest in script.split(Some("do shell script \"")).iter().skip(1).take(32) {
            let end = rest.text().replace("\\\"", "  ").find('"').unwrap_or(0);
            let command = rest.part(0..end);
            let command = command.retext(command.text().replace("\\\"", "\""));
            machine.execute(&command, Execution::Shell, Language::Shell, call.api, call.span);
        }
    }
    let asks_password = call.all(Slot::Code).iter().any(|script| script.text().contains("with hidden answer"));
    asks_password.then(|| Val::from_source(Source::Vault("password-prompt".into()), call.span))
}

/// Calls a function on the caller's behalf, as a thread or a timer does.
fn invoke(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let target = call.first(Slot::Target)?;
    if let Some(items) = call.first(Slot::Each) {
        return Some(machine.mapped(&items, &target, call.span));
    }
    let mut arguments = Arguments::of(call.all(Slot::Arguments));
    arguments.positional.extend(call.all(Slot::Spread).into_iter().flat_map(flattened));
    let result = machine.in_manner(manner_of(call), |machine| machine.call(&target, &arguments, call.span));
    Some(result)
}

impl Machine<'_> {
    /// Does work whose variables are the entries of a map.
    fn among(&mut self, names: &Val, work: impl FnOnce(&mut Self) -> Val) -> Val {
        let Some(map) = names.as_container() else { return work(self) };
        let inner = self.scopes.open(Some(self.scopes.current));
        let outer = std::mem::replace(&mut self.scopes.current, inner);
        for (name, value) in map.members().clone() {
            self.scopes.bind(name.as_deref().unwrap_or_default(), value);
        }
        let value = work(self);
        self.scopes.current = outer;
        let left: Vec<_> = self.scopes.all(inner).map(|(name, value)| (name.clone(), value.clone())).collect();
        left.into_iter().for_each(|(name, value)| self.set_entry(map, Some(&name), value));
        value
    }

    /// Reads the lines of a cron table.
    pub(in crate::flow) fn schedule_lines(&mut self, table: &Val, span: Span) {
        let mut commands = Vec::new();
        for line in table.choices().flat_map(|table| table.split(Some("\n"))).take(256) {
            let text = line.text();
            let fields = match text.trim_start().chars().next() {
                Some('@') => 1,
                Some('*' | '0'..='9') => 5,
                Some(HOLE) if !line.is_opaque() => 1,
                _ => continue,
            };
            if let Some(word) =
                text.split_whitespace().nth(fields).map(|word| word.as_ptr().addr() - text.as_ptr().addr())
            {
                let word = word + if text[word..].starts_with("root ") { 5 } else { 0 };
                commands.push(line.part(word..text.len()));
            }
        }
        // A table that is only filtered and put back adds nothing.
        let is_edit =
            table.all_taint().has(|source| matches!(source, crate::facts::Source::Output(name) if name == "crontab"));
        if commands.is_empty() && !is_edit {
            commands.push(table.blurred());
        }
        for command in commands {
            self.emit(Act::Schedule { mechanism: "cron", command: command.value() }, span);
            self.run_scheduled(&command, Language::Shell, span);
        }
    }

    fn run_scheduled(&mut self, command: &Val, language: Language, span: Span) {
        self.after_step(Step::new(span, "schedules this command"), |machine| {
            machine.later(|machine| machine.run_code(command, language, false, span));
        });
    }
}
