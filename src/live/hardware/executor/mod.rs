//! A device's executor, with its infeed and outfeed managers. Mirrors XLA's `GpuExecutorXLAState`, `InfeedManager`
//! and `OutfeedManager`. Knows no vendor: the copies are a [`Transfers`].
//!
//! Differs from XLA: a failed transfer gives its slot back, and closing wakes whoever waits.

mod feeds;
mod pool;
mod probe;
mod queue;
#[cfg(test)]
mod tests;

use std::ops::DerefMut;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use feeds::{InfeedManager, OutfeedManager};
pub(crate) use pool::{HostTransfers, Pool};
pub(crate) use probe::Route;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::platform::ExecutorState;

/// Host memory that suits one device's copies.
pub(crate) type HostBuffer = Box<dyn DerefMut<Target = [u8]> + Send>;

/// Copies between the host and one device. Each returns when its bytes have arrived.
pub(crate) trait Transfers: Send + Sync {
    /// How the bytes travel, for the report.
    fn method(&self) -> String;

    fn host_buffer(&self, bytes: usize) -> Result<HostBuffer> {
        Ok(Box::new(vec![0; bytes]))
    }

    fn copy_to_device(&self, data: &[u8]) -> Result<Box<dyn DeviceBuffer>>;

    /// Frees the device memory that was kept for reuse.
    fn trim(&self) {}
}

pub(crate) trait DeviceBuffer: Send {
    /// `destination` has the size of the data that the buffer was made from.
    fn copy_to_host(&self, destination: &mut [u8]) -> Result<()>;
}

pub(crate) struct Executor {
    transfers: Arc<dyn Transfers>,
    infeed: OnceLock<Arc<InfeedManager>>,
    outfeed: OnceLock<Arc<OutfeedManager>>,
    /// Held while a manager is created or closed, so that none misses the closing.
    closed: Mutex<Option<Diagnostic>>,
    /// Held by the running probe. Tells whether the thread that plays the device's side has been started.
    probing: Mutex<bool>,
}

impl Executor {
    pub(crate) fn new(transfers: Arc<dyn Transfers>) -> Self {
        let (closed, probing) = Default::default();
        Self { transfers, infeed: OnceLock::new(), outfeed: OnceLock::new(), closed, probing }
    }

    fn infeed(&self) -> Result<&Arc<InfeedManager>> {
        self.manager(&self.infeed, || InfeedManager::new(self.transfers.clone()))
    }

    fn outfeed(&self) -> Result<&Arc<OutfeedManager>> {
        self.manager(&self.outfeed, OutfeedManager::new)
    }

    fn manager<'a, T>(&self, cell: &'a OnceLock<Arc<T>>, create: impl FnOnce() -> T) -> Result<&'a Arc<T>> {
        match &*lock(&self.closed) {
            Some(reason) => Err(reason.clone()),
            None => Ok(cell.get_or_init(|| Arc::new(create()))),
        }
    }

    /// Creates no manager.
    pub(crate) fn state(&self) -> ExecutorState {
        ExecutorState {
            unavailable: lock(&self.closed).clone(),
            infeed: self.infeed.get().map(|manager| manager.queue.state()),
            outfeed: self.outfeed.get().map(|manager| manager.queue.state()),
        }
    }

    /// Empties the queues. Whoever waits on them, now or later, gets `reason`.
    pub(crate) fn close(&self, reason: &Diagnostic) {
        let mut closed = lock(&self.closed);
        let reason = closed.get_or_insert_with(|| reason.clone());
        self.infeed.get().inspect(|manager| manager.queue.close(reason));
        self.outfeed.get().inspect(|manager| manager.queue.close(reason));
    }

    /// Blocks while a probe runs. After closing, that is until its copy has ended.
    pub(crate) fn wait_until_idle(&self) {
        drop(lock(&self.probing));
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.close(&Diagnostic::error("reset", "the executor is gone"));
    }
}

/// Nothing here is left half changed by a panic, so a poisoned lock is as good as any.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
