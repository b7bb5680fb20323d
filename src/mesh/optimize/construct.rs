//! Finds the best product of paths, by dynamic programming over the mesh axes from the last to the first.

use rustc_hash::FxHashMap;

use super::path::{Digit, Path, Share, Stop};
use super::problem::{Place, Problem};
use crate::mesh::grid::factorisations;

/// Paths are counted one at a time, and helixes can disturb each other, so a few finalists are counted as wholes.
const FINALISTS: usize = 6;

/// The paths of the last few mesh axes. Their loads are the least possible, and so the same in every rival.
#[derive(Clone)]
struct Partial {
    room: Room,
    hops: Vec<u32>,
    paths: Vec<Path>,
}

/// All that the remaining mesh axes need to know about the ones before.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Room {
    /// The stride of each physical axis's innermost free digit.
    stride: Place,
    left: Place,
    shears: u32,
}

/// A layout, and for each mesh axis the set of physical axes that it runs along, as bits.
pub(super) fn best(problem: &Problem) -> (Vec<Place>, Vec<u32>) {
    let room = Room { stride: [1; 4], left: problem.sizes(), shears: 0 };
    let mut rivals = vec![Partial { room, hops: Vec::new(), paths: Vec::new() }];
    for axis in (0..problem.shape.len()).rev() {
        rivals = extend(problem, &rivals, axis);
    }
    let finalists = (0..FINALISTS).map_while(|_| {
        let best = (0..rivals.len()).min_by_key(|&index| &rivals[index].hops)?;
        Some(rivals.remove(best).paths)
    });
    let built = finalists.map(|paths| {
        let along = |path: &Path| (0..4).filter(|&axis| path.share[axis].size > 1).map(|axis| 1 << axis).sum::<u32>();
        (multiply(problem, &paths), paths.iter().rev().map(along).collect())
    });
    built.min_by_key(|(layout, _)| problem.score(layout)).unwrap_or_default()
}

/// Gives one more axis every path that has the least load, and keeps the fewest hops for each way of leaving room.
fn extend(problem: &Problem, rivals: &[Partial], axis: usize) -> Vec<Partial> {
    let mut counted: FxHashMap<Share, Vec<(Path, u32, u32)>> = FxHashMap::default();
    let (mut least, mut extended) = (u32::MAX, Vec::<Partial>::new());
    for rival in rivals {
        for (share, room) in rival.room.shares(problem, problem.shape[axis]) {
            // The cores of a chip that belong to other mesh axes all take the same route.
            let cores = problem.cores / share[3].size;
            let count = |path: Path| {
                let (load, hops) = path.count();
                (path, load * cores, hops)
            };
            let promising =
                || Path::all(share, problem.open[axis]).into_iter().filter(|path| path.least_load() * cores <= least);
            for (path, load, hops) in counted.entry(share).or_insert_with(|| promising().map(count).collect()) {
                let room = Room { shears: room.shears | path.shears(), ..room };
                if *load > least || is_circular(room.shears) {
                    continue;
                } else if *load < least {
                    least = *load;
                    extended.clear();
                }
                let hops = [&rival.hops[..], &[*hops]].concat();
                let same_room = extended.iter().position(|other| other.room == room);
                if same_room.is_none_or(|other| hops < extended[other].hops) {
                    same_room.map(|other| extended.remove(other));
                    extended.push(Partial {
                        room,
                        hops,
                        paths: [&rival.paths[..], std::slice::from_ref(path)].concat(),
                    });
                }
            }
        }
    }
    extended
}

impl Room {
    /// Every share of this size, each digit being the innermost or the outermost that is free, and the room it leaves.
    fn shares(self, problem: &Problem, size: u32) -> Vec<(Share, Self)> {
        let mut shares = Vec::new();
        for factors in factorisations(size, &self.left) {
            let has_choice = |axis: usize| axis < 3 && factors[axis] > 1 && factors[axis] < self.left[axis];
            for outer in (0..8).filter(|outer| (0..3).all(|axis| outer >> axis & 1 == 0 || has_choice(axis))) {
                let (mut share, mut room) = ([Digit::NONE; 4], self);
                for (axis, &size) in factors.iter().enumerate().filter(|&(_, &size)| size > 1) {
                    room.left[axis] /= size;
                    let mut stride = self.stride[axis];
                    if outer >> axis & 1 == 1 {
                        stride *= room.left[axis]
                    } else {
                        room.stride[axis] *= size
                    }
                    let cyclic = axis < 3 && problem.torus.wrap[axis] && stride * size == problem.torus.bounds[axis];
                    share[axis] = Digit { size, stride, cyclic };
                }
                shares.push((share, room));
            }
        }
        shares
    }
}

/// Shears can be undone one after another, and so put no two devices in one place, unless they depend on each other.
fn is_circular(shears: u32) -> bool {
    let depends = |a: u32, b: u32| shears >> (3 * a + b) & 1 == 1;
    [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1]]
        .into_iter()
        .any(|[a, b, c]| depends(a, b) && (depends(b, a) || (depends(b, c) && depends(c, a))))
}

/// `paths` runs from the last mesh axis to the first.
fn multiply(problem: &Problem, paths: &[Path]) -> Vec<Place> {
    let stops = paths.iter().fold(vec![Stop::default()], |inner, path| {
        path.stops().into_iter().flat_map(|outer| inner.iter().map(move |stop| stop.plus(outer))).collect()
    });
    stops.into_iter().map(|stop| stop.place(problem.sizes())).collect()
}
