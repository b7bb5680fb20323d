//! One client's WebSocket. While a write waits nothing is read, so a slow client costs one bounded queue.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message as Frame, Utf8Bytes, WebSocket, close_code};
use futures::channel::oneshot;
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};

use super::machine::{Errand, Machine};
use crate::base::diagnostic::Diagnostic;
use crate::live::bridge::protocol::{BEAT_MILLISECONDS, Call, Message, PROTOCOL, Request, encode};

/// Unanswered calls, unsent replies and unsent probe samples, together.
const QUEUE_LENGTH: usize = 128;
/// How long a client may take to accept a frame, or to answer a ping.
const PATIENCE: Duration = Duration::from_secs(30);

struct Session {
    socket: WebSocket,
    machine: Machine,
    queue: mpsc::Sender<Utf8Bytes>,
    /// Dropping an entry abandons its call.
    running: Vec<(u32, oneshot::Sender<()>)>,
}

/// The connection is over, for whatever reason.
struct Ended;

pub(super) async fn serve(socket: WebSocket, machine: Machine, model: Option<String>) {
    let (queue, queued) = mpsc::channel(QUEUE_LENGTH);
    let _ = Session { socket, machine, queue, running: Vec::new() }.run(model, queued).await;
}

impl Session {
    async fn run(mut self, model: Option<String>, mut queued: mpsc::Receiver<Utf8Bytes>) -> Result<(), Ended> {
        self.say(Message::Hello { protocol: PROTOCOL, version: env!("CARGO_PKG_VERSION").to_owned(), model }).await?;
        self.machine.snapshot.mark_changed();
        // Nothing is measured while nobody is connected, so the last figures may be old.
        self.machine.figures.mark_unchanged();
        let period = Duration::from_millis(BEAT_MILLISECONDS.into());
        let mut heard = Instant::now();
        let mut beats = interval_at(heard + period, period);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                changed = self.machine.snapshot.changed() => {
                    changed.map_err(|_| Ended)?;
                    let snapshot = self.machine.snapshot.borrow_and_update().clone();
                    self.send(Frame::Text(snapshot)).await?;
                }
                Ok(()) = self.machine.figures.changed() => {
                    let figures = self.machine.figures.borrow_and_update().clone();
                    if let Some(figures) = figures {
                        self.send(Frame::Text(figures)).await?;
                    }
                }
                Some(text) = queued.recv() => self.send(Frame::Text(text)).await?,
                frame = self.socket.recv() => {
                    heard = Instant::now();
                    self.receive(frame.ok_or(Ended)?).await?;
                }
                _ = beats.tick() => self.beat(heard).await?,
            }
        }
    }

    /// Scripts see no pings, hence the message too.
    async fn beat(&mut self, heard: Instant) -> Result<(), Ended> {
        if heard.elapsed() > PATIENCE {
            return Err(Ended);
        }
        self.send(Frame::Ping(Default::default())).await?;
        self.say(Message::Beat).await
    }

    async fn receive(&mut self, frame: Result<Frame, axum::Error>) -> Result<(), Ended> {
        let (code, reason) = match frame {
            Ok(Frame::Text(text)) => match serde_json::from_str(&text) {
                Ok(request) => return self.start(request).await,
                Err(_) => (close_code::INVALID, "not a request of this protocol"),
            },
            Ok(Frame::Binary(_)) => (close_code::UNSUPPORTED, "requests are JSON text"),
            Ok(Frame::Ping(_) | Frame::Pong(_) | Frame::Close(_)) => return Ok(()),
            Err(_) => (close_code::POLICY, "the message is too large or broken"),
        };
        self.send(Frame::Close(Some(CloseFrame { code, reason: reason.into() }))).await?;
        Err(Ended)
    }

    async fn start(&mut self, request: Request) -> Result<(), Ended> {
        let cancel = matches!(request.call, Call::Cancel);
        self.running.retain(|(id, call)| !(call.is_canceled() || cancel && *id == request.id));
        if cancel {
            return Ok(());
        }
        let Ok(reply) = self.queue.clone().try_reserve_owned() else {
            let crowded = Diagnostic::error("too_many_calls", format!("{QUEUE_LENGTH} calls are still unanswered"))
                .hint("wait for their replies, then ask again");
            return self.say(Message::Reply(request.id, Err(crowded))).await;
        };
        let (call, abandoned) = oneshot::channel();
        self.running.push((request.id, call));
        self.machine.ask(Errand { request, reply, samples: self.queue.clone(), abandoned }).then_some(()).ok_or(Ended)
    }

    fn say(&mut self, message: Message) -> impl Future<Output = Result<(), Ended>> + Send {
        self.send(Frame::Text(encode(&message).into()))
    }

    async fn send(&mut self, frame: Frame) -> Result<(), Ended> {
        timeout(PATIENCE, self.socket.send(frame)).await.ok().and_then(Result::ok).ok_or(Ended)
    }
}
