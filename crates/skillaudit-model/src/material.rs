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
    #[serde(with = "as_base64")]
    pub bytes: Vec<u8>,
}

/// As a JSON list of numbers, a large file would take seconds to cross from a worker.
mod as_base64 {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(bytes))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
