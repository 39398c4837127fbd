use super::{Assembler, Node, Value};
use crate::span::Anchor;

/// Reads JSON, JSON5 and JSON Lines, and makes what it can of anything else.
pub(crate) fn json(text: &str, anchor: Anchor) -> Node {
    let mut tree = Assembler::default();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let (start, rest) = (at, &text[at..]);
        at += first.len_utf8();
        let scalar = match first {
            '{' | '[' => {
                tree.open(anchor.locate(start..at), first == '{');
                continue;
            }
            '}' | ']' => {
                if let Some(node) = tree.close(Some(anchor.locate(start..at).end)) {
                    tree.add(node);
                }
                continue;
            }
            // A key without a value must not shift the entries after it.
            ',' if !tree.expects_key() && tree.open.last().is_some_and(|open| open.is_map) => String::new(),
            ',' | ':' => continue,
            _ if first.is_whitespace() => continue,
            '/' if rest.starts_with("//") || rest.starts_with("/*") => {
                let closer = if rest.starts_with("//") { "\n" } else { "*/" };
                at = start + rest[2..].find(closer).map_or(rest.len(), |length| length + 2 + closer.len());
                continue;
            }
            '"' | '\'' => {
                let (string, length) = quoted(&text[at..], first);
                at += length;
                string
            }
            _ => {
                let is_key = tree.expects_key();
                let length =
                    rest.find(|c| matches!(c, ',' | '}' | ']' | '\n') || is_key && c == ':').unwrap_or(rest.len());
                let bare = rest[..length].split(" //").next().unwrap_or_default().trim_end();
                at = at.max(start + bare.len());
                // Tables of numbers can be huge, and say nothing.
                if tree.open.last().is_some_and(|open| !open.is_map) && bare.parse::<f64>().is_ok() {
                    continue;
                }
                bare.to_owned()
            }
        };
        tree.add(Node { span: anchor.locate(start..at), value: Value::Text(scalar) });
    }
    tree.finish(anchor.span())
}

/// A string's value, and its length with the closing quote. One that is never closed ends with its line.
fn quoted(text: &str, quote: char) -> (String, usize) {
    let mut value = String::new();
    let mut rest = text;
    loop {
        let stop = memchr::memchr3(quote as u8, b'\\', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        value.push_str(&rest[..stop]);
        let Some(escape) = rest[stop..].strip_prefix('\\') else {
            return (value, text.len().min(text.len() - rest.len() + stop + 1));
        };
        let hex = |from: usize, digits: usize| u16::from_str_radix(escape.get(from..from + digits)?, 16).ok();
        let (character, length) = match (escape.chars().next(), hex(1, 4)) {
            (Some('u'), Some(high @ 0xd800..0xdc00)) if escape[5..].starts_with("\\u") && hex(7, 4).is_some() => {
                (char::decode_utf16([high].into_iter().chain(hex(7, 4))).next().and_then(Result::ok), 11)
            }
            (Some('u'), Some(unit)) => (char::from_u32(unit.into()), 5),
            (Some('x'), _) if hex(1, 2).is_some() => (hex(1, 2).and_then(|unit| char::from_u32(unit.into())), 3),
            (Some('n'), _) => (Some('\n'), 1),
            (Some('t'), _) => (Some('\t'), 1),
            (Some('r' | '\n'), _) => (None, 1),
            (other, _) => (other, other.map_or(0, char::len_utf8)),
        };
        value.extend(character);
        rest = &escape[length..];
    }
}
