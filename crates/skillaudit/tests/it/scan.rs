use crate::support::{HARMLESS, Sandbox};

#[test]
fn a_harmless_skill_passes_in_silence() {
    let run = Sandbox::new().skill("tides", HARMLESS).scan(&["tides"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert_eq!(run.each("outcome"), ["pass"]);
}
