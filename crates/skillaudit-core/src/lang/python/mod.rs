//! Python, from Ruff's parser.

pub(super) mod coding;
mod expressions;

use std::borrow::Cow;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Stmt};
use ruff_python_parser::{Mode, ParseErrorType, ParseOptions};
use ruff_text_size::Ranged;

use self::expressions::operator;
use super::builder::{Builder, blank, lines, lower_body};
use super::ir::{Kind, Node, Program, Range, Reach};
use super::shapes::Course;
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
    let statements = &parsed.syntax().as_module()?.body;
    let mut body = lowering.body(statements);
    if let Some(Stmt::Expr(first)) = statements.first()
        && first.value.is_string_literal_expr()
        && text.contains("__doc__")
    {
        let docstring = lowering.expression(&first.value);
        body.insert(0, docstring.range.of(Kind::assign(docstring.range.name("__doc__"), docstring)));
    }
    Some(lowering.builder.finish(body))
}

/// The variables that a `case` binds.
#[derive(Default)]
struct Captures<'p>(Vec<&'p ast::Identifier>);

impl<'p> Visitor<'p> for Captures<'p> {
    fn visit_pattern(&mut self, pattern: &'p ast::Pattern) {
        self.0.extend(match pattern {
            ast::Pattern::MatchAs(whole) => whole.name.as_ref(),
            ast::Pattern::MatchStar(rest) => rest.name.as_ref(),
            ast::Pattern::MatchMapping(map) => map.rest.as_ref(),
            _ => None,
        });
        visitor::walk_pattern(self, pattern);
    }
}

impl<'a> AsMut<Builder<'a>> for Lowering<'a> {
    fn as_mut(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl Lowering<'_> {
    fn range(&self, node: &impl Ranged) -> Range {
        self.builder.range(node.range().into())
    }

    fn body(&mut self, statements: &[Stmt]) -> Vec<Node> {
        lower_body(self, statements, Self::range, Self::statement)
    }

    fn statement(&mut self, statement: &Stmt, range: Range) -> Kind {
        match statement {
            Stmt::FunctionDef(function) => {
                let mut steps = self.effects(|found| {
                    let annotations = function.parameters.iter().filter_map(|each| each.annotation());
                    annotations.chain(function.returns.as_deref()).for_each(|each| found.visit_expr(each));
                    function.type_params.iter().for_each(|each| found.visit_type_params(each));
                });
                let parameters = self.parameters(&function.parameters, &mut steps);
                let name = function.name.as_str();
                steps.push(range.of(Kind::function(Some(name.into()), parameters, self.body(&function.body))));
                self.decorated(steps, name, &function.decorator_list)
            }
            Stmt::ClassDef(class) => {
                let mut steps = self.effects(|found| {
                    class.keywords().iter().for_each(|each| found.visit_keyword(each));
                    class.type_params.iter().for_each(|each| found.visit_type_params(each));
                });
                let bases = self.all(class.bases()).into_iter();
                let mut body: Vec<_> = bases.map(|base| base.range.of(Kind::Inherit(Box::new(base)))).collect();
                body.extend(self.body(&class.body));
                steps.push(range.of(Kind::Class(class.name.as_str().into(), body.into())));
                self.decorated(steps, &class.name, &class.decorator_list)
            }
            Stmt::Return(exit) => Kind::Return(Box::new(self.optional(exit.value.as_deref(), range))),
            Stmt::Assign(assign) => {
                let (mut value, mut steps) = (self.expression(&assign.value), Vec::new());
                let mut targets = self.all(&assign.targets);
                let last = targets.pop().unwrap_or(range.unknown());
                if !targets.is_empty() {
                    value = value.copyable(&mut steps);
                }
                steps.extend(targets.into_iter().map(|target| range.of(Kind::assign(target, value.clone()))));
                Kind::after(steps, range.of(Kind::assign(last, value)))
            }
            Stmt::AugAssign(assign) => {
                Kind::update(self.expression(&assign.target), operator(assign.op), self.expression(&assign.value))
            }
            Stmt::AnnAssign(assign) => {
                let mut steps = match &assign.value {
                    Some(value) => {
                        vec![range.of(Kind::assign(self.expression(&assign.target), self.expression(value)))]
                    }
                    None => self.effects(|found| found.visit_expr(&assign.target)),
                };
                steps.extend(self.effects(|found| found.visit_expr(&assign.annotation)));
                Kind::Block(steps)
            }
            Stmt::For(each) => {
                let kind =
                    Kind::each(self.expression(&each.target), self.expression(&each.iter), self.body(&each.body));
                self.unless_left(range.of(kind), &each.orelse)
            }
            Stmt::While(repeat) => {
                let kind = Kind::While(Box::new(self.expression(&repeat.test)), self.body(&repeat.body));
                self.unless_left(range.of(kind), &repeat.orelse)
            }
            Stmt::If(branch) => {
                let mut clauses = vec![(self.expression(&branch.test), self.body(&branch.body))];
                let mut otherwise = None;
                for clause in &branch.elif_else_clauses {
                    match &clause.test {
                        Some(test) => clauses.push((self.expression(test), self.body(&clause.body))),
                        None => otherwise = Some(self.body(&clause.body)),
                    }
                }
                Kind::choice(clauses, otherwise, range)
            }
            Stmt::With(with) => self.with(with, range),
            Stmt::Match(choice) => self.cases(choice),
            Stmt::Try(attempt) => {
                let mut body = self.body(&attempt.body);
                body.extend(self.body(&attempt.orelse));
                let handlers = attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(it)| self.handler(it));
                let attempt_node = range.of(Kind::Try(body.into(), handlers.collect()));
                Kind::Block([attempt_node].into_iter().chain(self.body(&attempt.finalbody)).collect())
            }
            Stmt::Raise(raise) => {
                let thrown = match (&raise.exc, &raise.cause) {
                    (None, _) => range.of(Kind::Caught),
                    (Some(error), None) => self.expression(error),
                    (Some(error), Some(cause)) => range.of(Kind::Either(self.all([&**error, cause]))),
                };
                Kind::Throw(Box::new(thrown))
            }
            Stmt::Assert(assert) => {
                let failure = range.of(Kind::Throw(Box::new(self.optional(assert.msg.as_deref(), range))));
                Kind::branch(self.expression(&assert.test), vec![vec![failure]])
            }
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
            Stmt::Break(_) => Kind::Break,
            Stmt::Continue(_) => Kind::Continue,
            Stmt::Global(global) => {
                Kind::Declare(Reach::Global, global.names.iter().map(|it| it.to_string()).collect())
            }
            Stmt::Nonlocal(outer) => {
                Kind::Declare(Reach::Enclosing, outer.names.iter().map(|it| it.to_string()).collect())
            }
            Stmt::Delete(delete) => {
                let remove = |target: Node| match target.kind {
                    Kind::Index(object, key) => range.of(Kind::call(range.of(Kind::field(*object, "pop")), [*key])),
                    Kind::Slice(ref object, _) if object.is_plain() => {
                        range.of(Kind::call(range.of(Kind::field((**object).clone(), "remove")), [target]))
                    }
                    _ => target,
                };
                Kind::Block(self.all(&delete.targets).into_iter().map(remove).collect())
            }
            Stmt::Pass(_) | Stmt::TypeAlias(_) => {
                Kind::Block(self.effects(|found| visitor::walk_stmt(found, statement)))
            }
        }
    }

    fn decorated(&mut self, mut steps: Vec<Node>, name: &str, decorators: &[ast::Decorator]) -> Kind {
        for decorator in decorators.iter().rev() {
            let decorator = self.expression(&decorator.expression);
            steps.push(decorator.range.of(Kind::decorated(name, decorator)));
        }
        Kind::Block(steps)
    }

    /// A loop, and the `else` that `break` skips.
    fn unless_left(&mut self, repeat: Node, otherwise: &[Stmt]) -> Kind {
        if otherwise.is_empty() {
            return repeat.kind;
        }
        let otherwise = repeat.range.perhaps(self.body(otherwise));
        Kind::Block(vec![repeat, otherwise])
    }

    fn with(&mut self, with: &ast::StmtWith, range: Range) -> Kind {
        let mut steps = Vec::new();
        let mut swallows = false;
        for item in &with.items {
            let value = self.expression(&item.context_expr);
            swallows |= matches!(&value.kind, Kind::Call(callee, _)
                if matches!(&callee.kind, Kind::Name(name) | Kind::Field(_, name) if &**name == "suppress"));
            steps.push(match &item.optional_vars {
                Some(target) => self.range(item).of(Kind::assign(self.expression(target), value)),
                None => value,
            });
        }
        let body = self.body(&with.body);
        steps.extend(if swallows { vec![range.of(Kind::Try(body.into(), Box::new([Vec::new()])))] } else { body });
        Kind::Block(steps)
    }

    fn handler(&mut self, handler: &ast::ExceptHandlerExceptHandler) -> Vec<Node> {
        let mut steps = self.effects(|found| handler.type_.iter().for_each(|caught| found.visit_expr(caught)));
        let body = self.body(&handler.body);
        if let Some(name) = handler.name.as_ref().filter(|_| !body.is_empty()) {
            let range = self.range(name);
            steps.push(range.of(Kind::assign(range.name(name.as_str()), range.of(Kind::Caught))));
        }
        steps.extend(body);
        steps
    }

    fn cases(&mut self, choice: &ast::StmtMatch) -> Kind {
        let mut steps = Vec::new();
        let subject = self.expression(&choice.subject).copyable(&mut steps);
        let mut arms = Vec::new();
        for case in &choice.cases {
            let range = self.range(&case.pattern);
            let mut arm = self.effects(|found| found.visit_pattern(&case.pattern));
            let mut captures = Captures::default();
            captures.visit_pattern(&case.pattern);
            for name in captures.0 {
                let part = range.of(Kind::Opaque(vec![subject.clone()]));
                let value = if case.pattern.is_irrefutable() { subject.clone() } else { part };
                arm.push(range.of(Kind::assign(range.name(name.as_str()), value)));
            }
            arm.extend(self.all(case.guard.as_deref()));
            arm.extend(self.body(&case.body));
            arms.push(arm);
        }
        let has_default = choice.cases.last().is_some_and(|last| last.guard.is_none() && last.pattern.is_irrefutable());
        Kind::after(steps, self.range(choice).of(Kind::cases(subject, arms, Course::of(has_default, false))))
    }

    /// `!command` and `%pip ..`.
    fn notebook_command(&mut self, at: std::ops::Range<usize>) -> Vec<Node> {
        let line = self.builder.text.get(at.clone()).unwrap_or_default().trim_start_matches(['!', '%']);
        let mut program = Program::default();
        pieces::read(line, self.builder.base + at.end - line.len(), Language::Shell, true, &mut program);
        program.body
    }

    /// Defaults are worked out where the function is defined, which `steps` do.
    fn parameters(&mut self, parameters: &ast::Parameters, steps: &mut Vec<Node>) -> Vec<(Node, Option<Node>)> {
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
                parameter.default().map(|written| {
                    let value = self.expression(written);
                    if written.is_literal_expr() {
                        return value;
                    }
                    let mut keeping = Vec::new();
                    let kept = value.kept(&mut keeping);
                    // Wrapped, so that in a class it is not taken for a member.
                    steps.push(kept.range.of(Kind::Opaque(keeping)));
                    kept
                }),
            )
        });
        each.collect()
    }
}
