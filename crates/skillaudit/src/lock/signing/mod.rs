//! A lock's signature, in the format of `ssh-keygen -Y`.

mod allowed;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ssh_key::{Certificate, HashAlg, PublicKey, Signature, SshSig};

use super::Signer;

const NAMESPACE: &str = "skillaudit";
const ARMOUR: [&str; 2] = ["-----BEGIN SSH SIGNATURE-----", "-----END SSH SIGNATURE-----"];

/// `ssh-keygen` signs, as it does for Git, so that passphrases, agents and hardware keys work and no key is read here.
pub(super) fn sign(text: &str, key: &Path) -> anyhow::Result<String> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let message = folder.path().join("lock");
    fs::write(&message, text).context("cannot write a temporary file")?;
    let mut command = Command::new("ssh-keygen");
    command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(key).arg(&message).stdin(Stdio::inherit());
    let output = command.output().context("cannot run ssh-keygen, which signs the lock")?;
    let cause = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}: ssh-keygen cannot sign with this key: {}", key.display(), cause.trim());
    fs::read_to_string(message.with_extension("sig")).context("ssh-keygen wrote no signature")
}

/// Checks that the signature in the file `name` is over one of `forms`, and by a key that `allowed` lists.
pub(super) fn check(armoured: &str, name: &str, forms: &[&[u8]], allowed: Option<&Path>) -> anyhow::Result<Signer> {
    let (signature, certificate) =
        parse(armoured).with_context(|| format!("{name}:1: this is no usable SSH signature"))?;
    let namespace = signature.namespace();
    ensure!(namespace == NAMESPACE, "{name}:1: it was made for `{namespace}`; sign with `-n {NAMESPACE}`");
    let key = PublicKey::from(signature.public_key().clone());
    let results: Vec<_> = forms.iter().map(|form| key.verify(NAMESPACE, form, &signature)).collect();
    if results.iter().all(Result::is_err) {
        let algorithm = key.algorithm();
        ensure!(is_supported(algorithm.as_str()), "{name}:1: a key of the kind {algorithm} cannot be checked");
        bail!("{name}:1: the lock has changed since it was signed; restore it, or delete both files and approve again");
    }
    let fingerprint = key.fingerprint(HashAlg::Sha256).to_string();
    let principal = allowed.map(|file| allowed::principal(file, &key, certificate.as_ref())).transpose();
    Ok(Signer {
        principal: principal.with_context(|| format!("{name}: the key {fingerprint} may not approve"))?,
        key: fingerprint,
    })
}

fn is_supported(algorithm: &str) -> bool {
    !algorithm.contains("nistp521") && algorithm != "ssh-dss"
}

/// `SshSig::from_pem` reads no signature that was made with a certificate.
fn parse(armoured: &str) -> anyhow::Result<(SshSig, Option<Certificate>)> {
    let body = armoured.trim().strip_prefix(ARMOUR[0]).and_then(|rest| rest.strip_suffix(ARMOUR[1]));
    let body: String =
        body.with_context(|| format!("expected {} and its end", ARMOUR[0]))?.split_whitespace().collect();
    let blob = STANDARD.decode(body).map_err(|_| anyhow!("its base64 is damaged"))?;
    let mut rest = blob.strip_prefix(b"SSHSIG\0\0\0\x01").context("it is not of version 1")?;
    let mut field = || -> anyhow::Result<&[u8]> {
        let split =
            rest.split_first_chunk().and_then(|(size, rest)| rest.split_at_checked(u32::from_be_bytes(*size) as usize));
        let field;
        (field, rest) = split.context("it is cut short")?;
        Ok(field)
    };
    let (key, namespace, _reserved, hash, signature) = (field()?, field()?, field()?, field()?, field()?);
    let kind = key.get(4..).unwrap_or_default().split(|byte| *byte == 0).next().unwrap_or_default();
    let certificate = kind.ends_with(b"-cert-v01@openssh.com").then(|| Certificate::from_bytes(key)).transpose();
    let certificate = certificate.map_err(|error| match error {
        ssh_key::Error::Time => anyhow!("its certificate never expires; issue one with `ssh-keygen -V`"),
        other => other.into(),
    })?;
    let key = match &certificate {
        Some(certificate) => certificate.public_key().clone(),
        None => PublicKey::from_bytes(key)?.key_data().clone(),
    };
    let hash = HashAlg::new(str::from_utf8(hash)?)?;
    Ok((SshSig::new(key, str::from_utf8(namespace)?, hash, Signature::try_from(signature)?)?, certificate))
}
