//! Device memory kept for reuse, so that a transfer's time is the copy's and not the allocator's.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use super::{DeviceBuffer, Transfers, lock};
use crate::base::diagnostic::Result;

/// The free blocks, each with its size.
pub(crate) struct Pool<T>(Arc<Mutex<Vec<(usize, T)>>>);

/// A block that goes back to its pool when dropped.
pub(crate) struct Lent<T> {
    block: Option<(usize, T)>,
    pool: Pool<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Pool<T> {
    pub(crate) fn lend(&self, bytes: usize, allocate: impl FnOnce() -> Result<T>) -> Result<Lent<T>> {
        let reused = {
            let mut free = lock(&self.0);
            free.iter().position(|(size, _)| *size == bytes).map(|index| free.remove(index).1)
        };
        Ok(Lent { block: Some((bytes, reused.map_or_else(allocate, Ok)?)), pool: Self(self.0.clone()) })
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl<T> Deref for Lent<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.block.as_ref().expect("held until dropped").1
    }
}

impl<T> DerefMut for Lent<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.block.as_mut().expect("held until dropped").1
    }
}

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        lock(&self.pool.0).extend(self.block.take());
    }
}

impl<T: DeviceBuffer> DeviceBuffer for Lent<T> {
    fn copy_to_host(&self, destination: &mut [u8]) -> Result<()> {
        (**self).copy_to_host(destination)
    }
}

/// The CPU as a device: its memory is a separate allocation, so the bytes really move.
#[derive(Default)]
pub(crate) struct HostTransfers(Pool<Vec<u8>>);

impl Transfers for HostTransfers {
    fn method(&self) -> String {
        "one thread's copies within host memory".to_owned()
    }

    fn copy_to_device(&self, data: &[u8]) -> Result<Box<dyn DeviceBuffer>> {
        let mut block = self.0.lend(data.len(), || Ok(vec![0; data.len()]))?;
        block.copy_from_slice(data);
        Ok(Box::new(block))
    }

    fn trim(&self) {
        self.0.clear();
    }
}

impl DeviceBuffer for Vec<u8> {
    fn copy_to_host(&self, destination: &mut [u8]) -> Result<()> {
        destination.copy_from_slice(self);
        Ok(())
    }
}
