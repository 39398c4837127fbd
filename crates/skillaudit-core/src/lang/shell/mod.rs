//! Shell statements, from `shuck-parser`.

mod commands;
mod expansions;
mod layout;
mod redirects;
mod words;

use shuck_ast as ast;
use shuck_parser::parser::Parser;

pub(super) use layout::{logical_lines, mask_placeholders, prepare, statements};
pub(super) use words::push_literal;

use self::expansions::effects;
use super::Language;
use super::builder::{Builder, push_flat};
use super::ir::{Command, Kind, Node, Operator, Program, Range, Redirect};
use super::shapes::Course;

const PORTION_BYTES: usize = 32 * 1024;
/// The path that stands for `>(..)`.
const OUTPUT: &str = "/dev/stdout";

struct Lowering<'a> {
    builder: Builder<'a>,
    /// A program's name ran over several lines: an apostrophe in a sentence was taken for a quote.
    misread: bool,
    in_function: bool,
    /// Whether the text uses `$_`, the last word of the command before.
    recalls_last_word: bool,
    /// The numbered descriptors that have been opened on files, and how each is used.
    descriptors: Vec<(String, Redirect)>,
    /// The commands of each `>(..)` in the statement in hand.
    readers: Vec<Node>,
    /// How many of the commands that were hidden from the parser are yet to be lowered.
    hidden_commands: usize,
}

pub(super) fn parse(text: &str, base: usize) -> Option<Program> {
    if text.len() <= 2 * PORTION_BYTES {
        return build(Builder::new(text, base, Language::Shell));
    }
    // The parser's tree takes a hundred times the memory of its text, so a long script is read a portion at a time.
    // A cut that falls inside a construct leaves a portion that does not parse, and that one is made longer.
    let (mut program, mut start, mut least) = (Program::default(), 0, PORTION_BYTES);
    for end in statements(text).into_iter().map(|statement| statement.end) {
        if end - start < least && end < text.len() {
            continue;
        }
        match build(Builder::new(&text[start..end], base + start, Language::Shell)) {
            Some(portion) => {
                program.body.extend(portion.body);
                program.comments.extend(portion.comments);
                program.shallow = program.shallow.or(portion.shallow);
                (start, least) = (end, PORTION_BYTES);
            }
            None => least = 2 * (end - start),
        }
    }
    (start == text.len()).then_some(program)
}

fn build(builder: Builder<'_>) -> Option<Program> {
    let (mut parsed, mut hidden_commands) = (Parser::new(builder.text).parse(), 0);
    if parsed.is_err() {
        let plainer;
        (plainer, hidden_commands) = layout::without_commands_in_heads(builder.text)?;
        parsed = Some(Parser::new(&plainer).parse()).filter(|parsed| !parsed.is_err())?;
    }
    let ends_name = |rest: &str| !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let recalls_last_word = builder.text.split("$_").skip(1).any(ends_name) || builder.text.contains("${_}");
    let mut lowering = Lowering {
        builder,
        misread: false,
        in_function: false,
        recalls_last_word,
        descriptors: Vec::new(),
        readers: Vec::new(),
        hidden_commands,
    };
    let body = lowering.body(&parsed.file.body);
    (!lowering.misread && lowering.hidden_commands == 0).then(|| lowering.builder.finish(body))
}

/// Whether it may hold `${a/$({ b; })}`, which the parser ends at the first closing brace.
fn has_group_in_expansion(text: &str) -> bool {
    text.match_indices('{').any(|(at, _)| text[..at].trim_end().ends_with("$(")) && text.contains("${")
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
        redirects::spread_input(&mut body);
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
        let outer_readers = std::mem::take(&mut self.readers);
        let mut kind = self.command(&statement.command, range);
        let background = matches!(statement.terminator, Some(ast::StmtTerminator::Background(_)));
        if background || !statement.redirects.is_empty() {
            kind = self.redirected(kind, statement, background, range);
        }
        if matches!(statement.command, ast::Command::Simple(_) | ast::Command::Decl(_))
            && has_group_in_expansion(self.source(statement.span))
        {
            kind = Kind::after(self.unparsed(statement.span), range.of(kind));
        }
        let readers = std::mem::replace(&mut self.readers, outer_readers);
        if !readers.is_empty() {
            kind = Kind::Pipe(vec![range.of(kind), range.of(Kind::sequence(readers))]);
        }
        self.builder.leave(range.of(kind))
    }

    fn command(&mut self, command: &ast::Command, range: Range) -> Kind {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Builtin(builtin) => self.builtin(builtin, range),
            ast::Command::Decl(declaration) => self.declaration(declaration, range),
            ast::Command::Binary(binary) => self.chain(binary),
            ast::Command::Compound(compound) => self.compound(compound, range),
            ast::Command::Function(function) => {
                let mut body = Vec::new();
                let outer = std::mem::replace(&mut self.in_function, true);
                push_flat(&mut body, self.statement(&function.body));
                self.in_function = outer;
                Kind::function(function.static_names().next().map(|name| name.as_str().to_owned()), Vec::new(), body)
            }
            ast::Command::AnonymousFunction(function) => {
                Kind::after(effects(self.words(&function.args)), self.statement(&function.body))
            }
        }
    }

    /// Flattens `a | b | c` and `a && b || c`, which the parser nests to the left.
    fn chain(&mut self, mut binary: &ast::BinaryCommand) -> Kind {
        let pipes = |binary: &ast::BinaryCommand| matches!(binary.op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll);
        let mut links = vec![&*binary.right];
        let mut is_mixed = false;
        while let ast::Command::Binary(left) = &binary.left.command
            && pipes(left) == pipes(binary)
            && binary.left.redirects.is_empty()
        {
            is_mixed |= left.op != binary.op;
            binary = left;
            links.push(&binary.right);
        }
        let mut first = self.statement(&binary.left);
        if binary.op == ast::BinaryOp::PipeAll {
            let (range, redirects) = (first.range, vec![(Redirect::Duplicate, first.range.text("1"))]);
            first = range.of(Kind::Command(Box::new(Command { group: vec![first], redirects, ..Command::default() })));
        }
        let rest = links.into_iter().rev().map(|link| self.statement(link));
        if pipes(binary) {
            Kind::Pipe([first].into_iter().chain(rest).collect())
        } else {
            let mut rest: Vec<_> = rest.collect();
            if is_mixed || rest.iter().skip(1).any(Node::assigns) {
                // Each may be skipped by itself, which matters to what a variable is left holding.
                rest = rest.into_iter().map(|link| link.range.perhaps(vec![link])).collect();
            }
            Kind::branch(first, vec![rest])
        }
    }

    fn each(&mut self, variable: &str, words: Option<&[ast::Word]>, body: &ast::StmtSeq, range: Range) -> Kind {
        let items = match words {
            Some(words) => range.of(Kind::List(self.words(words))),
            None => range.name("@"),
        };
        Kind::each(range.name(variable), items, self.body(body))
    }

    fn compound(&mut self, compound: &ast::CompoundCommand, range: Range) -> Kind {
        use ast::CompoundCommand as Written;
        match compound {
            Written::If(branch) => {
                let mut clauses = vec![(self.test(&branch.condition), self.body(&branch.then_branch))];
                clauses.extend(branch.elif_branches.iter().map(|(test, body)| (self.test(test), self.body(body))));
                Kind::choice(clauses, branch.else_branch.as_ref().map(|body| self.body(body)), range)
            }
            Written::For(each) => {
                let variable = each.targets.first().and_then(|target| target.name.as_ref());
                self.each(variable.map_or("_", |name| name.as_str()), each.words.as_deref(), &each.body, range)
            }
            Written::Foreach(each) => self.each(each.variable.as_str(), Some(&each.words), &each.body, range),
            Written::Select(each) => self.each(each.variable.as_str(), Some(&each.words), &each.body, range),
            Written::Repeat(repeat) => {
                Kind::While(Box::new(range.of(Kind::Opaque(vec![self.word(&repeat.count)]))), self.body(&repeat.body))
            }
            Written::ArithmeticFor(each) => {
                let clauses = [
                    (&each.init_ast, each.init_span),
                    (&each.condition_ast, each.condition_span),
                    (&each.step_ast, each.step_span),
                ];
                let [first, test, step] = clauses.map(|(sum, span)| {
                    let span = span.filter(|span| !self.source(*span).trim().is_empty())?;
                    let has_command = self.source(span).contains("$(");
                    self.hidden_commands = self.hidden_commands.saturating_sub(usize::from(has_command));
                    Some(self.arithmetic(sum.as_ref().filter(|_| !has_command), span))
                });
                let body = self.body(&each.body).into_iter().chain(step).collect();
                let repeat = Kind::While(Box::new(test.unwrap_or(range.of(Kind::Bool(true)))), body);
                Kind::after(first.into_iter().collect(), range.of(repeat))
            }
            Written::While(repeat) => Kind::While(Box::new(self.test(&repeat.condition)), self.body(&repeat.body)),
            Written::Until(repeat) => {
                let test = range.of(Kind::Opaque(self.body(&repeat.condition)));
                Kind::While(Box::new(test), self.body(&repeat.body))
            }
            Written::Case(case) => {
                let patterns = || case.cases.iter().flat_map(|arm| &arm.patterns);
                let steps = effects(patterns().map(|pattern| self.pattern(pattern)));
                let has_default = patterns().any(|pattern| self.source(pattern.span) == "*");
                let falls_through = case.cases.iter().any(|arm| arm.terminator != ast::CaseTerminator::Break);
                let subject = self.word(&case.word);
                let picks_option = !falls_through && matches!(&subject.kind, Kind::Name(name) if name == "1");
                let arms = case.cases.iter().map(|arm| self.arm(arm, picks_option)).collect();
                let cases = Kind::cases(subject, arms, Course::of(has_default, falls_through));
                Kind::after(steps, range.of(cases))
            }
            Written::Subshell(body) => Kind::Subshell(self.body(body)),
            Written::BraceGroup(body) => Kind::Block(self.body(body)),
            Written::Arithmetic(sum) => self.arithmetic(sum.expr_ast.as_ref(), sum.expr_span.unwrap_or(sum.span)).kind,
            Written::Time(time) => Kind::sequence(time.command.iter().map(|timed| self.statement(timed)).collect()),
            Written::Conditional(test) => self.condition(&test.expression).kind,
            Written::Coproc(coprocess) => {
                let group = vec![self.statement(&coprocess.body)];
                Kind::Command(Box::new(Command { group, background: true, ..Command::default() }))
            }
            Written::Always(always) => Kind::Block([self.body(&always.body), self.body(&always.always_body)].concat()),
        }
    }

    fn arm(&mut self, arm: &ast::CaseItem, picks_option: bool) -> Vec<Node> {
        let mut body = self.body(&arm.body);
        let is_flag = |text: &&str| {
            text.starts_with('-') && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        let flags = arm.patterns.iter().map(|pattern| Some(self.source(pattern.span)).filter(is_flag).map(Into::into));
        if let Some(first) = body.first().filter(|_| picks_option)
            && let Some(flags) = flags.collect()
        {
            body.insert(0, first.range.of(Kind::Flag(flags)));
        }
        body
    }

    fn condition(&mut self, condition: &ast::ConditionalExpr) -> Node {
        use ast::ConditionalExpr as Written;
        let range = self.range(condition.span());
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        let kind = match condition {
            Written::Binary(binary) if binary.op == ast::ConditionalBinaryOp::RegexMatch => {
                let parts = range.of(Kind::Opaque(vec![self.condition(&binary.left)]));
                let matched = range.of(Kind::assign(range.name("BASH_REMATCH"), parts));
                Kind::binary(Some(Operator::Compare), matched, self.condition(&binary.right))
            }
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
            Written::Pattern(pattern) => self.pattern(pattern).kind,
            Written::VarRef(reference) => self.reference(reference).kind,
        };
        self.builder.leave(range.of(kind))
    }
}
