//! All that the binary does differently from one system to another.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The running program. On Linux this holds even after an upgrade replaces its file.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if cfg!(target_os = "linux") && running.exists() { Ok(running) } else { std::env::current_exe() }
}

/// A command that starts another copy of this program, under its usual name in process lists.
pub(crate) fn own_command() -> io::Result<Command> {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut command = Command::new(own_program()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, "skillaudit");
    Ok(command)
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

/// Makes a folder and those above it, for their owner alone where the system has such modes.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The user's login name as the environment gives it, or else their number. OpenClaw gives a gate no environment.
pub(crate) fn login_name() -> Option<String> {
    let named = ["USER", "LOGNAME", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
    let named = named.filter(|name| !name.is_empty());
    #[cfg(unix)]
    let named = named.or_else(|| Some(format!("uid {}", rustix::process::getuid().as_raw())));
    named
}
