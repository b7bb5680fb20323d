//! TPU slices: their generations, chips, cores and hosts.

use serde::{Deserialize, Serialize};

/// One or more slices of the same shape. Part of the stored snapshot format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TpuTopology {
    /// A list of JAX devices does not tell it.
    pub generation: Option<Generation>,
    /// The chips of one slice along x, y and z.
    pub bounds: [u32; 3],
    pub wrap: Option<[bool; 3]>,
    pub twisted: bool,
    pub slices: u32,
    /// In id order. A listing of one process's devices leaves gaps.
    pub devices: Vec<TpuDevice>,
    /// The process that was asked, on a live machine.
    pub local_process: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TpuDevice {
    pub id: u32,
    pub coords: [u32; 3],
    pub core_on_chip: u32,
    pub process_index: u32,
    pub slice_index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Generation {
    V2,
    V3,
    V4,
    V5e,
    V5p,
    V6e,
    Tpu7x,
}
