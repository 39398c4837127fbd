//! Folds a long list of paths by folder.

use std::collections::HashMap;

use super::Row;
use crate::text::count;

/// A list of this many rows is short enough.
const SHORT: usize = 8;
/// Fewer paths than this say more than their folder does.
const FEWEST_FOLDED: usize = 3;
/// Paths are cut to this many folders before any are compared.
const DEEPEST: usize = 8;

/// Folds the deepest folders first, and only until the list is short. A path with a remark always keeps its row.
pub(super) fn fold(mut rows: Vec<Row<'_>>) -> Vec<Row<'_>> {
    for depth in (1..=DEEPEST).rev() {
        if rows.len() <= SHORT {
            break;
        }
        rows = fold_at(rows, depth);
    }
    rows
}

fn fold_at(rows: Vec<Row<'_>>, depth: usize) -> Vec<Row<'_>> {
    let mut sizes = HashMap::<String, usize>::new();
    for folder in rows.iter().filter_map(|row| folder(row, depth)) {
        *sizes.entry(folder.to_owned()).or_default() += 1;
    }
    let (mut folded, mut positions) = (Vec::new(), HashMap::new());
    for row in rows {
        let Some(folder) = folder(&row, depth).filter(|folder| sizes[*folder] >= FEWEST_FOLDED) else {
            folded.push(row);
            continue;
        };
        let at = *positions.entry(folder.to_owned()).or_insert_with(|| {
            folded.push(Row::new(folder, "", row.places));
            folded.len() - 1
        });
        let into = &mut folded[at];
        into.inside.extend(if row.inside.is_empty() { vec![row] } else { row.inside });
        into.remark = count(into.inside.len(), "path");
    }
    folded
}

/// The path's first `depth` named folders, with the last `/`. The root and the home folder have no name.
fn folder<'a>(row: &'a Row<'_>, depth: usize) -> Option<&'a str> {
    let path = row.value.as_str();
    let start = path.find(char::is_alphanumeric).filter(|_| row.remark.is_empty() || !row.inside.is_empty())?;
    let (end, _) = path[start..].match_indices('/').nth(depth - 1)?;
    Some(&path[..=start + end])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(paths: &[String], private: &str) -> Vec<String> {
        let rows = paths.iter().map(|path| Row::new(path, if path == private { "mail" } else { "" }, &[]));
        fold(rows.collect()).iter().map(|row| format!("{} {}", row.value, row.remark).trim().to_owned()).collect()
    }

    fn files(folder: &str, number: usize) -> Vec<String> {
        (0..number).map(|at| format!("{folder}{at}")).collect()
    }

    #[test]
    fn the_deepest_folder_is_folded_and_private_data_is_not() {
        let paths = [files("~/.cache/tides/", 9), files("~/.cache/", 2), files("out/", 2)].concat();
        let rest = ["~/.cache/0", "~/.cache/1", "out/0", "out/1"];
        assert_eq!(folded(&paths, ""), [&["~/.cache/tides/ 9 paths"], &rest[..]].concat());
        assert_eq!(folded(&paths, "~/.cache/tides/0")[..2], ["~/.cache/tides/0 mail", "~/.cache/tides/ 8 paths"]);
    }

    #[test]
    fn a_short_list_and_the_home_folder_are_not_folded() {
        for paths in [files("out/", 8), files("~/", 20), files("/", 20)] {
            assert_eq!(folded(&paths, ""), paths);
        }
    }
}
