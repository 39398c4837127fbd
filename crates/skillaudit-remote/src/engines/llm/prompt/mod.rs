//! What the model is asked. What never changes comes first and a pass's focus last, so that providers can cache the most.

use super::answer::{self, kinds};
use crate::engines::rules::MODEL_RULES;

const FOCUSES: [&str; 3] = [
    "In this pass, study the prose: what it leads the agent to do, to hide, to remember, to fetch and to obey, and for whom.",
    "In this pass, study the code and commands: follow each secret, each outside input and each download to where it ends.",
    "In this pass, compare conduct with purpose: what the description leaves out, and which costly steps have no guard.",
];

/// How much the model is told, and how often it is asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Depth {
    /// One pass, with short instructions.
    Quick,
    /// One pass, with worked examples.
    #[default]
    Standard,
    /// Three passes with worked examples, each with its own focus.
    Thorough,
}

impl Depth {
    /// Each request for one part of a skill.
    pub(super) fn passes(self, part: &str) -> Vec<String> {
        match self {
            Self::Quick | Self::Standard => vec![part.to_owned()],
            Self::Thorough => FOCUSES.iter().map(|focus| format!("{part}\n{focus}")).collect(),
        }
    }
}

pub(super) struct Question<'a> {
    /// The same in every request.
    pub(super) system: &'a str,
    pub(super) user: &'a str,
    pub(super) reply_tokens: u32,
}

impl Question<'_> {
    /// The fixed text for a model that cannot be handed a schema apart.
    pub(super) fn preamble(&self) -> String {
        format!("{}\nThe answer's JSON Schema: {}\n", self.system, answer::schema())
    }

    pub(super) fn as_text(&self) -> String {
        format!("{}\n{}\n", self.preamble(), self.user)
    }
}

pub(super) fn instructions(with_examples: bool) -> String {
    let kinds = kinds().into_iter().zip(&MODEL_RULES).map(|(kind, rule)| format!("- {kind}: {}\n", rule.finds));
    let role = include_str!("role.txt").replace("{kinds}", &kinds.collect::<String>());
    if with_examples { role + include_str!("guide.txt") } else { role }
}

#[cfg(test)]
mod tests {
    use super::super::{BYTES_PER_TOKEN, LlmOptions};
    use super::*;

    #[test]
    fn the_short_instructions_leave_room_in_the_smallest_prompt() {
        assert!(instructions(false).len() + 2000 <= LlmOptions::MIN_CHUNK_TOKENS as usize * BYTES_PER_TOKEN);
    }

    #[test]
    fn the_worked_finding_is_a_valid_answer() {
        let guide = include_str!("guide.txt");
        let finding = &guide[guide.find("{\"evidence\"").unwrap()..guide.find("\n\n2.").unwrap()];
        let review = format!(r#"{{"findings": [{finding}], "notes": [], "overview": "", "verdict": "malicious"}}"#);
        assert!(answer::parse(&review).unwrap().findings[0].statement.starts_with("has the agent"));
    }
}
