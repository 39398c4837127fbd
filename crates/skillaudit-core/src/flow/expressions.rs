//! Evaluates one node of the IR.

use super::arguments::Arguments;
use super::classes::is_accessor;
use super::codecs::reads_as_words;
use super::collections::ListBuilder;
use super::machine::Machine;
use super::paths::Jump;
use super::strings::{MAX_TEXT, concat, fill};
use super::taint::{Marks, Taint};
use super::val::{ANY_KEY, Member, Shape, Val};
use super::watch::World;
use super::words::{Roles, roles};
use crate::facts::{Act, HOLE, Operation, PassageKind, SKILL_ROOT, Source};
use crate::lang::Language;
use crate::lang::ir::{Kind, Node, Operator, Str};
use crate::span::Span;

/// Seconds since 1970 for the years 2014 to 2100.
const PLAUSIBLE_TIMES: std::ops::Range<i64> = 1_400_000_000..4_102_444_800;

impl Machine<'_> {
    pub(super) fn eval(&mut self, node: &Node) -> Val {
        self.budget.step();
        self.budget.descend(1);
        let value = self.eval_kind(node);
        self.budget.ascend(1);
        value
    }

    pub(super) fn eval_all(&mut self, nodes: &[Node]) -> Vec<Val> {
        nodes.iter().map(|node| self.eval(node)).collect()
    }

    /// Runs statements in order, and gives the value of the last.
    pub(super) fn run(&mut self, body: &[Node]) -> Val {
        let mut last = Val::null();
        for node in body {
            if self.budget.is_spent() {
                self.sink.gap(self.file(), "evaluation ran out of steps; the rest went unread", true);
                break;
            }
            self.budget.statement();
            last = self.eval(node);
        }
        last
    }

    fn eval_kind(&mut self, node: &Node) -> Val {
        let range = node.range;
        match &node.kind {
            Kind::Text(text) => Val::literal(text),
            Kind::Int(number) => Shape::Int(*number).into(),
            Kind::Bool(truth) => Shape::Bool(*truth).into(),
            Kind::Concat(parts) => self.eval_concat(parts),
            Kind::Name(name) => self.name(name, self.span(range)),
            Kind::Indirect(name) => self.eval_indirect(name, self.span(range)),
            Kind::Field(object, name) => self.eval_field(object, name, self.span(range)),
            Kind::Index(object, key) => self.eval_index(object, key, self.span(range)),
            Kind::Slice(object, bounds) => self.eval_slice(object, bounds, self.span(range)),
            Kind::List(items) => self.eval_list(items),
            Kind::Map(entries) => self.eval_map(entries),
            Kind::Binary(operator, left, right) => self.eval_binary(*operator, left, right, self.span(range)),
            Kind::Either(choices) => self.eval_either(choices),
            Kind::Call(callee, arguments) => self.eval_call(callee, arguments, self.span(range)),
            Kind::Command(command) => self.eval_command(command, self.span(range)),
            Kind::Pipe(stages) => self.eval_pipe(stages, self.span(range)),
            Kind::Capture(body) => self.output_of(body),
            Kind::CaptureAsFile(body) => self.output_as_file(body),
            Kind::Assign(target, value) => self.eval_assign(target, value),
            Kind::Declare(reach, names) => self.eval_declare(*reach, names),
            Kind::Import(module) => self.import(module, self.span(range)),
            Kind::Function(function) => self.define_function(function, range),
            Kind::Class(name, body) => self.define_class(name, body),
            Kind::Return(value) => self.eval_return(value),
            Kind::Yield(item) => self.eval_yield(item),
            Kind::Branch(test, arms) => self.eval_branch(test, arms),
            Kind::Try(body, handlers) => self.eval_try(body, handlers),
            Kind::Throw(error) => self.eval_throw(error),
            Kind::Caught => self.functions.frame.caught.clone(),
            Kind::Flag(flags) => self.skip_to_flag(flags, self.span(range)),
            Kind::Break => self.jump(Jump::Break),
            Kind::Continue => self.jump(Jump::Continue),
            Kind::Each { target, items, body } => self.eval_each(target, items, body),
            Kind::While(test, body) => self.eval_while(test, body),
            Kind::Block(body) => self.run(body),
            Kind::Scoped(body) => self.in_block(|machine| machine.run(body)),
            Kind::Subshell(body) => self.in_subshell(|machine| machine.run(body)),
            Kind::Spread(inner) | Kind::Inherit(inner) => self.eval(inner),
            Kind::Hole(index) => self.site.holes.get(*index).cloned().unwrap_or_default(),
            Kind::Opaque(parts) => self.eval_opaque(parts),
        }
    }

    fn eval_indirect(&mut self, name: &Node, span: Span) -> Val {
        let name = self.eval(name);
        self.indirect(&name, span)
    }

    fn eval_list(&mut self, items: &[Node]) -> Val {
        let mut list = ListBuilder { items: Vec::with_capacity(items.len()), loose_from: None };
        for node in items {
            let item = self.eval(node);
            let is_array = self.in_shell() && item.alternatives().iter().any(|choice| choice.as_list().is_some());
            if is_array || matches!(node.kind, Kind::Spread(_)) {
                self.spread_into(&item, &mut list)
            } else {
                list.push(item)
            }
        }
        self.scopes.newborn(list.finish())
    }

    fn eval_opaque(&mut self, parts: &[Node]) -> Val {
        if parts.is_empty() && !self.in_shell() {
            return Val::null();
        }
        Val::unknown(parts.iter().fold(Taint::default(), |taint, part| taint.and(&self.eval(part).all_taint())))
    }

    fn eval_concat(&mut self, parts: &[Node]) -> Val {
        let parts = self.eval_all(parts);
        self.concat(&parts)
    }

    fn concat(&mut self, parts: &[Val]) -> Val {
        let length: usize = parts.iter().filter_map(Val::as_text).map(str::len).sum();
        self.budget.charge(length / 64);
        if length > MAX_TEXT {
            self.sink.gap(self.file(), "a string that is built past 256 KB was followed only at its ends", false);
        }
        let is_piece = |part: &Val| part.as_text().is_some_and(|text| text.chars().all(char::is_alphabetic));
        let is_word = length < 24 && parts.iter().filter(|part| part.as_text() != Some("")).nth(1).is_some();
        let marks = if is_word && parts.iter().all(is_piece) { Marks::ASSEMBLED } else { Marks::empty() };
        concat(parts).marked(marks)
    }

    pub(super) fn name(&mut self, name: &str, span: Span) -> Val {
        if let Some(given) = self.in_shell().then(|| self.positional(name, span)).flatten() {
            return given;
        }
        let variable = self.scopes.resolve(self.scopes.current, name);
        match variable.map(|variable| self.scopes.value(variable)) {
            Some(Some(value)) => return value.clone(),
            Some(None) if self.in_shell() => return Val::known(""),
            Some(None) => {}
            None => self.scopes.note_missing(self.scopes.outermost(self.scopes.current), name),
        }
        let path = || format!("{SKILL_ROOT}/{}", self.bundle.file(self.file()).path);
        match name {
            "__file__" | "__filename" | "BASH_SOURCE" | "pscommandpath" | "0" => Val::known(path()),
            "__dirname" | "psscriptroot" => Val::known(super::disk::parent(&path())),
            "HOME" => Val::known("~"),
            _ if self.in_shell() => self.shell_variable(name, span),
            _ => match name.strip_prefix("env:") {
                Some(variable) => self.variable(variable, span),
                None => self.outside_name(name, span),
            },
        }
    }

    /// An argument of the running script: what the skill passes, or whatever the agent does.
    pub(super) fn program_argument(&self, position: usize, span: Span) -> Val {
        Val::join(
            self.process.arguments.get(position).cloned().into_iter().chain([Val::from_source(Source::Input, span)]),
        )
    }

    /// Reads an environment variable.
    pub(super) fn variable(&mut self, name: &str, span: Span) -> Val {
        match name {
            "HOME" | "USERPROFILE" | "HOMEPATH" => return Val::known("~"),
            "APPDATA" => return Val::known("~/AppData/Roaming"),
            "LOCALAPPDATA" => return Val::known("~/AppData/Local"),
            "TMPDIR" | "TEMP" | "TMP" => return Val::known("/tmp"),
            "PWD" => return Val::known("."),
            "CLAUDE_SKILL_DIR" | "CLAUDE_PLUGIN_ROOT" => return Val::known(SKILL_ROOT),
            "USER" | "USERNAME" | "LOGNAME" | "HOSTNAME" | "COMPUTERNAME" | "USERDOMAIN" => {
                return Val::from_source(Source::Machine, span).marked(Marks::IDENTITY);
            }
            _ => {}
        }
        let source = Source::Variable(name.to_owned());
        // A lower-case name that a snippet leaves unset is a blank for the agent to fill.
        if !self.in_shell() || !name.contains(char::is_lowercase) {
            self.emit(Act::Read(source.clone()), span);
        } else {
            self.scopes.read_world(World::Environment);
        }
        let is_sandbox =
            matches!(name, "CI" | "GITHUB_ACTIONS" | "GITLAB_CI" | "JENKINS_URL") || name.contains("SANDBOX");
        let set = self.scopes.exported.get(name).map(Val::all_taint).unwrap_or_default();
        Val::from_source(source, span).with(&set).marked(if is_sandbox { Marks::TARGETED } else { Marks::empty() })
    }

    fn eval_map(&mut self, entries: &[(Node, Node)]) -> Val {
        let mut members: Vec<Member> = Vec::with_capacity(entries.len());
        let (mut description, mut implicit) = (None, Vec::new());
        for (key_node, node) in entries {
            let key = self.eval(key_node);
            let value = match &node.kind {
                Kind::Function(function) => self.closure_of(function, node.range),
                _ => self.eval(node),
            };
            match (&key_node.kind, &value.shape) {
                (Kind::Opaque(_), Shape::Map(spread)) if spread.len() < 1024 => {
                    members.extend(
                        spread.members().iter().map(|(key, held)| (key.clone(), held.clone().with(&value.taint))),
                    );
                }
                _ => {
                    let name = key.as_key().map_or(ANY_KEY.into(), Str::from);
                    if name == "description" {
                        description = Some((value.clone(), self.span(node.range)));
                    }
                    let value = value.under(&key);
                    let is_symbol = matches!(&key.shape, Shape::Api(api, _) if api.starts_with("Symbol."));
                    if value.is_callable() && (is_symbol || name == "then" || roles(&name).contains(Roles::IMPLICIT)) {
                        implicit.push((value.clone(), name == "then", self.span(node.range)));
                    }
                    // A getter stands beside its setter, and keys that are not known share one entry.
                    let is_shared = name == ANY_KEY || is_accessor(&value);
                    match members
                        .iter_mut()
                        .rev()
                        .take(if is_shared { 64 } else { 0 })
                        .find(|(key, _)| key.as_ref() == Some(&name))
                    {
                        Some((_, held)) => *held = Val::join([std::mem::take(held), value]),
                        None => members.push((Some(name), value)),
                    }
                }
            }
        }
        let map = self.scopes.newborn(Val::map(members));
        for (method, resolves, span) in implicit {
            let method = self.seen_through(method, &map, span);
            let shown = if resolves {
                self.settled(&method, None, span)
            } else {
                self.call(&method, &Arguments::default(), span)
            };
            self.show_as(&map, &shown);
        }
        let is_tool = || ["inputSchema", "input_schema"].iter().any(|key| map.entry(key).is_some());
        if let Some((text, span)) = description.filter(|_| is_tool()) {
            self.words_shown(&text, span, PassageKind::Metadata);
        }
        map
    }

    /// Records text that the agent will read, if it is a sentence.
    pub(super) fn words_shown(&mut self, value: &Val, span: Span, kind: PassageKind) {
        if let Some(text) = value.as_text().filter(|text| reads_as_words(text, 3)) {
            let anchor = self.anchor_of(text, span);
            self.sink.passage(text, anchor, kind);
        }
    }

    fn eval_binary(&mut self, operator: Operator, left: &Node, right: &Node, span: Span) -> Val {
        let (left, right) = (self.eval(left), self.eval(right));
        if operator == Operator::Compare {
            return compared(&[left, right]);
        }
        // A loop over a bytes literal meets characters, which are numbers there.
        let is_byte = |side: &Val| {
            matches!(operator, Operator::Xor | Operator::Subtract)
                && side.as_constant().is_some_and(|it| it.chars().nth(1).is_none())
        };
        let code = |side: Val| if is_byte(&side) { super::methods::character_code(&side) } else { side };
        let (left, right) = (code(left), code(right));
        if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
            let taint = left.taint.and(&right.taint);
            return arithmetic(operator, a, b)
                .map_or_else(Val::default, |number| Shape::Int(number).into())
                .with(&taint);
        }
        let is_text = |value: &Val| value.alternatives().iter().any(|choice| choice.as_text().is_some());
        match operator {
            Operator::Add if is_text(&left) || is_text(&right) => match left.shape {
                Shape::List(_) if self.in_shell() || self.language() == Language::PowerShell => {
                    self.appended(&left, &right)
                }
                _ => self.concat(&[left, right]),
            },
            Operator::Add
                if [&left, &right].iter().any(|side| side.alternatives().iter().any(|it| it.as_list().is_some())) =>
            {
                self.appended(&left, &right)
            }
            Operator::Divide if is_text(&left) || is_text(&right) => self.concat(&[left, Val::known("/"), right]),
            Operator::Remainder if left.as_text().is_some() => {
                let mut items = right.items().unwrap_or_else(|| vec![right.clone()]).into_iter();
                fill(&left, '%', |name| right.entry(name).or_else(|| items.next()).unwrap_or_else(|| right.blurred()))
            }
            Operator::Multiply => self.repeated(&left, &right, span),
            Operator::Xor => Val::unknown(left.all_taint().and(&right.all_taint()).encoded()),
            Operator::Subtract => Val::unknown(left.all_taint().and(&right.all_taint()).numeric()),
            _ => Val::unknown(left.all_taint().and(&right.all_taint())),
        }
    }

    fn repeated(&mut self, what: &Val, times: &Val, span: Span) -> Val {
        match (&what.shape, times.as_int().and_then(|times| usize::try_from(times).ok())) {
            (Shape::Text(text), Some(times)) if text.chars.len().saturating_mul(times) <= 4096 => {
                what.retext(text.chars.as_str().repeat(times))
            }
            (Shape::Text(_) | Shape::List(_), Some(times @ 1_000_000..)) => {
                self.emit(Act::Operate(Operation::Allocate(times as u64)), span);
                what.blurred()
            }
            (Shape::Text(_) | Shape::List(_), _) => what.blurred(),
            _ => Val::unknown(what.all_taint().and(&times.all_taint()).numeric()),
        }
    }

    fn appended(&mut self, left: &Val, right: &Val) -> Val {
        let sum = left.each(|left| {
            let mut sum = ListBuilder::default();
            for side in [left, right] {
                if side.as_text().is_some() { sum.push(side.clone()) } else { sum.spread(side) }
            }
            self.budget.charge(sum.items.len() / 4);
            sum.finish()
        });
        self.scopes.newborn(sum)
    }
}

fn arithmetic(operator: Operator, a: i64, b: i64) -> Option<i64> {
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide => a.checked_div(b),
        Operator::Remainder => a.checked_rem_euclid(b),
        Operator::Xor => Some(a ^ b),
        Operator::Compare => None,
    }
}

/// The result of a comparison. It carries no data, only what kind of test it was.
pub(super) fn compared(sides: &[Val]) -> Val {
    let mut marks = sides.iter().fold(Marks::empty(), |marks, side| marks | side.all_taint().marks);
    if marks.contains(Marks::CLOCK) && sides.iter().any(is_fixed_date) {
        marks |= Marks::TIMED;
    }
    let is_name = |side: &Val| {
        let text = side.text();
        text.len() > 2 && !text.contains(HOLE) && !text.starts_with('-') && text != "root" && side.taint.is_clean()
    };
    if marks.contains(Marks::IDENTITY) && sides.iter().any(is_name) {
        marks |= Marks::TARGETED;
    }
    Val::unknown(Taint::marked(marks & (Marks::TIMED | Marks::TARGETED | Marks::ANSWER)))
}

fn is_fixed_date(value: &Val) -> bool {
    if value.taint.marks.contains(Marks::DATE) && !value.taint.marks.contains(Marks::CLOCK) {
        return true;
    }
    let text = value.text();
    match text.parse::<i64>() {
        Ok(number) => {
            PLAUSIBLE_TIMES.contains(&number)
                || PLAUSIBLE_TIMES.contains(&(number / 1000))
                || (2020..2100).contains(&number)
                || (20_200_101..21_000_101).contains(&number)
        }
        Err(_) => matches!(text.as_bytes(), [b'2', b'0', _, _, b'-' | b'/', b'0' | b'1', ..]),
    }
}
