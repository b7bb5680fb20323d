//! Swaps nearby devices until a layout keeps within given loads and hops.
//!
//! It looks mostly at the routes that break a limit, and now and then takes a swap for the worse. A link or route that
//! goes on breaking a limit weighs more and more, which pushes the search out of the local minimum that holds it.

use super::problem::{Place, Problem, chip};
use super::routes::{Limit, Routes};
use crate::machine::topology::Torus;

/// The mean amount by which a swap may make things worse, in the units of `routes`.
const HEAT: u64 = 4;
/// The heat rises by this over the number of devices: a small layout soon settles again, but a large one melts.
const WARMING: u64 = 256;
/// With this many route ends still at fault after an eighth of its work, a search does not get there.
const HOPELESS: usize = 1000;

pub(super) struct Annealer<'a> {
    problem: &'a Problem,
    routes: Routes<'a>,
    /// The position in each slot, if the slice has a device there.
    occupants: Vec<Option<u32>>,
    random: u64,
}

impl<'a> Annealer<'a> {
    pub(super) fn new(problem: &'a Problem, layout: &[Place], limits: &'a [[Limit; 2]], seed: u64) -> Self {
        let mut occupants = vec![None; problem.slot_count()];
        layout.iter().zip(0..).for_each(|(&place, position)| occupants[problem.slot(place)] = Some(position));
        Self { problem, routes: Routes::new(problem, layout, limits), occupants, random: seed }
    }

    /// A layout within the firm limits, if one turns up before the work runs out, and the work that was done.
    pub(super) fn run(mut self, work: u64) -> (Option<Vec<Place>>, u64) {
        while self.routes.work < work {
            let fade = self.below(32) == 0;
            let sore = self.routes.reweigh(fade);
            if sore.is_empty() {
                return (Some(self.routes.layout), self.routes.work);
            } else if sore.len() > HOPELESS && self.routes.work > work / 8 {
                break;
            }
            let heat = HEAT + WARMING * self.routes.work / work / self.routes.layout.len() as u64;
            for _ in 0..(4 * sore.len()).max(self.routes.layout.len() / 4) {
                let mut position = sore[self.below(sore.len())];
                while self.below(2) == 0 {
                    position = self.neighbour(position);
                }
                self.try_swap(position, heat);
                if self.routes.work >= work {
                    break;
                }
            }
        }
        (None, self.routes.work)
    }

    /// Trades the device at `first` for one near it, or near one of its neighbours in the mesh.
    fn try_swap(&mut self, first: u32, heat: u64) {
        let anchor = if self.below(4) == 0 { first } else { self.neighbour(first) };
        let mut chip = self.problem.torus.chip_index(chip(self.routes.layout[anchor as usize]));
        for _ in 0..1 + self.below(2) {
            let link = chip * Torus::LINKS_PER_CHIP + self.below(Torus::LINKS_PER_CHIP);
            chip = self.routes.end_of(link);
        }
        let cores = self.problem.cores as usize;
        let slot = chip * cores + self.below(cores);
        let tolerance = self.tolerance(heat);
        self.routes.work += 8;
        if let Some(second) = self.occupants[slot].filter(|&second| second != first)
            && self.routes.swap_within(first, second, tolerance)
        {
            self.occupants.swap(slot, self.problem.slot(self.routes.layout[second as usize]));
        }
    }

    fn neighbour(&mut self, position: u32) -> u32 {
        let which = self.below(2 * self.problem.shape.len());
        self.routes.neighbour(position, which)
    }

    /// Exponentially distributed, but in integers, so that all machines agree.
    fn tolerance(&mut self, heat: u64) -> i32 {
        let bits = self.next();
        ((u64::from(bits.leading_zeros()) * 16 + (bits & 15)) * heat / 16) as i32
    }

    fn below(&mut self, bound: usize) -> usize {
        (((self.next() >> 32) * bound as u64) >> 32) as usize
    }

    /// SplitMix64. It is written out because a library's sequence may change, and with it every layout.
    fn next(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
