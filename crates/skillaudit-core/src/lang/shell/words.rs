//! Shell words: quotes, escapes, expansions and placeholders.

use shuck_ast as ast;

use super::Lowering;
use super::layout::{PLACEHOLDER_CLOSE, PLACEHOLDER_OPEN, PLACEHOLDER_SPACE, unmasked};
use crate::lang::builder::unescape;
use crate::lang::ir::{Kind, Node, Range};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    Double,
    Heredoc,
}

/// Adds literal text to a word's parts, with an unknown part for each `<placeholder>`.
pub(in crate::lang) fn push_literal(parts: &mut Vec<Node>, text: &str, quoted: bool, range: Range) {
    // In quotes, angle brackets are as likely to be markup or another language's comparisons.
    if quoted && (text.contains("</") || text.contains("/>") || text.contains(PLACEHOLDER_SPACE)) {
        return parts.push(range.text(unmasked(text)));
    }
    let mut rest = text;
    while let Some((before, inside)) = rest.split_once(PLACEHOLDER_OPEN)
        && let Some((_, after)) = inside.split_once(PLACEHOLDER_CLOSE)
    {
        parts.extend([range.text(before), range.unknown()]);
        rest = after;
    }
    parts.push(range.text(unmasked(rest)));
}

fn without_escapes(text: &str, quoting: Quoting) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            plain.push(character);
            continue;
        }
        match (characters.next(), quoting) {
            (Some('\n'), _) => {}
            (Some(next @ ('$' | '`' | '\\')), _)
            | (Some(next @ '"'), Quoting::Double)
            | (Some(next), Quoting::Bare) => {
                plain.push(next);
            }
            (next, _) => plain.extend(['\\'].into_iter().chain(next)),
        }
    }
    plain
}

impl Lowering<'_> {
    fn literal(&self, literal: &ast::LiteralText, span: ast::Span, quoting: Quoting) -> String {
        match literal {
            // The parser undoes only some escapes, so the text as written is the surer start.
            ast::LiteralText::Source | ast::LiteralText::CookedSource(_) => without_escapes(self.source(span), quoting),
            ast::LiteralText::Owned(text) => text.to_string(),
        }
    }

    fn source(&self, span: ast::Span) -> &str {
        self.builder.text.get(span.start.offset()..span.end.offset()).unwrap_or_default()
    }

    pub(super) fn word(&mut self, word: &ast::Word) -> Node {
        let range = self.range(word.span);
        if let Some(stand_in) = self.builder.enter(range) {
            return stand_in;
        }
        let mut parts = Vec::new();
        let written = self.source(word.span);
        let in_home = written == "~" || written.starts_with("~/");
        self.parts(&word.parts, Quoting::Bare, &mut parts);
        if in_home
            && let Some(Node { kind: Kind::Text(text), .. }) = parts.first_mut()
            && text.starts_with('~')
        {
            text.remove(0);
            parts.insert(0, range.name("HOME"));
        }
        self.builder.leave(range.of(Kind::joined(parts)))
    }

    pub(super) fn heredoc(&mut self, body: &ast::HeredocBody) -> Node {
        let mut parts = Vec::new();
        for part in &body.parts {
            let kind = match &part.kind {
                ast::HeredocBodyPart::Literal(text) if matches!(body.mode, ast::HeredocBodyMode::Literal) => {
                    Kind::Text(unmasked(text.as_str(self.builder.text, part.span)))
                }
                ast::HeredocBodyPart::Literal(text) => {
                    Kind::Text(unmasked(&self.literal(text, part.span, Quoting::Heredoc)))
                }
                ast::HeredocBodyPart::Variable(name) => Kind::Name(name.as_str().to_owned()),
                ast::HeredocBodyPart::CommandSubstitution { body, .. } => Kind::Capture(self.body(body)),
                ast::HeredocBodyPart::ArithmeticExpansion { expression_ast, .. } => {
                    self.arithmetic(expression_ast.as_deref())
                }
                ast::HeredocBodyPart::Parameter(parameter) => self.parameter(parameter),
            };
            parts.push(self.range(part.span).of(kind));
        }
        self.builder.range(body.span.start.offset()..body.span.end.offset()).of(Kind::joined(parts))
    }

    fn parts(&mut self, written: &[ast::WordPartNode], quoting: Quoting, parts: &mut Vec<Node>) {
        use ast::WordPart as Part;
        for part in written {
            let range = self.range(part.span);
            let kind = match &part.kind {
                Part::Literal(text) => {
                    push_literal(parts, &self.literal(text, part.span, quoting), quoting != Quoting::Bare, range);
                    continue;
                }
                Part::SingleQuoted { value, dollar } => {
                    let text = value.slice(self.builder.text);
                    if *dollar && value.is_source_backed() {
                        push_literal(parts, &unescape(text), true, range);
                    } else {
                        push_literal(parts, text, true, range);
                    }
                    continue;
                }
                Part::DoubleQuoted { parts: inner, .. } => {
                    self.parts(inner, Quoting::Double, parts);
                    continue;
                }
                Part::ZshQualifiedGlob(glob) => Kind::Text(self.source(glob.span).to_owned()),
                Part::Variable(name) => Kind::Name(name.as_str().to_owned()),
                Part::CommandSubstitution { body, .. } => Kind::Capture(self.body(body)),
                Part::ProcessSubstitution { body, .. } => Kind::CaptureAsFile(self.body(body)),
                Part::ArithmeticExpansion { expression_ast, .. } => self.arithmetic(expression_ast.as_deref()),
                Part::Parameter(parameter) => self.parameter(parameter),
                Part::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
                    self.operation(reference, operator, operand_word_ast.as_deref())
                }
                Part::ArrayAccess(reference) => self.reference(reference).kind,
                Part::Substring { reference, .. }
                | Part::ArraySlice { reference, .. }
                | Part::IndirectExpansion { reference, .. }
                | Part::Transformation { reference, .. } => Kind::Opaque(vec![self.reference(reference)]),
                Part::Length(_) | Part::ArrayLength(_) | Part::ArrayIndices(_) | Part::PrefixMatch { .. } => {
                    Kind::Opaque(Vec::new())
                }
            };
            parts.push(range.of(kind));
        }
    }

    pub(super) fn reference(&mut self, reference: &ast::VarRef) -> Node {
        let range = self.range(reference.span);
        let name = range.name(reference.name.as_str());
        let Some(subscript) = reference.subscript.as_ref().filter(|subscript| !subscript.is_array_selector()) else {
            return name;
        };
        let index = match (subscript.syntax_text(self.builder.text).parse(), subscript.word_ast()) {
            (Ok(number), _) => range.of(Kind::Int(number)),
            (_, Some(word)) => self.word(word),
            _ => range.unknown(),
        };
        range.of(Kind::index(name, index))
    }

    fn parameter(&mut self, parameter: &ast::ParameterExpansion) -> Kind {
        use ast::BourneParameterExpansion as Written;
        match parameter.bourne() {
            Some(Written::Access { reference }) => self.reference(reference).kind,
            Some(Written::Operation { reference, operator, operand_word_ast, .. }) => {
                self.operation(reference, operator, operand_word_ast.as_deref())
            }
            Some(
                Written::Indirect { reference, .. }
                | Written::Slice { reference, .. }
                | Written::Transformation { reference, .. },
            ) => Kind::Opaque(vec![self.reference(reference)]),
            _ => Kind::Opaque(Vec::new()),
        }
    }

    fn operation(&mut self, reference: &ast::VarRef, operator: &ast::ParameterOp, operand: Option<&ast::Word>) -> Kind {
        use ast::ParameterOp as Written;
        let value = self.reference(reference);
        let range = value.range;
        match (operator, operand.map(|word| self.word(word))) {
            (Written::UseDefault | Written::AssignDefault, Some(default))
                if default.kind != Kind::Text(String::new()) =>
            {
                let either = Kind::Either(vec![value.clone(), default]);
                if matches!(operator, Written::UseDefault) {
                    either
                } else {
                    Kind::Block(vec![range.of(Kind::assign(value.clone(), range.of(either))), value])
                }
            }
            (Written::UseDefault | Written::AssignDefault | Written::Error, _) => value.kind,
            (Written::UseReplacement, Some(replacement)) => replacement.kind,
            // Trimming a final slash leaves the address or path that it was.
            (Written::RemoveSuffixShort { pattern }, _) if self.source(pattern.span) == "/" => value.kind,
            (
                Written::ReplaceFirst { pattern, replacement_word_ast, .. }
                | Written::ReplaceAll { pattern, replacement_word_ast, .. },
                _,
            ) => {
                let arguments = [range.of(self.pattern(pattern)), self.word(replacement_word_ast)];
                Kind::call(range.of(Kind::field(value, "replace")), arguments)
            }
            _ => Kind::Opaque(vec![value]),
        }
    }

    pub(super) fn pattern(&mut self, pattern: &ast::Pattern) -> Kind {
        let parts = pattern.parts.iter().map(|part| match &part.kind {
            ast::PatternPart::Word(word) => self.word(word),
            _ => self.range(part.span).text(unmasked(self.source(part.span))),
        });
        Kind::joined(parts.collect())
    }

    /// A number, so only the commands that it runs matter.
    pub(super) fn arithmetic(&mut self, root: Option<&ast::ArithmeticExprNode>) -> Kind {
        use ast::ArithmeticExpr as Written;
        let mut effects = Vec::new();
        let mut pending: Vec<_> = root.into_iter().collect();
        while let Some(node) = pending.pop() {
            match &node.kind {
                Written::ShellWord(word) => effects.push(self.word(word)),
                Written::Indexed { index: inner, .. }
                | Written::Parenthesized { expression: inner }
                | Written::Unary { expr: inner, .. }
                | Written::Postfix { expr: inner, .. }
                | Written::Assignment { value: inner, .. } => pending.push(inner),
                Written::Binary { left, right, .. } => pending.extend([&**right, left]),
                Written::Conditional { condition, then_expr, else_expr } => {
                    pending.extend([&**else_expr, then_expr, condition])
                }
                Written::Number(_) | Written::Variable(_) => {}
            }
        }
        effects.push(root.map_or(self.builder.range(0..0), |root| self.range(root.span)).unknown());
        Kind::sequence(effects)
    }
}
