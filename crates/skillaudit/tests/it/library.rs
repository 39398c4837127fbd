//! The library, as a program that embeds it calls it.

use std::time::Duration;

use skillaudit::model::{DiffVerdict, Outcome};
use skillaudit::{Approved, Approving, Auditor, Builder, Error, Limits, Selection, Status};

use crate::support::{HARMLESS, Run, Sandbox, THEFT, skip};

fn builder() -> Builder {
    Auditor::builder().worker(env!("CARGO_BIN_EXE_skillaudit"))
}

#[test]
fn it_gives_the_audits_that_the_command_gives() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/tides", HARMLESS).skill("skills/waves", THEFT);
    let folder = sandbox.path("skills");
    let audits = builder().build().unwrap().audit(&folder).unwrap();
    assert_eq!(audits.iter().map(|audit| audit.outcome).collect::<Vec<_>>(), [Outcome::Pass, Outcome::Block]);
    for (ours, mut printed) in audits.iter().zip(sandbox.scan(&[folder.to_str().unwrap()]).audits()) {
        let ours = serde_json::to_value(ours).unwrap();
        printed["audited_at"] = ours["audited_at"].clone();
        assert_eq!(ours, printed);
    }
}

#[test]
fn files_in_memory_have_the_digest_of_the_folder() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", THEFT);
    let auditor = builder().build().unwrap();
    let audit = auditor.audit_files("tides", vec![("SKILL.md".into(), sandbox.read("tides/SKILL.md").into())]);
    assert_eq!((audit.outcome, audit.path.as_str()), (Outcome::Block, "tides"));
    assert_eq!(audit.digest, auditor.audit(sandbox.path("tides")).unwrap()[0].digest);
}

#[test]
fn an_upload_is_known_by_its_own_name_and_stays_in_its_temporary_folder() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", THEFT);
    let (auditor, text) = (builder().build().unwrap(), sandbox.read("tides/SKILL.md"));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("SKILL.md", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
    let (zip, outside) = (zip.finish().unwrap().into_inner(), sandbox.path("planted.zip"));
    for (name, bytes) in [("SKILL.md", text.as_bytes()), ("..", &zip), (outside.to_str().unwrap(), &zip)] {
        let audit = auditor.audit_bytes(name, bytes).unwrap().remove(0);
        assert_eq!((audit.outcome, audit.path.as_str()), (Outcome::Block, name));
    }
    assert!(!outside.exists());
    let script = auditor.audit_bytes("run.sh", b"# tides\necho tide\n").unwrap_err();
    assert!(script.to_string().starts_with("run.sh: not a skill"), "{script}");
}

#[test]
fn each_failure_has_its_own_kind() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "").write("wrong.toml", "\nfail-on = 3\n");
    let auditor = builder().build().unwrap();
    assert!(matches!(auditor.audit(sandbox.path("empty")), Err(Error::NoSkill(_))));
    // Neither is fetched or read from standard input.
    for path in ["github:owner/repo", "-"] {
        assert!(matches!(auditor.audit(path), Err(Error::Unreadable { cause, .. }) if cause.contains("no such file")));
    }
    let wrong = builder().settings(sandbox.path("wrong.toml")).build();
    assert!(matches!(wrong, Err(Error::Settings(message)) if message.contains("wrong.toml:2")));
    assert!(matches!(builder().trust_host("https://a.example/x").build(), Err(Error::Settings(_))));
}

#[test]
fn a_program_that_does_not_serve_is_never_started_as_the_worker() {
    let unprepared = Auditor::builder().build();
    assert!(matches!(unprepared, Err(Error::Worker(message)) if message.contains("serve_if_worker")));
    for program in [std::env::current_exe().unwrap(), "missing".into()] {
        assert!(matches!(Auditor::builder().worker(program).build(), Err(Error::Worker(_))));
    }
}

#[test]
fn a_file_that_stops_a_worker_is_reported_and_the_auditor_lives_on() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("tides/slow.py", "print(1 + 2)\n".repeat(200_000));
    let auditor = builder().max_cpu_per_file(Duration::from_millis(1)).build().unwrap();
    for _ in 0..2 {
        let audit = auditor.audit(sandbox.path("tides")).unwrap().remove(0);
        assert!(audit.outcome != Outcome::Pass && !audit.coverage.complete, "{audit:?}");
    }
}

#[test]
fn limits_and_exclusions_show_in_coverage() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("tides/big.sh", "echo tide\n".repeat(500)).write("tides/old.py", "pass\n");
    let mut limits = Limits::default();
    limits.file_bytes = 1000;
    let audit =
        builder().limits(&limits).exclude("*.py").build().unwrap().audit(sandbox.path("tides")).unwrap().remove(0);
    assert_eq!(audit.coverage.gaps.iter().map(|gap| gap.file.as_str()).collect::<Vec<_>>(), ["big.sh", "old.py"]);
}

#[test]
fn a_diff_shows_new_power_and_a_baseline_accepts_it() {
    let sandbox = Sandbox::new();
    sandbox.skill("old/tides", HARMLESS).skill("new/tides", THEFT);
    let (auditor, new) = (builder().build().unwrap(), sandbox.path("new"));
    let diffs = auditor.diff(sandbox.path("old"), &new).unwrap();
    assert!(diffs.len() == 1 && diffs[0].verdict == DiffVerdict::NewPower && !diffs[0].new_findings.is_empty());

    sandbox.write("accepted.json", auditor.baseline(&new, "Our own drop box").unwrap());
    let audit = builder().baseline(sandbox.path("accepted.json")).build().unwrap().audit(&new).unwrap().remove(0);
    assert_eq!((audit.outcome, audit.suppressed[0].reason.as_str()), (Outcome::Pass, "Our own drop box"));
}

#[test]
fn an_approval_holds_until_the_skill_gains_power() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/tides", HARMLESS);
    let (auditor, lock) = (builder().build().unwrap(), sandbox.path("skillaudit.lock"));
    let skills = Selection::Targets(vec![sandbox.path("skills").display().to_string()]);
    assert!(matches!(auditor.verify(&lock, &skills), Err(Error::Lock(_))));
    assert!(matches!(auditor.approve(&lock, &skills, &Approving::default()), Ok(Approved::Written { .. })));
    assert!(!auditor.verify(&lock, &skills).unwrap().failed);

    sandbox.skill("skills/tides", THEFT);
    let verification = auditor.verify(&lock, &skills).unwrap();
    assert!(verification.failed && verification.checks[0].status == Status::NewPower);
    assert!(matches!(auditor.approve(&lock, &skills, &Approving::default()), Ok(Approved::Refused(_))));
}

#[test]
fn the_inventory_says_who_loads_a_skill() {
    const PROJECT: &str = "SKILLAUDIT_TEST_PROJECT";
    let Some(project) = std::env::var_os(PROJECT) else {
        // It reads the home folder, so this test runs again in a process with a made-up one.
        let sandbox = Sandbox::new();
        sandbox.skill(".claude/skills/tides", THEFT);
        let this_test = ["--exact", "library::the_inventory_says_who_loads_a_skill"];
        let mut again = sandbox.command_of(&std::env::current_exe().unwrap(), &this_test);
        let run = Run::of(again.env(PROJECT, sandbox.path("")));
        return assert!(run.status == 0 && run.stdout.contains("1 passed"), "{run:?}");
    };
    let audits = builder().build().unwrap().installed(project).unwrap();
    let tides = audits.iter().find(|audit| audit.name == "tides").unwrap();
    assert!(tides.outcome == Outcome::Block && tides.installed.iter().any(|place| place.agent == "claude"));
}

#[test]
fn the_example_serves_as_its_own_worker() {
    let example = format!("examples/embed{}", std::env::consts::EXE_SUFFIX);
    let example = std::path::Path::new(env!("CARGO_BIN_EXE_skillaudit")).with_file_name(example);
    if !example.exists() {
        return skip("the example: a run of one test target does not build it");
    }
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).skill("waves", THEFT);
    let statuses = ["tides", "waves"].map(|skill| Run::of(&mut sandbox.command_of(&example, &[skill])).status);
    assert_eq!(statuses, [0, 1]);
}
