//! The platform's methods as requests. Each ends in its reply, a time-out or the end of the connection.

use std::rc::Rc;

use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::future::{Either, select};

use super::{BridgeClient, Status, problems};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::bridge::protocol::{Answer, Call, Message, Request, encode};
use crate::machine::device::DeviceName;
use crate::machine::platform::{
    BackEnd, ExecutorState, NOT_FOUND, Pending, Platform, ProbeReport, ProbeRequest, ProbeSample, Reset,
    RuntimeVersion, Utilisation,
};
use crate::machine::snapshot::Snapshot;

/// Longer than the server waits for a vendor library, so that its own reason arrives first.
const TIMEOUT_SECONDS: u32 = 60;
/// A reset or a probe may first have to create a client on the device.
const LONG_TIMEOUT_SECONDS: u32 = 300;

/// A request that has been sent. Dropped before its reply, it cancels the work on the server.
struct OpenCall<'a> {
    client: &'a BridgeClient,
    id: u32,
    answered: bool,
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        if let Some(link) = self.client.link.borrow_mut().as_mut() {
            link.calls.retain(|call| call.0 != self.id);
            if !self.answered {
                (link.send)(encode(&Request { id: self.id, call: Call::Cancel }));
            }
        }
    }
}

impl BridgeClient {
    async fn call(&self, call: Call, on_sample: &dyn Fn(ProbeSample)) -> Result<Answer> {
        let seconds =
            if matches!(call, Call::Reset(_) | Call::Probe(_)) { LONG_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
        let (caller, mut messages) = mpsc::unbounded();
        let id = self.last_id.get().wrapping_add(1);
        self.last_id.set(id);
        match self.link.borrow_mut().as_mut() {
            Some(link) => {
                link.calls.push((id, caller));
                (link.send)(encode(&Request { id, call }));
            }
            None => return Err(self.why_disconnected()),
        }
        let mut open = OpenCall { client: self, id, answered: false };
        let mut deadline = (self.sleep)(seconds * 1000);
        loop {
            match select(messages.next(), &mut deadline).await {
                Either::Left((Some(Message::Sample(_, sample)), _)) => on_sample(sample),
                Either::Left((Some(Message::Reply(_, outcome)), _)) => {
                    open.answered = true;
                    return outcome;
                }
                Either::Left(_) => return Err(self.why_disconnected()),
                Either::Right(_) => return Err(problems::timed_out(seconds)),
            }
        }
    }

    fn why_disconnected(&self) -> Diagnostic {
        self.status.borrow().problem().cloned().unwrap_or_else(problems::unreachable)
    }
}

/// Makes a call, and takes out the kind of answer that belongs to it.
macro_rules! forward {
    ($client:ident, $call:expr, $answer:path, $on_sample:expr) => {
        Box::pin(async move {
            match $client.call($call, $on_sample).await? {
                $answer(answer) => Ok(answer),
                _ => Err(problems::not_a_bridge()),
            }
        })
    };
}

impl Platform for BridgeClient {
    fn name(&self) -> &str {
        Self::NAME
    }

    /// Waits for the first attempt to connect. A server that is out of reach may yet come, so it is "not found".
    fn initialise(&self) -> Pending<'_, ()> {
        Box::pin(async {
            while self.last_snapshot().is_none() {
                match self.status() {
                    Status::Connecting => _ = self.changed().await,
                    Status::Refused(problem) => return Err(problem),
                    _ => return Err(self.why_disconnected().amended(|it| it.kind = NOT_FOUND.to_owned())),
                }
            }
            Ok(())
        })
    }

    fn snapshot(&self) -> Pending<'_, Rc<Snapshot>> {
        Box::pin(async { self.last_snapshot().ok_or_else(|| self.why_disconnected()) })
    }

    fn reset(&self, reset: Reset) -> Pending<'_, ()> {
        let done: Pending<'_, _> = forward!(self, Call::Reset(reset), Answer::Reset, &drop);
        Box::pin(async {
            self.keep(done.await?);
            if let Some(link) = self.link.borrow_mut().as_mut() {
                link.unread_figures = None;
            }
            Ok(())
        })
    }

    fn last_reset(&self) -> Pending<'_, Option<Reset>> {
        forward!(self, Call::LastReset, Answer::LastReset, &drop)
    }

    fn back_ends(&self) -> Pending<'_, Vec<BackEnd>> {
        forward!(self, Call::BackEnds, Answer::BackEnds, &drop)
    }

    fn runtime_version(&self) -> Pending<'_, RuntimeVersion> {
        forward!(self, Call::RuntimeVersion, Answer::RuntimeVersion, &drop)
    }

    /// The latest that the server has streamed, or the next if those have been read.
    fn utilisation(&self) -> Pending<'_, Vec<Utilisation>> {
        Box::pin(async {
            let (reader, next) = oneshot::channel();
            if let Some(link) = self.link.borrow_mut().as_mut() {
                match link.unread_figures.take() {
                    Some(figures) => return figures,
                    None => link.figure_readers.push(reader),
                }
            } else {
                return Err(self.why_disconnected());
            }
            let figures = self.within(TIMEOUT_SECONDS * 1000, next).await;
            figures.ok_or_else(|| problems::timed_out(TIMEOUT_SECONDS))?.map_err(|_| self.why_disconnected())?
        })
    }

    fn executor<'a>(&'a self, device: &'a DeviceName) -> Pending<'a, ExecutorState> {
        forward!(self, Call::Executor(device.clone()), Answer::Executor, &drop)
    }

    fn probe<'a>(&'a self, request: ProbeRequest, on_sample: &'a dyn Fn(ProbeSample)) -> Pending<'a, ProbeReport> {
        forward!(self, Call::Probe(request), Answer::Probe, on_sample)
    }
}
