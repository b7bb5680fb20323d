//! An array on a mesh.

use serde::{Deserialize, Serialize};

use super::{MeshAxis, Sharding};
use crate::analysis::mesh::plain::PlainDevices;
use crate::api::{Query, Session};
use crate::base::diagnostic::Result;
use crate::machine::snapshot::Snapshot;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ShardArray {
    pub axes: Vec<MeshAxis>,
    /// Like `8192,4096` or `bf16[8192,4096]`.
    pub array: String,
    /// If empty, the one in `array`, or float32.
    pub dtype: String,
    /// A PartitionSpec, like `data,None` or `P(("data", "fsdp"), None)`.
    pub spec: String,
    /// See [`device_memory`].
    pub memory_bytes: Option<u64>,
}

impl ShardArray {
    /// Takes no time to speak of, however large the mesh.
    pub(crate) fn lay_out(&self) -> Result<Sharding> {
        Sharding::new(&self.axes, &self.array, &self.dtype, &self.spec, self.memory_bytes)
    }
}

impl Query for ShardArray {
    type Answer = Sharding;

    fn answer(self, _: &mut Session) -> Result<Sharding> {
        self.lay_out()
    }
}

/// What a program may use on the smallest device of a mesh, if that is known for all of them.
pub(crate) fn device_memory(machine: &Snapshot) -> Option<u64> {
    match &machine.tpu {
        Some(topology) => topology.usable_memory_bytes(),
        None => PlainDevices::of(machine)
            .devices
            .iter()
            .map(|(_, device)| device.usable_memory_bytes.or(device.memory_bytes))
            .min()?,
    }
}
