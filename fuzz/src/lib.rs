//! What the fuzz targets share. An input is a file's name, a line feed and the file's bytes.

use std::fs;
use std::path::Path;

use skillaudit_core::{Options, testing};

/// Writes the example files that a target wants into its corpus, before the fuzzer loads it.
pub fn seed(target: &str, is_wanted: fn(&[u8], &str) -> bool) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).expect("the corpus folder can be made");
    for (number, (name, bytes)) in testing::example_files().into_iter().enumerate() {
        if is_wanted(&bytes, &name) && bytes.len() < 16 * 1024 {
            let input = [name.as_bytes(), b"\n", &bytes].concat();
            fs::write(corpus.join(format!("seed-{number}")), input).expect("a seed can be written");
        }
    }
}

pub fn file(input: &[u8]) -> Option<(String, Vec<u8>)> {
    let (name, bytes) = input.split_at(input.iter().take(64).position(|&byte| byte == b'\n')?);
    Some((String::from_utf8(name.to_vec()).ok()?, bytes[1..].to_vec()))
}

pub fn is_serialised(bytes: &[u8], name: &str) -> bool {
    name.ends_with(".pyc") || name.ends_with(".pkl") || bytes.starts_with(b"\x80")
}

/// Small limits, so that the fuzzer reaches them.
pub fn options() -> Options {
    let mut options = Options::default();
    options.limits.file_bytes = 1 << 18;
    options.limits.total_bytes = 1 << 20;
    options.limits.files = 64;
    options
}
