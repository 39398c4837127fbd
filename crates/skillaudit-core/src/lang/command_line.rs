//! Commands, pipes and variables from any text: for batch files, and for shell or PowerShell that broke its parser.

use super::builder::Builder;
use super::ir::{Command, Kind, Node, Program, Range, Redirect};
use super::{Language, powershell, shell};

const DEPTH_LIMIT: usize = 8;
/// Words that may stand before a command.
const KEYWORDS: [&str; 14] =
    ["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "time", "!", "{", "}"];

struct Reader<'a> {
    builder: Builder<'a>,
    at: usize,
}

pub(super) fn read(text: &str, base: usize, language: Language) -> Program {
    let mut reader = Reader { builder: Builder::new(text, base, language), at: 0 };
    let body = reader.body(0);
    reader.builder.finish(body)
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.builder.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn is_batch(&self) -> bool {
        self.builder.language == Language::Batch
    }

    fn escape(&self) -> char {
        match self.builder.language {
            Language::Batch => '^',
            Language::PowerShell => '`',
            _ => '\\',
        }
    }

    /// Statements up to the end, or within a substitution up to its closing bracket or the end of the line.
    fn body(&mut self, depth: usize) -> Vec<Node> {
        let mut body = Vec::new();
        let mut stages: Vec<Node> = Vec::new();
        loop {
            stages.extend(self.command(depth));
            let separator = self.rest().chars().next();
            self.at += separator.map_or(0, char::len_utf8);
            if separator == Some('|') && !self.eat("|") {
                self.take_while(char::is_whitespace);
                continue;
            }
            match stages.iter().map(|stage| stage.range).reduce(Range::to) {
                Some(range) if stages.len() > 1 => body.push(range.of(Kind::Pipe(std::mem::take(&mut stages)))),
                _ => body.append(&mut stages),
            }
            if separator.is_none() || depth > 0 && matches!(separator, Some(')' | '\n')) {
                return body;
            }
        }
    }

    fn at_comment(&self, first_word: bool) -> bool {
        let rest = self.rest().trim_start_matches('@');
        if self.is_batch() {
            first_word
                && (rest.starts_with("::") || rest.get(..4).is_some_and(|word| word.eq_ignore_ascii_case("rem ")))
        } else {
            self.rest().starts_with('#')
        }
    }

    fn command(&mut self, depth: usize) -> Option<Node> {
        let mut command = Command::default();
        let mut range: Option<Range> = None;
        loop {
            let batch = self.is_batch();
            self.take_while(|c| c != '\n' && c.is_whitespace() || batch && c == '@' && command.words.is_empty());
            if self.at_comment(command.words.is_empty()) {
                let start = self.at;
                self.take_while(|c| c != '\n');
                self.builder.comment(start..self.at);
            }
            let redirects = [
                ("2>>", Redirect::Errors),
                ("2>&", Redirect::Duplicate),
                ("2>", Redirect::Errors),
                (">>", Redirect::Append),
                ("0>&", Redirect::Duplicate),
                (">&", Redirect::Duplicate),
                ("&>", Redirect::Write),
                (">", Redirect::Write),
                ("<<<", Redirect::Input),
                ("<", Redirect::Read),
            ];
            let substitutes = self.rest().starts_with("<(");
            let redirect = redirects.into_iter().find(|(sign, _)| !substitutes && self.eat(sign));
            self.take_while(|c| c == ' ');
            let Some(word) = self.word(depth, !command.words.is_empty()) else {
                if redirect.is_some() { continue } else { break }
            };
            let is_keyword = !batch && matches!(&word.kind, Kind::Text(text) if KEYWORDS.contains(&text.as_str()));
            if is_keyword && command.words.is_empty()
                || word.kind == Kind::Text("".into())
                    && word.range.end - word.range.start == 2
                    && self.builder.text[..self.at].ends_with('\n')
            {
                continue;
            }
            range = Some(range.unwrap_or(word.range).to(word.range));
            match redirect {
                Some((_, kind)) => command.redirects.push((kind, word)),
                None => command.words.push(word),
            }
        }
        if self.is_batch() {
            strip_batch_prefix(&mut command.words);
        }
        Some(range?.of(self.assignment(&command.words).unwrap_or_else(|| Kind::Command(Box::new(command)))))
    }

    /// `A=b`, `export A=b`, `set A=b` and `$a = b`.
    fn assignment(&self, words: &[Node]) -> Option<Kind> {
        let is =
            |word: &Node, wanted: &str| matches!(&word.kind, Kind::Text(text) if text.eq_ignore_ascii_case(wanted));
        let words = match words {
            [target @ Node { kind: Kind::Name(_), range }, equals, value @ ..] if is(equals, "=") => {
                let value = if value.len() == 1 {
                    value[0].kind.clone()
                } else {
                    Kind::Capture(vec![range.of(Kind::command(value.to_vec()))])
                };
                return Some(Kind::assign(target.clone(), range.of(value)));
            }
            [set, rest @ ..] if self.is_batch() && is(set, "set") => rest,
            [export, _] if is(export, "export") => &words[1..],
            [_] if self.builder.language == Language::Shell => words,
            _ => return None,
        };
        let mut parts = Vec::new();
        for word in words {
            parts.extend((!parts.is_empty()).then(|| word.range.text(" ")));
            match &word.kind {
                Kind::Concat(inner) => parts.extend(inner.iter().cloned()),
                _ => parts.push(word.clone()),
            }
        }
        let Node { kind: Kind::Text(first), range } = parts.first()?.clone() else { return None };
        let (name, value) =
            first.split_once('=').filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))?;
        parts[0] = range.text(value);
        let name = if self.is_batch() { name.to_uppercase() } else { name.to_owned() };
        Some(Kind::assign(range.name(name), range.of(Kind::joined(parts))))
    }

    fn word(&mut self, depth: usize, is_argument: bool) -> Option<Node> {
        let start = self.at;
        let language = self.builder.language;
        let mut parts = Vec::new();
        let mut literal = String::new();
        let mut quote = None;
        while let Some(character) = self.rest().chars().next() {
            let here = self.builder.range(self.at..self.at + character.len_utf8());
            let opens = match language {
                Language::Shell => ["$(", "<("].into_iter().find(|opener| self.rest().starts_with(opener)),
                Language::PowerShell => ["$(", "("].into_iter().find(|opener| {
                    self.rest().starts_with(opener) && (*opener != "(" || is_argument && quote.is_none())
                }),
                _ => None,
            };
            let part = if let Some(opener) = opens.filter(|_| quote != Some('\'') && depth < DEPTH_LIMIT) {
                self.at += opener.len();
                let body = self.body(depth + 1);
                Some(if opener == "<(" { Kind::CaptureAsFile(body) } else { Kind::Capture(body) })
            } else if quote != Some('\'') {
                self.variable(self.at == start)
            } else {
                None
            };
            if let Some(kind) = part {
                shell::push_literal(&mut parts, &std::mem::take(&mut literal), quote.is_some(), here);
                parts.push(here.to(self.builder.range(self.at..self.at)).of(kind));
                continue;
            }
            let separates = match character {
                '|' | '&' | '(' | ')' | '<' | '>' => true,
                ';' => !self.is_batch(),
                '`' => language == Language::Shell,
                '{' | '}' => language == Language::PowerShell,
                other => other.is_whitespace(),
            };
            if quote.is_none() && separates {
                break;
            }
            self.at += character.len_utf8();
            match character {
                _ if quote == Some(character) => quote = None,
                '"' | '\'' if quote.is_none() && (character == '"' || !self.is_batch()) && self.closes(character) => {
                    quote = Some(character)
                }
                _ if character == self.escape() && quote != Some('\'') => {
                    let next = self.rest().chars().next();
                    self.at += next.map_or(0, char::len_utf8);
                    literal.extend(next.filter(|next| *next != '\n'));
                }
                _ => literal.push(character),
            }
        }
        let range = self.builder.range(start..self.at);
        shell::push_literal(&mut parts, &literal, false, range);
        (self.at > start).then(|| range.of(Kind::joined(parts)))
    }

    /// Whether a quote that opens here is closed on its line.
    fn closes(&self, quote: char) -> bool {
        self.rest().find([quote, '\n']).is_some_and(|at| self.rest()[at..].starts_with(quote))
    }

    fn variable(&mut self, at_word_start: bool) -> Option<Kind> {
        let start = self.at;
        let in_name = |c: char| c.is_alphanumeric() || c == '_';
        let language = self.builder.language;
        let name = match language {
            Language::Batch if self.eat("%~dp0") => Some("PSScriptRoot".to_owned()),
            Language::Batch if self.eat("%") || self.eat("!") => {
                let name = self.take_while(in_name).to_uppercase();
                let closed = !name.is_empty() && (self.eat("%") || self.eat("!"));
                (closed || name.len() == 1 && name.as_bytes()[0].is_ascii_digit()).then_some(name)
            }
            Language::PowerShell if self.eat("$") => {
                Some(powershell::variable_name(self.take_while(|c| in_name(c) || c == ':')))
            }
            Language::Shell if at_word_start && self.rest().starts_with("~/") && self.eat("~") => {
                Some("HOME".to_owned())
            }
            Language::Shell if self.eat("${") => Some(self.take_while(in_name).to_owned()).filter(|_| self.eat("}")),
            Language::Shell if self.eat("$") => Some(self.take_while(in_name).to_owned()),
            _ => None,
        };
        let name = name.filter(|name| !name.is_empty());
        self.at = if name.is_some() { self.at } else { start };
        name.map(|name| Kind::Name(name.into()))
    }
}

/// Leaves the command that `if ..`, `do`, `else`, `call` or `start /b` leads to.
fn strip_batch_prefix(words: &mut Vec<Node>) {
    let text = |at: usize| match words.get(at).map(|word| &word.kind) {
        Some(Kind::Text(text)) => text.as_str().to_ascii_lowercase(),
        _ => "?".to_owned(),
    };
    let mut at = 0;
    loop {
        match text(at).as_str() {
            "do" | "else" | "call" => at += 1,
            "start" => {
                at += 1 + (at + 1..).take_while(|&next| text(next).is_empty() || text(next).starts_with('/')).count()
            }
            "if" => {
                at += 1 + (at + 1..).take_while(|&next| matches!(text(next).as_str(), "not" | "/i")).count();
                at += match (text(at).as_str(), text(at + 1).as_str()) {
                    ("exist" | "defined" | "errorlevel", _) => 2,
                    (_, "==" | "equ" | "neq" | "lss" | "leq" | "gtr" | "geq") => 3,
                    _ => 1,
                };
            }
            _ => break,
        }
    }
    words.drain(..at.min(words.len()));
}
