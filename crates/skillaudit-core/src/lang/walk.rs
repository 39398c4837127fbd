//! Goes through the parts of a node, whatever its kind.

use std::rc::Rc;

use super::ir::{Kind, Node};

/// One body for the shared and the exclusive walk, so that a new kind is added to both.
macro_rules! each_part {
    ($kind:expr, $visit:ident, $iter:ident, $function:path, $($borrow:tt)+) => {
        match $kind {
            Kind::Text(_)
            | Kind::Int(_)
            | Kind::Bool(_)
            | Kind::Name(_)
            | Kind::Import(_)
            | Kind::Declare(..)
            | Kind::Caught
| Kind::Flag(_)
            | Kind::Break
            | Kind::Continue
            | Kind::Hole(_) => {}
            Kind::Field(only, _)
            | Kind::Indirect(only)
            | Kind::Spread(only)
            | Kind::Inherit(only)
            | Kind::Return(only)
            | Kind::Yield(only)
            | Kind::Throw(only) => $visit(only),
            Kind::Index(first, second) | Kind::Binary(_, first, second) | Kind::Assign(first, second) => {
                $visit(first);
                $visit(second);
            }
            Kind::Concat(parts)
            | Kind::List(parts)
            | Kind::Either(parts)
            | Kind::Pipe(parts)
            | Kind::Capture(parts)
            | Kind::CaptureAsFile(parts)
            | Kind::Block(parts)
            | Kind::Scoped(parts)
            | Kind::Subshell(parts)
            | Kind::Opaque(parts) => parts.$iter().for_each($visit),
            Kind::Class(_, members) => members.$iter().for_each($visit),
            Kind::Slice(object, bounds) => {
                $visit(object);
                bounds.$iter().flatten().for_each($visit);
            }
            Kind::Map(entries) => entries.$iter().flat_map(|(key, value)| [key, value]).for_each($visit),
            Kind::Call(callee, arguments) => {
                $visit(callee);
                arguments.$iter().for_each(|argument| $visit($($borrow)+ argument.value));
            }
            Kind::Command(command) => {
                command.environment.$iter().for_each(|(_, value)| $visit(value));
                command.words.$iter().chain($($borrow)+ command.group).for_each(&mut *$visit);
                command.redirects.$iter().for_each(|(_, target)| $visit(target));
            }
            Kind::Function(function) => {
                let function = $function(function);
                for (target, default) in function.parameters.$iter() {
                    $visit(target);
                    default.$iter().for_each(&mut *$visit);
                }
                function.body.$iter().for_each($visit);
            }
            Kind::Branch(test, arms) => {
                $visit(test);
                arms.$iter().flatten().for_each($visit);
            }
            Kind::Try(body, handlers) => body.$iter().chain(handlers.$iter().flatten()).for_each($visit),
            Kind::Each { target, items, body } => {
                $visit(target);
                $visit(items);
                body.$iter().for_each($visit);
            }
            Kind::While(test, body) => {
                $visit(test);
                body.$iter().for_each($visit);
            }
        }
    };
}

impl Node {
    pub(crate) fn each_part<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        each_part!(&self.kind, visit, iter, Rc::as_ref, &);
    }

    pub(super) fn each_part_mut(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        each_part!(&mut self.kind, visit, iter_mut, Rc::make_mut, &mut);
    }

    /// Whether the node, or any node within it, is of such a kind.
    pub(crate) fn holds(&self, wanted: &dyn Fn(&Kind) -> bool) -> bool {
        let mut found = wanted(&self.kind);
        self.each_part(&mut |part| found = found || part.holds(wanted));
        found
    }

    pub(super) fn assigns(&self) -> bool {
        self.holds(&|kind| matches!(kind, Kind::Assign(..)))
    }

    pub(super) fn mentions(&self, names: &[String]) -> bool {
        self.holds(&|kind| matches!(kind, Kind::Name(name) if names.iter().any(|it| **it == **name)))
    }

    /// Whether it only names a place or a constant, so that it may be evaluated twice or not at all.
    pub(super) fn is_plain(&self) -> bool {
        match &self.kind {
            Kind::Text(_) | Kind::Int(_) | Kind::Bool(_) | Kind::Name(_) => true,
            Kind::Opaque(parts) => parts.is_empty(),
            Kind::Field(object, _) => object.is_plain(),
            Kind::Index(object, key) => object.is_plain() && key.is_plain(),
            _ => false,
        }
    }
}
