//! All of skillaudit that speaks to the network: remote sources and outside engines.

pub mod engines;
pub mod http;
pub mod sources;
