//! Base 85 in its two alphabets.
//!
//! No crate serves: `ascii85` 0.2.1 refuses the `z` that PDF writers emit and overflows on `uuuuu`, `base85` is under
//! the MPL, and `z85` has a third alphabet and a padding of its own.

const RFC_1924: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// As Git and Python's `b85decode` have it.
pub(crate) fn rfc1924(text: impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    let digits = text.map(|byte| memchr::memchr(byte, RFC_1924).map(|digit| digit as u8));
    Some(unpack(&digits.collect::<Option<Vec<_>>>()?))
}

/// As PDF and Python's `a85decode` have it.
pub(crate) fn ascii85(text: impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    let mut digits = Vec::new();
    for byte in text {
        match byte {
            b'z' => digits.extend([0; 5]),
            b'!'..=b'u' => digits.push(byte - b'!'),
            _ => return None,
        }
    }
    Some(unpack(&digits))
}

fn unpack(digits: &[u8]) -> Vec<u8> {
    let bytes_of = |group: &[u8]| {
        let padded = group.iter().chain(&[84; 4]).take(5);
        let word = padded.fold(0u32, |word, digit| word.wrapping_mul(85).wrapping_add(u32::from(*digit)));
        word.to_be_bytes().into_iter().take(group.len() - 1)
    };
    digits.chunks(5).flat_map(bytes_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_alphabets_end_in_a_short_group() {
        assert_eq!(ascii85("zFD58sEr".bytes()).unwrap(), b"\0\0\0\0tides");
        assert_eq!(rfc1924("bZKN|a{".bytes()).unwrap(), b"tides");
        assert_eq!((ascii85("~".bytes()), rfc1924("\"".bytes())), (None, None));
    }
}
