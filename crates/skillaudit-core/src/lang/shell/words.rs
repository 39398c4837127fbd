//! Shell words: quotes, escapes, expansions and placeholders.

use shuck_ast as ast;

use super::Lowering;
use super::layout::{PLACEHOLDER_CLOSE, PLACEHOLDER_OPEN, PLACEHOLDER_SPACE, unmasked};
use crate::lang::builder::unescape;
use crate::lang::ir::{Kind, Node, Range};

const MOST_ALTERNATIVES: usize = 64;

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

/// The parts of a word, with the first `written` in its text replaced.
fn with_alternative(parts: &[Node], written: &str, alternative: &str) -> Vec<Node> {
    let mut parts = parts.to_vec();
    let holder = parts.iter_mut().find(|part| matches!(&part.kind, Kind::Text(text) if text.contains(written)));
    if let Some(Node { kind: Kind::Text(text), .. }) = holder {
        *text = text.replacen(written, alternative, 1);
    }
    parts
}

impl<'a> Lowering<'a> {
    fn literal(&self, literal: &ast::LiteralText, span: ast::Span, quoting: Quoting) -> String {
        match literal {
            // The parser undoes only some escapes, so the text as written is the surer start.
            ast::LiteralText::Source | ast::LiteralText::CookedSource(_) => without_escapes(self.source(span), quoting),
            ast::LiteralText::Owned(text) => text.to_string(),
        }
    }

    pub(super) fn source(&self, span: ast::Span) -> &'a str {
        self.builder.text.get(span.start.offset()..span.end.offset()).unwrap_or_default()
    }

    /// The words that these become once `{a,b}` is expanded.
    pub(super) fn words<'w>(&mut self, written: impl IntoIterator<Item = &'w ast::Word>) -> Vec<Node> {
        let mut words = Vec::new();
        for word in written {
            let node = self.word(word);
            let is_list = |brace: &&ast::BraceSyntax| {
                brace.kind == ast::BraceSyntaxKind::Expansion(ast::BraceExpansionKind::CommaList)
                    && brace.quote_context == ast::BraceQuoteContext::Unquoted
            };
            let lists = word.brace_syntax.iter().filter(is_list).map(|brace| self.source(brace.span));
            let lists: Vec<_> =
                lists.filter(|list| list.len() > 2 && !list[1..].contains(['{', '$', '"', '\''])).collect();
            let parts = match &node.kind {
                Kind::Concat(parts) => parts.as_slice(),
                _ => std::slice::from_ref(&node),
            };
            if lists.is_empty() || !parts.iter().all(Node::is_plain) {
                words.push(node);
                continue;
            }
            let mut spellings = vec![parts.to_vec()];
            for list in lists {
                let alternatives = || list.trim_matches(['{', '}']).split(',');
                if spellings.len() * alternatives().count() <= MOST_ALTERNATIVES {
                    let each = |parts: Vec<Node>| alternatives().map(move |it| with_alternative(&parts, list, it));
                    spellings = spellings.into_iter().flat_map(each).collect();
                }
            }
            words.extend(spellings.into_iter().map(|parts| node.range.of(Kind::joined(parts))));
        }
        words
    }

    /// `$(..)`, of which `$(< file)` is `$(cat < file)`.
    fn capture(&mut self, statements: &ast::StmtSeq) -> Kind {
        let mut body = self.body(statements);
        if let [Node { kind: Kind::Command(only), range }] = body.as_mut_slice()
            && only.words.is_empty()
            && only.group.is_empty()
        {
            only.words.push(range.text("cat"));
        }
        Kind::Capture(body)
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
        let mut kind = Kind::joined(parts);
        // Wherever `a[$(b)]` is later taken for a variable or a sum, `b` runs, however the word was quoted.
        let is_element = |text: &str| text.split_once("[$(").is_some_and(|(name, _)| ast::is_shell_variable_name(name));
        if matches!(&kind, Kind::Text(text) if is_element(text)) {
            kind = Kind::after(self.unparsed(word.span), range.of(kind));
        }
        self.builder.leave(range.of(kind))
    }

    pub(super) fn heredoc(&mut self, body: &ast::HeredocBody) -> Node {
        let mut parts = Vec::new();
        for part in &body.parts {
            let kind = match &part.kind {
                ast::HeredocBodyPart::Literal(text) if matches!(body.mode, ast::HeredocBodyMode::Literal) => {
                    Kind::Text(unmasked(text.as_str(self.builder.text, part.span)).into())
                }
                ast::HeredocBodyPart::Literal(text) => {
                    Kind::Text(unmasked(&self.literal(text, part.span, Quoting::Heredoc)).into())
                }
                ast::HeredocBodyPart::Variable(name) => Kind::Name(name.as_str().into()),
                ast::HeredocBodyPart::CommandSubstitution { body, .. } => self.capture(body),
                ast::HeredocBodyPart::ArithmeticExpansion { expression, expression_ast, .. } => {
                    self.arithmetic(expression_ast.as_deref(), expression.span()).kind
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
                Part::ZshQualifiedGlob(glob) => {
                    parts.extend(self.unparsed(glob.span));
                    range.text(self.source(glob.span)).kind
                }
                Part::Variable(name) => Kind::Name(name.as_str().into()),
                Part::CommandSubstitution { body, .. } => self.capture(body),
                Part::ProcessSubstitution { body, is_input: true } => Kind::CaptureAsFile(self.body(body)),
                Part::ProcessSubstitution { body, is_input: false } => {
                    let reader = range.of(Kind::sequence(self.body(body)));
                    self.readers.push(reader);
                    range.text(super::OUTPUT).kind
                }
                Part::ArithmeticExpansion { expression, expression_ast, .. } => {
                    self.arithmetic(expression_ast.as_deref(), expression.span()).kind
                }
                Part::Parameter(parameter) => self.parameter(parameter),
                Part::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
                    let value = self.reference(reference);
                    self.operation(value, operator, operand_word_ast.as_deref())
                }
                Part::ArrayAccess(reference) => self.reference(reference).kind,
                Part::Substring { reference, offset_ast, offset_word_ast, length_ast, length_word_ast, .. }
                | Part::ArraySlice { reference, offset_ast, offset_word_ast, length_ast, length_word_ast, .. } => {
                    let length = length_word_ast.as_deref().map(|word| (length_ast.as_deref(), word));
                    self.slice(reference, (offset_ast.as_deref(), offset_word_ast), length)
                }
                Part::IndirectExpansion { reference, operator, operand_word_ast, .. } => {
                    self.indirect(reference, operator.as_deref(), operand_word_ast.as_deref())
                }
                Part::Transformation { reference, operator } => self.transformed(reference, *operator),
                Part::Length(reference) | Part::ArrayLength(reference) => Kind::about(self.reference(reference)),
                Part::ArrayIndices(reference) => Kind::Opaque(vec![self.reference(reference)]),
                Part::PrefixMatch { prefix, .. } => super::expansions::names_from(prefix, range),
            };
            parts.push(range.of(kind));
        }
    }
}
