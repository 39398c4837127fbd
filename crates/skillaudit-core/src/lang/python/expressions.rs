//! Python expressions.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr};

use super::Lowering;
use crate::lang::ir::{Argument, Kind, Node, Operator, Range};
use crate::lang::shapes::bound_names;

/// Finds what runs within syntax whose own value does not matter, such as an annotation.
#[derive(Default)]
pub(super) struct Effects<'e>(Vec<&'e Expr>);

impl<'e> Visitor<'e> for Effects<'e> {
    fn visit_expr(&mut self, expression: &'e Expr) {
        match expression {
            Expr::Name(_)
            | Expr::Attribute(_)
            | Expr::Subscript(_)
            | Expr::Tuple(_)
            | Expr::List(_)
            | Expr::BinOp(_) => visitor::walk_expr(self, expression),
            _ if expression.is_literal_expr() => {}
            _ => self.0.push(expression),
        }
    }
}

pub(super) fn operator(written: ast::Operator) -> Option<Operator> {
    Some(match written {
        ast::Operator::Add => Operator::Add,
        ast::Operator::Sub => Operator::Subtract,
        ast::Operator::Mult => Operator::Multiply,
        ast::Operator::Div => Operator::Divide,
        ast::Operator::Mod => Operator::Remainder,
        ast::Operator::BitXor => Operator::Xor,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn effects<'e>(&mut self, walk: impl FnOnce(&mut Effects<'e>)) -> Vec<Node> {
        let mut found = Effects::default();
        walk(&mut found);
        self.all(found.0)
    }

    pub(super) fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) -> Vec<Node> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn optional(&mut self, expression: Option<&Expr>, range: Range) -> Node {
        expression.map_or_else(|| range.unknown(), |expression| self.expression(expression))
    }

    pub(super) fn expression(&mut self, expression: &Expr) -> Node {
        let range = self.range(expression);
        self.builder.enter(range).unwrap_or_else(|| {
            let kind = self.value(expression, range);
            self.builder.leave(range.of(kind))
        })
    }

    fn value(&mut self, expression: &Expr, range: Range) -> Kind {
        match expression {
            Expr::StringLiteral(text) => Kind::Text(text.value.to_str().into()),
            Expr::BytesLiteral(bytes) => Kind::Text(bytes.value.bytes().map(char::from).collect()),
            Expr::NumberLiteral(number) => {
                number.value.as_int().and_then(ast::Int::as_i64).map_or(Kind::Opaque(Vec::new()), Kind::Int)
            }
            Expr::BooleanLiteral(flag) => Kind::Bool(flag.value),
            Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_) => Kind::Opaque(Vec::new()),
            Expr::FString(text) => {
                let mut parts = Vec::new();
                for part in text.value.iter() {
                    match part {
                        ast::FStringPart::Literal(literal) => parts.push(self.range(literal).text(&*literal.value)),
                        ast::FStringPart::FString(inner) => {
                            parts.extend(inner.elements.iter().map(|each| self.element(each)))
                        }
                    }
                }
                Kind::joined(parts)
            }
            Expr::TString(text) => Kind::joined(text.value.elements().map(|each| self.element(each)).collect()),
            Expr::Name(name) => Kind::Name(name.id.as_str().into()),
            Expr::Attribute(field) => Kind::field(self.expression(&field.value), field.attr.as_str()),
            Expr::Subscript(index) => match &*index.slice {
                Expr::Slice(slice) => {
                    let bounds = [&slice.lower, &slice.upper, &slice.step];
                    let bounds = bounds.map(|bound| bound.as_deref().map(|bound| self.expression(bound)));
                    Kind::Slice(Box::new(self.expression(&index.value)), Box::new(bounds))
                }
                key => Kind::index(self.expression(&index.value), self.expression(key)),
            },
            Expr::Slice(_) => Kind::Opaque(self.effects(|found| visitor::walk_expr(found, expression))),
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => Kind::List(self.all(elts)),
            Expr::Dict(map) => Kind::Map(
                map.items
                    .iter()
                    .map(|item| (self.optional(item.key.as_ref(), range), self.expression(&item.value)))
                    .collect(),
            ),
            Expr::BinOp(binary) if binary.op == ast::Operator::Add => {
                let (mut terms, mut rest) = (Vec::new(), expression);
                while let Expr::BinOp(ast::ExprBinOp { left, op: ast::Operator::Add, right, .. }) = rest {
                    terms.push(&**right);
                    rest = left;
                }
                Kind::sum(self.all([rest].into_iter().chain(terms.into_iter().rev())))
            }
            Expr::BinOp(binary) => {
                Kind::binary(operator(binary.op), self.expression(&binary.left), self.expression(&binary.right))
            }
            Expr::Compare(compare) => {
                let right = range.of(Kind::sequence(self.all(&compare.comparators)));
                Kind::binary(Some(Operator::Compare), self.expression(&compare.left), right)
            }
            Expr::BoolOp(logic) => Kind::Either(self.all(&logic.values)),
            Expr::UnaryOp(unary) => match (unary.op, self.expression(&unary.operand)) {
                (ast::UnaryOp::USub, Node { kind: Kind::Int(number), .. }) => Kind::Int(number.wrapping_neg()),
                (ast::UnaryOp::Not, operand) => Kind::about(operand),
                (_, operand) => Kind::Opaque(vec![operand]),
            },
            Expr::If(choice) => Kind::Block(vec![
                self.expression(&choice.test),
                range.of(Kind::Either(self.all([&*choice.body, &choice.orelse]))),
            ]),
            Expr::Named(named) => Kind::assign(self.expression(&named.target), self.expression(&named.value)),
            Expr::Lambda(lambda) => {
                let mut steps = Vec::new();
                let parameters =
                    lambda.parameters.as_ref().map(|each| self.parameters(each, &mut steps)).unwrap_or_default();
                let body = vec![range.of(Kind::Return(Box::new(self.expression(&lambda.body))))];
                // Each closure that a loop makes keeps defaults of its own.
                let mut names = Vec::new();
                parameters
                    .iter()
                    .filter_map(|(_, default)| default.as_ref())
                    .for_each(|it| bound_names(it, &mut names));
                let function = range.of(Kind::function(None, parameters, body));
                if steps.is_empty() {
                    return function.kind;
                }
                steps.push(function);
                Kind::scoped(names, steps, range)
            }
            Expr::Call(call) => Kind::Call(Box::new(self.expression(&call.func)), self.arguments(&call.arguments)),
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                let item = self.expression(elt);
                self.comprehension(item, generators, range)
            }
            Expr::DictComp(map) => {
                let item = range.of(Kind::List(self.all(map.key.as_deref().into_iter().chain([&*map.value]))));
                Kind::call(range.name("dict"), [range.of(self.comprehension(item, &map.generators, range))])
            }
            Expr::Await(wait) => self.expression(&wait.value).kind,
            Expr::Starred(spread) => Kind::Spread(Box::new(self.expression(&spread.value))),
            Expr::Yield(exit) => Kind::Yield(Box::new(self.optional(exit.value.as_deref(), range))),
            Expr::YieldFrom(exit) => {
                Kind::Yield(Box::new(range.of(Kind::Spread(Box::new(self.expression(&exit.value))))))
            }
            Expr::IpyEscapeCommand(escape) => Kind::Capture(self.notebook_command(escape.range.into())),
        }
    }

    fn element(&mut self, element: &ast::InterpolatedStringElement) -> Node {
        match element {
            ast::InterpolatedStringElement::Literal(literal) => self.range(literal).text(&*literal.value),
            ast::InterpolatedStringElement::Interpolation(hole) => {
                let mut parts = vec![self.expression(&hole.expression)];
                for inner in hole.format_spec.iter().flat_map(|format| format.elements.iter()) {
                    parts.extend(self.effects(|found| found.visit_interpolated_string_element(inner)));
                }
                if parts.len() == 1 { parts.remove(0) } else { self.range(hole).of(Kind::Opaque(parts)) }
            }
        }
    }

    fn arguments(&mut self, written: &ast::Arguments) -> Vec<Argument> {
        let positional = written.args.iter().map(|value| match value {
            Expr::Starred(spread) => (Some("*"), &*spread.value),
            _ => (None, value),
        });
        let named = written
            .keywords
            .iter()
            .map(|each| (Some(each.arg.as_ref().map_or("*", |name| name.as_str())), &each.value));
        positional
            .chain(named)
            .map(|(name, value)| Argument { name: name.map(str::to_owned), value: self.expression(value) })
            .collect()
    }

    /// Loops past the first few stand side by side, which keeps the tree shallow.
    fn comprehension(&mut self, item: Node, loops: &[ast::Comprehension], range: Range) -> Kind {
        let (mut names, mut steps) = (Vec::new(), Vec::new());
        let mut heads: Vec<_> = loops
            .iter()
            .map(|each| (self.expression(&each.target), self.expression(&each.iter), self.all(&each.ifs)))
            .collect();
        heads.iter().for_each(|(target, ..)| bound_names(target, &mut names));
        // The first loop's items are found outside the comprehension's own variables.
        if let Some((_, items, _)) = heads.first_mut().filter(|(_, items, _)| items.mentions(&names)) {
            *items = std::mem::replace(items, range.unknown()).kept(&mut steps);
        }
        let nested = heads.split_off(heads.len().saturating_sub(2));
        let each = |(target, items, mut body): (Node, Node, Vec<Node>), inner: Option<Node>| {
            body.extend(inner);
            range.of(Kind::each(target, items, body))
        };
        let mut nodes: Vec<_> = heads.into_iter().map(|head| each(head, None)).collect();
        nodes.push(nested.into_iter().rev().fold(item, |inner, head| each(head, Some(inner))));
        Kind::after(steps, range.of(Kind::scoped(names, nodes, range)))
    }
}
