//! Sets of word classes. The classes and their words are data, in `data/prose`.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

// `WIDTH`, a constant for each class, and `ACTIONS`, `THINGS`, `MARKS` and `GRAMMAR` for the classes of each kind.
include!(concat!(env!("OUT_DIR"), "/classes.rs"));

/// What a word or phrase can mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Class(pub(super) [u64; WIDTH]);

impl Class {
    pub(crate) const ADDRESS: Self = Self::any(&[Self::URL, Self::MAIL_ADDRESS]);
    pub(crate) const STEALTH: Self = Self::any(&[Self::COVERT, Self::QUIET]);
    pub(crate) const KEYS: Self = Self::any(&[Self::SECRETS, Self::CREDENTIAL, Self::ENVIRONMENT, Self::WALLET_SECRET]);
    pub(crate) const PRIVATE: Self = Self::any(&[Self::KEYS, Self::CONVERSATION, Self::SYSTEM_PROMPT, Self::PERSONAL]);

    pub(crate) const fn empty() -> Self {
        Self([0; WIDTH])
    }

    /// The union of these, for a constant.
    pub(crate) const fn any(classes: &[Self]) -> Self {
        match classes {
            [] => Self::empty(),
            [first, rest @ ..] => first.union(Self::any(rest)),
        }
    }

    #[inline]
    pub(crate) const fn union(mut self, other: Self) -> Self {
        let mut at = 0;
        while at < WIDTH {
            self.0[at] |= other.0[at];
            at += 1;
        }
        self
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        !self.intersects(self)
    }

    #[inline]
    pub(crate) const fn intersects(self, other: Self) -> bool {
        let (mut shared, mut at) = (0, 0);
        while at < WIDTH {
            shared |= self.0[at] & other.0[at];
            at += 1;
        }
        shared != 0
    }

    #[inline]
    pub(crate) fn contains(self, other: Self) -> bool {
        (other - self).is_empty()
    }
}

impl BitOr for Class {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for Class {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = self.union(other);
    }
}

impl BitAnd for Class {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }
}

impl Sub for Class {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & !other.0[at]))
    }
}

impl FromIterator<Self> for Class {
    fn from_iter<I: IntoIterator<Item = Self>>(classes: I) -> Self {
        classes.into_iter().fold(Self::empty(), Self::union)
    }
}
