//! Assignments, calls, strings and commands from any text: for languages without a parser, and code that broke one.
//! Control flow and functions are not kept, so everything reads as one run of statements.

mod strings;
mod tokens;

use tokens::{Class, Token};

use super::Language;
use super::builder::Builder;
use super::ir::{Argument, Kind, Node, Operator, Program, Range};

/// Past this depth the statement is abandoned, and reading starts afresh `OVERLAP` levels above.
const DEPTH_LIMIT: usize = 24;
const OVERLAP: usize = 6;
const CHAIN_LIMIT: usize = 24;

/// Words that stand before a name or value and say nothing of it.
const FILLERS: [&str; 26] = [
    "my", "our", "local", "let", "mut", "var", "val", "const", "final", "new", "await", "async", "return", "if",
    "elif", "elsif", "else", "unless", "while", "for", "foreach", "with", "export", "defer", "go", "static",
];
const DEFINERS: [&str; 5] = ["def", "fn", "func", "function", "sub"];

struct Reader<'a> {
    builder: Builder<'a>,
    tokens: Vec<Token<'a>>,
    next: usize,
    /// Where each open expression started.
    open: Vec<usize>,
    /// The levels that chains of fields and calls have added to the open expressions.
    links: usize,
    resume: Option<usize>,
}

pub(super) fn read(text: &str, base: usize, language: Language) -> Program {
    let mut builder = Builder::new(text, base, language);
    let tokens = tokens::tokens(&mut builder);
    let mut reader = Reader { builder, tokens, next: 0, open: Vec::new(), links: 0, resume: None };
    let mut body = Vec::new();
    while reader.next < reader.tokens.len() {
        let start = reader.next;
        let statement = reader.import().or_else(|| reader.expression());
        body.extend(statement.filter(has_effect));
        reader.next = reader.resume.take().unwrap_or(reader.next).max(start + 1);
    }
    reader.builder.finish(body)
}

fn has_effect(node: &Node) -> bool {
    match &node.kind {
        Kind::Name(_) | Kind::Int(_) | Kind::Bool(_) => false,
        Kind::List(parts) | Kind::Opaque(parts) => parts.iter().any(has_effect),
        Kind::Binary(_, left, right) => has_effect(left) || has_effect(right),
        _ => true,
    }
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.next).copied().filter(|_| self.resume.is_none())
    }

    fn text_at(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).filter(|_| self.resume.is_none()).map_or("", |token| token.text)
    }

    fn eat(&mut self, texts: &[&str]) -> bool {
        let found = texts.contains(&self.text_at(0));
        self.next += usize::from(found);
        found
    }

    fn since(&self, start: usize) -> Range {
        self.builder.range(self.tokens[start].start..self.tokens[self.next.max(start + 1) - 1].at().end)
    }

    fn is(&self, languages: &[Language]) -> bool {
        languages.contains(&self.builder.language)
    }

    /// Python's `import a` and `from a import b`, so that names still resolve beside broken code.
    fn import(&mut self) -> Option<Node> {
        let start = self.next;
        let (module, member) = match [0, 1, 2, 3].map(|ahead| self.text_at(ahead)) {
            _ if !self.is(&[Language::Python]) => return None,
            ["from", module, "import", member] if !member.is_empty() => (module, Some(member)),
            ["import", module, ..] if !module.is_empty() => (module, None),
            _ => return None,
        };
        self.next += if member.is_some() { 4 } else { 2 };
        let name = if self.text_at(0) == "as" { self.text_at(1) } else { member.unwrap_or(module) };
        let range = self.since(start);
        let module = range.of(Kind::Import(module.to_owned()));
        let value = match member.filter(|member| *member != "*") {
            Some(member) => range.of(Kind::field(module, member)),
            None => module,
        };
        Some(range.of(Kind::assign(range.name(name), value)))
    }

    fn expression(&mut self) -> Option<Node> {
        self.peek()?;
        if self.open.len() == DEPTH_LIMIT {
            self.resume = Some(self.open[DEPTH_LIMIT - OVERLAP]);
            return None;
        }
        let links = self.links;
        self.open.push(self.next);
        let node = self.assignment();
        self.open.pop();
        self.links = links;
        node
    }

    fn assignment(&mut self) -> Option<Node> {
        let start = self.next;
        let left = self.sum()?;
        // Go's `value, err := ..`.
        if self.is(&[Language::Go]) && self.text_at(0) == "," && matches!(self.text_at(2), ":=" | "=") {
            self.next += 2;
        }
        let symbol = self.text_at(0);
        let assignable = matches!(left.kind, Kind::Name(_) | Kind::Field(..) | Kind::Index(..) | Kind::List(_));
        if !self.eat(&["=", ":=", "+=", ".=", "||", "??", "or", "==", "!=", "===", "!==", "%"]) {
            return Some(left);
        }
        while self.eat(&["\n"]) {}
        let Some(right) = self.expression() else { return Some(left) };
        let kind = match symbol {
            "=" | ":=" if assignable => Kind::assign(left, right),
            "+=" | ".=" if matches!(left.kind, Kind::Name(_)) => Kind::update(left, Some(Operator::Add), right),
            "||" | "??" | "or" => Kind::Either(vec![left, right]),
            "%" => Kind::binary(Some(Operator::Remainder), left, right),
            _ => Kind::binary(Some(Operator::Compare), left, right),
        };
        Some(self.since(start).of(kind))
    }

    fn sum(&mut self) -> Option<Node> {
        let (start, links) = (self.next, self.links);
        let joiners: &[&str] = if self.is(&[Language::Php, Language::Perl]) { &["."] } else { &["+", ".."] };
        let mut terms = vec![self.chain()?];
        while terms.len() < 4096 && self.eat(joiners) {
            while self.eat(&["\n"]) {}
            self.links = links;
            terms.extend(self.chain());
        }
        Some(self.since(start).of(Kind::sum(terms)))
    }

    /// A value with the fields, indexes and calls that follow it.
    fn chain(&mut self) -> Option<Node> {
        while self
            .peek()
            .is_some_and(|token| FILLERS.contains(&token.text) || matches!(token.text, "&" | "!" | "@" | "*"))
        {
            self.next += 1;
        }
        let start = self.next;
        let mut node = self.atom()?;
        let selectors: &[&str] =
            if self.is(&[Language::Php, Language::Perl]) { &["->", "::"] } else { &[".", "?.", "::", "->"] };
        loop {
            if self.text_at(0) == "\n" && selectors.contains(&self.text_at(1)) {
                self.next += 1;
            }
            if self.is(&[Language::Rust]) {
                self.eat(&["?", "!"]);
            }
            let names_code = matches!(node.kind, Kind::Name(_) | Kind::Field(..));
            let kind = if self.links >= CHAIN_LIMIT {
                return Some(node);
            } else if selectors.contains(&self.text_at(0))
                && self.tokens.get(self.next + 1).is_some_and(|name| name.class == Class::Name)
            {
                self.next += 2;
                Kind::field(node, self.tokens[self.next - 1].text)
            } else if self.eat(&["("]) {
                let arguments = self.items(")");
                self.call(node, arguments)
            } else if self.eat(&["["]) {
                let keys = self.items("]").into_iter().map(|key| key.value).collect();
                Kind::index(node, self.since(start).of(Kind::sequence(keys)))
            } else if self.is(&[Language::Perl]) && names_code && self.text_at(0) == "{" && self.text_at(2) == "}" {
                let key = self.text_at(1).trim_matches(['"', '\'']);
                self.next += 3;
                Kind::index(node, self.since(start).text(key))
            } else if names_code && self.starts_bare_arguments() {
                let arguments = self.items("\n");
                return Some(self.since(start).of(self.call(node, arguments)));
            } else {
                return Some(node);
            };
            self.links += 1;
            node = self.since(start).of(kind);
        }
    }

    /// `system "ls"` and `eval $code`.
    fn starts_bare_arguments(&self) -> bool {
        let callee = self.tokens[self.next - 1].text;
        let takes = |token: Token<'_>| match self.builder.language {
            Language::Ruby => {
                matches!(token.class, Class::Quoted | Class::Name)
                    && !FILLERS.contains(&token.text)
                    && !matches!(token.text, "do" | "end" | "or" | "and" | "in" | "then")
            }
            Language::Perl | Language::Php => {
                token.class == Class::Quoted
                    || token.text.starts_with('$')
                    || matches!(callee, "eval" | "system" | "exec") && token.class == Class::Name
            }
            Language::Python | Language::Other => token.class == Class::Quoted,
            _ => false,
        };
        !callee.starts_with('$') && callee != "php" && self.peek().is_some_and(takes)
    }

    fn call(&self, callee: Node, arguments: Vec<Argument>) -> Kind {
        match (&callee.kind, arguments.as_slice()) {
            (Kind::Name(name), [Argument { value: Node { kind: Kind::Text(module), .. }, .. }])
                if name == "require" && self.is(&[Language::JavaScript, Language::TypeScript]) =>
            {
                Kind::Import(module.trim_start_matches("node:").to_owned())
            }
            _ => Kind::Call(Box::new(callee), arguments),
        }
    }

    /// The values up to a closing bracket, each with its `name:` or `name=`.
    fn items(&mut self, closer: &str) -> Vec<Argument> {
        let mut items = Vec::new();
        while let Some(token) = self.peek() {
            if closer == "\n" && matches!(token.text, "\n" | ";" | ")" | "]" | "}") || self.eat(&[")", "]", "}"]) {
                break;
            }
            let labelled = matches!(self.text_at(1), ":" | "=>")
                || self.text_at(1) == "=" && closer == ")" && self.is(&[Language::Python]);
            let name =
                (labelled && token.class != Class::Symbol).then(|| token.text.trim_matches(['"', '\'']).to_owned());
            self.next += if name.is_some() { 2 } else { 0 };
            let start = self.next;
            items.extend(self.expression().map(|value| Argument { name, value }));
            self.next = self.next.max(start + 1).min(self.tokens.len());
        }
        items
    }

    fn atom(&mut self) -> Option<Node> {
        let token = self.peek()?;
        let start = self.next;
        if token.class == Class::LineBreak || token.class == Class::Symbol && !matches!(token.text, "(" | "[" | "{") {
            return None;
        }
        self.next += 1;
        let kind = match (token.class, token.text) {
            (Class::Quoted, _) => self.string(token),
            (Class::Number, digits) => digits.parse().map_or(Kind::Opaque(Vec::new()), Kind::Int),
            (Class::Name, "true" | "True" | "false" | "False") => Kind::Bool(token.text.starts_with(['t', 'T'])),
            (Class::Name, "f" | "r" | "b") if self.peek().is_some_and(|next| next.class == Class::Quoted) => {
                return self.atom();
            }
            // A definition's name and parameters are not a call.
            (Class::Name, word) if DEFINERS.contains(&word) => {
                self.next += usize::from(self.peek().is_some_and(|name| name.class == Class::Name));
                return None;
            }
            (Class::Name, name) => Kind::Name(name.trim_start_matches(['$', '@']).into()),
            // A brace that opens a block rather than a map leaves its statements to be read in turn.
            (_, "{")
                if self.open.len() == 1
                    && !(1..8).any(|ahead| [self.text_at(ahead), self.text_at(ahead + 1)] == ["}", "="]) =>
            {
                return None;
            }
            (_, bracket) => {
                let items = self.items(if bracket == "(" { ")" } else { "]" });
                let range = self.since(start);
                if bracket == "(" && items.len() == 1 {
                    Kind::sequence(items.into_iter().map(|item| item.value).collect())
                } else if items.iter().any(|item| item.name.is_some()) {
                    Kind::Map(
                        items
                            .into_iter()
                            .map(|item| (item.name.map_or(range.unknown(), |name| range.text(name)), item.value))
                            .collect(),
                    )
                } else if bracket == "{" && self.text_at(0) == "=" {
                    let key = |value: &Node| {
                        if let Kind::Name(name) = &value.kind { range.text(name) } else { range.unknown() }
                    };
                    Kind::Map(items.into_iter().map(|item| (key(&item.value), item.value)).collect())
                } else {
                    Kind::List(items.into_iter().map(|item| item.value).collect())
                }
            }
        };
        Some(self.since(start).of(kind))
    }
}
