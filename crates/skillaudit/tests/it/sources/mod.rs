//! Remote targets, against local repositories and loopback servers.

mod clawhub;
mod git;
mod links;

use std::path::Path;
use std::process::Command;

use crate::support::{Run, Sandbox};

impl Sandbox {
    /// Scans a target, and checks that no temporary file is left. No service's real address is ever in force.
    fn fetch(&self, target: &str, environment: &[(&str, &str)]) -> Run {
        let scratch = self.home().join("scratch");
        std::fs::create_dir_all(&scratch).unwrap();
        let mut command = self.command(&["scan", "--format", "jsonl", "--", target]);
        command.envs(["SKILLAUDIT_GITHUB_URL", "SKILLAUDIT_CLAWHUB_URL"].map(|name| (name, self.file_url("forge"))));
        let run = Run::of(command.env("TMPDIR", &scratch).envs(environment.iter().copied()));
        assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 0, "{run:?}");
        run
    }

    fn file_url(&self, folder: &str) -> String {
        format!("file://{}", self.path(folder).display())
    }

    fn git(&self, repository: &str, arguments: &[&str]) -> String {
        let mut command: Command =
            self.command_of(Path::new("git"), &["-c", "user.name=Test", "-c", "user.email=test@git.example"]);
        let run = Run::of(command.args(arguments).current_dir(self.path(repository)));
        assert_eq!(run.status, 0, "{run:?}");
        run.stdout.trim().to_owned()
    }

    /// Commits all of a folder, making it a repository first, and returns the commit.
    fn commit(&self, repository: &str) -> String {
        self.git(repository, &["init", "--quiet", "--initial-branch=main"]);
        self.git(repository, &["config", "uploadpack.allowFilter", "true"]);
        self.git(repository, &["add", "--all", "--force"]);
        self.git(repository, &["commit", "--quiet", "--allow-empty", "--message=Change"]);
        self.git(repository, &["rev-parse", "HEAD"])
    }

    fn digest(&self, folder: &str) -> String {
        self.scan(&[folder]).each("digest").remove(0)
    }
}
