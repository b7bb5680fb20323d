//! Searches for the order of devices in which this program's collectives take least time.
//!
//! The searches of `mesh` make a layout for a given order of the axes' weights. Each plausible order is tried, and the
//! program's own cost picks among them. Work is counted in steps, never in time, so every machine gives the same layout.

use itertools::Itertools;

use super::{Collective, Cost, Laid};
use crate::analysis::collectives::Fabric;
use crate::analysis::mesh::jax::{self, Flags};
use crate::analysis::mesh::nesting::Nesting;
use crate::analysis::mesh::plain::PlainDevices;
use crate::analysis::mesh::{MeshAxis, odometer, optimize, python, stride};
use crate::base::sort::Sorted as _;
use crate::machine::topology::TpuTopology;

/// The orders of this many of the heaviest axes are all tried.
const PERMUTED_AXES: usize = 3;
/// The steps of swapping devices: about half a second's worth.
const SWAP_EFFORT: u64 = 20_000_000;
/// A smaller gain in an estimate is no reason to leave JAX's layout.
const WORTH: f64 = 1.02;

pub(crate) struct Better {
    pub device_ids: Vec<u32>,
    pub python: String,
    pub cost: Cost,
}

/// The bytes that a device sends along each axis. A collective along several counts for each.
pub(crate) fn axis_bytes(axes: &[MeshAxis], collectives: &[Collective]) -> Vec<u64> {
    let along = |axis: &MeshAxis| {
        let own = collectives.iter().filter(|it| it.axes.as_ref().is_some_and(|names| names.contains(&axis.name)));
        own.fold(0u64, |sum, it| sum.saturating_add(it.total_bytes()))
    };
    axes.iter().map(along).collect()
}

/// The best layout found, if it beats `jax`, which is the cost of JAX's own unless JAX has none.
/// Without `is_thorough` the layouts are only constructed, which is quick.
pub(crate) fn search(
    laid: &Laid,
    plain: Option<&PlainDevices>,
    weights: &[u64],
    jax: Option<(&[u32], &Cost)>,
    is_thorough: bool,
) -> Option<Better> {
    let (axes, fabric) = (&laid.mesh.axes, laid.fabric);
    let by_weight = (0..axes.len()).rev().small_sorted_by_key(|&it| (axes[it].size == 1, u64::MAX - weights[it]));
    let by_weight = Vec::from_iter(by_weight);
    let count = axes.iter().filter(|axis| axis.size > 1).count().min(if is_thorough { PERMUTED_AXES } else { 1 });
    let orders = by_weight[..count].iter().copied().permutations(count).map(|it| [&it, &by_weight[count..]].concat());
    let orders = Vec::from_iter(orders);
    let costed = |device_ids: Vec<u32>, python| Better { cost: laid.cost(&device_ids, |_, _| {}), device_ids, python };
    let lesser = |best: Better, next: Better| if beats(&next.cost, &best.cost, fabric, 1.0) { next } else { best };
    let best = match fabric {
        Fabric::Tpu(topology) => {
            let effort = if is_thorough { optimize::EFFORT / (orders.len() as u64 + 1) } else { 0 };
            let layouts = orders.iter().flat_map(|heaviest| on_torus(laid, topology, heaviest, effort));
            let layouts = jax.map(|it| it.0.to_vec()).into_iter().chain(layouts);
            let best = layouts.map(|ids| costed(ids, String::new())).reduce(lesser)?;
            let best = if is_thorough { swapped(laid, best) } else { best };
            let devices = Vec::from_iter(best.device_ids.iter().filter_map(|&id| topology.core_for_id(id)).copied());
            Better { python: python::for_layout(topology, axes, &devices), ..best }
        }
        Fabric::Gpu(..) => {
            let nestings = orders.iter().flat_map(|heaviest| plain.map(|it| Nesting::candidates(it, axes, heaviest)));
            let ids = |nesting: &Nesting| nesting.ids().into_iter().map(|id| id as u32).collect();
            nestings.flatten().map(|it| costed(ids(&it), python::for_nesting(axes, &it))).reduce(lesser)?
        }
    };
    jax.is_none_or(|(_, jax)| beats(&best.cost, jax, fabric, WORTH)).then_some(best)
}

/// A time that is unknown could be anything, so it may never take the place of a known one.
fn beats(new: &Cost, old: &Cost, fabric: Fabric, margin: f64) -> bool {
    let network = |cost: &Cost| cost.network_bytes(fabric);
    match (new.untimed, old.untimed) {
        (0, 0) => new.seconds * margin < old.seconds,
        (more, fewer) if more > fewer => false,
        _ if network(new) != network(old) => network(new) * margin < network(old),
        _ => new.seconds * margin < old.seconds,
    }
}

/// Layouts in which the axes count for less and less in this order: ours, JAX's, and one ring through all the devices.
fn on_torus(laid: &Laid, topology: &TpuTopology, heaviest: &[usize], effort: u64) -> Vec<Vec<u32>> {
    let mut turned = Vec::from_iter(heaviest.iter().rev().map(|&axis| laid.mesh.axes[axis].clone()));
    let slices = jax::slices(&topology.devices).len() as u32;
    // A program that was compiled for several slices has their axes fixed.
    if laid.mesh.copies == 1 {
        turned = MeshAxis::across(&turned, slices);
    }
    let flags = Flags { split_physical_axes: true, ..Flags::default() };
    let theirs =
        topology.generation.and_then(|it| jax::create_hybrid_mesh(&topology.list_order(), it, &turned, flags).ok());
    let mut layouts = vec![optimize::best_layout(topology, &turned, Vec::from_iter(theirs.clone()), effort)];
    layouts.extend(theirs);
    if laid.mesh.copies == 1 {
        let ring = MeshAxis { name: String::new(), size: topology.devices.len() as u32, slices };
        layouts.push(optimize::best_layout(topology, &[ring], Vec::new(), 0));
    }
    let shape = MeshAxis::shape(&turned);
    let digit = |axis| {
        let place = heaviest.iter().rev().position(|&it| it == axis).unwrap_or(0);
        (shape[place], stride(&shape, place))
    };
    let positions = odometer(&Vec::from_iter((0..shape.len()).map(digit)));
    layouts.iter().map(|layout| positions.iter().map(|&at| layout[at].id).collect()).collect()
}

/// Trades two devices of a slice while that helps, which serves groups and pairs that follow no axis. The time is that
/// of the worst link and seldom moves, so a swap that only evens out the links is taken too.
fn swapped(laid: &Laid, mut best: Better) -> Better {
    let count = best.device_ids.len();
    let unevenness = |cost: &Cost| cost.link_bytes.iter().map(|bytes| bytes * bytes).sum::<f64>();
    let pairs = (1..count).flat_map(|apart| (apart..count).map(move |second| (second - apart, second)));
    let mut since_gain = 0;
    for (first, second) in pairs.cycle().take((SWAP_EFFORT / laid.work(count)) as usize) {
        since_gain += 1;
        if since_gain > count as u64 * count as u64 / 2 {
            break;
        } else if laid.fabric.island(best.device_ids[first]) != laid.fabric.island(best.device_ids[second]) {
            continue;
        }
        best.device_ids.swap(first, second);
        let cost = laid.cost(&best.device_ids, |_, _| {});
        let is_level = cost.untimed == best.cost.untimed && cost.seconds == best.cost.seconds;
        if beats(&cost, &best.cost, laid.fabric, 1.0) || is_level && unevenness(&cost) < unevenness(&best.cost) {
            (best.cost, since_gain) = (cost, 0);
        } else {
            best.device_ids.swap(first, second);
        }
    }
    best
}
