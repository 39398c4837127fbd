//! The skill's own classes, their objects, and decorators.

use std::rc::Rc;

use super::arguments::Arguments;
use super::functions::{Closure, Role, name_of};
use super::machine::Machine;
use super::scope::Extent;
use super::taint::Weight;
use super::val::{Container, Shape, Val};
use super::words::{Roles, roles};
use crate::lang::Language;
use crate::lang::ir::{Kind, Node};
use crate::span::Span;

const CONSTRUCTORS: [&str; 2] = ["__init__", "constructor"];
const MAX_LINEAGE: usize = 24;

pub(super) struct Class {
    pub(super) id: usize,
    /// Its own members, then those of each class that it inherits from.
    pub(super) lineage: Vec<Rc<Container>>,
}

#[derive(Default)]
pub(super) struct Classes {
    /// Each with its latest object, on which uncalled methods are evaluated.
    all: Vec<(Rc<Class>, Option<Val>)>,
}

impl Class {
    pub(super) fn member(&self, name: &str) -> Option<Val> {
        self.lineage.iter().find_map(|members| members.get(name))
    }
}

impl Classes {
    pub(super) fn get(&self, id: usize) -> &Rc<Class> {
        &self.all[id].0
    }

    pub(super) fn add(&mut self, lineage: Vec<Rc<Container>>) -> Rc<Class> {
        let class = Rc::new(Class { id: self.all.len(), lineage });
        self.all.push((Rc::clone(&class), None));
        class
    }

    /// A base class may call what only its heirs define, so a missing method is sought in the latest classes.
    pub(super) fn any_method(&self, name: &str) -> Option<Val> {
        self.all.iter().rev().take(16).find_map(|(class, _)| class.lineage[0].get(name).filter(Val::is_callable))
    }
}

/// For `name = decorator(name)`, the decorator.
pub(super) fn decorator_in<'a>(name: &str, value: &'a Node) -> Option<&'a Node> {
    match &value.kind {
        Kind::Call(callee, given) if matches!(given.as_slice(), [only] if name_of(&only.value) == Some(name)) => {
            Some(callee)
        }
        _ => None,
    }
}

pub(super) fn is_accessor(value: &Val) -> bool {
    value.alternatives().iter().any(|it| matches!(&it.shape, Shape::Closure(closure) if closure.role == Role::Accessor))
}

impl Closure {
    fn is_setter(&self) -> bool {
        self.function.parameters.len() > usize::from(self.site.language == Language::Python)
    }
}

impl Machine<'_> {
    pub(super) fn define_class(&mut self, name: &str, body: &[Node]) -> Val {
        let members = Rc::new(Container::object(Vec::new(), None));
        let mut lineage = vec![Rc::clone(&members)];
        let (bases, body) = body.split_at(body.iter().take_while(|node| matches!(node.kind, Kind::Inherit(_))).count());
        for base in self.eval_all(bases).iter().flat_map(Val::alternatives) {
            if let Shape::Class(base) = &base.shape {
                lineage.extend(base.lineage.iter().take(MAX_LINEAGE - lineage.len()).cloned());
            }
        }
        let class = self.functions.classes.add(lineage);
        let (outer, is_python) = (self.scopes.current, self.language() == Language::Python);
        let defining = self.functions.frame.defining.replace((class.id, outer));
        let value = Val::from(Shape::Class(class));
        self.bind_in_function(name, value.clone());
        let inner = self.scopes.open_as(if is_python { Extent::Call } else { Extent::Block }, Some(outer));
        self.scopes.current = inner;
        for node in body {
            match self.class_member_in(node, &members) {
                Some((name, member)) if is_python => self.scopes.bind(name, member),
                Some((name, member)) => self.store(&members, Some(name), member),
                None => {}
            }
        }
        let bound: Vec<_> = self.scopes.all(inner).map(|(name, member)| (name.clone(), member.clone())).collect();
        bound.into_iter().for_each(|(name, member)| self.store(&members, Some(&name), member));
        self.scopes.close(inner);
        (self.scopes.current, self.functions.frame.defining) = (outer, defining);
        value
    }

    /// Evaluates a statement of a class, and gives the member that it defines.
    fn class_member_in<'n>(&mut self, node: &'n Node, members: &Container) -> Option<(&'n str, Val)> {
        let known = |machine: &Self, name| {
            members.get(name).or_else(|| machine.scopes.own(machine.scopes.current, name).cloned())
        };
        match &node.kind {
            Kind::Function(function) => {
                let (method, name) = (self.closure_of(function, node.range), function.name.as_deref()?);
                // A setter stands beside its getter.
                Some((name, Val::join(known(self, name).filter(is_accessor).into_iter().chain([method]))))
            }
            Kind::Assign(target, value) if name_of(target).is_some() => {
                let name = name_of(target)?;
                Some(match decorator_in(name, value).zip(known(self, name)) {
                    Some((decorator, member)) => (name, self.decorated(decorator, member)),
                    None => (name, self.eval(value)),
                })
            }
            _ => {
                self.eval(node);
                None
            }
        }
    }

    pub(super) fn in_role(&mut self, function: &Val, role: Role) -> Val {
        function.each(|choice| {
            let Shape::Closure(closure) = &choice.shape else { return choice.clone() };
            let closure = Rc::new(Closure { role, ..Closure::clone(closure) });
            self.functions.definitions[closure.id].closure = Rc::clone(&closure);
            Shape::Closure(closure).into()
        })
    }

    /// A decorator from outside the skill is taken to leave what it is given as it is.
    pub(super) fn decorated(&mut self, decorator: &Node, value: Val) -> Val {
        if let Kind::Name(name) | Kind::Field(_, name) = &decorator.kind {
            match name.as_str() {
                "property" | "cached_property" | "setter" | "getter" => return self.in_role(&value, Role::Accessor),
                "staticmethod" => return self.in_role(&value, Role::Static),
                "classmethod" => return self.in_role(&value, Role::OfClass),
                _ => {}
            }
        }
        let is_own = |it: &Val| it.is_callable() || matches!(it.shape, Shape::Class(_));
        let (span, decorator) = (self.span(decorator.range), self.eval(decorator));
        if !decorator.alternatives().iter().any(is_own) {
            return value;
        }
        let result = self.call(&decorator, &Arguments::of([value.clone()]), span);
        if result.alternatives().iter().all(is_own) { result } else { Val::join([result, value]) }
    }

    /// A member as it is seen through an object or a class: a method knows its object, and a getter runs.
    pub(super) fn seen_through(&mut self, member: Val, object: &Val, span: Span) -> Val {
        if !member.alternatives().iter().any(|it| matches!(it.shape, Shape::Closure(_))) {
            return self.through_descriptor(member, object, span);
        }
        let class = match &object.shape {
            Shape::Map(fields) => fields.class.clone().map(|class| Val::from(Shape::Class(class))),
            _ => None,
        };
        member.each(|choice| match &choice.shape {
            Shape::Closure(closure) if closure.receiver.is_none() => match closure.role {
                Role::Static => choice.clone(),
                Role::OfClass => closure.bound_to(class.as_ref().unwrap_or(object)),
                Role::Accessor if closure.is_setter() => Val::null(),
                Role::Accessor => self.call(&closure.bound_to(object), &Arguments::default(), span),
                Role::Plain if class.is_none() && self.language() == Language::Python => choice.clone(),
                Role::Plain => closure.bound_to(object),
            },
            _ => choice.clone(),
        })
    }

    /// What a member's `__get__` gives, if it has one.
    fn through_descriptor(&mut self, member: Val, object: &Val, span: Span) -> Val {
        let getter = member.as_container().and_then(|fields| fields.class.as_ref()?.member("__get__"));
        match getter.map(|getter| getter.shape) {
            Some(Shape::Closure(getter)) => {
                self.call(&getter.bound_to(&member), &Arguments::of([object.clone()]), span)
            }
            _ => member,
        }
    }

    /// Runs the setters among a member's choices, and says whether there were any.
    pub(super) fn run_setters(&mut self, member: &Val, object: &Val, value: &Val, span: Span) -> bool {
        let mut has_setter = false;
        for choice in member.alternatives() {
            if let Shape::Closure(closure) = &choice.shape
                && closure.role == Role::Accessor
                && closure.is_setter()
            {
                self.call(&closure.bound_to(object), &Arguments::of([value.clone()]), span);
                has_setter = true;
            }
        }
        has_setter
    }

    /// Calls a method that an object's class defines for the language's own use, such as `__getitem__`.
    pub(super) fn call_special(&mut self, object: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        let method = object.as_container()?.class.as_ref()?.member(name)?;
        let method = self.seen_through(method, object, span);
        Some(self.call(&method, arguments, span))
    }

    pub(super) fn instantiate(&mut self, class: &Rc<Class>, arguments: &Arguments, span: Span) -> Val {
        // What the class holds shows when the whole object is sent.
        let is_data =
            |member: &Val| member.as_container().is_some() && self.in_javascript() || !member.all_taint().is_clean();
        let mut inherited = Vec::new();
        let mut implicit = Vec::new();
        for (name, member) in class.lineage.iter().rev().flat_map(|members| members.members().clone()) {
            if member.is_callable() {
                implicit.extend(name.filter(|name| roles(name).contains(Roles::IMPLICIT)));
            } else if is_data(&member) {
                inherited.push((name, member));
            }
        }
        self.budget.charge(class.lineage.iter().map(|members| members.len() / 4).sum());
        let fields = Rc::new(Container::object(inherited, Some(Rc::clone(class))));
        let object = self.scopes.newborn(Shape::Map(Rc::clone(&fields)).into());
        self.functions.classes.all[class.id].1 = Some(object.clone());
        if !CONSTRUCTORS.iter().any(|name| self.call_special(&object, name, arguments, span).is_some()) {
            self.construct_blindly(&fields, arguments);
            self.call_special(&object, "__post_init__", &Arguments::default(), span);
        }
        for name in implicit {
            let shown = self.call_special(&object, &name, &Arguments::default(), span);
            self.show_as(&object, &shown.unwrap_or_default());
        }
        object
    }

    /// Lets an object carry what it turns into as text or items.
    pub(super) fn show_as(&mut self, object: &Val, shown: &Val) {
        if shown.all_taint().news_over(&object.all_taint(), Weight::Foreign).is_some() {
            self.fill(object, &shown.blurred());
        }
    }

    /// Stands for a constructor that is not the skill's own.
    fn construct_blindly(&mut self, fields: &Rc<Container>, arguments: &Arguments) {
        for (name, value) in &arguments.named {
            self.store(fields, Some(name), value.clone());
        }
        let unnamed = Val::list(arguments.positional.iter().chain(&arguments.rest).cloned()).blurred();
        if !unnamed.taint.is_clean() {
            self.set_entry(fields, None, unnamed);
        }
    }

    /// Calls a method of the base class, or with no name its constructor.
    pub(super) fn call_inherited(&mut self, name: Option<&str>, arguments: &Arguments, span: Span) -> Option<Val> {
        let (class, object) = self.functions.frame.method.clone()?;
        let name = name.unwrap_or("constructor");
        let method = self.functions.classes.get(class).lineage[1..].iter().find_map(|members| members.get(name));
        if let Some(method) = method {
            let method = self.seen_through(method, &object, span);
            return Some(self.call(&method, arguments, span));
        }
        let fields = object.as_container().filter(|_| CONSTRUCTORS.contains(&name))?;
        self.construct_blindly(fields, arguments);
        Some(Val::null())
    }

    /// Calls a function that sets up `this`, as JavaScript's `new` does.
    pub(super) fn construct_with(&mut self, closure: &Closure, arguments: &Arguments, span: Span) -> Val {
        let prototype = self.function_field(closure, "prototype");
        let class = prototype.as_container().map(|members| self.functions.classes.add(vec![Rc::clone(members)]));
        let object = self.scopes.newborn(Shape::Map(Rc::new(Container::object(Vec::new(), class))).into());
        let result = self.call(&closure.bound_to(&object), arguments, span);
        if result.is_null() { object } else { result }
    }

    /// What a method that nothing calls is evaluated on.
    pub(super) fn some_receiver(&mut self, class: usize, role: Role, span: Span) -> Val {
        match self.functions.classes.all[class].clone() {
            (class, _) if role == Role::OfClass => Shape::Class(class).into(),
            (_, Some(object)) => object,
            (class, None) => self.instantiate(&class, &Arguments { is_open: true, ..Arguments::default() }, span),
        }
    }
}
