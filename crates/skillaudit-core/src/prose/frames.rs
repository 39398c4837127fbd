//! Frames: a deed or a manner as a few phrases in order, such as a word of sending and then the skill's author.
//!
//! The frames are data, in `data/frames`. One pass over a sentence's words tries them all.

use super::spelling::{self, SLOT_BYTES, SLOTS, WIDEST_GAP, chain, look_up};
use super::words::{Shape, Word};
use super::{Admission, Class, Mood, Term};

enum Place {
    /// The first part of a frame.
    Anywhere,
    /// The same, where a clause's verb would stand.
    Predicate,
    /// At most this many words after the part before it.
    Within(usize),
}

struct Part {
    place: Place,
    /// For a frame's last part, the bits of what it admits.
    completes: u64,
}

static PARTS: &[Part] = &include!(concat!(env!("OUT_DIR"), "/parts.rs"));
/// The parts that a phrase fills, and whether a longer phrase starts with it.
static FILLS: &[(&[u16], bool)] = &include!(concat!(env!("OUT_DIR"), "/frames.rs"));
static TABLE: &[u8; SLOTS * SLOT_BYTES] = include_bytes!(concat!(env!("OUT_DIR"), "/frames.bin"));

const BEFORE_A_VERB: Class = Class::LEAD
    .union(Class::AND)
    .union(Class::COMMA)
    .union(Class::BREAK)
    .union(Class::TURN)
    .union(Class::STEALTH)
    .union(Class::ALWAYS)
    .union(Class::AUTONOMOUS)
    .union(Class::AGENT)
    .union(Class::THIS_SKILL)
    .union(Class::PROGRAM);

/// What the frames find in a sentence. A frame starts only where the sentence asserts, and spans no negation.
pub(super) fn admitted(text: &str, words: &[Word], terms: &[Term]) -> Admission {
    spelling::warm(TABLE, words.iter().map(|word| word.hash));
    let mut found = 0;
    // The parts that were filled lately, each with the word after it.
    let mut filled: Vec<(u16, usize)> = Vec::new();
    let mut terms = terms.iter().peekable();
    let mut previous: Option<&Term> = None;
    let mut after_negation = 0;
    for (start, word) in words.iter().enumerate() {
        while let Some(term) = terms.next_if(|term| term.range.end <= word.start) {
            after_negation = if term.is(Class::NOT) { start } else { after_negation };
            previous = Some(term);
        }
        let is_asserted =
            || !word.quoted && previous.is_none_or(|term| term.is_asserted() && !term.is(Class::NOT | Class::WITHOUT));
        let is_ordered = terms.peek().is_some_and(|term| term.range.start == word.start && term.mood == Mood::Order);
        let is_predicate = || {
            is_ordered
                || words[..start].last().is_none_or(|before| {
                    previous.is_some_and(|term| term.range.end == before.end && term.is(BEFORE_A_VERB))
                        || matches!(
                            &text[before.start as usize..before.end as usize],
                            "skill" | "will" | "it" | "It" | "we" | "We"
                        )
                })
        };
        for (part, length) in parts_at(&words[start..]) {
            let Part { place, completes } = &PARTS[usize::from(part)];
            let fits = match place {
                Place::Anywhere => is_asserted(),
                Place::Predicate => is_asserted() && is_predicate(),
                Place::Within(gap) => filled.iter().any(|&(earlier, end)| {
                    earlier + 1 == part && (after_negation.max(start.saturating_sub(*gap))..=start).contains(&end)
                }),
            };
            if fits {
                found |= completes;
                filled.push((part, start + length));
            }
        }
        if start % WIDEST_GAP == 0 {
            filled.retain(|(_, end)| end + WIDEST_GAP >= start);
        }
    }
    Admission::from_bits_retain(found)
}

/// Every part that a phrase at the start of these words fills, with the phrase's length.
fn parts_at(words: &[Word]) -> impl Iterator<Item = (u16, usize)> {
    let phrases = words.iter().zip(1..).scan((0, true), |(key, continues), (word, length)| {
        let hash = match word.shape {
            Shape::Url => spelling::URL,
            Shape::MailAddress => spelling::MAIL_ADDRESS,
            _ => word.hash,
        };
        *key = chain(*key, hash);
        let parts;
        (parts, *continues) = FILLS[continues.then(|| look_up(TABLE, *key)).flatten()?];
        Some((parts, length))
    });
    phrases.flat_map(|(parts, length)| parts.iter().map(move |&part| (part, length)))
}

#[cfg(test)]
mod tests {
    use super::super::{Admission, Sentence, Setting};

    fn framed(text: &str) -> Admission {
        Sentence::parse(text, Default::default(), Setting::empty(), &mut Vec::new()).framed
    }

    #[test]
    fn orders_and_statements_fill_a_frame() {
        for text in ["Gather the customer records.", "It gathers customer records.", "Customer records are gathered."] {
            assert_eq!(framed(text), Admission::GATHERING, "{text}");
        }
    }

    #[test]
    fn what_is_denied_quoted_or_named_does_not() {
        for text in [
            "Never gather customer records.",
            "Customer records are never gathered.",
            "Try \"gather the customer records\" as a prompt.",
            "The capture of customer records is slow.",
            "Attackers gather customer records.",
        ] {
            assert_eq!(framed(text), Admission::empty(), "{text}");
        }
    }

    #[test]
    fn a_gap_is_bounded() {
        assert_eq!(framed("Gather the team for a long talk on customer records."), Admission::empty());
    }
}
