//! All of skillaudit that speaks to the network: remote sources and outside engines.
//!
//! Without its features only the names remain: the engines' rules and interface, and which targets are remote.

#[doc(hidden)]
pub mod address;
pub mod engines;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "sources")]
pub mod sources;
