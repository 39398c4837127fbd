//! Bytes as a table, since a long `match` on each byte of a text is several branches.

pub(crate) struct ByteSet([bool; 256]);

impl ByteSet {
    pub(crate) const fn of(bytes: &[u8]) -> Self {
        let (mut set, mut at) = (Self([false; 256]), 0);
        while at < bytes.len() {
            set.0[bytes[at] as usize] = true;
            at += 1;
        }
        set
    }

    pub(crate) const fn with(mut self, range: std::ops::RangeInclusive<u8>) -> Self {
        let mut byte = *range.start() as usize;
        while byte <= *range.end() as usize {
            self.0[byte] = true;
            byte += 1;
        }
        self
    }

    pub(crate) const fn with_letters_and_digits(self) -> Self {
        self.with(b'a'..=b'z').with(b'A'..=b'Z').with(b'0'..=b'9')
    }

    #[inline]
    pub(crate) fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    /// The offset of the first byte that is in the set, or the length.
    #[inline]
    pub(crate) fn first_in(&self, bytes: &[u8]) -> usize {
        bytes.iter().position(|byte| self.has(*byte)).unwrap_or(bytes.len())
    }

    /// How many bytes at the start are in the set.
    #[inline]
    pub(crate) fn run_in(&self, bytes: &[u8]) -> usize {
        bytes.iter().position(|byte| !self.has(*byte)).unwrap_or(bytes.len())
    }
}
