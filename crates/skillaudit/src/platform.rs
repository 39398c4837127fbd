//! What the supervisor does differently on each system.

use std::io;
use std::path::PathBuf;

/// The running program. On Linux this holds even after an upgrade replaces its file.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if cfg!(target_os = "linux") && running.exists() { Ok(running) } else { std::env::current_exe() }
}

/// Keeps a worker that aborts from leaving a core file.
pub(crate) fn forbid_core_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // Lowering a limit cannot be refused, and the audit does not depend on it.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
}
