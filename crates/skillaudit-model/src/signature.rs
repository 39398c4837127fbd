use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A publisher's signature on a skill. It says who shipped the bytes, and excuses no finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Signature {
    /// The bundle, relative to the skill.
    pub file: String,
    pub status: SignatureStatus,
    /// The subject of the signing certificate, such as `CN=Release,O=Example`. Only a claim unless `root` is set.
    pub signer: Option<String>,
    /// The subject of the user's trusted root that vouches for the signer.
    pub root: Option<String>,
    /// SHA-256 of the signing certificate, in hex.
    pub certificate_sha256: Option<String>,
    /// Why it is not `verified`.
    pub reason: Option<String>,
}

impl Signature {
    /// The signer, only if a trusted root vouches for it and every file is as it was signed.
    pub fn verified_signer(&self) -> Option<&str> {
        self.signer.as_deref().filter(|_| self.status == SignatureStatus::Verified)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SignatureStatus {
    /// A trusted root vouches for the signer, and every file is as it was signed.
    Verified,
    /// Every file is as it was signed, but no trusted root vouches for the signer.
    Untrusted,
    /// The signed files are intact, but others lie beside them.
    Partial,
    /// A signed file has changed or is missing.
    Altered,
    /// The bundle is malformed, or its signature is wrong.
    Invalid,
    /// It is of a kind that this build cannot check.
    #[default]
    Unchecked,
}

impl SignatureStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Untrusted => "untrusted",
            Self::Partial => "partial",
            Self::Altered => "altered",
            Self::Invalid => "invalid",
            Self::Unchecked => "unchecked",
        }
    }
}
