//! What a picture shows of a part of a report.

use itertools::Itertools;

use super::{Collective, GroupBy, Link, ProgramReport};
use crate::analysis::mesh::MeshAxis;
use crate::analysis::mesh::sharding::Sharding;
use crate::analysis::program::{Laid, ProgramMesh};
use crate::api::mesh::Target;
use crate::base::wording::joined;
use crate::machine::snapshot::Snapshot;

impl ProgramReport {
    /// The collectives of the share with this key.
    pub(crate) fn selected(&self, key: &str) -> Vec<&Collective> {
        let by = GroupBy::ALL.into_iter().find(|by| key.starts_with(by.word())).unwrap_or_default();
        self.collectives.iter().filter(|it| by.key(it) == key).collect()
    }

    fn laid_mesh(&self) -> ProgramMesh {
        ProgramMesh { axes: self.laid_axes.0.clone(), is_known: self.mesh.is_some(), copies: self.laid_axes.1 }
    }
}

/// What these collectives put on each link in one run. `machine` must be the one that the report is about.
pub(crate) fn links_of(report: &ProgramReport, machine: &Snapshot, collectives: &[&Collective]) -> Vec<Link> {
    let links = || {
        let (target, ids) = (Target::of(machine).ok()?, report.layout.as_ref().and(report.device_ids.as_ref())?);
        let fabric = target.fabric().filter(|fabric| ids.iter().all(|&id| fabric.has(id)))?;
        let cost = Laid::new(fabric, &report.laid_mesh(), collectives.iter().copied()).cost(ids, |_, _| {});
        Some(fabric.links(&cost.link_bytes))
    };
    links().unwrap_or_default()
}

/// The distinct groups and pairs of these collectives, as the ids of devices.
pub(crate) fn groups_of(report: &ProgramReport, collectives: &[&Collective]) -> Vec<Vec<u32>> {
    let (mesh, Some(ids)) = (report.laid_mesh(), report.layout.as_ref().and(report.device_ids.as_ref())) else {
        return Vec::new();
    };
    let (ids, distinct) =
        (mesh.by_copy(ids), collectives.iter().unique_by(|it| (it.members().map(std::rc::Rc::as_ptr), it.scope as u8)));
    distinct.flat_map(|it| it.devices(&ids, mesh.copies)).unique().collect()
}

/// The shard that each position holds of a parameter, if the text tells that.
pub(crate) fn shards_of(report: &ProgramReport, parameter: usize) -> Option<Sharding> {
    let (array, axes) = (&report.parameters.get(parameter)?.array, &report.laid_axes.0);
    // A dump's names may be any text, so the axes go by their numbers.
    let number = |name: &String| format!("a{}", axes.iter().position(|axis| axis.name == *name).unwrap_or(0));
    let numbered = Vec::from_iter(axes.iter().map(|axis| MeshAxis { name: number(&axis.name), ..axis.clone() }));
    let entry = |names: &Vec<_>| {
        if names.is_empty() { "None".to_owned() } else { format!("({},)", joined(names.iter().map(number), ",")) }
    };
    let spec = joined(array.spec.as_ref()?.iter().map(entry), ",");
    let shape = array.shape.as_ref().map(|shape| if shape.is_empty() { "1".to_owned() } else { joined(shape, ",") })?;
    let with = |dtype| Sharding::new(&numbered, &shape, dtype, &spec, report.memory.device_bytes).ok();
    with(&array.dtype).or_else(|| with("uint8"))
}
