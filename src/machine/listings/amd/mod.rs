//! What `rocm-smi` and `amd-smi` print. Each form describes one host and numbers its GPUs as the tool does.

mod amd_smi;
mod gpus;
mod rocm_smi;
#[cfg(test)]
mod tests;
mod topology;

use super::format::{Format, Role, format};

const ROCM_SMI: &str = "rocm-smi --showproductname --showbus --showmeminfo vram";

pub(super) static FORMATS: &[Format] = &[
    format("amd-smi table", "amd-smi", Role::Driver, amd_smi::read_table),
    format("amd-smi list", "amd-smi static", Role::Driver, amd_smi::read_list),
    format("rocm-smi", ROCM_SMI, Role::Driver, rocm_smi::read),
    // Their link classes are worked out from hops and weights.
    format("amd-smi topology", "amd-smi topology", Role::Tree, topology::read_amd_smi),
    format("rocm-smi topology", "rocm-smi --showtopo", Role::Tree, topology::read_rocm_smi),
];

#[cfg(test)]
pub(super) const SAMPLES: &[(&str, &str, &str)] = &[
    ("rocm-smi.txt", include_str!("samples/rocm-smi.txt"), "CPU:0; GPU:0; GPU:1; GPU:2"),
    (
        "rocm-smi-show.txt",
        include_str!("samples/rocm-smi-show.txt"),
        "CPU:0; GPU:0 AMD Instinct MI210 64 GiB; GPU:1 Radeon RX 7900 XTX 24 GiB",
    ),
    (
        "rocm-smi-topology.txt",
        include_str!("samples/rocm-smi-topology.txt"),
        "CPU:0; GPU:0 node 0; GPU:1 node 0; GPU:2 node 0; GPU:3 node 1 | XGMI1 NODE SYS NODE SYS SYS",
    ),
    (
        "amd-smi.txt",
        include_str!("samples/amd-smi.txt"),
        "CPU:0; GPU:0 AMD Instinct MI300X 192 GiB; GPU:1 ...Instinct MI300X OAM 192 GiB",
    ),
    (
        "amd-smi-static.txt",
        include_str!("samples/amd-smi-static.txt"),
        "CPU:0; GPU:0 AMD Instinct MI210 64 GiB node 0; GPU:1 AMD Instinct MI210 64 GiB node 1",
    ),
    (
        "amd-smi-topology.txt",
        include_str!("samples/amd-smi-topology.txt"),
        "CPU:0; GPU:0; GPU:1; GPU:2 | XGMI4 XGMI1 XGMI2",
    ),
];
