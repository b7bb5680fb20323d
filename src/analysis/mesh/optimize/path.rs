//! The ways in which one mesh axis can run through its share of the slice.
//!
//! A physical axis is read as a number with mixed-radix digits, and each digit belongs to one mesh axis. A mesh axis
//! then owns a small box, with one side for each of its digits, and needs a short closed path through that box.

use super::problem::{Place, chip};
use crate::analysis::collectives::LinkCounter;
use crate::machine::topology::Torus;

const CORE: usize = 3;

/// A mesh axis's factor of one physical axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Digit {
    pub size: u32,
    /// The chips between its neighbouring values, which is also how many rings share each link.
    pub stride: u32,
    /// Whether it goes all the way round a wrapped axis, so that its last value is next to its first.
    pub cyclic: bool,
}

/// One digit, perhaps of size 1, for each of x, y, z and core.
pub(super) type Share = [Digit; 4];

/// What one index along a mesh axis adds to a device's place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stop {
    offset: Place,
    /// The physical axes that are counted from their far end.
    mirrored: [bool; 4],
}

/// A closed path through a share: a ring through most digits, wound as a helix through the others.
///
/// A helix makes the long step of a widely spaced digit one chip at a time, in different columns, while it goes round
/// the ring. That costs a hop, and divides the digit's load by the ring's length.
#[derive(Clone, Debug)]
pub(super) struct Path {
    pub share: Share,
    /// The physical axes of the helix, innermost first.
    wound: Vec<usize>,
    open: bool,
}

impl Digit {
    pub(super) const NONE: Self = Self { size: 1, stride: 1, cyclic: false };

    /// The two halves of a wrapped axis face each other at both ends, which halves the load between them.
    fn mirrors(self) -> bool {
        self.cyclic && self.size == 2
    }

    fn values(self, axis: usize) -> Vec<Stop> {
        let stop = |value: u32| {
            let mut stop = Stop::default();
            stop.mirrored[axis] = self.mirrors() && value == 1;
            stop.offset[axis] = if self.mirrors() { 0 } else { value * self.stride };
            stop
        };
        (0..self.size).map(stop).collect()
    }
}

impl Stop {
    pub(super) fn plus(self, other: Self) -> Self {
        let offset = [0, 1, 2, 3].map(|axis| self.offset[axis] + other.offset[axis]);
        Self { offset, mirrored: [0, 1, 2, 3].map(|axis| self.mirrored[axis] | other.mirrored[axis]) }
    }

    pub(super) fn place(self, sizes: Place) -> Place {
        [0, 1, 2, 3].map(|axis| match self.offset[axis] {
            offset if self.mirrored[axis] => sizes[axis] - 1 - offset,
            offset if offset < sizes[axis] => offset,
            offset => offset - sizes[axis],
        })
    }
}

impl Path {
    pub(super) fn all(share: Share, open: bool, helixes: bool) -> Vec<Self> {
        let digits = share.iter().filter(|digit| digit.size > 1).count();
        let mut paths = vec![Self { share, wound: Vec::new(), open }];
        let mut next = 0;
        while let Some(path) = paths.get(next).filter(|_| helixes).cloned() {
            let windable =
                |axis: &usize| share[*axis].cyclic && !path.wound.contains(axis) && path.wound.len() + 1 < digits;
            paths.extend(
                (0..CORE)
                    .filter(windable)
                    .map(|axis| Self { wound: [&path.wound[..], &[axis]].concat(), ..path.clone() }),
            );
            next += 1;
        }
        paths
    }

    /// The physical axes of the ring, without the core.
    fn ring_axes(&self) -> impl Iterator<Item = usize> {
        (0..CORE).filter(|axis| self.share[*axis].size > 1 && !self.wound.contains(axis))
    }

    /// A load that [`Self::count`] cannot get below, and is much quicker to find.
    pub(super) fn least_load(&self) -> u32 {
        let (mut columns, mut load) = (self.share[CORE].size, 0);
        for digit in self.ring_axes().map(|axis| self.share[axis]) {
            load = load.max(if digit.mirrors() { digit.stride.div_ceil(2) } else { digit.stride });
            columns *= digit.size;
        }
        for digit in self.wound.iter().map(|&axis| self.share[axis]) {
            load = load.max(digit.stride.div_ceil(columns));
            columns *= digit.size;
        }
        load
    }

    /// Bit `3 * a + b` is set if the helix shifts physical axis `a` by an amount that depends on `b`.
    pub(super) fn shears(&self) -> u32 {
        let mut inner: u32 = self.ring_axes().map(|axis| 1 << axis).sum();
        self.wound.iter().fold(0, |shears, axis| {
            let depends_on = inner;
            inner |= 1 << axis;
            shears | depends_on << (3 * axis)
        })
    }

    /// The load and the hops of all the copies of this path that lie between its stops.
    pub(super) fn count(&self) -> (u32, u32) {
        let (torus, stops) = (self.torus(), self.stops());
        let (mut links, mut hops) = (LinkCounter::new(torus, 1), 0);
        for copy in self.copies(CORE) {
            let mut from = self.chip(stops[if self.open { 0 } else { stops.len() - 1 }], copy);
            for to in stops.iter().map(|&stop| self.chip(stop, copy)) {
                hops = hops.max(links.send(0, from, to));
                from = to;
            }
        }
        (links.into_loads().into_iter().max().unwrap_or(0), hops)
    }

    pub(super) fn stops(&self) -> Vec<Stop> {
        self.wound.iter().fold(self.ring(), |ring, &axis| self.helix(&ring, axis))
    }

    /// The same chips, but all of them on one core before it comes back on the next.
    pub(super) fn stops_core_by_core(&self) -> Vec<Stop> {
        let mut chips = self.clone();
        chips.share[CORE] = Digit::NONE;
        snake([chips.stops(), self.share[CORE].values(CORE)].into_iter())
    }

    /// The smallest part of the slice that holds the share.
    fn torus(&self) -> Torus {
        let digits = [0, 1, 2].map(|axis| self.share[axis]);
        Torus { bounds: digits.map(|digit| digit.size * digit.stride), wrap: digits.map(|digit| digit.cyclic) }
    }

    fn chip(&self, stop: Stop, copy: Stop) -> [u32; 3] {
        chip(stop.plus(copy).place(self.share.map(|digit| digit.size * digit.stride)))
    }

    /// The offsets of the copies, along every physical axis but one.
    fn copies(&self, except: usize) -> Vec<Stop> {
        let between = |axis: usize| Digit { size: self.share[axis].stride, ..Digit::NONE }.values(axis);
        snake((0..CORE).filter(|&axis| axis != except).map(between))
    }

    /// A closed path through the box that changes one digit by one at each step, wherever the box has such a path.
    fn ring(&self) -> Vec<Stop> {
        let mut axes: Vec<usize> = self.ring_axes().collect();
        if axes.last().is_some_and(|&last| self.share[last].stride < self.share[axes[0]].stride) {
            axes.reverse();
        }
        let values = |axis: usize| self.share[axis].values(axis);
        let others = |axis: usize| snake(axes.iter().filter(|&&other| other != axis).map(|&other| values(other)));
        let with = |test: fn(Digit) -> bool| axes.iter().copied().find(|&axis| test(self.share[axis]));
        let cores = values(CORE);
        let chips = match (axes.as_slice(), with(|digit| digit.size % 2 == 0), with(|digit| digit.cyclic)) {
            _ if axes.is_empty() || (self.open && self.wound.is_empty()) => others(CORE),
            ([_], _, Some(cyclic)) => values(cyclic),
            ([_, _, ..], Some(even), _) => comb(&others(even), &values(even), false),
            (_, _, Some(cyclic)) => comb(&values(cyclic), &others(cyclic), false),
            // Out on one core of each chip, and back on the other.
            _ if cores.len() == 2 => return snake([others(CORE), cores].into_iter()),
            (&[line], ..) => fold(&values(line)),
            _ => comb(&others(axes[1]), &values(axes[1]), true),
        };
        chips.iter().flat_map(|chip| cores.iter().map(|&core| chip.plus(core))).collect()
    }

    /// Goes round `ring` once for each value of a cyclic digit, gaining one stride along `axis` each time.
    fn helix(&self, ring: &[Stop], axis: usize) -> Vec<Stop> {
        let gains = self.gains(ring, axis);
        let (mut stops, mut gained) = (Vec::new(), Stop::default());
        for _ in 0..self.share[axis].size {
            for (stop, gain) in ring.iter().zip(&gains) {
                stops.push(stop.plus(gained));
                gained.offset[axis] += gain;
            }
        }
        stops
    }

    /// Deals a stride out over the ring's steps: the shortest steps first, and no column twice while others are free.
    fn gains(&self, ring: &[Stop], axis: usize) -> Vec<u32> {
        let (torus, copies) = (self.torus(), self.copies(axis));
        let ends = |step: usize, copy| (self.chip(ring[step], copy), self.chip(ring[(step + 1) % ring.len()], copy));
        let length = |step, copy| {
            let (from, to) = ends(step, copy);
            torus.distance(from, to)
        };
        let column = |step, copy| {
            let (from, to) = ends(step, copy);
            torus.chip_index([0, 1, 2].map(|along| if along < axis { to[along] } else { from[along] }))
        };
        let mut steps =
            Vec::from_iter((0..ring.len()).map(|step| (copies.iter().map(|&copy| length(step, copy)).max(), step)));
        steps.sort();
        let (mut gains, mut used) = (vec![0; ring.len()], vec![0; torus.chip_count()]);
        let (mut left, mut allowed) = (self.share[axis].stride, 0);
        while left > 0 {
            allowed += 1;
            for &(_, step) in &steps {
                if left > 0 && copies.iter().all(|&copy| used[column(step, copy)] < allowed) {
                    copies.iter().for_each(|&copy| used[column(step, copy)] += 1);
                    gains[step] += 1;
                    left -= 1;
                }
            }
        }
        gains
    }
}

/// Back and forth through a box, the first side fastest.
fn snake(sides: impl Iterator<Item = Vec<Stop>>) -> Vec<Stop> {
    sides.fold(vec![Stop::default()], |mut row, side| {
        let mut stops = Vec::new();
        for value in side {
            stops.extend(row.iter().map(|stop| stop.plus(value)));
            row.reverse();
        }
        stops
    })
}

/// Out along every second stop and back along the rest, so that no step spans more than two: 0 2 4 5 3 1.
fn fold(line: &[Stop]) -> Vec<Stop> {
    line.iter().step_by(2).chain(line.iter().skip(1).step_by(2).rev()).copied().collect()
}

/// Snakes through the rows, leaving out the first column, and comes home along that.
///
/// An odd number of rows ends on the far side. If the columns wrap around, that is next to home. If not, `zigzag`
/// walks the last two rows back together, at the price of one diagonal step, which no odd grid can avoid.
fn comb(columns: &[Stop], rows: &[Stop], zigzag: bool) -> Vec<Stop> {
    let (snaked, paired) = rows.split_at(rows.len() - if zigzag { 2 } else { 0 });
    let mut stops = vec![columns[0].plus(rows[0])];
    stops.extend(snake([columns[1..].to_vec(), snaked.to_vec()].into_iter()));
    stops.extend(snake([paired.to_vec(), columns[1..].iter().rev().copied().collect()].into_iter()));
    stops.extend(rows[1..].iter().rev().map(|row| row.plus(columns[0])));
    stops
}
