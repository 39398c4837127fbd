//! Which program serves as the worker.

use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use super::worker;

static RUNNING_PROGRAM_SERVES: AtomicBool = AtomicBool::new(false);

/// Lets copies of this program serve as workers. Call it first in `main`: in a worker it never returns.
pub fn serve_if_worker() {
    if worker::is_worker() {
        process::exit(i32::from(worker::serve() != ExitCode::SUCCESS));
    }
    RUNNING_PROGRAM_SERVES.store(true, Ordering::Relaxed);
}

/// The named program's full path, or `None` for the running one.
pub(crate) fn check_program(named: Option<&Path>) -> Result<Option<PathBuf>, String> {
    let Some(named) = named else {
        // A copy that does not serve would run the host's own `main`, and start copies without end.
        let advice = "there is no worker: call `skillaudit::serve_if_worker()` first in `main`, or `Builder::worker`";
        return RUNNING_PROGRAM_SERVES.load(Ordering::Relaxed).then_some(None).ok_or(advice.to_owned());
    };
    let cannot_run = |error| format!("cannot run the worker {}: {error}", named.display());
    let program = named.canonicalize().map_err(cannot_run)?;
    let answer = Command::new(&program).arg("--version").stdin(Stdio::null()).output().map_err(cannot_run)?;
    let wanted = concat!("skillaudit ", env!("CARGO_PKG_VERSION"));
    if answer.stdout.trim_ascii() != wanted.as_bytes() {
        return Err(format!("the worker {} is not {wanted}", named.display()));
    }
    Ok(Some(program))
}
