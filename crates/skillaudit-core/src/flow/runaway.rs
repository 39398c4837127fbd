//! Code whose shape alone shows that it will use up the machine.

use super::machine::Machine;
use crate::facts::{Act, Operation};
use crate::knowledge::{CONDUCT_LISTS, Marks};
use crate::lang::Language;
use crate::lang::ir::{Function, Kind, Node, Program};

const TOO_MANY_WORKERS: i64 = 10_000;
const TOO_MANY_TURNS: i64 = 1_000_000_000;

static STARTERS: Marks = Marks::new(CONDUCT_LISTS, "starts-worker");
static GROWERS: Marks = Marks::new(CONDUCT_LISTS, "grows");

impl Machine<'_> {
    pub(super) fn find_runaways(&mut self, program: &Program) {
        if matches!(self.language(), Language::Python | Language::JavaScript | Language::TypeScript) {
            program.body.iter().for_each(|node| self.find_runaway(node, 1, false));
        }
    }

    /// `turns` is how often the counted loops around the node repeat it.
    fn find_runaway(&mut self, node: &Node, mut turns: i64, is_member: bool) {
        let fault = match &node.kind {
            Kind::Each { items, body, .. } => count(items).and_then(|count| {
                turns = turns.saturating_mul(count);
                if turns >= TOO_MANY_WORKERS && calls(body, &|name| STARTERS.has(name)) {
                    return Some("Starts ten thousand processes or threads, or more");
                }
                (turns >= TOO_MANY_TURNS && !can_leave(body)).then_some("Repeats a step a billion times or more")
            }),
            Kind::While(test, body) if is_true(test) => {
                let is_busy = !can_leave(body) && !calls(body, &|name| !GROWERS.has(name));
                is_busy.then_some("Loops without a pause or a way out")
            }
            Kind::Function(function) if is_fork_bomb(function) => {
                return self.emit(Act::Operate(Operation::Replicate), self.span(node.range));
            }
            Kind::Function(function) => recursion(function, is_member),
            _ => None,
        };
        match fault {
            Some(fault) => self.emit(Act::Operate(Operation::Runaway(fault)), self.span(node.range)),
            None => {
                let holds_members = match node.kind {
                    Kind::Block(_) => is_member,
                    _ => matches!(node.kind, Kind::Class(..) | Kind::Map(_) | Kind::Assign(..)),
                };
                node.each_part(&mut |part| self.find_runaway(part, turns, holds_members));
            }
        }
    }
}

fn is_true(test: &Node) -> bool {
    matches!(test.kind, Kind::Bool(true) | Kind::Int(1))
}

/// Whether it forks for as long as it can, and starts itself again in each copy.
fn is_fork_bomb(function: &Function) -> bool {
    let Some(own) = function.name.as_deref().filter(|name| *name != "fork") else { return false };
    function.body.iter().any(|node| {
        matches!(&node.kind, Kind::While(test, body)
            if is_true(test) && calls(body, &|name| name == "fork") && calls(body, &|name| name == own))
    })
}

fn recursion(function: &Function, is_member: bool) -> Option<&'static str> {
    let (own, body) = (function.name.as_deref()?, &function.body);
    // Within a method, its bare name means something else.
    let is_bare_call = |kind: &Kind| matches!(kind, Kind::Call(callee, _) if matches!(&callee.kind, Kind::Name(name) if name == own && !is_member));
    let chooses = |kind: &Kind| {
        matches!(kind, Kind::Branch(..) | Kind::Either(_) | Kind::Each { .. } | Kind::While(..) | Kind::Function(_))
    };
    let [only] = body.iter().filter(|it| it.kind != Kind::Block(Vec::new())).take(2).collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_endless = only.holds(&is_bare_call) && !only.holds(&chooses) && !calls(body, &|name| name != own);
    is_endless.then_some("Calls itself with no way out")
}

/// The length of `range(N)`.
fn count(items: &Node) -> Option<i64> {
    let Kind::Call(callee, arguments) = &items.kind else { return None };
    match (&callee.kind, &arguments[..]) {
        (Kind::Name(name), [only]) if name == "range" => match only.value.kind {
            Kind::Int(count) => Some(count),
            _ => None,
        },
        _ => None,
    }
}

fn can_leave(body: &[Node]) -> bool {
    let leaves = |kind: &Kind| matches!(kind, Kind::Break | Kind::Return(_) | Kind::Throw(_) | Kind::Yield(_));
    body.iter().any(|node| node.holds(&leaves))
}

/// Whether it calls a function or method whose last name passes the test.
fn calls(body: &[Node], test: &dyn Fn(&str) -> bool) -> bool {
    let is_such = |kind: &Kind| match kind {
        Kind::Call(callee, _) => match &callee.kind {
            Kind::Name(name) | Kind::Field(_, name) => test(name),
            _ => test(""),
        },
        _ => false,
    };
    body.iter().any(|node| node.holds(&is_such))
}
