//! Code of which only some pieces are known, such as a command line with a variable in it.

use super::ir::{Kind, Node, Program, Range};

/// Source text with a made-up word in each gap, so that a parser takes it. The word never leaves this module.
pub(crate) struct Spliced {
    pub(crate) text: String,
    word: String,
}

impl Spliced {
    pub(crate) fn new(pieces: &[&str]) -> Self {
        // Longer than any such word in the pieces, so that none of them can pose as a gap.
        let runs = pieces.iter().flat_map(|piece| piece.split("_z").skip(1));
        let longest = runs.map(|rest| rest.bytes().take(64).take_while(|byte| *byte == b'q').count()).max();
        let word = format!("_z{}", "q".repeat(longest.unwrap_or(0) + 1));
        let mut text = pieces.first().copied().unwrap_or_default().to_owned();
        for (index, piece) in pieces.iter().skip(1).enumerate() {
            text.push_str(&format!("{word}{index}_{piece}"));
        }
        Self { text, word }
    }

    /// Puts a `Hole` wherever the lowered text has a gap.
    pub(crate) fn mark_holes(&self, program: &mut Program) {
        if self.text.contains(&self.word) {
            program.body.iter_mut().for_each(|node| self.mark(node));
        }
    }

    fn mark(&self, node: &mut Node) {
        node.each_part_mut(&mut |part| self.mark(part));
        let range = node.range;
        match &mut node.kind {
            Kind::Text(text) | Kind::Name(text) if text.contains(&self.word) => node.kind = self.parts(text, range),
            Kind::Import(text) if text.contains(&self.word) => node.kind = self.parts(text, range),
            Kind::Field(object, name) if name.contains(&self.word) => {
                let key = range.of(self.parts(name, range));
                node.kind = Kind::index(std::mem::replace(&mut **object, range.unknown()), key);
            }
            _ => {}
        }
    }

    fn parts(&self, text: &str, range: Range) -> Kind {
        let mut pieces = text.split(&self.word);
        let mut parts = vec![range.text(pieces.next().unwrap_or_default())];
        for piece in pieces {
            match piece.split_once('_').and_then(|(index, rest)| Some((index.parse().ok()?, rest))) {
                Some((index, rest)) => parts.extend([range.of(Kind::Hole(index)), range.text(rest)]),
                None => parts.push(range.text([&self.word, piece].concat())),
            }
        }
        Kind::joined(parts)
    }
}
