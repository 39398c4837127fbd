//! The certificates and keys that the user trusts, and who signed a bundle.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail, ensure};
use rustls_pki_types::pem::{PemObject, SectionKind};
use rustls_pki_types::{
    CertificateDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, TrustAnchor, UnixTime,
};
use sha2::{Digest, Sha256};
use webpki::{EndEntityCert, ExtendedKeyUsageValidator, KeyPurposeIdIter, RawPublicKeyEntity};
use x509_cert::Certificate;
use x509_cert::der::oid::db::rfc5280::ID_KP_CODE_SIGNING;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::{ExtendedKeyUsage, KeyUsage};

use super::bundle::{Bundle, Fault};
use crate::files;

/// Model Signing takes the hash that goes with the curve.
static SCHEMES: [&dyn SignatureVerificationAlgorithm; 2] =
    [webpki::ring::ECDSA_P256_SHA256, webpki::ring::ECDSA_P384_SHA384];

#[derive(Default)]
pub(crate) struct Roots {
    certificates: Vec<Root>,
    keys: Vec<Vec<u8>>,
}

struct Root {
    der: Vec<u8>,
    subject: String,
    anchor: TrustAnchor<'static>,
}

/// Who a bundle says signed it.
pub(super) struct Signer {
    pub(super) name: String,
    pub(super) certificate_sha256: Option<String>,
    /// The trusted root that vouches for it, or why none does.
    pub(super) root: Result<String, String>,
    key: Vec<u8>,
}

impl Roots {
    /// Reads PEM files of certificates and public keys.
    pub(crate) fn read(files: &[PathBuf]) -> anyhow::Result<Self> {
        let mut roots = Self::default();
        files.iter().try_for_each(|file| roots.add_file(file))?;
        Ok(roots)
    }

    fn add_file(&mut self, file: &Path) -> anyhow::Result<()> {
        let text = files::read_text(file)?;
        let starts: Vec<usize> = text.match_indices("-----BEGIN ").map(|(at, _)| at).collect();
        ensure!(!starts.is_empty(), "{}, line 1: expected a certificate or a public key in PEM form", file.display());
        starts.into_iter().try_for_each(|at| {
            let line = text[..at].matches('\n').count() + 1;
            self.add(&text[at..]).map_err(|cause| anyhow!("{}, line {line}: {cause}", file.display()))
        })
    }

    fn add(&mut self, pem: &str) -> anyhow::Result<()> {
        match <(SectionKind, Vec<u8>)>::from_pem_slice(pem.as_bytes()) {
            Ok((SectionKind::Certificate, der)) => {
                let malformed = |cause: String| anyhow!("the certificate is malformed: {cause}");
                let parsed = Certificate::from_der(&der).map_err(|error| malformed(error.to_string()))?;
                let certificate = CertificateDer::from(der.as_slice());
                let anchor = webpki::anchor_from_trusted_cert(&certificate);
                let anchor = anchor.map_err(|error| malformed(error.to_string()))?.to_owned();
                self.certificates.push(Root { subject: parsed.tbs_certificate().subject().to_string(), anchor, der });
            }
            Ok((SectionKind::PublicKey, der)) => {
                ensure!(is_supported(&der), "expected an ECDSA key on the curve P-256 or P-384");
                self.keys.push(der);
            }
            Ok(_) => bail!("expected a certificate or a public key; a private key does not belong here"),
            Err(_) => bail!("the PEM section is cut short, is not base64, or is of an unknown kind"),
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.certificates.is_empty() && self.keys.is_empty()
    }

    pub(crate) fn identity(&self) -> String {
        self.certificates.iter().map(|root| &root.der).chain(&self.keys).map(|der| sha256(der)).collect()
    }

    /// `None` when a bare key signed it, and none of the user's did.
    pub(super) fn signer(&self, bundle: &Bundle) -> Result<Option<Signer>, Fault> {
        let chain = bundle.chain();
        let Some((&leaf, issuers)) = chain.split_first() else {
            let named = |key: &Vec<u8>| {
                let name = format!("key sha256:{}", sha256(key));
                Signer { root: Ok(name.clone()), name, certificate_sha256: None, key: key.clone() }
            };
            return Ok(self.keys.iter().map(named).find(|signer| signer.confirm(bundle).is_ok()));
        };
        let malformed = |error| Fault::invalid(format!("the signer's certificate is malformed: {error}"));
        let certificate = Certificate::from_der(leaf).map_err(malformed)?;
        Ok(Some(Signer {
            name: certificate.tbs_certificate().subject().to_string(),
            certificate_sha256: Some(sha256(leaf)),
            root: self.root_of(&certificate, leaf, issuers),
            key: certificate.tbs_certificate().subject_public_key_info().to_der().map_err(malformed)?,
        }))
    }

    fn root_of(&self, certificate: &Certificate, leaf: &[u8], issuers: &[&[u8]]) -> Result<String, String> {
        let fields = certificate.tbs_certificate();
        let signs = matches!(fields.get_extension::<KeyUsage>(), Ok(Some((_, usage))) if usage.digital_signature());
        let purposes = fields.get_extension::<ExtendedKeyUsage>();
        let signs_code = matches!(purposes, Ok(Some((_, usage))) if usage.0.contains(&ID_KP_CODE_SIGNING));
        if self.certificates.is_empty() {
            return Err("no root certificate is trusted".to_owned());
        } else if !signs && !signs_code {
            return Err("the signer's certificate is not one for signing".to_owned());
        } else if let Some(root) = self.certificates.iter().find(|root| root.der == leaf) {
            return Ok(root.subject.clone());
        }
        // A bundle has no time stamp, so the chain is judged as of the day that the signer's certificate began.
        let time = UnixTime::since_unix_epoch(fields.validity().not_before.to_unix_duration());
        let anchors: Vec<_> = self.certificates.iter().map(|root| root.anchor.clone()).collect();
        let issuers: Vec<_> = issuers.iter().map(|&der| CertificateDer::from(der)).collect();
        let leaf = CertificateDer::from(leaf);
        let refused = |error| match error {
            webpki::Error::UnknownIssuer => "no trusted root issued the signer's certificate".to_owned(),
            other => format!("the signer's certificate does not lead to a trusted root ({other})"),
        };
        let leaf = EndEntityCert::try_from(&leaf).map_err(refused)?;
        let path = leaf.verify_for_usage(webpki::ALL_VERIFICATION_ALGS, &anchors, &issuers, time, AnyUse, None, None);
        let anchor = path.map_err(refused)?.anchor();
        let root = self.certificates.iter().find(|root| root.anchor == *anchor);
        root.map(|root| root.subject.clone()).ok_or_else(|| refused(webpki::Error::UnknownIssuer))
    }
}

impl Signer {
    /// Checks that this signer's key made the bundle's signature.
    pub(super) fn confirm(&self, bundle: &Bundle) -> Result<(), Fault> {
        let (message, signature) = bundle.signed();
        if !is_supported(&self.key) {
            Err(Fault::Unsupported("only ECDSA keys on the curves P-256 and P-384 are supported".to_owned()))
        } else if attempts(&self.key, &message, signature).contains(&Ok(())) {
            Ok(())
        } else {
            Err(Fault::invalid("the signer's key did not make this signature"))
        }
    }
}

fn attempts(key: &[u8], message: &[u8], signature: &[u8]) -> [Result<(), webpki::Error>; 2] {
    let key = SubjectPublicKeyInfoDer::from(key);
    SCHEMES.map(|scheme| RawPublicKeyEntity::try_from(&key)?.verify_signature(scheme, message, signature))
}

/// A key fits a scheme if the only fault found with an empty signature is that it is wrong.
fn is_supported(key: &[u8]) -> bool {
    attempts(key, &[], &[]).contains(&Err(webpki::Error::InvalidSignatureForPublicKey))
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The signer's own usage is checked apart, and Model Signing asks nothing of its issuers'.
struct AnyUse;

impl ExtendedKeyUsageValidator for AnyUse {
    fn validate(&self, mut purposes: KeyPurposeIdIter<'_, '_>) -> Result<(), webpki::Error> {
        purposes.try_for_each(|purpose| purpose.map(drop))
    }
}
