//! Copies to and from a GPU, in its primary context.

use std::ops::{Deref, DerefMut};

use super::driver::{Driver, Handle, written};
use crate::base::diagnostic::Result;
use crate::live::hardware::executor::{DeviceBuffer, HostBuffer, Pool, Transfers};

const NON_BLOCKING: u32 = 1;

/// A GPU's primary context, with a stream for each direction. They last as long as this process, which a reset ends.
#[derive(Clone, Copy)]
struct Context {
    driver: &'static Driver,
    handle: Handle,
    infeed: Handle,
    outfeed: Handle,
}

// SAFETY: the driver API is thread-safe, and every use makes the context current on its own thread first.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    fn create(driver: &'static Driver, ordinal: i32) -> Result<Self, i32> {
        // SAFETY: each handle comes straight from the driver.
        unsafe {
            let device = written(|device| driver.device(device, ordinal))?;
            let handle = written(|handle| driver.retain_context(handle, device))?;
            driver.set_context(handle)?;
            let new_stream = || written(|stream| driver.create_stream(stream, NON_BLOCKING));
            Ok(Self { driver, handle, infeed: new_stream()?, outfeed: new_stream()? })
        }
    }

    fn run<T>(self, work: impl FnOnce(&Driver) -> Result<T, i32>) -> Result<T> {
        // SAFETY: the context is never released.
        let entered = unsafe { self.driver.set_context(self.handle) };
        entered.and_then(|()| work(self.driver)).map_err(|code| self.driver.failure(code))
    }
}

pub(super) struct CudaTransfers {
    context: Context,
    pool: Pool<Block>,
}

/// Device memory.
struct Block {
    context: Context,
    address: u64,
    bytes: usize,
}

/// Page-locked host memory, without which the driver would copy through a buffer of its own.
struct Pinned {
    context: Context,
    bytes: *mut [u8],
}

// SAFETY: it owns its memory, as a `Box` does.
unsafe impl Send for Pinned {}

impl CudaTransfers {
    pub(super) fn new(driver: &'static Driver, ordinal: i32) -> Result<Self> {
        let context = Context::create(driver, ordinal).map_err(|code| driver.failure(code))?;
        Ok(Self { context, pool: Pool::default() })
    }
}

impl Transfers for CudaTransfers {
    fn method(&self) -> String {
        "CUDA copies from and to pinned host memory".to_owned()
    }

    fn host_buffer(&self, bytes: usize) -> Result<HostBuffer> {
        // SAFETY: the allocation has `bytes` bytes, which are all written before any is read.
        let start = self.context.run(|driver| unsafe {
            let start = written(|start| driver.allocate_host(start, bytes, 0))?;
            start.write_bytes(0, bytes);
            Ok(start)
        })?;
        Ok(Box::new(Pinned { context: self.context, bytes: std::ptr::slice_from_raw_parts_mut(start, bytes) }))
    }

    fn copy_to_device(&self, data: &[u8]) -> Result<Box<dyn DeviceBuffer>> {
        let (context, bytes) = (self.context, data.len());
        // SAFETY: the block is written below before anything reads it.
        let allocate = || context.run(|driver| written(|address| unsafe { driver.allocate(address, bytes) }));
        let block = self.pool.lend(bytes, || Ok(Block { context, bytes, address: allocate()? }))?;
        // SAFETY: the block has the size of `data`, which outlives the copy because the stream is waited for.
        context.run(|driver| unsafe {
            driver.copy_to_device(block.address, data.as_ptr(), bytes, context.infeed)?;
            driver.synchronize(context.infeed)
        })?;
        Ok(Box::new(block))
    }

    fn trim(&self) {
        self.pool.clear();
    }
}

impl DeviceBuffer for Block {
    fn copy_to_host(&self, destination: &mut [u8]) -> Result<()> {
        assert_eq!(destination.len(), self.bytes);
        // SAFETY: the sizes agree, and `destination` outlives the copy because the stream is waited for.
        self.context.run(|driver| unsafe {
            driver.copy_to_host(destination.as_mut_ptr(), self.address, self.bytes, self.context.outfeed)?;
            driver.synchronize(self.context.outfeed)
        })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemAlloc`, and no copy is under way.
        let _ = self.context.run(|driver| unsafe { driver.free(self.address) });
    }
}

impl Deref for Pinned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the memory is initialised and ours until it is dropped.
        unsafe { &*self.bytes }
    }
}

impl DerefMut for Pinned {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.bytes }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemHostAlloc`, and no copy is under way.
        let _ = self.context.run(|driver| unsafe { driver.free_host(self.bytes.cast()) });
    }
}
