//! The two managers. An item of either has one leaf for each array of a tuple.

use std::sync::{Arc, mpsc};

use super::queue::Queue;
use super::{DeviceBuffer, HostBuffer, Transfers};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::number;

/// Holds data that is already on the device.
pub(super) struct InfeedManager {
    pub queue: Queue<Vec<Box<dyn DeviceBuffer>>>,
    transfers: Arc<dyn Transfers>,
}

/// Holds destinations, not data, so the device's side blocks until the host has asked.
pub(super) struct OutfeedManager {
    pub queue: Queue<Destination>,
}

pub(super) struct Destination {
    leaves: Vec<HostBuffer>,
    filled: mpsc::Sender<Result<Vec<HostBuffer>>>,
}

/// The host's claim on a [`Destination`].
pub(super) struct Receipt<'a> {
    /// The depth of the queue when it was added.
    pub depth: u32,
    manager: &'a OutfeedManager,
    filled: mpsc::Receiver<Result<Vec<HostBuffer>>>,
}

impl InfeedManager {
    pub(super) const CAPACITY: u32 = 8;

    pub(super) fn new(transfers: Arc<dyn Transfers>) -> Self {
        Self { queue: Queue::new(Some(Self::CAPACITY)), transfers }
    }

    /// Waits for a slot before it copies, so that a full queue also bounds device memory. Tells the new depth.
    pub(super) fn send(&self, leaves: &[&[u8]]) -> Result<u32> {
        if let Some(leaf) = leaves.iter().find(|leaf| leaf.is_empty() || i32::try_from(leaf.len()).is_err()) {
            let message = format!("the infeed cannot take an array of {} bytes", number(leaf.len()));
            return Err(Diagnostic::error("invalid_argument", message));
        }
        let slot = self.queue.reserve()?;
        slot.fill(leaves.iter().map(|leaf| self.transfers.copy_to_device(leaf)).collect::<Result<_>>()?)
    }
}

impl OutfeedManager {
    pub(super) fn new() -> Self {
        Self { queue: Queue::new(None) }
    }

    pub(super) fn request(&self, leaves: Vec<HostBuffer>) -> Result<Receipt<'_>> {
        let (sender, filled) = mpsc::channel();
        let depth = self.queue.reserve()?.fill(Destination { leaves, filled: sender })?;
        Ok(Receipt { depth, manager: self, filled })
    }
}

impl Receipt<'_> {
    /// Blocks until every leaf is filled.
    pub(super) fn wait(self) -> Result<Vec<HostBuffer>> {
        self.filled.recv().unwrap_or_else(|_| {
            let dropped = || Diagnostic::error("transfer", "the outfeed dropped a buffer without filling it");
            Err(self.manager.queue.why_closed().unwrap_or_else(dropped))
        })
    }
}

/// Plays the device's side in place of an XLA program: outfeeds each item as it was infed, until the queues close.
pub(super) fn echo(infeed: &InfeedManager, outfeed: &OutfeedManager) {
    while let Ok(Destination { mut leaves, filled }) = outfeed.queue.take() {
        let copied = infeed.queue.take().and_then(|item| {
            item.iter().zip(&mut leaves).try_for_each(|(buffer, destination)| buffer.copy_to_host(destination))
        });
        // A host that has stopped waiting needs no answer.
        let _ = filled.send(copied.map(|()| leaves));
    }
}
