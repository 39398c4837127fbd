//! What a skill's manual says that it does, by the topics of `data/overview/claims.txt`.

use std::sync::LazyLock;

use skillaudit_model::Power;

use super::switches;
use super::wording::Wording;
use crate::rules::Skill;
use crate::span::Span;
use crate::text::Finder;
use crate::verdict::Places;

/// Only this many bytes of a skill's manuals are read, and this many of each line.
const MOST_READ: usize = 128 << 10;
const LONGEST_LINE: usize = 1200;

/// One line of the data file.
struct Row {
    topic: &'static str,
    /// How many lines of the manual must say it.
    least: usize,
    phrases: Vec<&'static str>,
}

struct Table {
    rows: Vec<Row>,
    /// The first words of all the phrases, and the row of each.
    starts: Finder,
    owners: Vec<usize>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let lines = include_str!("../../../data/overview/claims.txt").lines().filter(|line| !line.starts_with('#'));
    let row = |(head, phrases): (&'static str, &'static str)| {
        let (topic, least) = head.split_once(' ').unwrap_or((head, "1"));
        Row { topic, least: least.parse().unwrap_or(1), phrases: phrases.split(", ").collect() }
    };
    let rows: Vec<Row> = lines.filter_map(|line| line.split_once(": ")).map(row).collect();
    let (mut words, mut owners) = (Vec::new(), Vec::new());
    for (at, row) in rows.iter().enumerate() {
        words.extend(row.phrases.iter().flat_map(|phrase| phrase.split(" ~ ").next().unwrap_or(phrase).split('|')));
        owners.resize(words.len(), at);
    }
    Table { rows, starts: Finder::new(words), owners }
});

#[cfg(test)]
pub(super) fn is_topic(name: &str) -> bool {
    TABLE.rows.iter().any(|row| row.topic == name)
}

/// Each topic with the first line that bears it out, then the switches.
pub(in crate::verdict) fn claims(skill: &Skill<'_>, places: &Places<'_>) -> Vec<Power> {
    let Table { rows, starts, owners } = &*TABLE;
    let mut said: Vec<Vec<Span>> = vec![Vec::new(); rows.len()];
    let (mut candidates, mut lower) = (Vec::new(), String::new());
    for (span, line) in affirming_lines(skill) {
        line.clone_into(&mut lower);
        lower.make_ascii_lowercase();
        candidates
            .extend(starts.find(&lower).map(|(_, word)| owners[word]).filter(|&at| said[at].len() < rows[at].least));
        candidates.sort_unstable();
        candidates.dedup();
        let wording = std::cell::LazyCell::new(|| Wording::new(line));
        for at in candidates.drain(..).filter(|&at| rows[at].phrases.iter().any(|phrase| wording.says(phrase))) {
            said[at].push(span);
        }
    }
    let met = rows.iter().zip(&said).filter(|(row, spans)| spans.len() >= row.least);
    let mut claims: Vec<_> = met.map(|(row, spans)| (row.topic.to_owned(), spans[0])).collect();
    claims.dedup_by(|next, kept| next.0 == kept.0);
    claims.extend(switches::all(skill));
    claims.into_iter().map(|(value, span)| Power { value, places: vec![places.place(span)] }).collect()
}

/// The manuals' lines, less those under a heading or a lead-in such as "What it does not do".
fn affirming_lines<'a>(skill: &'a Skill<'a>) -> impl Iterator<Item = (Span, &'a str)> {
    let manuals = skill.bundle.iter().filter(|(id, _)| skill.is_in_manual(Span::new(*id, 0..0)));
    let mut left = MOST_READ;
    manuals.flat_map(move |(id, file)| {
        let text = &file.text[..file.text.floor_char_boundary(left)];
        left -= text.len();
        let (mut next, mut is_denied) = (0, false);
        text.split_inclusive('\n').filter_map(move |whole| {
            let start = next;
            next += whole.len();
            let line = whole[..whole.floor_char_boundary(LONGEST_LINE)].trim_end();
            if line.starts_with('#') || line.trim_end_matches('*').ends_with([':', '：']) {
                is_denied = Wording::new(line.trim_end_matches([':', '*'])).has_denial();
            }
            (!is_denied).then(|| (Span::new(id, start..start + line.len()), line))
        })
    })
}
