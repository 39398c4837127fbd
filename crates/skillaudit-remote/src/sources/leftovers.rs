//! What a fetch would leave behind if the program were interrupted: folders, and git still downloading.

use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { folders: Vec::new(), groups: Vec::new() });

struct Leftovers {
    folders: Vec<PathBuf>,
    groups: Vec<u32>,
}

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every fetch and removes its files, then calls `exit`. Until that returns, no fetch goes on.
pub fn abandon_all(exit: impl FnOnce()) {
    let leftovers = leftovers();
    leftovers.groups.iter().copied().for_each(end_group);
    for folder in &leftovers.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    exit();
}

pub(super) fn temporary_folder() -> std::io::Result<TempDir> {
    let mut leftovers = leftovers();
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("skillaudit-").tempdir()?;
    leftovers.folders.retain(|folder| folder.exists());
    leftovers.folders.push(folder.path().to_owned());
    Ok(folder)
}

/// A program in a process group of its own. Dropping it also ends the helpers that it started.
pub(super) struct Group(pub(super) Child);

impl Group {
    pub(super) fn spawn(command: &mut Command) -> std::io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut leftovers = leftovers();
        let child = command.spawn()?;
        leftovers.groups.push(child.id());
        Ok(Self(child))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        leftovers().groups.retain(|&id| id != self.0.id());
        if let Ok(None) = self.0.try_wait() {
            end_group(self.0.id());
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }
}

#[cfg(unix)]
fn end_group(id: u32) {
    if let Some(group) = rustix::process::Pid::from_raw(id.cast_signed()) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}

#[cfg(not(unix))]
fn end_group(_: u32) {}
