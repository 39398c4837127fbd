//! How commands draw what is not an audit.

pub(crate) mod campaigns;
pub(crate) mod checks;
pub(crate) mod installed;
