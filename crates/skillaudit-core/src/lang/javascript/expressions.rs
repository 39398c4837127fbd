use oxc_ast::ast::{self, BinaryOperator, Expression};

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

impl Lowering<'_> {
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
            Expression::StringLiteral(text) => Kind::Text(text.value.to_string()),
            Expression::NumericLiteral(number) if number.value.fract() == 0.0 => Kind::Int(number.value as i64),
            Expression::BooleanLiteral(flag) => Kind::Bool(flag.value),
            Expression::RegExpLiteral(pattern) => {
                Kind::call(range.name("RegExp"), [range.text(pattern.regex.pattern.text.as_str())])
            }
            Expression::TemplateLiteral(template) => self.template(template),
            Expression::TaggedTemplateExpression(tagged) => {
                let text = self.range(&tagged.quasi).of(self.template(&tagged.quasi));
                Kind::call(self.expression(&tagged.tag), [text])
            }
            Expression::Identifier(id) => Kind::Name(id.name.to_string()),
            Expression::ThisExpression(_) => Kind::Name("this".to_owned()),
            Expression::ImportMeta(_) => Kind::field(range.name("import"), "meta"),
            Expression::ArrayExpression(list) => {
                let items = list.elements.iter().map(|item| match item {
                    ast::ArrayExpressionElement::SpreadElement(spread) => self.expression(&spread.argument),
                    other => other.as_expression().map_or(range.unknown(), |item| self.expression(item)),
                });
                Kind::List(items.collect())
            }
            Expression::ObjectExpression(map) => {
                let entries = map.properties.iter().map(|entry| match entry {
                    ast::ObjectPropertyKind::ObjectProperty(entry) => {
                        (self.key(&entry.key), self.expression(&entry.value))
                    }
                    ast::ObjectPropertyKind::SpreadProperty(spread) => {
                        (range.unknown(), self.expression(&spread.argument))
                    }
                });
                Kind::Map(entries.collect())
            }
            Expression::ArrowFunctionExpression(arrow) => {
                let body = match &arrow.body {
                    ast::ArrowFunctionBody::FunctionBody(body) => self.body(&body.statements),
                    other => self
                        .all(other.as_expression())
                        .into_iter()
                        .map(|value| value.range.of(Kind::Return(Box::new(value))))
                        .collect(),
                };
                Kind::function(None, self.parameters(&arrow.params), body)
            }
            Expression::FunctionExpression(function) => self.function(function, None),
            Expression::ClassExpression(class) => self.class(class),
            Expression::AssignmentExpression(assign) => {
                let (target, value) = (self.target(&assign.left), self.expression(&assign.right));
                match assign.operator.to_binary_operator() {
                    Some(written) => Kind::update(target, operator(written), value),
                    None if assign.operator.is_logical() => {
                        Kind::assign(target.clone(), range.of(Kind::Either(vec![target, value])))
                    }
                    None => Kind::assign(target, value),
                }
            }
            Expression::UpdateExpression(update) => {
                Kind::update(self.simple_target(&update.argument), None, range.unknown())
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
                (_, operand) => Kind::Opaque(vec![operand]),
            },
            Expression::SequenceExpression(sequence) => Kind::Block(self.all(&sequence.expressions)),
            Expression::AwaitExpression(wait) => self.expression(&wait.argument).kind,
            Expression::YieldExpression(exit) => Kind::Opaque(self.all(&exit.argument)),
            Expression::CallExpression(call) => self.call(&call.callee, &call.arguments),
            Expression::NewExpression(call) => self.call(&call.callee, &call.arguments),
            Expression::ImportExpression(import) => match &import.source {
                Expression::StringLiteral(name) => module(&name.value),
                computed => Kind::call(range.name("import"), self.all([computed])),
            },
            Expression::ChainExpression(chain) => match &chain.expression {
                ast::ChainElement::CallExpression(call) => self.call(&call.callee, &call.arguments),
                ast::ChainElement::TSNonNullExpression(inner) => self.expression(&inner.expression).kind,
                other => self.member(other.as_member_expression()),
            },
            Expression::JSXElement(element) => {
                Kind::Opaque(self.markup(&element.opening_element.attributes, &element.children))
            }
            Expression::JSXFragment(fragment) => Kind::Opaque(self.markup(&[], &fragment.children)),
            other => self.member(other.as_member_expression()),
        }
    }

    fn member(&mut self, member: Option<&ast::MemberExpression<'_>>) -> Kind {
        match member {
            Some(ast::MemberExpression::StaticMemberExpression(field)) => {
                Kind::field(self.expression(&field.object), field.property.name.as_str())
            }
            Some(ast::MemberExpression::PrivateFieldExpression(field)) => {
                Kind::field(self.expression(&field.object), field.field.name.as_str())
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

    fn simple_target(&mut self, target: &ast::SimpleAssignmentTarget<'_>) -> Node {
        let kind = match (target, target.get_expression()) {
            (ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(id), _) => Kind::Name(id.name.to_string()),
            (_, Some(cast)) => self.expression(cast).kind,
            _ => self.member(target.as_member_expression()),
        };
        self.range(target).of(kind)
    }

    pub(super) fn target(&mut self, target: &ast::AssignmentTarget<'_>) -> Node {
        let range = self.range(target);
        // Patterns that assign to existing variables are followed one level down.
        let mut item = |item: Option<&ast::AssignmentTargetMaybeDefault<'_>>| {
            item.and_then(|item| item.identifier()).map_or(range.unknown(), |id| range.name(id.name.as_str()))
        };
        match target {
            ast::AssignmentTarget::ArrayAssignmentTarget(list) => {
                range.of(Kind::List(list.elements.iter().map(Option::as_ref).map(&mut item).collect()))
            }
            ast::AssignmentTarget::ObjectAssignmentTarget(map) => {
                let entries = map.properties.iter().map(|entry| match entry {
                    ast::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(short) => {
                        (range.text(short.binding.name.as_str()), range.name(short.binding.name.as_str()))
                    }
                    ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(long) => {
                        (self.key(&long.name), item(Some(&long.binding)))
                    }
                });
                range.of(Kind::Map(entries.collect()))
            }
            other => other.as_simple_assignment_target().map_or(range.unknown(), |simple| self.simple_target(simple)),
        }
    }

    /// The expressions inside JSX, at any depth.
    fn markup<'e, 'a>(
        &mut self,
        attributes: &'e [ast::JSXAttributeItem<'a>],
        children: &'e [ast::JSXChild<'a>],
    ) -> Vec<Node> {
        let mut found = Vec::new();
        let mut pending = vec![(attributes, children)];
        while let Some((attributes, children)) = pending.pop() {
            for attribute in attributes {
                match attribute {
                    ast::JSXAttributeItem::SpreadAttribute(spread) => found.push(&spread.argument),
                    ast::JSXAttributeItem::Attribute(named) => {
                        if let Some(ast::JSXAttributeValue::ExpressionContainer(inner)) = &named.value {
                            found.extend(inner.expression.as_expression());
                        }
                    }
                }
            }
            for child in children {
                match child {
                    ast::JSXChild::Element(element) => {
                        pending.push((&element.opening_element.attributes, &element.children))
                    }
                    ast::JSXChild::Fragment(fragment) => pending.push((&[], &fragment.children)),
                    ast::JSXChild::ExpressionContainer(inner) => found.extend(inner.expression.as_expression()),
                    ast::JSXChild::Spread(spread) => found.push(&spread.expression),
                    ast::JSXChild::Text(_) => {}
                }
            }
        }
        self.all(found)
    }
}
