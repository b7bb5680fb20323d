//! What the search is asked, and how its answers are judged.

use crate::analysis::collectives::LinkCounter;
use crate::analysis::mesh::grid::for_each_send;
use crate::machine::topology::Torus;

/// x, y, z and core.
pub(super) type Place = [u32; 4];

/// A mesh to lay on one slice.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub torus: Torus,
    pub cores: u32,
    /// Without the axes of size 1.
    pub shape: Vec<u32>,
    /// Whether each axis goes on in another slice, so that its last device does not send back to its first.
    pub open: Vec<bool>,
}

/// The load of each axis from the last to the first, then the hops likewise. Lower, in that order, is better.
pub(super) type Score = Vec<u32>;

impl Problem {
    pub(super) fn sizes(&self) -> Place {
        let [x, y, z] = self.torus.bounds;
        [x, y, z, self.cores]
    }

    pub(super) fn for_each_send(&self, axis: usize, mut send: impl FnMut(usize, usize)) {
        for_each_send(&self.shape, axis, |from, to| {
            if to > from || !self.open[axis] {
                send(from, to);
            }
        });
    }

    pub(super) fn score(&self, layout: &[Place]) -> Score {
        let (mut loads, mut hops) = (Vec::new(), Vec::new());
        for axis in (0..self.shape.len()).rev() {
            let (mut links, mut longest) = (LinkCounter::new(self.torus, 1), 0);
            self.for_each_send(axis, |from, to| {
                longest = longest.max(links.send(0, chip(layout[from]), chip(layout[to])))
            });
            loads.push(links.into_loads().into_iter().max().unwrap_or(0));
            hops.push(longest);
        }
        [loads, hops].concat()
    }

    /// A score that no layout can beat. One hop always changes the parity of x + y + z, so an odd ring needs a longer.
    pub(super) fn floor(&self) -> Score {
        let axes = (0..self.shape.len()).rev();
        let on_chip = axes.clone().find(|&axis| self.cores.is_multiple_of(self.shape[axis]));
        let load = |axis| u32::from(on_chip != Some(axis));
        let is_odd = |axis: usize| self.cores == 1 && self.shape[axis] % 2 == 1 && !self.open[axis];
        axes.clone().map(load).chain(axes.map(|axis| load(axis) + u32::from(is_odd(axis)))).collect()
    }

    /// A dense number for a place.
    pub(super) fn slot(&self, place: Place) -> usize {
        self.torus.chip_index(chip(place)) * self.cores as usize + place[3] as usize
    }

    pub(super) fn slot_count(&self) -> usize {
        self.torus.chip_count() * self.cores as usize
    }
}

pub(super) fn chip([x, y, z, _]: Place) -> [u32; 3] {
    [x, y, z]
}
