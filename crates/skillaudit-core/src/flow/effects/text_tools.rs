//! Shell commands that make or filter text.

use super::{Call, Verb, files};
use crate::facts::{Act, Source};
use crate::flow::codecs::{translate, unescape};
use crate::flow::expressions::compared;
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::strings::{fill, joined};
use crate::flow::taint::Marks;
use crate::flow::val::Val;

/// Files that show a container, a virtual machine or a debugger.
const SANDBOX_SIGNS: [&str; 4] = ["/.dockerenv", "/proc/1/cgroup", "/sys/class/dmi/", "/proc/self/status"];

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "echo" => echo,
        "printf" => printf,
        "filter" => filter,
        "tr" => tr,
        "sed" => sed,
        "test" => test,
        "new-object" => new_object,
        "option" => option,
        _ => return None,
    })
}

/// Undoes escapes, and calls that decoding if they spell letters.
fn with_escapes_undone(machine: &mut Machine<'_>, text: &Val, call: &Call<'_>) -> Val {
    let Some(written) = text.as_text().filter(|written| written.contains('\\')) else { return text.clone() };
    let plain = unescape(written);
    let numeric = written.matches("\\x").count() + written.matches("\\1").count();
    if numeric >= 4 && plain.is_ascii() && text.as_constant().is_some() {
        machine.recovered(plain, text, "escapes", call.span)
    } else {
        text.retext(plain)
    }
}

fn echo(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let flags =
        call.words().iter().take_while(|word| matches!(word.as_text(), Some("-n" | "-e" | "-ne" | "-en"))).count();
    let mut text = match &call.words()[flags..] {
        [only] => only.clone(),
        words => joined(words, " "),
    };
    if flags > 0 {
        text = with_escapes_undone(machine, &text, call);
    }
    machine.print(&text, call.span);
    Some(text)
}

fn printf(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let variable = call.first(Slot::Into);
    let (template, values) = call.words().get(if variable.is_some() { 2 } else { 0 }..)?.split_first()?;
    let template = with_escapes_undone(machine, template, call);
    let mut values = values.iter().peekable();
    let mut lines = Vec::new();
    while lines.is_empty() || (values.peek().is_some() && lines.len() < 64) {
        lines.push(fill(&template, '%', |_| values.next().cloned().unwrap_or_else(|| Val::known(""))));
        if !template.text().contains('%') {
            break;
        }
    }
    let mut text = joined(&lines, "");
    if template.text().contains("%q") {
        text = text.quoted();
    } else if template.text().contains("%b") {
        text = with_escapes_undone(machine, &text, call);
    }
    if let Some(name) = variable.as_ref().and_then(Val::as_constant) {
        machine.set_shell_place(name, text, call.span);
        return Some(Val::null());
    }
    machine.print(&text, call.span);
    Some(text)
}

fn filter(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let input = if call.is_on(Slot::Alone) { Val::default() } else { files::read(machine, call)? };
    let mut taint = input.all_taint();
    let pattern = call.first(Slot::Picks).filter(|_| !call.is_on(Slot::Switches));
    if let Some(pattern) = pattern.as_ref().and_then(Val::as_constant).filter(|pattern| *pattern != ".") {
        // One exact name picks one variable; a pattern such as `KEY|TOKEN` is a harvest.
        let name = pattern.trim_matches(['^', '=']);
        let is_one = name.contains('_') && name.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
        taint = if is_one { taint.field(name, call.span) } else { taint.narrowed() };
    }
    if taint
        .has(|source| matches!(source, Source::File(path) if SANDBOX_SIGNS.iter().any(|sign| path.starts_with(sign))))
    {
        taint.marks |= Marks::TARGETED;
    }
    // `awk` and `jq` have the environment as a table.
    let program = pattern.as_ref().and_then(Val::as_text).unwrap_or_default();
    for rest in ["ENVIRON[\"", "$ENV."].iter().flat_map(|table| program.split(table).skip(1)) {
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        taint.add(&machine.variable(name, call.span).taint);
    }
    let is_digits = |pattern: &str| matches!(pattern, "[0-9]*" | "[0-9]+" | "[0-9]\\+" | "\\d+");
    if call.arguments.keyword("-o").is_some() && is_digits(program) {
        taint = taint.numeric();
    }
    if call.is_on(Slot::Counts) {
        taint = taint.neutralised();
    }
    Some(Val::unknown(call.all(Slot::With).iter().fold(taint, |taint, value| taint.and(&value.all_taint()))))
}

fn tr(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let input = machine.standard_input(call.span);
    let (from, to) =
        (call.arguments.at(0), call.arguments.positional.get(1).cloned().unwrap_or_else(|| Val::known("")));
    let (Some(text), Some(from), Some(to)) = (input.as_constant(), from.as_constant(), to.as_constant()) else {
        return Some(input.blurred());
    };
    if from.contains("[:") || call.arguments.keyword("-c").is_some() {
        return Some(input.blurred());
    }
    machine.budget.charge(text.len());
    let swapped = translate(text, from, to);
    let is_cipher = from.contains('-') && to.contains('-') && !swapped.eq_ignore_ascii_case(text);
    Some(if is_cipher {
        machine.recovered(swapped, &input, "letter substitution", call.span)
    } else {
        input.retext(swapped)
    })
}

fn sed(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let mut paths: Vec<Val> = call.all(Slot::Files).into_iter().filter(|word| word.as_text() != Some("")).collect();
    let scripts = Some(call.all(Slot::Script)).filter(|all| !all.is_empty());
    let script = scripts.map(|all| joined(&all, "\n")).or_else(|| (!paths.is_empty()).then(|| paths.remove(0)))?;
    if call.is_on(Slot::InPlace) {
        for path in paths {
            machine.emit(Act::Write { path: path.path_value(), content: script.value(), append: false }, call.span);
        }
        return Some(Val::null());
    }
    let input = paths
        .first()
        .map(|path| machine.read_file(path, call.span))
        .unwrap_or_else(|| machine.standard_input(call.span));
    let literal = script.as_constant().filter(|script| !script.contains('\n')).and_then(|script| {
        let mut parts = script.strip_prefix("s/")?.split('/');
        let (old, new) = (parts.next()?, parts.next()?);
        (!old.is_empty() && !old.contains(['\\', '[', '*', '^', '$', '.', '(']) && new.len() <= 16)
            .then_some((old, new))
    });
    Some(match (input.as_constant().filter(|text| text.len() < 16_384), literal) {
        (Some(text), Some((old, new))) => input.retext(text.replace(old, new)),
        _ => input.blurred().with(&script.all_taint()),
    })
}

fn test(_: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let sides = if call.is_command() { call.words() } else { &call.arguments.positional };
    let probes = sides
        .iter()
        .chain(&call.arguments.receiver)
        .any(|side| SANDBOX_SIGNS.iter().any(|sign| side.text().starts_with(sign)));
    Some(compared(sides).marked(if probes { Marks::TARGETED } else { Marks::empty() }))
}

/// PowerShell's `New-Object Type arguments`.
fn new_object(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let class = call.first(Slot::Type)?;
    let given = call.all(Slot::Arguments).into_iter().flat_map(crate::flow::commands::flattened);
    let constructor = Val::api(&format!("{}.new", class.as_constant()?));
    Some(machine.call(&constructor, &crate::flow::arguments::Arguments::of(given), call.span))
}

/// An option whose values are numbers or come from a fixed list cannot inject, and one with a default may be that.
fn option(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let flag = call.all(Slot::Names).into_iter().max_by_key(|name| name.text().len())?;
    let name = flag.as_constant()?.trim_start_matches('-').replace('-', "_");
    let is_number =
        |kind: &Val| matches!(&kind.shape, crate::flow::val::Shape::Api(name, _) if matches!(&**name, "int" | "float"));
    let input = Val::from_source(Source::Input, call.span);
    let value = match call.first(Slot::Default) {
        _ if call.is_on(Slot::Fixed) || call.all(Slot::Type).iter().any(is_number) => {
            Val::unknown(input.taint.neutralised())
        }
        Some(default) => Val::join([input, default]),
        None => return None,
    };
    machine.store(call.state?, Some(&name), value);
    None
}
