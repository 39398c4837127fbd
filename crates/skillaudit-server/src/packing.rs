/// What an upload claims to be, by its first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    Zip,
    Tar,
    TarGz,
    /// The text of a lone `SKILL.md`.
    Markdown,
}

impl Packing {
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let head = &bytes[..bytes.len().min(1024)];
        let is_text = |head: &[u8]| head.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::TarGz),
            _ if head.get(257..262) == Some(b"ustar") && head.contains(&0) => Some(Self::Tar),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(Self::Markdown),
            // Other text, such as a path or JSON sent by mistake, would be audited as a skill and pass.
            _ if is_text(head) && looks_like_markdown(&String::from_utf8_lossy(head)) => Some(Self::Markdown),
            _ => None,
        }
    }
}

fn looks_like_markdown(head: &str) -> bool {
    head.trim_start_matches('\u{feff}').split(['\n', '\r']).any(|line| line.starts_with("---") || line.starts_with('#'))
}

#[cfg(test)]
mod tests {
    use super::Packing;

    #[test]
    fn a_skill_is_known_however_it_was_saved() {
        for text in [&b"---\r\nname: a"[..], b"\xef\xbb\xbf# A", b"\xff\xfe#\0", b"Caf\xe9\r## Use"] {
            assert_eq!(Packing::of(text), Some(Packing::Markdown), "{text:?}");
        }
    }

    #[test]
    fn what_is_sent_by_mistake_is_not_a_skill() {
        for bytes in
            [&b"skill.zip"[..], b"{\"url\": \"https://a.example/s.zip\"}", b"\x89PNG\r\n\x1a\n#", b"7z\xbc\xaf"]
        {
            assert_eq!(Packing::of(bytes), None, "{bytes:?}");
        }
    }
}
