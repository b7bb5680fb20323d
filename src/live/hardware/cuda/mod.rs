//! The CUDA driver: the ordinals that frameworks will see, and transfers. Only a probe creates a context.

mod driver;
mod transfers;

use std::ffi::CStr;
use std::sync::Arc;

use driver::{Driver, NO_DEVICE, written};
use transfers::CudaTransfers;

use super::back_end::{Findings, Library, Processor, bus_id, cuda_version, measured, uuid_text};
use crate::base::diagnostic::Result;
use crate::base::wording::counted;
use crate::live::hardware::executor::Transfers;
use crate::machine::device::ComputeCapability;
use crate::machine::snapshot::{Device, Host};

const MULTIPROCESSOR_COUNT: i32 = 16;
const CAPABILITY_MAJOR: i32 = 75;
const CAPABILITY_MINOR: i32 = 76;

pub(super) struct Cuda {
    driver: &'static Driver,
    count: i32,
}

impl Cuda {
    pub(super) fn load() -> Result<Self> {
        let driver = Driver::load()?;
        // SAFETY: the second call writes one integer.
        match unsafe { driver.init(0).and_then(|()| written(|count| driver.count(count))) } {
            Err(NO_DEVICE) => Ok(Self { driver, count: 0 }),
            count => Ok(Self { driver, count: count.map_err(|code| driver.failure(code))? }),
        }
    }

    fn describe_gpu(&self, ordinal: i32) -> Option<(Device, Processor)> {
        let driver = self.driver;
        // SAFETY: `gpu` comes from `cuDeviceGet`, and each call writes one value, or text of at most the given length.
        unsafe {
            let gpu = written(|gpu| driver.device(gpu, ordinal)).ok()?;
            let attribute = |which| written(|value| driver.attribute(value, which, gpu)).ok().map(|value| value as u32);
            let capability = attribute(CAPABILITY_MAJOR).zip(attribute(CAPABILITY_MINOR));
            let device = Device {
                model: text(|name, length| driver.name(name, length, gpu)),
                memory_bytes: written(|bytes| driver.memory(bytes, gpu)).ok().map(|bytes| bytes as u64),
                compute_capability: capability.map(|(major, minor)| ComputeCapability { major, minor }),
                uuid: written(|uuid| driver.uuid(uuid, gpu)).ok().map(|uuid| format!("GPU-{}", uuid_text(uuid))),
                bus_id: text(|address, length| driver.bus_id(address, length, gpu)).and_then(|text| bus_id(&text)),
                cuda_ordinal: Some(ordinal as u32),
                ..measured("GPU", ordinal as usize)
            };
            Some((device, Processor { multiprocessors: attribute(MULTIPROCESSOR_COUNT), gfx: None }))
        }
    }
}

impl Library for Cuda {
    fn describe(&self) -> Result<Findings> {
        // SAFETY: the call writes one integer.
        let version = written(|number| unsafe { self.driver.version(number) }).ok().map(cuda_version);
        let (devices, processors) = (0..self.count).filter_map(|ordinal| self.describe_gpu(ordinal)).unzip();
        Ok(Findings {
            summary: format!(
                "{}, version {}",
                counted(self.count, "visible GPU"),
                version.as_deref().unwrap_or("unknown")
            ),
            host: Host { devices, cuda_version: version, ..Host::default() },
            processors,
            ..Findings::default()
        })
    }

    fn transfers(&self, ordinal: u32) -> Result<Arc<dyn Transfers>> {
        Ok(Arc::new(CudaTransfers::new(self.driver, ordinal as i32)?))
    }
}

/// What a call writes into a buffer of the length that it is given.
fn text(call: impl FnOnce(*mut u8, i32) -> Result<(), i32>) -> Option<String> {
    let mut buffer = [0; 256];
    call(buffer.as_mut_ptr(), buffer.len() as i32 - 1).ok()?;
    Some(CStr::from_bytes_until_nul(&buffer).ok()?.to_string_lossy().into_owned())
}
