//! A host, a GPU and a pair of GPUs in words.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::bandwidth::{path_bandwidth, pcie_slot};
use super::parts::{PartKind, Parts};
use super::wiring::{INDIRECT, NO_GPUS_LISTED, Wiring, grade, is_fast};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{bytes, counted, joined, list, number, rate};
use crate::machine::snapshot::LinkClass;

/// A title and labelled facts.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Description {
    pub title: String,
    pub facts: Vec<(&'static str, String)>,
}

/// How many pairs a sentence names.
const NAMED_PAIRS: usize = 8;

impl Wiring<'_> {
    /// What a class of path goes through.
    pub(crate) fn meaning(&self, class: LinkClass) -> String {
        match class {
            LinkClass::NvLink(1) => "one NVLink".to_owned(),
            LinkClass::NvLink(links) => format!("{links} bonded NVLinks"),
            INDIRECT => "Infinity Fabric, through other GPUs".to_owned(),
            LinkClass::Xgmi(_) if !self.counts_xgmi => "Infinity Fabric, with an unknown number of links".to_owned(),
            LinkClass::Xgmi(links) => counted(links, "Infinity Fabric link"),
            LinkClass::Pix => "PCIe, through at most one switch".to_owned(),
            LinkClass::Pxb => "PCIe, through several switches but no host bridge".to_owned(),
            LinkClass::Phb => "PCIe, through a host bridge of the CPU".to_owned(),
            LinkClass::Node => "PCIe, between two host bridges of one NUMA node".to_owned(),
            LinkClass::Sys => "PCIe and the link between NUMA nodes, the slowest path".to_owned(),
        }
    }

    /// The answer in a sentence.
    pub(crate) fn headline(&self) -> String {
        let access = |works| self.pairs().filter(|&(a, b)| self.peer_to_peer(a, b) == Some(works)).count();
        let has = |count: usize, noun| format!("{} {}", counted(count, noun), if count == 1 { "has" } else { "have" });
        let peers = match (access(true), access(false)) {
            (0, 0) => None,
            (with, 0) => Some(format!("{} peer-to-peer access", has(with, "pair"))),
            (_, without) => Some(format!("{} no peer-to-peer access", has(without, "pair"))),
        };
        let faulty = self.gpus.iter().filter(|gpu| gpu.problem.is_some()).count();
        let problems = (faulty > 0).then(|| format!("{} a problem", has(faulty, "GPU")));
        joined([Some(self.links_clause()), peers, problems].into_iter().flatten(), "; ") + "."
    }

    fn links_clause(&self) -> String {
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
                0 => format!("{}, so there are no links to show", self.no_gpu_clause()),
                1 => format!("{gpus}, so there is no link between GPUs"),
                _ => format!("{gpus}; the source does not tell how they are linked"),
            };
        };
        let (unknown, fast) = (count(|class| class.is_none()), count(|class| class.is_some_and(is_fast)));
        let fabric = if matches!(best, LinkClass::Xgmi(_)) { "Infinity Fabric" } else { "NVLink" };
        let indirect = count(|class| class == Some(INDIRECT));
        let links = if fast == pairs && indirect > 0 {
            format!("every pair has {fabric}, {} of them through other GPUs", number(indirect))
        } else if fast == pairs && matches!(best, LinkClass::Xgmi(_)) && !self.counts_xgmi {
            format!("every pair has {}", self.meaning(best))
        } else if classes.len() == 1 && unknown == 0 {
            let through = if self.is_switched(0, 1) == Some(true) { " through NVSwitches" } else { "" };
            let speed = self.pairs().map(|(a, b)| self.bandwidth(a, b)).all_equal_value().ok().flatten();
            let speed = speed.map(|speed| format!(", nominally {} each way", rate(speed)));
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
        format!("{gpus}: {links}{gaps}")
    }

    fn no_gpu_clause(&self) -> String {
        match self.host.numa_nodes.len() {
            _ if self.snapshot.notes.iter().any(|note| note.kind == NO_GPUS_LISTED) => {
                "The source shows no GPU".to_owned()
            }
            0 | 1 => "This host has no GPU".to_owned(),
            nodes => format!("This host has no GPU on its {}", counted(nodes, "NUMA node")),
        }
    }

    /// How to learn the links that are not known.
    pub(crate) fn gap_note(&self) -> Option<Diagnostic> {
        self.pairs().any(|(a, b)| self.class(a, b).is_none()).then(|| {
            Diagnostic::note("unknown_links", "a link that the source does not show is left unknown")
                .hint("add the output of `nvidia-smi topo -m` or `lstopo --of xml`")
        })
    }

    /// Which pairs are refused peer-to-peer access.
    pub(crate) fn peer_note(&self) -> Option<Diagnostic> {
        let refused = Vec::from_iter(self.pairs().filter(|&(a, b)| self.peer_to_peer(a, b) == Some(false)));
        let name = |&(a, b): &(usize, usize)| format!("({}, {})", self.gpus[a].ordinal(), self.gpus[b].ordinal());
        let more = (refused.len() > NAMED_PAIRS).then(|| format!("{} more", number(refused.len() - NAMED_PAIRS)));
        let pairs = list(refused.iter().take(NAMED_PAIRS).map(name).chain(more), "and");
        let message =
            format!("there is no peer-to-peer access between GPUs {pairs}, so those copies go through host memory");
        (!refused.is_empty()).then(|| Diagnostic::note("no_peer_to_peer", message))
    }

    /// Each card that has a problem or is hidden, with why.
    pub(crate) fn troubles(&self) -> Vec<String> {
        let gpus = self
            .gpus
            .iter()
            .enumerate()
            .flat_map(|(at, gpu)| [&gpu.problem, &gpu.hidden].map(|why| (self.label(at), why)));
        let nics = self.host.nics.iter().map(|nic| (nic.name.clone(), &nic.problem));
        gpus.chain(nics).filter_map(|(card, why)| Some(format!("{card}: {}", why.as_ref()?))).collect()
    }

    /// The steps from one GPU to the other, both included. `…` stands for those that are not known.
    pub(crate) fn path(&self, a: usize, b: usize) -> Option<Vec<String>> {
        let class = self.class(a, b)?;
        if is_fast(class) {
            let between = (!self.is_direct(a, b)?).then_some(if class == INDIRECT { "other GPUs" } else { "NVSwitch" });
            return Some(
                [Some(self.label(a)), between.map(str::to_owned), Some(self.label(b))].into_iter().flatten().collect(),
            );
        }
        let parts = Parts::of(self);
        let kinds = parts.route(PartKind::Gpu(a), PartKind::Gpu(b)).into_iter().map(|part| parts.all[part].kind);
        Some(kinds.map(|kind| if kind == PartKind::Unplaced { "…".to_owned() } else { kind.label(self) }).collect())
    }

    pub(crate) fn describe_pair(&self, a: usize, b: usize) -> Description {
        let title = format!("{} and {}", self.label(a), self.label(b));
        let problems = [a, b]
            .into_iter()
            .filter_map(|gpu| Some(format!("{}: {}", self.label(gpu), self.gpus[gpu].problem.as_ref()?)));
        let problems = Some(("problem", joined(problems, "; "))).filter(|it| !it.1.is_empty());
        let Some((link, class)) = self.link(a, b).zip(self.class(a, b)) else {
            let unknown = ("link", "the source does not tell".to_owned());
            return Description { title, facts: [unknown].into_iter().chain(problems).collect() };
        };
        let path = match self.path(a, b) {
            Some(steps) => joined(steps, " → ") + if self.is_direct(a, b) == Some(true) { ", direct" } else { "" },
            None => format!("the source does not tell whether it is {}", untold_route(class)),
        };
        let meaning = format!("{class}: {}", self.meaning(class));
        let mut facts =
            vec![("link", meaning), ("path", path), ("nominal bandwidth", self.bandwidth_text(a, b, class))];
        facts.extend(link.peer_to_peer.map(|works| ("peer to peer", if works { "yes" } else { "no" }.to_owned())));
        facts.extend(problems);
        facts.extend((link.origin != self.snapshot.origin).then(|| ("origin", link.origin.word().to_owned())));
        Description { title, facts }
    }

    fn bandwidth_text(&self, a: usize, b: usize, class: LinkClass) -> String {
        let ends = [self.gpus[a], self.gpus[b]];
        match self.bandwidth(a, b) {
            Some(speed) if self.is_switched(a, b) == Some(true) => {
                format!("{} each way, shared among all of a GPU's peers", rate(speed))
            }
            Some(speed) if is_fast(class) => format!("{} each way", rate(speed)),
            Some(speed) => format!("at most {} each way, the rate of the slower slot", rate(speed)),
            None if class == INDIRECT => "not known, because the driver does not tell the route".to_owned(),
            None if let Some(one) = path_bandwidth(class, ends) => {
                format!("not known; one link carries {} each way", rate(one))
            }
            None if is_fast(class) && ends.iter().all(|gpu| gpu.model.is_some()) => {
                "not known for this model".to_owned()
            }
            None if is_fast(class) => "not known without the model of the GPUs".to_owned(),
            None if ends.iter().any(|gpu| gpu.c2c_bytes_per_second.is_some()) => {
                "not known beyond NVLink-C2C".to_owned()
            }
            None => "not known without the PCIe generation and width".to_owned(),
        }
    }

    /// The NICs with the best path to a GPU, of those that have no problem.
    pub(crate) fn nearest_nics(&self, gpu: usize) -> Option<(LinkClass, Vec<usize>)> {
        nearest(self.nic_count(), |nic| self.nic_class(nic, gpu).filter(|_| self.host.nics[nic].problem.is_none()))
    }

    /// The NICs that would be among the nearest but for their problem.
    fn passed_over(&self, gpu: usize) -> Option<String> {
        let least = self.nearest_nics(gpu).map(|(class, _)| grade(class));
        let nics = self.host.nics.iter().take(self.nic_count()).enumerate().filter_map(|(at, nic)| {
            let class = self.nic_class(at, gpu).filter(|&class| Some(grade(class)) >= least)?;
            Some(format!("{} ({class}): {}", nic.name, nic.problem.as_ref()?))
        });
        Some(joined(nics, "; ")).filter(|text| !text.is_empty())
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
        let c2c =
            device.c2c_bytes_per_second.map(|speed| format!("NVLink-C2C, nominally {} each way", rate(speed as f64)));
        let domain = device.fabric.as_ref().map(|it| format!("clique {} of cluster {}", it.clique_id, it.cluster_uuid));
        let slot = pcie_slot(device)
            .filter(|_| c2c.is_none())
            .map(|slot| format!("{}.0 x{}, nominally {} each way", slot.generation, slot.width, rate(slot.bandwidth)));
        let facts = [
            ("model", device.model.clone()),
            ("memory", device.memory_bytes.map(bytes)),
            ("nearest NIC", Some(nics.unwrap_or_else(unknown))),
            ("NIC left out", self.passed_over(gpu)),
            ("nearest CPUs", Some(self.nearest_cpus(gpu).cloned().unwrap_or_else(unknown))),
            ("NUMA node", self.numa_node(gpu).map(|node| node.to_string())),
            ("nearest GPUs", peers),
            ("bus id", device.bus_id.clone()),
            ("PCIe", slot),
            ("link to the CPU", c2c),
            ("NVLink domain", domain),
            ("problem", device.problem.clone()),
            ("hidden", device.hidden.clone()),
        ];
        Description {
            title: self.label(gpu),
            facts: facts.into_iter().filter_map(|(label, it)| Some((label, it?))).collect(),
        }
    }
}

/// What a bonded link may be where the source does not tell.
pub(crate) fn untold_route(class: LinkClass) -> &'static str {
    if matches!(class, LinkClass::Xgmi(_)) { "direct or through other GPUs" } else { "direct or switched" }
}

fn nearest(count: usize, class_of: impl Fn(usize) -> Option<LinkClass>) -> Option<(LinkClass, Vec<usize>)> {
    let best = (0..count).filter_map(&class_of).max_by_key(|&class| grade(class))?;
    Some((best, (0..count).filter(|&index| class_of(index) == Some(best)).collect()))
}
