//! Constructs that several languages have and the IR lacks, put together from those that it has.

use super::ir::{Kind, Node, Operator, Range, Reach};

impl Node {
    /// Adds a step that keeps the value in a variable which no program can name, and gives that variable.
    pub(super) fn kept(self, steps: &mut Vec<Self>) -> Self {
        let name = self.range.name(format!("kept {} {}", self.range.start, self.range.end));
        steps.push(self.range.of(Kind::assign(name.clone(), self)));
        name
    }

    /// A node with the same value that may be copied.
    pub(super) fn copyable(self, steps: &mut Vec<Self>) -> Self {
        if self.is_plain() { self } else { self.kept(steps) }
    }

    /// The same target, whose object and key are worked out beforehand.
    pub(super) fn copyable_target(self, steps: &mut Vec<Self>) -> Self {
        self.range.of(match self.kind {
            Kind::Field(object, name) => Kind::Field(Box::new(object.copyable(steps)), name),
            Kind::Index(object, key) => Kind::index(object.copyable(steps), key.copyable(steps)),
            name @ Kind::Name(_) => name,
            other => self.range.of(other).copyable(steps).kind,
        })
    }
}

impl Range {
    pub(super) fn declare(self, names: Vec<String>) -> Node {
        self.of(Kind::Declare(Reach::Local, names))
    }

    /// Statements that may be skipped.
    pub(super) fn perhaps(self, body: Vec<Node>) -> Node {
        self.of(Kind::branch(self.unknown(), vec![body]))
    }
}

impl Kind {
    /// Some steps, then a value.
    pub(super) fn after(mut steps: Vec<Node>, last: Node) -> Self {
        steps.push(last);
        Self::sequence(steps)
    }

    /// `target = target <operator> value`.
    pub(super) fn update(target: Node, operator: Option<Operator>, value: Node) -> Self {
        let (range, mut steps) = (target.range.to(value.range), Vec::new());
        let target = target.copyable_target(&mut steps);
        let result = range.of(Self::binary(operator, target.clone(), value));
        Self::after(steps, range.of(Self::assign(target, result)))
    }

    /// Something said about a value that does not give it away: `not x`, `typeof x`, `${#x}`.
    pub(super) fn about(value: Node) -> Self {
        let nothing = value.range.unknown();
        Self::binary(Some(Operator::Compare), value, nothing)
    }

    /// `name = decorator(name)`.
    pub(super) fn decorated(name: &str, decorator: Node) -> Self {
        let range = decorator.range;
        Self::assign(range.name(name), range.of(Self::call(decorator, [range.name(name)])))
    }

    /// A body with variables of its own.
    pub(super) fn scoped(names: Vec<String>, mut body: Vec<Node>, range: Range) -> Self {
        if names.is_empty() {
            return Self::Block(body);
        }
        body.insert(0, range.declare(names));
        Self::Scoped(body)
    }

    /// A body that `break` may leave, though it is no loop.
    pub(super) fn breakable(body: Vec<Node>, range: Range) -> Self {
        if !body.iter().any(|node| node.holds(&|kind| matches!(kind, Self::Break))) {
            return Self::Block(body);
        }
        Self::each(range.unknown(), range.of(Self::List(vec![range.unknown()])), body)
    }

    /// `if`, any `else if`s and `else`. They stand side by side, however many there are.
    pub(super) fn choice(clauses: Vec<(Node, Vec<Node>)>, otherwise: Option<Vec<Node>>, range: Range) -> Self {
        let in_turn = clauses.iter().skip(1).any(|(test, _)| test.assigns());
        let mut clauses = clauses.into_iter();
        let lone = |(test, arm): (Node, Vec<Node>)| {
            arm.last().map_or(test.range, |last| test.range.to(last.range)).of(Self::branch(test, vec![arm]))
        };
        if in_turn {
            // What one test assigns, the later arms see.
            return Self::Block(clauses.map(lone).chain(otherwise.map(|arm| range.perhaps(arm))).collect());
        }
        let Some((test, first)) = clauses.next() else { return Self::Block(otherwise.unwrap_or_default()) };
        Self::branch(
            test,
            [first].into_iter().chain(clauses.map(|clause| vec![lone(clause)])).chain(otherwise).collect(),
        )
    }

    /// The arms of a `switch`, `case` or `match`.
    pub(super) fn cases(subject: Node, mut arms: Vec<Vec<Node>>, course: Course) -> Self {
        let range = subject.range;
        match course {
            Course::One => {}
            Course::OneOrNone => arms.extend((arms.len() > 1).then(Vec::new)),
            Course::Several => arms = vec![arms.into_iter().map(|arm| range.perhaps(arm)).collect()],
        }
        Self::branch(subject, arms)
    }
}

/// How many of a set of cases run.
#[derive(Clone, Copy)]
pub(super) enum Course {
    One,
    OneOrNone,
    Several,
}

impl Course {
    pub(super) fn of(has_default: bool, falls_through: bool) -> Self {
        match (falls_through, has_default) {
            (true, _) => Self::Several,
            (false, true) => Self::One,
            (false, false) => Self::OneOrNone,
        }
    }
}

/// The variables that a target binds.
pub(super) fn bound_names(target: &Node, names: &mut Vec<String>) {
    match &target.kind {
        Kind::Name(name) => names.push(name.to_string()),
        Kind::List(targets) | Kind::Opaque(targets) => targets.iter().for_each(|inner| bound_names(inner, names)),
        Kind::Map(entries) => entries.iter().for_each(|(_, inner)| bound_names(inner, names)),
        Kind::Spread(inner) | Kind::Assign(inner, _) => bound_names(inner, names),
        _ => {}
    }
}
