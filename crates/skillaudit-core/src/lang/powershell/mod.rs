//! PowerShell statements and commands, from its tree-sitter grammar.

mod expressions;

use std::borrow::Cow;
use std::ops::{self, ControlFlow};

use rustc_hash::FxHashSet;
use tree_sitter::{Node as Syntax, ParseOptions, Parser};

use super::builder::{Builder, blank, lines, push_flat};
use super::ir::{Command, Kind, Node, Program, Range, Redirect};
use super::pieces::between;
use super::shapes::Course;
use super::{Language, shell};

struct Lowering<'a> {
    builder: Builder<'a>,
    /// The commands and calls that have been lowered.
    seen: FxHashSet<usize>,
}

/// Masks placeholders and `PS C:\>` prompts at equal length.
pub(super) fn prepare(text: &str) -> Cow<'_, str> {
    let mut prepared = shell::mask_placeholders(text);
    for (start, line) in lines(text).filter(|(_, line)| line.starts_with("PS ") || line.starts_with("PS>")) {
        if let Some(end) = line.find("> ") {
            blank(prepared.to_mut(), start..start + end + 1);
        }
    }
    prepared
}

/// Lines, joined where a backtick, a pipe or a comma goes on.
pub(super) fn logical_lines(text: &str) -> Vec<ops::Range<usize>> {
    let mut continued = false;
    let starts =
        lines(text).filter(|(_, line)| !std::mem::replace(&mut continued, line.trim_end().ends_with(['`', '|', ','])));
    between(&starts.map(|(start, _)| start).collect::<Vec<_>>(), text.len())
}

/// Names ignore case and scope: `$env:Path` is `env:PATH`, and `$script:Url` is `url`.
pub(super) fn variable_name(written: &str) -> String {
    let name = written.trim_start_matches(['$', '@', '{']).trim_end_matches('}').to_lowercase();
    match name.split_once(':') {
        Some(("env", variable)) => format!("env:{}", variable.to_uppercase()),
        Some((_, variable)) => variable.to_owned(),
        None if name == "home" => "HOME".to_owned(),
        None if name == "psscriptroot" => "PSScriptRoot".to_owned(),
        None => name,
    }
}

pub(super) fn parse(text: &str, base: usize) -> Option<Program> {
    parse_script(text, base).or_else(|| parse_command_on_expression(text, base))
}

/// `name(a).b(c)`, which the grammar takes only with a space after the name and at most one call.
fn parse_command_on_expression(text: &str, base: usize) -> Option<Program> {
    let open = text.find('(')?;
    let name = text[..open].trim();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphabetic() || c == '-') {
        return None;
    }
    let mut program = parse_script(&text[open..], base + open)?;
    let first = program.body.first_mut()?;
    let start = text.len() - text.trim_start().len();
    let name = Builder::new(text, base, Language::PowerShell).range(start..start + name.len()).text(name);
    *first = name.range.to(first.range).of(Kind::command(vec![name.clone(), first.clone()]));
    Some(program)
}

fn parse_script(text: &str, base: usize) -> Option<Program> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_powershell::LANGUAGE.into()).ok()?;
    // The grammar wants a statement, and an end to the last one.
    let source = format!("{text}\n;");
    // The callback comes every hundred steps. Recovery from errors is slow, and its result is not used.
    let mut checks_left = 50 + text.len() / 2;
    let mut progress = |state: &tree_sitter::ParseState| {
        checks_left -= 1;
        if checks_left == 0 || state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree =
        parser.parse_with_options(&mut |at, _| source.as_bytes().get(at..).unwrap_or_default(), None, Some(options))?;
    if tree.root_node().has_error() {
        return None;
    }
    let mut lowering = Lowering { builder: Builder::new(text, base, Language::PowerShell), seen: FxHashSet::default() };
    let mut body = Vec::new();
    let root = tree.root_node();
    for (index, (name, default)) in lowering.parameters(root).into_iter().enumerate() {
        let range = name.range;
        let given = range.of(Kind::index(range.name("args"), range.of(Kind::Int(index as i64))));
        body.push(range.of(Kind::assign(name, range.of(Kind::Either([given].into_iter().chain(default).collect())))));
    }
    body.extend(lowering.body(root));
    body.extend(lowering.overlooked(root));
    Some(lowering.builder.finish(body))
}

fn is_step(syntax: Syntax<'_>) -> bool {
    matches!(syntax.kind(), "command" | "invokation_expression")
}

/// The first child of a kind, at the end of a path of kinds.
fn descend<'t>(syntax: Syntax<'t>, path: &[&str]) -> Option<Syntax<'t>> {
    path.iter()
        .try_fold(syntax, |parent, kind| parent.named_children(&mut parent.walk()).find(|child| child.kind() == *kind))
}

impl<'a> Lowering<'a> {
    fn text(&self, syntax: Syntax<'_>) -> &'a str {
        let text = self.builder.text;
        text.get(syntax.start_byte()..syntax.end_byte().min(text.len())).unwrap_or_default()
    }

    fn range(&self, syntax: Syntax<'_>) -> Range {
        self.builder.range(syntax.start_byte()..syntax.start_byte() + self.text(syntax).trim_end().len())
    }

    /// The named children, noting the comments among them.
    fn children<'t>(&mut self, syntax: Syntax<'t>) -> Vec<Syntax<'t>> {
        let (comments, others): (Vec<_>, _) =
            syntax.named_children(&mut syntax.walk()).partition(|child| child.kind() == "comment");
        comments.into_iter().for_each(|comment| self.builder.comment(comment.byte_range()));
        others
    }

    fn body(&mut self, syntax: Syntax<'_>) -> Vec<Node> {
        let mut body = Vec::new();
        for child in self.children(syntax) {
            if !matches!(
                child.kind(),
                "param_block" | "empty_statement" | "label" | "block_name" | "catch_type_list" | "background_operator"
            ) {
                push_flat(&mut body, self.node(child));
            }
        }
        body
    }

    /// The commands and calls that stand where nothing else looked, such as in a parameter's attribute.
    fn overlooked(&mut self, root: Syntax<'_>) -> Vec<Node> {
        let (mut found, mut cursor) = (Vec::new(), root.walk());
        loop {
            if is_step(cursor.node()) && !self.seen.contains(&cursor.node().id()) {
                found.push(self.node(cursor.node()));
            }
            if !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        return found;
                    }
                }
            }
        }
    }

    fn part(&mut self, syntax: Syntax<'_>, kind: &str) -> Vec<Node> {
        descend(syntax, &[kind]).map(|part| self.body(part)).unwrap_or_default()
    }

    fn value_of(&mut self, syntax: Syntax<'_>, kind: &str) -> Node {
        descend(syntax, &[kind]).map_or(self.range(syntax).unknown(), |part| self.value(part))
    }

    /// A statement where a value is wanted: commands give their output.
    fn value(&mut self, syntax: Syntax<'_>) -> Node {
        let node = self.node(syntax);
        if matches!(node.kind, Kind::Command(_) | Kind::Pipe(_)) {
            node.range.of(Kind::Capture(vec![node]))
        } else {
            node
        }
    }

    fn node(&mut self, mut syntax: Syntax<'_>) -> Node {
        // Each level of precedence wraps a value once more.
        while syntax.child_count() == 1
            && (syntax.kind().ends_with("expression")
                || matches!(
                    syntax.kind(),
                    "pipeline" | "pipeline_chain" | "string_literal" | "command_name_expr" | "while_condition"
                ))
            && let Some(only) = syntax.named_child(0)
        {
            syntax = only;
        }
        let range = self.range(syntax);
        if is_step(syntax) {
            self.seen.insert(syntax.id());
        }
        self.builder.enter(range).unwrap_or_else(|| {
            let kind = self.statement(syntax, range);
            self.builder.leave(range.of(kind))
        })
    }

    fn statement(&mut self, syntax: Syntax<'_>, range: Range) -> Kind {
        match syntax.kind() {
            "statement_list" | "statement_block" | "script_block" | "script_block_body" | "named_block_list"
            | "named_block" | "trap_statement" | "finally_clause" => Kind::Block(self.body(syntax)),
            "pipeline" => {
                let links = self.children(syntax).into_iter().filter(|link| link.kind() != "pipeline_chain_tail");
                let mut links: Vec<_> = links.map(|link| self.node(link)).collect();
                if links.len() < 2 { Kind::sequence(links) } else { Kind::branch(links.remove(0), vec![links]) }
            }
            "pipeline_chain" => {
                let mut stages: Vec<Node> = Vec::new();
                for child in self.children(syntax) {
                    if child.kind() == "redirections"
                        && let Some(value) = stages.pop()
                    {
                        let mut command =
                            Command { words: vec![range.text("Write-Output"), value], ..Command::default() };
                        self.children(child)
                            .into_iter()
                            .for_each(|redirection| self.redirect(redirection, &mut command));
                        stages.push(range.of(Kind::Command(Box::new(command))));
                    } else {
                        stages.push(self.node(child));
                    }
                }
                if stages.len() < 2 { Kind::sequence(stages) } else { Kind::Pipe(stages) }
            }
            "command" => self.command(syntax),
            "if_statement" | "elseif_clause" => {
                let test = self.value_of(syntax, "pipeline");
                let mut arms = vec![self.part(syntax, "statement_block")];
                arms.extend(self.part(syntax, "elseif_clauses").into_iter().map(|clause| vec![clause]));
                arms.extend(descend(syntax, &["else_clause"]).map(|clause| self.body(clause)));
                Kind::branch(test, arms)
            }
            "switch_statement" => {
                let test = range.of(Kind::sequence(self.part(syntax, "switch_condition")));
                let clauses = descend(syntax, &["switch_body", "switch_clauses"])
                    .map(|all| self.children(all))
                    .unwrap_or_default();
                let arms = clauses.into_iter().map(|clause| self.body(clause)).collect();
                let cases = Kind::cases(range.of(Kind::assign(range.name("_"), test)), arms, Course::Several);
                Kind::breakable(vec![range.of(cases)], range)
            }
            "try_statement" => {
                let body = self.part(syntax, "statement_block");
                let handlers = descend(syntax, &["catch_clauses"]).map(|all| self.children(all)).unwrap_or_default();
                let handlers = handlers.into_iter().map(|handler| {
                    let mut body = self.body(handler);
                    if !body.is_empty() {
                        body.insert(0, range.of(Kind::assign(range.name("_"), range.of(Kind::Caught))));
                    }
                    body
                });
                let attempt = range.of(Kind::Try(body.into(), handlers.collect()));
                Kind::Block([attempt].into_iter().chain(self.part(syntax, "finally_clause")).collect())
            }
            "foreach_statement" => Kind::each(
                self.value_of(syntax, "variable"),
                self.value_of(syntax, "pipeline"),
                self.part(syntax, "statement_block"),
            ),
            "while_statement" | "do_statement" => {
                Kind::While(Box::new(self.value_of(syntax, "while_condition")), self.part(syntax, "statement_block"))
            }
            "for_statement" => Kind::While(Box::new(range.unknown()), self.body(syntax)),
            "function_statement" | "class_method_definition" | "script_block_expression" => {
                let name = descend(syntax, &["function_name"]).or(descend(syntax, &["simple_name"]));
                let parameters = self.parameters(syntax);
                Kind::function(
                    name.map(|name| self.text(name).to_owned()),
                    parameters,
                    self.part(syntax, "script_block"),
                )
            }
            "flow_control_statement" => {
                let keyword = syntax.child(0).map(|word| self.text(word).trim().to_ascii_lowercase());
                let value = self.value_of(syntax, "pipeline");
                match keyword.as_deref() {
                    Some("return") => Kind::Return(Box::new(value)),
                    Some("throw") => Kind::Throw(Box::new(value)),
                    Some("break") => Kind::Break,
                    Some("continue") => Kind::Continue,
                    _ => Kind::command(vec![range.text("exit"), value]),
                }
            }
            _ => self.expression(syntax, range),
        }
    }

    fn parameters(&mut self, owner: Syntax<'_>) -> Vec<(Node, Option<Node>)> {
        let paths: [&[&str]; 3] =
            [&["function_parameter_declaration"], &["param_block"], &["script_block", "param_block"]];
        let list = paths.iter().find_map(|path| descend(descend(owner, path)?, &["parameter_list"]));
        let parameters = list.map(|list| self.children(list)).unwrap_or_default();
        parameters
            .into_iter()
            .map(|each| (self.value_of(each, "variable"), self.part(each, "script_parameter_default").pop()))
            .collect()
    }

    fn redirect(&mut self, redirection: Syntax<'_>, command: &mut Command) {
        let Some(target) = descend(redirection, &["redirected_file_name"]) else { return };
        let sign = self.text(redirection).trim_start();
        let kind = match sign.split_once('>') {
            Some(("2", _)) => Redirect::Errors,
            Some((_, rest)) if rest.starts_with('>') => Redirect::Append,
            _ => Redirect::Write,
        };
        let words = self.words(target);
        command.redirects.extend(words.into_iter().map(|word| (kind, word)));
    }

    fn command(&mut self, syntax: Syntax<'_>) -> Kind {
        let mut command = Command::default();
        for child in self.children(syntax) {
            match child.kind() {
                // `& x` runs x, and `. x` does so in this scope.
                "command_invokation_operator" => {}
                "command_elements" => {
                    command.words.extend(self.words(child));
                    for redirection in
                        self.children(child).into_iter().filter(|element| element.kind() == "redirection")
                    {
                        self.redirect(redirection, &mut command);
                    }
                }
                _ => command.words.push(self.node(child)),
            }
        }
        if let Some(Node { kind: Kind::Function(block), .. }) = command.words.first() {
            if command.words.len() > 1 {
                return Kind::call(command.words.remove(0), command.words);
            }
            return Kind::Block(block.body.clone());
        }
        Kind::Command(Box::new(command))
    }

    /// Elements that touch, as in `$dir\file`, are one word.
    fn words(&mut self, elements: Syntax<'_>) -> Vec<Node> {
        let mut words: Vec<Vec<Node>> = Vec::new();
        let mut touches = false;
        for element in self.children(elements) {
            if matches!(element.kind(), "command_argument_sep" | "redirection") {
                touches = false;
                continue;
            }
            let part = self.value(element);
            let follows =
                |word: &&mut Vec<Node>| touches && word.last().is_some_and(|last| last.range.end == part.range.start);
            match (words.last_mut().filter(follows), element.kind() == "argument_list") {
                // `(..).Method(x)` is a call, and `New-Object Type(x)` is two words.
                (Some(word), true) => match word.pop_if(|last| matches!(last.kind, Kind::Field(..))) {
                    Some(method) => {
                        word.push(method.range.to(part.range).of(Kind::call(method, self.arguments(element))))
                    }
                    None => words.push(vec![part]),
                },
                (Some(word), false) => word.push(part),
                (None, _) => words.push(vec![part]),
            }
            touches = element.kind() != "command_parameter";
        }
        let joined = words
            .into_iter()
            .filter_map(|parts| Some(parts.iter().map(|part| part.range).reduce(Range::to)?.of(Kind::joined(parts))));
        joined.collect()
    }
}
