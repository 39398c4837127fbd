//! Starts workers, lends each to one thread at a time, and ends them.

use std::collections::BTreeSet;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Context;
use skillaudit_core::Inspection;
use skillaudit_lineage::Profile;

use super::protocol::{self, Cause, Reply, Request};
use super::recovery::Failure;
use super::worker;
use crate::platform;

/// Set to see why workers crash. Their messages can quote the skill unescaped.
const DEBUG_VARIABLE: &str = "SKILLAUDIT_DEBUG_WORKERS";

type Attempt = Result<(Inspection, Option<Box<Profile>>), Failure>;

static SPARE: Mutex<Option<Worker>> = Mutex::new(None);

/// Starts the first worker now, so that it loads while the arguments are parsed. Dropping this ends it if unused.
pub struct HeadStart;

impl HeadStart {
    pub fn take() -> Self {
        *SPARE.lock().unwrap_or_else(PoisonError::into_inner) = Worker::start(None).ok();
        Self
    }
}

impl Drop for HeadStart {
    fn drop(&mut self) {
        take_spare();
    }
}

fn take_spare() -> Option<Worker> {
    SPARE.lock().unwrap_or_else(PoisonError::into_inner).take()
}

/// A queue of seats, each with a live worker or room for one.
pub(super) struct Pool {
    free: Mutex<Receiver<Option<Worker>>>,
    release: Sender<Option<Worker>>,
    program: Option<PathBuf>,
}

impl Pool {
    pub(super) fn new(seats: usize, program: Option<PathBuf>) -> Self {
        let (release, free) = mpsc::channel();
        for _ in 0..seats {
            let _ = release.send(None);
        }
        Self { free: Mutex::new(free), release, program }
    }

    /// Waits for a seat, then makes the request and runs it once.
    pub(super) fn attempt(&self, request: impl FnOnce() -> Request) -> anyhow::Result<Attempt> {
        let mut seat = self.free.lock().unwrap_or_else(PoisonError::into_inner).recv()?;
        let attempt = run(&mut seat, &request(), self.program.as_deref());
        let _ = self.release.send(seat);
        attempt.context("cannot start a worker")
    }
}

fn run(seat: &mut Option<Worker>, request: &Request, program: Option<&Path>) -> io::Result<Attempt> {
    let mut failure = Failure { cause: Cause::Crash, file: None, seen: BTreeSet::new() };
    if request.time_left == Some(Duration::ZERO) {
        return Ok(Err(Failure { cause: Cause::Deadline, ..failure }));
    }
    // Whatever killed the last worker may have killed the waiting ones too, so a second attempt gets a new one.
    let mut worker =
        seat.take().or_else(take_spare).filter(|_| !request.trace).map_or_else(|| Worker::start(program), Ok)?;
    if protocol::send(&mut worker.input, request).is_err() {
        return Ok(Err(failure));
    }
    loop {
        match protocol::receive(&mut worker.output) {
            Some(Reply::Done { inspection, profile, reusable }) => {
                *seat = reusable.then_some(worker);
                return Ok(Ok((*inspection, profile)));
            }
            Some(Reply::File(file)) => {
                failure.seen.insert(file.clone());
                failure.file = Some(file);
            }
            Some(Reply::Stopped { cause, file }) => return Ok(Err(Failure { cause, file: Some(file), ..failure })),
            None => return Ok(Err(failure)),
        }
    }
}

struct Worker {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Worker {
    fn start(program: Option<&Path>) -> io::Result<Self> {
        let stderr = if std::env::var_os(DEBUG_VARIABLE).is_some() { Stdio::inherit() } else { Stdio::null() };
        let mut command = program.map(Command::new).map_or_else(platform::own_command, Ok)?;
        command.arg(worker::ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        let mut process = command.spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { process, input, output: BufReader::with_capacity(64 << 10, output) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only for a process that has already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
