//! Reads text whole where a parser can, and in ever smaller pieces where it cannot,
//! so that breaking a parser hides no step beside the breakage.

use std::ops::Range;

use super::builder::lines;
use super::ir::Program;
use super::{Language, command_line, guess, javascript, light, powershell, python, shell};
use crate::text::ByteSet;

pub(super) const BROKEN: &str = "some of it does not parse, so only the calls, commands and strings there were read";
pub(super) const TOO_DEEP: &str =
    "some of it nests too deeply, so only the calls, commands and strings there were read";
const NO_PARSER: &str = "only assignments, calls, commands and strings are read in this language";

/// The most that a parser is given of a file that has already crashed it.
const SAFE_PIECE_BYTES: usize = 1024;
const LONGEST_FENCE_BYTES: usize = 8 * 1024;
const BRACKET_LIMIT: usize = 100;
static IN_NAME: ByteSet = ByteSet::of(b"_").with_letters_and_digits();
/// What takes the shell's parser a level deeper on one line, when it follows a space.
const NESTING_WORDS: [&[u8]; 10] =
    [b"time ", b"! ", b"coproc ", b"if ", b"while ", b"until ", b"case ", b"function ", b"|", b"&&"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grain {
    Whole,
    Statement,
    Line,
}

struct Reader<'a> {
    language: Language,
    in_pieces: bool,
    program: &'a mut Program,
}

/// Adds the text, which starts at `base`, to the program.
pub(super) fn read(text: &str, base: usize, language: Language, in_pieces: bool, program: &mut Program) {
    use Language::{JavaScript, PowerShell, Python, Shell, TypeScript};
    let mut reader = Reader { language, in_pieces, program };
    if matches!(language, Shell | Python | JavaScript | TypeScript | PowerShell) {
        reader.read(text, base, Grain::Whole);
    } else {
        reader.add(Program { shallow: Some(NO_PARSER), ..without_parser(text, base, language) });
    }
}

/// Adds the shell commands among the lines of a fence that is not the language that it says it is.
pub(super) fn read_stray_commands(text: &str, program: &mut Program) {
    if text.len() > LONGEST_FENCE_BYTES {
        return;
    }
    for line in shell::logical_lines(text) {
        let start = line.end - text[line.clone()].trim_start().len();
        let in_comment = program.comments.iter().any(|comment| (comment.start..comment.end).contains(&(start as u32)));
        if !in_comment && guess::is_command(&text[line.clone()]) {
            read(&shell::mask_placeholders(&text[line.clone()]), line.start, Language::Shell, true, program);
        }
    }
}

/// A reading that accepts any text, in linear time and bounded depth.
pub(super) fn without_parser(text: &str, base: usize, language: Language) -> Program {
    match language {
        Language::Shell | Language::PowerShell | Language::Batch => command_line::read(text, base, language),
        _ => light::read(text, base, language),
    }
}

impl Reader<'_> {
    fn add(&mut self, piece: Program) {
        if self.program.body.is_empty() {
            self.program.body = piece.body;
        } else {
            self.program.body.extend(piece.body);
        }
        self.program.comments.extend(piece.comments);
        self.program.shallow = self.program.shallow.or(piece.shallow);
    }

    fn read(&mut self, text: &str, base: usize, grain: Grain) {
        if text.trim_ascii().is_empty() {
            return;
        }
        let risky = (self.in_pieces && text.len() > SAFE_PIECE_BYTES) || may_overflow(text, self.language);
        if !risky && let Some(program) = self.parse(text, base) {
            return self.add(program);
        }
        self.divide(text, base, grain, if risky { TOO_DEEP } else { BROKEN });
    }

    fn parse(&self, text: &str, base: usize) -> Option<Program> {
        match self.language {
            Language::Shell => shell::parse(text, base),
            Language::Python => python::parse(text, base),
            Language::PowerShell => powershell::parse(text, base),
            language => javascript::parse(text, base, language),
        }
    }

    fn divide(&mut self, text: &str, base: usize, grain: Grain, why: &'static str) {
        let (finer, pieces) = match (grain, self.language) {
            (Grain::Whole, Language::Shell) => (Grain::Statement, shell::statements(text)),
            (Grain::Whole, _) => (Grain::Statement, outermost_statements(text)),
            (Grain::Statement, Language::Shell) => (Grain::Line, shell::logical_lines(text)),
            (Grain::Statement, Language::PowerShell) => (Grain::Line, powershell::logical_lines(text)),
            _ => return self.add(Program { shallow: Some(why), ..without_parser(text, base, self.language) }),
        };
        if pieces.len() < 2 {
            return self.divide(text, base, finer, why);
        }
        for piece in pieces {
            self.read(&text[piece.clone()], base + piece.start, finer);
        }
    }
}

/// Splits before each line that is indented no more than the first and does not go on with an earlier one.
fn outermost_statements(text: &str) -> Vec<Range<usize>> {
    const FOLLOWERS: [&str; 5] = ["else", "elif", "except", "catch", "finally"];
    let mut starts = vec![0];
    let mut margin = None;
    let mut open_quote: Option<&str> = None;
    let mut continued = true;
    for (start, line) in lines(text) {
        let code = line.trim_ascii();
        if code.is_empty() {
            continue;
        }
        let indent = line.len() - line.trim_ascii_start().len();
        let follows = code.starts_with([')', ']', '}', '{', '.', '?', ':', '|', '&', '*', '+'])
            || FOLLOWERS.iter().any(|word| code.starts_with(word));
        if indent <= *margin.get_or_insert(indent) && !continued && !follows && open_quote.is_none() {
            starts.push(start);
        }
        let toggles = |quote: &&str| code.matches(*quote).count() % 2 == 1;
        open_quote = match open_quote {
            Some(quote) => Some(quote).filter(|quote| !toggles(quote)),
            None => ["\"\"\"", "'''", "`"].into_iter().find(toggles),
        };
        continued = code.starts_with('@') || code.ends_with([',', '(', '[', '{', '\\', '=', '+', '|', '&']);
    }
    between(&starts, text.len())
}

/// The ranges from each start to the next.
pub(super) fn between(starts: &[usize], end: usize) -> Vec<Range<usize>> {
    starts.iter().zip(starts.iter().skip(1).chain([&end])).map(|(&start, &end)| start..end).collect()
}

/// Whether brackets nest, or operators chain, far enough to overflow a parser's stack. It only knows strings
/// that end on their line: a wrong yes costs a second reading, and a wrong no is caught by the supervisor.
fn may_overflow(text: &str, language: Language) -> bool {
    let is_shell = language == Language::Shell;
    let chain_limit = if is_shell { 500 } else { 2000 };
    let openers = text.bytes().filter(|byte| matches!(byte, b'(' | b'[' | b'{'));
    if text.len() <= chain_limit && openers.count() <= BRACKET_LIMIT {
        return false;
    }
    let (mut depth, mut links, mut quote) = (0_usize, 0, 0);
    let mut last = b';';
    let mut at_line_start = false;
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        let byte = *byte;
        rest = after;
        match byte {
            b'\\' => rest = rest.get(1..).unwrap_or_default(),
            b'\n' => (quote, at_line_start) = (0, true),
            _ if quote != 0 => quote = if byte == quote { 0 } else { quote },
            b' ' | b'\t' => {
                links += usize::from(
                    is_shell && NESTING_WORDS.iter().any(|word| rest.first() == word.first() && rest.starts_with(word)),
                )
            }
            _ => {
                let joins = |byte: u8| matches!(byte, b'+' | b'.' | b'|' | b'&' | b'?');
                if std::mem::take(&mut at_line_start) && !joins(last) && !joins(byte) {
                    links = 0;
                }
                match byte {
                    b'"' | b'\'' => quote = byte,
                    b'(' | b'[' | b'{' => (depth, links) = (depth + 1, links + 1),
                    b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                    b',' | b';' => links = 0,
                    b'_' => {}
                    _ => links += usize::from(!is_shell && byte.is_ascii_punctuation()),
                }
                last = byte;
            }
        }
        if depth > BRACKET_LIMIT || links > chain_limit {
            return true;
        }
        // The rest of a string, a word or an indentation changes nothing.
        rest = &rest[match byte {
            _ if quote != 0 => memchr::memchr3(quote, b'\n', b'\\', rest).unwrap_or(rest.len()),
            b'\n' => rest.iter().take_while(|next| **next == b' ').count(),
            b'a'..=b'z' | b'A'..=b'Z' => IN_NAME.run_in(rest),
            _ => 0,
        }..];
    }
    false
}
