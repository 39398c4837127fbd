use std::borrow::Cow;

/// Spells out control, bidi and invisible characters as `\u{..}`, keeping line feeds and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 16);
    let mut previous = ' ';
    for c in text.chars() {
        // Joiners are part of emoji and of Persian and Indic spelling.
        let joins = matches!(c, '\u{200c}' | '\u{200d}') && !previous.is_ascii() && !is_unsafe(previous);
        if is_unsafe(c) && !joins {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
        previous = c;
    }
    Cow::Owned(shown)
}

fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}')
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn escapes_and_bidi_controls_are_spelled_out() {
        assert_eq!(printable("a\x1b[2Jb\u{202e}\r"), "a\\u{1b}[2Jb\\u{202e}\\u{d}");
    }

    #[test]
    fn emoji_and_persian_are_kept() {
        for text in ["👩\u{200d}💻", "می\u{200c}بیند", "a\tb\n"] {
            assert_eq!(printable(text), text);
        }
    }
}
