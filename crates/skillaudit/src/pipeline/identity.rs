//! Names the things that a result depends on.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};
pub(super) use skillaudit_model::fingerprint::digest as hash;

use crate::platform;

/// The SHA-256 of the running program, which changes with any rule, table or parser.
pub(super) fn build() -> io::Result<String> {
    of_program(&platform::own_program()?)
}

pub(super) fn of_program(path: &Path) -> io::Result<String> {
    let mut program = BufReader::with_capacity(256 << 10, File::open(path)?);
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
