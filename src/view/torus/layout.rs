//! The service's answers, as layouts to draw.

use std::rc::Rc;

use super::Arrangement;
use crate::api::mesh::{AxisReport, MeshAnswer};
use crate::base::wording::{counted, joined};
use crate::machine::topology::{TpuDevice, TpuTopology};

pub(crate) struct Layout {
    pub name: &'static str,
    /// How good it is, in a few words.
    pub score: String,
    pub arrangement: Arrangement,
}

impl Layout {
    /// JAX's layout and the optimised one, as far as the answer has them and is about this topology.
    pub(crate) fn of_mesh(topology: &TpuTopology, answer: &MeshAnswer) -> Rc<[Self]> {
        let layouts =
            [("JAX", &answer.jax), ("Optimised", &answer.optimized)].into_iter().filter_map(|(name, layout)| {
                let layout = layout.as_ref().filter(|layout| layout.device_ids.len() == topology.devices.len())?;
                let axes = answer.axes.iter().map(|axis| (axis.name.clone(), axis.size as usize)).collect();
                let (hops, loads) = Self::counts(&layout.axes);
                let score = format!("by axis: max hops {hops} · max link load {loads}");
                Some(Self { name, score, arrangement: Arrangement::new(topology, axes, &layout.device_ids)? })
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

    /// The longest route and the heaviest link of each axis, as two lists.
    pub(crate) fn counts(axes: &[AxisReport]) -> (String, String) {
        let listed = |count: fn(&AxisReport) -> Option<u32>| {
            joined(axes.iter().map(|axis| count(axis).map_or("unknown".to_owned(), |count| count.to_string())), ", ")
        };
        (listed(|axis| axis.max_hops), listed(|axis| axis.max_link_load))
    }
}
