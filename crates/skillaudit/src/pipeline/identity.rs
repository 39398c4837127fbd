//! Names the things that a result depends on.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use sha2::{Digest, Sha256};

use crate::platform;

/// The SHA-256 of the parts, in hex. No two lists of parts share their input.
pub(super) fn hash(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// The SHA-256 of the running program, which changes with any rule, table or parser.
pub(super) fn build() -> io::Result<String> {
    let mut program = BufReader::with_capacity(256 << 10, File::open(platform::own_program()?)?);
    let mut hasher = Sha256::new();
    loop {
        let block = program.fill_buf()?;
        if block.is_empty() {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(block);
        let length = block.len();
        program.consume(length);
    }
}
