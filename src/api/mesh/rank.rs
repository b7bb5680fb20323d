//! The shapes that fit a machine, best first.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::axis_json;
use super::{AxisReport, MeshAxis, Target};
use crate::analysis::mesh::jax::{self, Devices, Flags};
use crate::analysis::mesh::{factorisations, report_axes};
use crate::api::{Query, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, number};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::TpuTopology;

const MAX_AXES: u32 = 4;
/// Each shape is laid out and counted, so this bounds shapes times devices. The largest pod has 60 million with 4 axes.
const MAX_WORK: u64 = 100_000_000;

/// JAX's layouts of every shape of one slice that has no axis of size 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RankShapes {
    pub machine: Snapshot,
    /// The number of axes. Without it, one to three.
    pub axes: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ranking {
    pub summary: String,
    pub shapes: Vec<RankedShape>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RankedShape {
    pub shape: Vec<u32>,
    /// Whether JAX takes it only with `allow_split_physical_axes`.
    pub needs_split: bool,
    pub axes: Vec<AxisReport>,
}

impl Query for RankShapes {
    type Answer = Ranking;

    fn answer(self, _: &mut Session) -> Result<Ranking> {
        let (mut shapes, place) = match Target::of(&self.machine)? {
            Target::Tpu(topology, generation) => {
                let mut listed = jax::slices(&topology.list_order()).swap_remove(0);
                listed.iter_mut().for_each(|device| device.slice_index = 0);
                let (devices, slice) =
                    (Devices::new(&listed, generation), TpuTopology { slices: 1, devices: Vec::new(), ..*topology });
                let lay = |shape: Vec<u32>| {
                    let layout =
                        devices.create_mesh(&shape, Flags { split_physical_axes: true, ..Flags::default() })?;
                    let needs_split = !devices.accepts(&shape, Flags::default());
                    Ok(RankedShape { axes: report_axes(&slice, &shape, &layout, None), shape, needs_split })
                };
                let each = if topology.slices > 1 { "each slice of " } else { "" };
                (
                    self.shapes(listed.len())?.into_iter().map(lay).collect::<Result<Vec<_>>>()?,
                    format!("{each}{}", topology.name()),
                )
            }
            Target::Plain(plain) => {
                let lay = |shape: Vec<u32>| {
                    let axes =
                        Vec::from_iter(shape.iter().map(|&size| MeshAxis { name: String::new(), size, slices: 1 }));
                    RankedShape { axes: plain.lay_out(&axes, false).1, shape, needs_split: false }
                };
                (
                    self.shapes(plain.devices.len())?.into_iter().map(lay).collect(),
                    counted(plain.devices.len(), plain.device_type),
                )
            }
        };
        shapes.sort_by_cached_key(RankedShape::demerits);
        let summary = match (shapes.len(), shapes.iter().filter(|shape| shape.needs_split).count()) {
            (0, _) => format!("No shape of that many axes fits {place} unless some axes have size 1."),
            (1, 0) => format!("1 shape fits {place}."),
            (all, 0) => format!("{} fit {place}, best first.", counted(all, "shape")),
            (all, split) => format!(
                "{} fit {place}, best first; JAX must split physical axes for {} of them.",
                counted(all, "shape"),
                number(split)
            ),
        };
        Ok(Ranking { summary, shapes })
    }
}

impl RankShapes {
    fn shapes(&self, count: usize) -> Result<Vec<Vec<u32>>> {
        let ranks = match self.axes {
            None => 1..=3,
            Some(axes @ 1..=MAX_AXES) => axes..=axes,
            Some(_) => return Err(too_many(format!("only shapes of 1 to {MAX_AXES} axes are ranked"))),
        };
        let mut shapes =
            Vec::from_iter(ranks.flat_map(|rank| factorisations(count as u32, &vec![count as u32; rank as usize])));
        shapes.retain(|shape| shape.len() == 1 || !shape.contains(&1));
        if shapes.len() as u64 * count as u64 > MAX_WORK {
            let (shapes, limit) = (counted(shapes.len(), "shape"), number(MAX_WORK / count as u64));
            return Err(too_many(format!("ranking {shapes} goes past the limit of {limit} for this many devices")));
        }
        Ok(shapes)
    }
}

impl RankedShape {
    /// On a torus, the worst load and then the worst hops of any axis. Elsewhere, how far the last axes reach.
    fn demerits(&self) -> Vec<u32> {
        let worst = |count: fn(&AxisReport) -> Option<u32>| self.axes.iter().filter_map(count).max().unwrap_or(0);
        let reaches = self.axes.iter().rev().filter_map(|axis| axis.reach).flat_map(|reach| {
            let link = u32::MAX - reach.worst_link.map_or(0, |class| class.rank());
            [u32::from(reach.leaves_nvlink_domain != Some(false)), reach.leaves_host.into(), link]
        });
        let counts = [self.needs_split.into(), worst(|axis| axis.max_link_load), worst(|axis| axis.max_hops)];
        counts.into_iter().chain(reaches).collect()
    }
}

impl Ranking {
    pub(crate) fn json(&self) -> Value {
        let shapes = self.shapes.iter().map(|ranked| {
            let axes = ranked.shape.iter().zip(&ranked.axes).map(|(&size, report)| axis_json(size, report));
            json!({ "shape": ranked.shape, "needs_split": ranked.needs_split, "axes": Vec::from_iter(axes) })
        });
        json!({ "ok": !self.shapes.is_empty(), "shapes": Vec::from_iter(shapes) })
    }
}

fn too_many(message: String) -> Diagnostic {
    Diagnostic::error("too_large", message).hint("ask for fewer with `--axes`, or for one with `--shape`")
}
