//! Chooses the picture of a program's machine. The views of each kind of machine draw it.

use std::rc::Rc;

use super::positions;
use crate::api::program::ProgramReport;
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::TpuTopology;
use crate::view::cluster::Floor;
use crate::view::gpu::traffic_picture;
use crate::view::scene::Scene;
use crate::view::torus::{Arrangement, Colouring, Figure, Layout};
use crate::view::traffic::Traffic;

/// The machine that the report is about, unless JAX refused the mesh or it has only CPUs.
pub(crate) fn drawn<'a>(report: &ProgramReport, machine: Option<&'a Snapshot>) -> Option<&'a Snapshot> {
    machine.filter(|machine| report.layout.is_some() && (machine.tpu.is_some() || machine.gpu_hosts().next().is_some()))
}

/// For TPUs, whose picture may take long to draw.
pub(crate) fn figure(topology: Rc<TpuTopology>, report: &ProgramReport, traffic: Rc<Traffic>, stacked: bool) -> Figure {
    let axes = report.mesh.iter().flatten().map(|axis| (axis.name.clone(), axis.size as usize));
    let arrangement = Arrangement::new(&topology, axes.collect(), report.device_ids.as_deref().unwrap_or_default());
    let is_optimized = report.layout.as_ref().is_some_and(|layout| layout.optimized);
    let (name, score) = (if is_optimized { "Optimised layout" } else { "JAX's layout" }, topology.name_with_slices());
    let layouts = arrangement.map(|arrangement| Layout { name, score, arrangement }).into_iter().collect();
    Figure { topology, layouts, colouring: Colouring::Traffic(traffic), camera: None, stacked }
}

/// For any other machine that is [`drawn`], or for none.
pub(crate) fn scene(report: &ProgramReport, machine: Option<&Snapshot>, traffic: &Traffic) -> Scene {
    let of_gpus =
        |machine| traffic_picture(machine, traffic).or_else(|| Some(Floor::of(machine)?.traffic_scene(traffic)));
    machine.and_then(of_gpus).unwrap_or_else(|| {
        let mut sizes = report.mesh.iter().flatten().map(|axis| axis.size);
        let count = sizes.clone().product::<u32>().max(report.device_count);
        positions::scene(count, sizes.rfind(|&size| size > 1), traffic)
    })
}

/// The page's picture of all that the program sends.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn svg(report: &ProgramReport, machine: Option<&Snapshot>) -> String {
    let machine = drawn(report, machine);
    let traffic = super::selection::Selection::new(report, machine, "").traffic;
    match machine.and_then(|machine| machine.tpu.clone()) {
        Some(topology) => figure(topology.into(), report, traffic, false).draw().finish().scene.to_svg(false),
        None => scene(report, machine, &traffic).to_svg(false),
    }
}
