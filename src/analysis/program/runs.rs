//! How often each computation runs in one run of the program.

use super::hlo::{Instruction, Module, Role};
use super::trips::Loops;

/// A source further out than this would say nothing about the collective.
const MOST_WRAPPERS: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Runs<'a> {
    pub is_reached: bool,
    /// With every branch taken. `None` within a loop whose count is not known.
    pub count: Option<u64>,
    pub in_loop: bool,
    pub in_branch: bool,
    /// The fusions, calls and asynchronous starts around it, innermost first.
    pub wrappers: Vec<&'a Instruction<'a>>,
}

pub(super) fn of<'a>(module: &'a Module) -> Vec<Runs<'a>> {
    let mut runs = vec![Runs { count: Some(0), ..Runs::default() }; module.computations.len()];
    runs[module.entry] = Runs { is_reached: true, count: Some(1), ..Runs::default() };
    let loops = Loops::of(module);
    // Callers come after their callees, so each is complete when its turn comes.
    for (index, computation) in module.computations.iter().enumerate().rev() {
        let (callees, [outer, ..]) = runs.split_at_mut(index) else { continue };
        for (at, caller) in computation.instructions.iter().enumerate().filter(|it| outer.is_reached && it.1.calls()) {
            let trips = (caller.opcode == "while").then(|| loops.trips(index, at)).flatten();
            for &(role, callee) in &caller.callees {
                let each = match role {
                    Role::Body => trips,
                    Role::Condition => trips.and_then(|trips| trips.checked_add(1)),
                    Role::Called | Role::Branch => Some(1),
                };
                let more = match (outer.count, each) {
                    (Some(0), _) | (_, Some(0)) => Some(0),
                    (outer, each) => outer.zip(each).and_then(|(outer, each)| outer.checked_mul(each)),
                };
                let inner = &mut callees[callee as usize];
                inner.count = inner.count.zip(more).and_then(|(count, more)| count.checked_add(more));
                inner.in_loop |= outer.in_loop || matches!(role, Role::Body | Role::Condition);
                inner.in_branch |= outer.in_branch || role == Role::Branch;
                if role == Role::Called && !inner.is_reached {
                    inner.wrappers =
                        [caller].into_iter().chain(outer.wrappers.iter().copied()).take(MOST_WRAPPERS).collect();
                }
                inner.is_reached = true;
            }
        }
    }
    runs
}
