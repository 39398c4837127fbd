//! Simple commands, assignments and the built-ins that the parser knows by name.

use shuck_ast as ast;

use super::Lowering;
use super::expansions::effects;
use crate::lang::ir::{Command, Kind, Node, Operator, Range};

impl Lowering<'_> {
    pub(super) fn simple(&mut self, simple: &ast::SimpleCommand) -> Kind {
        let written = || [&simple.name].into_iter().chain(&simple.args);
        let mut words = self.words(written());
        if matches!(words.as_slice(), [Node { kind: Kind::Text(text), .. }] if text.is_empty()) {
            return Kind::sequence(self.assignments(&simple.assignments));
        }
        self.misread |= written().any(|word| self.has_stray_apostrophe(word));
        if let Some(last) = words.last_mut().filter(|_| self.recalls_last_word && !simple.args.is_empty()) {
            let range = last.range;
            *last = range.of(Kind::assign(range.name("_"), std::mem::replace(last, range.unknown())));
        }
        let environment =
            simple.assignments.iter().map(|each| (each.target.name.as_str().into(), self.assigned(each))).collect();
        Kind::Command(Box::new(Command { environment, words, ..Command::default() }))
    }

    fn has_stray_apostrophe(&self, word: &ast::Word) -> bool {
        self.source(word.span).split_once('\'').is_some_and(|(before, after)| {
            !before.is_empty() && before.chars().all(char::is_alphabetic) && after.contains('\n')
        })
    }

    pub(super) fn builtin(&mut self, builtin: &ast::BuiltinCommand, range: Range) -> Kind {
        use ast::BuiltinCommand as Written;
        let (operand, others, assignments) = match builtin {
            Written::Break(it) => (&it.depth, &it.extra_args, &it.assignments),
            Written::Continue(it) => (&it.depth, &it.extra_args, &it.assignments),
            Written::Return(it) => (&it.code, &it.extra_args, &it.assignments),
            Written::Exit(it) => (&it.code, &it.extra_args, &it.assignments),
        };
        let mut steps = self.assignments(assignments);
        let mut words = self.words(operand.iter().chain(others));
        let kind = match builtin {
            Written::Break(_) | Written::Continue(_) => {
                steps.extend(effects(words));
                if matches!(builtin, Written::Break(_)) { Kind::Break } else { Kind::Continue }
            }
            Written::Return(_) | Written::Exit(_) => {
                words.insert(0, range.text(if matches!(builtin, Written::Exit(_)) { "exit" } else { "return" }));
                Kind::command(words)
            }
        };
        Kind::after(steps, range.of(kind))
    }

    fn assigned(&mut self, assignment: &ast::Assignment) -> Node {
        let array = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => return self.word(word),
            ast::AssignmentValue::Compound(array) => array,
        };
        let (mut keys, mut items) = (Vec::new(), Vec::new());
        for element in &array.elements {
            match element {
                ast::ArrayElem::Sequential(value) => items.extend(self.words([&value.word])),
                ast::ArrayElem::Keyed { key, value } | ast::ArrayElem::KeyedAppend { key, value } => {
                    keys.push(self.subscript(key));
                    items.push(self.word(&value.word));
                }
            }
        }
        let range = self.range(array.span);
        range.of(if !keys.is_empty() && keys.len() == items.len() && !assignment.append {
            Kind::Map(keys.into_iter().zip(items).collect())
        } else {
            Kind::after(effects(keys), range.of(Kind::List(items)))
        })
    }

    fn assignments(&mut self, assignments: &[ast::Assignment]) -> Vec<Node> {
        let lower = |each| {
            let value = self.assigned(each);
            self.assignment(each, value)
        };
        assignments.iter().map(lower).collect()
    }

    fn assignment(&mut self, assignment: &ast::Assignment, value: Node) -> Node {
        let target = self.reference(&assignment.target);
        self.range(assignment.span).of(match assignment.append {
            true => Kind::update(target, Some(Operator::Add), value),
            false => Kind::assign(target, value),
        })
    }

    /// `export A=b` assigns and then runs `export A`. Other declarations run only if they do more than assign.
    pub(super) fn declaration(&mut self, declaration: &ast::DeclClause, range: Range) -> Kind {
        let variant = declaration.variant.as_str();
        let has_flag = |letter: char| {
            let flags = declaration.operands.iter().filter_map(|operand| match operand {
                ast::DeclOperand::Flag(word) => Some(self.source(word.span)),
                _ => None,
            });
            flags.filter(|flag| flag.starts_with('-')).any(|flag| flag.contains(letter))
        };
        let only_shows = ['p', 'f', 'F'].into_iter().any(has_flag);
        let is_local = self.in_function && !matches!(variant, "export" | "readonly") && !has_flag('g') && !only_shows;
        let mut runs = variant == "export" || only_shows || has_flag('n');
        let mut steps = self.assignments(&declaration.assignments);
        let mut words = vec![self.range(declaration.variant_span).text(variant)];
        let before = steps.len();
        for operand in &declaration.operands {
            let (reference, assignment) = match operand {
                ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                    words.push(self.word(word));
                    runs |= matches!(operand, ast::DeclOperand::Dynamic(_))
                        || words.last().is_some_and(|it| !it.is_plain());
                    continue;
                }
                ast::DeclOperand::Name(reference) => (reference, None),
                ast::DeclOperand::Assignment(assignment) => (&assignment.target, Some(assignment)),
            };
            let names = vec![reference.name.as_str().to_owned()];
            let mut value = assignment.map(|assignment| self.assigned(assignment));
            if is_local {
                // `local a=$a` starts from the outer variable.
                value = value.map(|value| if value.mentions(&names) { value.kept(&mut steps) } else { value });
                steps.push(range.declare(names));
            }
            match assignment.zip(value) {
                Some((assignment, value)) => steps.push(self.assignment(assignment, value)),
                None => steps.extend(effects([self.reference(reference)])),
            }
            words.push(self.range(reference.name_span).text(reference.name.as_str()));
        }
        if runs || steps.len() == before {
            steps.push(range.of(Kind::command(words)));
        }
        Kind::sequence(steps)
    }
}
