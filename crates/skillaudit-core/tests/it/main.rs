//! Tests of the whole audit, through the public API.
#![cfg(test)]

mod cases;
mod planted;
mod properties;
mod reach;
mod running;
mod updates;
