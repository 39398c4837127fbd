//! A forgiving tokenizer for HTML and XML. Broken markup must not end the reading, as it would for an XML parser.

use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// With its entities still escaped.
    Text(&'a str),
    /// A CDATA section.
    Literal(&'a str),
    Comment(&'a str),
    Open(Tag<'a>),
    /// The name, without its namespace.
    Close(&'a str),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Tag<'a> {
    /// Without its namespace.
    pub(super) name: &'a str,
    pub(super) is_empty: bool,
    attributes: &'a str,
}

pub(super) struct Tokens<'a> {
    pub(super) rest: &'a str,
}

impl<'a> Tokens<'a> {
    fn until(&mut self, skip: usize, end: &str) -> &'a str {
        let (inside, rest) = self.rest[skip..].split_once(end).unwrap_or((&self.rest[skip..], ""));
        self.rest = rest;
        inside
    }

    /// The content of an element such as `script`, in which `<` starts no tag.
    pub(super) fn raw_content(&mut self, name: &str) -> &'a str {
        let closes = |at: &usize| {
            let after = &self.rest[at + 2..];
            let length = after.bytes().take(40).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b':').count();
            local(&after[..length]).eq_ignore_ascii_case(name)
        };
        let end = self.rest.match_indices("</").map(|(at, _)| at).find(closes).unwrap_or(self.rest.len());
        let (content, rest) = self.rest.split_at(end);
        self.rest = rest;
        content
    }

    fn tag(&mut self) -> Tag<'a> {
        let (mut quote, mut previous) = (None, 0);
        let end = self.rest.bytes().position(|byte| {
            match (quote, byte) {
                (None, b'>') => return true,
                (None, b'"' | b'\'') if previous == b'=' => quote = Some(byte),
                (Some(open), _) if open == byte => quote = None,
                _ => {}
            }
            previous = if byte.is_ascii_whitespace() { previous } else { byte };
            false
        });
        let inside = &self.rest[1..end.unwrap_or(self.rest.len())];
        self.rest = end.map_or("", |end| &self.rest[end + 1..]);
        let (name, attributes) = inside.split_at(inside.find([' ', '\t', '\n', '\r', '/']).unwrap_or(inside.len()));
        Tag { name: local(name), is_empty: inside.ends_with('/'), attributes }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        Some(match self.rest.as_bytes() {
            [] => return None,
            [b'<', b'!', b'-', b'-', ..] => Token::Comment(self.until(4, "-->")),
            _ if self.rest.starts_with("<![CDATA[") => Token::Literal(self.until(9, "]]>")),
            [b'<', b'/', ..] => Token::Close(local(self.until(2, ">").trim_end())),
            [b'<', b'?' | b'!' | b'a'..=b'z' | b'A'..=b'Z', ..] => Token::Open(self.tag()),
            [_, after @ ..] => {
                let (text, rest) = self.rest.split_at(memchr::memchr(b'<', after).map_or(self.rest.len(), |at| at + 1));
                self.rest = rest;
                Token::Text(text)
            }
        })
    }
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

impl<'a> Tag<'a> {
    /// Each attribute's name without its namespace, and its value with entities still escaped.
    pub(super) fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let mut rest = self.attributes;
        std::iter::from_fn(move || {
            let (before, after) = rest.split_once('=')?;
            let name = before.trim_end().rsplit([' ', '\t', '\n', '\r', '/']).next()?;
            let after = after.trim_start();
            let (value, remainder) = match after.chars().next() {
                Some(quote @ ('"' | '\'')) => after[1..].split_once(quote).unwrap_or((&after[1..], "")),
                _ => after.split_once(char::is_whitespace).unwrap_or((after, "")),
            };
            rest = remainder;
            Some((local(name), value))
        })
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'a str> {
        self.attributes().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

/// Resolves numeric entities, and the named ones that spell punctuation.
pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once('&') else { return Cow::Borrowed(text) };
    let mut plain = first.to_owned();
    for piece in rest.split('&') {
        match piece.split_once(';').and_then(|(name, after)| Some((entity(name)?, after))) {
            Some((c, after)) => plain.extend([c.encode_utf8(&mut [0; 4]), after]),
            None => plain.extend(["&", piece]),
        }
    }
    Cow::Owned(plain)
}

fn entity(name: &str) -> Option<char> {
    Some(match name {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" | "ldquo" | "rdquo" => '"',
        "apos" | "lsquo" | "rsquo" => '\'',
        "nbsp" | "Tab" | "NewLine" => ' ',
        "vert" | "verbar" => '|',
        "sol" => '/',
        "colon" => ':',
        "period" => '.',
        "commat" => '@',
        "dollar" => '$',
        "grave" => '`',
        "lpar" => '(',
        "rpar" => ')',
        _ => {
            let digits = name.strip_prefix('#')?;
            let number =
                digits.strip_prefix(['x', 'X']).map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(number.ok()?).map(|c| if c == '\r' { '\n' } else { c })?
        }
    })
}
