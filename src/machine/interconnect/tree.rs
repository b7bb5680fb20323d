//! Link classes from a PCI tree, as nvidia-smi would print them.

use crate::base::diagnostic::Diagnostic;
use crate::base::sort::Sort as _;
use crate::machine::snapshot::{Device, Host, Link, LinkClass, Nic, Origin, PciKind};

/// Deeper than any real tree. It ends the walk on a saved snapshot whose parents form a loop.
const MAX_DEPTH: usize = 64;

/// Fills `host.links` and each NIC's `paths` from the PCI tree, the NUMA nodes, `nvlinks_to_switches` and `direct`:
/// the NVLinks or XGMI links that run straight between two GPU ordinals, one entry a pair, in either order.
///
/// Links and paths that are already there stay. A pair whose class the tree does not show gets no link. A device with
/// a NUMA node and no PCI parent hangs on that node. The note, if any, belongs in the snapshot's `notes`.
pub(crate) fn derive(host: &mut Host, direct: &[(u32, u32, LinkClass)], origin: Origin) -> Option<Diagnostic> {
    let gpus: Vec<(&Device, Position)> = host.gpus().map(|gpu| (gpu, Position::of_gpu(host, gpu))).collect();
    let mut links = host.links.clone();
    links.small_sort_by_key(pair);
    let known = links.len();
    let mut direct: Vec<_> = direct.iter().map(|&(a, b, class)| Link::new(a, b, class, origin)).collect();
    direct.small_sort_by_key(pair);

    let mut uncertain = false;
    for (index, (first, here)) in gpus.iter().enumerate() {
        for (second, there) in &gpus[index + 1..] {
            let (a, b) = (first.ordinal().min(second.ordinal()), first.ordinal().max(second.ordinal()));
            if a == b || links[..known].binary_search_by_key(&(a, b), pair).is_ok() {
                continue;
            }
            let to_switches = first.nvlinks_to_switches.min(second.nvlinks_to_switches).unwrap_or(0);
            if let Ok(found) = direct.binary_search_by_key(&(a, b), pair) {
                links.push(Link { switched: Some(false), ..direct[found].clone() });
            } else if to_switches > 0 {
                links.push(Link { switched: Some(true), ..Link::new(a, b, LinkClass::NvLink(to_switches), origin) });
            } else if let Some(class) = here.class_to(there, host) {
                uncertain |= class == LinkClass::Node && here.may_share_host_bridge(there, host);
                links.push(Link::new(a, b, class, origin));
            }
        }
    }
    links.small_sort_by_key(pair);

    let paths: Vec<_> = host.nics.iter().map(|nic| nic_paths(host, nic, &gpus)).collect();
    host.nics.iter_mut().zip(paths).for_each(|(nic, paths)| nic.paths = paths);
    host.links = links;
    uncertain.then(|| {
        Diagnostic::note("no_host_bridges", "this source shows no host bridges, so a path given as NODE may be PHB")
            .hint("`nvidia-smi topo -m` tells the two apart")
    })
}

fn pair(link: &Link) -> (u32, u32) {
    (link.a, link.b)
}

fn nic_paths(host: &Host, nic: &Nic, gpus: &[(&Device, Position)]) -> Vec<(u32, LinkClass)> {
    let here = Position::new(host, nic.pci_parent, nic.numa_node);
    let path = |(gpu, there): &(&Device, Position)| {
        let known = nic.paths.iter().find(|path| path.0 == gpu.ordinal()).copied();
        known.or_else(|| Some((gpu.ordinal(), here.class_to(there, host)?)))
    };
    gpus.iter().filter_map(path).collect()
}

/// Where a card hangs.
pub(super) struct Position {
    /// Indices into the host's PCI tree, nearest first.
    pub ancestors: Vec<usize>,
    pub numa_node: Option<u32>,
}

impl Position {
    pub(super) fn of_gpu(host: &Host, gpu: &Device) -> Self {
        Self::new(host, gpu.pci_parent, gpu.numa_node)
    }

    pub(super) fn new(host: &Host, parent: Option<u32>, numa_node: Option<u32>) -> Self {
        let valid = |index: Option<u32>| index.map(|index| index as usize).filter(|&index| index < host.pci.len());
        let ancestors: Vec<usize> =
            std::iter::successors(valid(parent), |&index| valid(host.pci[index].parent)).take(MAX_DEPTH).collect();
        let only_node = if let [node] = host.numa_nodes.as_slice() { Some(node.id) } else { None };
        let inherited = || ancestors.iter().find_map(|&index| host.pci[index].numa_node);
        let numa_node = numa_node.or_else(inherited).or(only_node.filter(|_| !ancestors.is_empty()));
        Self { ancestors, numa_node }
    }

    /// Where host bridges are not shown, two cards of one NUMA node get `NODE`, the worse of the two possible classes.
    fn class_to(&self, other: &Self, host: &Host) -> Option<LinkClass> {
        let Some(common) = self.ancestors.iter().find(|index| other.ancestors.contains(index)) else {
            return Some(if self.numa_node? == other.numa_node? { LinkClass::Node } else { LinkClass::Sys });
        };
        Some(match host.pci[*common].kind {
            PciKind::HostBridge => LinkClass::Phb,
            PciKind::Switch if self.ancestors[0] == other.ancestors[0] => LinkClass::Pix,
            PciKind::Switch => LinkClass::Pxb,
        })
    }

    fn may_share_host_bridge(&self, other: &Self, host: &Host) -> bool {
        let shown = |at: &Self| at.ancestors.iter().any(|&index| host.pci[index].kind == PciKind::HostBridge);
        !shown(self) || !shown(other)
    }
}
