//! A throw-away PostgreSQL cluster. Set `POSTGRES_BIN` if its programs are neither on `PATH` nor where Debian has them.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use super::harness::eventually;
use crate::support::skip;

pub(super) struct Postgres {
    programs: PathBuf,
    folder: tempfile::TempDir,
    port: u16,
    /// PostgreSQL refuses to run as root.
    needs_own_user: bool,
}

impl Postgres {
    /// Starts a cluster, or says that `test` is skipped.
    pub(super) fn start(test: &str) -> Option<Self> {
        let Some(programs) = programs() else {
            skip(&format!("{test} on PostgreSQL: found no initdb; install PostgreSQL or set POSTGRES_BIN"));
            return None;
        };
        let (folder, needs_own_user) =
            (tempfile::tempdir().unwrap(), succeed(Command::new("id").arg("-u")).trim() == "0");
        if needs_own_user {
            succeed(Command::new("chown").arg("postgres").arg(folder.path()));
        }
        let mut postgres = Self { programs, folder, port: 0, needs_own_user };
        succeed(postgres.command("initdb").args(["-Upostgres", "-Atrust", "-EUTF8", "--no-locale", "--no-sync"]));
        eventually("a free port", || {
            postgres.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            postgres.try_start()
        });
        postgres.sql("postgres", "CREATE ROLE skillaudit LOGIN");
        Some(postgres)
    }

    /// The URL of a new database, whose owner is no superuser.
    pub(super) fn database(&self, name: &str) -> String {
        self.sql("postgres", &format!("CREATE DATABASE {name} OWNER skillaudit"));
        format!("postgres://skillaudit@127.0.0.1:{}/{name}", self.port)
    }

    pub(super) fn sql(&self, database: &str, sql: &str) -> String {
        let url = format!("postgres://postgres@127.0.0.1:{}/{database}", self.port);
        succeed(self.command("psql").args(["-XAtc", sql, &url])).trim().to_owned()
    }

    /// Stops it as a crash would.
    pub(super) fn crash(&self) {
        let _ = self.command("pg_ctl").args(["stop", "-wm", "immediate"]).output();
    }

    pub(super) fn restart(&self) {
        eventually("PostgreSQL to start", || self.try_start());
    }

    fn try_start(&self) -> Option<()> {
        let options = format!("-h 127.0.0.1 -p {} -k '' -c fsync=off -c shared_buffers=16MB", self.port);
        let started = self.command("pg_ctl").args(["start", "-w", "-l", "log", "-o", &options]).output().unwrap();
        started.status.success().then_some(())
    }

    fn command(&self, program: &str) -> Command {
        let program = self.programs.join(program);
        let mut command = Command::new(if self.needs_own_user { "setpriv".as_ref() } else { program.as_path() });
        if self.needs_own_user {
            command.args(["--reuid=postgres", "--regid=postgres", "--clear-groups"]).arg(program);
        }
        command.current_dir(self.folder.path()).env("PGDATA", self.folder.path().join("data"));
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

fn programs() -> Option<PathBuf> {
    let debian =
        std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|at| at.path().join("bin"));
    let folders: Vec<_> = match std::env::var_os("POSTGRES_BIN") {
        Some(chosen) => vec![chosen.into()],
        None => std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).chain(debian).collect(),
    };
    folders.into_iter().find(|folder| ["initdb", "pg_ctl", "psql"].iter().all(|name| folder.join(name).is_file()))
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
