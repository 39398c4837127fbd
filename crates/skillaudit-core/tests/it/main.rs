//! Tests of the whole audit, through the public API.

mod properties;
