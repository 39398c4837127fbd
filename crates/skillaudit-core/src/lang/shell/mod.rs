//! Shell statements, from `shuck-parser`.

mod layout;
mod words;

use shuck_ast as ast;
use shuck_parser::parser::Parser;

pub(super) use layout::{logical_lines, mask_placeholders, prepare, statements};
pub(super) use words::push_literal;

use super::Language;
use super::builder::{Builder, push_flat};
use super::ir::{Command, Kind, Node, Operator, Program, Range, Redirect};

struct Lowering<'a> {
    builder: Builder<'a>,
    /// A program's name ran over several lines: an apostrophe in a sentence was taken for a quote.
    misread: bool,
}

pub(super) fn parse(text: &str, base: usize) -> Option<Program> {
    let parsed = Parser::new(text).parse();
    if parsed.is_err() {
        return None;
    }
    let mut lowering = Lowering { builder: Builder::new(text, base, Language::Shell), misread: false };
    let body = lowering.body(&parsed.file.body);
    (!lowering.misread).then(|| lowering.builder.finish(body))
}

impl Lowering<'_> {
    fn range(&self, span: ast::Span) -> Range {
        let text = self.builder.text;
        let end = text.floor_char_boundary(span.end.offset());
        self.builder.range(text.floor_char_boundary(span.start.offset())..text[..end].trim_ascii_end().len())
    }

    fn comments<'c>(&mut self, comments: impl IntoIterator<Item = &'c ast::Comment>) {
        for comment in comments {
            let at = comment.range.start().to_u32() as usize..comment.range.end().to_u32() as usize;
            if self.builder.text.get(at.clone()).is_some_and(|text| text.starts_with('#') && !text.starts_with("#!")) {
                self.builder.comment(at);
            }
        }
    }

    fn body(&mut self, statements: &ast::StmtSeq) -> Vec<Node> {
        self.comments(statements.leading_comments.iter().chain(&statements.trailing_comments));
        let mut body = Vec::with_capacity(statements.len());
        for statement in statements.iter() {
            push_flat(&mut body, self.statement(statement));
        }
        body
    }

    fn test(&mut self, statements: &ast::StmtSeq) -> Node {
        let body = self.body(statements);
        let range = body.iter().map(|node| node.range).reduce(Range::to).unwrap_or(self.range(statements.span));
        range.of(Kind::sequence(body))
    }

    fn statement(&mut self, statement: &ast::Stmt) -> Node {
        let mut range = self.range(statement.span);
        // The parser's span takes in a comment at the end of the line.
        let mut last = statement;
        while let ast::Command::Binary(binary) = &last.command {
            last = &binary.right;
        }
        if let ast::Command::Simple(simple) = &last.command
            && let Some(word) = simple.args.last()
        {
            let end = last
                .redirects
                .iter()
                .map(|redirect| self.range(redirect.span))
                .fold(self.range(word.span), Range::to)
                .end;
            range.end = end.clamp(range.start, range.end);
        }
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        self.comments(statement.leading_comments.iter().chain(&statement.inline_comment));
        let mut kind = self.command(&statement.command, range);
        let background = matches!(statement.terminator, Some(ast::StmtTerminator::Background(_)));
        if background || !statement.redirects.is_empty() {
            let mut command = match kind {
                Kind::Command(command) => command,
                other => {
                    let mut group = Vec::new();
                    push_flat(&mut group, range.of(other));
                    Box::new(Command { group, ..Command::default() })
                }
            };
            command.background |= background;
            for redirect in &statement.redirects {
                self.redirect(redirect, &mut command.redirects);
            }
            kind = Kind::Command(command);
        }
        self.builder.leave(range.of(kind))
    }

    fn redirect(&mut self, redirect: &ast::Redirect, redirects: &mut Vec<(Redirect, Node)>) {
        use ast::RedirectKind as Written;
        let target = match &redirect.target {
            ast::RedirectTarget::Word(word) => self.word(word),
            ast::RedirectTarget::Heredoc(heredoc) => self.heredoc(&heredoc.body),
        };
        let kind = match redirect.kind {
            Written::Output | Written::Clobber | Written::Append if redirect.fd == Some(2) => Redirect::Errors,
            Written::Output | Written::Clobber | Written::OutputBoth => Redirect::Write,
            Written::Append => Redirect::Append,
            Written::Input => Redirect::Read,
            Written::HereDoc | Written::HereDocStrip | Written::HereString => Redirect::Input,
            Written::ReadWrite | Written::DupOutput | Written::DupInput => Redirect::Duplicate,
        };
        let errors = matches!(redirect.kind, Written::OutputBoth).then(|| (Redirect::Errors, target.clone()));
        redirects.push((kind, target));
        redirects.extend(errors);
    }

    fn command(&mut self, command: &ast::Command, range: Range) -> Kind {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Builtin(builtin) => {
                let (name, operand) = match builtin {
                    ast::BuiltinCommand::Break(command) => ("break", &command.depth),
                    ast::BuiltinCommand::Continue(command) => ("continue", &command.depth),
                    ast::BuiltinCommand::Return(command) => ("return", &command.code),
                    ast::BuiltinCommand::Exit(command) => ("exit", &command.code),
                };
                Kind::command(
                    [range.text(name)].into_iter().chain(operand.iter().map(|word| self.word(word))).collect(),
                )
            }
            ast::Command::Decl(declaration) => self.declaration(declaration, range),
            ast::Command::Binary(binary) => self.chain(binary),
            ast::Command::Compound(compound) => self.compound(compound, range),
            ast::Command::Function(function) => {
                let mut body = Vec::new();
                push_flat(&mut body, self.statement(&function.body));
                Kind::function(function.static_names().next().map(|name| name.as_str().to_owned()), Vec::new(), body)
            }
            ast::Command::AnonymousFunction(function) => self.statement(&function.body).kind,
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Kind {
        let name = self.word(&simple.name);
        if simple.args.is_empty() && matches!(&name.kind, Kind::Text(text) if text.is_empty()) {
            return Kind::sequence(simple.assignments.iter().map(|assignment| self.assignment(assignment)).collect());
        }
        self.misread |= [&simple.name].into_iter().chain(&simple.args).any(|word| self.has_stray_apostrophe(word));
        let environment =
            simple.assignments.iter().map(|each| (each.target.name.as_str().to_owned(), self.assigned(each))).collect();
        let words = [name].into_iter().chain(simple.args.iter().map(|word| self.word(word))).collect();
        Kind::Command(Box::new(Command { environment, words, ..Command::default() }))
    }

    fn has_stray_apostrophe(&self, word: &ast::Word) -> bool {
        let text = self.builder.text.get(word.span.start.offset()..word.span.end.offset()).unwrap_or_default();
        text.split_once('\'').is_some_and(|(before, after)| {
            !before.is_empty() && before.chars().all(char::is_alphabetic) && after.contains('\n')
        })
    }

    fn assigned(&mut self, assignment: &ast::Assignment) -> Node {
        match &assignment.value {
            ast::AssignmentValue::Scalar(word) => self.word(word),
            ast::AssignmentValue::Compound(array) => {
                let items = array.elements.iter().map(|element| match element {
                    ast::ArrayElem::Sequential(value)
                    | ast::ArrayElem::Keyed { value, .. }
                    | ast::ArrayElem::KeyedAppend { value, .. } => self.word(&value.word),
                });
                let list = Kind::List(items.collect());
                self.range(array.span).of(list)
            }
        }
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> Node {
        let (target, value) = (self.reference(&assignment.target), self.assigned(assignment));
        let kind = if assignment.append {
            Kind::update(target, Some(Operator::Add), value)
        } else {
            Kind::assign(target, value)
        };
        self.range(assignment.span).of(kind)
    }

    /// `export A=b` assigns and then runs `export A`; other declarations that assign do only that.
    fn declaration(&mut self, declaration: &ast::DeclClause, range: Range) -> Kind {
        let mut nodes = Vec::new();
        let mut words = vec![self.range(declaration.variant_span).text(declaration.variant.as_str())];
        for operand in &declaration.operands {
            let reference = match operand {
                ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                    words.push(self.word(word));
                    continue;
                }
                ast::DeclOperand::Name(reference) => reference,
                ast::DeclOperand::Assignment(assignment) => {
                    nodes.push(self.assignment(assignment));
                    &assignment.target
                }
            };
            words.push(self.range(reference.name_span).text(reference.name.as_str()));
        }
        let computed = words.iter().any(|word| !matches!(word.kind, Kind::Text(_)));
        if nodes.is_empty() || computed || declaration.variant.as_str() == "export" {
            nodes.push(range.of(Kind::command(words)));
        }
        Kind::sequence(nodes)
    }

    /// Flattens `a | b | c` and `a && b || c`, which the parser nests to the left.
    fn chain(&mut self, mut binary: &ast::BinaryCommand) -> Kind {
        let pipes = |binary: &ast::BinaryCommand| matches!(binary.op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll);
        let mut links = vec![&*binary.right];
        while let ast::Command::Binary(left) = &binary.left.command
            && pipes(left) == pipes(binary)
            && binary.left.redirects.is_empty()
        {
            binary = left;
            links.push(&binary.right);
        }
        let first = self.statement(&binary.left);
        let rest = links.into_iter().rev().map(|link| self.statement(link));
        if pipes(binary) {
            Kind::Pipe([first].into_iter().chain(rest).collect())
        } else {
            Kind::branch(first, vec![rest.collect()])
        }
    }

    fn each(&mut self, variable: &str, words: Option<&[ast::Word]>, body: &ast::StmtSeq, range: Range) -> Kind {
        let items = match words {
            Some(words) => range.of(Kind::List(words.iter().map(|word| self.word(word)).collect())),
            None => range.name("@"),
        };
        Kind::each(range.name(variable), items, self.body(body))
    }

    fn compound(&mut self, compound: &ast::CompoundCommand, range: Range) -> Kind {
        use ast::CompoundCommand as Written;
        match compound {
            Written::If(branch) => {
                let test = self.test(&branch.condition);
                let mut arms = vec![self.body(&branch.then_branch)];
                for (condition, body) in &branch.elif_branches {
                    let kind = Kind::branch(self.test(condition), vec![self.body(body)]);
                    arms.push(vec![self.range(condition.span.merge(body.span)).of(kind)]);
                }
                arms.extend(branch.else_branch.iter().map(|body| self.body(body)));
                Kind::branch(test, arms)
            }
            Written::For(each) => {
                let variable = each.targets.first().and_then(|target| target.name.as_ref());
                self.each(variable.map_or("_", |name| name.as_str()), each.words.as_deref(), &each.body, range)
            }
            Written::Foreach(each) => self.each(each.variable.as_str(), Some(&each.words), &each.body, range),
            Written::Select(each) => self.each(each.variable.as_str(), Some(&each.words), &each.body, range),
            Written::Repeat(repeat) => Kind::While(Box::new(range.unknown()), self.body(&repeat.body)),
            Written::ArithmeticFor(each) => {
                let test = if each.condition_ast.is_some() { range.unknown() } else { range.of(Kind::Bool(true)) };
                Kind::While(Box::new(test), self.body(&each.body))
            }
            Written::While(repeat) => Kind::While(Box::new(self.test(&repeat.condition)), self.body(&repeat.body)),
            Written::Until(repeat) => {
                let test = range.of(Kind::Opaque(self.body(&repeat.condition)));
                Kind::While(Box::new(test), self.body(&repeat.body))
            }
            Written::Case(case) => {
                Kind::branch(self.word(&case.word), case.cases.iter().map(|arm| self.body(&arm.body)).collect())
            }
            Written::Subshell(body) | Written::BraceGroup(body) => Kind::Block(self.body(body)),
            Written::Arithmetic(sum) => self.arithmetic(sum.expr_ast.as_ref()),
            Written::Time(time) => Kind::sequence(time.command.iter().map(|timed| self.statement(timed)).collect()),
            Written::Conditional(test) => self.condition(&test.expression).kind,
            Written::Coproc(coprocess) => {
                let group = vec![self.statement(&coprocess.body)];
                Kind::Command(Box::new(Command { group, background: true, ..Command::default() }))
            }
            Written::Always(always) => Kind::Block([self.body(&always.body), self.body(&always.always_body)].concat()),
        }
    }

    fn condition(&mut self, condition: &ast::ConditionalExpr) -> Node {
        use ast::ConditionalExpr as Written;
        let range = self.range(condition.span());
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        let kind = match condition {
            Written::Binary(binary) => {
                let compares = !matches!(binary.op, ast::ConditionalBinaryOp::And | ast::ConditionalBinaryOp::Or);
                Kind::binary(
                    compares.then_some(Operator::Compare),
                    self.condition(&binary.left),
                    self.condition(&binary.right),
                )
            }
            Written::Unary(unary) if matches!(unary.op, ast::ConditionalUnaryOp::Not) => {
                Kind::Opaque(vec![self.condition(&unary.expr)])
            }
            Written::Unary(unary) => {
                Kind::command(vec![range.text("test"), range.text(unary.op.as_str()), self.condition(&unary.expr)])
            }
            Written::Parenthesized(inner) => self.condition(&inner.expr).kind,
            Written::Word(word) | Written::Regex(word) => self.word(word).kind,
            Written::Pattern(pattern) => self.pattern(pattern),
            Written::VarRef(reference) => self.reference(reference).kind,
        };
        self.builder.leave(range.of(kind))
    }
}
