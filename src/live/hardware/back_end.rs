//! What all back ends have in common.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::hardware::executor::Transfers;
use crate::machine::device::DeviceName;
use crate::machine::platform::{RuntimeVersion, Utilisation};
use crate::machine::snapshot::{Device, Host, Origin};
use crate::machine::topology::{Generation, TpuTopology};

// The kinds of error that have a back-end state of their own. Any other is "failed".
pub(super) const MISSING: &str = "missing";
pub(super) const DENIED: &str = "denied";
pub(super) const HUNG: &str = "hung";
pub(super) const CRASHED: &str = "crashed";

/// A loaded back end. It lives in a child process, and numbers the devices in its own way.
pub(super) trait Library: Send + Sync {
    fn describe(&self) -> Result<Findings>;

    fn utilisation(&self) -> Vec<Utilisation> {
        Vec::new()
    }

    /// May claim the device, so it is called only for a probe.
    fn transfers(&self, _ordinal: u32) -> Result<Arc<dyn Transfers>> {
        Err(Diagnostic::error("no_transfers", "this back end makes no transfers"))
    }

    /// Lets go of devices in good order, just before the process ends.
    fn release(&self) {}
}

/// One back end's part of the picture.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    /// For the list of back ends, such as "8 GPUs, driver 570.86".
    pub summary: String,
    pub host: Host,
    /// NVIDIA GPUs on the PCI bus, which their driver may or may not show to this process.
    pub nvidia_cards: Vec<Device>,
    /// The generation and number of this host's TPU chips.
    pub tpu_chips: Option<(Generation, u32)>,
    pub tpu: Option<TpuTopology>,
    pub version: Option<RuntimeVersion>,
    /// Why this is only a part of what the back end should have told.
    pub failure: Option<Diagnostic>,
    pub notes: Vec<Diagnostic>,
}

pub(super) fn local_name(device_type: &str, ordinal: usize) -> DeviceName {
    DeviceName::local(device_type, ordinal as i32)
}

pub(super) fn measured(device_type: &str, ordinal: usize) -> Device {
    Device::new(local_name(device_type, ordinal), Origin::Measured)
}

/// A PCI address as sysfs spells it. NVML's domain has eight digits, and both it and CUDA write capitals.
pub(super) fn bus_id(text: &str) -> Option<String> {
    let parts: Option<Vec<_>> = text.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok()).collect();
    let [domain, bus @ 0..=0xff, device @ 0..=0x1f, function @ 0..=7] = parts?[..] else { return None };
    Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{function}"))
}

/// `12040` as `12.4`.
pub(super) fn cuda_version(number: i32) -> String {
    format!("{}.{}", number / 1000, number % 1000 / 10)
}
