//! `${..}`, `$((..))` and patterns.
//!
//! The parser has no visitor, so every match here names each kind of node. Where it leaves text unparsed, the
//! substitutions in that text are read all the same.

use shuck_ast as ast;

use super::Lowering;
use super::layout::{substitutions, unmasked};
use crate::lang::ir::{Kind, Node, Operator, Range};
use crate::lang::{Language, pieces};

/// An offset or a length, as the parser gives it.
pub(super) type Bound<'b> = (Option<&'b ast::ArithmeticExprNode>, &'b ast::Word);

/// Keeps what runs a command or assigns, of nodes whose values are not used.
pub(super) fn effects(nodes: impl IntoIterator<Item = Node>) -> Vec<Node> {
    let acts = |kind: &Kind| matches!(kind, Kind::Capture(_) | Kind::CaptureAsFile(_) | Kind::Assign(..));
    nodes.into_iter().filter(|node| node.holds(&acts)).collect()
}

/// `${!PREFIX*}`, which goes through the environment as `env | grep` does.
pub(super) fn names_from(prefix: &ast::Name, range: Range) -> Kind {
    let search = vec![range.text("grep"), range.text(format!("^{prefix}.*"))];
    let stages = [vec![range.text("env")], search].map(|words| range.of(Kind::command(words)));
    Kind::Capture(vec![range.of(Kind::Pipe(stages.into()))])
}

fn method(value: Node, name: &str, arguments: Vec<Node>) -> Kind {
    Kind::call(value.range.of(Kind::field(value, name)), arguments)
}

impl Lowering<'_> {
    /// The commands that are substituted into text which the parser left whole.
    pub(super) fn unparsed(&mut self, span: ast::Span) -> Vec<Node> {
        let (text, start) = (self.source(span), span.start.offset());
        let found = substitutions(text).into_iter().map(|at| {
            let inner = self.builder.inner(start + at.start..start + at.end);
            let lightly =
                || pieces::without_parser(&text[at.clone()], self.builder.base + start + at.start, Language::Shell);
            let program = inner.and_then(super::build).unwrap_or_else(lightly);
            self.builder.range(start + at.start..start + at.end).of(Kind::Capture(program.body))
        });
        found.collect()
    }

    pub(super) fn reference(&mut self, reference: &ast::VarRef) -> Node {
        let range = self.range(reference.span);
        let name = range.name(reference.name.as_str());
        match reference.subscript.as_ref().filter(|subscript| !subscript.is_array_selector()) {
            Some(subscript) => range.of(Kind::index(name, self.subscript(subscript))),
            None => name,
        }
    }

    pub(super) fn subscript(&mut self, subscript: &ast::Subscript) -> Node {
        let range = self.range(subscript.span());
        match (subscript.syntax_text(self.builder.text).parse(), subscript.word_ast(), &subscript.arithmetic_ast) {
            (Ok(number), ..) => range.of(Kind::Int(number)),
            (_, Some(word), _) => self.word(word),
            (_, None, Some(sum)) => self.term(sum),
            (_, None, None) => range.of(Kind::Opaque(self.unparsed(subscript.span()))),
        }
    }

    pub(super) fn parameter(&mut self, parameter: &ast::ParameterExpansion) -> Kind {
        use ast::BourneParameterExpansion as Written;
        let Some(written) = parameter.bourne() else { return Kind::Opaque(self.unparsed(parameter.span)) };
        if let Some(reference) = self.cut_short(written, parameter.span) {
            let name = self.range(reference.name_span).name(reference.name.as_str());
            return Kind::Opaque([name].into_iter().chain(self.unparsed(parameter.span)).collect());
        }
        match written {
            Written::Access { reference } => self.reference(reference).kind,
            Written::Length { reference } => Kind::about(self.reference(reference)),
            Written::Indices { reference } => Kind::Opaque(vec![self.reference(reference)]),
            Written::Operation { reference, operator, operand_word_ast, .. } => {
                let value = self.reference(reference);
                self.operation(value, operator, operand_word_ast.as_deref())
            }
            Written::Indirect { reference, operator, operand_word_ast, .. } => {
                self.indirect(reference, operator.as_deref(), operand_word_ast.as_deref())
            }
            Written::Slice { reference, offset_ast, offset_word_ast, length_ast, length_word_ast, .. } => {
                let length = length_word_ast.as_deref().map(|word| (length_ast.as_deref(), word));
                self.slice(reference, (offset_ast.as_deref(), offset_word_ast), length)
            }
            Written::Transformation { reference, operator } => self.transformed(reference, *operator),
            Written::PrefixMatch { prefix, .. } => names_from(prefix, self.range(parameter.span)),
        }
    }

    /// The variable of an expansion that the parser has divided at a `/` or `:` inside a substitution.
    fn cut_short<'w>(&self, written: &'w ast::BourneParameterExpansion, whole: ast::Span) -> Option<&'w ast::VarRef> {
        use ast::BourneParameterExpansion as Written;
        let (reference, cut) = match written {
            Written::Slice { reference, offset, length: Some(_), .. } => (reference, offset.span()),
            Written::Operation { reference, operator, .. } => match &**operator {
                ast::ParameterOp::ReplaceFirst { pattern, .. } | ast::ParameterOp::ReplaceAll { pattern, .. } => {
                    (reference, pattern.span)
                }
                _ => return None,
            },
            _ => return None,
        };
        let cut = cut.end.offset().checked_sub(whole.start.offset())?;
        substitutions(self.source(whole)).iter().any(|at| at.contains(&cut)).then_some(reference)
    }

    pub(super) fn indirect(
        &mut self,
        reference: &ast::VarRef,
        operator: Option<&ast::ParameterOp>,
        operand: Option<&ast::Word>,
    ) -> Kind {
        let name = self.reference(reference);
        let value = name.range.of(Kind::Indirect(Box::new(name)));
        match operator {
            Some(operator) => self.operation(value, operator, operand),
            None => value.kind,
        }
    }

    pub(super) fn transformed(&mut self, reference: &ast::VarRef, operator: char) -> Kind {
        let value = self.reference(reference);
        let range = value.range;
        match operator {
            'L' => method(value, "lower", Vec::new()),
            'U' => method(value, "upper", Vec::new()),
            // Expanding a value as a prompt runs the commands in it.
            'P' => {
                let line = range.of(Kind::Concat(vec![range.text("echo \""), value, range.text("\"")]));
                Kind::Capture(vec![range.of(Kind::command(vec![range.text("eval"), line]))])
            }
            _ => Kind::Opaque(vec![value]),
        }
    }

    pub(super) fn slice(&mut self, reference: &ast::VarRef, offset: Bound<'_>, length: Option<Bound<'_>>) -> Kind {
        let value = self.reference(reference);
        let range = value.range;
        let mut bound = |(sum, word): Bound<'_>| match self.source(word.span).trim().parse() {
            Ok(number) => range.of(Kind::Int(number)),
            Err(_) => range.of(Kind::Opaque(effects([match sum {
                Some(sum) => self.term(sum),
                None => self.word(word),
            }]))),
        };
        let (mut start, mut stop) = (bound(offset), length.map(bound));
        if let (Kind::Int(start @ 1..), "@" | "*") = (&mut start.kind, reference.name.as_str()) {
            *start -= 1;
        }
        if let Some(stop) = &mut stop {
            match (&start.kind, &stop.kind) {
                (Kind::Int(start @ 0..), Kind::Int(length @ 0..)) => {
                    stop.kind = Kind::Int(start.saturating_add(*length))
                }
                (_, Kind::Int(0..)) => *stop = range.unknown(),
                _ => {}
            }
        }
        Kind::Slice(Box::new(value), Box::new([Some(start), stop, None]))
    }

    pub(super) fn operation(&mut self, value: Node, operator: &ast::ParameterOp, operand: Option<&ast::Word>) -> Kind {
        use ast::ParameterOp as Written;
        let range = value.range;
        let mut steps = Vec::new();
        let result = match operator {
            Written::UseDefault | Written::AssignDefault => {
                let default = operand.map(|word| self.word(word));
                match default.filter(|default| !matches!(&default.kind, Kind::Text(text) if text.is_empty())) {
                    None => value.kind,
                    Some(default) if matches!(operator, Written::UseDefault) => Kind::Either(vec![value, default]),
                    Some(default) => {
                        let value = value.copyable_target(&mut steps);
                        let either = range.of(Kind::Either(vec![value.clone(), default]));
                        steps.push(range.of(Kind::assign(value.clone(), either)));
                        value.kind
                    }
                }
            }
            Written::UseReplacement => {
                steps = effects([value]);
                operand.map_or(range.text(""), |word| self.word(word)).kind
            }
            Written::Error => {
                steps = effects(operand.map(|word| self.word(word)));
                Kind::Either(vec![value])
            }
            // Trimming a final slash leaves the address or path that it was.
            Written::RemoveSuffixShort { pattern } if self.source(pattern.span) == "/" => value.kind,
            Written::RemovePrefixShort { pattern }
            | Written::RemovePrefixLong { pattern }
            | Written::RemoveSuffixShort { pattern }
            | Written::RemoveSuffixLong { pattern } => {
                steps = effects([self.pattern(pattern)]);
                Kind::Opaque(vec![value])
            }
            Written::ReplaceFirst { pattern, replacement_word_ast, .. }
            | Written::ReplaceAll { pattern, replacement_word_ast, .. } => {
                let (old, new) = (self.pattern(pattern), self.word(replacement_word_ast));
                if self.source(pattern.span).contains(['*', '?', '[']) {
                    steps = effects([old]);
                    Kind::Opaque(vec![value, new])
                } else {
                    method(value, "replace", vec![old, new])
                }
            }
            Written::UpperFirst | Written::UpperAll | Written::LowerFirst | Written::LowerAll => {
                steps = effects(operand.map(|word| self.word(word)));
                match operator {
                    Written::UpperAll => method(value, "upper", Vec::new()),
                    Written::LowerAll => method(value, "lower", Vec::new()),
                    _ => Kind::Opaque(vec![value]),
                }
            }
        };
        Kind::after(steps, range.of(result))
    }

    pub(super) fn pattern(&mut self, pattern: &ast::Pattern) -> Node {
        use ast::PatternPart as Written;
        let mut parts = Vec::new();
        for part in &pattern.parts {
            match &part.kind {
                Written::Word(word) => parts.push(self.word(word)),
                Written::Literal(_)
                | Written::AnyString
                | Written::AnyChar
                | Written::CharClass(_)
                | Written::Group { .. } => {
                    parts.push(self.range(part.span).text(unmasked(self.source(part.span))));
                    parts.extend(self.unparsed(part.span));
                }
            }
        }
        self.range(pattern.span).of(Kind::joined(parts))
    }

    /// A number that is made from the variables and commands in a sum, or the answer of a comparison.
    pub(super) fn arithmetic(&mut self, sum: Option<&ast::ArithmeticExprNode>, span: ast::Span) -> Node {
        let range = self.range(span);
        let term = match sum {
            Some(sum) => self.term(sum),
            None => range.of(Kind::Opaque(self.unparsed(span))),
        };
        match term.kind {
            Kind::Binary(..) | Kind::Assign(..) => term,
            _ => number(term),
        }
    }

    fn term(&mut self, term: &ast::ArithmeticExprNode) -> Node {
        use ast::ArithmeticBinaryOp as Sign;
        use ast::ArithmeticExpr as Written;
        let range = self.range(term.span);
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        let kind = match &term.kind {
            Written::Number(digits) => digits.slice(self.builder.text).parse().map_or(range.unknown().kind, Kind::Int),
            Written::Variable(name) => range.name(name.as_str()).kind,
            Written::Indexed { name, index } => self.element(name, index, range).kind,
            Written::ShellWord(word) => self.word(word).kind,
            Written::Parenthesized { expression } => self.term(expression).kind,
            Written::Unary { expr, .. } | Written::Postfix { expr, .. } => Kind::Opaque(vec![self.term(expr)]),
            Written::Binary { left, op, right } => {
                let compares = matches!(
                    op,
                    Sign::LessThan
                        | Sign::LessThanOrEqual
                        | Sign::GreaterThan
                        | Sign::GreaterThanOrEqual
                        | Sign::Equal
                        | Sign::NotEqual
                );
                Kind::binary(compares.then_some(Operator::Compare), self.term(left), self.term(right))
            }
            Written::Conditional { condition, then_expr, else_expr } => {
                Kind::Opaque([condition, then_expr, else_expr].map(|part| self.term(part)).into())
            }
            Written::Assignment { target, op, value } => {
                let target = match target {
                    ast::ArithmeticLvalue::Variable(name) => range.name(name.as_str()),
                    ast::ArithmeticLvalue::Indexed { name, index } => self.element(name, index, range),
                };
                let value = number(self.term(value));
                match op {
                    ast::ArithmeticAssignOp::Assign => Kind::assign(target, value),
                    _ => Kind::update(target, None, value),
                }
            }
        };
        self.builder.leave(range.of(kind))
    }

    fn element(&mut self, name: &ast::Name, index: &ast::ArithmeticExprNode, range: Range) -> Node {
        range.of(Kind::index(range.name(name.as_str()), self.term(index)))
    }
}

/// An unknown number with the origins of a term.
fn number(term: Node) -> Node {
    let range = term.range;
    range.of(Kind::binary(Some(Operator::Subtract), range.of(Kind::Opaque(vec![term])), range.of(Kind::Int(0))))
}
