//! Sets each signature in a skill against the files beside it.

use sha2::{Digest, Sha256};
use skillaudit_core::host::{self, ShippedFile};
use skillaudit_core::{Limits, Source};
use skillaudit_model::{
    Audit, Confidence, Finding, Gap, Grade, RuleInfo, Severity, Signature, SignatureStatus, fingerprint,
};

use super::bundle::{Bundle, Fault, Manifest};
use super::rules::{MISMATCH, UNSIGNED_FILE};
use super::{FILE_NAME, Roots};

const MOST_FINDINGS: usize = 20;
/// Model Signing leaves these out unless told otherwise, and no agent reads them.
const GITS_OWN: [&str; 2] = [".gitignore", ".gitattributes"];

/// One signature, and what it has shown so far.
struct Check<'a> {
    /// The folder that it covers, with its final `/`.
    folder: &'a str,
    signature: Signature,
    findings: Vec<Finding>,
}

impl Roots {
    /// Records the skill's signature, and adds what it or those of the skills within it show.
    pub(crate) fn check(&self, source: &Source, limits: &Limits, audit: &mut Audit) {
        if !audit.coverage.files.iter().any(|file| folder_signed_by(&file.path).is_some()) {
            return;
        }
        let Some(mut shipped) = host::shipped(source, limits).ok().filter(|shipped| shipped.digest == audit.digest)
        else {
            return leave_unread(audit, FILE_NAME, "the skill changed while its signature was checked".to_owned());
        };
        shipped.files.sort_by(|a, b| a.path.cmp(&b.path));
        for file in &shipped.files {
            let Some(folder) = folder_signed_by(&file.path) else { continue };
            let mut check = Check { folder, signature: Signature::default(), findings: Vec::new() };
            check.signature.file.clone_from(&file.path);
            let (status, reason) = match check.run(self, file, &shipped.files) {
                Ok(verdict) => verdict,
                Err(Fault::Unsupported(cause)) => (SignatureStatus::Unchecked, Some(cause)),
                Err(Fault::Invalid { line, cause }) => {
                    check.report(&MISMATCH, &file.path, line, "", format!("Its signature is invalid: {cause}."));
                    if !self.is_empty() {
                        leave_unread(audit, &file.path, format!("line {}: {cause}", line.max(1)));
                    }
                    (SignatureStatus::Invalid, Some(cause))
                }
            };
            (check.signature.status, check.signature.reason) = (status, reason);
            audit.findings.extend(check.findings.into_iter().take(MOST_FINDINGS));
            if folder.is_empty() {
                audit.signature = Some(check.signature);
            }
        }
        audit.findings.sort_by_key(|finding| std::cmp::Reverse((finding.outcome(), finding.severity)));
    }
}

fn folder_signed_by(path: &str) -> Option<&str> {
    path.strip_suffix(FILE_NAME).filter(|folder| folder.is_empty() || folder.ends_with('/'))
}

fn starting_with<'a>(start: &'a str, sorted: &'a [ShippedFile]) -> impl Iterator<Item = &'a ShippedFile> {
    let first = sorted.partition_point(|file| file.path.as_str() < start);
    sorted[first..].iter().take_while(move |file| file.path.starts_with(start))
}

fn leave_unread(audit: &mut Audit, file: &str, reason: String) {
    audit.coverage.gaps.push(Gap { file: file.to_owned(), reason, unread: true });
    audit.coverage.complete = false;
}

type Verdict = (SignatureStatus, Option<String>);

impl Check<'_> {
    fn run(&mut self, roots: &Roots, file: &ShippedFile, files: &[ShippedFile]) -> Result<Verdict, Fault> {
        let bundle = Bundle::parse(file.bytes.as_deref().ok_or_else(|| Fault::invalid("it cannot be read"))?)?;
        let manifest = bundle.manifest()?;
        let mut distrust = Some("no trusted key made it".to_owned());
        if let Some(signer) = roots.signer(&bundle)? {
            let confirmed = signer.confirm(&bundle);
            (self.signature.signer, self.signature.certificate_sha256) = (Some(signer.name), signer.certificate_sha256);
            (self.signature.root, distrust) = (signer.root.clone().ok(), signer.root.err());
            confirmed?;
        }
        let (altered, unsigned) = (self.altered(&manifest, files), self.unsigned(&manifest, files));
        Ok(match (altered, unsigned, distrust) {
            (0, 0, None) => (SignatureStatus::Verified, None),
            (0, 0, distrust) => (SignatureStatus::Untrusted, distrust),
            (0, _, _) => (SignatureStatus::Partial, Some(format!("it does not cover {unsigned} of the files"))),
            _ => (SignatureStatus::Altered, Some(format!("{altered} of the signed files changed or went"))),
        })
    }

    /// Reports the signed files that differ or are missing, and counts them.
    fn altered(&mut self, manifest: &Manifest, files: &[ShippedFile]) -> usize {
        let before = self.findings.len();
        for (name, signed) in &manifest.files {
            let path = format!("{}{name}", self.folder);
            // An archive can hold a path twice.
            let namesakes: Vec<_> = starting_with(&path, files).take_while(|file| file.path == path).collect();
            if namesakes.is_empty() {
                let bundle = self.signature.file.clone();
                self.report(&MISMATCH, &bundle, 1, name, format!("The signed file `{name:.200}` is missing."));
            }
            for file in namesakes {
                let actual = file.bytes.as_ref().map(|bytes| Sha256::digest(bytes).to_vec());
                let message = match &actual {
                    _ if file.is_link && !manifest.allows_links => "It was signed as a file, and is now a link.",
                    None => "It cannot be read whole, so it cannot be matched with its signature.",
                    Some(actual) if actual != signed => "It has changed since it was signed.",
                    Some(_) => continue,
                };
                self.report(&MISMATCH, &path, 1, &hex::encode(actual.unwrap_or_default()), message.to_owned());
            }
        }
        self.findings.len() - before
    }

    /// Reports the files that the signature does not list, and counts them.
    fn unsigned(&mut self, manifest: &Manifest, files: &[ShippedFile]) -> usize {
        let before = self.findings.len();
        for file in starting_with(self.folder, files) {
            let name = &file.path[self.folder.len()..];
            if name != FILE_NAME && !GITS_OWN.contains(&name) && !manifest.files.contains_key(name) {
                let content = file.bytes.as_ref().map(|bytes| hex::encode(Sha256::digest(bytes))).unwrap_or_default();
                self.report(&UNSIGNED_FILE, &file.path, 1, &content, "The signature does not cover it.".to_owned());
            }
        }
        self.findings.len() - before
    }

    fn report(&mut self, rule: &RuleInfo, file: &str, line: u32, subject: &str, message: String) {
        let mut finding = Finding::of_rule(rule, file);
        finding.point_at(line, line);
        (finding.confidence, finding.grade, finding.message) = (Confidence::High, Some(Grade::Proven), message);
        finding.fingerprint = fingerprint::of(&[rule.id, file, subject]);
        // Whoever changed the files could as well have signed them anew, so only a trusted signer's word weighs.
        if self.signature.root.is_none() {
            finding.severity = Severity::Low;
        }
        self.findings.push(finding);
    }
}
