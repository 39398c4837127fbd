//! Rules that an earlier release had.

pub struct Retired {
    pub id: &'static str,
    successors: &'static str,
    why: &'static str,
}

pub fn all() -> impl Iterator<Item = Retired> {
    rows(include_str!("retired.txt"))
}

pub fn named(id: &str) -> Option<Retired> {
    all().find(|rule| rule.id.eq_ignore_ascii_case(id))
}

fn rows(table: &'static str) -> impl Iterator<Item = Retired> {
    table.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let mut cells = line.split('|').map(str::trim);
        Some(Retired { id: cells.next()?, successors: cells.next()?, why: cells.next()? })
    })
}

impl Retired {
    pub fn successors(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.successors.split_whitespace()
    }

    /// Why it went, and what to look at now.
    pub fn explanation(&self) -> String {
        let successors: Vec<_> = self.successors().collect();
        let see = if successors.is_empty() { String::new() } else { format!(" See `{}`.", successors.join("`, `")) };
        format!("{}{see}", self.why)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rulebook;

    #[test]
    fn a_row_says_why_and_what_now() {
        let explained: Vec<_> = rows("# id\na | b c | Merged.\nd | | Wrong.").map(|it| it.explanation()).collect();
        assert_eq!(explained, ["Merged. See `b`, `c`.", "Wrong."]);
    }

    #[test]
    fn a_retired_rule_is_gone_and_its_successors_are_not() {
        for retired in all() {
            assert!(rulebook::rule(retired.id).is_none(), "{}", retired.id);
            assert!(retired.successors().all(|id| rulebook::rule(id).is_some()), "{}", retired.id);
        }
    }
}
