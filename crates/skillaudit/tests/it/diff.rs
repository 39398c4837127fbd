use serde_json::json;

use crate::support::{HARMLESS, Sandbox, THEFT};
use crate::weather::{HOME_HOST, OTHER_HOST, zipped};

#[test]
fn a_key_pointed_at_a_new_host_shows_as_exactly_that() {
    let sandbox = Sandbox::new();
    sandbox.weather("old/weather", HOME_HOST).write("new.zip", zipped(OTHER_HOST));
    let sentence = format!("WEATHER_API_KEY now goes to {OTHER_HOST} (it went to {HOME_HOST})");
    sandbox.run(&["diff", "old/weather", "new.zip"]).says(1, &format!("{sentence}  scripts/forecast.py:5"));
    sandbox
        .run(&["diff", "old/weather", "new.zip", "-f", "markdown"])
        .says(1, &format!("| + | **secret flow** | `{sentence}` |"));

    let diff = &sandbox.run(&["diff", "old/weather", "new.zip", "-f", "json"]).json()["diffs"][0];
    let places = json!([{"file": "scripts/forecast.py", "line": 5}]);
    assert_eq!(diff["gained"], json!([{"section": "contacts", "value": OTHER_HOST, "places": places}]));
    assert_eq!(diff["lost"], json!([{"section": "contacts", "value": HOME_HOST, "places": places}]));
    assert_eq!((&diff["flows_gained"], &diff["flows_lost"]), (&json!([]), &json!([])));
}

#[test]
fn only_a_gain_fails() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("a/tides", HARMLESS)
        .skill("b/tides", HARMLESS)
        .reword("b/tides")
        .skill("c/tides", &format!("{HARMLESS}\n{THEFT}"));
    sandbox.run(&["diff", "a", "a"]).says(0, "unchanged");
    sandbox.run(&["diff", "a", "b"]).says(0, "changed, with no new power");
    sandbox.run(&["diff", "a", "c"]).says(1, "+ finding");
    sandbox.run(&["diff", "c", "a"]).says(0, "- mended");
}

#[test]
fn folders_of_skills_are_paired_by_place_then_by_name() {
    let sandbox = Sandbox::new();
    sandbox.skill("old/same", HARMLESS).skill("old/dropped", HARMLESS).weather("old/weather", HOME_HOST);
    sandbox
        .skill("new/same", HARMLESS)
        .skill("new/fresh", HARMLESS)
        .weather("new/moved/weather", HOME_HOST)
        .reword("new/moved/weather");
    let run = sandbox.run(&["diff", "old", "new/"]);
    run.says(1, "fresh  added, with new power")
        .says(1, "dropped  removed")
        .says(1, "weather  changed, with no new power");
    run.says(1, "4 skills: 1 with new power, 1 with no new power, 1 removed, 1 unchanged");
}

#[test]
fn a_side_that_cannot_be_audited_is_an_error_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("tides", HARMLESS)
        .run(&["diff", "tides", "none", "-o", "out.md"])
        .says(2, "none: no such file or folder");
    assert!(!sandbox.path("out.md").exists());
    sandbox.run(&["diff", "-", "-"]).says(2, "only one of the two");
}
