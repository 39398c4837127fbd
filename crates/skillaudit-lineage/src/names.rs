//! Names that a hurried reader takes for one another.

use crate::words;

/// Among shorter names, a slip of one letter is chance.
const FEWEST_LETTERS: usize = 7;
const MOST_LETTERS: usize = 40;
/// In a name of this length, any one wrong letter goes unseen. In a shorter one it usually makes another word.
const LONG_NAME: usize = 14;
const LIKE_LETTERS: [&str; 7] = ["bd", "il", "uv", "mn", "aeo", "gq", "ce"];

/// A name as it looks: without case or separators, and with one letter for all that resemble it.
fn looks(name: &str) -> String {
    let name: String = name.chars().take(MOST_LETTERS * 2).flat_map(char::to_lowercase).collect();
    unicode_security::skeleton(&name)
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect::<String>()
        .replace("rn", "m")
}

/// The name without a last part that was made up to get past a registry's check for duplicates, as in `tides-4kq`.
fn stem(name: &str) -> Option<&str> {
    let (stem, tail) = name.rsplit_once(['-', '_'])?;
    let is_mixed = tail.contains(|c: char| c.is_ascii_digit()) && tail.contains(|c: char| c.is_ascii_alphabetic());
    let is_version = tail.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    (is_mixed && !is_version && (3..=5).contains(&tail.len())).then_some(stem)
}

/// Two names that are within one slip of each other have one of these in common.
pub(crate) fn keys(name: &str) -> Vec<u32> {
    let key = |text: &str| (words::join(&words::of(&format!("name {text}"))) >> 32) as u32;
    let whole = looks(name);
    let letters: Vec<char> = whole.chars().collect();
    let mut keys = vec![key(&whole)];
    if (FEWEST_LETTERS..=MOST_LETTERS).contains(&letters.len()) {
        keys.extend(
            (0..letters.len()).map(|at| key(&letters[..at].iter().chain(&letters[at + 1..]).collect::<String>())),
        );
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// The keys to look up for a name under audit.
pub(crate) fn probes(name: &str) -> Vec<u32> {
    keys(name).into_iter().chain(stem(name).into_iter().flat_map(keys)).collect()
}

/// Whether `name` passes for `known` without being it. Only on a copy is an ending taken as made up, since `-k8s` is not.
pub(crate) fn imitates(name: &str, known: &str, is_copy: bool) -> bool {
    let plain = |name: &str| name.to_lowercase().replace([' ', '_'], "-");
    if plain(name) == plain(known) {
        return false;
    }
    let (ours, theirs) = (looks(name), looks(known));
    if ours == theirs || stem(name).is_some_and(|stem| is_copy && looks(stem) == theirs) {
        return theirs.chars().count() >= 4;
    }
    // A number or an ending makes another name, and so does a change to a short word, as from `cn` to `en`.
    let long_words = |name: &str| -> String {
        let plain = plain(name).replace(|c: char| c.is_ascii_digit() && c != '0' && c != '1', "");
        plain.split('-').map(|word| word.trim_end_matches(['s', 'r', '0', '1'])).filter(|word| word.len() > 4).collect()
    };
    let (ours, theirs): (Vec<char>, Vec<char>) = (ours.chars().collect(), theirs.chars().collect());
    theirs.len() >= FEWEST_LETTERS && long_words(name) != long_words(known) && is_slip(&ours, &theirs)
}

/// Whether one letter that is easily overlooked, and not the first, is all that sets two names apart.
fn is_slip(ours: &[char], theirs: &[char]) -> bool {
    let start = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
    let end = ours[start..].iter().rev().zip(theirs[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let Some(before) = start.checked_sub(1).map(|at| ours[at]) else { return false };
    let is_long = theirs.len() >= LONG_NAME;
    match (&ours[start..ours.len() - end], &theirs[start..theirs.len() - end]) {
        ([a, b], [c, d]) => (a, b) == (d, c),
        ([a], [b]) => is_long || LIKE_LETTERS.iter().any(|like| like.contains(*a) && like.contains(*b)),
        ([extra], []) | ([], [extra]) => is_long || *extra == before,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_a_twin_letter_or_a_made_up_tail_imitates() {
        for name in ["tide-tabels", "tide-tablles", "tide-tab1es", "tidetables", "t\u{456}de-tables", "tide-tables-4kq"]
        {
            assert!(imitates(name, "tide-tables", true), "{name}");
            assert!(probes(name).iter().any(|key| keys("tide-tables").contains(key)), "{name}");
        }
    }

    #[test]
    fn an_honest_variant_does_not() {
        for name in ["Tide Tables", "tide-table", "tide-tables2", "tide-tables-v2", "tide-tables-pro", "time-tables"] {
            assert!(!imitates(name, "tide-tables", true), "{name}");
        }
        for (name, known) in [
            ("gist", "gift"),
            ("boating", "baiting"),
            ("seamail-tool", "seatail-tool"),
            ("harbour-chart-maker", "harbour-chart-make"),
        ] {
            assert!(!imitates(name, known, true), "{name}");
        }
        assert!(!imitates("tides-k8s", "tides", false));
    }
}
