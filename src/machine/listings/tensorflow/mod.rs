//! What TensorFlow prints about its devices. It numbers GPUs as CUDA does, and gives the memory that it may use.

pub(super) mod cluster;
pub(super) mod lists;
pub(super) mod log;

use super::scan;
use crate::machine::snapshot::Device;

/// Adds the facts of `device: 0, name: Tesla T4, pci bus id: 0000:00:04.0, compute capability: 7.5`.
fn described(device: Device, description: &str) -> Device {
    let field = |label| scan::after(description, label).map(str::trim_ascii_start);
    // DirectML's description is JSON.
    let model = field("name:").or_else(|| field("name\\\":")).map(|rest| rest.trim_start_matches(scan::QUOTES));
    let bus_id = field("id:").and_then(scan::bus_id);
    Device {
        model: model.and_then(|rest| scan::known(scan::until(rest, &[',', '\\', '"']))),
        compute_capability: field("capability:").and_then(scan::capability),
        cuda_ordinal: field("device:").and_then(scan::leading_number).filter(|_| bus_id.is_some()),
        bus_id,
        ..device
    }
}

/// Every CPU is given a limit of 256 MiB, which nothing enforces.
fn with_limit(device: Device, limit: Option<u64>) -> Device {
    Device { usable_memory_bytes: limit.filter(|_| !device.name.has_type("CPU")), ..device }
}
