//! A publisher's signature in words.

use skillaudit_model::Signature;

use crate::text::clip;

/// One sentence. It names a signer only if a trusted root vouches for it, since anyone can claim any name.
pub fn signature_line(signature: &Signature) -> String {
    let signer = signature.signer.as_ref().filter(|_| signature.root.is_some()).map(|signer| clip(signer, 200));
    let (status, reason) = (signature.status.as_str(), clip(signature.reason.as_deref().unwrap_or_default(), 200));
    match signer {
        Some(signer) if signature.verified_signer().is_some() => format!("Signed by {signer}"),
        Some(signer) => format!("Signature in the name of {signer} is {status}: {reason}"),
        None => format!("Signature is {status}: {reason}"),
    }
}
