//! JavaScript and TypeScript statements, from Oxc.

mod expressions;

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Statement};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use super::Language;
use super::builder::{Builder, push_flat};
use super::ir::{Kind, Node, Program, Range};

struct Lowering<'a> {
    builder: Builder<'a>,
}

pub(super) fn parse(text: &str, base: usize, language: Language) -> Option<Program> {
    // Fences are loosely tagged, and TypeScript's old casts clash with JSX.
    let dialects = match language {
        Language::TypeScript => [SourceType::tsx(), SourceType::ts()],
        _ => [SourceType::jsx(), SourceType::tsx().with_script(true)],
    };
    dialects.into_iter().find_map(|dialect| {
        let allocator = Allocator::default();
        let options =
            ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
        let parsed = Parser::new(&allocator, text, dialect).with_options(options).parse();
        if parsed.panicked {
            return None;
        }
        let mut lowering = Lowering { builder: Builder::new(text, base, language) };
        for comment in &parsed.program.comments {
            lowering.builder.comment(comment.span.start as usize..comment.span.end as usize);
        }
        let body = lowering.body(&parsed.program.body);
        Some(lowering.builder.finish(body))
    })
}

fn module(name: &str) -> Kind {
    Kind::Import(name.strip_prefix("node:").unwrap_or(name).to_owned())
}

impl Lowering<'_> {
    fn range(&self, node: &impl GetSpan) -> Range {
        self.builder.range(node.span().start as usize..node.span().end as usize)
    }

    fn body(&mut self, statements: &[Statement<'_>]) -> Vec<Node> {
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

    fn arm(&mut self, statement: &Statement<'_>) -> Vec<Node> {
        match statement {
            Statement::BlockStatement(block) => self.body(&block.body),
            single => self.body(std::slice::from_ref(single)),
        }
    }

    fn statement(&mut self, statement: &Statement<'_>, range: Range) -> Kind {
        match statement {
            Statement::ExpressionStatement(lone) => self.effect(&lone.expression),
            Statement::BlockStatement(block) => Kind::Block(self.body(&block.body)),
            Statement::LabeledStatement(labelled) => Kind::Block(self.arm(&labelled.body)),
            Statement::WithStatement(with) => Kind::branch(self.expression(&with.object), vec![self.arm(&with.body)]),
            Statement::IfStatement(branch) => self.choice(branch),
            Statement::WhileStatement(repeat) => {
                Kind::While(Box::new(self.expression(&repeat.test)), self.arm(&repeat.body))
            }
            Statement::DoWhileStatement(repeat) => {
                Kind::While(Box::new(self.expression(&repeat.test)), self.arm(&repeat.body))
            }
            Statement::ForStatement(repeat) => {
                let mut nodes = match &repeat.init {
                    Some(ast::ForStatementInit::VariableDeclaration(variables)) => self.variables(variables),
                    init => self.all(init.as_ref().and_then(|init| init.as_expression())),
                };
                let test = repeat.test.as_ref().map_or(range.of(Kind::Bool(true)), |test| self.expression(test));
                let mut body = self.arm(&repeat.body);
                body.extend(self.all(&repeat.update));
                nodes.push(range.of(Kind::While(Box::new(test), body)));
                Kind::Block(nodes)
            }
            Statement::ForInStatement(each) => self.each(&each.left, &each.right, &each.body),
            Statement::ForOfStatement(each) => self.each(&each.left, &each.right, &each.body),
            Statement::SwitchStatement(switch) => {
                let arms = switch.cases.iter().map(|case| self.body(&case.consequent)).collect();
                Kind::branch(self.expression(&switch.discriminant), arms)
            }
            Statement::TryStatement(attempt) => {
                let mut arms = vec![self.body(&attempt.block.body)];
                arms.extend(attempt.handler.iter().map(|handler| self.body(&handler.body.body)));
                let mut nodes = vec![range.of(Kind::branch(range.unknown(), arms))];
                nodes.extend(attempt.finalizer.iter().flat_map(|block| self.body(&block.body)));
                Kind::Block(nodes)
            }
            Statement::ReturnStatement(exit) => {
                Kind::Return(Box::new(exit.argument.as_ref().map_or(range.unknown(), |value| self.expression(value))))
            }
            Statement::ThrowStatement(throw) => Kind::Opaque(self.all([&throw.argument])),
            Statement::BreakStatement(_) | Statement::ContinueStatement(_) => Kind::Opaque(Vec::new()),
            Statement::ImportDeclaration(import) => self.import(import, range),
            Statement::ExportDeclaration(export) => self.declaration(&export.declaration, range),
            Statement::ExportAllDeclaration(export) => {
                Kind::assign(range.name("*"), range.of(module(&export.source.value)))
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
                    self.function(function, Some(function.id.as_ref().map_or("default", |id| id.name.as_str())))
                }
                ast::ExportDefaultDeclarationKind::ClassDeclaration(class) => self.class(class),
                other => Kind::assign(range.name("default"), range.of(Kind::sequence(self.all(other.as_expression())))),
            },
            Statement::TSExportAssignment(export) => self.expression(&export.expression).kind,
            other => other
                .as_declaration()
                .map_or(Kind::Block(Vec::new()), |declaration| self.declaration(declaration, range)),
        }
    }

    /// `else if` chains stand side by side, however long they are.
    fn choice(&mut self, first: &ast::IfStatement<'_>) -> Kind {
        let test = self.expression(&first.test);
        let mut arms = vec![self.arm(&first.consequent)];
        let mut rest = first.alternate.as_ref();
        while let Some(Statement::IfStatement(next)) = rest {
            let kind = Kind::branch(self.expression(&next.test), vec![self.arm(&next.consequent)]);
            arms.push(vec![self.range(&**next).of(kind)]);
            rest = next.alternate.as_ref();
        }
        arms.extend(rest.map(|last| self.arm(last)));
        Kind::branch(test, arms)
    }

    fn each(&mut self, left: &ast::ForStatementLeft<'_>, items: &ast::Expression<'_>, body: &Statement<'_>) -> Kind {
        let target = match left {
            ast::ForStatementLeft::VariableDeclaration(variables) => {
                variables.declarations.first().map(|first| self.pattern(&first.id))
            }
            other => other.as_assignment_target().map(|target| self.target(target)),
        };
        Kind::each(target.unwrap_or(self.range(left).unknown()), self.expression(items), self.arm(body))
    }

    fn import(&self, import: &ast::ImportDeclaration<'_>, range: Range) -> Kind {
        let whole = range.of(module(&import.source.value));
        let Some(specifiers) = &import.specifiers else { return whole.kind };
        let bind = |specifier: &ast::ImportDeclarationSpecifier<'_>| {
            let value = match specifier {
                ast::ImportDeclarationSpecifier::ImportSpecifier(named) if named.imported.name() != "default" => {
                    range.of(Kind::field(whole.clone(), named.imported.name().as_str()))
                }
                _ => whole.clone(),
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
            _ => Kind::Block(Vec::new()),
        }
    }

    fn variables(&mut self, variables: &ast::VariableDeclaration<'_>) -> Vec<Node> {
        let assigned = variables.declarations.iter().filter_map(|each| Some((each, each.init.as_ref()?)));
        assigned
            .map(|(each, value)| self.range(each).of(Kind::assign(self.pattern(&each.id), self.expression(value))))
            .collect()
    }

    fn function(&mut self, function: &ast::Function<'_>, name: Option<&str>) -> Kind {
        let body = function.body.as_ref().map(|body| self.body(&body.statements)).unwrap_or_default();
        Kind::function(name.map(str::to_owned), self.parameters(&function.params), body)
    }

    fn parameters(&mut self, written: &ast::FormalParameters<'_>) -> Vec<(Node, Option<Node>)> {
        let mut parameters: Vec<_> = written
            .items
            .iter()
            .map(|each| (self.pattern(&each.pattern), each.initializer.as_ref().map(|value| self.expression(value))))
            .collect();
        if let Some(rest) = &written.rest {
            let name = rest.rest.argument.get_identifier_name();
            parameters.push((
                self.range(&rest.rest).name(format!("*{}", name.as_ref().map_or("", |name| name.as_str()))),
                None,
            ));
        }
        parameters
    }

    fn class(&mut self, class: &ast::Class<'_>) -> Kind {
        let mut body = Vec::new();
        for element in &class.body.body {
            let range = self.range(element);
            match element {
                ast::ClassElement::StaticBlock(block) => body.extend(self.body(&block.body)),
                ast::ClassElement::MethodDefinition(method) => {
                    body.push(range.of(self.function(&method.value, method.key.name().as_deref())));
                }
                ast::ClassElement::PropertyDefinition(property) => {
                    let target = range.name(property.key.name().unwrap_or_default());
                    body.extend(
                        property.value.as_ref().map(|value| range.of(Kind::assign(target, self.expression(value)))),
                    );
                }
                _ => {}
            }
        }
        Kind::Class(class.id.as_ref().map_or("default", |id| id.name.as_str()).to_owned(), body)
    }

    fn pattern(&mut self, pattern: &ast::BindingPattern<'_>) -> Node {
        let range = self.range(pattern);
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        let kind = match pattern {
            ast::BindingPattern::BindingIdentifier(id) => Kind::Name(id.name.to_string()),
            ast::BindingPattern::AssignmentPattern(defaulted) => self.pattern(&defaulted.left).kind,
            ast::BindingPattern::ArrayPattern(list) => {
                let items =
                    list.elements.iter().map(Option::as_ref).chain(list.rest.iter().map(|rest| Some(&rest.argument)));
                Kind::List(items.map(|item| item.map_or(range.unknown(), |item| self.pattern(item))).collect())
            }
            ast::BindingPattern::ObjectPattern(map) => {
                let mut entries: Vec<_> =
                    map.properties.iter().map(|each| (self.key(&each.key), self.pattern(&each.value))).collect();
                entries.extend(map.rest.iter().map(|rest| (range.unknown(), self.pattern(&rest.argument))));
                Kind::Map(entries)
            }
        };
        self.builder.leave(range.of(kind))
    }
}
