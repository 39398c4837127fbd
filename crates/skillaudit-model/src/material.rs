use serde::{Deserialize, Serialize};

/// A file or a decoded layer of a skill, for outside engines to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Material {
    pub file: String,
    /// For a decoded layer, the shipped line that hides it and how it was encoded.
    pub layer: Option<(u32, String)>,
    /// The readable text with secrets masked, line for line. Empty for pictures and the like.
    pub text: String,
    /// The bytes as shipped or decoded, unmasked. They must not leave the machine.
    pub bytes: Vec<u8>,
}
