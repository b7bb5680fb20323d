//! The thread that routes one child's replies and holds it to its time limit.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use futures::channel::mpsc::UnboundedSender;

use super::process::{Process, TIME_LIMIT};
use super::{Call, LATE, Reply, Request};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::duration;
use crate::live::hardware::back_end::{CRASHED, HUNG};

/// How long a child gets to let go of its devices before it is killed.
const GRACE: Duration = Duration::from_secs(5);
/// How long a caller waits for live figures, which are worth nothing later.
const FIGURES_PATIENCE: Duration = Duration::from_secs(2);

pub(super) enum Event {
    Call(Call, UnboundedSender<Reply>),
    Reply(u64, Reply),
    /// The child's replies have ended.
    Silence,
    Stop(Diagnostic),
}

pub(super) struct Supervisor {
    name: &'static str,
    time_limit: Duration,
    process: Process,
    waiting: Vec<Waiting>,
    calls: u64,
}

struct Waiting {
    id: u64,
    replies: UnboundedSender<Reply>,
    hung_at: Instant,
    late_at: Option<Instant>,
}

impl Supervisor {
    pub(super) fn new(name: &'static str, time_limit: Duration, process: Process) -> Self {
        Self { name, time_limit, process, waiting: Vec::new(), calls: 0 }
    }

    /// Runs until the child ends. `explain` gets the reason before any caller is woken.
    pub(super) fn run(mut self, events: Receiver<Event>, explain: impl FnOnce(Diagnostic), ended: impl FnOnce()) {
        let (reason, patience) = loop {
            let deadlines = self.waiting.iter().map(|call| call.late_at.unwrap_or(call.hung_at).min(call.hung_at));
            let rest = deadlines.min().map_or(Duration::MAX, |next| next.saturating_duration_since(Instant::now()));
            // Replies that have arrived come before deadlines, in case it was this process that was held up.
            let step = match events.recv_timeout(rest) {
                Ok(event) => self.handle(event),
                Err(_) => self.check_deadlines(),
            };
            if let Break(end) = step {
                break end;
            }
        };
        explain(reason);
        drop((events, self.waiting));
        self.process.wait(patience);
        self.process.kill(ended);
    }

    fn handle(&mut self, event: Event) -> ControlFlow<(Diagnostic, Duration)> {
        let now = Instant::now();
        match event {
            Event::Call(call, replies) => {
                self.calls += 1;
                let late_at = matches!(call, Call::Utilisation).then_some(now + FIGURES_PATIENCE);
                self.waiting.push(Waiting { id: self.calls, replies, hung_at: now + self.time_limit, late_at });
                self.process.send(Request::Call(self.calls, call));
            }
            Event::Reply(id, reply) => self.pass_on(id, reply),
            Event::Silence => {
                let message = format!("{} crashed: {}", self.name, self.process.post_mortem());
                return Break((Diagnostic::error(CRASHED, message), Duration::ZERO));
            }
            Event::Stop(reason) => {
                self.process.send(Request::TearDown(reason.clone()));
                return Break((reason, GRACE));
            }
        }
        Continue(())
    }

    fn pass_on(&mut self, id: u64, reply: Reply) {
        let Some(index) = self.waiting.iter().position(|call| call.id == id) else { return };
        if matches!(reply, Reply::Done(_)) {
            let _ = self.waiting.swap_remove(index).replies.unbounded_send(reply);
            return;
        }
        let call = &mut self.waiting[index];
        call.hung_at = Instant::now() + self.time_limit;
        if call.replies.unbounded_send(reply).is_err() {
            self.process.send(Request::Cancel(id));
        }
    }

    fn check_deadlines(&mut self) -> ControlFlow<(Diagnostic, Duration)> {
        let now = Instant::now();
        for call in &mut self.waiting {
            if call.hung_at <= now {
                let message = format!("{} gave no answer in {}", self.name, duration(self.time_limit.as_secs_f64()));
                let hint = format!("if it is only slow, set {TIME_LIMIT} to more seconds");
                return Break((Diagnostic::error(HUNG, message).hint(hint), Duration::ZERO));
            }
            if call.late_at.take_if(|late_at| *late_at <= now).is_some() {
                let late = Diagnostic::error(LATE, format!("{} is not answering", self.name));
                let _ = call.replies.unbounded_send(Reply::Done(Err(late)));
            }
        }
        Continue(())
    }
}
