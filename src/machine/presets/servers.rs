//! Well-known GPU servers, from their makers' guides and from what nvidia-smi, hwloc and RCCL print on them.
//!
//! Memory is what the driver reports. Only the network cards of the compute fabric are listed. The PCI trees are the
//! smallest that give the observed path classes; a server for which no listing shows them has none.

use crate::machine::device::ComputeCapability;
use crate::machine::interconnect;
use crate::machine::snapshot::{Device, Host, LinkClass, Nic, NumaNode, Origin, PciKind, PciNode, PcieLink, Snapshot};

pub(super) struct Server {
    pub name: &'static str,
    pub description: &'static str,
    hosts: i32,
    model: &'static str,
    memory_mib: u64,
    capability: Option<(u32, u32)>,
    pcie_generation: Option<u32>,
    fabric: Fabric,
    /// The number of NUMA nodes, the cores of each and the threads of a core.
    processors: (u32, u32, u32),
    /// The NUMA node of each GPU.
    gpu_nodes: &'static [u32],
    tree: Tree,
    /// The `n` of each `mlx5_n`, spread evenly over the GPUs in order.
    nics: &'static [u32],
}

enum Fabric {
    None,
    CubeMesh,
    Switched { links: u32, switches: Option<u32> },
    Xgmi,
}

/// How many GPUs share each level of the PCI tree, from the host bridge down. Network cards hang on the second.
type Tree = &'static [usize];

const TWO_SOCKETS: &[u32] = &[0, 0, 0, 0, 1, 1, 1, 1];

/// The pairs of a DGX-1 that have one NVLink, then those that have two.
const CUBE_MESH: [[(u32, u32); 8]; 2] = [
    [(0, 1), (0, 2), (1, 3), (2, 6), (3, 7), (4, 5), (4, 6), (5, 7)],
    [(0, 3), (0, 4), (1, 2), (1, 5), (2, 3), (4, 7), (5, 6), (6, 7)],
];

const DGX_H100: Server = Server {
    name: "dgx-h100",
    description: "8 H100 80 GB, NVSwitch",
    hosts: 1,
    model: "NVIDIA H100 80GB HBM3",
    memory_mib: 81_559,
    capability: Some((9, 0)),
    pcie_generation: Some(5),
    fabric: Fabric::Switched { links: 18, switches: Some(4) },
    processors: (2, 56, 2),
    gpu_nodes: TWO_SOCKETS,
    tree: &[1, 1, 1],
    nics: &[0, 3, 4, 5, 6, 9, 10, 11],
};

pub(super) const SERVERS: [Server; 8] = [
    Server {
        name: "dgx-1",
        description: "8 V100 32 GB, direct NVLinks",
        model: "Tesla V100-SXM2-32GB",
        memory_mib: 32_768,
        capability: Some((7, 0)),
        pcie_generation: Some(3),
        fabric: Fabric::CubeMesh,
        processors: (2, 20, 2),
        tree: &[4, 2],
        nics: &[0, 1, 2, 3],
        ..DGX_H100
    },
    Server {
        name: "dgx-a100",
        description: "8 A100 80 GB, NVSwitch",
        model: "NVIDIA A100-SXM4-80GB",
        memory_mib: 81_920,
        capability: Some((8, 0)),
        pcie_generation: Some(4),
        fabric: Fabric::Switched { links: 12, switches: Some(6) },
        processors: (8, 16, 2),
        gpu_nodes: &[3, 3, 1, 1, 7, 7, 5, 5],
        tree: &[2, 2, 1],
        nics: &[0, 1, 2, 3, 6, 7, 8, 9],
        ..DGX_H100
    },
    DGX_H100,
    Server {
        name: "dgx-h200",
        description: "8 H200 141 GB, NVSwitch",
        model: "NVIDIA H200",
        memory_mib: 143_771,
        ..DGX_H100
    },
    Server {
        name: "dgx-b200",
        description: "8 B200 180 GB, NVSwitch",
        model: "NVIDIA B200",
        memory_mib: 183_359,
        capability: Some((10, 0)),
        fabric: Fabric::Switched { links: 18, switches: Some(2) },
        tree: &[],
        nics: &[],
        ..DGX_H100
    },
    Server {
        name: "gb200-nvl72",
        description: "18 hosts of 4 GB200 in one NVLink domain",
        hosts: 18,
        model: "NVIDIA GB200",
        memory_mib: 189_471,
        capability: Some((10, 0)),
        pcie_generation: None,
        // The switches are in trays of their own.
        fabric: Fabric::Switched { links: 18, switches: None },
        processors: (2, 72, 1),
        gpu_nodes: &[0, 0, 1, 1],
        tree: &[],
        nics: &[],
    },
    Server {
        name: "mi300x",
        description: "8 AMD MI300X 192 GB, XGMI between all pairs",
        model: "AMD Instinct MI300X",
        memory_mib: 196_592,
        capability: None,
        fabric: Fabric::Xgmi,
        processors: (2, 56, 2),
        nics: &[0, 1, 2, 3, 4, 5, 6, 7],
        ..DGX_H100
    },
    Server {
        name: "pcie-t4x8",
        description: "8 T4 16 GB on PCIe 3, as in AWS g4dn.metal",
        model: "Tesla T4",
        memory_mib: 15_360,
        capability: Some((7, 5)),
        pcie_generation: Some(3),
        fabric: Fabric::None,
        processors: (2, 24, 2),
        tree: &[2],
        nics: &[],
        ..DGX_H100
    },
];

impl Server {
    pub(super) fn build(&self) -> Snapshot {
        let mut hosts = vec![self.host(); self.hosts as usize];
        if self.hosts > 1 {
            hosts.iter_mut().zip(0..).for_each(|(host, task)| host.become_task("worker", task));
        }
        Snapshot { hosts, nvlink_spans_hosts: self.hosts > 1, ..Snapshot::default() }
    }

    fn host(&self) -> Host {
        let (nodes, cores, threads) = self.processors;
        let cpu = Device::local("CPU", 0, Origin::Simulated);
        let mut host = Host {
            devices: vec![Device { cpus: Some(format!("0-{}", nodes * cores * threads - 1)), ..cpu }],
            numa_nodes: (0..nodes).map(|id| NumaNode { id, cpus: Some(self.cpus(id)), memory_bytes: None }).collect(),
            nvswitch_count: if let Fabric::Switched { switches, .. } = self.fabric { switches } else { None },
            ..Host::default()
        };
        let gpus = self.gpu_nodes.len();
        // The nodes above the GPU being added.
        let mut path: Vec<u32> = Vec::new();
        for (ordinal, &node) in self.gpu_nodes.iter().enumerate() {
            path.truncate(self.tree.iter().take_while(|&&shared| ordinal % shared != 0).count());
            while path.len() < self.tree.len() {
                let kind = if path.is_empty() { PciKind::HostBridge } else { PciKind::Switch };
                host.pci.push(PciNode { kind, parent: path.last().copied(), numa_node: Some(node), bus_id: None });
                path.push(host.pci.len() as u32 - 1);
            }
            host.devices.push(Device { pci_parent: path.last().copied(), ..self.gpu(ordinal as u32, node) });
            for number in &self.nics[ordinal * self.nics.len() / gpus..(ordinal + 1) * self.nics.len() / gpus] {
                let (name, pci_parent) = (format!("mlx5_{number}"), path.get(1).copied());
                host.nics.push(Nic { name, numa_node: Some(node), pci_parent, ..Nic::default() });
            }
        }
        interconnect::derive(&mut host, &self.direct_links(), Origin::Simulated);
        host
    }

    fn gpu(&self, ordinal: u32, node: u32) -> Device {
        let pcie = |generation| PcieLink {
            generation: Some(generation),
            width: Some(16),
            max_generation: Some(generation),
            max_width: Some(16),
        };
        Device {
            model: Some(self.model.to_owned()),
            memory_bytes: Some(self.memory_mib << 20),
            compute_capability: self.capability.map(|(major, minor)| ComputeCapability { major, minor }),
            numa_node: Some(node),
            cpus: Some(self.cpus(node)),
            pcie: self.pcie_generation.map(pcie),
            nvlinks_to_switches: if let Fabric::Switched { links, .. } = self.fabric { Some(links) } else { None },
            ..Device::local("GPU", ordinal, Origin::Simulated)
        }
    }

    /// Linux numbers the first thread of every core before any second one.
    fn cpus(&self, node: u32) -> String {
        let (nodes, cores, threads) = self.processors;
        let firsts = (0..threads).map(|thread| (thread * nodes + node) * cores);
        crate::base::wording::joined(firsts.map(|first| format!("{first}-{}", first + cores - 1)), ",")
    }

    fn direct_links(&self) -> Vec<(u32, u32, LinkClass)> {
        match self.fabric {
            Fabric::CubeMesh => (CUBE_MESH.into_iter().zip(1..))
                .flat_map(|(pairs, links)| pairs.map(|(a, b)| (a, b, LinkClass::NvLink(links))))
                .collect(),
            Fabric::Xgmi => (0..8).flat_map(|b| (0..b).map(move |a| (a, b, LinkClass::Xgmi(1)))).collect(),
            Fabric::None | Fabric::Switched { .. } => Vec::new(),
        }
    }
}
