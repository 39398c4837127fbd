//! The constants and names in CPython bytecode, and whether they come from the source beside it.

use rustc_hash::FxHashSet;

use super::{Bytes, Reading, strings};
use crate::bundle::{FileKind, Sign};

/// CPython's own limit is 2,000, but compiled source stays far below this.
const MAX_DEPTH: usize = 200;
const REFERENCE_FLAG: u8 = 0x80;
/// Enough to judge by, and it keeps the comparison linear.
const MAX_FOREIGN: usize = 20;
const MAX_SEARCHES: usize = 500;
/// Names that the compiler, or pytest when it rewrites assertions, adds by itself.
const IMPLICIT_NAMES: [&str; 7] = ["AssertionError", "builtins", "locals", "append", "rewrite", "assertion", "format"];

/// How bytecode relates to its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Compiled {
    WithoutSource,
    Faithfully,
    /// From other source, which Python notices, so it compiles afresh.
    Stale,
    /// From other source, yet Python would load it. With what only the bytecode holds.
    Differently(Vec<String>),
}

#[derive(Default)]
struct Module<'a> {
    constants: Vec<&'a [u8]>,
    names: Vec<&'a [u8]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Constant,
    Name,
    Other,
}

struct Unmarshal<'a> {
    input: Bytes<'a>,
    magic: usize,
    /// The strings of each object that may be referred to again, as a range of `seen`.
    references: Vec<std::ops::Range<usize>>,
    seen: Vec<&'a [u8]>,
    /// References may repeat strings, but not without end.
    repeats_left: usize,
    module: Module<'a>,
}

impl<'a> Unmarshal<'a> {
    fn is_python2(&self) -> bool {
        self.magic > 20_000
    }

    fn string(&mut self, text: &'a [u8], role: Role) {
        match role {
            Role::Constant => self.module.constants.push(text),
            Role::Name => self.module.names.push(text),
            Role::Other => {}
        }
    }

    fn objects(&mut self, count: usize, role: Role, depth: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.object(role, depth))
    }

    fn object(&mut self, role: Role, depth: usize) -> Option<()> {
        let depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
        let tag = self.input.byte()?;
        let (slot, first) = (self.references.len(), self.seen.len());
        let is_referable = tag & REFERENCE_FLAG != 0 || (self.is_python2() && tag == b't');
        if is_referable {
            self.references.push(0..0);
        }
        match tag & !REFERENCE_FLAG {
            b'N' | b'F' | b'T' | b'S' | b'.' => {}
            b'i' => drop(self.input.take(4)?),
            b'g' | b'I' => drop(self.input.take(8)?),
            b'y' => drop(self.input.take(16)?),
            b'l' => {
                let digits = (self.input.number(4)? as i32).unsigned_abs() as usize;
                self.input.take(digits.checked_mul(2)?)?;
            }
            kind @ (b's' | b't' | b'u' | b'a' | b'A' | b'z' | b'Z') => {
                let text = self.input.counted(if matches!(kind, b'z' | b'Z') { 1 } else { 4 })?;
                self.seen.push(text);
                self.string(text, role);
            }
            kind @ (b'(' | b')' | b'[' | b'<' | b'>') => {
                let count = self.input.number(if kind == b')' { 1 } else { 4 })?;
                self.objects(count, role, depth)?;
            }
            b':' => self.objects(3, role, depth)?,
            b'r' | b'R' => {
                let earlier = self.references.get(self.input.number(4)?)?.clone();
                self.repeats_left = self.repeats_left.checked_sub(earlier.len())?;
                for at in earlier {
                    self.seen.push(self.seen[at]);
                    self.string(self.seen[at], role);
                }
            }
            b'c' => return self.code(depth),
            _ => return None,
        }
        if is_referable {
            self.references[slot] = first..self.seen.len();
        }
        Some(())
    }

    fn code(&mut self, depth: usize) -> Option<()> {
        // How many numbers lead, how many objects precede the first line's number, and how many follow it.
        let (numbers, before, after) = match self.magic {
            _ if self.is_python2() => (4, 5, 1),
            ..3410 => (5, 5, 1),
            3410..3450 => (6, 5, 1),
            _ => (5, 5, 2),
        };
        self.input.take(numbers * 4)?;
        self.object(Role::Other, depth)?;
        self.object(Role::Constant, depth)?;
        self.object(Role::Name, depth)?;
        self.objects(before, Role::Other, depth)?;
        self.input.take(4)?;
        self.objects(after, Role::Other, depth)
    }
}

/// The module, and the size of source that it was compiled from if Python checks that before loading it.
fn parse(bytes: &[u8]) -> Option<(Module<'_>, Option<usize>)> {
    let mut input = Bytes(bytes);
    let magic = input.number(2)?;
    input.take(2)?;
    let source_size = match magic {
        ..3210 | 20_001.. => input.take(4).map(|_| None)?,
        3210..3392 => Some(input.take(4).and_then(|_| input.number(4))?),
        _ => {
            let (flags, _, size) = (input.number(4)?, input.take(4)?, input.number(4)?);
            (flags & 1 == 0).then_some(size)
        }
    };
    let (references, seen, module) = Default::default();
    let mut reader = Unmarshal { input, magic, references, seen, repeats_left: bytes.len().min(1 << 22), module };
    reader.object(Role::Other, 0)?;
    Some((reader.module, source_size))
}

/// The path of the source from which Python would have compiled this file.
pub(in crate::bundle) fn source_path(path: &str) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    let stem = name.split('.').next().unwrap_or(name);
    format!("{}{stem}.py", folder.strip_suffix("__pycache__/").unwrap_or(folder))
}

pub(in crate::bundle) fn read(bytes: &[u8], source: Option<&[u8]>) -> Reading {
    let Some((module, source_size)) = parse(bytes) else {
        let unread = Some("the bytecode is corrupt or of an unknown version, so only its strings are read".to_owned());
        return Reading { unread, signs: vec![Sign::Bytecode(Compiled::WithoutSource)], ..strings::read(bytes) };
    };
    let (constants, names) = (distinct_lines(&module.constants), distinct_lines(&module.names));
    let source_text = source.and_then(crate::text::decode).unwrap_or_default();
    let compiled = match source.map(|source| (foreign(&names, &constants, &source_text), source.len())) {
        None => Compiled::WithoutSource,
        Some((foreign, _)) if foreign.is_empty() => Compiled::Faithfully,
        Some((_, size)) if source_size.is_some_and(|stated| stated != size) => Compiled::Stale,
        Some((foreign, _)) => Compiled::Differently(foreign),
    };
    let mut reading = Reading::default();
    if matches!(compiled, Compiled::WithoutSource | Compiled::Differently(_)) {
        reading.unread = Some("only the constants and names of bytecode are read, not its logic".to_owned());
    }
    // What the source holds too is judged there, in its context.
    let mut searches = 0..MAX_SEARCHES;
    let is_new = |line: &&str| searches.next().is_none() || !source_text.contains(line.trim());
    reading.part(
        "constants",
        FileKind::Strings,
        constants.into_iter().filter(is_new).flat_map(|line| [line, "\n"]).collect(),
    );
    if compiled != Compiled::Faithfully {
        reading.part("names", FileKind::Strings, names.into_iter().flat_map(|line| [line, "\n"]).collect());
    }
    reading.sign(Sign::Bytecode(compiled));
    reading
}

fn distinct_lines<'a>(strings: &[&'a [u8]]) -> Vec<&'a str> {
    let (mut places, mut known) = (FxHashSet::default(), FxHashSet::default());
    let once = strings.iter().filter(|text| places.insert((text.as_ptr(), text.len())));
    let lines = once.flat_map(|text| text.utf8_chunks()).flat_map(|chunk| chunk.valid().split(['\n', '\r', '\0']));
    lines.filter(|line| line.len() > 1 && known.insert(*line)).collect()
}

/// Names, and words of constants, that the source does not hold.
fn foreign(names: &[&str], constants: &[&str], source: &str) -> Vec<String> {
    let is_break = |c: char| !c.is_ascii_alphanumeric();
    let known: FxHashSet<&str> = source.split(is_break).chain(IMPLICIT_NAMES).collect();
    // The compiler joins adjacent literals, and an escape such as `\n` runs into the next word.
    let squeezed: String = source.split(is_break).collect();
    let mut searches = 0..MAX_SEARCHES;
    let is_implicit = |name: &str| name.starts_with(['_', '@', '.']) || !name.is_ascii();
    let names =
        names.iter().filter(|name| !is_implicit(name) && name.split(is_break).any(|word| !known.contains(word)));
    let mut found: Vec<String> = names.take(MAX_FOREIGN).map(|name| (*name).to_owned()).collect();
    let mut is_new = |word: &&str| {
        let is_word = (4..=40).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        is_word && !known.contains(word) && searches.next().is_some() && !squeezed.contains(word)
    };
    let constants =
        constants.iter().filter(|line| !line.contains("%(py") && line.split(is_break).filter(&mut is_new).count() > 1);
    found.extend(constants.take(MAX_FOREIGN).map(|line| line.chars().take(60).collect()));
    found
}
