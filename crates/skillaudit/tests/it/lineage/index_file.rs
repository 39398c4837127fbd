use std::fs;

use super::{LURE, index, prose, registry, write};

#[test]
fn a_damaged_or_newer_index_is_refused_with_its_cause() {
    let sandbox = registry();
    index(&sandbox, &[]);
    let whole = fs::read(sandbox.path("known.index")).unwrap();
    let changed = |at: usize, byte: u8| [&whole[..at], &[byte], &whole[at + 1..]].concat();
    let mut cases = vec![
        (changed(16, 9), "version 9, is newer"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (whole[..18].to_vec(), "cut short"),
        (b"{}".to_vec(), "not an index"),
        (Vec::new(), "not an index"),
    ];
    let flips = (20..whole.len() - 8).step_by(whole.len() / 9).chain([23, whole.len() - 10]);
    cases.extend(flips.map(|at| (changed(at, !whole[at]), "damaged")));
    for (bytes, cause) in cases {
        let run = sandbox.write("bad.index", bytes).scan(&["known", "--index", "bad.index"]);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{run:?}");
        assert!(run.stderr.contains("cannot use the index bad.index") && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_flood_of_copies_adds_only_their_sketches_to_the_index() {
    let sandbox = registry();
    let mut copies = 0;
    let sizes = [20, 40, 60].map(|wanted| {
        (copies..wanted).for_each(|at| write(&sandbox, &format!("known/a{}/sea", 100 + at), &prose(1, 40), LURE));
        copies = wanted;
        index(&sandbox, &[]);
        fs::metadata(sandbox.path("known.index")).unwrap().len()
    });
    assert!((sizes[2] - sizes[1]).abs_diff(sizes[1] - sizes[0]) < 20, "{sizes:?}");
}

#[test]
fn the_same_skills_give_the_same_index_which_holds_none_of_their_text() {
    let sandbox = registry();
    write(&sandbox, "known/di/lured", &prose(4, 40), LURE);
    let build = |jobs| {
        index(&sandbox, &["--jobs", jobs]);
        fs::read(sandbox.path("known.index")).unwrap()
    };
    let bytes = build("1");
    assert_eq!(bytes, build("3"));
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains("tide-tables") && !text.contains("harbour") && !text.contains("tidekit"));
}

#[test]
fn a_skill_that_is_left_out_is_an_error_and_no_skill_leaves_the_old_index() {
    let sandbox = registry();
    let run = sandbox.run(&["index", "known", "missing", "--output", "known.index"]);
    assert!(run.status == 2 && run.stderr.contains("missing") && run.stderr.contains("skills indexed: 3"), "{run:?}");
    let before = fs::read(sandbox.path("known.index")).unwrap();
    assert_eq!(sandbox.run(&["index", "missing", "--output", "known.index"]).status, 2);
    assert_eq!(fs::read(sandbox.path("known.index")).unwrap(), before);
}
