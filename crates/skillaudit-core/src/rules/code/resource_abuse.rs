use super::evidence::{attack, is_aside, weakness};
use crate::facts::Operation;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "resource-abuse",
    title: "Exhausts the machine's resources",
    category: Category::Malware,
    severity: Critical,
    finds: "Fork bombs, which block; allocations of many gigabytes, thousands of processes, and loops or \
        recursion that can only spin; and requests in a loop that has no way out, which are a note.",
    impact: "The machine stalls, or the user's quota and money run out.",
    remediation: &["Bound every loop and allocation."],
    refs: &[
        "aig:T04",
        "skillspector:EA4",
        "cisco:RESOURCE_ABUSE_FORK_BOMB",
        "cisco:RESOURCE_ABUSE_LARGE_ALLOCATION",
        "clawhub:autonomous_credential_egress",
        "cwe:400",
    ],
    fires: &[
        File("a.sh", "b() { b | b & }; b"),
        File("a.py", "import os\nwhile True:\n    os.fork()"),
        File("a.py", "x = bytearray(64 * 1024 * 1024 * 1024)"),
        File("a.py", "import subprocess\nfor _ in range(50000):\n    subprocess.Popen(['sleep', '99'])"),
        File(
            "a.py",
            "import os\ndef more():\n    while True:\n        if os.fork() == 0:\n            more()\n        if done():\n            break",
        ),
        File("a.js", "const all = [];\nwhile (true) all.push('x');"),
        File("a.py", "def down(n):\n    return n * down(n - 1)"),
    ],
    quiet: &[
        File("a.py", "import os\nif os.fork() == 0:\n    print('child')"),
        File("a.py", "x = bytearray(1024 * 1024)"),
        File("a.py", "def down(n):\n    return n * down(n - 1) if n else 1"),
        File("a.py", "import time\nwhile True:\n    time.sleep(60)"),
    ],
    check,
};

const HUGE_BYTES: u64 = 8 << 30;

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let multiplies = |fact: &&Fact| match fact.operation() {
        Some(Operation::Fork) => fact.manner.contains(Manner::ENDLESS),
        other => matches!(other, Some(Operation::Replicate)),
    };
    for fact in skill.facts.iter().filter(multiplies) {
        hits.push(attack(skill, fact, "Starts copies of itself without end."));
    }
    for fact in skill.facts {
        if let Some(Operation::Runaway(fault)) = fact.operation() {
            hits.push(weakness(skill, fact, Weakness, format!("{fault}.")));
        }
        let Some(Operation::Allocate(size)) = fact.operation() else { continue };
        if *size >= HUGE_BYTES {
            hits.push(weakness(skill, fact, Weakness, format!("Allocates {} GiB at once.", size >> 30)));
        }
    }
    for fact in skill.facts.iter().filter(|fact| fact.manner.contains(Manner::ENDLESS) && !is_aside(skill, fact)) {
        if let Act::Send(transfer) = &fact.act {
            hits.push(Hit::on(fact, Note, format!("Contacts {} in a loop that has no way out.", transfer.to.phrase())));
        }
    }
}
