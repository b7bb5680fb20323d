//! Searches for the layout with the lowest link loads, from the last mesh axis to the first, and then the fewest hops.
//!
//! `construct` finds the best product of rings, folds, tiles and helixes. `repair` then swaps devices to lower the
//! counts further. Work is counted in steps, never in time, so every machine gives the same layout.

mod anneal;
mod construct;
mod path;
mod problem;
mod repair;
mod routes;
#[cfg(test)]
mod tests;

use self::problem::{Place, Problem};
use super::MeshAxis;
use super::grid::{block_order, groups};
use super::jax::{bounding_box, pick, place, slices};
use crate::analysis::collectives::Traffic;
use crate::machine::topology::{Torus, TpuDevice, TpuTopology};

/// The steps that the search may take in all: about half a second's worth.
pub(crate) const EFFORT: u64 = 50_000_000;

/// The best layout found, or the first of `rivals` that is no worse.
pub(crate) fn best_layout(
    topology: &TpuTopology,
    axes: &[MeshAxis],
    rivals: Vec<Vec<TpuDevice>>,
    effort: u64,
) -> Vec<TpuDevice> {
    let slices = slices(&topology.devices);
    let searched = if slices.iter().all(|slice| slice.len() == slices[0].len()) {
        let alike = |a: &Vec<TpuDevice>, b: &Vec<TpuDevice>| a.iter().map(place).eq(b.iter().map(place));
        let effort = effort / slices.chunk_by(alike).count() as u64;
        let mut meshes = Vec::new();
        for run in slices.chunk_by(alike) {
            let order = search_slice(topology, &run[0], axes, effort);
            run.iter().for_each(|slice| meshes.extend(pick(slice, &order)));
        }
        pick(&meshes, &block_order(axes))
    } else {
        topology.list_order()
    };
    let shape = MeshAxis::shape(axes);
    rivals.into_iter().chain([searched]).min_by_key(|layout| rank(topology, &shape, layout)).unwrap_or_default()
}

/// The network between slices is slower than any link, so keeping the later axes off it comes before the counts.
fn rank(topology: &TpuTopology, shape: &[u32], layout: &[TpuDevice]) -> Vec<u32> {
    let mut keys = vec![Vec::new(); 3];
    for axis in (0..shape.len()).rev() {
        let traffic = Traffic::of(topology, groups(shape, layout, axis));
        let counts = [u32::from(traffic.slices > 1), traffic.max_link_load, traffic.max_hops];
        keys.iter_mut().zip(counts).for_each(|(key, count)| key.push(count));
    }
    keys.concat()
}

/// The order of one slice's devices in its part of the mesh.
fn search_slice(topology: &TpuTopology, devices: &[TpuDevice], axes: &[MeshAxis], effort: u64) -> Vec<usize> {
    let (lowest, [x, y, z, cores]) = bounding_box(devices);
    let wrap = [0, 1, 2].map(|axis| topology.torus().wrap[axis] && [x, y, z][axis] == topology.bounds[axis]);
    let (shape, open) = axes
        .iter()
        .filter(|axis| axis.size > axis.slices)
        .map(|axis| (axis.size / axis.slices, axis.slices > 1))
        .unzip();
    let problem = Problem { torus: Torus { bounds: [x, y, z], wrap }, cores, shape, open };
    let places: Vec<Place> =
        devices.iter().map(|device| [0, 1, 2, 3].map(|axis| place(device)[axis] - lowest[axis])).collect();
    let mut device_in = vec![0; problem.slot_count()];
    places.iter().enumerate().for_each(|(device, &place)| device_in[problem.slot(place)] = device);
    let start = if places.len() == problem.slot_count() { construct::best(&problem) } else { places };
    repair::improve(&problem, start, effort).into_iter().map(|place| device_in[problem.slot(place)]).collect()
}
