//! Small pieces of English.

use crate::text::listed;

/// A longer value is left to the sheet.
const LONGEST_VALUE: usize = 60;
const LONGEST_LIST: usize = 56;

/// Like [`listed`], for clauses that may have an "and" of their own.
pub(super) fn joined(clauses: &[String]) -> String {
    match clauses.split_last() {
        Some((last, rest)) if rest.len() > 1 && clauses.iter().any(|clause| clause.contains(", ")) => {
            format!("{}; and {last}", rest.join("; "))
        }
        Some((last, rest))
            if !rest.is_empty() && clauses.iter().any(|clause| clause.contains(" and ") || clause.contains(", ")) =>
        {
            format!("{}, and {last}", rest.join(", "))
        }
        _ => listed(clauses),
    }
}

pub(super) fn counted(count: usize, thing: &str) -> String {
    if count == 1 { format!("one {thing}") } else { format!("{count} {thing}s") }
}

pub(super) fn lower_first(sentence: &str) -> String {
    let mut chars = sentence.trim_end_matches('.').chars();
    chars.next().map(|first| first.to_lowercase().chain(chars).collect()).unwrap_or_default()
}

/// A skill's text, marked as code in a way that it cannot undo.
pub(super) fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

/// The first few distinct values, and how many more there are.
pub(super) fn some_of(values: impl IntoIterator<Item = String>) -> Option<String> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut values: Vec<_> =
        values.into_iter().filter(|value| !value.is_empty() && seen.insert(value.clone())).collect();
    let all = values.len();
    values.retain(|value| value.len() <= LONGEST_VALUE);
    let fits = |count: usize| values.iter().take(count).map(String::len).sum::<usize>() <= LONGEST_LIST;
    values.truncate(if all == 3 && fits(3) { 3 } else { 1 + usize::from(fits(2)) });
    if (1..all).contains(&values.len()) {
        values.push(format!("{} more", all - values.len()));
    }
    (!values.is_empty()).then(|| listed(&values))
}

/// The template with each `{slot}` filled. If one has no value, the `[optional part]` around it is left out,
/// and outside such a part there is no text.
pub(super) fn filled(template: &str, value: impl Fn(&str) -> Option<String>) -> Option<String> {
    let fill = |part: &str| {
        let mut pieces = part.split('{');
        let start = pieces.next()?.to_owned();
        pieces.try_fold(start, |text, piece| {
            let (slot, rest) = piece.split_once('}')?;
            Some(text + &value(slot)? + rest)
        })
    };
    let parts = template.split(['[', ']']).enumerate();
    parts.map(|(at, part)| if at % 2 == 0 { fill(part) } else { fill(part).or(Some(String::new())) }).collect()
}
