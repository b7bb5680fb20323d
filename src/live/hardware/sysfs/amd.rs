//! AMD GPUs, from the amdgpu driver's files and its compute topology.

use std::path::Path;

use itertools::Itertools;

use super::kfd::{self, Kfd, Node};
use super::pci::{AMD, Function, Tree};
use super::{entries, number, text};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, list};
use crate::live::hardware::back_end::{Processor, local_name, measured, not_shown};
use crate::machine::platform::Utilisation;
use crate::machine::snapshot::{Device, Link};

const ACCELERATOR_CLASSES: [u16; 2] = [0x0380, 0x1200];

/// In ROCm's order, and then the cards that it does not have.
pub(super) struct AmdGpus {
    gpus: Vec<Gpu>,
    /// The addresses of the cards that this process is kept from.
    withheld: Vec<String>,
    obstacle: Option<String>,
}

struct Gpu {
    card: Function,
    node: Option<Node>,
    is_partition: bool,
}

fn is_driven(function: &Function) -> bool {
    function.path.join("mem_info_vram_total").exists()
}

fn is_accelerator(function: &Function) -> bool {
    ACCELERATOR_CLASSES.contains(&function.class)
}

impl AmdGpus {
    pub(super) fn find(root: &Path, functions: &[Function]) -> Self {
        // A plain VGA chip counts only with the amdgpu driver, because old ATI ones are a server's console.
        let is_gpu = |it: &&Function| is_accelerator(it) || it.is_display() && is_driven(it);
        let cards = Vec::from_iter(functions.iter().filter(|it| it.vendor == AMD && !it.is_virtual()).filter(is_gpu));
        let Kfd { nodes, withholds, obstacle } = Kfd::read(root);
        let slots = nodes.iter().filter_map(Node::slot).counts();
        let gpu = |node: Node| {
            let slot = node.slot()?;
            let card = *cards.iter().find(|card| card.slot() == slot)?;
            let mode = text(&card.path.join("current_compute_partition"));
            let is_partition = slots[&slot] > 1 || mode.is_some_and(|mode| mode.ends_with("PX") && mode != "SPX");
            Some(Gpu { card: card.clone(), node: Some(node), is_partition })
        };
        let (mut gpus, mut withheld) = (Vec::from_iter(nodes.into_iter().filter_map(gpu)), Vec::new());
        for &card in cards.iter().filter(|card| !slots.contains_key(card.slot())) {
            match is_driven(card) && (withholds || is_accelerator(card) && !slots.is_empty()) {
                true => withheld.push(card.bus_id.clone()),
                false => gpus.push(Gpu { card: card.clone(), node: None, is_partition: false }),
            }
        }
        Self { gpus, withheld, obstacle }
    }

    pub(super) fn devices(&self, tree: &mut Tree) -> Vec<Device> {
        let describe = |(ordinal, Gpu { card, node, is_partition }): (usize, &Gpu)| {
            let whole = |name: &str| text(&card.path.join(name)).filter(|_| !is_partition);
            let memory_bytes = whole("mem_info_vram_total").and_then(|bytes| bytes.parse().ok());
            let absent = || "ROCm's driver does not list it".to_owned();
            let device = Device {
                model: text(&card.path.join("product_name")).or_else(|| Some(card.anonymous("AMD"))),
                memory_bytes: memory_bytes.or_else(|| node.as_ref()?.memory_bytes()),
                uuid: node.as_ref().and_then(Node::uuid).or_else(|| Some(format!("GPU-{}", whole("unique_id")?))),
                rocm_index: node.as_ref().map(|_| ordinal as u32),
                problem: (node.is_none() && !is_driven(card)).then(|| "the amdgpu driver is not bound to it".into()),
                hidden: if node.is_some() { self.obstacle.clone() } else { Some(absent()) },
                ..measured("GPU", ordinal)
            };
            tree.hang(card, device)
        };
        self.gpus.iter().enumerate().map(describe).collect()
    }

    pub(super) fn processors(&self) -> Vec<Processor> {
        self.gpus.iter().map(|gpu| gpu.node.as_ref().map(Node::processor).unwrap_or_default()).collect()
    }

    pub(super) fn links(&self) -> Vec<Link> {
        kfd::xgmi_links(&Vec::from_iter(self.gpus.iter().map_while(|gpu| gpu.node.as_ref())))
    }

    pub(super) fn notes(&self) -> Vec<Diagnostic> {
        let cards = |keep: fn(&Gpu) -> bool| {
            Vec::from_iter(self.gpus.iter().filter(|gpu| keep(gpu)).map(|gpu| &gpu.card.bus_id).unique())
        };
        let (split, doubtful) = (cards(|gpu| gpu.is_partition), cards(|gpu| gpu.card.has_doubtful_edge()));
        let withheld = Vec::from_iter(self.withheld.iter().map(String::as_str));
        let notes = [
            (!withheld.is_empty()).then(|| not_shown(withheld.len(), "AMD", &withheld)),
            (!split.is_empty()).then(|| {
                let message = format!("the GPUs at {} are partitions of their card", list(&split, "and"));
                Diagnostic::note("partitions", message)
                    .hint("they share its PCIe and XGMI links; the rate shown between two of one card is not their own")
            }),
            (!doubtful.is_empty()).then(|| {
                let cards = counted(doubtful.len(), "AMD card");
                let message = format!("the PCIe switch above {cards} may be part of the card, so the slot is unknown");
                Diagnostic::note("own_bridges", message).hint("a path given as PXB may be PIX")
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    /// Load and memory are counted for a whole card, so a partition has neither.
    pub(super) fn utilisation(&self) -> Vec<Utilisation> {
        let figures = |(ordinal, Gpu { card, is_partition, .. }): (usize, &Gpu)| {
            let monitors = entries(&card.path.join("hwmon"));
            let sensor = |names: [&str; 2]| {
                monitors.iter().find_map(|folder| names.iter().find_map(|name| number::<f32>(&folder.join(name))))
            };
            Utilisation {
                device: local_name("GPU", ordinal),
                busy_percent: number(&card.path.join("gpu_busy_percent")).filter(|_| !is_partition),
                memory_used_bytes: number(&card.path.join("mem_info_vram_used")).filter(|_| !is_partition),
                // The edge sensor, or on cards without one the junction's.
                temperature_celsius: sensor(["temp1_input", "temp2_input"]).map(|millidegrees| millidegrees / 1e3),
                power_watts: sensor(["power1_average", "power1_input"]).map(|microwatts| microwatts / 1e6),
                problem: (!card.path.exists()).then(|| "it is no longer on the PCI bus".to_owned()),
            }
        };
        self.gpus.iter().enumerate().map(figures).collect()
    }
}
