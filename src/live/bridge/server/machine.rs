//! Keeps the platform on a thread of its own, so that nothing it does delays a socket.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::mpsc as blocking;
use std::thread;
use std::time::Duration;

use axum::extract::ws::Utf8Bytes;
use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::executor::block_on;
use futures::future::{Either, select};
use tokio::sync::mpsc::{OwnedPermit, Sender};
use tokio::sync::watch;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::bridge::protocol::{Answer, Call, Message, Request, encode};
use crate::machine::platform::Platform;
use crate::machine::snapshot::Snapshot;

/// Probe samples leave this much of a client's queue to replies.
const KEPT_FOR_REPLIES: usize = 16;

/// The way to the platform's thread. What all clients get is encoded once.
#[derive(Clone)]
pub(crate) struct Machine {
    jobs: mpsc::UnboundedSender<Job>,
    pub(super) snapshot: watch::Receiver<Utf8Bytes>,
    /// `None` after a reset, until the next measurement.
    pub(super) figures: watch::Receiver<Option<Utf8Bytes>>,
}

/// Ends when the platform has been dropped, and has let go of its devices.
pub(crate) struct MachineThread(blocking::Receiver<Result<()>>);

enum Job {
    Measure,
    Answer(Errand),
}

pub(super) struct Errand {
    pub request: Request,
    /// A place in the client's queue, reserved so that the reply can neither block nor be lost.
    pub reply: OwnedPermit<Utf8Bytes>,
    pub samples: Sender<Utf8Bytes>,
    /// Ready once the client cancels or leaves.
    pub abandoned: oneshot::Receiver<()>,
}

struct Worker {
    platform: Rc<dyn Platform>,
    snapshot: watch::Sender<Utf8Bytes>,
    published: RefCell<Option<Rc<Snapshot>>>,
    figures: watch::Sender<Option<Utf8Bytes>>,
    measuring: Cell<bool>,
    resets: Cell<u64>,
}

impl Machine {
    /// Returns once `open` has run on the new thread and the devices are known.
    pub(crate) fn start(
        open: impl AsyncFnOnce() -> Result<Rc<dyn Platform>> + Send + 'static,
    ) -> Result<(Self, MachineThread)> {
        let (jobs, inbox) = mpsc::unbounded();
        let (snapshot, snapshots) = watch::channel(Utf8Bytes::default());
        let (figures, measurements) = watch::channel(None);
        let (report, reports) = blocking::channel();
        thread::spawn(move || {
            let worked = block_on(async {
                let (published, measuring, resets) = Default::default();
                let worker = Worker { platform: open().await?, snapshot, published, figures, measuring, resets };
                worker.publish_snapshot().await?;
                let _ = report.send(Ok(()));
                inbox.for_each_concurrent(None, |job| worker.work(job)).await;
                Ok(())
            });
            let _ = report.send(worked);
        });
        reports.recv().unwrap_or_else(|_| Err(Diagnostic::error("internal", "the platform's thread ended")))?;
        Ok((Self { jobs, snapshot: snapshots, figures: measurements }, MachineThread(reports)))
    }

    pub(super) fn measure(&self) {
        let _ = self.jobs.unbounded_send(Job::Measure);
    }

    /// False if the platform's thread is gone.
    pub(super) fn ask(&self, errand: Errand) -> bool {
        self.jobs.unbounded_send(Job::Answer(errand)).is_ok()
    }
}

impl MachineThread {
    /// Call it once every [`Machine`] is dropped. A hung driver is not waited for.
    pub(crate) fn finish(self) {
        let _ = self.0.recv_timeout(Duration::from_secs(3));
    }
}

impl Worker {
    async fn work(&self, job: Job) {
        match job {
            Job::Measure => self.measure().await,
            Job::Answer(errand) => self.run(errand).await,
        }
    }

    async fn measure(&self) {
        if self.measuring.replace(true) {
            return;
        }
        let resets = self.resets.get();
        let figures = self.platform.utilisation().await;
        if resets == self.resets.get() {
            self.figures.send_replace(Some(encode(&Message::Figures(figures)).into()));
        }
        // If this fails, clients keep the snapshot that they have.
        let _ = self.publish_snapshot().await;
        self.measuring.set(false);
    }

    async fn publish_snapshot(&self) -> Result<Rc<Snapshot>> {
        let snapshot = self.platform.snapshot().await?;
        if self.published.replace(Some(snapshot.clone())).is_none_or(|before| !Rc::ptr_eq(&before, &snapshot)) {
            self.snapshot.send_replace(encode(&Message::Snapshot(snapshot.clone())).into());
        }
        Ok(snapshot)
    }

    async fn run(&self, Errand { request: Request { id, call }, reply, samples, abandoned }: Errand) {
        // A reset that stopped half way would leave the platform neither up nor down.
        let must_finish = matches!(call, Call::Reset(_));
        let outcome = match select(Box::pin(self.answer(id, call, &samples)), abandoned).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right((_, answer)) if must_finish => answer.await,
            Either::Right(_) => return,
        };
        reply.send(encode(&Message::Reply(id, outcome)).into());
    }

    async fn answer(&self, id: u32, call: Call, samples: &Sender<Utf8Bytes>) -> Result<Answer> {
        let platform = &self.platform;
        match call {
            Call::Reset(reset) => {
                let outcome = platform.reset(reset).await;
                self.resets.set(self.resets.get() + 1);
                self.figures.send_replace(None);
                outcome.and(self.publish_snapshot().await).map(Answer::Reset)
            }
            Call::LastReset => platform.last_reset().await.map(Answer::LastReset),
            Call::BackEnds => platform.back_ends().await.map(Answer::BackEnds),
            Call::RuntimeVersion => platform.runtime_version().await.map(Answer::RuntimeVersion),
            Call::Executor(device) => platform.executor(&device).await.map(Answer::Executor),
            Call::Probe(request) => {
                let on_sample = |sample| {
                    if samples.capacity() > KEPT_FOR_REPLIES {
                        let _ = samples.try_send(encode(&Message::Sample(id, sample)).into());
                    }
                };
                platform.probe(request, &on_sample).await.map(Answer::Probe)
            }
            Call::Cancel => Err(Diagnostic::error("internal", "a cancellation has no answer")),
        }
    }
}
