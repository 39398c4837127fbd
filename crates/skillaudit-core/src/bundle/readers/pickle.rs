//! The imports and strings of a Python pickle, found by walking its opcodes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bytes, Reading};
use crate::bundle::{FileKind, Sign};

/// Stands for a part of an import that the pickle computes.
const UNKNOWN: &[u8] = b"?";
const MAX_IMPORTS: usize = 1000;
const MAX_NAME: usize = 200;

#[derive(Default)]
struct Walk<'a> {
    /// The two topmost values, where they are known to be strings.
    top: [Option<&'a [u8]>; 2],
    memo: FxHashMap<usize, &'a [u8]>,
    memo_size: usize,
    imports: FxHashSet<String>,
    strings: String,
    is_whole: bool,
}

impl<'a> Walk<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let (mut walk, mut input) = (Self::default(), Bytes(bytes));
        while walk.step(&mut input).is_some() {}
        walk
    }

    fn push(&mut self, value: Option<&'a [u8]>) {
        self.top = [self.top[1], value];
    }

    fn string(&mut self, text: &'a [u8]) {
        if let Ok(text) = std::str::from_utf8(text)
            && text.contains([' ', '/'])
            && !text.contains('\0')
        {
            self.strings.extend([&text.replace('\r', "\n"), "\n"]);
        }
        self.push(Some(text));
    }

    fn import(&mut self, module: &[u8], name: &[u8]) {
        let shown = |part: &[u8]| String::from_utf8_lossy(&part[..part.len().min(MAX_NAME)]).into_owned();
        let (module, name) = if self.imports.len() < MAX_IMPORTS { (module, name) } else { (UNKNOWN, UNKNOWN) };
        self.imports.insert(format!("{}.{}", shown(module), shown(name)));
        self.top = [None; 2];
    }

    fn remember(&mut self, key: usize) {
        self.memo_size += 1;
        match self.top[1] {
            Some(text) if text.len() <= MAX_NAME => self.memo.insert(key, text),
            _ => self.memo.remove(&key),
        };
    }

    fn step(&mut self, input: &mut Bytes<'a>) -> Option<()> {
        let decimal = |line: &[u8]| std::str::from_utf8(line).ok()?.parse::<usize>().ok();
        match input.byte()? {
            // Files of weights hold several pickles in a row, then raw numbers.
            b'.' => {
                (self.is_whole, self.memo_size) = (true, 0);
                return matches!(input.0, [0x80, 2..=5, ..] | [b'c' | b'(', ..]).then_some(());
            }
            0x80 => drop(input.take(1)?),
            0x95 => drop(input.take(8)?),
            b'c' | b'i' => self.import(input.line()?, input.line()?),
            0x93 => self.import(self.top[0].unwrap_or(UNKNOWN), self.top[1].unwrap_or(UNKNOWN)),
            b'S' => self.string(input.line().and_then(|line| line.get(1..line.len().checked_sub(1)?))?),
            b'V' => self.string(input.line()?),
            b'U' | b'C' | 0x8c => self.string(input.counted(1)?),
            b'T' | b'B' | b'X' => self.string(input.counted(4)?),
            0x8d | 0x8e | 0x96 => self.string(input.counted(8)?),
            0x94 => self.remember(self.memo_size),
            b'p' => self.remember(decimal(input.line()?)?),
            b'q' => self.remember(input.number(1)?),
            b'r' => self.remember(input.number(4)?),
            b'g' => self.push(self.memo.get(&decimal(input.line()?)?).copied()),
            b'h' => self.push(self.memo.get(&input.number(1)?).copied()),
            b'j' => self.push(self.memo.get(&input.number(4)?).copied()),
            opcode => {
                match opcode {
                    b'I' | b'L' | b'F' | b'P' => input.line(),
                    b'K' | 0x82 => input.take(1),
                    b'M' | 0x83 => input.take(2),
                    b'J' | 0x84 => input.take(4),
                    b'G' => input.take(8),
                    0x8a => input.counted(1),
                    0x8b => input.counted(4),
                    0x81 | 0x85..=0x89 | 0x8f..=0x92 | 0x97 | 0x98 => input.take(0),
                    _ => input.take(0).filter(|_| b"()012NQR]abdelostu}".contains(&opcode)),
                }?;
                self.top = [None; 2];
            }
        }
        Some(())
    }
}

/// The oldest protocols have no magic number, so such a file counts if it walks to its end and imports something.
pub(in crate::bundle) fn is_pickle(bytes: &[u8]) -> bool {
    let is_name = |import: &String| import.chars().all(|c| c.is_alphanumeric() || "._?".contains(c));
    match bytes {
        [0x80, 2..=5, .., b'.'] | [0x80, 4..=5, 0x95, ..] => true,
        [0x80, 2..=5, ..] => !Walk::of(bytes).imports.is_empty(),
        [b'c' | b'(' | b']' | b'}', ..] if bytes.trim_ascii_end().ends_with(b".") => {
            let walk = Walk::of(bytes);
            walk.is_whole && !walk.imports.is_empty() && walk.imports.iter().all(is_name)
        }
        _ => false,
    }
}

pub(in crate::bundle) fn read(bytes: &[u8]) -> Reading {
    let walk = Walk::of(bytes);
    let mut imports: Vec<String> = walk.imports.into_iter().collect();
    imports.sort();
    let mut reading = Reading::default();
    if !walk.is_whole {
        reading.note = Some("the pickle is read as far as its opcodes are sound");
    }
    reading.part("strings", FileKind::Strings, walk.strings);
    reading.sign(Sign::PickleImports(imports));
    reading
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_found_in_every_protocol() {
        let remembered = b"\x80\x04\x8c\x02os\x940\x8c\x06system\x940h\x00h\x01\x93\x8c\x07echo hi\x85R.";
        for pickle in [b"cos\nsystem\n(S'echo hi'\ntR.".as_slice(), remembered] {
            assert!(is_pickle(pickle));
            let reading = read(pickle);
            assert_eq!(reading.signs, [Sign::PickleImports(vec!["os.system".to_owned()])]);
            assert_eq!(reading.text("strings"), "echo hi\n");
        }
    }

    #[test]
    fn prose_is_no_pickle() {
        assert!(!is_pickle(b"check the tide\nthen sail\n."));
    }
}
