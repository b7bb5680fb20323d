//! hwloc's XML, versions 1 to 3.

mod links;

use super::fault::{Fault, Reading, Result};
use super::marks::Marks;
use super::wiring::{self, Bridge, Tree};
use super::xml::{self, Document, Element};
use super::{roster, scan};
use crate::machine::snapshot::{Device, Host, MAX_PARTS, Nic, NumaNode, PciKind};

/// POWER9 numbers the NUMA nodes that are GPU memory downwards from 255.
const FIRST_GPU_NODE: u32 = 248;

pub(super) fn read(text: &str, marks: &mut Marks) -> Reading {
    let is_root = |(_, rest): &(&str, &str)| rest.starts_with(" version") || rest.starts_with('>');
    let Some((before, _)) = scan::around(text, "<topology").find(is_root) else { return Ok(None) };
    let document = Document::parse(text, before.len())?;
    let root = document.root();
    let Some(machine) = root.children("object").next() else { return Ok(None) };
    marks.used(document.text);
    let fact = |name| xml::value(info(machine, name)).or_else(|| xml::value(info(root, name)));
    let mut host = Host {
        name: fact("HostName"),
        operating_system: fact("OSName").map(|name| name + " " + &fact("OSRelease").unwrap_or_default()),
        numa_nodes: numa_nodes(machine)?,
        ..Host::default()
    };
    let (mut tree, mut gpus, mut cards, mut switches) = (Tree::default(), Vec::new(), Vec::new(), Vec::new());
    for card in machine.descendants("object").filter(|object| object.attribute("type") == "PCIDev") {
        // With `--no-io` there is no card at all.
        host.lists_all_nics = true;
        let (class, is_gpu) = (card.attribute("pci_type"), is_gpu(card));
        if is_gpu || class.starts_with("02") || class.starts_with("0c06") {
            let (node, bus_id) = (nearest_node(card, &host.numa_nodes), scan::bus_id(card.attribute("pci_busid")));
            let numa_node = node.map(|node| node.id);
            let pci_parent = tree.insert(path_above(card), vendor(card), numa_node);
            if is_gpu {
                gpus.push(Device {
                    bus_id,
                    pci_parent,
                    numa_node,
                    cpus: node.and_then(|it| it.cpus.clone()),
                    ..gpu(card)?
                });
                cards.push(card);
            } else {
                let name = nic_name(card).or(bus_id.clone()).unwrap_or_default();
                host.nics.push(Nic { name, bus_id, pci_parent, numa_node, ..Nic::default() });
            }
            roster::check_gpu_count(gpus.len(), card.tag())?;
            Fault::check_limit(card.tag(), host.nics.len(), MAX_PARTS, "network card")?;
        } else if class.starts_with("0680 [10de:") && card.attribute("subtype") == "NVSwitch" {
            switches.push(card);
        }
    }
    let own = cards.iter().map(|&card| os_number(card, "nvml").or_else(|| os_number(card, "rsmi")));
    roster::number_gpus(&mut gpus, &Vec::from_iter(own));
    host.nvswitch_count = Some(switches.len() as u32).filter(|&count| count > 0);
    let (links, notes) = links::read(root, &cards, &mut gpus)?;
    let mut snapshot = tree.into_machine(Host { links, ..host }, gpus, &[])?;
    let cpu = &mut snapshot.hosts[0].devices[0];
    cpu.model = root
        .descendants("info")
        .find(|it| it.attribute("name") == "CPUModel")
        .and_then(|it| xml::value(it.attribute("value")));
    cpu.cpus = scan::cpu_list(machine.attribute("cpuset"));
    snapshot.notes.extend(notes);
    Ok(Some(snapshot))
}

fn info<'a>(object: Element<'a>, name: &str) -> &'a str {
    object.children("info").find(|info| info.attribute("name") == name).map_or("", |info| info.attribute("value"))
}

fn numa_nodes(machine: Element) -> Result<Vec<NumaNode>> {
    let node = |object: Element, id| -> Result<NumaNode> {
        let memory_bytes = scan::size(object.attribute("local_memory"), 0)?;
        Ok(NumaNode { id, cpus: scan::cpu_list(object.attribute("cpuset")), memory_bytes })
    };
    let mut nodes = Vec::new();
    for object in machine.descendants("object").filter(|object| object.attribute("type") == "NUMANode") {
        let node = node(object, scan::leading_number(object.attribute("os_index")).unwrap_or(nodes.len() as u32))?;
        if object.attribute("subtype") != "GPUMemory" && (node.cpus.is_some() || node.id < FIRST_GPU_NODE) {
            nodes.push(node);
            Fault::check_limit(object.tag(), nodes.len(), MAX_PARTS, "NUMA node")?;
        }
    }
    // Version 1 has no node on a machine that has only one.
    Ok(if nodes.is_empty() { vec![node(machine, 0)?] } else { nodes })
}

/// The node whose CPUs the card hangs on, if there is only one.
fn nearest_node<'a>(card: Element, nodes: &'a [NumaNode]) -> Option<&'a NumaNode> {
    if let [only] = nodes {
        return Some(only);
    }
    let mask = card.ancestors().map(|above| above.attribute("nodeset")).find(|mask| !mask.is_empty())?;
    let ids = Vec::from_iter(scan::mask_bits(mask));
    let near = nodes.iter().filter(|node| ids.binary_search(&node.id).is_ok());
    let first = near.clone().find(|node| node.cpus.is_some()).or_else(|| near.clone().next())?;
    near.clone().all(|node| node.cpus.is_none() || node.cpus == first.cpus).then_some(first)
}

/// From a type such as `0302 [10de:20b0] [10de:134f] a1`.
fn vendor(object: Element) -> Option<u32> {
    wiring::vendor(object.attribute("pci_type").get(6..10)?)
}

/// The switches and the host bridge above a card, nearest first.
fn path_above(card: Element) -> Vec<Bridge> {
    let bridge = |above: Element| {
        let kind = if above.attribute("bridge_type").starts_with('0') { PciKind::HostBridge } else { PciKind::Switch };
        let bus_id = scan::bus_id(above.attribute("pci_busid"));
        (Bridge { key: above.index, kind, bus_id, vendor: vendor(above) }, fans_out(above))
    };
    wiring::without_ports(card.ancestors().filter(|above| above.attribute("type") == "Bridge").map(bridge).collect())
}

fn fans_out(bridge: Element) -> bool {
    let mut devices = bridge.children("object").take(16).map(|below| scan::until(below.attribute("pci_busid"), &['.']));
    let first = devices.next();
    devices.any(|device| Some(device) != first)
}

fn is_gpu(card: Element) -> bool {
    let kind = card.attribute("pci_type");
    let runs_kernels = |device: Element| {
        let name = device.attribute("name");
        ["cuda", "nvml", "rsmi", "ze"].iter().any(|prefix| numbered(name, prefix).is_some())
            || name.starts_with("opencl") && ["", "GPU"].contains(&info(device, "OpenCLDeviceType"))
    };
    // AMD's class 0300 may be a server's console, so it needs an OS device.
    kind.starts_with("03") && kind.get(4..11) == Some(" [10de:")
        || ["0380 [1002:", "1200 [1002:"].iter().any(|start| kind.starts_with(start))
        || card.children("object").any(runs_kernels)
}

fn numbered(name: &str, prefix: &str) -> Option<u32> {
    name.strip_prefix(prefix)?.parse().ok()
}

fn os_number(card: Element, prefix: &str) -> Option<u32> {
    card.children("object").find_map(|device| numbered(device.attribute("name"), prefix))
}

fn gpu(card: Element) -> Result<Device> {
    let fact = |names: &[&str]| {
        let mut values = names.iter().flat_map(|name| card.children("object").map(|device| info(device, name)));
        values.find(|value| !value.is_empty()).unwrap_or_default()
    };
    Ok(Device {
        model: xml::value(fact(&["GPUModel"])).or_else(|| xml::value(info(card, "PCIDevice"))),
        memory_bytes: scan::size(fact(&["RSMIVRAMSize", "CUDAGlobalMemorySize", "OpenCLGlobalMemorySize"]), 10)?,
        uuid: xml::value(fact(&["NVIDIAUUID", "AMDUUID"])),
        cuda_ordinal: os_number(card, "cuda"),
        ..roster::gpu(0)
    })
}

/// The RDMA device's name if there is one, as nvidia-smi and NCCL use it.
fn nic_name(card: Element) -> Option<String> {
    let is_rdma =
        |device: &Element| !info(*device, "NodeGUID").is_empty() || device.attribute("name").starts_with("mlx");
    let device = card.children("object").find(is_rdma).or_else(|| card.children("object").next())?;
    xml::value(device.attribute("name"))
}
