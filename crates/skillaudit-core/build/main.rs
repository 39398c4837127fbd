//! Compiles the word lists and frames in `data` into hash tables, so that an audit starts with nothing to load.
#![allow(clippy::print_stdout, reason = "cargo reads a build script's output")]

#[expect(dead_code, reason = "only the names matter here")]
#[path = "../src/prose/admission.rs"]
mod admission;
mod frames;
mod lexicon;
mod lists;
mod phrases;
#[expect(dead_code, reason = "nothing is looked up here")]
#[path = "../src/prose/spelling.rs"]
mod spelling;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data/prose");
    println!("cargo::rerun-if-changed=data/frames");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    lexicon::compile(&out)?;
    frames::compile(&out)
}
