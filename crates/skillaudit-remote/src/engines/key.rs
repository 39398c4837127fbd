use std::fmt;

/// An API key. It cannot be printed, and it is struck from whatever a server sends back.
#[derive(Clone, PartialEq, Eq)]
pub struct Key(String);

/// Shorter values are stand-ins for servers that check nothing; striking them would garble replies.
const SHORTEST_REAL_KEY: usize = 8;

impl Key {
    /// `None` if the value is blank.
    pub fn new(value: &str) -> Option<Self> {
        let value = value.trim();
        (!value.is_empty()).then(|| Self(value.to_owned()))
    }

    /// The value of the first of these environment variables that is set.
    pub fn from_env(names: &[&str]) -> Option<Self> {
        names.iter().find_map(|name| Self::new(&std::env::var(name).ok()?))
    }

    pub(super) fn expose(&self) -> &str {
        &self.0
    }

    pub(super) fn strike_from(&self, text: &str) -> String {
        if self.0.len() < SHORTEST_REAL_KEY {
            return text.to_owned();
        }
        // Some JSON encoders escape slashes.
        text.replace(&self.0, "[key]").replace(&self.0.replace('/', "\\/"), "[key]")
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[key]")
    }
}
