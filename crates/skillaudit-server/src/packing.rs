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
        let head = head(bytes);
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::TarGz),
            _ if head.get(257..262) == Some(b"ustar") && head.contains(&0) => Some(Self::Tar),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(Self::Markdown),
            _ if head.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()) => Some(Self::Markdown),
            _ => has_frontmatter(head).then_some(Self::Markdown),
        }
    }

    /// As for `scan`, text is a skill only if it has frontmatter or came as Markdown. A script would be read as prose,
    /// and pass.
    pub(crate) fn could_be_skill(bytes: &[u8], came_as_markdown: bool) -> bool {
        Self::of(bytes).is_some_and(|packing| packing != Self::Markdown || came_as_markdown || has_frontmatter(bytes))
    }
}

/// Whether a file's name makes it Markdown, as for `scan`.
#[doc(hidden)]
pub fn names_markdown(name: &str) -> bool {
    let ending = name.rsplit_once('.').unwrap_or_default().1;
    ["md", "markdown", "mdx", "mdc"].iter().any(|known| known.eq_ignore_ascii_case(ending))
}

fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(1024)]
}

/// Without its zeros, the start of UTF-16 text reads as ASCII.
fn has_frontmatter(bytes: &[u8]) -> bool {
    let narrow: Vec<u8> = head(bytes).iter().copied().filter(|byte| *byte != 0).collect();
    let marks: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    marks.iter().find_map(|mark| narrow.strip_prefix(*mark)).unwrap_or(&narrow).trim_ascii_start().starts_with(b"---")
}

#[cfg(test)]
mod tests {
    use super::Packing;

    #[test]
    fn a_skill_is_known_however_it_was_saved() {
        for text in
            [&b"---\r\nname: a"[..], b"\xef\xbb\xbf\n---", b"\xff\xfe-\0-\0-\0", b"\xfe\xff\0-\0-\0-", b"---\n\x1b[1m"]
        {
            assert!(Packing::could_be_skill(text, false), "{text:?}");
        }
        assert!(Packing::could_be_skill(b"Caf\xe9\r## Use", true));
    }

    #[test]
    fn what_is_sent_by_mistake_is_not_a_skill() {
        for bytes in [&b"skill.zip"[..], b"#!/bin/sh\ndate", b"import os\n# ---\n---", b"\xff\xfe#\0", b"7z\xbc\xaf"] {
            assert!(!Packing::could_be_skill(bytes, false), "{bytes:?}");
        }
        assert!(!Packing::could_be_skill(b"\x89PNG\r\n\x1a\n#", true));
    }
}
