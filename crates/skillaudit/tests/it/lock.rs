//! `approve` and `verify`.

use std::fs;

use crate::support::{HARMLESS, Sandbox, THEFT};
use crate::weather::{HOME_HOST, OTHER_HOST};

fn approved() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.weather("skills/weather", HOME_HOST).skill("skills/tides", HARMLESS).skill("skills/moon", HARMLESS);
    sandbox.run(&["approve", "skills"]).says(0, "3 skills approved in skillaudit.lock");
    sandbox
}

#[test]
fn verify_tells_the_five_states_apart() {
    let sandbox = approved();
    sandbox.skill("skills/same", HARMLESS).run(&["approve", "skills/same"]).says(0, "approved  skills/same");
    sandbox.run(&["verify", "skills"]).says(0, "4 skills: 4 unchanged");

    sandbox.weather("skills/weather", OTHER_HOST).reword("skills/tides").skill("skills/fresh", HARMLESS);
    fs::remove_dir_all(sandbox.path("skills/moon")).unwrap();
    let report = sandbox.run(&["verify", "--format", "json"]).json();
    let states = report["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|skill| format!("{} {}", skill["name"], skill["status"]).replace('"', ""));
    let expected = ["fresh never-approved", "same unchanged", "tides no-new-power", "weather new-power", "moon gone"];
    assert_eq!(states.collect::<Vec<_>>(), expected);
    for format in ["terminal", "markdown"] {
        sandbox.run(&["verify", "-f", format]).says(1, &format!("WEATHER_API_KEY now goes to {OTHER_HOST}"));
    }
    sandbox.run(&["approve"]).says(0, "dropped   skills/moon");
    sandbox.run(&["verify"]).says(0, "4 skills: 4 unchanged");
}

#[test]
fn any_change_fails_unless_the_flag_lets_a_harmless_one_through() {
    let sandbox = approved();
    sandbox.reword("skills/weather").run(&["verify", "skills/weather"]).says(1, "1 skill: 1 changed, no new power");
    sandbox.run(&["verify", "skills", "--allow-no-new-power"]).says(0, "changed, no new power");
    sandbox
        .weather("skills/weather", OTHER_HOST)
        .run(&["verify", "skills", "--allow-no-new-power"])
        .says(1, "changed, new power");
}

#[test]
fn a_deleted_target_is_gone_and_a_mistyped_one_is_an_error() {
    let sandbox = approved();
    sandbox.run(&["verify", "skils"]).says(2, "skils: no such file or folder");
    fs::remove_dir_all(sandbox.path("skills")).unwrap();
    sandbox.run(&["verify", "skills"]).says(1, "3 skills: 3 gone");
    sandbox.run(&["verify"]).says(1, "3 skills: 3 gone");
}

#[test]
fn the_lock_is_sorted_stable_and_moves_with_its_project() {
    let sandbox = approved();
    let lock = sandbox.read("skillaudit.lock");
    let paths: Vec<_> = lock.lines().filter_map(|line| line.strip_prefix("path = ")).collect();
    assert_eq!(paths, [r#""skills/moon""#, r#""skills/tides""#, r#""skills/weather""#]);
    assert!(lock.contains("\nversion = 2\n") && lock.contains(&format!("contacts = [\"{HOME_HOST}\"]")), "{lock}");
    sandbox.run(&["approve", "./skills/weather/", sandbox.path("skills/moon").to_str().unwrap()]).says(0, "2 skills");
    assert_eq!(sandbox.read("skillaudit.lock"), lock);

    fs::create_dir(sandbox.path("clone")).unwrap();
    fs::rename(sandbox.path("skills"), sandbox.path("clone/skills")).unwrap();
    sandbox.write("clone/skillaudit.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    sandbox.run(&["verify", "clone", "--lock", "clone/skillaudit.lock"]).says(0, "3 unchanged");
}

#[test]
fn a_blocked_or_unauditable_skill_approves_nothing() {
    let sandbox = approved();
    let lock = sandbox.read("skillaudit.lock");
    sandbox.reword("skills/moon").run(&["approve", "skills", "none"]).says(2, "nothing was approved");
    sandbox.skill("skills/tides", THEFT).run(&["approve", "skills"]).says(1, "skills/tides is blocked");
    assert_eq!(sandbox.read("skillaudit.lock"), lock);
    sandbox.run(&["approve", "skills", "--force"]).says(0, "accepted");
    assert!(sandbox.read("skillaudit.lock").contains("[[skill.accepted]]"));
    sandbox.reword("skills/tides").run(&["verify", "--allow-no-new-power"]).says(0, "no new power");
    sandbox.run(&["approve", "skills/moon", "--lock", "skills/moon/skillaudit.lock"]).says(2, "inside the skill");
}

#[test]
fn a_change_under_a_version_1_lock_fails_until_it_is_approved_again() {
    let sandbox = approved();
    let coarse = sandbox.read("skillaudit.lock").replace("version = 2", "version = 1").replace("edition = 2\n", "");
    sandbox.write("skillaudit.lock", coarse).run(&["verify"]).says(0, "3 unchanged");
    sandbox.run(&["approve", "skills/moon"]).says(0, "1 skill approved");
    sandbox.reword("skills/moon").run(&["verify", "--allow-no-new-power"]).says(0, "no new power");
    sandbox.reword("skills/tides").run(&["verify", "--allow-no-new-power"]).says(1, "version 1 lock");
}

#[test]
fn a_broken_lock_names_its_fault_and_is_left_alone() {
    let sandbox = approved();
    let lock = sandbox.read("skillaudit.lock");
    for (text, cause) in [
        (lock.replacen("[[skill]]", "<<<<<<< HEAD\n[[skill]]", 1), "line 4 is a merge conflict marker"),
        (lock.replacen("version = 2", "version = 3\nshape = 0", 1), "it has version 3"),
        (lock.replacen("digest", "digets", 1), "unknown field `digets`"),
        (lock.replace("skills/moon", "skills/tides"), "lists skills/tides twice"),
        (String::new(), "missing field `version`"),
    ] {
        sandbox.write("skillaudit.lock", &text).run(&["verify"]).says(2, cause);
        sandbox.run(&["approve"]).says(2, cause);
        assert_eq!(sandbox.read("skillaudit.lock"), text);
    }
    sandbox.run(&["verify", "--lock", "none.lock"]).says(2, "there is no lock at none.lock");
}

#[test]
fn what_is_installed_can_be_approved_in_the_users_own_lock() {
    let sandbox = Sandbox::new();
    sandbox.weather(&sandbox.at_home(".claude/skills/weather"), HOME_HOST);
    sandbox.run(&["approve", "--installed", "--user"]).says(0, "1 skill approved");
    assert!(
        sandbox.read(sandbox.at_home(".config/skillaudit/skillaudit.lock")).contains("\"~/.claude/skills/weather\"")
    );
    sandbox.run(&["verify", "--installed", "--user"]).says(0, "1 unchanged");
    fs::remove_dir_all(sandbox.at_home(".claude")).unwrap();
    sandbox.run(&["verify", "--installed", "--user"]).says(1, "1 gone");
}
