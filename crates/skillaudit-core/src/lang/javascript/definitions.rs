//! JavaScript functions and classes.

use oxc_ast::ast;
use oxc_ast_visit::Visit;

use super::Lowering;
use crate::lang::ir::{Kind, Node, Range};

impl Lowering<'_> {
    pub(super) fn function(&mut self, function: &ast::Function<'_>, name: Option<&str>) -> Kind {
        // TypeScript's `constructor(private key)` keeps its argument.
        let kept = function.params.items.iter().filter(|each| each.accessibility.is_some() || each.readonly);
        let mut body: Vec<_> = kept
            .filter_map(|each| {
                let (name, range) = (each.pattern.get_identifier_name()?.as_str(), self.range(each));
                Some(range.of(Kind::assign(range.of(Kind::field(range.name("this"), name)), range.name(name))))
            })
            .collect();
        body.extend(function.body.iter().flat_map(|body| self.function_body(&body.statements)));
        Kind::function(name.map(Into::into), self.parameters(&function.params), body)
    }

    /// A function as an expression. If it has a name, only its own body knows it.
    pub(super) fn function_value(&mut self, function: &ast::Function<'_>, range: Range) -> Kind {
        match function.id.as_ref().map(|id| id.name.as_str()) {
            Some(name) => Kind::scoped(vec![name.into()], vec![range.of(self.function(function, Some(name)))], range),
            None => self.function(function, None),
        }
    }

    pub(super) fn parameters(&mut self, written: &ast::FormalParameters<'_>) -> Vec<(Node, Option<Node>)> {
        let mut parameters: Vec<_> = written
            .items
            .iter()
            .map(|each| (self.pattern(&each.pattern), each.initializer.as_ref().map(|value| self.expression(value))))
            .collect();
        if let Some(rest) = &written.rest {
            let target = self.pattern(&rest.rest.argument);
            match target.kind {
                Kind::Name(name) => parameters.push((target.range.name(format!("*{name}")), None)),
                // `...[a, b]` is `a, b`.
                Kind::List(targets) => parameters.extend(targets.into_iter().map(|target| (target, None))),
                other => parameters.push((target.range.of(other), None)),
            }
        }
        parameters
    }

    pub(super) fn class(&mut self, class: &ast::Class<'_>) -> Kind {
        let mut steps = self.parts(|found| found.visit_decorators(&class.decorators));
        let bases = self.all(class.heritage.as_ref().map(|base| &base.expression)).into_iter();
        let mut body: Vec<_> = bases.map(|base| base.range.of(Kind::Inherit(Box::new(base)))).collect();
        for element in &class.body.body {
            let range = self.range(element);
            let key = element.property_key();
            steps.extend(self.all(key.and_then(|key| key.as_expression())).into_iter().filter(|key| !key.is_plain()));
            let name =
                key.and_then(|key| key.private_name().map(|name| format!("#{name}").into()).or_else(|| key.name()));
            let (decorators, value) = match element {
                ast::ClassElement::StaticBlock(block) => {
                    body.extend(self.block(range, |this| this.body(&block.body)));
                    continue;
                }
                ast::ClassElement::TSIndexSignature(_) => continue,
                ast::ClassElement::MethodDefinition(method) => {
                    steps.extend(self.parts(|found| {
                        let written = &method.value.params;
                        written.items.iter().for_each(|each| found.visit_decorators(&each.decorators));
                        written.rest.iter().for_each(|rest| found.visit_decorators(&rest.decorators));
                    }));
                    body.push(range.of(self.function(&method.value, name.as_deref())));
                    if let Some(name) = name.as_ref().filter(|_| method.kind.is_accessor()) {
                        body.push(range.of(Kind::decorated(name, range.name("property"))));
                    }
                    (&method.decorators, None)
                }
                ast::ClassElement::PropertyDefinition(field) => (&field.decorators, field.value.as_ref()),
                ast::ClassElement::AccessorProperty(field) => (&field.decorators, field.value.as_ref()),
            };
            steps.extend(self.parts(|found| found.visit_decorators(decorators)));
            let target = range.name(name.unwrap_or_default());
            body.extend(value.map(|value| range.of(Kind::assign(target, self.expression(value)))));
        }
        let name = class.id.as_ref().map_or("default", |id| id.name.as_str());
        Kind::after(steps, self.range(class).of(Kind::Class(name.into(), body.into())))
    }
}
