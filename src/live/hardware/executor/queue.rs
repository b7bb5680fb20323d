//! The thread-safe FIFO under both managers. Mirrors XLA's `XfeedQueue` and `BlockingXfeedQueue`.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::lock;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::platform::QueueState;

pub(super) struct Queue<T> {
    capacity: Option<u32>,
    contents: Mutex<Contents<T>>,
    has_item: Condvar,
    has_room: Condvar,
}

struct Contents<T> {
    items: VecDeque<T>,
    reserved: u32,
    taken: u64,
    closed: Option<Diagnostic>,
}

/// Room for one item. Dropping it gives the room back.
pub(super) struct Slot<'a, T>(&'a Queue<T>);

impl<T> Queue<T> {
    pub(super) fn new(capacity: Option<u32>) -> Self {
        let contents = Contents { items: VecDeque::new(), reserved: 0, taken: 0, closed: None };
        Self { capacity, contents: Mutex::new(contents), has_item: Condvar::new(), has_room: Condvar::new() }
    }

    /// Blocks while queued items and reserved slots fill the queue.
    pub(super) fn reserve(&self) -> Result<Slot<'_, T>> {
        let has_room = |contents: &Contents<T>| self.capacity.is_none_or(|capacity| contents.depth() < capacity);
        self.wait_until(&self.has_room, has_room)?.reserved += 1;
        Ok(Slot(self))
    }

    /// Blocks until there is an item.
    pub(super) fn take(&self) -> Result<T> {
        let mut contents = self.wait_until(&self.has_item, |contents| !contents.items.is_empty())?;
        contents.taken += 1;
        self.has_room.notify_one();
        Ok(contents.items.pop_front().expect("the wait ended on an item"))
    }

    /// Drops what is queued, outside the lock because freeing device memory can be slow.
    pub(super) fn discard(&self) {
        let items = std::mem::take(&mut lock(&self.contents).items);
        self.has_room.notify_all();
        drop(items);
    }

    pub(super) fn close(&self, reason: &Diagnostic) {
        lock(&self.contents).closed = Some(reason.clone());
        self.has_item.notify_all();
        self.discard();
    }

    pub(super) fn why_closed(&self) -> Option<Diagnostic> {
        lock(&self.contents).closed.clone()
    }

    pub(super) fn state(&self) -> QueueState {
        let contents = lock(&self.contents);
        QueueState { depth: contents.depth(), capacity: self.capacity, transfers: contents.taken }
    }

    fn wait_until(
        &self,
        change: &Condvar,
        ready: impl Fn(&Contents<T>) -> bool,
    ) -> Result<MutexGuard<'_, Contents<T>>> {
        let waiting = |contents: &mut Contents<T>| contents.closed.is_none() && !ready(contents);
        let contents = change.wait_while(lock(&self.contents), waiting).unwrap_or_else(PoisonError::into_inner);
        contents.closed.clone().map_or(Ok(contents), Err)
    }
}

impl<T> Contents<T> {
    fn depth(&self) -> u32 {
        self.items.len() as u32 + self.reserved
    }
}

impl<T> Slot<'_, T> {
    /// Enqueues the item, and tells the depth with it in.
    pub(super) fn fill(self, item: T) -> Result<u32> {
        let queue = self.0;
        // The slot turns into the item under one lock, so that nobody sees room in between.
        std::mem::forget(self);
        let mut contents = lock(&queue.contents);
        contents.reserved -= 1;
        if let Some(reason) = &contents.closed {
            return Err(reason.clone());
        }
        contents.items.push_back(item);
        queue.has_item.notify_one();
        Ok(contents.depth())
    }
}

impl<T> Drop for Slot<'_, T> {
    fn drop(&mut self) {
        lock(&self.0.contents).reserved -= 1;
        self.0.has_room.notify_one();
    }
}
