//! PCI functions, and the tree that their paths spell out.

use std::path::{Path, PathBuf};

use super::{entries, file_name, number, text};
use crate::live::hardware::back_end::bus_id;
use crate::machine::interconnect::pcie_generation;
use crate::machine::snapshot::{Device, PciKind, PciNode, PcieLink};

pub(super) const AMD: u16 = 0x1002;

#[derive(Clone)]
pub(super) struct Function {
    /// Under `/sys/devices`, where each bridge on the way is a folder.
    pub path: PathBuf,
    pub bus_id: String,
    pub vendor: u16,
    pub device: u16,
    /// The class and subclass.
    pub class: u16,
}

/// The host bridges and switches that lead to the functions which have been hung on it.
#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<PciNode>,
    paths: Vec<PathBuf>,
}

/// In bus order.
pub(super) fn functions(folder: &Path) -> Vec<Function> {
    let function = |link: PathBuf| {
        let (bus_id, path) = (bus_id(file_name(&link))?, link.canonicalize().ok()?);
        let [vendor, device, class] = ["vendor", "device", "class"].map(|name| hexadecimal(&path.join(name)));
        Some(Function { path, bus_id, vendor: vendor? as u16, device: device? as u16, class: (class? >> 8) as u16 })
    };
    let mut functions: Vec<_> = entries(folder).into_iter().filter_map(function).collect();
    // A domain may have more than four digits.
    functions.sort_by_key(|function| function.bus_id.len());
    functions
}

fn hexadecimal(path: &Path) -> Option<u32> {
    u32::from_str_radix(text(path)?.trim_start_matches("0x"), 16).ok()
}

impl Function {
    pub(super) fn is_display(&self) -> bool {
        self.class >> 8 == 0x03
    }

    /// Whether it is an SR-IOV function of another that is listed too.
    pub(super) fn is_virtual(&self) -> bool {
        self.path.join("physfn").exists()
    }

    pub(super) fn subsystem(&self) -> u16 {
        hexadecimal(&self.path.join("subsystem_device")).unwrap_or(0) as u16
    }

    /// The address without the function's number.
    pub(super) fn slot(&self) -> &str {
        self.bus_id.split('.').next().unwrap_or_default()
    }

    /// A model name for when only the ids are known.
    pub(super) fn anonymous(&self, maker: &str) -> String {
        format!("{maker} device {:04x}:{:04x}", self.vendor, self.device)
    }

    /// The kernel writes -1 where firmware does not tell.
    pub(super) fn numa_node(&self) -> Option<u32> {
        number(&self.path.join("numa_node"))
    }

    /// Where the card meets its slot. An AMD GPU sits behind a switch on its own card, whose inner link is always at
    /// its best; like amdgpu, this tells that switch by its vendor.
    fn edge(&self) -> &Path {
        let is_function = |path: &Path| bus_id(file_name(path)).is_some();
        // A root port has no function above it, and is the board's whoever made it.
        let is_own = |path: &&Path| {
            path.parent().is_some_and(is_function) && hexadecimal(&path.join("vendor")) == Some(AMD.into())
        };
        let own = self.path.ancestors().skip(1).take_while(is_own);
        own.last().filter(|_| self.vendor == AMD).unwrap_or(&self.path)
    }

    /// Whether it is behind the bridges that MI300 systems have, which may or may not be on the card.
    pub(super) fn has_doubtful_edge(&self) -> bool {
        let ids = self.edge().parent().map(|port| ["vendor", "device"].map(|name| hexadecimal(&port.join(name))));
        self.vendor == AMD && matches!(ids, Some([Some(0x1022), Some(0x1500 | 0x1501)]))
    }

    fn link(&self) -> Option<PcieLink> {
        let edge = self.edge();
        let generation = |folder: &Path, name| pcie_generation(number(&folder.join(name))?);
        // A link that is down reads as 0 or 255 lanes.
        let width = |name| number(&edge.join(name)).filter(|width| (1..=32).contains(width));
        let port = edge.parent().and_then(|port| generation(port, "max_link_speed"));
        let link = PcieLink {
            generation: generation(edge, "current_link_speed"),
            width: width("current_link_width"),
            // As NVML has it: the most that the card and its port can do together.
            max_generation: generation(edge, "max_link_speed").map(|own| own.min(port.unwrap_or(own))),
            max_width: width("max_link_width"),
        };
        (link != PcieLink::default() && !self.has_doubtful_edge()).then_some(link)
    }
}

impl Tree {
    /// The device, with its place in the machine filled in.
    pub(super) fn hang(&mut self, function: &Function, device: Device) -> Device {
        Device {
            bus_id: Some(function.bus_id.clone()),
            numa_node: function.numa_node(),
            cpus: text(&function.path.join("local_cpulist")),
            pci_parent: self.parent_of(function),
            pcie: function.link(),
            ..device
        }
    }

    /// Below a host bridge comes a root port, and then for each switch an upstream and a downstream port.
    pub(super) fn parent_of(&mut self, function: &Function) -> Option<u32> {
        let edge = function.edge();
        let above = || edge.ancestors().skip(1);
        let mut bridges: Vec<_> = above().take_while(|path| bus_id(file_name(path)).is_some()).collect();
        let host_bridge = above().nth(bridges.len()).filter(|path| file_name(path).starts_with("pci"))?;
        bridges.reverse();
        let root = self.node(host_bridge, None, function);
        Some(bridges.iter().skip(1).step_by(2).fold(root, |parent, switch| self.node(switch, Some(parent), function)))
    }

    fn node(&mut self, path: &Path, parent: Option<u32>, below: &Function) -> u32 {
        let index = self.paths.iter().position(|known| known == path).unwrap_or_else(|| {
            let kind = if parent.is_some() { PciKind::Switch } else { PciKind::HostBridge };
            self.nodes.push(PciNode { kind, parent, numa_node: below.numa_node(), bus_id: bus_id(file_name(path)) });
            self.paths.push(path.to_owned());
            self.paths.len() - 1
        });
        index as u32
    }
}
