//! Workers that fail, and supervisors that die.

use crate::support::{Sandbox, THEFT};

#[test]
fn a_file_that_outgrows_a_worker_costs_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.skill("heavy", THEFT).write("heavy/table.py", "a=[b(1),b(2),b(3),b(4)]\n".repeat(40_000));
    sandbox.skill("next", THEFT);
    let run = sandbox.scan(&["--max-memory", "70MB", "--jobs", "1"]);
    assert_eq!(run.each("outcome"), ["block", "block"]);
    let audits = run.audits();
    let gaps = audits[0]["coverage"]["gaps"].as_array().unwrap();
    assert!(gaps.iter().all(|gap| gap["file"] == "table.py"), "{gaps:?}");
    assert!(gaps.iter().any(|gap| gap["reason"].as_str().unwrap().contains("--max-memory")), "{gaps:?}");
    assert_eq!(audits[1]["coverage"]["gaps"], serde_json::json!([]));
}

#[cfg(target_os = "linux")]
mod processes {
    use std::fs;
    use std::io::{BufRead, BufReader};
    use std::process::{Child, ChildStdout, Stdio};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    use crate::support::{HARMLESS, Sandbox};

    const SKILLS: usize = 400;

    /// A scan that cannot end until its output is read, and the ids of its workers.
    fn held_scan(sandbox: &Sandbox) -> (Child, BufReader<ChildStdout>, Vec<i32>) {
        for number in 0..SKILLS {
            sandbox.skill(&format!("s{number}"), HARMLESS);
        }
        let mut command = sandbox.command(&["scan", "--format", "jsonl", "--jobs", "2"]);
        let mut scan = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(scan.stdout.take().unwrap());
        output.fill_buf().unwrap();
        let ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let workers: Vec<i32> = ids.filter(|id| parent_if_alive(*id) == Some(scan.id())).collect();
        assert!(!workers.is_empty());
        (scan, output, workers)
    }

    fn parent_if_alive(id: i32) -> Option<u32> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        fields.next()?.parse().ok()
    }

    #[test]
    fn a_killed_scan_leaves_no_worker() {
        let sandbox = Sandbox::new();
        let (mut scan, _output, workers) = held_scan(&sandbox);
        scan.kill().unwrap();
        scan.wait().unwrap();
        let all_gone = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            workers.iter().all(|id| parent_if_alive(*id).is_none())
        });
        assert!(all_gone);
    }

    #[test]
    fn killed_workers_are_replaced_and_no_audit_suffers() {
        let sandbox = Sandbox::new();
        let (scan, output, workers) = held_scan(&sandbox);
        for id in workers {
            kill_process(Pid::from_raw(id).unwrap(), Signal::KILL).unwrap();
        }
        let passed = output.lines().filter(|line| line.as_ref().unwrap().contains(r#""outcome":"pass""#)).count();
        let ended = scan.wait_with_output().unwrap();
        assert_eq!((passed, ended.status.code(), ended.stderr), (SKILLS, Some(0), Vec::new()));
    }
}
