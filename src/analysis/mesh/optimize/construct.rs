//! Finds the best product of paths, by dynamic programming over the mesh axes from the last to the first.

use rustc_hash::FxHashMap;

use super::path::{Digit, Path, Share, Stop};
use super::problem::{Place, Problem};
use crate::analysis::mesh::grid::factorisations;
use crate::base::sort::Sort as _;
use crate::machine::topology::Torus;

/// Paths are counted one at a time, and helixes can disturb each other, so a few finalists are counted as wholes:
/// this many with helixes, and as many without.
const FINALISTS: usize = 8;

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

pub(super) fn best(problem: &Problem) -> Vec<Place> {
    let mut finalists = finalists_of(problem, false);
    if problem.torus.wrap.contains(&true) {
        finalists.extend(finalists_of(problem, true));
    }
    let layouts = finalists
        .iter()
        .flat_map(|paths| [multiply(problem, paths, Path::stops)].into_iter().chain(staggered(problem, paths)));
    layouts.min_by_key(|layout| problem.score(layout)).unwrap_or_default()
}

fn finalists_of(problem: &Problem, helixes: bool) -> Vec<Vec<Path>> {
    let room = Room { stride: [1; 4], left: problem.sizes(), shears: 0 };
    let mut rivals = vec![Partial { room, hops: Vec::new(), paths: Vec::new() }];
    for axis in (0..problem.shape.len()).rev() {
        rivals = extend(problem, &rivals, axis, helixes);
    }
    rivals.small_sort_by(|a, b| a.hops.cmp(&b.hops));
    rivals.into_iter().take(FINALISTS).map(|rival| rival.paths).collect()
}

/// The same paths with every second core moved on by a chip. A chip's two cores otherwise take the same links along
/// every mesh axis but one; staggered, their snakes can run in opposite directions.
fn staggered<'a>(problem: &'a Problem, paths: &[Path]) -> impl Iterator<Item = Vec<Place>> + use<'a> {
    let Torus { bounds, wrap } = problem.torus;
    let is_possible = move |shift: &[u32; 3]| problem.cores == 2 && (0..3).all(|axis| wrap[axis] || shift[axis] == 0);
    let layout = if problem.cores == 2 { multiply(problem, paths, Path::stops_core_by_core) } else { Vec::new() };
    (1..8).map(|bits| [0, 1, 2].map(|axis| bits >> axis & 1)).filter(is_possible).map(move |shift| {
        let moved = |place: &Place| {
            [0, 1, 2, 3]
                .map(|axis| if axis < 3 { (place[axis] + shift[axis] * place[3]) % bounds[axis] } else { place[3] })
        };
        layout.iter().map(moved).collect()
    })
}

/// Gives one more axis every path that has the least load, and keeps the fewest hops for each way of leaving room.
fn extend(problem: &Problem, rivals: &[Partial], axis: usize, helixes: bool) -> Vec<Partial> {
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
            let promising = || {
                Path::all(share, problem.open[axis], helixes)
                    .into_iter()
                    .filter(|path| path.least_load() * cores <= least)
            };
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
fn multiply(problem: &Problem, paths: &[Path], stops_of: fn(&Path) -> Vec<Stop>) -> Vec<Place> {
    let stops = paths.iter().fold(vec![Stop::default()], |inner, path| {
        stops_of(path).into_iter().flat_map(|outer| inner.iter().map(move |stop| stop.plus(outer))).collect()
    });
    stops.into_iter().map(|stop| stop.place(problem.sizes())).collect()
}
