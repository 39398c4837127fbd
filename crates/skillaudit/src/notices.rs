//! What a run has to say beside its results. The library prints nothing, so the caller decides where it goes.

use std::fmt::{self, Display};
use std::sync::Arc;

/// A remark on a run that is neither a result nor an error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// One sentence, such as that a suppression has expired. It may quote a hostile file name.
    Note(String),
    /// Whole lines that are safe to show as they are: the requests of a dry run, or the timings.
    Lines(String),
}

#[derive(Clone, Default)]
pub struct Notices(Option<Arc<dyn Fn(Notice) + Send + Sync>>);

impl Notices {
    pub(crate) fn to(listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn note(&self, message: impl Display) {
        self.0.iter().for_each(|listener| listener(Notice::Note(message.to_string())));
    }

    pub(crate) fn lines(&self, text: String) {
        if let Some(listener) = &self.0 {
            listener(Notice::Lines(text));
        }
    }
}

impl fmt::Debug for Notices {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Notices")
    }
}
