//! What JavaScript assigns to: names, members and destructuring patterns.

use oxc_ast::ast;

use super::Lowering;
use crate::lang::ir::{Kind, Node};

fn rest(target: Node) -> Node {
    target.range.of(Kind::Spread(Box::new(target)))
}

impl Lowering<'_> {
    /// A target in a declaration.
    pub(super) fn pattern(&mut self, pattern: &ast::BindingPattern<'_>) -> Node {
        let range = self.range(pattern);
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        let kind = match pattern {
            ast::BindingPattern::BindingIdentifier(id) => range.name(id.name.as_str()).kind,
            ast::BindingPattern::AssignmentPattern(defaulted) => {
                Kind::assign(self.pattern(&defaulted.left), self.expression(&defaulted.right))
            }
            ast::BindingPattern::ArrayPattern(list) => {
                let items = list.elements.iter().map(|it| it.as_ref().map_or(range.unknown(), |it| self.pattern(it)));
                let mut items: Vec<_> = items.collect();
                items.extend(list.rest.iter().map(|it| rest(self.pattern(&it.argument))));
                Kind::List(items)
            }
            ast::BindingPattern::ObjectPattern(map) => {
                let mut entries: Vec<_> =
                    map.properties.iter().map(|each| (self.key(&each.key), self.pattern(&each.value))).collect();
                entries.extend(map.rest.iter().map(|it| (range.unknown(), rest(self.pattern(&it.argument)))));
                Kind::Map(entries)
            }
        };
        self.builder.leave(range.of(kind))
    }

    /// A target in an assignment.
    pub(super) fn target(&mut self, target: &ast::AssignmentTarget<'_>) -> Node {
        let range = self.range(target);
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        let kind = match target {
            ast::AssignmentTarget::ArrayAssignmentTarget(list) => {
                let items = list.elements.iter().map(|it| it.as_ref().map_or(range.unknown(), |it| self.item(it)));
                let mut items: Vec<_> = items.collect();
                items.extend(list.rest.iter().map(|it| rest(self.target(&it.target))));
                Kind::List(items)
            }
            ast::AssignmentTarget::ObjectAssignmentTarget(map) => {
                let mut entries: Vec<_> = map.properties.iter().map(|entry| self.entry(entry)).collect();
                entries.extend(map.rest.iter().map(|it| (range.unknown(), rest(self.target(&it.target)))));
                Kind::Map(entries)
            }
            other => other.as_simple_assignment_target().map_or(range.unknown(), |it| self.simple_target(it)).kind,
        };
        self.builder.leave(range.of(kind))
    }

    pub(super) fn simple_target(&mut self, target: &ast::SimpleAssignmentTarget<'_>) -> Node {
        let range = self.range(target);
        match (target, target.get_expression()) {
            (ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(id), _) => range.name(id.name.as_str()),
            (_, Some(cast)) => self.expression(cast),
            _ => range.of(self.member(target.as_member_expression())),
        }
    }

    fn item(&mut self, item: &ast::AssignmentTargetMaybeDefault<'_>) -> Node {
        let range = self.range(item);
        match item {
            ast::AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(defaulted) => {
                range.of(Kind::assign(self.target(&defaulted.binding), self.expression(&defaulted.init)))
            }
            other => other.as_assignment_target().map_or(range.unknown(), |target| self.target(target)),
        }
    }

    fn entry(&mut self, entry: &ast::AssignmentTargetProperty<'_>) -> (Node, Node) {
        let range = self.range(entry);
        match entry {
            ast::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(short) => {
                let name = short.binding.name.as_str();
                let target = match &short.init {
                    Some(default) => range.of(Kind::assign(range.name(name), self.expression(default))),
                    None => range.name(name),
                };
                (range.text(name), target)
            }
            ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(long) => {
                (self.key(&long.name), self.item(&long.binding))
            }
        }
    }
}
