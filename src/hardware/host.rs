//! The CPUs and main memory, on any operating system.

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::device::DeviceName;
use crate::snapshot::{Device, Host, Origin};

/// A host with its one CPU device, as TensorFlow counts them.
pub(super) fn describe() -> Host {
    let wanted =
        RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    let known = |bytes: u64| (bytes > 0).then_some(bytes);
    let limit = system.cgroup_limits().map(|limits| limits.total_memory).filter(|&limit| limit < system.total_memory());
    let cpu = Device {
        model: system.cpus().first().map(|cpu| cpu.brand().trim().to_owned()).filter(|brand| !brand.is_empty()),
        memory_bytes: known(system.total_memory()),
        usable_memory_bytes: limit.and_then(known),
        cpus: system.cpus().len().checked_sub(1).map(|last| if last == 0 { "0".into() } else { format!("0-{last}") }),
        ..Device::new(DeviceName::local("CPU", 0), Origin::Measured)
    };
    Host {
        name: System::host_name(),
        devices: vec![cpu],
        operating_system: System::long_os_version(),
        ..Host::default()
    }
}
