//! What the Linux tools for PCI and InfiniBand print.

mod infiniband;
mod lspci;
#[cfg(test)]
mod tests;

use super::format::{Format, Role, format};

pub(super) static FORMATS: &[Format] = &[
    format("lspci output", "lspci -nn; lspci -tv", Role::Bus, lspci::read),
    format("lspci output", "lspci -nn; lspci -tv", Role::Network, lspci::read_without_gpus),
    format("InfiniBand status", "ibstat", Role::Network, infiniband::read),
];

/// Each sample's name, its text and its digest.
#[cfg(test)]
pub(super) const SAMPLES: &[(&str, &str, &str)] = &[
    (
        "lspci.txt",
        include_str!("samples/lspci.txt"),
        "CPU:0; GPU:0 NVIDIA GA102GL [RTX A6000]; GPU:1 NVIDIA GA102GL [RTX A6000]; GPU:2 AMD Aldebaran/MI200 [Instinct MI210] | 0000:86:00.0 ",
    ),
    (
        "lspci-verbose.txt",
        include_str!("samples/lspci-verbose.txt"),
        "CPU:0; GPU:0 NVIDIA GA100 [A100 PCIe 80GB] node 0 x16; GPU:1 NVIDIA GA100 [A100 PCIe 80GB] node 1 x8",
    ),
    (
        "lspci-tree.txt",
        include_str!("samples/lspci-tree.txt"),
        "CPU:0; GPU:0 NVIDIA GA102GL [A40]; GPU:1 NVIDIA GA102GL [A40]; GPU:2 NVIDIA GA102GL [A40]; GPU:3 NVIDIA GA102GL [A40]; GPU:4 NVIDIA GA102GL [A40] | PIX PXB PHB PXB PHB PHB | 0000:08:00.0 PIX PIX PXB PHB",
    ),
    ("ibstat.txt", include_str!("samples/ibstat.txt"), "CPU:0 | mlx5_0  | mlx5_1 "),
    ("ibstatus.txt", include_str!("samples/ibstatus.txt"), "CPU:0 | mlx4_0  | mlx5_2 "),
    ("ibv-devinfo.txt", include_str!("samples/ibv-devinfo.txt"), "CPU:0 | mlx5_0  | mlx5_1 "),
];
