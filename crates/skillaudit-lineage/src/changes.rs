//! What a skill has that a known one lacks.

use std::collections::BTreeSet;

use skillaudit_model::{AddedLines, Addition, AdditionKind, Place, Relative};

use crate::indicator::{Indicator, Kind, Role, Standing};
use crate::profile::{LINE_WORDS, Page, is_held, power_key};
use crate::{Profile, Sketch, Subject, words};

const MOST_LISTED: usize = 20;
const MOST_PASSAGES: usize = 10;
const PASSAGE_LINES: usize = 6;
const LINE_WIDTH: usize = 240;
/// A line is new if, somewhere in it, this many of so many pairs of words in a row are.
const NEW_PAIRS: (usize, usize) = (6, 8);

/// The downloads, recipients and secrets that the known skill lacks, in that order.
pub(crate) fn additions(profile: &Profile, known: &Sketch) -> Vec<Addition> {
    let is_new = |it: &&Indicator| is_held(it) && !known.holds(it.label.key());
    let planted = profile.indicators.iter().filter_map(|it| Some((kind_of(it)?, it))).filter(|(_, it)| is_new(it));
    let planted = planted.map(|(kind, it)| Addition::new(kind, it.label.to_string(), it.place.clone()));
    let secrets = profile.text.powers.iter().filter(|it| it.section == "secrets" && !known.holds(power_key(it)));
    let secrets = secrets
        .filter_map(|it| Some(Addition::new(AdditionKind::Secret, it.value.clone(), it.places.first()?.clone())));
    let mut additions: Vec<_> = planted.chain(secrets).collect();
    additions.sort_by_key(|it| it.kind);
    // The host that a download comes from is no recipient besides.
    let downloads: BTreeSet<Place> =
        additions.iter().filter(|it| it.kind == AdditionKind::Download).map(|it| it.place.clone()).collect();
    additions.retain(|it| it.kind != AdditionKind::Recipient || !downloads.contains(&it.place));
    additions
}

fn kind_of(indicator: &Indicator) -> Option<AdditionKind> {
    match (indicator.label.kind, indicator.role, indicator.standing) {
        (Kind::Package, Role::Download, _) => Some(AdditionKind::Download),
        (Kind::Passage | Kind::Package | Kind::Key, ..) | (_, _, Standing::Familiar | Standing::Shared) => None,
        (_, Role::Download, _) | (Kind::Link, Role::Mentioned, Standing::Shady) => Some(AdditionKind::Download),
        (_, Role::Used, _) => Some(AdditionKind::Recipient),
        _ => None,
    }
}

/// Fills in the lines and the power that the subject adds.
pub(crate) fn describe(relative: &mut Relative, subject: &Subject<'_>, known: &Sketch) {
    let Profile { text, indicators, .. } = subject.profile;
    let is_known = |key: i64| known.holds(key) || known.contents.holds(key as u64);
    relative.gained = text.powers.iter().filter(|it| !is_known(power_key(it))).take(MOST_LISTED).cloned().collect();
    relative.additions = additions(subject.profile, known);
    relative.additions.truncate(MOST_LISTED);

    let new = indicators.iter().filter(|it| it.label.kind != Kind::Passage && !is_known(it.label.key()));
    let weighty: BTreeSet<&Place> = relative.additions.iter().map(|it| &it.place).collect();
    let pointed =
        new.map(|it| &it.place).chain(relative.gained.iter().flat_map(|it| &it.places)).chain(weighty.iter().copied());
    let comparer = Comparer {
        known,
        names: (words::of(&subject.skill.name), words::of(&relative.skill.name)),
        pointed: pointed.map(|place| (place.file.as_str(), place.line)).collect(),
    };
    let mut passages = Vec::new();
    for page in &text.pages {
        let (lines, added) = comparer.added_lines(page);
        relative.lines += lines;
        relative.added_lines += added.len() as u32;
        if page.is_manual {
            relative.manual_lines += lines;
            relative.added_manual_lines += added.len() as u32;
        }
        passages.extend(runs(page, &added));
    }
    let holds = |passage: &AddedLines, place: &Place| {
        place.file == passage.file && (passage.line..=passage.end_line).contains(&place.line)
    };
    passages.sort_by_cached_key(|passage| {
        let is_pointed =
            (passage.line..=passage.end_line).any(|line| comparer.pointed.contains(&(&passage.file, line)));
        (!weighty.iter().any(|place| holds(passage, place)), !is_pointed)
    });
    passages.truncate(MOST_PASSAGES);
    relative.passages = passages;
    for addition in &mut relative.additions {
        let page = text.pages.iter().find(|page| page.file == addition.place.file);
        let line = page.and_then(|page| page.text.lines().nth(addition.place.line.checked_sub(1)? as usize));
        addition.excerpt = words::clipped(line.unwrap_or_default(), LINE_WIDTH);
    }
}

struct Comparer<'a> {
    known: &'a Sketch,
    /// The words of our name and of theirs.
    names: (Vec<u64>, Vec<u64>),
    /// The lines that hold a new address or power.
    pointed: BTreeSet<(&'a str, u32)>,
}

impl Comparer<'_> {
    /// How many lines of the page count, and those that are new.
    fn added_lines<'p>(&self, page: &'p Page) -> (u32, Vec<(u32, &'p str)>) {
        let (mut count, mut added, mut words) = (0, Vec::new(), Vec::new());
        for (number, line) in (1..).zip(page.text.lines()) {
            words::split(line, &mut words);
            let is_pointed = self.pointed.contains(&(page.file.as_str(), number));
            if words.len() < LINE_WORDS && !is_pointed {
                continue;
            }
            count += 1;
            let is_same = |words: &[u64]| self.known.contents.holds(words::join(words));
            let is_old = is_same(&words)
                || (!is_pointed && (is_same(&self.renamed(&words)) || (page.is_manual && self.is_reworded(&words))));
            if !is_old {
                added.push((number, line));
            }
        }
        (count, added)
    }

    /// The words with their name in place of ours.
    fn renamed(&self, mut words: &[u64]) -> Vec<u64> {
        let (ours, theirs) = &self.names;
        let mut renamed = Vec::with_capacity(words.len());
        while let Some((first, rest)) = words.split_first() {
            if let Some(rest) = words.strip_prefix(ours.as_slice()).filter(|_| !ours.is_empty()) {
                renamed.extend(theirs);
                words = rest;
            } else {
                renamed.push(*first);
                words = rest;
            }
        }
        renamed
    }

    fn is_reworded(&self, words: &[u64]) -> bool {
        let old: Vec<bool> = words::pairs(words).map(|pair| self.known.wording.holds(pair)).collect();
        let count_new = |run: &[bool]| run.iter().filter(|old| !**old).count();
        old.len() >= 5
            && count_new(&old) * 5 <= old.len() * 2
            && old.windows(NEW_PAIRS.1).all(|run| count_new(run) < NEW_PAIRS.0)
    }
}

/// Joins lines that follow each other, a blank line or a fence apart at most.
fn runs<'a>(page: &'a Page, added: &'a [(u32, &str)]) -> impl Iterator<Item = AddedLines> + 'a {
    added.chunk_by(|above, below| below.0 - above.0 <= 2).flat_map(|run| run.chunks(PASSAGE_LINES)).map(|run| {
        let text: Vec<String> = run.iter().map(|(_, line)| words::clipped(line, LINE_WIDTH)).collect();
        AddedLines::new(page.file.clone(), run[0].0..=run[run.len() - 1].0, text.join("\n"))
    })
}
