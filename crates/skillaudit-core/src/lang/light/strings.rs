use super::Reader;
use super::tokens::Token;
use crate::lang::builder::unescape;
use crate::lang::ir::{Kind, Program};
use crate::lang::{Language, pieces};

impl Reader<'_> {
    /// A quoted token: text, text with holes, or a command in backticks.
    pub(super) fn string(&self, token: Token<'_>) -> Kind {
        use Language::{Go, JavaScript, Perl, Php, Ruby, TypeScript};
        let tripled = token.text.len() >= 6 && (token.text.starts_with("\"\"\"") || token.text.starts_with("'''"));
        let quote = if tripled { 3 } else { 1 };
        let start = if token.text.starts_with(['%', 'q']) { 3 } else { quote };
        let inside = &token.text[start..token.text.len() - quote];
        let opener = match (token.text.as_bytes()[0], self.builder.language) {
            (b'`' | b'%' | b'q', Ruby | Php | Perl) => {
                let mut program = Program::default();
                let command = inside.replace("#{", "${");
                pieces::read(&command, self.builder.base + token.start + start, Language::Shell, true, &mut program);
                return Kind::Capture(program.body);
            }
            (b'`', Go) => return Kind::Text(inside.into()),
            (b'`', JavaScript | TypeScript) => "${",
            (b'"', Ruby) => "#{",
            (b'"', Php | Perl) => "$",
            _ => return Kind::Text(unescape(inside).into()),
        };
        let range = self.builder.range(token.at());
        let mut pieces = inside.split(opener);
        let mut parts = vec![range.text(unescape(pieces.next().unwrap_or_default()))];
        for piece in pieces {
            let name_length = piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len());
            let (hole, after) =
                if opener == "$" { piece.split_at(name_length) } else { piece.split_once('}').unwrap_or((piece, "")) };
            parts.push(match hole.len() {
                0 => range.text(opener),
                length if length == name_length => range.name(hole),
                _ => range.unknown(),
            });
            parts.push(range.text(unescape(after)));
        }
        Kind::joined(parts)
    }
}
