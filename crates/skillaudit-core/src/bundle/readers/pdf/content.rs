//! The text that a page's operators show, whatever its colour, size or place.

use rustc_hash::FxHashMap;

use super::syntax::{Lexer, Object, text_string};

/// A gap between glyphs, in thousandths of the font's size, that is taken for a space.
const SPACE_WIDTH: f32 = 180.0;
const MAX_UNITS_FOR_A_CODE: usize = 4;

/// How a font's codes map to characters.
#[derive(Default)]
pub(super) struct Font {
    pub(super) is_wide: bool,
    characters: FxHashMap<u16, [u16; MAX_UNITS_FOR_A_CODE]>,
}

fn code(bytes: &[u8]) -> u16 {
    bytes.iter().fold(0, |code, &byte| code << 8 | u16::from(byte))
}

impl Font {
    /// Reads a `ToUnicode` map, spending one of `codes_left` on each code.
    pub(super) fn mapped(is_wide: bool, map: &[u8], codes_left: &mut usize) -> Self {
        let mut font = Self { is_wide, ..Self::default() };
        let mut define = |from: u16, to: &[u8], offset: u16| {
            let mut units = [0; MAX_UNITS_FOR_A_CODE];
            units.iter_mut().zip(to.chunks(2)).for_each(|(unit, bytes)| *unit = code(bytes));
            let last = to.len().div_ceil(2).clamp(1, MAX_UNITS_FOR_A_CODE) - 1;
            units[last] = units[last].wrapping_add(offset);
            *codes_left = codes_left.checked_sub(1)?;
            font.characters.insert(from, units);
            Some(())
        };
        for_each_operator(map, |operator, operands| match operator {
            b"endbfchar" => {
                for pair in operands.as_chunks().0 {
                    if let [Object::String(from), Object::String(to)] = pair {
                        define(code(from), to, 0);
                    }
                }
            }
            b"endbfrange" => {
                for range in operands.as_chunks().0 {
                    let [Object::String(low), Object::String(high), to] = range else { continue };
                    (code(low)..=code(high)).zip(0..=u16::MAX).try_for_each(|(from, offset)| match to {
                        Object::String(first) => define(from, first, offset),
                        _ => match to.items().get(usize::from(offset))? {
                            Object::String(each) => define(from, each, 0),
                            _ => None,
                        },
                    });
                }
            }
            _ => {}
        });
        font
    }

    fn show(&self, bytes: &[u8], text: &mut String) {
        for glyph in bytes.chunks(1 + usize::from(self.is_wide)) {
            match self.characters.get(&code(glyph)) {
                Some(units) => {
                    text.extend(char::decode_utf16(units.iter().copied().filter(|&unit| unit != 0)).flatten())
                }
                None if self.is_wide || glyph[0] < b' ' => {}
                None if glyph.is_ascii() => text.push(char::from(glyph[0])),
                None => text.push_str(&text_string(glyph)),
            }
        }
    }
}

fn for_each_operator<'a>(stream: &'a [u8], mut act: impl FnMut(&[u8], &[Object<'a>])) {
    let mut lexer = Lexer::new(stream);
    let mut operands = Vec::new();
    while let Some(object) = lexer.object(0) {
        let Object::Operator(operator) = object else {
            operands.push(object);
            continue;
        };
        act(operator, &operands);
        operands.clear();
        // An inline picture's data would derail the lexer.
        let data =
            if operator == b"ID" { memchr::memmem::find(lexer.rest, b"EI").unwrap_or(lexer.rest.len()) } else { 0 };
        lexer = Lexer::new(&lexer.rest[data..]);
    }
}

pub(super) fn read(stream: &[u8], fonts: &FxHashMap<&[u8], &Font>, text: &mut String) {
    let plain = Font::default();
    let mut font = &plain;
    let (mut height, mut shown_height, mut has_moved, mut was_word) = (0.0, 0.0_f32, false, false);
    for_each_operator(stream, |operator, operands| match (operator, operands) {
        (b"Tf", [name, ..]) => font = fonts.get(name.name()).copied().unwrap_or(&plain),
        (b"BT", _) => (height, has_moved) = (0.0, true),
        (b"Td" | b"TD", [_, down]) => (height, has_moved) = (height + down.number(), true),
        (b"Tm", [.., down]) => (height, has_moved) = (down.number(), true),
        (b"T*", _) => height -= 10.0,
        (b"Tj" | b"TJ" | b"'" | b"\"", [.., shown]) => {
            if !operator.starts_with(b"T") || (height - shown_height).abs() > 0.5 {
                text.push('\n');
            } else if has_moved && was_word && !text.ends_with(' ') {
                // Writers that place each glyph by itself show their spaces as glyphs too.
                text.push(' ');
            }
            let start = text.len();
            for item in shown.items() {
                match item {
                    Object::String(bytes) => font.show(bytes, text),
                    gap if gap.number() < -SPACE_WIDTH && !text.ends_with(' ') => text.push(' '),
                    _ => {}
                }
            }
            (shown_height, has_moved, was_word) = (height, false, text[start..].chars().nth(1).is_some());
        }
        _ => {}
    });
    text.push_str("\n\n");
}
