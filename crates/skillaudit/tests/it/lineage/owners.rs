use serde_json::json;

use super::{LURE, closest, index, prose, registry, rules, traced, write};

#[test]
fn only_dates_or_the_user_make_a_copy() {
    let sandbox = registry();
    write(&sandbox, "sea-notes", &prose(1, 40), LURE);
    index(&sandbox, &[]);
    let report = sandbox.run(&["scan", "sea-notes", "--index", "known.index"]).stdout;
    assert!(report.contains("copy-adds-download") && !report.to_lowercase().contains("copied"), "{report}");
    assert_eq!(closest(&traced(&sandbox, &["sea-notes", "--published", "now"])).0, "alike");

    index(&sandbox, &["--published", "2025-03-01"]);
    assert_eq!(closest(&traced(&sandbox, &["sea-notes", "--published", "2025-03-02"])).0, "copy");
    let first = traced(&sandbox, &["sea-notes", "--published", "2025-02-28T23:00:00Z"]);
    assert_eq!((closest(&first).0, rules(&first)), ("source", vec![]));
}

#[test]
fn a_skills_own_earlier_version_is_no_copy_whoever_copied_it_since() {
    let sandbox = registry();
    write(&sandbox, "known/mal/sea-notes", &prose(1, 40), "");
    index(&sandbox, &["--originals"]);
    write(&sandbox, "next/ana/tide-tables", &prose(1, 40), LURE);
    write(&sandbox, "tide-tables", &prose(1, 40), LURE);
    write(&sandbox, "known/ana/tide-tables", &prose(1, 40), LURE);
    for args in [&["next", "--layout", "{owner}/{name}"][..], &["tide-tables", "--owner", "Ana"], &["known/ana"]] {
        let audit = traced(&sandbox, args);
        assert_eq!((closest(&audit), rules(&audit)), (("version", "tide-tables"), vec![]), "{args:?}");
        assert_eq!(audit["lineage"]["closest"]["added_lines"], 1);
    }
}

#[test]
fn nothing_that_a_skill_ships_names_its_owner_or_date() {
    let sandbox = registry();
    index(&sandbox, &["--published", "2025-03-01"]);
    let folder = "download/ana/tide-tables";
    write(&sandbox, folder, &prose(1, 40), LURE);
    let manual = sandbox.read(format!("{folder}/SKILL.md")).replacen("name:", "author: ana\nname:", 1);
    let claim = json!({"owner": "ana", "slug": "tide-tables", "publishedAt": 1_000_000_000_000_i64}).to_string();
    sandbox.write(format!("{folder}/SKILL.md"), manual).write(format!("{folder}/_meta.json"), claim);

    for target in ["download", folder] {
        let audit = traced(&sandbox, &[target]);
        assert_eq!((&audit["lineage"]["owner"], rules(&audit)), (&json!(null), vec!["copy-adds-download"]));
    }
    assert_eq!(closest(&traced(&sandbox, &["download", "--metadata", "_meta.json"])).0, "version");
}

#[test]
fn a_catalog_gives_owners_and_dates_which_a_later_scan_need_not_repeat() {
    let sandbox = registry();
    write(&sandbox, "known/mal/sea-notes", &prose(1, 40), LURE);
    let catalog = |original: serde_json::Value| {
        let copy = json!({"path": "known/mal", "owner": "mallory", "published": 1_750_000_000});
        sandbox.write("catalog.jsonl", format!("\u{feff}{original}\r\n\r\n{copy}\r\n"));
        index(&sandbox, &["--catalog", "catalog.jsonl"]);
        traced(&sandbox, &["known/mal/sea-notes"])
    };
    let audit = catalog(json!({"path": "known/ana/tide-tables", "owner": "ana", "published": "2025-01-05"}));
    assert_eq!((closest(&audit).0, &audit["lineage"]["owner"]), ("copy", &json!("mallory")));
    // The other skill was there first, but this version of it was not.
    let updated =
        json!({"path": "known/ana", "owner": "ana", "published": "2026-01-05", "first_published": "2025-01-05"});
    assert_eq!(closest(&catalog(updated)).0, "alike");
}

#[test]
fn the_date_of_an_update_makes_no_copy_of_an_original() {
    let sandbox = registry();
    write(&sandbox, "known/mal/sea-notes", &prose(1, 40), "");
    let thief = json!({"path": "known/mal", "owner": "mal", "version": "1.0.0", "published": "2026-02-01"});
    let victim = json!({"path": "known/ana", "owner": "ana", "version": "2.0.0", "published": "2026-03-01"});
    sandbox.write("catalog.jsonl", format!("{thief}\n{victim}\n"));
    index(&sandbox, &["--catalog", "catalog.jsonl"]);
    assert_eq!(closest(&traced(&sandbox, &["known/ana", "--catalog", "catalog.jsonl"])), ("alike", "sea-notes"));
}

#[test]
fn a_wrong_catalog_or_flag_is_refused_with_its_cause() {
    let sandbox = registry();
    sandbox.write("catalog.jsonl", "{\"path\": \"a\"}\n{\"path\": \"b\", \"published\": \"03/01/2025\"}\n");
    for (args, cause) in [
        (&["index", "known", "-o", "x", "--catalog", "catalog.jsonl"][..], "line 2: `03/01/2025` is no date"),
        (&["index", "known", "-o", "x", "--layout", "{slug}"], "expected {owner}"),
        (&["scan", "known", "--owner", "ana"], "needs --index"),
    ] {
        let run = sandbox.run(args);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run:?}");
    }
}
