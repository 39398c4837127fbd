//! What a description says that the skill does.

/// After one of these in its sentence, a phrase claims nothing.
const DENIALS: [&str; 8] = [" not ", " never ", " no ", " without ", "n't ", " nor ", "不", "无需"];
const ENDINGS: [&str; 6] = ["", "s", "es", "d", "ed", "ing"];
/// How far apart, in bytes, the two halves of a phrase with `~` may stand.
const GAP: usize = 40;

/// In lower case, with a space before each word.
pub(super) struct Claims(String);

impl Claims {
    pub(super) fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        Self(texts.map(|text| format!(" {}. ", text.to_lowercase().replace(['\n', '(', ',', '/'], " "))).collect())
    }

    /// `a|b` is either word in any regular form, and `a ~ b` is one soon after the other in a sentence.
    pub(super) fn says(&self, phrase: &str) -> bool {
        let (first, second) = phrase.split_once(" ~ ").map_or((phrase, None), |(first, second)| (first, Some(second)));
        let text = self.0.as_str();
        places(text, first).any(|(start, end)| {
            let sentence = text[..start].rsplit(['.', ';', '。']).next().unwrap_or_default();
            let is_near = |(next, _): (usize, usize)| next <= GAP && !text[end..end + next].contains(". ");
            !DENIALS.iter().any(|denial| sentence.contains(denial))
                && second.is_none_or(|second| places(&text[end..], second).any(is_near))
        })
    }
}

/// Where any of the words stands. A script without spaces has no edges to its words.
fn places<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = (usize, usize)> {
    let found = words.split('|').flat_map(move |word| text.match_indices(word));
    found.filter_map(move |(start, word)| {
        let end = start + word.len();
        let ending = text[end..].split(|next: char| !next.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is_word = !text[..start].ends_with(|last: char| last.is_ascii_alphanumeric()) && ENDINGS.contains(&ending);
        (is_word || !word.is_ascii()).then_some((start, end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_whole_words_close_together_and_not_denied() {
        let says = |text: &str| Claims::new([text].into_iter()).says("send|发送 ~ mail|邮件");
        assert!(["Sends your mail.", "Reads, sorts and sends mail", "自动发送邮件"].into_iter().all(says));
        assert!(
            !["Resends mail.", "Sends a mailer.", "Send it. Mail is slow.", "Never sends mail."].into_iter().any(says)
        );
    }
}
