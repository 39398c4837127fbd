//! JavaScript and TypeScript statements, from Oxc.

mod definitions;
mod expressions;
mod patterns;

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Statement};
use oxc_ast_visit::walk;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use super::Language;
use super::builder::{Builder, lower_body, push_flat};
use super::ir::{Kind, Node, Program, Range};
use super::shapes::{Course, bound_names};

struct Lowering<'a> {
    builder: Builder<'a>,
    /// The variables that the innermost block has declared.
    in_block: Vec<String>,
    /// Those that the innermost function has declared with `var`.
    in_function: Vec<String>,
}

pub(super) fn parse(text: &str, base: usize, language: Language) -> Option<Program> {
    // Fences are loosely tagged, and TypeScript's old casts clash with JSX.
    let dialects = match language {
        Language::TypeScript => [SourceType::tsx(), SourceType::ts()],
        _ => [SourceType::jsx(), SourceType::tsx().with_script(true)],
    };
    let read = |dialect| {
        let allocator = Allocator::default();
        let options =
            ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
        let parsed = Parser::new(&allocator, text, dialect).with_options(options).parse();
        if parsed.panicked {
            return None;
        }
        let mut lowering =
            Lowering { builder: Builder::new(text, base, language), in_block: Vec::new(), in_function: Vec::new() };
        for comment in &parsed.program.comments {
            lowering.builder.comment(comment.span.start as usize..comment.span.end as usize);
        }
        let body = lowering.function_body(&parsed.program.body);
        Some(lowering.builder.finish(body))
    };
    let as_module = dialects.into_iter().find_map(read);
    // In a script `<!--` starts a comment and `await` is a name, so the same text can be another program.
    let may_differ =
        text.contains("<!--") || text.split("await").skip(1).any(|rest| rest.trim_start().starts_with('/'));
    match (as_module, may_differ.then(|| read(SourceType::cjs())).flatten()) {
        (Some(mut program), Some(as_script)) if as_script.body != program.body => {
            program.body.extend(as_script.body);
            Some(program)
        }
        (as_module, as_script) => as_module.or(as_script),
    }
}

fn module(name: &str) -> Kind {
    Kind::Import(name.strip_prefix("node:").unwrap_or(name).to_owned())
}

/// A definition, and the step that makes it the module's default export.
fn as_default(definition: Node, name: &str) -> Kind {
    let range = definition.range;
    Kind::Block(vec![definition, range.of(Kind::assign(range.name("default"), range.name(name)))])
}

impl<'a> AsMut<Builder<'a>> for Lowering<'a> {
    fn as_mut(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl Lowering<'_> {
    fn range(&self, node: &impl GetSpan) -> Range {
        self.builder.range(node.span().start as usize..node.span().end as usize)
    }

    fn body(&mut self, statements: &[Statement<'_>]) -> Vec<Node> {
        lower_body(self, statements, Self::range, Self::statement)
    }

    /// The statements of a function or a program, after one that declares its variables.
    fn function_body(&mut self, statements: &[Statement<'_>]) -> Vec<Node> {
        let outer = (std::mem::take(&mut self.in_block), std::mem::take(&mut self.in_function));
        let mut body = self.body(statements);
        let mut names = std::mem::replace(&mut self.in_block, outer.0);
        names.extend(std::mem::replace(&mut self.in_function, outer.1));
        if let Some(first) = body.first().filter(|_| !names.is_empty()) {
            body.insert(0, first.range.declare(names));
        }
        body
    }

    /// Statements whose `let` and `const` end with them.
    fn block(&mut self, range: Range, lower: impl FnOnce(&mut Self) -> Vec<Node>) -> Vec<Node> {
        let outer = std::mem::take(&mut self.in_block);
        let mut body = lower(self);
        // A function may be called above its declaration.
        body.sort_by_key(|node| !matches!(node.kind, Kind::Function(_)));
        match Kind::scoped(std::mem::replace(&mut self.in_block, outer), body, range) {
            Kind::Block(body) => body,
            scoped => vec![range.of(scoped)],
        }
    }

    fn braces(&mut self, block: &ast::BlockStatement<'_>) -> Vec<Node> {
        self.block(self.range(block), |this| this.body(&block.body))
    }

    fn arm(&mut self, statement: &Statement<'_>) -> Vec<Node> {
        match statement {
            Statement::BlockStatement(block) => self.braces(block),
            single => self.body(std::slice::from_ref(single)),
        }
    }

    fn statement(&mut self, statement: &Statement<'_>, range: Range) -> Kind {
        match statement {
            Statement::ExpressionStatement(lone) => self.effect(&lone.expression),
            Statement::BlockStatement(block) => Kind::Block(self.braces(block)),
            Statement::LabeledStatement(labelled) if labelled.body.is_iteration_statement() => {
                Kind::Block(self.arm(&labelled.body))
            }
            Statement::LabeledStatement(labelled) => Kind::breakable(self.arm(&labelled.body), range),
            Statement::WithStatement(with) => {
                let opened = range.of(Kind::assign(range.name("*"), self.expression(&with.object)));
                Kind::Block([opened].into_iter().chain(self.arm(&with.body)).collect())
            }
            Statement::IfStatement(branch) => self.choice(branch, range),
            Statement::WhileStatement(repeat) => {
                Kind::While(Box::new(self.expression(&repeat.test)), self.arm(&repeat.body))
            }
            Statement::DoWhileStatement(repeat) => {
                Kind::While(Box::new(self.expression(&repeat.test)), self.arm(&repeat.body))
            }
            Statement::ForStatement(repeat) => Kind::Block(self.block(range, |this| this.counted(repeat, range))),
            Statement::ForInStatement(each) => {
                let keys = range.of(Kind::field(range.name("Object"), "keys"));
                let items = self.range(&each.right).of(Kind::call(keys, self.all([&each.right])));
                self.each(&each.left, items, &each.body, range)
            }
            Statement::ForOfStatement(each) => {
                let items = self.expression(&each.right);
                self.each(&each.left, items, &each.body, range)
            }
            Statement::SwitchStatement(switch) => Kind::Block(self.block(range, |this| this.switch(switch, range))),
            Statement::TryStatement(attempt) => {
                let body = self.braces(&attempt.block);
                let handlers = attempt.handler.iter().map(|handler| self.handler(handler)).collect();
                let mut nodes = vec![range.of(Kind::Try(body.into(), handlers))];
                nodes.extend(attempt.finalizer.iter().flat_map(|block| self.braces(block)));
                Kind::Block(nodes)
            }
            Statement::ReturnStatement(exit) => {
                Kind::Return(Box::new(exit.argument.as_ref().map_or(range.unknown(), |value| self.expression(value))))
            }
            Statement::ThrowStatement(throw) => Kind::Throw(Box::new(self.expression(&throw.argument))),
            Statement::BreakStatement(_) => Kind::Break,
            Statement::ContinueStatement(_) => Kind::Continue,
            Statement::ImportDeclaration(import) => self.import(import, range),
            Statement::ExportDeclaration(export) => self.declaration(&export.declaration, range),
            Statement::ExportAllDeclaration(export) => {
                let name = export.exported.as_ref().map_or("*", |name| name.name().as_str());
                Kind::assign(range.name(name), range.of(module(&export.source.value)))
            }
            Statement::ExportFromDeclaration(export) => {
                let bind = |each: &ast::ExportSpecifier<'_>| {
                    let value = Kind::field(range.of(module(&export.source.value)), each.local.name().as_str());
                    range.of(Kind::assign(range.name(each.exported.name().as_str()), range.of(value)))
                };
                Kind::Block(export.specifiers.iter().map(bind).collect())
            }
            Statement::ExportNamedDeclaration(export) => {
                let renamed = export.specifiers.iter().map(|each| (each.exported.name(), each.local.name()));
                let bound = renamed.filter(|(outer, inner)| outer != inner);
                Kind::Block(
                    bound
                        .map(|(outer, inner)| {
                            range.of(Kind::assign(range.name(outer.as_str()), range.name(inner.as_str())))
                        })
                        .collect(),
                )
            }
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ast::ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                    let name = function.id.as_ref().map_or("default", |id| id.name.as_str());
                    as_default(range.of(self.function(function, Some(name))), name)
                }
                ast::ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                    as_default(range.of(self.class(class)), class.id.as_ref().map_or("default", |id| id.name.as_str()))
                }
                other => Kind::assign(range.name("default"), range.of(Kind::sequence(self.all(other.as_expression())))),
            },
            Statement::TSExportAssignment(export) => self.expression(&export.expression).kind,
            other => match other.as_declaration() {
                Some(declaration) => self.declaration(declaration, range),
                None => Kind::Block(self.parts(|found| walk::walk_statement(found, other))),
            },
        }
    }

    fn choice(&mut self, first: &ast::IfStatement<'_>, range: Range) -> Kind {
        let mut clauses = vec![(self.expression(&first.test), self.arm(&first.consequent))];
        let mut rest = first.alternate.as_ref();
        while let Some(Statement::IfStatement(next)) = rest {
            clauses.push((self.expression(&next.test), self.arm(&next.consequent)));
            rest = next.alternate.as_ref();
        }
        Kind::choice(clauses, rest.map(|last| self.arm(last)), range)
    }

    fn counted(&mut self, repeat: &ast::ForStatement<'_>, range: Range) -> Vec<Node> {
        let mut nodes = match &repeat.init {
            Some(ast::ForStatementInit::VariableDeclaration(variables)) => self.variables(variables),
            init => self.all(init.as_ref().and_then(|init| init.as_expression())),
        };
        let test = repeat.test.as_ref().map_or(range.of(Kind::Bool(true)), |test| self.expression(test));
        let mut body = self.arm(&repeat.body);
        body.extend(self.all(&repeat.update));
        nodes.push(range.of(Kind::While(Box::new(test), body)));
        nodes
    }

    fn each(&mut self, left: &ast::ForStatementLeft<'_>, items: Node, body: &Statement<'_>, range: Range) -> Kind {
        Kind::Block(self.block(range, |this| {
            let target = match left {
                ast::ForStatementLeft::VariableDeclaration(variables) => {
                    variables.declarations.first().map(|first| this.declared(variables, &first.id))
                }
                other => other.as_assignment_target().map(|target| this.target(target)),
            };
            vec![range.of(Kind::each(target.unwrap_or(range.unknown()), items, this.arm(body)))]
        }))
    }

    fn switch(&mut self, switch: &ast::SwitchStatement<'_>, range: Range) -> Vec<Node> {
        let subject = self.expression(&switch.discriminant);
        let mut steps = self.all(switch.cases.iter().filter_map(|case| case.test.as_ref()));
        steps.retain(|test| !test.is_plain());
        let (mut arms, mut falls_through, mut open) = (Vec::new(), false, false);
        for case in switch.cases.iter().filter(|case| !case.consequent.is_empty()) {
            let mut arm = self.body(&case.consequent);
            falls_through |= std::mem::replace(&mut open, !close_arm(&mut arm));
            arms.push(arm);
        }
        let has_default = switch.cases.iter().any(|case| case.test.is_none() && !case.consequent.is_empty());
        let cases = range.of(Kind::cases(subject, arms, Course::of(has_default, falls_through)));
        push_flat(&mut steps, range.of(Kind::breakable(vec![cases], range)));
        steps
    }

    fn handler(&mut self, handler: &ast::CatchClause<'_>) -> Vec<Node> {
        let range = self.range(handler);
        self.block(range, |this| {
            let mut body = this.body(&handler.body.body);
            let target = handler.param.as_ref().map(|caught| this.pattern(&caught.pattern));
            if let Some(target) = target.filter(|target| !body.is_empty() || !target.is_plain()) {
                bound_names(&target, &mut this.in_block);
                body.insert(0, target.range.of(Kind::assign(target, range.of(Kind::Caught))));
            }
            body
        })
    }

    fn import(&self, import: &ast::ImportDeclaration<'_>, range: Range) -> Kind {
        let whole = range.of(module(&import.source.value));
        let Some(specifiers) = &import.specifiers else { return whole.kind };
        let bind = |specifier: &ast::ImportDeclarationSpecifier<'_>| {
            let value = match specifier {
                ast::ImportDeclarationSpecifier::ImportSpecifier(named) if named.imported.name() != "default" => {
                    range.of(Kind::field(whole.clone(), named.imported.name().as_str()))
                }
                ast::ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => whole.clone(),
                _ => range.of(Kind::field(whole.clone(), "default")),
            };
            range.of(Kind::assign(range.name(specifier.local().name.as_str()), value))
        };
        Kind::Block(specifiers.iter().map(bind).collect())
    }

    fn declaration(&mut self, declaration: &ast::Declaration<'_>, range: Range) -> Kind {
        match declaration {
            ast::Declaration::VariableDeclaration(variables) => Kind::Block(self.variables(variables)),
            ast::Declaration::FunctionDeclaration(function) if function.body.is_some() => {
                self.function(function, function.id.as_ref().map(|id| id.name.as_str()))
            }
            ast::Declaration::ClassDeclaration(class) => self.class(class),
            ast::Declaration::TSNamespaceDeclaration(namespace) => {
                let mut body = &namespace.body;
                loop {
                    match body {
                        ast::TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => body = &inner.body,
                        ast::TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                            break Kind::Block(self.body(&block.body));
                        }
                    }
                }
            }
            ast::Declaration::TSImportEqualsDeclaration(import) => match &import.module_reference {
                ast::TSModuleReference::ExternalModuleReference(source) => {
                    Kind::assign(range.name(import.id.name.as_str()), range.of(module(&source.expression.value)))
                }
                _ => Kind::Block(Vec::new()),
            },
            ast::Declaration::TSEnumDeclaration(listing) => {
                let members = listing.body.members.iter().map(|member| {
                    let value = member.initializer.as_ref().map_or(range.unknown(), |value| self.expression(value));
                    (self.range(member).text(member.id.static_name().as_str()), value)
                });
                Kind::assign(range.name(listing.id.name.as_str()), range.of(Kind::Map(members.collect())))
            }
            other => Kind::Block(self.parts(|found| walk::walk_declaration(found, other))),
        }
    }

    fn variables(&mut self, variables: &ast::VariableDeclaration<'_>) -> Vec<Node> {
        let mut nodes = Vec::new();
        for each in variables.declarations.iter().filter(|each| !variables.declare || each.init.is_some()) {
            let target = self.declared(variables, &each.id);
            nodes.extend(
                each.init.as_ref().map(|value| self.range(each).of(Kind::assign(target, self.expression(value)))),
            );
        }
        nodes
    }

    /// A target, whose names are noted for the block or the function that they belong to.
    fn declared(&mut self, variables: &ast::VariableDeclaration<'_>, pattern: &ast::BindingPattern<'_>) -> Node {
        let target = self.pattern(pattern);
        bound_names(&target, if variables.kind.is_var() { &mut self.in_function } else { &mut self.in_block });
        target
    }
}

/// Takes off the `break` that ends an arm of a `switch`, and says whether the next arm is then out of reach.
fn close_arm(arm: &mut Vec<Node>) -> bool {
    match arm.last_mut().map(|last| &mut last.kind) {
        Some(Kind::Scoped(inner)) => close_arm(inner),
        Some(Kind::Break) => arm.pop().is_some(),
        last => matches!(last, Some(Kind::Return(_) | Kind::Throw(_) | Kind::Continue)),
    }
}
