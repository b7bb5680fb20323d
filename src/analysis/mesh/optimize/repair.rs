//! Lowers a layout's counts one at a time, in the order in which they are judged.

use super::anneal::Annealer;
use super::problem::{Place, Problem};
use super::routes::Limit;

/// A small slice has few layouts, and more work would only visit them again.
const MOST_WORK_PER_DEVICE: u64 = 1_000_000;
/// On a large slice each step misses the processor's caches, and few swaps gain anything.
const LARGE: u64 = 1024;

/// Each attempt lowers one count, holds those before it, and gets half of the effort that is left.
pub(super) fn improve(problem: &Problem, mut layout: Vec<Place>, effort: u64) -> Vec<Place> {
    let (floor, axes, devices) = (problem.floor(), problem.shape.len(), layout.len() as u64);
    let mut effort = if devices > LARGE { effort / 4 } else { effort.min(MOST_WORK_PER_DEVICE * devices) };
    let mut score = problem.score(&layout);
    for count in 0..score.len() {
        while score[count] > floor[count] {
            let is_last = score[count + 1..] == floor[count + 1..];
            let work = if is_last { effort } else { effort / 2 };
            // Too little to lay the routes out and go over them a few times.
            if work < devices * score[axes..].iter().map(|&hops| u64::from(hops) + 32).sum::<u64>() {
                return layout;
            }
            let limit = |index: usize| Limit { most: score[index] - u32::from(index == count), firm: index <= count };
            let limits = Vec::from_iter((0..axes).rev().map(|index| [limit(index), limit(axes + index)]));
            let (found, done) = Annealer::new(problem, &layout, &limits, effort).run(work);
            effort = effort.saturating_sub(done);
            let Some(better) = found else { break };
            (score, layout) = (problem.score(&better), better);
        }
    }
    layout
}
