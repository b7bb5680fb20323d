//! The CUDA driver: the ordinals that frameworks will see, and transfers. Only a probe creates a context.

use std::ffi::CStr;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use cudarc::driver::result::{self as driver, DriverError, device, stream};
use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute, CUdeviceptr, CUresult};

use super::back_end::{DENIED, Findings, Library, MISSING, bus_id, cuda_version, measured};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::counted;
use crate::live::hardware::executor::{DeviceBuffer, HostBuffer, Pool, Transfers};
use crate::machine::device::ComputeCapability;
use crate::machine::snapshot::{Device, Host};

pub(super) struct Cuda {
    count: i32,
}

impl Cuda {
    pub(super) fn load() -> Result<Self> {
        // SAFETY: loading the driver's library is what this process is for. Without it, any other call panics.
        if !unsafe { sys::is_culib_present() } {
            return Err(Diagnostic::error(MISSING, "the CUDA driver's library, libcuda, was not found"));
        }
        match driver::init().and_then(|()| device::get_count()) {
            Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => Ok(Self { count: 0 }),
            count => Ok(Self { count: count.map_err(failure)? }),
        }
    }
}

impl Library for Cuda {
    fn describe(&self) -> Result<Findings> {
        let mut number = 0;
        // SAFETY: the call writes one integer.
        let version = unsafe { sys::cuDriverGetVersion(&mut number) }.result().ok().map(|()| cuda_version(number));
        let devices = (0..self.count).filter_map(|ordinal| Some(describe_gpu(device::get(ordinal).ok()?, ordinal)));
        Ok(Findings {
            summary: format!(
                "{}, version {}",
                counted(self.count, "visible GPU"),
                version.as_deref().unwrap_or("unknown")
            ),
            host: Host { devices: devices.collect(), cuda_version: version, ..Host::default() },
            ..Findings::default()
        })
    }

    fn transfers(&self, ordinal: u32) -> Result<Arc<dyn Transfers>> {
        let context = Context::create(ordinal as i32).map_err(failure)?;
        Ok(Arc::new(CudaTransfers { context, pool: Pool::default() }))
    }
}

fn describe_gpu(gpu: CUdevice, ordinal: i32) -> Device {
    let mut address = [0_u8; 32];
    // SAFETY: `gpu` came from `cuDeviceGet`, and the length leaves the buffer's last zero alone.
    let (memory, major, minor, _) = unsafe {
        (
            device::total_mem(gpu),
            device::get_attribute(gpu, CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
            device::get_attribute(gpu, CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
            sys::cuDeviceGetPCIBusId(address.as_mut_ptr().cast(), address.len() as i32 - 1, gpu),
        )
    };
    let capability = major.ok().zip(minor.ok());
    Device {
        model: device::get_name(gpu).ok(),
        memory_bytes: memory.ok().map(|bytes| bytes as u64),
        compute_capability: capability
            .map(|(major, minor)| ComputeCapability { major: major as u32, minor: minor as u32 }),
        uuid: device::get_uuid(gpu).ok().map(|uuid| uuid_text(uuid.bytes.map(|byte| byte.to_ne_bytes()[0]))),
        bus_id: CStr::from_bytes_until_nul(&address).ok().and_then(|text| bus_id(text.to_str().ok()?)),
        cuda_ordinal: Some(ordinal as u32),
        ..measured("GPU", ordinal as usize)
    }
}

/// As NVML and nvidia-smi write it.
fn uuid_text(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

fn failure(error: DriverError) -> Diagnostic {
    let kind = match error.0 {
        CUresult::CUDA_ERROR_STUB_LIBRARY => MISSING,
        CUresult::CUDA_ERROR_NOT_PERMITTED | CUresult::CUDA_ERROR_OPERATING_SYSTEM => DENIED,
        _ => "cuda",
    };
    let text = error.error_string().map(CStr::to_string_lossy).unwrap_or("no description".into());
    let failure = Diagnostic::error(kind, format!("CUDA error {}: {text}", error.0 as u32));
    match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY | CUresult::CUDA_ERROR_DEVICE_UNAVAILABLE => {
            failure.hint("another program may be using this GPU; try a smaller size or an idle GPU")
        }
        _ => failure,
    }
}

/// A GPU's primary context, with a stream for each direction. They last as long as this process, which a reset ends.
#[derive(Clone, Copy)]
struct Context {
    handle: sys::CUcontext,
    infeed: sys::CUstream,
    outfeed: sys::CUstream,
}

// SAFETY: the driver API is thread-safe, and every use makes the context current on its own thread first.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    fn create(ordinal: i32) -> Result<Self, DriverError> {
        // SAFETY: each handle comes straight from the driver.
        let handle = unsafe { driver::primary_ctx::retain(device::get(ordinal)?)? };
        // SAFETY: as above.
        unsafe { driver::ctx::set_current(handle)? };
        let new_stream = || stream::create(stream::StreamKind::NonBlocking);
        Ok(Self { handle, infeed: new_stream()?, outfeed: new_stream()? })
    }

    fn run<T>(self, work: impl FnOnce() -> Result<T, DriverError>) -> Result<T> {
        // SAFETY: the context is never released.
        unsafe { driver::ctx::set_current(self.handle) }.and_then(|()| work()).map_err(failure)
    }
}

struct CudaTransfers {
    context: Context,
    pool: Pool<Block>,
}

/// Device memory.
struct Block {
    context: Context,
    address: CUdeviceptr,
    bytes: usize,
}

/// Page-locked host memory, without which the driver would copy through a buffer of its own.
struct Pinned {
    context: Context,
    bytes: *mut [u8],
}

// SAFETY: it owns its memory, as a `Box` does.
unsafe impl Send for Pinned {}

impl Transfers for CudaTransfers {
    fn method(&self) -> String {
        "CUDA copies from and to pinned host memory".to_owned()
    }

    fn host_buffer(&self, bytes: usize) -> Result<HostBuffer> {
        // SAFETY: the allocation has `bytes` bytes, which are all written before any is read.
        let start = self.context.run(|| unsafe {
            let start = driver::malloc_host(bytes, 0)?.cast::<u8>();
            start.write_bytes(0, bytes);
            Ok(start)
        })?;
        Ok(Box::new(Pinned { context: self.context, bytes: std::ptr::slice_from_raw_parts_mut(start, bytes) }))
    }

    fn copy_to_device(&self, data: &[u8]) -> Result<Box<dyn DeviceBuffer>> {
        let (context, bytes) = (self.context, data.len());
        // SAFETY: the block is written below before anything reads it.
        let allocate = || Ok(Block { context, bytes, address: context.run(|| unsafe { driver::malloc_sync(bytes) })? });
        let block = self.pool.lend(bytes, allocate)?;
        // SAFETY: the block has the size of `data`, which outlives the copy because the stream is waited for.
        context.run(|| unsafe {
            driver::memcpy_htod_async(block.address, data, context.infeed)?;
            stream::synchronize(context.infeed)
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
        self.context.run(|| unsafe {
            driver::memcpy_dtoh_async(destination, self.address, self.context.outfeed)?;
            stream::synchronize(self.context.outfeed)
        })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemAlloc`, and no copy is under way.
        let _ = self.context.run(|| unsafe { driver::free_sync(self.address) });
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
        let _ = self.context.run(|| unsafe { driver::free_host(self.bytes.cast()) });
    }
}
