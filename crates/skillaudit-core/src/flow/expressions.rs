//! Evaluates one node of the IR.

use std::rc::Rc;

use super::codecs::reads_as_words;
use super::machine::Machine;
use super::strings::{MAX_TEXT, concat, fill};
use super::taint::{Marks, Taint};
use super::val::{ANY_KEY, Member, Shape, Val};
use crate::facts::{Act, HOLE, Operation, PassageKind, SKILL_ROOT, Source};
use crate::lang::Language;
use crate::lang::ir::{Kind, Node, Operator};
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
        let span = self.span(node.range);
        match &node.kind {
            Kind::Text(text) => self.literal(text),
            Kind::Int(number) => Shape::Int(*number).into(),
            Kind::Bool(truth) => Shape::Bool(*truth).into(),
            Kind::Concat(parts) => self.eval_concat(parts),
            Kind::Name(name) => self.name(name, span),
            Kind::Field(object, name) => self.eval_field(object, name, span),
            Kind::Index(object, key) => self.eval_index(object, key, span),
            Kind::Slice(object, bounds) => self.eval_slice(object, bounds, span),
            Kind::List(items) => Val::list(self.eval_all(items)),
            Kind::Map(entries) => self.eval_map(entries),
            Kind::Binary(operator, left, right) => self.eval_binary(*operator, left, right, span),
            Kind::Either(choices) => Val::join(self.eval_all(choices)),
            Kind::Call(callee, arguments) => self.eval_call(callee, arguments, span),
            Kind::Command(command) => self.eval_command(command, span),
            Kind::Pipe(stages) => self.eval_pipe(stages, span),
            Kind::Capture(body) => self.output_of(body),
            Kind::CaptureAsFile(body) => self.output_as_file(body),
            Kind::Assign(target, value) => self.eval_assign(target, value),
            Kind::Import(module) => self.import(module, span),
            Kind::Function(function) => self.define_function(function, node.range),
            Kind::Class(name, body) => self.define_class(name, body),
            Kind::Return(value) => self.eval_return(value),
            Kind::Branch(test, arms) => self.eval_branch(test, arms),
            Kind::Each { target, items, body } => self.eval_each(target, items, body, node.range),
            Kind::While(test, body) => self.eval_while(test, body, node.range),
            Kind::Block(body) | Kind::Scoped(body) | Kind::Subshell(body) => self.run(body),
            Kind::Try(body, handlers) => {
                let test = Node { kind: Kind::Opaque(Vec::new()), range: node.range };
                self.eval_branch(&test, &[std::slice::from_ref(body), handlers].concat())
            }
            Kind::Spread(inner) | Kind::Inherit(inner) | Kind::Throw(inner) => self.eval(inner),
            Kind::Indirect(name) => self.eval(name).blurred(),
            Kind::Yield(item) => {
                self.eval_return(&Node { kind: Kind::List(vec![(**item).clone()]), range: node.range })
            }
            Kind::Declare(..) | Kind::Caught | Kind::Break | Kind::Continue => Val::null(),
            Kind::Hole(index) => self.site.holes.get(*index).cloned().unwrap_or_default(),
            Kind::Opaque(parts) => self.eval_opaque(parts),
        }
    }

    fn eval_opaque(&mut self, parts: &[Node]) -> Val {
        if parts.is_empty() && !self.in_shell() {
            return Val::null();
        }
        Val::unknown(parts.iter().fold(Taint::default(), |taint, part| taint.and(&self.eval(part).all_taint())))
    }

    fn literal(&mut self, text: &str) -> Val {
        self.budget.charge(text.len() / 64);
        Val::known(text)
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
        if let Some((_, value)) = self.scopes.find(self.scopes.current, name) {
            return value.clone();
        }
        let path = || format!("{SKILL_ROOT}/{}", self.bundle.file(self.file()).path);
        match name {
            "__file__" | "__filename" | "BASH_SOURCE" | "pscommandpath" | "0" => Val::known(path()),
            "__dirname" | "psscriptroot" => Val::known(super::disk::parent(&path())),
            "HOME" => Val::known("~"),
            _ if self.in_shell() => self.starred(name, span).unwrap_or_else(|| self.shell_variable(name, span)),
            _ => match name.strip_prefix("env:") {
                Some(variable) => self.variable(variable, span),
                None => self.outside_name(name, span),
            },
        }
    }

    fn shell_variable(&mut self, name: &str, span: Span) -> Val {
        match name {
            "@" | "*" => Val::join([Val::list(self.process.arguments.clone()), Val::from_source(Source::Input, span)]),
            "OPTARG" | "REPLY" => Val::from_source(Source::Input, span),
            "?" | "$" | "!" | "#" | "-" | "_" | "RANDOM" | "LINENO" | "OPTIND" | "BASH_REMATCH" | "SECONDS" => {
                Val::default()
            }
            "IFS" => Val::known(" "),
            _ => match name.parse::<usize>() {
                Ok(position) => self.program_argument(position.saturating_sub(1), span),
                Err(_) => self.variable(name, span),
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
        }
        let is_sandbox =
            matches!(name, "CI" | "GITHUB_ACTIONS" | "GITLAB_CI" | "JENKINS_URL") || name.contains("SANDBOX");
        let set = self.scopes.exported.get(name).map(Val::all_taint).unwrap_or_default();
        Val::from_source(source, span).with(&set).marked(if is_sandbox { Marks::TARGETED } else { Marks::empty() })
    }

    fn eval_map(&mut self, entries: &[(Node, Node)]) -> Val {
        let mut members: Vec<Member> = Vec::with_capacity(entries.len());
        let mut description = None;
        for (key_node, node) in entries {
            let (key, value) = (self.eval(key_node), self.eval(node));
            match (&key_node.kind, &value.shape) {
                (Kind::Opaque(_), Shape::Map(spread)) if spread.len() < 1024 => {
                    members.extend(
                        spread.members().iter().map(|(key, held)| (key.clone(), held.clone().with(&value.taint))),
                    );
                }
                _ => {
                    let name = key.as_key();
                    if name.as_deref() == Some("description") {
                        description = Some((value.clone(), self.span(node.range)));
                    }
                    members.push((Some(Rc::from(name.as_deref().unwrap_or(ANY_KEY))), value.with(&key.taint)));
                }
            }
        }
        let map = Val::map(members);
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
        let [left, right] =
            [left, right].map(|side| if is_byte(&side) { super::methods::character_code(&side) } else { side });
        if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
            let taint = left.taint.and(&right.taint);
            return arithmetic(operator, a, b)
                .map_or_else(Val::default, |number| Shape::Int(number).into())
                .with(&taint);
        }
        let is_text = |value: &Val| value.choices().any(|choice| choice.as_text().is_some());
        match operator {
            Operator::Add if is_text(&left) || is_text(&right) => match left.shape {
                Shape::List(_) if self.in_shell() || self.language() == Language::PowerShell => appended(&left, &right),
                _ => self.concat(&[left, right]),
            },
            Operator::Add if [&left, &right].iter().any(|side| side.choices().any(|c| c.items().is_some())) => {
                let sum = left.each(|left| appended(left, &right));
                self.budget.charge(left.items().map_or(0, |items| items.len() / 4));
                sum
            }
            Operator::Divide if is_text(&left) || is_text(&right) => self.concat(&[left, Val::known("/"), right]),
            Operator::Remainder if left.as_text().is_some() => {
                let mut items = right.items().unwrap_or_else(|| vec![right.clone()]).into_iter();
                fill(&left, '%', |name| right.entry(name).or_else(|| items.next()).unwrap_or_else(|| right.blurred()))
            }
            Operator::Multiply => self.repeated(&left, &right, span),
            Operator::Xor => Val::unknown(left.all_taint().and(&right.all_taint()).encoded()),
            Operator::Subtract => Val::unknown(left.all_taint().and(&right.all_taint()).neutralised()),
            _ => Val::unknown(left.all_taint().and(&right.all_taint())),
        }
    }

    fn repeated(&mut self, what: &Val, times: &Val, span: Span) -> Val {
        match (&what.shape, times.as_int().and_then(|times| usize::try_from(times).ok())) {
            (Shape::Text(text), Some(times)) if text.chars.len().saturating_mul(times) <= 4096 => {
                what.retext(text.chars.repeat(times))
            }
            (Shape::Text(_) | Shape::List(_), Some(times @ 1_000_000..)) => {
                self.emit(Act::Operate(Operation::Allocate(times as u64)), span);
                what.blurred()
            }
            (Shape::Text(_) | Shape::List(_), _) => what.blurred(),
            _ => Val::unknown(what.all_taint().and(&times.all_taint()).neutralised()),
        }
    }
}

fn appended(left: &Val, right: &Val) -> Val {
    let items = |side: &Val| side.choices().find_map(|choice| choice.items()).unwrap_or_else(|| vec![side.clone()]);
    let all = [items(left), items(right)].concat();
    if all.len() > 16_384 { left.blurred().with(&right.all_taint()) } else { Val::list(all) }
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
