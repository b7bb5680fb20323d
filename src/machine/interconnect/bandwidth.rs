//! Nominal rates, in bytes per second one way. Vendors quote both ways added.

use crate::machine::snapshot::{Device, LinkClass};

/// One lane of PCIe 1 to 6: gigatransfers per second, and bytes per second after encoding.
const PCIE_LANES: [(f64, f64); 6] =
    [(2.5, 0.25e9), (5.0, 0.5e9), (8.0, 0.984_6e9), (16.0, 1.969e9), (32.0, 3.938e9), (64.0, 7.563e9)];

/// One NVLink, by the first model that a GPU's name holds.
const NVLINK_RATES: [(&str, f64); 12] = [
    ("P100", 20e9),
    ("V100", 25e9),
    ("A100", 25e9),
    ("A800", 25e9),
    ("H100", 25e9),
    ("H20", 25e9),
    ("H800", 25e9),
    ("B200", 50e9),
    ("B300", 50e9),
    ("3090", 14.0625e9),
    ("RTX A", 14.0625e9),
    ("A40", 14.0625e9),
];

const XGMI_RATES: [(&str, f64); 2] = [("MI2", 50e9), ("MI30", 64e9)];

/// A path is as fast as the slower of its two ends at best.
pub(super) fn path_bandwidth(class: LinkClass, ends: [&Device; 2]) -> Option<f64> {
    let [a, b] = ends.map(|gpu| match class {
        LinkClass::NvLink(links) => Some(nvlink_rate(gpu)? * f64::from(links)),
        LinkClass::Xgmi(links) => Some(rate_by_model(gpu, &XGMI_RATES)? * f64::from(links)),
        _ => Some(pcie_slot(gpu)?.bandwidth),
    });
    Some(a?.min(b?))
}

/// One of this GPU's NVLinks, by its model or else its compute capability.
pub(crate) fn nvlink_rate(gpu: &Device) -> Option<f64> {
    rate_by_model(gpu, &NVLINK_RATES).or_else(|| match gpu.compute_capability.map(|it| (it.major, it.minor))? {
        (6, 0) => Some(20e9),
        (7, _) | (8 | 9, 0) => Some(25e9),
        (8, 6) => Some(14.0625e9),
        (10, _) => Some(50e9),
        _ => None,
    })
}

fn rate_by_model(gpu: &Device, rates: &[(&str, f64)]) -> Option<f64> {
    let model = gpu.model.as_ref()?.to_ascii_uppercase();
    rates.iter().find(|(name, _)| model.contains(name)).map(|&(_, rate)| rate)
}

pub(crate) struct Slot {
    pub generation: u32,
    pub width: u32,
    pub bandwidth: f64,
}

/// An idle GPU drops to a lower generation, so the most that it can do counts; its width stays as the slot gives it.
pub(crate) fn pcie_slot(device: &Device) -> Option<Slot> {
    let link = device.pcie?;
    let (generation, width) = (link.max_generation.or(link.generation)?, link.width.or(link.max_width)?);
    let (_, lane) = PCIE_LANES.get(generation.checked_sub(1)? as usize)?;
    (width > 0).then(|| Slot { generation, width, bandwidth: lane * f64::from(width) })
}

/// The generation that runs at this many gigatransfers per second, as sysfs and NCCL state a speed.
pub(crate) fn pcie_generation(gigatransfers: f64) -> Option<u32> {
    PCIE_LANES.iter().position(|(rate, _)| (rate - gigatransfers).abs() < 0.1).map(|index| index as u32 + 1)
}
