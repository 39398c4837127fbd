//! The form that the model's answer must take. Fields with a default may be left out by a command of the user's.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::engines::Failure;
use crate::engines::evidence::tidy;
use crate::engines::rules::MODEL_RULES;

#[derive(Debug, Deserialize)]
pub(super) struct Review {
    pub(super) findings: Vec<Claim>,
    pub(super) notes: Vec<Note>,
    pub(super) overview: String,
    /// What to do before installing.
    #[serde(default)]
    pub(super) precautions: String,
    pub(super) verdict: String,
}

/// A finding as the model gave it, not yet checked against the skill.
#[derive(Debug, Deserialize)]
pub(super) struct Claim {
    pub(super) evidence: Quotation,
    pub(super) explanation: String,
    pub(super) impact: String,
    pub(super) kind: String,
    pub(super) remedy: String,
    /// The attack path.
    pub(super) route: String,
    /// What the skill does, as a clause that follows "It".
    #[serde(default)]
    pub(super) statement: String,
    pub(super) weight: Weight,
}

#[derive(Debug, Deserialize)]
pub(super) struct Quotation {
    pub(super) file: String,
    pub(super) line: i64,
    pub(super) quote: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Weight {
    pub(super) confidence: String,
    pub(super) severity: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Note {
    pub(super) finding: i64,
    #[serde(default)]
    pub(super) impact: String,
    pub(super) note: String,
    #[serde(default)]
    pub(super) route: String,
    #[serde(default)]
    stance: String,
}

impl Note {
    pub(super) fn disputes(&self) -> bool {
        choice(&self.stance, &STANCES) == Some(1)
    }
}

const STANCES: [&str; 2] = ["agree", "dispute"];
pub(super) const VERDICTS: [&str; 3] = ["benign", "suspicious", "malicious"];
pub(super) const SEVERITIES: [&str; 4] = ["low", "medium", "high", "critical"];
pub(super) const CONFIDENCES: [&str; 3] = ["low", "medium", "high"];

pub(super) fn kinds() -> Vec<&'static str> {
    MODEL_RULES.iter().map(|rule| rule.id.trim_start_matches("model-")).collect()
}

/// The place of `word` among `choices`. Some models change the case of an enum's values.
pub(super) fn choice(word: &str, choices: &[&str]) -> Option<usize> {
    choices.iter().position(|choice| choice.eq_ignore_ascii_case(word.trim()))
}

/// Has no bounds on lengths or numbers and no optional fields, which strict modes refuse.
pub(super) fn schema() -> Value {
    let object = |properties: Value| {
        let required: Vec<&String> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
        json!({"additionalProperties": false, "properties": properties, "required": required, "type": "object"})
    };
    let one_of = |choices: &[&str]| json!({"enum": choices, "type": "string"});
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    // Fields are sent, and so written, in alphabetical order: these names put the evidence before the judgement.
    let claim = object(json!({
        "evidence": object(json!({"file": text, "line": number, "quote": text})),
        "explanation": text, "impact": text, "kind": one_of(&kinds()), "remedy": text, "route": text, "statement": text,
        "weight": object(json!({"confidence": one_of(&CONFIDENCES), "severity": one_of(&SEVERITIES)})),
    }));
    let note =
        object(json!({"finding": number, "impact": text, "note": text, "route": text, "stance": one_of(&STANCES)}));
    object(json!({
        "findings": {"items": claim, "type": "array"},
        "notes": {"items": note, "type": "array"},
        "overview": text,
        "precautions": text,
        "verdict": one_of(&VERDICTS),
    }))
}

/// Reads an answer. Leading thoughts and a code fence are allowed; an object amid prose is not,
/// since it may be one that the model quotes from the skill.
pub(super) fn parse(answer: &str) -> Result<Review, Failure> {
    let malformed = |cause: &str| Failure::new(format!("the model's answer is malformed: {}", tidy(cause, 200)));
    let mut text = answer.trim_start_matches('\u{feff}').trim();
    if text.starts_with("<think>") {
        text = text.rsplit_once("</think>").map_or(text, |(_, rest)| rest.trim());
    }
    if let Some(fenced) = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) {
        text = fenced.trim_start_matches(char::is_alphabetic).trim();
    }
    if !text.starts_with('{') {
        return Err(malformed(if text.is_empty() { "it is empty" } else { "it is not a JSON object" }));
    }
    let review: Review = serde_json::from_str(text).map_err(|error| malformed(&error.to_string()))?;
    let known = |word: &str, choices: &[&str]| {
        choice(word, choices)
            .map(drop)
            .ok_or_else(|| malformed(&format!("`{word}` is not one of {}", choices.join(", "))))
    };
    known(&review.verdict, &VERDICTS)?;
    for claim in &review.findings {
        known(&claim.kind, &kinds())?;
        known(&claim.weight.severity, &SEVERITIES)?;
        known(&claim.weight.confidence, &CONFIDENCES)?;
    }
    Ok(review)
}
