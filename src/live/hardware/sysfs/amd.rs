//! AMD GPUs, from the amdgpu driver's files and the topology that its compute half (KFD) publishes.

use std::path::Path;

use super::pci::Function;
use super::{entries, file_name, number, text};
use crate::live::hardware::back_end::{local_name, measured};
use crate::machine::platform::Utilisation;
use crate::machine::snapshot::{Device, Link, LinkClass, Origin};

const AMD: u16 = 0x1002;
const ACCELERATOR_CLASSES: [u16; 2] = [0x0380, 0x1200];
const XGMI_TYPE: u64 = 11;
/// A link's weight is this times its hops.
const XGMI_HOP_WEIGHT: u64 = 15;

/// A plain VGA chip counts only with the amdgpu driver, because old ATI ones are a server's console.
pub(super) fn is_gpu(function: &Function) -> bool {
    let is_driven = || function.is_display() && function.path.join("mem_info_vram_total").exists();
    function.vendor == AMD && !function.is_virtual() && (ACCELERATOR_CLASSES.contains(&function.class) || is_driven())
}

pub(super) fn describe(gpu: &Function, ordinal: usize) -> Device {
    let memory_bytes = number(&gpu.path.join("mem_info_vram_total"));
    Device {
        model: text(&gpu.path.join("product_name")).or_else(|| Some(gpu.anonymous("AMD"))),
        memory_bytes,
        uuid: text(&gpu.path.join("unique_id")).map(|id| format!("GPU-{id}")),
        problem: memory_bytes.is_none().then(|| "the amdgpu driver is not bound to it".to_owned()),
        ..measured("GPU", ordinal)
    }
}

pub(super) fn utilisation(gpu: &Function, ordinal: usize) -> Utilisation {
    let monitors = entries(&gpu.path.join("hwmon"));
    let sensor = |names: [&str; 2]| {
        monitors.iter().find_map(|folder| names.iter().find_map(|name| number::<f32>(&folder.join(name))))
    };
    Utilisation {
        device: local_name("GPU", ordinal),
        busy_percent: number(&gpu.path.join("gpu_busy_percent")),
        memory_used_bytes: number(&gpu.path.join("mem_info_vram_used")),
        // The edge sensor, or on cards without one the junction's.
        temperature_celsius: sensor(["temp1_input", "temp2_input"]).map(|millidegrees| millidegrees / 1e3),
        power_watts: sensor(["power1_average", "power1_input"]).map(|microwatts| microwatts / 1e6),
        problem: (!gpu.path.exists()).then(|| "it is no longer on the PCI bus".to_owned()),
    }
}

/// The direct links between these GPUs, by their positions in the list.
pub(super) fn xgmi_links(root: &Path, gpus: &[&Function]) -> Vec<Link> {
    let nodes = root.join("sys/class/kfd/kfd/topology/nodes");
    let ordinal_of = |node: &str| {
        let properties = Properties::read(&nodes.join(node));
        let location = properties.get("location_id").filter(|_| properties.get("simd_count") > Some(0))?;
        // The partitions of one GPU differ only in the function's bits.
        let slot =
            format!("{:04x}:{:02x}:{:02x}", properties.get("domain").unwrap_or(0), location >> 8, location >> 3 & 0x1f);
        gpus.iter().position(|gpu| gpu.slot() == slot).map(|ordinal| ordinal as u32)
    };
    let link_from = |a: u32, folder: &Path| {
        let link = Properties::read(folder);
        let is_direct = link.get("type") == Some(XGMI_TYPE) && link.get("weight") <= Some(XGMI_HOP_WEIGHT);
        let b = ordinal_of(&link.get("node_to").filter(|_| is_direct)?.to_string()).filter(|&b| b != a)?;
        // The least bandwidth is one link's, and the most is that of all between the two.
        let count = link.get("max_bandwidth").and_then(|most| most.checked_div(link.get("min_bandwidth")?));
        let class = LinkClass::Xgmi(count.unwrap_or(1).clamp(1, 64) as u32);
        Some(Link { switched: Some(false), ..Link::new(a, b, class, Origin::Measured) })
    };
    let mut links = Vec::new();
    for node in entries(&nodes) {
        let Some(a) = ordinal_of(file_name(&node)) else { continue };
        links.extend(entries(&node.join("io_links")).iter().filter_map(|folder| link_from(a, folder)));
    }
    links.sort_by_key(|link| (link.a, link.b));
    links.dedup_by_key(|link| (link.a, link.b));
    links
}

/// A file of `name value` lines.
struct Properties(String);

impl Properties {
    fn read(folder: &Path) -> Self {
        Self(text(&folder.join("properties")).unwrap_or_default())
    }

    fn get(&self, name: &str) -> Option<u64> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.trim().parse().ok())
    }
}
