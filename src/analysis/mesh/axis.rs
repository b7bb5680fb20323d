//! What each axis of a layout is on the hardware.

use serde::{Deserialize, Serialize};

use super::cost::{Estimate, Group, Wiring};
use super::plain::Reach;
use super::traffic::AxisTraffic;
use crate::base::wording::{counted, list};
use crate::machine::topology::{TpuDevice, TpuTopology};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AxisReport {
    pub kind: AxisKind,
    /// The kind in words, such as "closed ring along x".
    pub description: String,
    /// The longest route within a slice. `None` where there is no torus.
    pub max_hops: Option<u32>,
    /// The most routes on one directed link.
    pub max_link_load: Option<u32>,
    pub estimate: Option<Estimate>,
    /// For GPUs and CPUs.
    pub reach: Option<Reach>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AxisKind {
    /// It has one device, and so no traffic.
    Single,
    /// It joins the cores of one chip.
    OnChip,
    /// Every send is one hop, or it covers whole physical axes that all wrap around.
    Ring,
    /// It covers whole physical axes, not all of which wrap around.
    Line,
    /// It shares physical axes with other mesh axes.
    Split,
    CrossesSlices,
    /// GPUs or CPUs, which JAX lays in device order.
    DeviceOrder,
}

/// `size` is the bytes of the array to estimate collectives for.
pub(crate) fn report_axes(
    topology: &TpuTopology,
    shape: &[u32],
    layout: &[TpuDevice],
    size: Option<u64>,
) -> Vec<AxisReport> {
    let report = |axis| {
        let traffic = AxisTraffic::of(topology, shape, layout, axis);
        let rings = layout.len() / shape[axis] as usize;
        let slices = (traffic.sends_between_slices / rings).max(1) as u32;
        let devices = shape[axis] / slices;
        let along: Vec<usize> = (0..3).filter(|&along| traffic.moves[along]).collect();
        let lengths: Vec<u32> = along.iter().map(|&along| topology.bounds[along]).collect();
        let cores = if traffic.moves[3] { topology.devices_per_chip } else { 1 };
        let whole = lengths.iter().product::<u32>() * cores == devices;
        let wiring = match traffic.max_hops {
            0 => Wiring::None,
            _ if whole && along.iter().all(|&along| topology.torus().wrap[along]) => Wiring::Torus(lengths),
            hops if traffic.sends_between_slices == 0 && traffic.runs_both_ways(topology.torus()) => {
                Wiring::Ring { hops }
            }
            _ => Wiring::Line { hops: if whole { 1 } else { traffic.max_step_hops } },
        };
        let kind = match wiring {
            _ if shape[axis] == 1 => AxisKind::Single,
            _ if traffic.sends_between_slices > 0 => AxisKind::CrossesSlices,
            Wiring::None => AxisKind::OnChip,
            Wiring::Torus(_) | Wiring::Ring { hops: 1 } => AxisKind::Ring,
            _ if whole => AxisKind::Line,
            _ => AxisKind::Split,
        };
        let group = Group { devices, slices, wiring, load: traffic.max_link_load };
        AxisReport {
            kind,
            description: describe(kind, &along, &group),
            max_hops: Some(traffic.max_hops),
            max_link_load: Some(traffic.max_link_load),
            estimate: size.map(|size| group.estimate(topology, size)),
            reach: None,
        }
    };
    (0..shape.len()).map(report).collect()
}

fn describe(kind: AxisKind, along: &[usize], group: &Group) -> String {
    let names = list(along.iter().map(|&along| ["x", "y", "z"][along]), "and");
    let plural = if along.len() > 1 { "s" } else { "" };
    match kind {
        AxisKind::Single | AxisKind::DeviceOrder => "one device".to_owned(),
        AxisKind::OnChip => "the cores of one chip".to_owned(),
        AxisKind::Ring if matches!(group.wiring, Wiring::Torus(_)) => format!("closed ring{plural} along {names}"),
        AxisKind::Ring => format!("closed ring through {names}"),
        AxisKind::Line => format!("line{plural} along {names}"),
        AxisKind::Split => format!("split axis over {names}"),
        AxisKind::CrossesSlices if along.is_empty() => format!("crosses {}", counted(group.slices.max(2), "slice")),
        AxisKind::CrossesSlices => {
            format!("crosses {}, and runs along {names} in each", counted(group.slices.max(2), "slice"))
        }
    }
}
