//! Redirections. A numbered descriptor that is opened on a file becomes a variable that holds the path.

use shuck_ast as ast;
use shuck_ast::RedirectKind as Written;

use super::{Lowering, OUTPUT};
use crate::lang::builder::push_flat;
use crate::lang::ir::{Command, Kind, Node, Range, Redirect};

fn descriptor(number: &str, range: Range) -> Node {
    range.name(format!("descriptor {number}"))
}

fn is_bare_exec(command: &Command) -> bool {
    matches!(command.words.as_slice(), [Node { kind: Kind::Text(word), .. }] if &**word == "exec")
}

/// After `exec < file`, the statements that follow read from it.
pub(super) fn spread_input(body: &mut Vec<Node>) {
    let takes_input = |node: &Node| match &node.kind {
        Kind::Command(command) => {
            is_bare_exec(command) && matches!(command.redirects.as_slice(), [(Redirect::Read | Redirect::Input, _)])
        }
        _ => false,
    };
    let Some(at) = body.iter().position(takes_input) else { return };
    let rest = body.split_off(at + 1);
    if let Kind::Command(command) = &mut body[at].kind {
        (command.words, command.group) = (Vec::new(), rest);
    }
}

impl Lowering<'_> {
    pub(super) fn redirected(&mut self, kind: Kind, statement: &ast::Stmt, background: bool, range: Range) -> Kind {
        let mut command = match kind {
            Kind::Command(command) => command,
            other => {
                let mut group = Vec::new();
                push_flat(&mut group, range.of(other));
                Box::new(Command { group, ..Command::default() })
            }
        };
        command.background |= background;
        let mut steps = Vec::new();
        for redirect in &statement.redirects {
            let target = match &redirect.target {
                ast::RedirectTarget::Word(word) => self.word(word),
                ast::RedirectTarget::Heredoc(heredoc) => self.heredoc(&heredoc.body),
            };
            let kind = match redirect.kind {
                Written::Output | Written::Clobber | Written::Append if redirect.fd == Some(2) => Redirect::Errors,
                Written::Output | Written::Clobber | Written::OutputBoth => Redirect::Write,
                Written::Append => Redirect::Append,
                Written::Input => Redirect::Read,
                Written::HereDoc | Written::HereDocStrip | Written::HereString => Redirect::Input,
                Written::ReadWrite | Written::DupOutput | Written::DupInput => Redirect::Duplicate,
            };
            let number = redirect.fd.filter(|number| *number > 2).map(|number| number.to_string());
            let opened = number.or(redirect.fd_var.as_ref().map(|name| name.as_str().to_owned()));
            match (opened, kind, &target.kind) {
                (_, _, Kind::Text(path)) if &**path == OUTPUT => {}
                (Some(number), Redirect::Write | Redirect::Append, _) => {
                    steps.push(range.of(Kind::assign(descriptor(&number, range), target)));
                    let redirects = vec![(kind, descriptor(&number, range))];
                    steps.push(range.of(Kind::Command(Box::new(Command { redirects, ..Command::default() }))));
                    self.descriptors.push((number, Redirect::Append));
                }
                (Some(number), Redirect::Read | Redirect::Input, _) if is_bare_exec(&command) => {
                    steps.push(range.of(Kind::assign(descriptor(&number, range), target)));
                    self.descriptors.push((number, kind));
                }
                (None, Redirect::Duplicate, Kind::Text(number) | Kind::Name(number)) if redirect.fd != Some(2) => {
                    let opened = self.descriptors.iter().rev().take(16).find(|(it, _)| **it == **number);
                    let reopened = opened.map(|(number, kind)| (*kind, descriptor(number, range)));
                    command.redirects.push(reopened.unwrap_or((kind, target)));
                }
                _ => {
                    let is_both = matches!(redirect.kind, Written::OutputBoth) && target.is_plain();
                    let errors = is_both.then(|| (Redirect::Errors, target.clone()));
                    command.redirects.extend([(kind, target)].into_iter().chain(errors));
                }
            }
        }
        Kind::after(steps, range.of(Kind::Command(command)))
    }
}
