//! The path between each pair of GPUs, as `nvidia-smi topo -m` would give it.

use itertools::Itertools;
use nvml_wrapper::Device as Gpu;
use nvml_wrapper::enum_wrappers::device::{P2pCapabilitiesIndex, P2pStatus};
use nvml_wrapper::error::{nvml_sym, nvml_try};

use crate::live::hardware::back_end::bus_id;
use crate::machine::snapshot::{Device, Host, Link, LinkClass, Origin};

/// `NVML_NVLINK_MAX_LINKS` of recent drivers. Asking for a link that does not exist is only an error.
const MOST_LINKS: u32 = 36;
const SWITCH_TYPE: u32 = 2;
const UNKNOWN_TYPE: u32 = 255;
const NVIDIA: u32 = 0x10de;

/// Where an active NVLink leads.
#[derive(PartialEq)]
enum End {
    Gpu(usize),
    Switch,
    /// A CPU, or a GPU that this process cannot see.
    Elsewhere,
}

/// Fills in the host's links, and each GPU's links to switches. `gpus` has `None` for one that could not be opened.
pub(super) fn add(host: &mut Host, gpus: &[Option<&Gpu>]) {
    let ends: Vec<_> = gpus.iter().map(|gpu| gpu.map(|gpu| ends_of(gpu, &host.devices)).unwrap_or_default()).collect();
    let count = |gpu: usize, end: End| ends[gpu].iter().filter(|other| **other == end).count() as u32;
    for (index, device) in host.devices.iter_mut().enumerate() {
        device.nvlinks_to_switches = (!ends[index].is_empty()).then(|| count(index, End::Switch));
    }
    for (a, b) in (0..gpus.len()).tuple_combinations() {
        let Some((first, second)) = gpus[a].zip(gpus[b]) else { continue };
        let direct = count(a, End::Gpu(b)).max(count(b, End::Gpu(a)));
        let (class, switched) = match (direct, count(a, End::Switch).min(count(b, End::Switch))) {
            (0, 0) => (pcie_class(first, second), None),
            (0, links) => (Some(LinkClass::NvLink(links)), Some(true)),
            (links, _) => (Some(LinkClass::NvLink(links)), Some(false)),
        };
        let status = first.p2p_status(second, P2pCapabilitiesIndex::Read).ok();
        let peer_to_peer = status.filter(|status| *status != P2pStatus::Unknown).map(|status| status == P2pStatus::Ok);
        let (a, b) = (a as u32, b as u32);
        host.links.extend(class.map(|class| Link {
            switched,
            peer_to_peer,
            ..Link::new(a, b, class, Origin::Measured)
        }));
    }
}

fn ends_of(gpu: &Gpu, devices: &[Device]) -> Vec<End> {
    let active = (0..MOST_LINKS).filter(|&link| gpu.link_wrapper_for(link).is_active().unwrap_or(false));
    let end = |link| {
        let remote = gpu.link_wrapper_for(link).remote_pci_info().ok();
        let address = remote.as_ref().and_then(|remote| bus_id(&remote.bus_id));
        let peer =
            address.as_ref().and_then(|address| devices.iter().position(|it| it.bus_id.as_ref() == Some(address)));
        match (remote_type(gpu, link), peer) {
            (Some(SWITCH_TYPE), _) => End::Switch,
            (_, Some(peer)) => End::Gpu(peer),
            // An older driver tells no type. A switch then has no usable address, or is an NVIDIA part unlike this GPU.
            (None, None)
                if address.is_none() || remote.is_some_and(|it| is_other_nvidia_part(gpu, it.pci_device_id)) =>
            {
                End::Switch
            }
            _ => End::Elsewhere,
        }
    };
    active.map(end).collect()
}

/// `ids` has the device id above the vendor's.
fn is_other_nvidia_part(gpu: &Gpu, ids: u32) -> bool {
    ids & 0xffff == NVIDIA && gpu.pci_info().is_ok_and(|own| own.pci_device_id != ids)
}

/// The wrapper's `remote_device_type` has NVML write into a temporary, and so always answers "unknown".
fn remote_type(gpu: &Gpu, link: u32) -> Option<u32> {
    let query = nvml_sym(gpu.nvml().lib().nvmlDeviceGetNvLinkRemoteDeviceType.as_ref()).ok()?;
    let mut kind = UNKNOWN_TYPE;
    // SAFETY: the handle is live, and the call writes one integer.
    nvml_try(unsafe { query(gpu.handle(), link, &mut kind) }).ok()?;
    Some(kind).filter(|&kind| kind != UNKNOWN_TYPE)
}

#[cfg(target_os = "linux")]
fn pcie_class(first: &Gpu, second: &Gpu) -> Option<LinkClass> {
    use nvml_wrapper::enum_wrappers::device::TopologyLevel;

    Some(match first.nvml().topology_common_ancestor(first, second).ok()? {
        TopologyLevel::Internal | TopologyLevel::Single => LinkClass::Pix,
        TopologyLevel::Multiple => LinkClass::Pxb,
        TopologyLevel::HostBridge => LinkClass::Phb,
        TopologyLevel::Node => LinkClass::Node,
        TopologyLevel::System => LinkClass::Sys,
    })
}

#[cfg(not(target_os = "linux"))]
fn pcie_class(_: &Gpu, _: &Gpu) -> Option<LinkClass> {
    None
}
