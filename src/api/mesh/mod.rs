//! How does a JAX mesh land on a machine? Without a shape: which shapes fit?

mod lay;
mod options;
mod plain;
mod rank;
mod refusal;
mod report;
mod summary;
#[cfg(test)]
mod tests;
mod wanted;

pub(super) use self::lay::lay as lay_mesh;
pub use self::options::MeshOptions;
pub(crate) use self::report::{Axis, Mesh, MeshLayout, MeshReport, MeshShapes};
use super::topology::slice_of;
use super::{Question, Session};
use crate::analysis::collectives::Fabric;
pub(crate) use crate::analysis::collectives::{Level, LinkLoad};
use crate::analysis::mesh::jax;
use crate::analysis::mesh::plain::PlainDevices;
pub(crate) use crate::analysis::mesh::sharding::Sharding;
#[cfg(target_arch = "wasm32")]
pub(crate) use crate::analysis::mesh::sharding::dtype_names;
pub(crate) use crate::analysis::mesh::{AxisReport, groups, link_loads, mesh_index, shown_axes};
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::{counted, list};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::{Generation, TpuTopology};

impl<'a> Question<'a> for MeshOptions {
    type Input = &'a Snapshot;
    type Report = MeshReport;

    fn answer(&self, machine: &Snapshot, session: &mut Session) -> Result<MeshReport> {
        Ok(match &self.shape {
            Some(shape) => MeshReport::Laid(Box::new(lay::lay(shape, self, machine)?)),
            None => MeshReport::Ranked(rank::rank(self, machine, &*session.progress)?),
        })
    }
}

/// The devices that JAX would lay a mesh on.
pub(super) enum Target<'a> {
    Tpu(&'a TpuTopology, Generation),
    Plain(Box<PlainDevices<'a>>),
}

impl<'a> Target<'a> {
    pub(super) fn of(machine: &'a Snapshot) -> Result<Self> {
        if machine.tpu.is_some() || machine.devices().any(|device| device.name.has_type("TPU")) {
            let topology = slice_of(machine)?;
            return topology.generation.map(|generation| Self::Tpu(topology, generation)).ok_or_else(|| {
                Diagnostic::error(
                    "unknown_generation",
                    "JAX's layout depends on the TPU generation, which this listing does not tell",
                )
                .hint_naming(&format!("set {{}} to {}", list(Generation::ALL, "or")), &[option("generation")])
                .hint("`jax.devices()[0].device_kind` prints it")
            });
        }
        let plain = PlainDevices::of(machine);
        if plain.devices.is_empty() {
            let problem = Diagnostic::error("no_devices", "the source has no TPU, GPU or CPU to lay a mesh on");
            return Err(problem.hint("give a listing of devices, or a name such as `v5p-128` or `dgx-h100`"));
        }
        Ok(Self::Plain(plain.into()))
    }

    /// Such as "v5p:4x4x4" or "8 GPUs".
    pub(super) fn name(&self) -> String {
        match self {
            Self::Tpu(topology, _) => topology.name_with_slices(),
            Self::Plain(plain) => counted(plain.devices.len(), plain.device_type),
        }
    }

    /// The devices of each slice, or else of each host.
    pub(super) fn part_sizes(&self) -> Vec<usize> {
        match self {
            Self::Tpu(topology, _) => jax::slices(&topology.devices).iter().map(Vec::len).collect(),
            Self::Plain(plain) => plain.host_sizes(),
        }
    }

    /// CPUs have none that is modelled.
    pub(super) fn fabric(&self) -> Option<Fabric<'_>> {
        match self {
            Self::Tpu(topology, _) => Some(Fabric::Tpu(topology)),
            Self::Plain(plain) => plain.cluster.as_ref().map(|(cluster, seats)| Fabric::Gpu(cluster, seats)),
        }
    }

    fn is_gpu_cluster(&self) -> bool {
        matches!(self, Self::Plain(plain) if plain.cluster.is_some())
    }

    /// What a program may use on the smallest device, if that is known for all of them.
    pub(super) fn device_memory(&self) -> Option<u64> {
        match self {
            Self::Tpu(topology, _) => topology.usable_memory_bytes(),
            Self::Plain(plain) => {
                plain.devices.iter().map(|(_, it)| it.usable_memory_bytes.or(it.memory_bytes)).min()?
            }
        }
    }
}
