//! The parent's side. No method blocks, and none needs a particular async runtime.

use std::sync::{Arc, OnceLock, mpsc};

use futures::channel::oneshot;
use futures::future::Shared;
use futures::{FutureExt, StreamExt};
use serde::de::DeserializeOwned;

use super::process::Process;
use super::supervisor::{Event, Supervisor};
use super::{Call, Launch, Reply};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::platform::ProbeSample;

/// Dropping it ends the process.
pub(in crate::live::hardware) struct Child {
    events: mpsc::Sender<Event>,
    ending: Arc<OnceLock<Diagnostic>>,
    exited: Shared<oneshot::Receiver<()>>,
}

impl Child {
    pub(in crate::live::hardware) fn start(launch: &Launch) -> Result<Self> {
        let name = launch.setup.name();
        let (events, inbox) = mpsc::channel();
        let heard = events.clone();
        let hear =
            move |reply: Option<_>| _ = heard.send(reply.map_or(Event::Silence, |(id, reply)| Event::Reply(id, reply)));
        let process = Process::start(launch, hear)
            .map_err(|error| Diagnostic::error("child", format!("cannot start a process for {name}: {error}")))?;

        let (ending, (exit, exited)) = (Arc::new(OnceLock::new()), oneshot::channel());
        let (supervisor, explained) = (Supervisor::new(name, launch.time_limit, process), ending.clone());
        std::thread::spawn(move || supervisor.run(inbox, |reason| _ = explained.set(reason), || _ = exit.send(())));
        Ok(Self { events, ending, exited: exited.shared() })
    }

    pub(in crate::live::hardware) async fn call<T: DeserializeOwned>(
        &self,
        call: Call,
        on_sample: &dyn Fn(ProbeSample),
    ) -> Result<T> {
        let (sender, mut replies) = futures::channel::mpsc::unbounded();
        // With the supervisor gone the sender is dropped here, which ends the loop at once.
        drop(self.events.send(Event::Call(call, sender)));
        let garbled = |why: &str| Diagnostic::error("child", format!("a back end's reply is unusable: {why}"));
        while let Some(reply) = replies.next().await {
            match reply {
                Reply::Sample(sample) => on_sample(sample),
                Reply::Done(answer) => return T::deserialize(answer?).map_err(|error| garbled(&error.to_string())),
            }
        }
        Err(self.ending().unwrap_or_else(|| garbled("it broke off")))
    }

    /// Why it no longer answers.
    pub(in crate::live::hardware) fn ending(&self) -> Option<Diagnostic> {
        self.ending.get().cloned()
    }

    /// Fails every call with `reason`, and is ready when the process has let go of its devices.
    pub(in crate::live::hardware) async fn stop(&self, reason: &Diagnostic) {
        drop(self.events.send(Event::Stop(reason.clone())));
        let _ = self.exited.clone().await;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        drop(self.events.send(Event::Stop(Diagnostic::error("reset", "nobody needs this back end any more"))));
    }
}
