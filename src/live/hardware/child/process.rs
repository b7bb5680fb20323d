//! The child as the operating system sees it: its pipes, its last words and its end.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{GREETING, MARK, Reply, Request};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{printable, quoted};
use crate::live::hardware::Options;
use crate::live::hardware::executor::lock;
use crate::live::hardware::setup::Setup;

pub(super) const TIME_LIMIT: &str = "DEVICE_EXPLORER_TIME_LIMIT";
const DEFAULT_SECONDS: f64 = 15.0;
/// Creating a TPU client takes longer than any other call.
const DEFAULT_PJRT_SECONDS: f64 = 60.0;
const SKIP_METADATA: &str = "TPU_SKIP_MDS_QUERY";

/// How to start one child.
#[derive(Clone)]
pub(in crate::live::hardware) struct Launch {
    pub setup: Setup,
    /// For one call, or between two samples of a probe.
    pub(super) time_limit: Duration,
    environment: Vec<(&'static str, String)>,
    may_ask_metadata_server: bool,
}

pub(super) struct Process {
    child: process::Child,
    requests: mpsc::Sender<Request>,
    last_words: Arc<Mutex<String>>,
    listener: JoinHandle<()>,
}

impl Launch {
    pub(in crate::live::hardware) fn new(setup: Setup, options: &Options) -> Result<Self> {
        let seconds = match options.variable(TIME_LIMIT) {
            Some(text) => text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds)).ok_or_else(|| {
                let message = format!("{} is not a time limit", quoted(&text));
                Diagnostic::error("usage", message).about(TIME_LIMIT).hint("give seconds, up to 3600")
            })?,
            None if matches!(setup, Setup::Pjrt { .. }) => DEFAULT_PJRT_SECONDS,
            None => DEFAULT_SECONDS,
        };
        let says_no = |value: String| value == "0" || value.eq_ignore_ascii_case("false");
        Ok(Self {
            setup,
            time_limit: Duration::from_secs_f64(seconds),
            environment: options.environment.clone(),
            may_ask_metadata_server: options.variable(SKIP_METADATA).is_some_and(says_no),
        })
    }

    fn command(&self) -> io::Result<Command> {
        // This still leads to the running program after an upgrade has replaced its file.
        let running = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
        let mut command = Command::new(running.map_or_else(std::env::current_exe, Ok)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, env!("CARGO_PKG_NAME"));
        command.arg(format!("{MARK}{}", self.setup.name())).envs(self.environment.iter().cloned());
        if cfg!(test) {
            command.args(["--exact", "live::hardware::child::serve::tests::a_process_without_the_mark_carries_on"]);
        }
        if self.may_ask_metadata_server {
            command.env_remove(SKIP_METADATA);
        } else {
            command.env(SKIP_METADATA, "1");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }
}

impl Process {
    /// `hear` gets each reply, and `None` once there can be no more. Every pipe has a thread, so nothing here blocks.
    pub(super) fn start(launch: &Launch, hear: impl Fn(Option<(u64, Reply)>) + Send + 'static) -> io::Result<Self> {
        let mut child = launch.command()?.spawn()?;
        let ((mut input, output), errors) =
            child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).expect("all three are piped");

        let (requests, outbox) = mpsc::channel();
        thread::spawn(move || {
            outbox.iter().try_for_each(|request| input.write_all((serde_json::to_string(&request)? + "\n").as_bytes()))
        });
        thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            let replies = lines.skip_while(|line| !line.ends_with(GREETING.as_bytes())).skip(1);
            replies.map_while(|line| serde_json::from_slice(&line).ok()).for_each(|reply| hear(Some(reply)));
            hear(None);
        });
        let last_words = Arc::<Mutex<String>>::default();
        let kept = last_words.clone();
        let listener = thread::spawn(move || keep_last_words(errors, &kept));

        let process = Self { child, requests, last_words, listener };
        process.send(Request::Set(launch.setup.clone()));
        Ok(process)
    }

    /// A child that no longer reads shows as crashed or hung, so a failure here needs no report.
    pub(super) fn send(&self, request: Request) {
        let _ = self.requests.send(request);
    }

    /// How it ended and what it said last, once its replies have stopped.
    pub(super) fn post_mortem(&mut self) -> String {
        let status = self.wait(Duration::from_secs(1));
        poll(Duration::from_millis(200), || self.listener.is_finished().then_some(()));
        let status = status.map_or_else(|| "it stopped answering".to_owned(), |status| status.to_string());
        match lock(&self.last_words).as_str() {
            "" => status,
            words => format!("{status}, after printing \"{}\"", printable(words)),
        }
    }

    pub(super) fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        poll(patience, || self.child.try_wait().ok().flatten())
    }

    /// Calls `ended` once it is dead. One that is stuck in the kernel is given up on sooner, and reaped when it can be.
    pub(super) fn kill(mut self, ended: impl FnOnce()) {
        let _ = self.child.kill();
        self.wait(Duration::from_secs(1));
        ended();
        let _ = self.child.wait();
    }
}

fn poll<T>(patience: Duration, mut check: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match check() {
            None if started.elapsed() < patience => thread::sleep(Duration::from_millis(1)),
            outcome => return outcome,
        }
    }
}

/// Keeps the last line, unless an earlier one announced a crash: a stack trace tends to follow that.
fn keep_last_words(errors: impl Read, kept: &Mutex<String>) {
    const LONGEST: u64 = 400;
    let announces =
        |line: &str| ["fatal", "check failed", "assert"].iter().any(|word| line.to_lowercase().contains(word));
    let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
    while errors.by_ref().take(LONGEST).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        let (text, mut kept) = (String::from_utf8_lossy(line.trim_ascii()), lock(kept));
        if !text.is_empty() && (announces(&text) || !announces(&kept)) {
            *kept = text.into_owned();
        }
        line.clear();
    }
}
