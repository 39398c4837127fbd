//! JavaScript and TypeScript expressions.

use oxc_ast::ast::{self, BinaryOperator, Expression};
use oxc_ast_visit::{Visit, walk};

use super::{Lowering, module};
use crate::lang::ir::{Argument, Kind, Node, Operator, Range};

fn operator(written: BinaryOperator) -> Option<Operator> {
    Some(match written {
        BinaryOperator::Addition => Operator::Add,
        BinaryOperator::Subtraction => Operator::Subtract,
        BinaryOperator::Multiplication => Operator::Multiply,
        BinaryOperator::Division => Operator::Divide,
        BinaryOperator::Remainder => Operator::Remainder,
        BinaryOperator::BitwiseXOR => Operator::Xor,
        other if other.is_equality() || other.is_compare() || other.is_relational() => Operator::Compare,
        _ => return None,
    })
}

/// Lowers the outermost expressions within syntax that has no meaning of its own here.
pub(super) struct Parts<'l, 't> {
    lowering: &'l mut Lowering<'t>,
    found: Vec<Node>,
}

impl<'a> Visit<'a> for Parts<'_, '_> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.found.push(self.lowering.expression(expression));
    }

    // Types never run.
    fn visit_ts_type(&mut self, _: &ast::TSType<'a>) {}

    fn visit_ts_interface_declaration(&mut self, _: &ast::TSInterfaceDeclaration<'a>) {}
}

impl<'t> Lowering<'t> {
    pub(super) fn parts(&mut self, walk: impl FnOnce(&mut Parts<'_, 't>)) -> Vec<Node> {
        let mut parts = Parts { lowering: self, found: Vec::new() };
        walk(&mut parts);
        parts.found
    }

    pub(super) fn all<'e, 'a: 'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression<'a>>) -> Vec<Node> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn expression(&mut self, expression: &Expression<'_>) -> Node {
        let range = self.range(expression);
        self.builder.enter(range).unwrap_or_else(|| {
            let kind = self.value(expression.get_inner_expression(), range);
            self.builder.leave(range.of(kind))
        })
    }

    /// An expression whose value is not used, where `a && b` is a branch.
    pub(super) fn effect(&mut self, expression: &Expression<'_>) -> Kind {
        match expression {
            Expression::LogicalExpression(logic) => {
                Kind::branch(self.expression(&logic.left), vec![self.all([&logic.right])])
            }
            other => self.expression(other).kind,
        }
    }

    fn value(&mut self, expression: &Expression<'_>, range: Range) -> Kind {
        match expression {
            Expression::StringLiteral(text) => Kind::Text(text.value.as_str().into()),
            Expression::NumericLiteral(number) if number.value.fract() == 0.0 => Kind::Int(number.value as i64),
            Expression::BooleanLiteral(flag) => Kind::Bool(flag.value),
            Expression::RegExpLiteral(pattern) => {
                Kind::call(range.name("RegExp"), [range.text(pattern.regex.pattern.text.as_str())])
            }
            Expression::TemplateLiteral(template) => self.template(template),
            Expression::TaggedTemplateExpression(tagged) => {
                let text = self.range(&tagged.quasi).of(self.template(&tagged.quasi));
                let tag = self.expression(&tagged.tag);
                if tagged.quasi.expressions.is_empty() {
                    return Kind::call(tag, [text]);
                }
                // A library's tag is modelled as taking the whole text. The skill's own takes the values after it.
                let mut steps = Vec::new();
                let text = text.kept(&mut steps);
                let values = Argument { name: Some("*".into()), value: range.of(Kind::Opaque(vec![text.clone()])) };
                Kind::after(
                    steps,
                    range.of(Kind::Call(Box::new(tag), vec![Argument { name: None, value: text }, values])),
                )
            }
            Expression::Identifier(id) => Kind::Name(id.name.as_str().into()),
            Expression::ThisExpression(_) => Kind::Name("this".into()),
            Expression::Super(_) => Kind::Name("super".into()),
            Expression::ImportMeta(_) => Kind::field(range.name("import"), "meta"),
            Expression::ArrayExpression(list) => {
                let items = list.elements.iter().map(|item| match item {
                    ast::ArrayExpressionElement::SpreadElement(spread) => {
                        self.range(&**spread).of(Kind::Spread(Box::new(self.expression(&spread.argument))))
                    }
                    other => other.as_expression().map_or(range.unknown(), |item| self.expression(item)),
                });
                Kind::List(items.collect())
            }
            Expression::ObjectExpression(map) => {
                let entries = map.properties.iter().map(|entry| match entry {
                    ast::ObjectPropertyKind::ObjectProperty(entry) => {
                        let (key, value) = (self.key(&entry.key), self.expression(&entry.value));
                        match entry.kind {
                            ast::PropertyKind::Init => (key, value),
                            _ => (key, value.range.of(Kind::call(value.range.name("property"), [value]))),
                        }
                    }
                    ast::ObjectPropertyKind::SpreadProperty(spread) => {
                        (range.unknown(), self.expression(&spread.argument))
                    }
                });
                Kind::Map(entries.collect())
            }
            Expression::ArrowFunctionExpression(arrow) => {
                let body = match &arrow.body {
                    ast::ArrowFunctionBody::FunctionBody(body) => self.function_body(&body.statements),
                    other => self
                        .all(other.as_expression())
                        .into_iter()
                        .map(|value| value.range.of(Kind::Return(Box::new(value))))
                        .collect(),
                };
                Kind::function(None, self.parameters(&arrow.params), body)
            }
            Expression::FunctionExpression(function) => self.function_value(function, range),
            Expression::ClassExpression(class) => self.class(class),
            Expression::AssignmentExpression(assign) => {
                let (target, value) = (self.target(&assign.left), self.expression(&assign.right));
                match assign.operator.to_binary_operator() {
                    Some(written) => Kind::update(target, operator(written), value),
                    None if assign.operator.is_logical() => {
                        let mut steps = Vec::new();
                        let target = target.copyable_target(&mut steps);
                        let either = range.of(Kind::Either(vec![target.clone(), value]));
                        Kind::after(steps, range.of(Kind::assign(target, either)))
                    }
                    None => Kind::assign(target, value),
                }
            }
            Expression::UpdateExpression(update) => {
                let step = range.of(Kind::Int(if update.operator == ast::UpdateOperator::Increment { 1 } else { -1 }));
                Kind::update(self.simple_target(&update.argument), Some(Operator::Add), step)
            }
            Expression::BinaryExpression(binary) if binary.operator == BinaryOperator::Addition => {
                let (mut terms, mut rest) = (Vec::new(), expression);
                while let Expression::BinaryExpression(sum) = rest
                    && sum.operator == BinaryOperator::Addition
                {
                    terms.push(&sum.right);
                    rest = &sum.left;
                }
                Kind::sum(self.all([rest].into_iter().chain(terms.into_iter().rev())))
            }
            Expression::BinaryExpression(binary) => {
                Kind::binary(operator(binary.operator), self.expression(&binary.left), self.expression(&binary.right))
            }
            Expression::LogicalExpression(_) => {
                let (mut terms, mut rest) = (Vec::new(), expression);
                while let Expression::LogicalExpression(logic) = rest {
                    terms.push(&logic.right);
                    rest = &logic.left;
                }
                Kind::Either(self.all([rest].into_iter().chain(terms.into_iter().rev())))
            }
            Expression::ConditionalExpression(choice) => {
                let test = self.expression(&choice.test);
                Kind::Block(vec![test, range.of(Kind::Either(self.all([&choice.consequent, &choice.alternate])))])
            }
            Expression::UnaryExpression(unary) => match (unary.operator, self.expression(&unary.argument)) {
                (ast::UnaryOperator::UnaryNegation, Node { kind: Kind::Int(number), .. }) => {
                    Kind::Int(number.wrapping_neg())
                }
                (ast::UnaryOperator::LogicalNot, Node { kind: Kind::Int(number), .. }) => Kind::Bool(number == 0),
                (ast::UnaryOperator::Delete, Node { kind: Kind::Field(object, name), .. }) => {
                    Kind::about(range.of(Kind::call(range.of(Kind::field(*object, "pop")), [range.text(name)])))
                }
                (sign, operand) if sign.is_not() || sign.is_keyword() => Kind::about(operand),
                (_, operand) => Kind::Opaque(vec![operand]),
            },
            Expression::SequenceExpression(sequence) => Kind::Block(self.all(&sequence.expressions)),
            Expression::AwaitExpression(wait) => self.expression(&wait.argument).kind,
            Expression::YieldExpression(exit) => {
                let value = exit.argument.as_ref().map_or(range.unknown(), |value| self.expression(value));
                Kind::Yield(Box::new(if exit.delegate { range.of(Kind::Spread(Box::new(value))) } else { value }))
            }
            Expression::CallExpression(call) => self.call(&call.callee, &call.arguments),
            Expression::NewExpression(call) => self.call(&call.callee, &call.arguments),
            Expression::ImportExpression(import) => {
                let loaded = match &import.source {
                    Expression::StringLiteral(name) => module(&name.value),
                    computed => Kind::call(range.name("import"), self.all([computed])),
                };
                Kind::after(self.all(&import.options), range.of(loaded))
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ast::ChainElement::CallExpression(call) => self.call(&call.callee, &call.arguments),
                ast::ChainElement::TSNonNullExpression(inner) => self.expression(&inner.expression).kind,
                other => self.member(other.as_member_expression()),
            },
            other if other.is_member_expression() => self.member(other.as_member_expression()),
            other => Kind::Opaque(self.parts(|found| walk::walk_expression(found, other))),
        }
    }

    pub(super) fn member(&mut self, member: Option<&ast::MemberExpression<'_>>) -> Kind {
        match member {
            Some(ast::MemberExpression::StaticMemberExpression(field)) => {
                Kind::field(self.expression(&field.object), field.property.name.as_str())
            }
            Some(ast::MemberExpression::PrivateFieldExpression(field)) => {
                Kind::field(self.expression(&field.object), format!("#{}", field.field.name))
            }
            Some(ast::MemberExpression::ComputedMemberExpression(index)) => {
                Kind::index(self.expression(&index.object), self.expression(&index.expression))
            }
            None => Kind::Opaque(Vec::new()),
        }
    }

    fn call(&mut self, callee: &Expression<'_>, written: &[ast::Argument<'_>]) -> Kind {
        if let [ast::Argument::StringLiteral(name)] = written
            && callee.is_specific_id("require")
        {
            return module(&name.value);
        }
        let callee = self.expression(callee);
        let arguments = written.iter().filter_map(|argument| match argument {
            ast::Argument::SpreadElement(spread) => {
                Some(Argument { name: Some("*".to_owned()), value: self.expression(&spread.argument) })
            }
            other => Some(Argument { name: None, value: self.expression(other.as_expression()?) }),
        });
        Kind::Call(Box::new(callee), arguments.collect())
    }

    fn template(&mut self, template: &ast::TemplateLiteral<'_>) -> Kind {
        let mut parts = Vec::new();
        for (index, text) in template.quasis.iter().enumerate() {
            parts.push(self.range(text).text(text.value.cooked.unwrap_or(text.value.raw).as_str()));
            parts.extend(self.all(template.expressions.get(index)));
        }
        Kind::joined(parts)
    }

    pub(super) fn key(&mut self, key: &ast::PropertyKey<'_>) -> Node {
        match key.as_expression() {
            Some(computed) => self.expression(computed),
            None => self.range(key).text(key.name().unwrap_or_default()),
        }
    }
}
