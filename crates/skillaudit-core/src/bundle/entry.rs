//! What a folder or an archive holds, before anything is interpreted.

use std::fmt::Write;

use sha2::{Digest, Sha256};

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// Relative, with `/`. Not always UTF-8.
    pub(super) name: Vec<u8>,
    pub(super) body: Body,
    pub(super) trick: Option<PathTrick>,
}

#[derive(Clone, Debug)]
pub(super) enum Body {
    File(Vec<u8>),
    /// A file of which at most the start could be read.
    Partial {
        head: Vec<u8>,
        size: u64,
        reason: String,
    },
    Link(Vec<u8>),
    /// A pipe, socket or device.
    Special(&'static str),
    Encrypted,
}

/// A way in which an archive's member is not what a listing suggests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathTrick {
    /// Its path is absolute or climbs out with `..`.
    Escapes,
    /// Another member has the same path and other content.
    Duplicate,
    /// It is missing from the zip's directory, so only some tools unpack it.
    Unlisted,
}

impl Entry {
    pub(super) fn new(name: impl Into<Vec<u8>>, body: Body) -> Self {
        Self { name: name.into(), body, trick: None }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::File(bytes) | Body::Partial { head: bytes, .. } => bytes,
            _ => &[],
        }
    }
}

impl Body {
    pub(super) fn unread(reason: impl Into<String>) -> Self {
        Self::Partial { head: Vec::new(), size: 0, reason: reason.into() }
    }
}

/// Looks a name up in entries that are sorted by name.
pub(super) fn find<'a>(entries: &'a [Entry], name: &str) -> Option<&'a Entry> {
    entries.binary_search_by(|entry| entry.name.as_slice().cmp(name.as_bytes())).ok().map(|found| &entries[found])
}

/// A name as text, with bytes that are not UTF-8 spelled `\xNN`.
pub(super) fn shown(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// The digest of entries that are sorted by name, or `None` if any byte of them is missing.
pub(super) fn digest(entries: &[Entry]) -> Option<String> {
    let mut hasher = Sha256::new();
    for entry in entries {
        let (kind, content): (&[u8], _) = match &entry.body {
            Body::File(bytes) if entry.trick == Some(PathTrick::Unlisted) => (b"unlisted", bytes),
            Body::File(bytes) => (b"file", bytes),
            Body::Link(target) => (b"link", target),
            Body::Partial { .. } | Body::Special(_) | Body::Encrypted => return None,
        };
        for field in [&entry.name, kind, content] {
            hasher.update((field.len() as u64).to_be_bytes());
            hasher.update(field);
        }
    }
    Some(format!("sha256-v1:{}", hex::encode(hasher.finalize())))
}
