//! Runs `git` in an empty bare repository, watched for time and size.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use skillaudit_model::printable;
use tempfile::TempDir;
use url::Url;

use crate::http::{is_loopback, without_secrets};
use crate::sources::leftovers::Group;
use crate::sources::{Error, Job, temporary_folder};

const SETTINGS: [(&str, &str); 9] = [
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("fetch.writeCommitGraph", "false"),
    // Kept as one pack, so that its size on disk is the size of the download.
    ("fetch.unpackLimit", "1"),
    ("transfer.bundleURI", "false"),
    ("credential.interactive", "false"),
    ("protocol.version", "2"),
];

/// Set when we run inside one of the user's own git hooks; they would point git at that repository.
const REPOSITORY_VARIABLES: [&str; 9] = [
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_QUARANTINE_PATH",
];

/// Git asks a helper only for the host that it is set for, also after a redirect.
const TOKEN_HELPER: &str =
    r#"!f() { test "$1" = get && printf 'username=x-access-token\npassword=%s\n' "$SKILLAUDIT_GIT_TOKEN"; }; f"#;

const MAX_MESSAGE_BYTES: usize = 8 << 10;

pub(super) struct Git<'a> {
    job: &'a Job<'a>,
    url: &'a Url,
    folder: TempDir,
}

impl<'a> Git<'a> {
    /// An empty repository whose `origin` is `url`.
    pub(super) fn init(job: &'a Job<'a>, url: &'a Url) -> Result<Self, Error> {
        let git = Self { job, url, folder: temporary_folder()? };
        git.text(&["init", "--quiet", "--bare", "--template="])?;
        Ok(git)
    }

    pub(super) fn text(&self, arguments: &[&str]) -> Result<String, Error> {
        let mut output = Vec::new();
        self.run(arguments, b"")?.read_to_end(&mut output)?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    /// Runs git to its end and returns what it printed, in a file without a name.
    pub(super) fn run(&self, arguments: &[&str], input: &[u8]) -> Result<File, Error> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut output = tempfile::tempfile()?;
        let mut command = self.command();
        command.args(arguments).stdin(stdin).stdout(output.try_clone()?).stderr(Stdio::piped());
        let mut child = Group::spawn(&mut command)
            .map_err(|error| Error::Git(format!("cannot run it ({error}): is it installed?")))?;
        let stderr = child.0.stderr.take();
        let messages = std::thread::spawn(|| stderr.map(last_words).unwrap_or_default());
        if self.watch(&mut child.0, &output)? {
            output.rewind()?;
            return Ok(output);
        }
        // A lingering `ssh` master can hold the pipe open for ever.
        for _ in (0..200).take_while(|_| !messages.is_finished()) {
            std::thread::sleep(Duration::from_millis(5));
        }
        let messages = messages.is_finished().then(|| messages.join().ok()).flatten();
        Err(Error::Git(self.cause(&messages.unwrap_or_default())))
    }

    /// Waits for git, and says whether it succeeded.
    fn watch(&self, child: &mut Child, output: &File) -> Result<bool, Error> {
        let mut pause = Duration::from_millis(1);
        loop {
            let status = child.try_wait()?;
            if size_of(self.folder.path()).max(output.metadata()?.len()) > self.job.fetcher.max_bytes {
                return Err(self.job.too_large());
            }
            if let Some(status) = status {
                return Ok(status.success());
            }
            std::thread::sleep(pause.min(self.job.time_left()?));
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    /// The user's own settings stay in force, for their proxies, certificates and credentials.
    fn command(&self) -> Command {
        let mut command = Command::new("git");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        let protocols = match self.url.scheme() {
            "file" => "file",
            _ if is_loopback(self.url) => "https:ssh:http:git",
            _ => "https:ssh",
        };
        command.current_dir(self.folder.path()).env("GIT_DIR", self.folder.path()).envs([
            ("GIT_ALLOW_PROTOCOL", protocols),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("SSH_ASKPASS_REQUIRE", "force"),
            ("SSH_ASKPASS", "false"),
            ("LC_ALL", "C"),
        ]);

        // Through the environment, since other users can read a command line and the URL may hold a password.
        let mut settings = SETTINGS.to_vec();
        settings.push(("remote.origin.url", self.url.as_str()));
        let github = &self.job.fetcher.github;
        let helper = format!("credential.{}.helper", github.url);
        if let Some(token) = &github.token
            && Url::parse(&github.url).is_ok_and(|home| home.origin() == self.url.origin())
        {
            // The empty value drops the user's helpers, which would otherwise store the token.
            settings.extend([(helper.as_str(), ""), (helper.as_str(), TOKEN_HELPER)]);
            command.env("SKILLAUDIT_GIT_TOKEN", token.trim());
        }
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse::<u16>().ok());
        let first = usize::from(inherited.unwrap_or(0));
        for (index, (key, value)) in (first..).zip(&settings) {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (first + settings.len()).to_string());
        command
    }

    fn cause(&self, messages: &str) -> String {
        if messages.contains("could not read Username") || messages.contains("unable to get password") {
            return format!("{} does not exist, or needs credentials", without_secrets(self.url.as_str()));
        }
        let lines = || messages.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let telling = lines().find(|line| {
            line.starts_with("ssh:") || line.contains("Permission denied") || line.starts_with("Host key")
        });
        let fatal = || lines().find_map(|line| line.strip_prefix("fatal: ").or(line.strip_prefix("error: ")));
        let mut cause =
            telling.or_else(fatal).or_else(|| lines().next_back()).unwrap_or("it gave no reason").to_owned();
        let user = Some(self.url.username()).filter(|_| self.url.scheme() != "ssh");
        let secrets = [self.job.fetcher.github.token.as_deref(), self.url.password(), self.url.query(), user];
        for secret in secrets.into_iter().flatten().filter(|secret| secret.len() >= 4) {
            cause = cause.replace(secret, "[hidden]");
        }
        format!("{:.300}", printable(&cause))
    }
}

fn last_words(mut stream: impl Read) -> String {
    let (mut kept, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(count @ 1..) = stream.read(&mut chunk) {
        kept.extend_from_slice(&chunk[..count]);
        kept.drain(..kept.len().saturating_sub(MAX_MESSAGE_BYTES));
    }
    String::from_utf8_lossy(&kept).into_owned()
}

fn size_of(folder: &Path) -> u64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((entry.metadata().ok()?, entry.path())))
        .map(|(metadata, path)| if metadata.is_dir() { size_of(&path) } else { metadata.len() })
        .sum()
}
