//! The NUMA nodes, bridges and switches above each card: the PCI tree if the source has one, else what the link
//! classes prove of it.

use super::tree::Position;
use super::wiring::{Wiring, is_fast};
use crate::machine::snapshot::{LinkClass, PciKind};

const MAX_NUMA_NODES: usize = 64;
const LEVELS: [(LinkClass, PartKind); 3] =
    [(LinkClass::Pix, PartKind::Switch), (LinkClass::Pxb, PartKind::Switches), (LinkClass::Phb, PartKind::HostBridge)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartKind {
    /// With its number, if the source gives one.
    Numa(Option<u32>),
    /// Holds the cards whose NUMA node is not known.
    Unplaced,
    HostBridge,
    Switch,
    /// Several switches, of an arrangement that is not known.
    Switches,
    Gpu(usize),
    Nic(usize),
}

pub(crate) struct Part {
    pub kind: PartKind,
    pub parent: Option<usize>,
    /// Tells it from its siblings of the same kind.
    key: usize,
}

/// A forest in which parents come before their children.
pub(crate) struct Parts {
    pub all: Vec<Part>,
    /// Whether it was worked out from link classes.
    pub is_inferred: bool,
}

/// What a card hangs on, from the root down.
type Chain = Vec<(PartKind, usize)>;

impl Parts {
    pub(crate) fn of(wiring: &Wiring) -> Self {
        let is_inferred = wiring.host.pci.is_empty();
        let chains = if is_inferred { inferred_chains(wiring) } else { pci_chains(wiring) };
        let cards = (0..wiring.gpus.len()).map(PartKind::Gpu).chain((0..wiring.nic_count()).map(PartKind::Nic));
        let mut parts = Self { all: Vec::new(), is_inferred };
        for (chain, card) in chains.into_iter().zip(cards) {
            chain.into_iter().chain([(card, 0)]).fold(None, |parent, (kind, key)| Some(parts.child(parent, kind, key)));
        }
        // A node without CPUs is a GPU's memory, as on POWER9 and Grace.
        for node in wiring.host.numa_nodes.iter().filter(|node| node.cpus.is_some()).take(MAX_NUMA_NODES) {
            parts.child(None, PartKind::Numa(Some(node.id)), 0);
        }
        parts
    }

    fn child(&mut self, parent: Option<usize>, kind: PartKind, key: usize) -> usize {
        self.all.iter().position(|part| (part.parent, part.kind, part.key) == (parent, kind, key)).unwrap_or_else(
            || {
                self.all.push(Part { kind, parent, key });
                self.all.len() - 1
            },
        )
    }

    /// The part and all above it, nearest first.
    pub(crate) fn upwards(&self, kind: PartKind) -> Vec<usize> {
        std::iter::successors(self.all.iter().position(|part| part.kind == kind), |&at| self.all[at].parent).collect()
    }

    /// The parts on the PCIe path between two cards, both included.
    pub(crate) fn route(&self, from: PartKind, to: PartKind) -> Vec<usize> {
        let (mut up, down) = (self.upwards(from), self.upwards(to));
        let shared = up.iter().filter(|part| down.contains(part)).count();
        up.truncate(up.len() - shared.saturating_sub(1));
        up.extend(down[..down.len() - shared].iter().rev());
        up
    }
}

impl PartKind {
    pub(crate) fn label(self, wiring: &Wiring) -> String {
        match self {
            Self::Numa(Some(id)) => format!("NUMA node {id}"),
            Self::Numa(None) => "NUMA node".to_owned(),
            Self::Unplaced => "NUMA unknown".to_owned(),
            Self::HostBridge => "host bridge".to_owned(),
            Self::Switch => "PCIe switch".to_owned(),
            Self::Switches => "PCIe switches".to_owned(),
            Self::Gpu(gpu) => wiring.label(gpu),
            Self::Nic(nic) => wiring.host.nics[nic].name.clone(),
        }
    }
}

fn pci_chains(wiring: &Wiring) -> Vec<Chain> {
    let host = wiring.host;
    let gpus = wiring.gpus.iter().map(|gpu| Position::of_gpu(host, gpu));
    let nics = host.nics[..wiring.nic_count()].iter().map(|nic| Position::new(host, nic.pci_parent, nic.numa_node));
    let chain = |at: Position| {
        let root = at.numa_node.map_or(PartKind::Unplaced, |id| PartKind::Numa(Some(id)));
        let above = at.ancestors.iter().rev().map(|&index| match host.pci[index].kind {
            PciKind::HostBridge => (PartKind::HostBridge, index),
            PciKind::Switch => (PartKind::Switch, index),
        });
        [(root, 0)].into_iter().chain(above).collect()
    };
    gpus.chain(nics).map(chain).collect()
}

/// Cards are the GPUs, then the NICs. A switch or bridge appears only where it joins cards that nothing below it does.
fn inferred_chains(wiring: &Wiring) -> Vec<Chain> {
    let (gpus, count) = (wiring.gpus.len(), wiring.gpus.len() + wiring.nic_count());
    let pcie_class = |gpu: usize, card: usize| {
        let class = if card < gpus { wiring.class(gpu, card) } else { wiring.nic_class(card - gpus, gpu) };
        class.filter(|&class| !is_fast(class))
    };
    // Each card's group is named by its lowest card.
    let mut groups: Vec<usize> = (0..count).collect();
    let mut join_where = |belong: &dyn Fn(usize, usize) -> bool| {
        for (gpu, card) in (0..gpus).flat_map(|gpu| (gpu + 1..count).map(move |card| (gpu, card))) {
            let (low, high) = (groups[gpu].min(groups[card]), groups[gpu].max(groups[card]));
            if low != high && belong(gpu, card) {
                groups.iter_mut().filter(|group| **group == high).for_each(|group| *group = low);
            }
        }
        groups.clone()
    };
    let members =
        |groups: &[usize], card: usize| (0..count).filter(|&it| groups[it] == groups[card]).collect::<Vec<_>>();

    let (mut chains, mut sizes) = (vec![Chain::new(); count], vec![1; count]);
    for (class, kind) in LEVELS {
        let groups = join_where(&|gpu, card| pcie_class(gpu, card) == Some(class));
        for card in 0..count {
            let size = members(&groups, card).len();
            if size > std::mem::replace(&mut sizes[card], size) {
                chains[card].insert(0, (kind, groups[card]));
            }
        }
    }

    let cpus = |card: usize| wiring.gpus.get(card)?.cpus.as_ref();
    let node =
        |card: usize| wiring.gpus.get(card).map_or_else(|| wiring.host.nics[card - gpus].numa_node, |it| it.numa_node);
    let groups = join_where(&|gpu, card| match pcie_class(gpu, card) {
        Some(class) => class == LinkClass::Node,
        None => cpus(gpu).is_some() && cpus(gpu) == cpus(card),
    });
    for (card, chain) in chains.iter_mut().enumerate() {
        let members = members(&groups, card);
        let is_apart =
            || card < gpus && gpus > 1 && (0..gpus).all(|gpu| gpu == card || pcie_class(gpu, card).is_some());
        let root = match node(card).or_else(|| members.iter().find_map(|&member| node(member))) {
            Some(id) => (PartKind::Numa(Some(id)), 0),
            None if members.len() > 1 || cpus(card).is_some() || is_apart() => (PartKind::Numa(None), groups[card]),
            None => (PartKind::Unplaced, 0),
        };
        chain.insert(0, root);
    }
    chains
}
