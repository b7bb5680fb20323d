//! A host, a GPU and a pair of GPUs in words.

use schemars::JsonSchema;
use serde::Serialize;

use super::bandwidth::pcie_slot;
use super::parts::{PartKind, Parts};
use super::wiring::{Wiring, is_fast};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{bytes, counted, joined, list, number, rate};
use crate::machine::snapshot::LinkClass;

/// A title and labelled facts.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Description {
    pub title: String,
    pub facts: Vec<(&'static str, String)>,
}

/// What a class of path goes through.
pub(crate) fn meaning(class: LinkClass) -> String {
    match class {
        LinkClass::NvLink(1) => "one NVLink".to_owned(),
        LinkClass::NvLink(links) => format!("{links} bonded NVLinks"),
        LinkClass::Xgmi(links) => counted(links, "Infinity Fabric link"),
        LinkClass::Pix => "PCIe, through at most one switch".to_owned(),
        LinkClass::Pxb => "PCIe, through several switches but no host bridge".to_owned(),
        LinkClass::Phb => "PCIe, through a host bridge of the CPU".to_owned(),
        LinkClass::Node => "PCIe, between two host bridges of one NUMA node".to_owned(),
        LinkClass::Sys => "PCIe and the link between NUMA nodes, the slowest path".to_owned(),
    }
}

impl Wiring<'_> {
    /// The answer in a sentence.
    pub(crate) fn headline(&self) -> String {
        let (classes, pairs) = (self.classes(false), self.pairs().count());
        let count =
            |wanted: fn(Option<LinkClass>) -> bool| self.pairs().filter(|&(a, b)| wanted(self.class(a, b))).count();
        let model = self.gpus.first().and_then(|gpu| gpu.model.as_ref());
        let gpus = match model.filter(|&model| self.gpus.iter().all(|gpu| gpu.model.as_ref() == Some(model))) {
            Some(model) => format!("{} × {model}", self.gpus.len()),
            None => counted(self.gpus.len(), "GPU"),
        };
        let (Some(&best), Some(&worst)) = (classes.first(), classes.last()) else {
            return match self.gpus.len() {
                0 => format!("This host has no GPU{}, so there are no links to show.", self.numa_clause()),
                1 => format!("{gpus}, so there is no link between GPUs."),
                _ => format!("{gpus}; the source does not tell how they are linked."),
            };
        };
        let (unknown, fast) = (count(|class| class.is_none()), count(|class| class.is_some_and(is_fast)));
        let fabric = if matches!(best, LinkClass::Xgmi(_)) { "Infinity Fabric" } else { "NVLink" };
        let links = if classes.len() == 1 && unknown == 0 {
            let through = if self.is_switched(0, 1) == Some(true) { " through NVSwitches" } else { "" };
            let speed = self.bandwidth(0, 1).map(|speed| format!(", nominally {} each way", rate(speed)));
            let which = if pairs == 1 { "the two are linked by" } else { "every pair is" };
            format!("{which} {best}{through}{}", speed.unwrap_or_default())
        } else if fast > 0 {
            format!("{} of {} have {fabric}, and the slowest path is {worst}", number(fast), counted(pairs, "pair"))
        } else if best == worst {
            format!("the paths that are known are {best}")
        } else {
            format!("the source shows only PCIe paths, from {best} at best to {worst} at worst")
        };
        let gaps = if unknown > 0 { format!("; {} not known", counted(unknown, "pair")) } else { String::new() };
        format!("{gpus}: {links}{gaps}.")
    }

    fn numa_clause(&self) -> String {
        let nodes = self.host.numa_nodes.len();
        if nodes > 1 { format!(" on its {}", counted(nodes, "NUMA node")) } else { String::new() }
    }

    /// How to learn the links that are not known.
    pub(crate) fn gap_note(&self) -> Option<Diagnostic> {
        self.pairs().any(|(a, b)| self.class(a, b).is_none()).then(|| {
            Diagnostic::note("unknown_links", "a link that the source does not show is left unknown")
                .hint("add the output of `nvidia-smi topo -m` or `lstopo --of xml`")
        })
    }

    pub(crate) fn describe_pair(&self, a: usize, b: usize) -> Description {
        let title = format!("{} and {}", self.label(a), self.label(b));
        let Some(link) = self.link(a, b) else {
            return Description { title, facts: vec![("link", "the source does not tell".to_owned())] };
        };
        let class = link.class;
        let path = match self.is_switched(a, b) {
            Some(true) => format!("{} → NVSwitch → {}", self.label(a), self.label(b)),
            Some(false) => format!("{} → {}, direct", self.label(a), self.label(b)),
            None if is_fast(class) => "the source does not tell whether it is direct or switched".to_owned(),
            None => self.route_text(PartKind::Gpu(a), PartKind::Gpu(b)),
        };
        let bandwidth = match self.bandwidth(a, b) {
            Some(speed) if self.is_switched(a, b) == Some(true) => {
                format!("{} each way, shared among all of a GPU's peers", rate(speed))
            }
            Some(speed) if is_fast(class) => format!("{} each way", rate(speed)),
            Some(speed) => format!("at most {} each way, the rate of the slower slot", rate(speed)),
            None if is_fast(class) => "not known without the model of the GPUs".to_owned(),
            None => "not known without the PCIe generation and width".to_owned(),
        };
        let mut facts =
            vec![("link", format!("{class}: {}", meaning(class))), ("path", path), ("nominal bandwidth", bandwidth)];
        facts.extend(link.peer_to_peer.map(|works| ("peer to peer", if works { "yes" } else { "no" }.to_owned())));
        facts.extend((link.origin != self.snapshot.origin).then(|| ("origin", link.origin.word().to_owned())));
        Description { title, facts }
    }

    fn route_text(&self, from: PartKind, to: PartKind) -> String {
        let parts = Parts::of(self);
        let kinds = parts.route(from, to).into_iter().map(|part| parts.all[part].kind);
        joined(kinds.map(|kind| if kind == PartKind::Unplaced { "…".to_owned() } else { kind.label(self) }), " → ")
    }

    /// The NICs with the best path to a GPU.
    pub(crate) fn nearest_nics(&self, gpu: usize) -> Option<(LinkClass, Vec<usize>)> {
        nearest(self.nic_count(), |nic| self.nic_class(nic, gpu))
    }

    /// The CPUs that are nearest to a GPU, as a Linux CPU list.
    pub(crate) fn nearest_cpus(&self, gpu: usize) -> Option<&String> {
        let node = self.numa_node(gpu);
        let of_node = || self.host.numa_nodes.iter().find(|it| Some(it.id) == node)?.cpus.as_ref();
        self.gpus[gpu].cpus.as_ref().or_else(of_node)
    }

    pub(crate) fn numa_node(&self, gpu: usize) -> Option<u32> {
        super::tree::Position::of_gpu(self.host, self.gpus[gpu]).numa_node
    }

    pub(crate) fn describe_gpu(&self, gpu: usize) -> Description {
        let device = self.gpus[gpu];
        let unknown = || "not known".to_owned();
        let nics = self.nearest_nics(gpu).map(|(class, nics)| {
            format!("{} ({class})", list(nics.iter().map(|&nic| &self.host.nics[nic].name), "and"))
        });
        let peers = nearest(self.gpus.len(), |peer| self.class(gpu, peer)).map(|(class, peers)| {
            format!("GPU {} ({class})", joined(peers.iter().map(|&peer| self.gpus[peer].ordinal()), ", "))
        });
        let slot = pcie_slot(device)
            .map(|slot| format!("{}.0 x{}, nominally {} each way", slot.generation, slot.width, rate(slot.bandwidth)));
        let facts = [
            ("model", device.model.clone()),
            ("memory", device.memory_bytes.map(bytes)),
            ("nearest NIC", Some(nics.unwrap_or_else(unknown))),
            ("nearest CPUs", Some(self.nearest_cpus(gpu).cloned().unwrap_or_else(unknown))),
            ("NUMA node", self.numa_node(gpu).map(|node| node.to_string())),
            ("nearest GPUs", peers),
            ("bus id", device.bus_id.clone()),
            ("PCIe", slot),
            ("problem", device.problem.clone()),
        ];
        Description {
            title: self.label(gpu),
            facts: facts.into_iter().filter_map(|(label, it)| Some((label, it?))).collect(),
        }
    }
}

fn nearest(count: usize, class_of: impl Fn(usize) -> Option<LinkClass>) -> Option<(LinkClass, Vec<usize>)> {
    let best = (0..count).filter_map(&class_of).max_by_key(|class| class.rank())?;
    Some((best, (0..count).filter(|&index| class_of(index) == Some(best)).collect()))
}
