//! A [`Platform`](crate::machine::platform::Platform) that forwards to a server's. Knows no socket: a [`Transport`] moves its text.

#[cfg(target_arch = "wasm32")]
mod browser;
mod calls;
mod problems;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::future::{Either, LocalBoxFuture, select};

#[cfg(target_arch = "wasm32")]
pub(crate) use self::browser::{BridgeAddress, sleep};
use super::protocol::{BEAT_MILLISECONDS, Message, PROTOCOL};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::platform::Utilisation;
use crate::machine::snapshot::Snapshot;

/// After this long without a message the connection is dead, though neither end has closed it.
const SILENCE_MILLISECONDS: u32 = 4 * BEAT_MILLISECONDS;
const FIRST_RETRY_MILLISECONDS: u32 = 250;
const LONGEST_RETRY_MILLISECONDS: u32 = 5_000;

/// Waits so many milliseconds.
pub(crate) type Sleep = fn(u32) -> LocalBoxFuture<'static, ()>;

pub(crate) trait Transport {
    fn connect(&self) -> Connection;

    /// The status of a plain HTTP request to the bridge, if any comes. Browsers hide that of a WebSocket.
    fn http_status(&self) -> LocalBoxFuture<'_, Option<u16>>;
}

pub(crate) struct Connection {
    /// Dropping it closes the connection.
    pub send: Box<dyn Fn(String)>,
    /// Ends when the connection does, or could not be made.
    pub received: mpsc::UnboundedReceiver<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Status {
    /// There is no server to connect to.
    #[default]
    None,
    Connecting,
    Connected,
    /// Out of reach, and being tried again.
    Stale(Diagnostic),
    /// Trying again would not help.
    Refused(Diagnostic),
}

pub(crate) struct BridgeClient {
    sleep: Sleep,
    status: RefCell<Status>,
    /// Outlives the connection.
    snapshot: RefCell<Option<Rc<Snapshot>>>,
    model_name: RefCell<Option<String>>,
    link: RefCell<Option<Link>>,
    last_id: Cell<u32>,
    watchers: RefCell<Vec<oneshot::Sender<()>>>,
}

/// What lasts as long as one connection. Dropping it wakes every caller that waits on it.
struct Link {
    send: Box<dyn Fn(String)>,
    calls: Vec<(u32, mpsc::UnboundedSender<Message>)>,
    unread_figures: Option<Result<Vec<Utilisation>>>,
    figure_readers: Vec<oneshot::Sender<Result<Vec<Utilisation>>>>,
}

impl BridgeClient {
    pub(crate) const NAME: &str = "bridge";

    pub(crate) fn new(sleep: Sleep) -> Self {
        let (status, snapshot, model_name, link, last_id, watchers) = Default::default();
        Self { sleep, status, snapshot, model_name, link, last_id, watchers }
    }

    pub(crate) fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    pub(crate) fn last_snapshot(&self) -> Option<Rc<Snapshot>> {
        self.snapshot.borrow().clone()
    }

    /// The model that the server was started with.
    pub(crate) fn model_name(&self) -> Option<String> {
        self.model_name.borrow().clone()
    }

    /// Ready at the next change of status or snapshot.
    pub(crate) fn changed(&self) -> oneshot::Receiver<()> {
        let (watcher, changed) = oneshot::channel();
        self.watchers.borrow_mut().push(watcher);
        changed
    }

    /// Stays connected, and returns only when the server refuses. It may be dropped and run again on another transport.
    pub(crate) async fn run(&self, transport: &dyn Transport) {
        self.hang_up(Status::Connecting);
        let mut pause = FIRST_RETRY_MILLISECONDS;
        loop {
            let status = self.converse(transport).await;
            if self.status() == Status::Connected {
                pause = FIRST_RETRY_MILLISECONDS;
            }
            let refused = matches!(status, Status::Refused(_));
            self.hang_up(status);
            if refused {
                return;
            }
            (self.sleep)(pause).await;
            pause = (pause * 2).min(LONGEST_RETRY_MILLISECONDS);
        }
    }

    /// Ends the connection, if there is one, and fails its calls.
    pub(crate) fn hang_up(&self, status: Status) {
        self.link.take();
        self.set_status(status);
    }

    /// Makes one connection, and says how it ended.
    async fn converse(&self, transport: &dyn Transport) -> Status {
        let Connection { send, mut received } = transport.connect();
        match self.within(SILENCE_MILLISECONDS, received.next()).await {
            None => return Status::Stale(problems::silent()),
            Some(None) => {
                let status = self.within(SILENCE_MILLISECONDS, transport.http_status()).await.flatten();
                return problems::not_connected(status, self.snapshot.borrow().is_some());
            }
            Some(Some(text)) => match serde_json::from_str(&text) {
                Ok(Message::Hello { protocol: PROTOCOL, model, .. }) => self.model_name.replace(model),
                Ok(Message::Hello { version, .. }) => return Status::Refused(problems::other_version(&version)),
                _ => return Status::Refused(problems::not_a_bridge()),
            },
        };
        self.link.replace(Some(Link { send, calls: Vec::new(), unread_figures: None, figure_readers: Vec::new() }));
        loop {
            match self.within(SILENCE_MILLISECONDS, received.next()).await {
                None => return Status::Stale(problems::silent()),
                Some(None) => return Status::Stale(problems::unreachable()),
                // A later release may send more kinds of message. A call whose reply is unreadable times out.
                Some(Some(text)) => serde_json::from_str(&text).map_or((), |message| self.receive(message)),
            }
        }
    }

    /// `None` if the time runs out first.
    async fn within<T>(&self, milliseconds: u32, work: impl Future<Output = T> + Unpin) -> Option<T> {
        match select(work, (self.sleep)(milliseconds)).await {
            Either::Left((result, _)) => Some(result),
            Either::Right(_) => None,
        }
    }

    fn receive(&self, message: Message) {
        let mut link = self.link.borrow_mut();
        let Some(link) = link.as_mut() else { return };
        match message {
            Message::Snapshot(snapshot) => {
                self.keep(snapshot);
                self.set_status(Status::Connected);
            }
            Message::Figures(figures) => {
                let readers = link.figure_readers.drain(..).filter_map(|reader| reader.send(figures.clone()).ok());
                link.unread_figures = (readers.count() == 0).then_some(figures);
            }
            Message::Sample(id, _) | Message::Reply(id, _) => {
                if let Some((_, caller)) = link.calls.iter().find(|call| call.0 == id) {
                    let _ = caller.unbounded_send(message);
                }
            }
            Message::Hello { .. } | Message::Beat => {}
        }
    }

    /// An equal snapshot keeps its address, so that nothing is worked out or drawn again.
    fn keep(&self, snapshot: Rc<Snapshot>) {
        if self.snapshot.borrow().as_ref() != Some(&snapshot) {
            self.snapshot.replace(Some(snapshot));
            self.announce();
        }
    }

    fn set_status(&self, status: Status) {
        if self.status.replace(status.clone()) != status {
            self.announce();
        }
    }

    fn announce(&self) {
        self.watchers.take().into_iter().for_each(|watcher| _ = watcher.send(()));
    }
}

impl Status {
    pub(crate) fn problem(&self) -> Option<&Diagnostic> {
        match self {
            Self::Stale(problem) | Self::Refused(problem) => Some(problem),
            Self::None | Self::Connecting | Self::Connected => None,
        }
    }
}
