//! `--cache` and `--shard`.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{HARMLESS, Run, Sandbox, THEFT};

/// The audits without their time stamps, and whether any came from a worker.
fn cached_scan(sandbox: &Sandbox, args: &[&str]) -> (Vec<Value>, bool) {
    let run = sandbox.scan(&[&["--cache=kept", "--timings"], args].concat());
    (timeless(&run), run.stderr.lines().any(|line| line.starts_with("workers")))
}

fn timeless(run: &Run) -> Vec<Value> {
    let mut audits = run.audits();
    audits.iter_mut().for_each(|audit| audit["audited_at"] = Value::Null);
    audits
}

fn entries(sandbox: &Sandbox) -> Vec<PathBuf> {
    let children = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    children(sandbox.path("kept")).flat_map(children).flat_map(children).collect()
}

#[test]
fn unchanged_skills_are_not_analysed_again() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/tides", HARMLESS).skill("skills/thief", THEFT).skill("moved/thief", THEFT);
    let plain = timeless(&sandbox.scan(&["skills"]));
    assert_eq!(cached_scan(&sandbox, &["skills"]), (plain.clone(), true));
    assert_eq!(cached_scan(&sandbox, &["skills"]), (plain, false));
    assert_eq!(cached_scan(&sandbox, &["moved"]), (timeless(&sandbox.scan(&["moved"])), false));
}

#[test]
fn an_audit_on_which_a_worker_failed_is_not_kept() {
    let sandbox = Sandbox::new();
    sandbox.skill("heavy", THEFT).write("heavy/table.py", "a=[b(1),b(2),b(3),b(4)]\n".repeat(40_000));
    for _ in 0..2 {
        let (audits, was_analysed) = cached_scan(&sandbox, &["heavy", "--max-memory", "70MB"]);
        assert!(was_analysed && audits[0]["coverage"]["gaps"].to_string().contains("--max-memory"));
    }
}

#[test]
fn new_content_or_settings_are_analysed() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS);
    cached_scan(&sandbox, &["tides"]);
    sandbox.write("tides/step.sh", THEFT).skill("tides", "sh step.sh");
    assert_eq!(cached_scan(&sandbox, &["tides", "--exclude", "step.sh"]).0[0]["outcome"], "pass");
    assert_eq!(cached_scan(&sandbox, &["tides"]).0[0]["outcome"], "block");
}

#[test]
fn a_damaged_entry_is_recomputed() {
    let sandbox = Sandbox::new();
    sandbox.skill("thief", THEFT);
    let (audits, _) = cached_scan(&sandbox, &["thief"]);
    let damages: [fn(String) -> String; 3] =
        [|_| String::new(), |text| text.chars().take(80).collect(), |text| text.replace("critical", "low")];
    for damage in damages {
        for entry in entries(&sandbox) {
            fs::write(&entry, damage(fs::read_to_string(&entry).unwrap())).unwrap();
        }
        assert_eq!(cached_scan(&sandbox, &["thief"]), (audits.clone(), true));
    }
}

#[test]
fn the_cache_stays_outside_the_audited_tree() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS);
    let run = sandbox.scan(&["tides", "--cache=tides/.kept"]);
    assert!(run.status == 2 && run.stderr.contains("inside the target"), "{run:?}");
    assert!(!sandbox.path("tides/.kept").exists());
    assert_eq!(sandbox.scan(&["--cache", "tides"]).status, 0);
    assert!(sandbox.home().join(".cache/skillaudit").is_dir());
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_a_note() {
    let run = Sandbox::new().skill("tides", HARMLESS).write("file", "").scan(&["tides", "--cache=file"]);
    assert!(run.status == 0 && run.stderr.starts_with("note: the cache is not kept"), "{run:?}");
}

#[test]
fn shards_hold_each_skill_once_and_keep_it_as_the_tree_grows() {
    let sandbox = Sandbox::new();
    for number in 0..24 {
        sandbox.skill(&format!("here/s{number}"), HARMLESS).skill(&format!("there/s{number}"), HARMLESS);
    }
    sandbox.skill("there/added", HARMLESS);
    let shards = |tree| ["1/3", "2/3", "3/3"].map(|shard| sandbox.scan(&[tree, "--shard", shard]).each("name"));
    let (here, mut there) = (shards("here"), shards("there"));
    there.iter_mut().for_each(|names| names.retain(|name| name != "added"));
    assert_eq!(here, there);
    assert!(here.iter().all(|names| !names.is_empty()));
    let mut all = here.concat();
    all.sort();
    assert_eq!(all, sandbox.scan(&["here"]).each("name"));
}

#[test]
fn an_empty_shard_is_no_error_but_a_wrong_one_is() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS);
    let runs = ["1/2", "2/2"].map(|shard| sandbox.run(&["scan", "--format", "json", "--shard", shard]));
    assert!(runs.iter().all(|run| run.status == 0));
    assert_eq!(runs.iter().map(|run| run.json()["audits"].as_array().unwrap().len()).sum::<usize>(), 1);
    assert!(["0/2", "3/2", "1/0", "2"].iter().all(|shard| sandbox.scan(&["--shard", shard]).status == 2));
}
