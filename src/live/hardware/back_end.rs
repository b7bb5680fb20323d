//! What all back ends have in common.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, list};
use crate::live::hardware::executor::Transfers;
use crate::machine::device::DeviceName;
use crate::machine::platform::{RuntimeVersion, Utilisation};
use crate::machine::snapshot::{Device, Host, Origin};
use crate::machine::topology::{Generation, TpuTopology};

// The kinds of error that have a back-end state of their own. Any other is "failed".
pub(super) const MISSING: &str = "missing";
pub(super) const NOT_ASKED: &str = "not_asked";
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
    /// One for each GPU of `host`, from a back end that tells.
    pub processors: Vec<Processor>,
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

/// What decides whether TensorFlow takes a GPU that it is shown.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Processor {
    pub multiprocessors: Option<u32>,
    /// AMD's architecture, such as `[9, 0, 10]` for gfx90a.
    pub gfx: Option<[u32; 3]>,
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

/// As NVML and nvidia-smi write it.
pub(super) fn uuid_text(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

/// sysfs shows a container all the host's cards, so those that the driver does not show are only mentioned.
pub(super) fn not_shown(count: usize, maker: &str, addresses: &[&str]) -> Diagnostic {
    let among = if count == addresses.len() { "at" } else { "among" };
    let (count, addresses) = (counted(count, &format!("more {maker} GPU")), list(addresses, "and"));
    Diagnostic::note("gpus_not_shown", format!("the PCI bus has {count} than the driver shows, {among} {addresses}"))
        .hint("that is usual in a container or a batch job; elsewhere, look in `dmesg` for the driver's errors")
}

/// `12040` as `12.4`.
pub(super) fn cuda_version(number: i32) -> String {
    format!("{}.{}", number / 1000, number % 1000 / 10)
}
