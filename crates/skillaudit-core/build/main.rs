//! Compiles the word lists in `data/prose` into a hash table, so that an audit starts with nothing to load.
#![allow(clippy::print_stdout, reason = "cargo reads a build script's output")]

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
    lexicon::compile(&PathBuf::from(std::env::var("OUT_DIR")?))
}
