//! A program on a machine: the time of each collective, and the bytes on each link.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Collective, ProgramMesh, Scope};
use crate::analysis::collectives::{Exchange, Fabric, Operation, Time};

/// The collectives that use the same links in the same way, and so are routed once.
struct Pattern<'a> {
    example: &'a Collective,
    exchange: Exchange,
    /// For each size, the indices of the collectives that have it, and their executions together.
    sizes: IndexMap<u64, (Vec<usize>, f64), FxBuildHasher>,
}

/// Some collectives, ready to be costed on any order of a machine's devices.
pub(crate) struct Laid<'a> {
    pub fabric: Fabric<'a>,
    pub mesh: &'a ProgramMesh,
    patterns: Vec<Pattern<'a>>,
}

/// Of one run. A loop without a count is taken to run once.
#[derive(Default)]
pub(crate) struct Cost {
    /// Of the collectives that have a time, one after another.
    pub seconds: f64,
    /// How many have none.
    pub untimed: usize,
    /// By the index of a link in the fabric.
    pub link_bytes: Vec<f64>,
    /// How many are left out of those.
    pub unrouted: usize,
}

impl Cost {
    /// Of all devices together.
    pub(crate) fn network_bytes(&self, fabric: Fabric) -> f64 {
        self.link_bytes[fabric.first_network()..].iter().sum()
    }
}

impl<'a> Laid<'a> {
    pub(crate) fn new(
        fabric: Fabric<'a>,
        mesh: &'a ProgramMesh,
        collectives: impl IntoIterator<Item = &'a Collective>,
    ) -> Self {
        let mut patterns = IndexMap::<_, _, FxBuildHasher>::default();
        for (index, example) in collectives.into_iter().enumerate() {
            let Some((exchange, size)) = example.exchange(mesh.copies) else { continue };
            let new = || Pattern { example, exchange, sizes: IndexMap::default() };
            let pattern = patterns.entry((example.members().map(Rc::as_ptr), exchange)).or_insert_with(new);
            let (indices, executions) = pattern.sizes.entry(size).or_default();
            indices.push(index);
            *executions += example.executions.unwrap_or(1) as f64;
        }
        Self { fabric, mesh, patterns: patterns.into_values().collect() }
    }

    /// `timed` is told the time of one execution of each collective that sends anything.
    pub(crate) fn cost(&self, device_ids: &[u32], mut timed: impl FnMut(usize, &Time)) -> Cost {
        let ids = self.mesh.by_copy(device_ids);
        let mut cost = Cost { link_bytes: vec![0.0; self.fabric.link_count()], ..Cost::default() };
        for pattern in &self.patterns {
            let routed = self.fabric.route(&pattern.example.devices(&ids, self.mesh.copies), pattern.exchange);
            let (mut volume, mut count) = (0.0, 0);
            for (&size, (indices, executions)) in &pattern.sizes {
                let time = routed.time(size.max(1));
                indices.iter().for_each(|&index| timed(index, &time));
                cost.seconds += time.seconds.unwrap_or(0.0) * executions;
                cost.untimed += if time.seconds.is_none() { indices.len() } else { 0 };
                (volume, count) = (volume + size as f64 * executions, count + indices.len());
            }
            match &routed.shares {
                Some(shares) => cost.link_bytes.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share * volume),
                None => cost.unrouted += count,
            }
        }
        cost
    }

    /// About how many routes and estimates one call of [`Self::cost`] makes.
    pub(super) fn work(&self, devices: usize) -> u64 {
        let of = |pattern: &Pattern| {
            let is_all_pairs = pattern.exchange == Exchange::Among(Operation::AllToAll);
            let peers = pattern.example.groups.iter().filter(|_| is_all_pairs).find_map(|groups| groups.first());
            devices as u64 * (8 + peers.map_or(0, Vec::len) as u64) + 64 * pattern.sizes.len() as u64
        };
        self.patterns.iter().map(of).sum::<u64>().max(1)
    }
}

impl Collective {
    /// Its groups or pairs as the ids of devices, given those of [`ProgramMesh::by_copy`].
    pub(crate) fn devices(&self, ids: &[u32], copies: u32) -> Vec<Vec<u32>> {
        let each = ids.len() / copies as usize;
        if self.scope == Scope::Slices {
            return (0..each).map(|position| ids[position..].iter().step_by(each).copied().collect()).collect();
        }
        let lists = self.members().map_or(&[][..], |members| members);
        let of_copy =
            |ids: &[u32]| Vec::from_iter(lists.iter().map(|it| it.iter().map(|&at| ids[at as usize]).collect()));
        ids.chunks(each).flat_map(of_copy).collect()
    }
}
