//! Queries about TPU slices and meshes: a layout, the shapes that fit, a sharding, and a replica assignment.

mod answer;
mod assign;
mod lay;
mod rank;
mod refusal;
mod shard;
mod slice;
#[cfg(test)]
mod tests;

pub(crate) use answer::{Layout, MeshAnswer};
pub(crate) use assign::AssignReplicas;
pub(crate) use lay::LayMesh;
pub(crate) use rank::{RankShapes, Ranking};
pub(crate) use refusal::Refusal;
pub(crate) use shard::{ShardArray, device_memory};
pub(crate) use slice::{FindRoute, slice_of, slice_summary, topology_json};

pub(crate) use crate::analysis::mesh::sharding::{Sharding, dtype_names};
pub(crate) use crate::analysis::mesh::{AxisKind, AxisReport, Estimate, MeshAxis};

use crate::analysis::mesh::plain::PlainDevices;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::list;
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::{Generation, TpuTopology};

queries!(Mesh: LayMesh, RankShapes, ShardArray, AssignReplicas, FindRoute);

/// As much of a machine as these queries read. It leaves out a pod's thousands of hosts.
pub(crate) fn machine_of(snapshot: &Snapshot) -> Snapshot {
    match &snapshot.tpu {
        Some(tpu) => Snapshot { title: snapshot.title.clone(), tpu: Some(tpu.clone()), ..Snapshot::default() },
        None => snapshot.clone(),
    }
}

/// The devices that JAX would lay a mesh on.
enum Target<'a> {
    Tpu(&'a TpuTopology, Generation),
    Plain(PlainDevices<'a>),
}

impl<'a> Target<'a> {
    fn of(machine: &'a Snapshot) -> Result<Self> {
        if machine.tpu.is_some() || machine.devices().any(|device| device.name.has_type("TPU")) {
            let topology = slice_of(machine)?;
            return topology.generation.map(|generation| Self::Tpu(topology, generation)).ok_or_else(|| {
                Diagnostic::error(
                    "unknown_generation",
                    "JAX's layout depends on the TPU generation, which this listing does not tell",
                )
                .hint(format!("give it with `--generation`: {}", list(Generation::ALL, "or")))
                .hint("`jax.devices()[0].device_kind` prints it")
            });
        }
        let plain = PlainDevices::of(machine);
        if plain.devices.is_empty() {
            let problem = Diagnostic::error("no_devices", "the source has no TPU, GPU or CPU to lay a mesh on");
            return Err(problem.hint("give a listing of devices, or a name such as `v5p-128` or `dgx-h100`"));
        }
        Ok(Self::Plain(plain))
    }
}
