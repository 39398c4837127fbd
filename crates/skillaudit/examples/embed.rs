// Audits the skills at a path, and fails unless all of them pass.

use std::io::{Write, stdout};
use std::process::ExitCode;

use skillaudit::Auditor;
use skillaudit::model::{Outcome, printable};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    skillaudit::serve_if_worker();

    let path = std::env::args_os().nth(1).ok_or("usage: embed PATH")?;
    let auditor = Auditor::builder().build()?;
    let mut status = ExitCode::SUCCESS;
    for audit in auditor.audit(path)? {
        writeln!(stdout(), "{}: {}", printable(&audit.path), printable(&audit.summary))?;
        if audit.outcome != Outcome::Pass {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
