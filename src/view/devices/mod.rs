//! What is said about a machine's devices: its sentence, list, details and plots.

mod details;
mod document;
mod list;
mod plot;
mod summary;
#[cfg(test)]
mod tests;

pub(crate) use details::{device_facts, host_facts, look_up, platform_facts, readings, slice_facts};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use document::platform_sentence;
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

/// What a program, and so a placement, calls a device. A hidden one has no name there.
pub(crate) fn program_name(host: &Host, device: &Device) -> Option<DeviceName> {
    host.program_devices().find(|(_, it)| it.name == device.name).map(|(name, _)| name.into_owned())
}

/// The device that a program calls `chosen` if there is one, and otherwise the default one.
pub(crate) fn current_device<'a>(snapshot: &'a Snapshot, chosen: Option<&DeviceName>) -> Option<&'a Device> {
    let find = |name: &DeviceName| {
        let host = snapshot.hosts.iter().find(|host| host.devices.first().is_some_and(|it| it.name.same_task(name)))?;
        Some((host, host.program_devices().find(|(own, _)| **own == *name)?.1))
    };
    let (host, chosen) = chosen.and_then(find).unzip();
    let short = |device: &Device| ShortDevice::of(&device.name);
    // A type such as XLA_GPU has no short form.
    if chosen.is_some_and(|device| short(device).is_none()) {
        return chosen;
    }
    let default = snapshot.default_device().and_then(short).unwrap_or_default();
    let current = ShortDevice::with_current(chosen.and_then(short), || ShortDevice::current_or(default));
    host.or(snapshot.hosts.first())?.devices.iter().find(|device| short(device) == Some(current))
}

/// `GPU:1`, for where the host is plain from the context.
pub(crate) fn short_name(name: &DeviceName) -> String {
    format!("{}:{}", name.device_type.as_deref().unwrap_or_default(), name.id.unwrap_or(0))
}
