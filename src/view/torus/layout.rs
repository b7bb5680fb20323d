//! Reports, as layouts to draw.

use std::rc::Rc;

use super::Arrangement;
use crate::api::mesh::Mesh;
use crate::base::wording::counted;
use crate::machine::topology::{TpuDevice, TpuTopology};
use crate::view::mesh::score;

pub(crate) struct Layout {
    pub name: &'static str,
    /// How good it is, in a few words.
    pub score: String,
    pub arrangement: Arrangement,
}

impl Layout {
    /// JAX's layout and the optimised one, as far as the answer has them and is about this topology.
    pub(crate) fn of_mesh(topology: &TpuTopology, mesh: &Mesh) -> Rc<[Self]> {
        let layouts =
            mesh.layouts().into_iter().filter(|(_, layout)| layout.device_ids.len() == topology.devices.len());
        let layouts = layouts.filter_map(|(name, layout)| {
            let axes = layout.axes.iter().map(|axis| (axis.name.clone(), axis.size as usize)).collect();
            Some(Self {
                name,
                score: score(&layout.axes),
                arrangement: Arrangement::new(topology, axes, &layout.device_ids)?,
            })
        });
        layouts.collect()
    }

    pub(crate) fn of_replicas(topology: &TpuTopology, assigned: &[Vec<TpuDevice>]) -> Rc<[Self]> {
        let (replicas, cores) = (assigned.len(), assigned.first().map_or(0, Vec::len));
        let ids: Vec<u32> = assigned.iter().flatten().map(|device| device.id).collect();
        let axes = vec![("replica".to_owned(), replicas), ("logical core".to_owned(), cores)];
        let score = format!("{} of {}", counted(replicas, "replica"), counted(cores, "core"));
        Arrangement::new(topology, axes, &ids)
            .map(|arrangement| Self { name: "TensorFlow", score, arrangement })
            .into_iter()
            .collect()
    }
}
