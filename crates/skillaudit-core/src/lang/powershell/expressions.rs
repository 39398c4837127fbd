use tree_sitter::Node as Syntax;

use super::{Lowering, descend, variable_name};
use crate::lang::ir::{Kind, Node, Operator, Range};
use crate::lang::shell::push_literal;

fn method(object: Node, name: &str, arguments: Node) -> Kind {
    let callee = object.range.of(Kind::field(object, name));
    match arguments.kind {
        Kind::List(items) if name != "join" => Kind::call(callee, items),
        _ => Kind::call(callee, [arguments]),
    }
}

/// Operators on text become the methods that other languages have for them.
fn operation(sign: &str, left: Node, right: Node) -> Kind {
    let operator = match sign {
        "-f" => return method(left, "format", right),
        "-join" => return method(left, "join", right),
        "-split" | "-isplit" | "-csplit" => return method(left, "split", right),
        "-replace" | "-ireplace" | "-creplace" => return method(left, "replace", right),
        "-as" => return left.kind,
        "-" => Some(Operator::Subtract),
        "*" => Some(Operator::Multiply),
        "/" => Some(Operator::Divide),
        "%" => Some(Operator::Remainder),
        "-bxor" => Some(Operator::Xor),
        "-and" | "-or" | "-band" | "-bor" | ".." => None,
        _ => Some(Operator::Compare),
    };
    Kind::binary(operator, left, right)
}

/// Adds text with its backtick escapes undone and its variables apart.
fn expand(parts: &mut Vec<Node>, text: &str, quoted: bool, range: Range) {
    let mut literal = String::new();
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        let name_length = || rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').unwrap_or(rest.len());
        match (character, rest.chars().next()) {
            ('`', Some(next)) | ('"', Some(next @ '"')) => {
                rest = &rest[next.len_utf8()..];
                literal.extend(match next {
                    'n' if quoted => Some('\n'),
                    't' if quoted => Some('\t'),
                    'r' if quoted => None,
                    other => Some(other),
                });
            }
            ('"' | '\'', _) if !quoted => {}
            ('$', Some(next)) if next.is_alphanumeric() || next == '_' => {
                let (name, after) = rest.split_at(name_length());
                push_literal(parts, &std::mem::take(&mut literal), quoted, range);
                parts.push(range.name(variable_name(name)));
                rest = after;
            }
            _ => literal.push(character),
        }
    }
    push_literal(parts, &literal, quoted, range);
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, syntax: Syntax<'_>, range: Range) -> Kind {
        let text = self.text(syntax).trim();
        let inside = |marks: usize| text.get(marks..text.len().saturating_sub(marks)).unwrap_or_default();
        let children = self.children(syntax);
        let mut parts = Vec::new();
        match (syntax.kind(), children.as_slice()) {
            ("variable" | "braced_variable", _) => match variable_name(text).as_str() {
                flag @ ("true" | "false") => Kind::Bool(flag == "true"),
                name => Kind::Name(name.into()),
            },
            ("integer_literal", _) => {
                let number = text.strip_prefix("0x").map_or(text.parse(), |digits| i64::from_str_radix(digits, 16));
                number.map_or(Kind::Text(text.into()), Kind::Int)
            }
            ("simple_name" | "real_literal", _) => Kind::Text(text.into()),
            ("verbatim_here_string_characters", _) => {
                push_literal(&mut parts, inside(2).trim_matches('\n'), true, range);
                Kind::joined(parts)
            }
            ("verbatim_string_characters", _) => {
                push_literal(&mut parts, &inside(1).replace("''", "'"), true, range);
                Kind::joined(parts)
            }
            ("expandable_string_literal", _) => self.string(syntax, 1, &children),
            ("expandable_here_string_literal", _) => self.string(syntax, 2, &children),
            ("generic_token" | "command_name" | "path_command_name" | "command_parameter", _) => {
                let in_home = text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
                parts.extend(in_home.map(|_| range.name("HOME")));
                expand(&mut parts, in_home.unwrap_or(text), false, range);
                Kind::joined(parts)
            }
            ("type_literal", _) => Kind::Import(inside(1).to_owned()),
            ("parenthesized_expression" | "key_expression" | "member_name", &[inner]) => self.value(inner).kind,
            ("sub_expression" | "array_expression", _) => {
                let body = self.body(syntax);
                match body.as_slice() {
                    _ if body.iter().any(|node| matches!(node.kind, Kind::Command(_) | Kind::Pipe(_))) => {
                        Kind::Capture(body)
                    }
                    [Node { kind: Kind::List(_), .. }] => Kind::sequence(body),
                    _ if text.starts_with('@') => Kind::List(body),
                    _ => Kind::sequence(body),
                }
            }
            ("array_literal_expression", _) => Kind::List(self.values(&children)),
            ("argument_list", _) => Kind::List(self.arguments(syntax)),
            ("hash_literal_expression", _) => {
                let entries =
                    descend(syntax, &["hash_literal_body"]).map(|body| self.children(body)).unwrap_or_default();
                let pairs = entries.into_iter().filter_map(|entry| match self.children(entry)[..] {
                    [key, value, ..] => Some((self.value(key), self.value(value))),
                    _ => None,
                });
                Kind::Map(pairs.collect())
            }
            ("assignment_expression", &[target, sign, value]) => {
                let (target, value) = (self.node(target), self.value(value));
                match self.text(sign).trim() {
                    "=" => Kind::assign(target, value),
                    sign => Kind::update(target, (sign == "+=").then_some(Operator::Add), value),
                }
            }
            ("member_access", &[object, member]) => self.member(object, member),
            ("invokation_expression", &[object, member, arguments]) => {
                Kind::call(range.of(self.member(object, member)), self.arguments(arguments))
            }
            ("element_access", &[object, index]) => Kind::index(self.value(object), self.value(index)),
            ("cast_expression", &[to, value]) => match self.text(to).to_ascii_lowercase().as_str() {
                "[char]" | "[char[]]" => Kind::call(
                    range.of(Kind::field(range.of(Kind::Import("Convert".to_owned())), "ToChar")),
                    [self.value(value)],
                ),
                _ => self.value(value).kind,
            },
            ("expression_with_unary_operator", &[operand]) => match self.value(operand) {
                cast if operand.kind() == "cast_expression" => cast.kind,
                list if text.get(..5).is_some_and(|sign| sign.eq_ignore_ascii_case("-join")) => {
                    method(list, "join", range.text(""))
                }
                Node { kind: Kind::Int(number), .. } if text.starts_with('-') => Kind::Int(number.wrapping_neg()),
                other => Kind::Opaque(vec![other]),
            },
            (kind, &[left, .., right]) if kind.ends_with("expression") && syntax.child_count() == 3 => {
                match self.sign(syntax).as_str() {
                    "+" => self.sum(syntax),
                    sign => operation(sign, self.value(left), self.value(right)),
                }
            }
            _ => Kind::Opaque(self.values(&children)),
        }
    }

    fn values(&mut self, items: &[Syntax<'_>]) -> Vec<Node> {
        items.iter().map(|item| self.value(*item)).collect()
    }

    pub(super) fn arguments(&mut self, list: Syntax<'_>) -> Vec<Node> {
        let items = descend(list, &["argument_expression_list"]).map(|inner| self.children(inner)).unwrap_or_default();
        self.values(&items)
    }

    fn sign(&self, binary: Syntax<'_>) -> String {
        binary.child(1).map(|sign| self.text(sign).trim().to_ascii_lowercase()).unwrap_or_default()
    }

    fn sum(&mut self, mut rest: Syntax<'_>) -> Kind {
        let mut terms = Vec::new();
        while let (Some(left), Some(right), "+") = (rest.child(0), rest.child(2), self.sign(rest).as_str()) {
            terms.push(right);
            rest = left;
        }
        terms.push(rest);
        terms.reverse();
        Kind::sum(self.values(&terms))
    }

    fn member(&mut self, object: Syntax<'_>, member: Syntax<'_>) -> Kind {
        match (self.value(object), self.value(member)) {
            (object, Node { kind: Kind::Text(name), .. }) => Kind::Field(Box::new(object), name),
            (object, computed) => Kind::index(object, computed),
        }
    }

    /// A string between `marks` quoting characters, with the variables and commands in it.
    fn string(&mut self, syntax: Syntax<'_>, marks: usize, holes: &[Syntax<'_>]) -> Kind {
        let (text, range) = (self.builder.text, self.range(syntax));
        let written = self.text(syntax);
        let mut at = syntax.start_byte() + written.len() - written.trim_start().len() + marks;
        let mut parts = Vec::new();
        for hole in holes {
            // The grammar may count the space before a variable as part of it.
            let start = hole.end_byte() - self.text(*hole).trim_start().len();
            expand(&mut parts, text.get(at..start).unwrap_or_default(), true, range);
            parts.push(self.value(*hole));
            at = hole.end_byte();
        }
        expand(&mut parts, text.get(at..syntax.end_byte().saturating_sub(marks)).unwrap_or_default(), true, range);
        Kind::joined(parts)
    }
}
