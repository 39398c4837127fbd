//! Typing, decoding, containers and documents.
#![no_main]

use skillaudit_core::testing;
use skillaudit_fuzz::{file, options, seed};

fn is_container_or_document(bytes: &[u8], name: &str) -> bool {
    !bytes.is_ascii()
        || bytes.contains(&0)
        || [".pdf", ".svg", ".html", ".xml", ".ipynb"].iter().any(|end| name.ends_with(end))
}

libfuzzer_sys::fuzz_target!(init: seed("files", is_container_or_document), |input: &[u8]| {
    let Some((name, bytes)) = file(input) else { return };
    // A document's XML is only read as such inside its zip, whose checksums would stop most mutations.
    let file = if name.ends_with(".xml") { testing::in_document(&bytes) } else { (name, bytes) };
    testing::read_files(vec![file], &options());
});
