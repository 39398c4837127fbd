//! How much of a skill is read.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::entry::Body;

const MIB: u64 = 1 << 20;
/// The start of a file that is too big is still read, so that padding cannot hide its first steps.
const HEAD_BYTES: u64 = MIB;
/// Spans count bytes in 32 bits, and decoding can triple a file's length.
const ADDRESSABLE_BYTES: u64 = 1 << 30;

/// The most that is read of one skill. What lies past a limit is reported as unread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limits {
    /// The size of one file, unpacked.
    pub file_bytes: u64,
    /// The size of all files, with the members of containers.
    pub total_bytes: u64,
    /// The number of files and folders, with the members of containers.
    pub files: usize,
    /// The depth of containers inside containers.
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_bytes: 64 * MIB, total_bytes: 128 * MIB, files: 50_000, nesting: 8 }
    }
}

/// What is left of the limits while one skill is read.
#[derive(Debug)]
pub(super) struct Budget {
    pub(super) limits: Limits,
    bytes: u64,
    files: usize,
}

impl Budget {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { limits: limits.clone(), bytes: limits.total_bytes, files: limits.files }
    }

    /// Counts one more file, or says which limit forbids it.
    pub(super) fn count_file(&mut self) -> Result<(), String> {
        let past = || format!("it and later files are past the limit of {} files", self.limits.files);
        self.files = self.files.checked_sub(1).ok_or_else(past)?;
        Ok(())
    }

    /// The most that one more file may hold.
    pub(super) fn room(&self) -> usize {
        self.limits.file_bytes.min(ADDRESSABLE_BYTES).min(self.bytes) as usize
    }

    /// Counts bytes that are worked through again, and says whether they fit.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.bytes.checked_sub(bytes as u64).map(|left| self.bytes = left).is_some()
    }

    /// Reads a file as far as the limits allow. Its stated size is a hint and may lie.
    pub(super) fn read(&mut self, reader: &mut dyn Read, stated_size: u64) -> Body {
        let file_limit = self.limits.file_bytes.min(ADDRESSABLE_BYTES);
        let room = self.room() as u64;
        let wanted = if stated_size > room { room.min(HEAD_BYTES) } else { room };
        let mut bytes = Vec::with_capacity(stated_size.min(wanted).min(16 * MIB) as usize + 1);
        let result = reader.take(wanted + 1).read_to_end(&mut bytes);
        let size = stated_size.max(bytes.len() as u64);
        let is_cut = bytes.len() as u64 > wanted;
        self.bytes = self.bytes.saturating_sub(bytes.len() as u64);
        let reason = match result {
            Err(error) => super::source::cause(&error),
            Ok(_) if !is_cut => {
                if bytes.capacity() > bytes.len() + 1 {
                    bytes.shrink_to_fit();
                }
                return Body::File(bytes);
            }
            Ok(_) if size > file_limit => format!("it is past the limit of {} for one file", amount(file_limit)),
            Ok(_) => format!("it is past the limit of {} for one skill", amount(self.limits.total_bytes)),
        };
        if is_cut {
            bytes.truncate(wanted.min(HEAD_BYTES) as usize);
            bytes.shrink_to_fit();
        }
        Body::Partial { head: bytes, size, reason }
    }
}

/// A size as people say it.
pub(super) fn amount(bytes: u64) -> String {
    match bytes {
        1.. if bytes.is_multiple_of(MIB) => format!("{} MiB", bytes / MIB),
        1.. if bytes.is_multiple_of(1024) => format!("{} KiB", bytes / 1024),
        _ => format!("{bytes} bytes"),
    }
}
