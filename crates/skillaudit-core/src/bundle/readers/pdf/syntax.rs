//! PDF's objects and operators.

const MAX_DEPTH: usize = 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Object<'a> {
    #[default]
    Null,
    Number(f32),
    Name(Vec<u8>),
    String(Vec<u8>),
    Array(Vec<Object<'a>>),
    /// Keys and values in turn.
    Dictionary(Vec<Object<'a>>),
    Reference(u32),
    Operator(&'a [u8]),
}

impl<'a> Object<'a> {
    pub(super) fn pairs(&self) -> impl Iterator<Item = (&[u8], &Object<'a>)> {
        let items = if let Self::Dictionary(items) = self { items.as_slice() } else { &[] };
        items.as_chunks().0.iter().map(|[key, value]| (key.name(), value))
    }

    pub(super) fn get(&self, key: &str) -> &Object<'a> {
        self.pairs().find(|(found, _)| *found == key.as_bytes()).map_or(&Self::Null, |(_, value)| value)
    }

    pub(super) fn name(&self) -> &[u8] {
        if let Self::Name(name) = self { name } else { &[] }
    }

    pub(super) fn number(&self) -> f32 {
        if let Self::Number(number) = self { *number } else { 0.0 }
    }

    /// An array's items, or a lone object as the only one.
    pub(super) fn items(&self) -> &[Object<'a>] {
        match self {
            Self::Array(items) => items,
            Self::Null => &[],
            other => std::slice::from_ref(other),
        }
    }
}

pub(super) struct Lexer<'a> {
    pub(super) rest: &'a [u8],
    /// Objects take far more memory than their text, so their number is bounded.
    pub(super) objects_left: usize,
}

fn is_regular(byte: u8) -> bool {
    byte > b' ' && !b"()<>[]{}/%".contains(&byte)
}

impl<'a> Lexer<'a> {
    pub(super) fn new(rest: &'a [u8]) -> Self {
        Self { rest, objects_left: 1 << 20 }
    }

    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| keep(byte)).count());
        self.rest = rest;
        taken
    }

    pub(super) fn eat(&mut self, prefix: &[u8]) -> bool {
        self.take_while(|byte| byte <= b' ');
        while self.rest.starts_with(b"%") {
            self.take_while(|byte| !matches!(byte, b'\r' | b'\n'));
            self.take_while(|byte| byte <= b' ');
        }
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn object(&mut self, depth: usize) -> Option<Object<'a>> {
        self.objects_left = self.objects_left.checked_sub(1)?;
        Some(if depth < MAX_DEPTH && self.eat(b"<<") {
            Object::Dictionary(self.list(b">>", depth))
        } else if depth < MAX_DEPTH && self.eat(b"[") {
            Object::Array(self.list(b"]", depth))
        } else if self.eat(b"(") {
            Object::String(self.literal())
        } else if self.eat(b"<") {
            let digits = self.take_while(|byte| byte != b'>');
            self.eat(b">");
            Object::String(from_hex(digits))
        } else if self.eat(b"/") {
            Object::Name(unescaped_name(self.take_while(is_regular)))
        } else {
            let word = Some(self.take_while(is_regular))
                .filter(|word| !word.is_empty())
                .or_else(|| self.rest.split_off(..1))?;
            std::str::from_utf8(word)
                .ok()
                .and_then(|word| word.parse().ok())
                .map_or(Object::Operator(word), Object::Number)
        })
    }

    fn list(&mut self, end: &[u8], depth: usize) -> Vec<Object<'a>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            match (self.object(depth + 1), items.as_slice()) {
                (None | Some(Object::Operator(b"endobj")), _) => break,
                (Some(Object::Operator(b"R")), [.., Object::Number(number), Object::Number(_)]) => {
                    let reference = Object::Reference(*number as u32);
                    items.truncate(items.len() - 2);
                    items.push(reference);
                }
                (Some(item), _) => items.push(item),
            }
        }
        items
    }

    fn literal(&mut self) -> Vec<u8> {
        let (mut text, mut open) = (Vec::new(), 1);
        while let Some(&byte) = self.rest.split_off_first() {
            open += i64::from(byte == b'(') - i64::from(byte == b')');
            match byte {
                _ if open == 0 => break,
                b'\\' => text.extend(self.escape()),
                _ => text.push(byte),
            }
        }
        text
    }

    fn escape(&mut self) -> Option<u8> {
        let digits = self.rest.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        match self.rest.split_off(..digits.max(1))? {
            octal if digits > 0 => Some(octal.iter().fold(0u8, |byte, digit| byte << 3 | (digit - b'0'))),
            b"n" | b"r" => Some(b'\n'),
            b"t" | b"b" | b"f" => Some(b' '),
            b"\n" | b"\r" => None,
            other => other.first().copied(),
        }
    }
}

pub(super) fn from_hex(digits: &[u8]) -> Vec<u8> {
    let nibbles: Vec<u8> =
        digits.iter().filter_map(|&digit| char::from(digit).to_digit(16)).map(|it| it as u8).collect();
    nibbles.chunks(2).map(|pair| pair[0] << 4 | pair.get(1).unwrap_or(&0)).collect()
}

/// `/J#53` is `/JS`.
fn unescaped_name(name: &[u8]) -> Vec<u8> {
    let mut pieces = name.split(|&byte| byte == b'#');
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.len().min(2));
        plain.extend(from_hex(digits).iter().chain(rest));
    }
    plain
}

pub(super) fn from_base85(text: &[u8]) -> Vec<u8> {
    let digits = text.iter().copied().take_while(|&byte| byte != b'~');
    crate::text::base85::ascii85(digits.filter(|byte| matches!(byte, b'!'..=b'u' | b'z'))).unwrap_or_default()
}

/// A string outside a page: UTF-16 if it is marked so, else close to Windows-1252.
pub(super) fn text_string(bytes: &[u8]) -> String {
    encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned()
}
