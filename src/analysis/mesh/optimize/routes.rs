//! The routes of a layout and what they cost, kept up to date as devices are swapped.

use super::problem::{Place, Problem, chip};
use crate::machine::topology::Torus;

/// The cost of each hop of each route. It keeps the layout compact while no limit is near.
const HOP: i32 = 6;
/// The cost of going one over a firm limit, at first, and what it gains for each round that it stays broken.
const FIRM: i32 = 16;
const GAIN: i32 = 2;
/// The cost of going one over a limit that only guides the search.
const SOFT: i32 = 3;

const LOAD: usize = 0;
const HOPS: usize = 1;

/// What a mesh axis's load, or its hops, should keep within.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub most: u32,
    pub firm: bool,
}

/// One directed link, as one mesh axis uses it.
#[derive(Clone, Copy)]
struct Link {
    /// The routes that it could still take. Negative if it is over the limit.
    spare: i32,
    weight: i32,
}

/// One position sending to the next along a mesh axis.
#[derive(Clone, Copy)]
struct Send {
    axis: u32,
    from: u32,
    to: u32,
    weight: i32,
}

pub(super) struct Routes<'a> {
    pub layout: Vec<Place>,
    /// The steps taken so far, each of roughly the same time.
    pub work: u64,
    torus: Torus,
    /// For each mesh axis, its load and its hops.
    limits: &'a [[Limit; 2]],
    /// The chip at which each link ends.
    ends: Vec<u32>,
    /// Axis by axis.
    links: Vec<Link>,
    sends: Vec<Send>,
    /// The sends that each position takes part in: out and in for each axis, unless the axis is open there.
    involved: Vec<Option<u32>>,
    /// The sends that the swap in hand changes.
    moved: Vec<u32>,
}

impl Limit {
    fn weight(self) -> i32 {
        if self.firm { FIRM } else { SOFT }
    }

    fn reweigh(self, weight: &mut i32, broken: bool, fade: bool) {
        if broken && self.firm {
            *weight += GAIN;
        } else if fade {
            *weight -= (*weight - self.weight() + 3) / 4;
        }
    }
}

impl Link {
    fn crowding(self) -> i32 {
        if self.spare < 0 { self.weight } else { 0 }
    }
}

impl<'a> Routes<'a> {
    pub(super) fn new(problem: &Problem, layout: &[Place], limits: &'a [[Limit; 2]]) -> Self {
        let torus = problem.torus;
        let (mut links, mut sends, mut involved) =
            (Vec::new(), Vec::new(), vec![None; layout.len() * 2 * limits.len()]);
        for (axis, [load, hops]) in limits.iter().enumerate() {
            problem.for_each_send(axis, |from, to| {
                involved[(from * limits.len() + axis) * 2] = Some(sends.len() as u32);
                involved[(to * limits.len() + axis) * 2 + 1] = Some(sends.len() as u32);
                sends.push(Send { axis: axis as u32, from: from as u32, to: to as u32, weight: hops.weight() });
            });
            links.resize(links.len() + torus.link_count(), Link { spare: load.most as i32, weight: load.weight() });
        }
        let ends =
            (0..torus.link_count()).map(|link| torus.chip_index(torus.end_of(torus.link_at(link))) as u32).collect();
        let work = links.len() as u64;
        let mut routes =
            Self { layout: layout.to_vec(), work, torus, limits, ends, links, sends, involved, moved: Vec::new() };
        (0..routes.sends.len() as u32).for_each(|send| _ = routes.add(send));
        routes
    }

    pub(super) fn end_of(&self, link: usize) -> usize {
        self.ends[link] as usize
    }

    /// The other end of one of a position's sends, or the position itself if it lacks that send.
    pub(super) fn neighbour(&self, position: u32, which: usize) -> u32 {
        let send =
            self.involved[position as usize * 2 * self.limits.len() + which].map(|send| self.sends[send as usize]);
        send.map_or(position, |send| send.from + send.to - position)
    }

    /// Makes the broken firm limits weigh more, lets the others `fade`, and gives the ends of the routes at fault.
    pub(super) fn reweigh(&mut self, fade: bool) -> Vec<u32> {
        let mut sore = Vec::new();
        for index in 0..self.sends.len() {
            let mut crowded = false;
            let length = self.walk(index as u32, |link| crowded |= link.spare < 0);
            let send = &mut self.sends[index];
            let [load, hops] = self.limits[send.axis as usize];
            hops.reweigh(&mut send.weight, length > hops.most, fade);
            if (crowded && load.firm) || (length > hops.most && hops.firm) {
                sore.extend([send.from, send.to]);
            }
        }
        for (links, limits) in self.links.chunks_mut(self.ends.len()).zip(self.limits) {
            links.iter_mut().for_each(|link| limits[LOAD].reweigh(&mut link.weight, link.spare < 0, fade));
        }
        self.work += self.links.len() as u64 / 3;
        sore
    }

    /// Swaps two positions' devices, unless that would raise the cost by more than `allowance`.
    pub(super) fn swap_within(&mut self, first: u32, second: u32, allowance: i32) -> bool {
        let mut moved = std::mem::take(&mut self.moved);
        let per_position = 2 * self.limits.len();
        let sends_of =
            |position: u32| self.involved[position as usize * per_position..][..per_position].iter().flatten();
        let spares_first =
            |send: &&u32| self.sends[**send as usize].from != first && self.sends[**send as usize].to != first;
        moved.clear();
        moved.extend(sends_of(first));
        moved.extend(sends_of(second).filter(spares_first));
        let swapped = self.reroute(first as usize, second as usize, &moved, allowance);
        self.moved = moved;
        swapped
    }

    fn reroute(&mut self, first: usize, second: usize, moved: &[u32], mut allowance: i32) -> bool {
        let mut relief = 0;
        for &send in moved {
            let length = self.walk(send, |link| relief += link.crowding());
            allowance += self.length_cost(send, length);
        }
        self.layout.swap(first, second);
        for &send in moved {
            let (from, to) = self.chips(send);
            allowance -= self.length_cost(send, self.torus.distance(from, to));
        }
        self.layout.swap(first, second);
        self.work += moved.len() as u64;
        // Most swaps fail on length alone, before any link has been touched.
        if allowance + relief < 0 {
            return false;
        }
        moved.iter().for_each(|&send| allowance += self.remove(send));
        self.layout.swap(first, second);
        let mut added = 0;
        while added < moved.len() && allowance >= 0 {
            allowance -= self.add(moved[added]);
            added += 1;
        }
        if allowance < 0 {
            moved[..added].iter().for_each(|&send| _ = self.remove(send));
            self.layout.swap(first, second);
            moved.iter().for_each(|&send| _ = self.add(send));
        }
        allowance >= 0
    }

    fn length_cost(&self, send: u32, length: u32) -> i32 {
        let Send { axis, weight, .. } = self.sends[send as usize];
        HOP * length as i32 + weight * length.saturating_sub(self.limits[axis as usize][HOPS].most) as i32
    }

    /// Puts a route on its links, and gives the cost of crowding them.
    fn add(&mut self, send: u32) -> i32 {
        let mut cost = 0;
        self.walk(send, |link| {
            link.spare -= 1;
            cost += link.crowding();
        });
        cost
    }

    fn remove(&mut self, send: u32) -> i32 {
        let mut relief = 0;
        self.walk(send, |link| {
            relief += link.crowding();
            link.spare += 1;
        });
        relief
    }

    fn chips(&self, send: u32) -> ([u32; 3], [u32; 3]) {
        let Send { from, to, .. } = self.sends[send as usize];
        (chip(self.layout[from as usize]), chip(self.layout[to as usize]))
    }

    /// [`Torus::walk`] over tables, since nearly all the time goes here. Gives the route's length.
    fn walk(&mut self, send: u32, mut visit: impl FnMut(&mut Link)) -> u32 {
        let (from, to) = self.chips(send);
        let links = &mut self.links[self.sends[send as usize].axis as usize * self.ends.len()..];
        let (mut at, mut length) = (self.torus.chip_index(from), 0);
        for along in 0..3 {
            let (hops, forward) = self.torus.leg(along, from[along], to[along]);
            for _ in 0..hops {
                let link = at * Torus::LINKS_PER_CHIP + along * 2 + usize::from(forward);
                visit(&mut links[link]);
                at = self.ends[link] as usize;
            }
            length += hops;
        }
        self.work += u64::from(length) / 2 + 2;
        length
    }
}
