//! Python bytecode, beside its source, and pickles.
#![no_main]

use skillaudit_core::testing;
use skillaudit_fuzz::{file, is_serialised, options, seed};

libfuzzer_sys::fuzz_target!(init: seed("serialised", is_serialised), |input: &[u8]| {
    let Some((_, bytes)) = file(input) else { return };
    let source = ("tides.py".to_owned(), b"print('high water')\n".to_vec());
    testing::read_files(vec![source, ("tides.pyc".to_owned(), bytes)], &options());
});
