//! One exchange among devices, given by their ids, on a torus or on GPUs: its time, and its bytes on each link.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gpu::GpuTraffic;
use super::operation::{Operation, Time};
use super::torus::{LinkCounter, Traffic, sends_time};
use crate::machine::cluster::{GpuCluster, Seat};
use crate::machine::topology::{Hop, TpuDevice, TpuTopology};

/// An all-to-all among 4,096 chips has this many routes. More would take seconds to count.
const MAX_ROUTES: u64 = 1 << 24;

#[derive(Clone, Copy)]
pub(crate) enum Fabric<'a> {
    Tpu(&'a TpuTopology),
    /// A GPU's id is its index among the seats.
    Gpu(&'a GpuCluster<'a>, &'a [Seat]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Exchange {
    /// Its size is that of one group's array, gathered or before it is reduced.
    Among(Operation),
    /// Each member sends the size to the next one, and the last to nobody.
    Chain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LinkKind {
    /// From one chip of a slice to its neighbour.
    TpuLink,
    /// All of a GPU's links to the others of its host or NVLink domain.
    GpuLink,
    /// A device's way to other hosts or slices.
    Network,
}

/// What one link carries in one direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "LinkTraffic")]
pub(crate) struct Link {
    pub kind: LinkKind,
    /// A device's id. A chip goes by its first device.
    pub from: u32,
    /// Only a TPU's link has one end.
    pub to: Option<u32>,
    pub bytes: u64,
}

pub(crate) struct Routed<'a> {
    time: Box<dyn Fn(u64) -> Time + 'a>,
    /// The share of the size that each link carries, by its index in the fabric. `None` past [`MAX_ROUTES`].
    pub shares: Option<Vec<f64>>,
}

impl Link {
    #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "the page's build checks it"))]
    pub(crate) fn hop(&self, topology: &TpuTopology) -> Option<(u32, Hop)> {
        let (from, to) = (topology.core_for_id(self.from)?, topology.core_for_id(self.to?)?);
        let axis = (0..3).find(|&axis| from.coords[axis] != to.coords[axis])?;
        let forward = topology.torus().leg(axis, from.coords[axis], to.coords[axis]).1;
        Some((from.slice_index, Hop { from: from.coords, axis, forward }))
    }
}

impl<'a> Fabric<'a> {
    /// The links within slices or domains come first, and then each device's network.
    pub(crate) fn link_count(self) -> usize {
        self.first_network() + self.device_count()
    }

    pub(crate) fn first_network(self) -> usize {
        match self {
            Self::Tpu(topology) => topology.torus().link_count() * topology.slices as usize,
            Self::Gpu(_, seats) => seats.len(),
        }
    }

    fn device_count(self) -> usize {
        match self {
            Self::Tpu(topology) => topology.devices.len(),
            Self::Gpu(_, seats) => seats.len(),
        }
    }

    fn index_of(self, id: u32) -> usize {
        match self {
            Self::Tpu(topology) => topology.devices.partition_point(|device| device.id < id),
            Self::Gpu(..) => id as usize,
        }
    }

    pub(crate) fn has(self, id: u32) -> bool {
        match self {
            Self::Tpu(topology) => topology.core_for_id(id).is_some(),
            Self::Gpu(_, seats) => (id as usize) < seats.len(),
        }
    }

    /// A device's slice, or its NVLink domain.
    pub(crate) fn island(self, id: u32) -> u32 {
        match self {
            Self::Tpu(topology) => topology.devices[self.index_of(id)].slice_index,
            Self::Gpu(cluster, seats) => cluster.domain(seats[id as usize]),
        }
    }

    /// Those that carry anything, given the bytes of each by its index.
    pub(crate) fn links(self, bytes: &[f64]) -> Vec<Link> {
        let mut chips = FxHashMap::default();
        if let Self::Tpu(topology) = self {
            chips.extend(topology.devices.iter().rev().map(|it| ((it.slice_index, it.coords), it.id)));
        }
        let link = |(index, &bytes): (usize, &f64)| {
            let (kind, from, to) = match (self, index.checked_sub(self.first_network())) {
                (Self::Gpu(..), None) => (LinkKind::GpuLink, index as u32, None),
                (Self::Gpu(..), Some(gpu)) => (LinkKind::Network, gpu as u32, None),
                (Self::Tpu(topology), Some(device)) => (LinkKind::Network, topology.devices[device].id, None),
                (Self::Tpu(topology), None) => {
                    let torus = topology.torus();
                    let (slice, hop) = ((index / torus.link_count()) as u32, torus.link_at(index % torus.link_count()));
                    let chip = |coords| chips.get(&(slice, coords)).copied();
                    (LinkKind::TpuLink, chip(hop.from)?, Some(chip(torus.end_of(hop))?))
                }
            };
            Some(Link { kind, from, to, bytes: bytes.round() as u64 })
        };
        bytes.iter().enumerate().filter(|link| *link.1 > 0.0).filter_map(link).collect()
    }

    /// All `groups` run at once. They hold ids of this fabric's devices.
    pub(crate) fn route(self, groups: &[Vec<u32>], exchange: Exchange) -> Routed<'a> {
        let mut shares = vec![0.0; self.link_count()];
        let (within, network) = shares.split_at_mut(self.first_network());
        for (id, [inside, outside]) in groups.iter().flat_map(|group| self.sent_by_each(group, exchange)) {
            network[self.index_of(id)] += outside;
            if let Self::Gpu(..) = self {
                within[id as usize] += inside;
            }
        }
        match self {
            Self::Tpu(topology) => on_torus(topology, groups, exchange, shares),
            Self::Gpu(cluster, seats) => {
                let seat = |&id: &u32| seats[id as usize];
                let time: Box<dyn Fn(u64) -> Time> = match exchange {
                    Exchange::Among(operation) => {
                        let traffic = GpuTraffic::of(cluster, groups.iter().map(|group| group.iter().map(seat)));
                        Box::new(move |size| traffic.time(operation, size))
                    }
                    Exchange::Chain => {
                        let traffic = GpuTraffic::of_sends(cluster, sends(groups).flatten().map(seat).collect());
                        // In an all-to-all of two, each sends a quarter of the array.
                        Box::new(move |size| traffic.time(Operation::AllToAll, size.saturating_mul(4)))
                    }
                };
                Routed { time, shares: Some(shares) }
            }
        }
    }

    /// The share of the size that each member sends within its island, and out of it. The members of a ring that share
    /// an island take equal parts of what leaves it, as NCCL's channels do.
    fn sent_by_each(self, group: &[u32], exchange: Exchange) -> Vec<(u32, [f64; 2])> {
        let Exchange::Among(operation) = exchange else {
            let stays = |pair: &[u32]| self.island(pair[0]) == self.island(pair[1]);
            let share = |pair: &[u32]| (pair[0], if stays(pair) { [1.0, 0.0] } else { [0.0, 1.0] });
            return group.windows(2).filter(|pair| pair[0] != pair[1]).map(share).collect();
        };
        let (mut together, all) = (FxHashMap::<u32, f64>::default(), group.len() as f64);
        group.iter().for_each(|&id| *together.entry(self.island(id)).or_default() += 1.0);
        let share = |&id: &u32| {
            let (near, sent) = (together[&self.island(id)], operation.bus_factor(group.len() as u32));
            match operation {
                Operation::AllToAll => (id, [near - 1.0, all - near].map(|peers| peers / (all * all))),
                _ if near == all => (id, [sent, 0.0]),
                _ => (id, [sent - sent / near, sent / near]),
            }
        };
        group.iter().map(share).collect()
    }
}

impl Routed<'_> {
    pub(crate) fn time(&self, size: u64) -> Time {
        (self.time)(size)
    }
}

fn sends(groups: &[Vec<u32>]) -> impl Iterator<Item = &[u32]> {
    groups.iter().flat_map(|group| group.windows(2)).filter(|pair| pair[0] != pair[1])
}

/// `shares` has those of the network already.
fn on_torus<'a>(
    topology: &'a TpuTopology,
    groups: &[Vec<u32>],
    exchange: Exchange,
    mut shares: Vec<f64>,
) -> Routed<'a> {
    let fabric = Fabric::Tpu(topology);
    let device = |&id: &u32| &topology.devices[fabric.index_of(id)];
    let largest = groups.iter().map(Vec::len).max().unwrap_or(1) as u64;
    let (mut counter, mut hops) = (LinkCounter::new(topology.torus(), topology.slices), 0);
    let mut send = |from: &TpuDevice, to: &TpuDevice| {
        if from.slice_index == to.slice_index {
            hops = counter.send(from.slice_index, from.coords, to.coords).max(hops);
        }
    };
    let is_counted =
        exchange != Exchange::Among(Operation::AllToAll) || groups.len() as u64 * largest * largest <= MAX_ROUTES;
    let each = match exchange {
        Exchange::Chain => {
            sends(groups).for_each(|pair| send(device(&pair[0]), device(&pair[1])));
            1.0
        }
        Exchange::Among(Operation::AllToAll) => {
            for group in groups.iter().filter(|_| is_counted).map(|group| group.iter().map(device).collect_vec()) {
                group.iter().for_each(|from| group.iter().for_each(|to| send(from, to)));
            }
            1.0 / (largest * largest) as f64
        }
        Exchange::Among(operation) => {
            for group in groups {
                let next = group.iter().cycle().skip(1);
                group.iter().zip(next).for_each(|(from, to)| send(device(from), device(to)));
            }
            operation.bus_factor(largest as u32)
        }
    };
    shares.iter_mut().zip(counter.into_loads()).for_each(|(share, load)| *share = each * f64::from(load));
    let (within, network) = shares.split_at(fabric.first_network());
    let [link, network] = [within, network].map(|shares| shares.iter().copied().fold(0.0, f64::max));
    let by_routes = move |size: u64| sends_time(topology, hops, link * size as f64, network * size as f64);
    let time: Box<dyn Fn(u64) -> Time> = match exchange {
        Exchange::Chain => Box::new(by_routes),
        Exchange::Among(operation) => {
            let traffic = Traffic::of(topology, groups.iter().map(|group| group.iter().map(device)));
            Box::new(move |size| match traffic.time_for_each_group(operation, size) {
                // There is no formula for a line, but the routes have been counted.
                Time { seconds: None, .. } if operation == Operation::AllToAll && is_counted => by_routes(size),
                time => time,
            })
        }
    };
    Routed { time, shares: is_counted.then_some(shares) }
}
