//! The links between the chips of one slice, and the routes over them.

/// A grid of chips whose axes may wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Torus {
    pub bounds: [u32; 3],
    pub wrap: [bool; 3],
}

/// One directed link: it leaves the chip `from` along `axis`, towards higher coordinates if `forward`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hop {
    pub from: [u32; 3],
    pub axis: usize,
    pub forward: bool,
}

impl Torus {
    pub(crate) const LINKS_PER_CHIP: usize = 6;

    pub(crate) fn chip_count(&self) -> usize {
        self.bounds.iter().product::<u32>() as usize
    }

    /// The range of [`Self::link_index`], which also numbers the links that an edge of the grid lacks.
    pub(crate) fn link_count(&self) -> usize {
        self.chip_count() * Self::LINKS_PER_CHIP
    }

    /// Chips count with x fastest.
    pub(crate) fn chip_index(&self, [x, y, z]: [u32; 3]) -> usize {
        (x + self.bounds[0] * (y + self.bounds[1] * z)) as usize
    }

    pub(crate) fn chip_at(&self, index: usize) -> [u32; 3] {
        let (index, [width, depth, _]) = (index as u32, self.bounds);
        [index % width, index / width % depth, index / width / depth]
    }

    pub(crate) fn link_index(&self, hop: Hop) -> usize {
        self.chip_index(hop.from) * Self::LINKS_PER_CHIP + hop.axis * 2 + usize::from(hop.forward)
    }

    pub(crate) fn link_at(&self, index: usize) -> Hop {
        let port = index % Self::LINKS_PER_CHIP;
        Hop { from: self.chip_at(index / Self::LINKS_PER_CHIP), axis: port / 2, forward: port % 2 == 1 }
    }

    /// The chip at which a hop ends.
    pub(crate) fn end_of(&self, hop: Hop) -> [u32; 3] {
        let (mut chip, last) = (hop.from, self.bounds[hop.axis] - 1);
        chip[hop.axis] = match (hop.forward, chip[hop.axis]) {
            (true, at) if at == last => 0,
            (true, at) => at + 1,
            (false, 0) => last,
            (false, at) => at - 1,
        };
        chip
    }

    /// How many hops the shortest way along one axis takes, and whether it goes forward. A tie goes forward.
    pub(crate) fn leg(&self, axis: usize, from: u32, to: u32) -> (u32, bool) {
        let (direct, forward) = (from.abs_diff(to), to > from);
        let around = self.bounds[axis] - direct;
        if self.wrap[axis] && (around < direct || (around == direct && !forward)) {
            (around, !forward)
        } else {
            (direct, forward)
        }
    }

    pub(crate) fn distance(&self, from: [u32; 3], to: [u32; 3]) -> u32 {
        (0..3).map(|axis| self.leg(axis, from[axis], to[axis]).0).sum()
    }

    /// Visits the hops of the shortest route that goes along x, then y, then z.
    pub(crate) fn walk(&self, mut from: [u32; 3], to: [u32; 3], mut visit: impl FnMut(Hop)) {
        for axis in 0..3 {
            let (hops, forward) = self.leg(axis, from[axis], to[axis]);
            for _ in 0..hops {
                let hop = Hop { from, axis, forward };
                visit(hop);
                from = self.end_of(hop);
            }
        }
    }

    /// The chips on that route, both ends included.
    pub(crate) fn route(&self, from: [u32; 3], to: [u32; 3]) -> Vec<[u32; 3]> {
        let mut chips = vec![from];
        self.walk(from, to, |hop| chips.push(self.end_of(hop)));
        chips
    }
}
