//! What is said about a machine's devices: its sentence, list, details and plots.

mod details;
mod document;
mod list;
mod plot;
mod summary;
#[cfg(test)]
mod tests;

pub(crate) use details::{device_facts, host_facts, look_up, platform_facts, readings, slice_facts};
pub(crate) use list::{Field, Line, exported, host_summary, lines, narrow_link};
pub(crate) use plot::{History, Plot, ProbePlots, Trace};

use crate::machine::device::{DeviceName, ShortDevice};
use crate::machine::snapshot::{Device, Host, Snapshot};

/// The index of a device's host, and the device.
pub(crate) fn locate<'a>(snapshot: &'a Snapshot, name: &DeviceName) -> Option<(usize, &'a Device)> {
    let find =
        |(index, host): (usize, &'a Host)| Some((index, host.devices.iter().find(|device| device.name == *name)?));
    snapshot.hosts.iter().enumerate().find_map(find)
}

/// The chosen device if the machine has it, and otherwise the default one.
pub(crate) fn current_device<'a>(snapshot: &'a Snapshot, chosen: Option<&DeviceName>) -> Option<&'a Device> {
    let (chosen, default) = (chosen.and_then(|name| locate(snapshot, name)), snapshot.default_device());
    let short = |device: &Device| ShortDevice::of(&device.name);
    let (host, chosen) = chosen.map_or((0, None), |(host, device)| (host, Some(device)));
    // A type such as XLA_GPU has no short form.
    if chosen.is_some_and(|device| short(device).is_none()) {
        return chosen;
    }
    let default = default.and_then(short).unwrap_or_default();
    let current = ShortDevice::with_current(chosen.and_then(short), || ShortDevice::current_or(default));
    snapshot.hosts.get(host)?.devices.iter().find(|device| short(device) == Some(current))
}

/// `GPU:1`, for where the host is plain from the context.
pub(crate) fn short_name(name: &DeviceName) -> String {
    format!("{}:{}", name.device_type.as_deref().unwrap_or_default(), name.id.unwrap_or(0))
}
