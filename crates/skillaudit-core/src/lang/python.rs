//! Python, from Ruff's parser.

use std::borrow::Cow;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_python_parser::{Mode, ParseErrorType, ParseOptions};
use ruff_text_size::Ranged;

use super::builder::{Builder, blank, lines, push_flat};
use super::ir::{Argument, Kind, Node, Operator, Program, Range};
use super::{Language, pieces};

struct Lowering<'a> {
    builder: Builder<'a>,
}

/// Makes an interactive session into plain code at equal length: prompts become indentation, and output goes.
pub(super) fn prepare(text: &str) -> Cow<'_, str> {
    let first_code = text.lines().map(str::trim_start).find(|line| !line.is_empty() && !line.starts_with('#'));
    if !first_code.is_some_and(|line| line.starts_with(">>> ")) {
        return Cow::Borrowed(text);
    }
    let mut code = text.to_owned();
    for (start, line) in lines(text) {
        let shown = line.trim_start();
        let prompted = shown.starts_with(">>> ") || shown.starts_with("... ");
        blank(&mut code, start..start + if prompted { line.len() - shown.len() + 4 } else { line.len() });
    }
    Cow::Owned(code)
}

pub(super) fn parse(text: &str, base: usize) -> Option<Program> {
    let parsed = ruff_python_parser::parse_unchecked(text, ParseOptions::from(Mode::Ipython));
    // After any other error the parser finds its feet again at the next line.
    let swallows =
        |error: &ParseErrorType| matches!(error, ParseErrorType::Lexical(_) | ParseErrorType::FStringError(_));
    if parsed.errors().iter().any(|error| swallows(&error.error)) {
        return None;
    }
    let mut lowering = Lowering { builder: Builder::new(text, base, Language::Python) };
    // A fence that is indented as a whole has just these two errors: the indent, and the dedent at its end.
    let only_indented = parsed.errors().len() <= 2
        && parsed.errors().first().is_some_and(|first| first.error == ParseErrorType::UnexpectedIndentation);
    if !parsed.errors().is_empty() && !only_indented {
        lowering.builder.program.shallow = Some(pieces::BROKEN);
    }
    for token in parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment) {
        if !text[token.range()].starts_with("#!") {
            lowering.builder.comment(token.range().into());
        }
    }
    let body = lowering.body(&parsed.syntax().as_module()?.body);
    Some(lowering.builder.finish(body))
}

fn operator(written: ast::Operator) -> Option<Operator> {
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
    fn range(&self, node: &impl Ranged) -> Range {
        self.builder.range(node.range().into())
    }

    fn body(&mut self, statements: &[Stmt]) -> Vec<Node> {
        let mut body = Vec::with_capacity(statements.len());
        for statement in statements {
            let range = self.range(statement);
            let node = self.builder.enter(range).unwrap_or_else(|| {
                let kind = self.statement(statement, range);
                self.builder.leave(range.of(kind))
            });
            push_flat(&mut body, node);
        }
        body
    }

    fn statement(&mut self, statement: &Stmt, range: Range) -> Kind {
        match statement {
            Stmt::FunctionDef(function) => {
                let mut nodes = self.all(function.decorator_list.iter().map(|decorator| &decorator.expression));
                let parameters = self.parameters(&function.parameters);
                nodes.push(range.of(Kind::function(
                    Some(function.name.to_string()),
                    parameters,
                    self.body(&function.body),
                )));
                Kind::Block(nodes)
            }
            Stmt::ClassDef(class) => {
                let mut nodes = self.all(class.decorator_list.iter().map(|decorator| &decorator.expression));
                nodes.extend(self.all(class.bases()));
                nodes.push(range.of(Kind::Class(class.name.to_string(), self.body(&class.body))));
                Kind::Block(nodes)
            }
            Stmt::Return(exit) => Kind::Return(Box::new(self.optional(exit.value.as_deref(), range))),
            Stmt::Assign(assign) => {
                let mut value = self.expression(&assign.value);
                let mut nodes = Vec::new();
                for target in &assign.targets {
                    let target = self.expression(target);
                    nodes.push(range.of(Kind::assign(target.clone(), std::mem::replace(&mut value, target))));
                }
                Kind::Block(nodes)
            }
            Stmt::AugAssign(assign) => {
                Kind::update(self.expression(&assign.target), operator(assign.op), self.expression(&assign.value))
            }
            Stmt::AnnAssign(assign) => match &assign.value {
                Some(value) => Kind::assign(self.expression(&assign.target), self.expression(value)),
                None => {
                    Kind::Block(self.all([&*assign.annotation].into_iter().filter(|written| written.is_call_expr())))
                }
            },
            Stmt::For(each) => {
                let kind =
                    Kind::each(self.expression(&each.target), self.expression(&each.iter), self.body(&each.body));
                self.followed_by(range.of(kind), &each.orelse)
            }
            Stmt::While(repeat) => {
                let kind = Kind::While(Box::new(self.expression(&repeat.test)), self.body(&repeat.body));
                self.followed_by(range.of(kind), &repeat.orelse)
            }
            Stmt::If(branch) => {
                let mut arms = vec![self.body(&branch.body)];
                for clause in &branch.elif_else_clauses {
                    let body = self.body(&clause.body);
                    arms.push(match &clause.test {
                        Some(test) => vec![self.range(clause).of(Kind::branch(self.expression(test), vec![body]))],
                        None => body,
                    });
                }
                Kind::branch(self.expression(&branch.test), arms)
            }
            Stmt::With(with) => {
                let mut nodes = Vec::new();
                for item in &with.items {
                    let value = self.expression(&item.context_expr);
                    nodes.push(match &item.optional_vars {
                        Some(target) => self.range(item).of(Kind::assign(self.expression(target), value)),
                        None => value,
                    });
                }
                nodes.extend(self.body(&with.body));
                Kind::Block(nodes)
            }
            Stmt::Match(choice) => {
                let arms = choice.cases.iter().map(|case| {
                    let mut arm = self.all(case.guard.as_deref());
                    arm.extend(self.body(&case.body));
                    arm
                });
                let arms = arms.collect();
                Kind::branch(self.expression(&choice.subject), arms)
            }
            Stmt::Try(attempt) => {
                let mut arms = vec![self.body(&attempt.body)];
                arms[0].extend(self.body(&attempt.orelse));
                arms.extend(
                    attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| self.body(&handler.body)),
                );
                self.followed_by(range.of(Kind::branch(range.unknown(), arms)), &attempt.finalbody)
            }
            Stmt::Raise(raise) => Kind::Opaque(self.all(raise.exc.iter().chain(&raise.cause).map(|each| &**each))),
            Stmt::Assert(assert) => Kind::Opaque(self.all([&*assert.test].into_iter().chain(assert.msg.as_deref()))),
            Stmt::Delete(delete) => Kind::Opaque(self.all(&delete.targets)),
            Stmt::Import(import) => {
                let bind = |alias: &ast::Alias| {
                    let top = alias.name.split('.').next().unwrap_or_default();
                    let (name, module) =
                        alias.asname.as_ref().map_or((top, top), |name| (name.as_str(), alias.name.as_str()));
                    range.of(Kind::assign(range.name(name), range.of(Kind::Import(module.to_owned()))))
                };
                Kind::Block(import.names.iter().map(bind).collect())
            }
            Stmt::ImportFrom(import) => {
                let module =
                    ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |name| name.as_str());
                let bind = |alias: &ast::Alias| {
                    let module = range.of(Kind::Import(module.clone()));
                    let value = if alias.name.as_str() == "*" {
                        module
                    } else {
                        range.of(Kind::field(module, alias.name.as_str()))
                    };
                    range.of(Kind::assign(range.name(alias.asname.as_ref().unwrap_or(&alias.name).as_str()), value))
                };
                Kind::Block(import.names.iter().map(bind).collect())
            }
            Stmt::Expr(lone) if lone.value.is_string_literal_expr() => {
                self.builder.program.comments.push(range);
                Kind::Block(Vec::new())
            }
            Stmt::Expr(lone) => self.expression(&lone.value).kind,
            Stmt::IpyEscapeCommand(escape) => Kind::Block(self.notebook_command(escape.range.into())),
            Stmt::Break(_) | Stmt::Continue(_) => Kind::Opaque(Vec::new()),
            Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::TypeAlias(_) => Kind::Block(Vec::new()),
        }
    }

    fn followed_by(&mut self, first: Node, rest: &[Stmt]) -> Kind {
        Kind::Block([first].into_iter().chain(self.body(rest)).collect())
    }

    /// `!command` and `%pip ..`.
    fn notebook_command(&mut self, at: std::ops::Range<usize>) -> Vec<Node> {
        let line = self.builder.text.get(at.clone()).unwrap_or_default().trim_start_matches(['!', '%']);
        let mut program = Program::default();
        pieces::read(line, self.builder.base + at.end - line.len(), Language::Shell, true, &mut program);
        program.body
    }

    fn parameters(&mut self, parameters: &ast::Parameters) -> Vec<(Node, Option<Node>)> {
        let each = parameters.iter().map(|parameter| {
            let is =
                |rest: &Option<Box<ast::Parameter>>| rest.as_ref().is_some_and(|rest| rest.range == parameter.range());
            let stars = if is(&parameters.kwarg) {
                "**"
            } else if is(&parameters.vararg) {
                "*"
            } else {
                ""
            };
            (
                self.range(parameter.name()).name(format!("{stars}{}", parameter.name())),
                parameter.default().map(|value| self.expression(value)),
            )
        });
        each.collect()
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) -> Vec<Node> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn optional(&mut self, expression: Option<&Expr>, range: Range) -> Node {
        expression.map_or_else(|| range.unknown(), |expression| self.expression(expression))
    }

    fn expression(&mut self, expression: &Expr) -> Node {
        let range = self.range(expression);
        self.builder.enter(range).unwrap_or_else(|| {
            let kind = self.value(expression, range);
            self.builder.leave(range.of(kind))
        })
    }

    fn value(&mut self, expression: &Expr, range: Range) -> Kind {
        match expression {
            Expr::StringLiteral(text) => Kind::Text(text.value.to_str().to_owned()),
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
            Expr::Name(name) => Kind::Name(name.id.to_string()),
            Expr::Attribute(field) => Kind::field(self.expression(&field.value), field.attr.as_str()),
            Expr::Subscript(index) => match &*index.slice {
                Expr::Slice(slice) => {
                    let bounds = [&slice.lower, &slice.upper, &slice.step];
                    let bounds = bounds.map(|bound| bound.as_deref().map(|bound| self.expression(bound)));
                    Kind::Slice(Box::new(self.expression(&index.value)), Box::new(bounds))
                }
                key => Kind::index(self.expression(&index.value), self.expression(key)),
            },
            Expr::Slice(slice) => {
                Kind::Opaque(self.all([&slice.lower, &slice.upper].into_iter().flatten().map(|bound| &**bound)))
            }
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
                (_, operand) => Kind::Opaque(vec![operand]),
            },
            Expr::If(choice) => Kind::Block(vec![
                self.expression(&choice.test),
                range.of(Kind::Either(self.all([&*choice.body, &choice.orelse]))),
            ]),
            Expr::Named(named) => {
                let target = self.expression(&named.target);
                Kind::Block(vec![range.of(Kind::assign(target.clone(), self.expression(&named.value))), target])
            }
            Expr::Lambda(lambda) => {
                let parameters = lambda.parameters.as_ref().map(|each| self.parameters(each)).unwrap_or_default();
                Kind::function(None, parameters, vec![range.of(Kind::Return(Box::new(self.expression(&lambda.body))))])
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
                self.comprehension(item, &map.generators, range)
            }
            Expr::Await(ast::ExprAwait { value, .. }) | Expr::Starred(ast::ExprStarred { value, .. }) => {
                self.expression(value).kind
            }
            Expr::Yield(exit) => Kind::Return(Box::new(range.of(Kind::List(self.all(exit.value.as_deref()))))),
            Expr::YieldFrom(exit) => Kind::Return(Box::new(self.expression(&exit.value))),
            Expr::IpyEscapeCommand(escape) => Kind::Capture(self.notebook_command(escape.range.into())),
        }
    }

    fn element(&mut self, element: &ast::InterpolatedStringElement) -> Node {
        match element {
            ast::InterpolatedStringElement::Literal(literal) => self.range(literal).text(&*literal.value),
            ast::InterpolatedStringElement::Interpolation(hole) => self.expression(&hole.expression),
        }
    }

    fn arguments(&mut self, written: &ast::Arguments) -> Vec<Argument> {
        let positional = written.args.iter().map(|value| (value.is_starred_expr().then_some("*"), value));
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
        let (flat, nested) = loops.split_at(loops.len().saturating_sub(2));
        let mut lower = |each: &ast::Comprehension, inner: Option<Node>| {
            let mut body = self.all(&each.ifs);
            body.extend(inner);
            range.of(Kind::each(self.expression(&each.target), self.expression(&each.iter), body))
        };
        let mut nodes: Vec<_> = flat.iter().map(|each| lower(each, None)).collect();
        nodes.push(nested.iter().rev().fold(item, |inner, each| lower(each, Some(inner))));
        Kind::sequence(nodes)
    }
}
