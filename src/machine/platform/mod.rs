//! The one way to anything live. Mirrors TensorFlow's `TpuPlatformInterface`, widened to any kind of device.
//!
//! Opens no file and loads no library: `hardware` and `bridge` do that behind the trait.

// Only the page simulates a platform, and gathers all its facts.
mod facts;
mod figures;
#[cfg(any(test, target_arch = "wasm32"))]
mod gather;
mod registry;
#[cfg(any(test, target_arch = "wasm32"))]
mod simulated;
#[cfg(test)]
pub(crate) mod suite;

use std::rc::Rc;

pub(crate) use facts::{BackEnd, BackEndState, Facts, Reset, RuntimeVersion};
pub(crate) use figures::{ExecutorState, Measurement, ProbeReport, ProbeRequest, ProbeSample, QueueState, Utilisation};
use futures::future::LocalBoxFuture;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use registry::ABSENT;
pub(crate) use registry::{Choice, NOT_FOUND, Registry};
#[cfg(target_arch = "wasm32")]
pub(crate) use simulated::SimulatedPlatform;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Device, Snapshot};
#[cfg(any(test, target_arch = "wasm32"))]
use crate::machine::topology::{HostLocation, TpuTopology};

/// An answer on its way. Dropping it gives the call up.
pub(crate) type Pending<'a, T> = LocalBoxFuture<'a, Result<T>>;

/// A machine that can be asked about itself. Calls may overlap, and a slow one holds up no other.
pub(crate) trait Platform {
    /// What the [`Registry`] knows it by.
    fn name(&self) -> &str;

    /// Finds the devices. Only the first success does any work, so a torn-down platform stays torn down.
    fn initialise(&self) -> Pending<'_, ()>;

    /// The devices as they were last found. A torn-down platform still answers.
    fn snapshot(&self) -> Pending<'_, Rc<Snapshot>>;

    /// Tears down our own executors, queues and clients, fails whoever waits on them, and finds the devices again
    /// unless told not to. Never resets the hardware.
    fn reset(&self, reset: Reset) -> Pending<'_, ()>;

    fn last_reset(&self) -> Pending<'_, Option<Reset>>;

    /// Every source of facts, and why one that gave none did not.
    fn back_ends(&self) -> Pending<'_, Vec<BackEnd>>;

    fn runtime_version(&self) -> Pending<'_, RuntimeVersion>;

    /// Figures measured just now, for the devices that have any.
    fn utilisation(&self) -> Pending<'_, Vec<Utilisation>>;

    /// The state of a device's executor. Asking creates nothing.
    fn executor<'a>(&'a self, device: &'a DeviceName) -> Pending<'a, ExecutorState>;

    /// Streams buffers to a device and back through its executor's queues, telling `on_sample` as it goes.
    fn probe<'a>(&'a self, request: ProbeRequest, on_sample: &'a dyn Fn(ProbeSample)) -> Pending<'a, ProbeReport>;

    /// The bytes that a program may use on the default device.
    #[cfg(any(test, target_arch = "wasm32"))]
    fn memory_limit(&self) -> Pending<'_, Option<u64>> {
        Box::pin(async {
            Ok(self.snapshot().await?.default_device().and_then(|it| it.usable_memory_bytes.or(it.memory_bytes)))
        })
    }

    /// Whether accelerators can copy to each other without going through host memory.
    #[cfg(any(test, target_arch = "wasm32"))]
    fn device_to_device_copy(&self) -> Pending<'_, Option<bool>> {
        Box::pin(async { Ok(gather::device_to_device_copy(&*self.snapshot().await?)) })
    }

    #[cfg(any(test, target_arch = "wasm32"))]
    fn topology(&self) -> Pending<'_, Option<TpuTopology>> {
        Box::pin(async { Ok(self.snapshot().await?.tpu.clone()) })
    }

    /// This host's place in its TPU slice.
    #[cfg(any(test, target_arch = "wasm32"))]
    fn host_location(&self) -> Pending<'_, Option<HostLocation>> {
        Box::pin(async { Ok(self.topology().await?.and_then(|tpu| tpu.host_location(tpu.local_process?))) })
    }
}

/// The device of that full name.
pub(crate) fn find_device<'a>(snapshot: &'a Snapshot, name: &DeviceName) -> Result<&'a Device> {
    snapshot.devices().find(|device| device.name == *name).ok_or_else(|| {
        Diagnostic::error("no_such_device", format!("there is no device {name}"))
            .hint("list this machine's devices to see their names")
    })
}
