//! The worker's side: one thread listens, one analyses and one watches the limits.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{self, ExitCode};
use std::sync::mpsc;
use std::thread;

use super::protocol::{self, Cause, Reply, Request};
use super::watchdog::Watchdog;
use crate::platform;

pub(super) const ARGUMENT: &str = "--analysis-worker";
const STACK_BYTES: usize = 64 << 20;

static WATCHDOG: Watchdog = Watchdog::new();

pub(super) fn is_worker() -> bool {
    std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT)
}

/// Answers requests until standard input closes, which happens however the supervisor ends.
pub(super) fn serve() -> ExitCode {
    platform::forbid_core_files();
    let (requests, queue) = mpsc::channel();
    let analyst = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| {
        super::allocator::keep_blocks();
        queue.into_iter().for_each(answer);
    });
    let watcher = thread::Builder::new().spawn(|| stop(WATCHDOG.wait_for_breach()));
    if analyst.is_err() || watcher.is_err() {
        return ExitCode::FAILURE;
    }
    let mut input = io::stdin().lock();
    while protocol::receive(&mut input).is_some_and(|request| requests.send(request).is_ok()) {}
    ExitCode::SUCCESS
}

fn answer(request: Request) {
    WATCHDOG.begin(request.budget, request.time_left);
    let mut on_file = |file: &str| {
        WATCHDOG.enter(file);
        if request.trace {
            reply(&Reply::File(file.to_owned()));
        }
    };
    let inspect = || crate::lineage::inspect(&request.source, &request.options, request.profile, &mut on_file);
    match catch_unwind(AssertUnwindSafe(inspect)) {
        Ok((inspection, profile)) => reply(&Reply::Done {
            inspection: Box::new(inspection),
            profile: profile.map(Box::new),
            reusable: WATCHDOG.end(),
        }),
        Err(_) => stop((Cause::Crash, WATCHDOG.file())),
    }
}

fn reply(message: &Reply) {
    if protocol::send(&mut io::stdout().lock(), message).is_err() {
        process::exit(1);
    }
}

fn stop((cause, file): (Cause, String)) {
    reply(&Reply::Stopped { cause, file });
    process::exit(1);
}
