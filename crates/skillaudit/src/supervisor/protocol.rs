//! What a supervisor and its worker say to each other, as one JSON value a line.

use std::io::{self, BufRead, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skillaudit_core::{Inspection, Options, Source};
use skillaudit_lineage::Profile;

use crate::lineage::Depth;

/// What a worker may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub memory_bytes: u64,
    /// CPU time for one stage of one file. It is not the clock's, so a busy machine changes no result.
    pub cpu_per_file: Duration,
}

impl Default for Budget {
    fn default() -> Self {
        // An unoptimised build needs about this much longer for the same work.
        let slowdown = if cfg!(debug_assertions) { 15 } else { 1 };
        Self { memory_bytes: 450 << 20, cpu_per_file: Duration::from_secs(3) * slowdown }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) source: Source,
    pub(super) options: Options,
    pub(super) profile: Option<Depth>,
    pub(super) budget: Budget,
    pub(super) time_left: Option<Duration>,
    /// Whether to send `Reply::File`. First attempts do not, which saves a system call a file.
    pub(super) trace: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// Work on this file begins.
    File(String),
    Done {
        inspection: Box<Inspection>,
        profile: Option<Box<Profile>>,
        /// False when the worker holds so much memory that the next skill would not get its share.
        reusable: bool,
    },
    /// The worker's last words. The file is empty when the work was on no single file.
    Stopped { cause: Cause, file: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Cause {
    Crash,
    Memory,
    /// Memory ran out through the files together, and through no single one.
    SkillMemory,
    FileTime,
    SkillTime,
    Deadline,
}

impl Cause {
    /// Completes "the analysis ...".
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Crash => "crashed",
            Self::Memory | Self::SkillMemory => "passed the memory limit (--max-memory)",
            Self::FileTime | Self::SkillTime => "passed the time limit (--max-cpu-seconds)",
            Self::Deadline => "did not end before the deadline",
        }
    }
}

pub(super) fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    out.write_all(&line)?;
    out.flush()
}

/// The next message, or `None` when the other side has gone.
pub(super) fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> Option<T> {
    let mut line = String::new();
    input.read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}
