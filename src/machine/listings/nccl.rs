//! The topology XML of NCCL and RCCL. A `cpu` is a NUMA node, and a `pci` with others inside is a whole switch.

use super::fault::{Fault, Reading, Result};
use super::marks::Marks;
use super::xml::{self, Document, Element};
use super::{roster, scan, wiring};
use crate::machine::cluster;
use crate::machine::device::ComputeCapability;
use crate::machine::interconnect;
use crate::machine::snapshot::{Device, Host, LinkClass, Nic, NumaNode, PcieLink, Snapshot};

const NVSWITCH_CLASS: &str = "0x068000";

pub(super) fn read(text: &str, _marks: &mut Marks) -> Reading {
    let is_root = |(_, rest): &(&str, &str)| rest.starts_with(" version") || scan::skip(rest, "> <cpu").is_some();
    let Some((before, _)) = scan::around(text, "<system").find(is_root) else { return Ok(None) };
    let document = Document::parse(text, before.len())?;
    let nodes = Vec::from_iter(document.root().children("cpu"));
    // A dump from an NVLink domain of several hosts lists them one after the other.
    let hosts = nodes.chunk_by(|a, b| a.attribute("host_hash") == b.attribute("host_hash"));
    let hosts = hosts.map(read_host).collect::<Result<Vec<_>>>()?;
    if hosts.iter().all(|snapshot| snapshot.hosts[0].gpus().next().is_none()) {
        let message = "it shows no GPU: no `pci` element has a `gpu` inside or the class of one";
        return Err(Fault::malformed(document.root().tag(), message));
    }
    Ok(Some(cluster::join(hosts)?))
}

fn read_host(nodes: &[Element]) -> Result<Snapshot> {
    let mut tree = wiring::Tree::default();
    let (mut host, mut gpus, mut cards) = (Host::default(), Vec::new(), Vec::new());
    for (node, position) in nodes.iter().zip(0..) {
        // A machine without NUMA has -1.
        let id = node.attribute("numaid").parse().unwrap_or(position);
        let cpus = scan::cpu_list(node.attribute("affinity"));
        let mut parent_of = |card: Element| {
            let switches = card.ancestors().filter(|above| above.name() == "pci");
            tree.insert(switches.map(|switch| wiring::switch(switch, "busid")), Some(id))
        };
        for card in node.descendants("pci") {
            let bus_id = scan::bus_id(card.attribute("busid"));
            if is_gpu(card) {
                let pci_parent = parent_of(card);
                gpus.push(Device { bus_id, pci_parent, numa_node: Some(id), cpus: cpus.clone(), ..gpu(card) });
                cards.push(card);
                roster::check_gpu_count(gpus.len(), card.tag())?;
            } else if card.attribute("class").starts_with("0x02") || card.children("nic").next().is_some() {
                let name = card.descendants("net").next().and_then(|net| xml::value(net.attribute("name")));
                let (name, pci_parent) = (name.or(bus_id.clone()).unwrap_or_default(), parent_of(card));
                host.nics.push(Nic { name, bus_id, pci_parent, numa_node: Some(id), ..Nic::default() });
            }
        }
        if host.numa_nodes.last().is_none_or(|last| last.id != id) {
            host.numa_nodes.push(NumaNode { id, cpus, memory_bytes: None });
        }
    }
    let own = cards.iter().map(|card| card.children("gpu").next()?.attribute("dev").parse().ok());
    roster::number_gpus(&mut gpus, &Vec::from_iter(own));
    let direct = direct_links(&cards, &gpus);
    let shows_links = !direct.is_empty() || gpus.iter().any(|gpu| gpu.nvlinks_to_switches.is_some());
    let is_hint = gpus.len() > 1 && !shows_links;
    let mut snapshot = tree.into_machine(host, gpus, &direct)?;
    snapshot.notes.extend(is_hint.then(|| wiring::no_nvlinks("a cloud vendor's file leaves them out")));
    Ok(snapshot)
}

fn is_gpu(card: Element) -> bool {
    let (class, vendor) = (card.attribute("class"), card.attribute("vendor"));
    card.children("gpu").next().is_some()
        || class.starts_with("0x03") && ["", "0x10de", "0x1002"].contains(&vendor)
        || class.starts_with("0x12") && vendor == "0x1002"
}

fn gpu(card: Element) -> Device {
    // RCCL's `sm` is no compute capability.
    let is_nvidia = |gpu: &Element| card.attribute("vendor") != "0x1002" && gpu.attribute("gcn").is_empty();
    let sm = card.children("gpu").find(is_nvidia).and_then(|gpu| scan::leading_number(gpu.attribute("sm")));
    let speed = scan::until(card.attribute("link_speed"), &[' ']).parse().ok();
    let max_generation = speed.and_then(interconnect::pcie_generation);
    let max_width = scan::leading_number(card.attribute("link_width")).filter(|&width| width > 0);
    let to_switches = card.descendants("nvlink").filter(|link| link.attribute("tclass") == NVSWITCH_CLASS);
    Device {
        compute_capability: sm.map(|sm| ComputeCapability { major: sm / 10, minor: sm % 10 }),
        // NCCL writes the lesser of what the card and its port can do.
        pcie: max_generation.map(|_| PcieLink { max_generation, max_width, ..PcieLink::default() }),
        nvlinks_to_switches: to_switches.map(count).reduce(u32::saturating_add),
        ..roster::gpu(0)
    }
}

fn count(link: Element) -> u32 {
    scan::leading_number(link.attribute("count")).unwrap_or(1)
}

fn direct_links(cards: &[Element], gpus: &[Device]) -> Vec<(u32, u32, LinkClass)> {
    let mut direct = Vec::new();
    for (card, gpu) in cards.iter().zip(gpus) {
        for (name, class) in [("nvlink", LinkClass::NvLink as fn(u32) -> LinkClass), ("xgmi", LinkClass::Xgmi)] {
            for link in card.descendants(name).filter(|&link| count(link) > 0) {
                let target = scan::bus_id(link.attribute("target"));
                // Some files link a GPU to itself.
                let peer = gpus.iter().find(|peer| target.is_some() && peer.bus_id == target && peer.name != gpu.name);
                direct.extend(peer.map(|peer| (gpu.ordinal(), peer.ordinal(), class(count(link)))));
            }
        }
    }
    direct
}
