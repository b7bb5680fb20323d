//! The child's side.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use serde::Serialize;
use serde_json::Value;

use super::{Call, GREETING, MARK, Reply, Request};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::hardware::back_end::Library;
use crate::live::hardware::executor::{Executor, Route, lock};
use crate::live::hardware::setup::Setup;
use crate::machine::platform::{ProbeReport, ProbeRequest};

/// Serves a parent's requests, and never returns, if this process was started to hold a back end.
pub(crate) fn run_if_child() -> Option<ExitCode> {
    std::env::args_os().nth(1)?.to_str()?.strip_prefix(MARK)?;
    // A panic on any thread would otherwise leave its caller waiting for the time limit.
    std::panic::set_hook(Box::new(|panic| {
        let _ = writeln!(io::stderr(), "fatal: {}", panic.payload_as_str().unwrap_or("a panic"));
        exit(101)
    }));
    exit(i32::from(serve().is_err()))
}

/// Skips libraries' exit handlers, which may wait for a thread that hangs.
fn exit(status: i32) -> ! {
    // SAFETY: ends the process and touches no memory.
    unsafe { libc::_exit(status) }
}

/// This thread only reads, so that it notices the parent's end whatever a library does.
fn serve() -> io::Result<()> {
    let mut replies = take_standard_output()?;
    writeln!(replies, "{GREETING}")?;
    let mut requests = io::stdin().lock().lines().map(|line| Ok::<Request, io::Error>(serde_json::from_str(&line?)?));
    let Some(Request::Set(setup)) = requests.next().transpose()? else { return Ok(()) };
    let (library, executors, claiming, cancelled) = Default::default();
    let server = Arc::new(Server { setup, library, executors, claiming, cancelled, replies: Mutex::new(replies) });
    for request in requests {
        let server = server.clone();
        match request? {
            Request::Call(id, call) => {
                drop(thread::spawn(move || server.reply(id, Reply::Done(server.answer(id, call)))))
            }
            Request::Cancel(id) => lock(&server.cancelled).push(id),
            Request::TearDown(reason) => drop(thread::spawn(move || server.tear_down(&reason))),
            Request::Set(_) => {}
        }
    }
    Ok(())
}

/// The pipe behind standard output, which from now on leads to standard error.
fn take_standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let pipe = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let pipe = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    // SAFETY: descriptor 1 stays open, and only what it leads to changes.
    if unsafe { libc::dup2(2, 1) } < 0 { Err(io::Error::last_os_error()) } else { Ok(pipe.into()) }
}

struct Server {
    setup: Setup,
    library: OnceLock<Result<Box<dyn Library>>>,
    executors: Mutex<BTreeMap<u32, Arc<Executor>>>,
    /// Held while a device is claimed, which is slow, so that `executors` stays readable meanwhile.
    claiming: Mutex<()>,
    cancelled: Mutex<Vec<u64>>,
    replies: Mutex<File>,
}

impl Server {
    fn answer(&self, id: u64, call: Call) -> Result<Value> {
        match call {
            Call::Load => self.library().and(Ok(Value::Null)),
            Call::Describe => value(self.library()?.describe()?),
            Call::Utilisation => value(self.library()?.utilisation()),
            Call::Executor { ordinal } => value(self.existing(ordinal).map(|found| found.state()).unwrap_or_default()),
            Call::Probe { ordinal, request } => value(self.probe(id, ordinal, request)?),
        }
    }

    fn reply(&self, id: u64, reply: Reply) {
        let line = serde_json::to_string(&(id, reply)).expect("replies are plain data") + "\n";
        // If the parent is gone, the reading thread ends the process.
        let _ = lock(&self.replies).write_all(line.as_bytes());
    }

    fn library(&self) -> Result<&dyn Library> {
        self.library.get_or_init(|| self.setup.load()).as_deref().map_err(Clone::clone)
    }

    fn existing(&self, ordinal: u32) -> Option<Arc<Executor>> {
        lock(&self.executors).get(&ordinal).cloned()
    }

    fn executor(&self, ordinal: u32) -> Result<Arc<Executor>> {
        let _claiming = lock(&self.claiming);
        if let Some(executor) = self.existing(ordinal) {
            return Ok(executor);
        }
        let executor = Arc::new(Executor::new(self.library()?.transfers(ordinal)?));
        lock(&self.executors).insert(ordinal, executor.clone());
        Ok(executor)
    }

    fn probe(&self, id: u64, ordinal: u32, request: ProbeRequest) -> Result<ProbeReport> {
        // The benchmark compares two rates, and that takes more bursts than to give one.
        let (request, routes): (_, &[Route]) = match std::env::var_os("DEVICE_EXPLORER_PROBE_BARE") {
            Some(_) => (ProbeRequest { milliseconds: 3_000, ..request }, &[Route::Queues, Route::Bare]),
            None => (request, &[Route::Queues]),
        };
        self.executor(ordinal)?.probe(&request, routes, &mut |sample| {
            if lock(&self.cancelled).extract_if(.., |cancelled| *cancelled == id).count() > 0 {
                return ControlFlow::Break(());
            }
            self.reply(id, Reply::Sample(sample));
            ControlFlow::Continue(())
        })
    }

    fn tear_down(&self, reason: &Diagnostic) {
        let _claiming = lock(&self.claiming);
        let executors = lock(&self.executors).clone();
        executors.values().for_each(|executor| executor.close(reason));
        executors.values().for_each(|executor| executor.wait_until_idle());
        if let Some(Ok(library)) = self.library.get() {
            library.release();
        }
        exit(0)
    }
}

fn value(answer: impl Serialize) -> Result<Value> {
    Ok(serde_json::to_value(answer).expect("answers are plain data"))
}

#[cfg(test)]
mod tests {
    /// Also the way into a child when the running program is the test harness.
    #[test]
    fn a_process_without_the_mark_carries_on() {
        assert!(super::run_if_child().is_none());
    }
}
