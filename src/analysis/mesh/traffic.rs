//! Counts the routes on each link when every device sends to the next along a mesh axis.

use super::grid::for_each_send;
use crate::machine::topology::{Hop, Torus, TpuDevice, TpuTopology};

/// Routes being added up. A route takes the same time to add however long it is.
pub(super) struct Traffic {
    torus: Torus,
    /// For each link of each slice, its load less that of the link before it along the same line.
    steps: Vec<i32>,
}

/// The routes on one directed link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkLoad {
    pub slice_index: u32,
    pub hop: Hop,
    pub load: u32,
}

impl Traffic {
    pub(super) fn new(torus: Torus, slices: u32) -> Self {
        Self { torus, steps: vec![0; torus.link_count() * slices as usize] }
    }

    /// Adds the route along x, then y, then z, and gives its length.
    pub(super) fn send(&mut self, slice_index: u32, mut from: [u32; 3], to: [u32; 3]) -> u32 {
        let steps = &mut self.steps[self.torus.link_count() * slice_index as usize..];
        let mut length = 0;
        for axis in 0..3 {
            if from[axis] == to[axis] {
                continue;
            }
            let (hops, forward) = self.torus.leg(axis, from[axis], to[axis]);
            let size = self.torus.bounds[axis];
            let first = if forward { from[axis] } else { (to[axis] + 1) % size };
            let mut add = |at: u32, change: i32| {
                from[axis] = at;
                steps[self.torus.link_index(Hop { from, axis, forward })] += change;
            };
            add(first, 1);
            if first + hops > size {
                add(0, 1);
            }
            if first + hops != size {
                add((first + hops) % size, -1);
            }
            from[axis] = to[axis];
            length += hops;
        }
        length
    }

    /// The load of every link, slice by slice, in the order of [`Torus::link_index`].
    pub(super) fn into_loads(mut self) -> Vec<u32> {
        let mut apart = Torus::LINKS_PER_CHIP;
        for axis in 0..3 {
            let span = apart * self.torus.bounds[axis] as usize;
            for block in self.steps.chunks_mut(span) {
                for link in (apart + 2 * axis..span).step_by(Torus::LINKS_PER_CHIP) {
                    block[link] += block[link - apart];
                    block[link + 1] += block[link + 1 - apart];
                }
            }
            apart = span;
        }
        self.steps.into_iter().map(i32::unsigned_abs).collect()
    }
}

/// What the sends along one axis of a layout add up to. A send between slices uses no link of either.
#[derive(Clone, Debug, Default)]
pub(super) struct AxisTraffic {
    pub loads: Vec<u32>,
    pub max_link_load: u32,
    pub max_hops: u32,
    /// The longest route other than one from the last device back to the first.
    pub max_step_hops: u32,
    pub sends_between_slices: usize,
    /// Whether any send changes x, y, z or core.
    pub moves: [bool; 4],
}

impl AxisTraffic {
    pub(super) fn of(topology: &TpuTopology, shape: &[u32], layout: &[TpuDevice], axis: usize) -> Self {
        let mut counts = Self::default();
        if shape[axis] == 1 {
            return counts;
        }
        let mut traffic = Traffic::new(topology.torus(), topology.slices);
        for_each_send(shape, axis, |sender, receiver| {
            let (from, to) = (&layout[sender], &layout[receiver]);
            if from.slice_index != to.slice_index {
                counts.sends_between_slices += 1;
                return;
            }
            let hops = traffic.send(from.slice_index, from.coords, to.coords);
            counts.max_hops = counts.max_hops.max(hops);
            counts.max_step_hops = counts.max_step_hops.max(if receiver > sender { hops } else { 0 });
            (0..3).for_each(|along| counts.moves[along] |= from.coords[along] != to.coords[along]);
            counts.moves[3] |= from.core_on_chip != to.core_on_chip;
        });
        let loads = traffic.into_loads();
        Self { max_link_load: loads.iter().copied().max().unwrap_or(0), loads, ..counts }
    }

    pub(super) fn used_links(&self, torus: Torus) -> impl Iterator<Item = LinkLoad> {
        self.loads.iter().enumerate().filter(|&(_, &load)| load > 0).map(move |(link, &load)| LinkLoad {
            slice_index: (link / torus.link_count()) as u32,
            hop: torus.link_at(link % torus.link_count()),
            load,
        })
    }

    /// Whether the rings can also run backwards, at the same time, without raising the load.
    pub(super) fn runs_both_ways(&self, torus: Torus) -> bool {
        self.used_links(torus).all(|LinkLoad { slice_index, hop, load }| {
            let back = torus.link_index(Hop { from: torus.end_of(hop), forward: !hop.forward, ..hop });
            load + self.loads[slice_index as usize * torus.link_count() + back] <= self.max_link_load
        })
    }
}

/// The links that carry any of one axis's sends. Empty if the ids are not a layout of this shape on this topology.
pub(crate) fn link_loads(topology: &TpuTopology, shape: &[u32], device_ids: &[u32], axis: usize) -> Vec<LinkLoad> {
    let layout: Vec<TpuDevice> = device_ids.iter().filter_map(|&id| topology.core_for_id(id)).copied().collect();
    if axis >= shape.len() || layout.len() != shape.iter().product::<u32>() as usize {
        return Vec::new();
    }
    AxisTraffic::of(topology, shape, &layout, axis).used_links(topology.torus()).collect()
}
