//! What the front ends share: making nodes, and keeping trees shallow.

use std::ops;
use std::rc::Rc;

use super::ir::{Argument, Command, Function, Kind, Node, Operator, Program, Range, Str};
use super::{Language, pieces};

/// A subtree that starts at `REREAD_DEPTH` and passes `DEPTH_LIMIT` is read again without a parser.
const REREAD_DEPTH: usize = 70;
const DEPTH_LIMIT: usize = 80;

/// Builds the nodes of one piece of text, which starts `base` bytes into the lowered text.
pub(super) struct Builder<'a> {
    pub(super) text: &'a str,
    pub(super) base: usize,
    pub(super) language: Language,
    pub(super) program: Program,
    depth: usize,
    overflowed: bool,
}

impl<'a> Builder<'a> {
    pub(super) fn new(text: &'a str, base: usize, language: Language) -> Self {
        Self { text, base, language, program: Program::default(), depth: 0, overflowed: false }
    }

    /// A builder for a part of the text, which is as deep as this one is now, unless that is too deep.
    pub(super) fn inner(&self, at: ops::Range<usize>) -> Option<Self> {
        let inner = Self::new(self.text.get(at.clone())?, self.base + at.start, self.language);
        (self.depth < REREAD_DEPTH).then_some(Self { depth: self.depth, ..inner })
    }

    pub(super) fn range(&self, at: ops::Range<usize>) -> Range {
        let end = at.end.min(self.text.len());
        Range { start: (self.base + at.start.min(end)) as u32, end: (self.base + end) as u32 }
    }

    pub(super) fn comment(&mut self, at: ops::Range<usize>) {
        self.program.comments.push(self.range(at));
    }

    pub(super) fn finish(mut self, body: Vec<Node>) -> Program {
        self.program.body = body;
        self.program
    }

    /// Goes one level down. If that is too deep, gives the node to use instead, and `leave` must not follow.
    pub(super) fn enter(&mut self, range: Range) -> Option<Node> {
        if self.depth >= DEPTH_LIMIT {
            self.overflowed = true;
            return Some(range.unknown());
        }
        self.depth += 1;
        None
    }

    pub(super) fn leave(&mut self, node: Node) -> Node {
        self.depth -= 1;
        if self.depth != REREAD_DEPTH || !std::mem::take(&mut self.overflowed) {
            return node;
        }
        let start = node.range.start as usize;
        let text = self.text.get(start - self.base..node.range.end as usize - self.base).unwrap_or_default();
        self.program.shallow = Some(pieces::TOO_DEEP);
        node.range.of(Kind::Opaque(pieces::without_parser(text, start, self.language).body))
    }
}

impl Range {
    pub(super) fn of(self, kind: Kind) -> Node {
        Node { kind, range: self }
    }

    pub(super) fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub(super) fn unknown(self) -> Node {
        self.of(Kind::Opaque(Vec::new()))
    }

    pub(super) fn text(self, text: impl Into<Str>) -> Node {
        self.of(Kind::Text(text.into()))
    }

    pub(super) fn name(self, name: impl Into<Str>) -> Node {
        self.of(Kind::Name(name.into()))
    }
}

impl Kind {
    pub(super) fn assign(target: Node, value: Node) -> Self {
        Self::Assign(Box::new(target), Box::new(value))
    }

    /// An operator that the IR has no name for gives an unknown result.
    pub(super) fn binary(operator: Option<Operator>, left: Node, right: Node) -> Self {
        match operator {
            Some(operator) => Self::Binary(operator, Box::new(left), Box::new(right)),
            None => Self::Opaque(vec![left, right]),
        }
    }

    pub(super) fn field(object: Node, name: impl Into<Str>) -> Self {
        Self::Field(Box::new(object), name.into())
    }

    pub(super) fn index(object: Node, index: Node) -> Self {
        Self::Index(Box::new(object), Box::new(index))
    }

    pub(super) fn call(callee: Node, values: impl IntoIterator<Item = Node>) -> Self {
        Self::Call(Box::new(callee), values.into_iter().map(|value| Argument { name: None, value }).collect())
    }

    pub(super) fn branch(test: Node, arms: Vec<Vec<Node>>) -> Self {
        Self::Branch(Box::new(test), arms)
    }

    pub(super) fn each(target: Node, items: Node, body: Vec<Node>) -> Self {
        Self::Each { target: Box::new(target), items: Box::new(items), body }
    }

    pub(super) fn function(name: Option<String>, parameters: Vec<(Node, Option<Node>)>, body: Vec<Node>) -> Self {
        Self::Function(Rc::new(Function { name, parameters, body }))
    }

    pub(super) fn command(words: Vec<Node>) -> Self {
        Self::Command(Box::new(Command { words, ..Command::default() }))
    }

    /// The one node itself, or a block of them.
    pub(super) fn sequence(mut nodes: Vec<Node>) -> Self {
        if nodes.len() == 1 { nodes.remove(0).kind } else { Self::Block(nodes) }
    }

    /// The parts of a string, with neighbouring texts merged.
    pub(super) fn joined(parts: Vec<Node>) -> Self {
        let mut merged: Vec<Node> = Vec::with_capacity(parts.len());
        for part in parts {
            match (merged.last_mut(), &part.kind) {
                (_, Self::Text(text)) if text.is_empty() => {}
                (Some(Node { kind: Self::Text(before), range }), Self::Text(text)) => {
                    before.push_str(text);
                    *range = range.to(part.range);
                }
                _ => merged.push(part),
            }
        }
        match merged.len() {
            0 => Self::Text("".into()),
            1 => merged.remove(0).kind,
            _ => Self::Concat(merged),
        }
    }

    /// `a + b + c`. Long sums are balanced, so that a string built from a thousand parts keeps its value.
    pub(super) fn sum(mut terms: Vec<Node>) -> Self {
        let add =
            |left: Node, right: Node| left.range.to(right.range).of(Self::binary(Some(Operator::Add), left, right));
        while terms.len() > 8 {
            let mut rest = std::mem::take(&mut terms).into_iter();
            while let Some(left) = rest.next() {
                terms.push(match rest.next() {
                    Some(right) => add(left, right),
                    None => left,
                });
            }
        }
        terms.into_iter().reduce(add).map_or(Self::Opaque(Vec::new()), |node| node.kind)
    }
}

/// Adds a statement to a body, without the block that may wrap it.
pub(super) fn push_flat(body: &mut Vec<Node>, node: Node) {
    match node.kind {
        Kind::Block(nodes) => body.extend(nodes),
        _ => body.push(node),
    }
}

/// Lowers statements one level down, into one flat list.
pub(super) fn lower_body<'a, Front: AsMut<Builder<'a>>, Statement>(
    front: &mut Front,
    statements: &[Statement],
    range_of: impl Fn(&Front, &Statement) -> Range,
    lower: impl Fn(&mut Front, &Statement, Range) -> Kind,
) -> Vec<Node> {
    let mut body = Vec::with_capacity(statements.len());
    for statement in statements {
        let range = range_of(front, statement);
        let node = front.as_mut().enter(range).unwrap_or_else(|| {
            let kind = lower(front, statement, range);
            front.as_mut().leave(range.of(kind))
        });
        push_flat(&mut body, node);
    }
    body
}

/// Each line without its line break, with its offset.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.strip_suffix('\n').unwrap_or(line)))
    })
}

/// Overwrites whole characters with spaces, keeping line breaks and every offset.
pub(super) fn blank(text: &mut String, at: ops::Range<usize>) {
    let spaces: String = text[at.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(at, &spaces);
}

/// Undoes the backslash escapes that C-like languages share.
pub(super) fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let number = |skip: usize, most: usize, radix: u32| {
            let digits = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u32::from_str_radix(&after[skip..skip + digits], radix).ok()?;
            Some((char::from_u32(code)?, skip + digits))
        };
        let (character, length) = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('x') => number(1, 2, 16),
            Some('u') => number(1, 4, 16),
            Some('U') => number(1, 8, 16),
            Some('0'..='7') => number(0, 3, 8),
            Some(other) if other.is_ascii_punctuation() => Some((other, 1)),
            _ => None,
        }
        .unwrap_or(('\\', 0));
        plain.push(character);
        rest = &after[length..];
    }
    plain + rest
}
