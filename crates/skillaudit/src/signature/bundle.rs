//! A Sigstore bundle that holds a DSSE envelope, which holds an in-toto statement, which lists the signed files.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use serde::{Deserialize, Deserializer};
use sha2::{Digest, Sha256};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const PREDICATE_TYPE: &str = "https://model_signing/signature/v1.0";

/// Why a signature says nothing.
pub(super) enum Fault {
    Invalid { line: u32, cause: String },
    Unsupported(String),
}

impl Fault {
    pub(super) fn invalid(cause: impl Into<String>) -> Self {
        Self::Invalid { line: 1, cause: cause.into() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Bundle {
    verification_material: Material,
    dsse_envelope: Envelope,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Material {
    x509_certificate_chain: Option<Chain>,
    /// A short-lived certificate, which means something only with a transparency log's entry.
    certificate: Option<Certificate>,
}

#[derive(Deserialize)]
struct Chain {
    certificates: Vec<Certificate>,
}

#[derive(Deserialize)]
struct Certificate {
    #[serde(rename = "rawBytes", deserialize_with = "from_base64")]
    der: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    #[serde(deserialize_with = "from_base64")]
    payload: Vec<u8>,
    payload_type: String,
    signatures: [Seal; 1],
}

#[derive(Deserialize)]
struct Seal {
    #[serde(deserialize_with = "from_base64")]
    sig: Vec<u8>,
}

#[derive(Deserialize)]
struct Statement {
    subject: [Subject; 1],
    predicate: Predicate,
}

#[derive(Deserialize)]
struct Subject {
    digest: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Predicate {
    serialization: Serialization,
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Serialization {
    method: String,
    hash_type: String,
    #[serde(default)]
    allow_symlinks: bool,
}

#[derive(Deserialize)]
struct Resource {
    name: String,
    digest: String,
}

/// What was signed.
pub(super) struct Manifest {
    /// Each file's SHA-256, by its path from the signature's folder.
    pub(super) files: BTreeMap<String, Vec<u8>>,
    pub(super) allows_links: bool,
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let text = String::deserialize(deserializer)?;
    STANDARD.decode(&text).or_else(|_| URL_SAFE.decode(&text)).map_err(|_| serde::de::Error::custom("expected base64"))
}

impl Bundle {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let bundle: Self = serde_json::from_str(&text).map_err(|error| Fault::Invalid {
            line: error.line() as u32,
            cause: format!("it is no Sigstore bundle: {error:.200}", error = error.to_string()),
        })?;
        if bundle.verification_material.certificate.is_some() {
            return Err(Fault::Unsupported("a keyless Sigstore signature needs that service's logs".to_owned()));
        }
        Ok(bundle)
    }

    /// The signer's certificate, then those that issued it. There are none when a bare key signed.
    pub(super) fn chain(&self) -> Vec<&[u8]> {
        let chain = self.verification_material.x509_certificate_chain.iter();
        chain.flat_map(|chain| &chain.certificates).map(|certificate| certificate.der.as_slice()).collect()
    }

    /// The bytes that were signed, in DSSE's encoding, and the signature over them.
    pub(super) fn signed(&self) -> (Vec<u8>, &[u8]) {
        let Envelope { payload, payload_type, signatures: [seal] } = &self.dsse_envelope;
        let head = format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len());
        ([head.as_bytes(), payload].concat(), &seal.sig)
    }

    pub(super) fn manifest(&self) -> Result<Manifest, Fault> {
        let Envelope { payload, payload_type, .. } = &self.dsse_envelope;
        let malformed = |error: serde_json::Error| {
            Fault::invalid(format!("its statement is malformed: {:.200}", error.to_string()))
        };
        if payload_type != PAYLOAD_TYPE {
            return Err(Fault::invalid("what it signs is no in-toto statement"));
        }
        let statement: serde_json::Value = serde_json::from_slice(payload).map_err(malformed)?;
        if statement["predicateType"] != PREDICATE_TYPE {
            return Err(Fault::Unsupported("its statement is not that of Model Signing 1.0".to_owned()));
        }
        let Statement { subject: [subject], predicate } = serde_json::from_value(statement).map_err(malformed)?;
        let Serialization { method, hash_type, allow_symlinks } = predicate.serialization;
        if method != "files" || hash_type != "sha256" {
            return Err(Fault::Unsupported("only SHA-256 over whole files is supported".to_owned()));
        }
        let (mut files, mut total) = (BTreeMap::new(), Sha256::new());
        for Resource { name, digest } in predicate.resources {
            let digest = hex::decode(digest).map_err(|_| Fault::invalid("a file's digest is not in hex"))?;
            total.update(&digest);
            if files.insert(name, digest).is_some() {
                return Err(Fault::invalid("it lists a file twice"));
            }
        }
        if subject.digest.get("sha256") != Some(&hex::encode(total.finalize())) {
            return Err(Fault::invalid("its files' digests do not add up to its own"));
        }
        Ok(Manifest { files, allows_links: allow_symlinks })
    }
}
