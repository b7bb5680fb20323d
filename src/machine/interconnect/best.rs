//! The best-connected set of k GPUs.

use schemars::JsonSchema;
use serde::Serialize;

use super::numbering::{Counted, ROCM_ORDER, bus_order};
use super::wiring::{INDIRECT, Wiring, grade};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, joined};
use crate::machine::snapshot::LinkClass;

/// Enough to try every set of a 16-GPU host, and few enough to answer within a frame or two.
const MAX_STEPS: u32 = 200_000;
/// A cost has one digit of this many bits for each class, which holds the pairs of the largest host.
const DIGIT_BITS: usize = 15;
const MAX_DIGIT: usize = 7;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Best {
    /// Ordinals, in order.
    pub gpus: Vec<u32>,
    /// `None` if a link in the set is not known, or the set is one GPU.
    #[serde(rename = "worst_class")]
    pub worst: Option<LinkClass>,
    /// False if the search stopped before it had ruled out every other set.
    #[serde(rename = "proven")]
    pub is_proven: bool,
    /// The value of `CUDA_VISIBLE_DEVICES`, which counts in PCI order, or for AMD GPUs in ROCm's.
    #[serde(rename = "cuda_visible_devices")]
    pub visible_devices: String,
    /// For AMD GPUs, what to put before a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    rocm_environment: Option<String>,
    /// Which GPUs were left out and why, and what else bears on the choice.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<String>,
}

impl Wiring<'_> {
    /// The set with the fewest pairs of the worst class, then of the next worst, and so on. An unknown link is worst.
    /// Ties go to the set that stays on one NUMA node, then to the lowest ordinals. A GPU that is hidden or has a problem
    /// is left out.
    ///
    /// # Errors
    /// Fails if there are not that many usable GPUs, or no link is known to choose by.
    pub(crate) fn best(&self, size: usize) -> Result<Best> {
        let runtime = Counted::of(self);
        let is_usable = |gpu: &usize| self.gpus[*gpu].problem.is_none() && self.gpus[*gpu].hidden.is_none();
        let usable: Vec<usize> = runtime.positions.iter().copied().filter(is_usable).collect();
        let classes = self.classes(false);
        if !(1..=usable.len()).contains(&size) {
            let message = format!("cannot pick {size} of {}", counted(usable.len(), "usable GPU"));
            let problem = Diagnostic::error("best", message).amended(|it| it.hints.extend(self.host.left_out()));
            return Err(problem.hint("ask for at least 1, and no more than the host has"));
        } else if classes.is_empty() && (2..usable.len()).contains(&size) {
            let hints = self.gap_note().map(|note| note.hints).unwrap_or_default();
            return Err(
                Diagnostic::error("best", "the source shows no links to choose GPUs by").amended(|it| it.hints = hints)
            );
        }
        let nodes: Vec<_> = (0..self.gpus.len()).map(|gpu| self.numa_node(gpu)).collect();
        let cost = |a: usize, b: usize| {
            let level = classes.iter().position(|&class| Some(class) == self.class(a, b)).unwrap_or(classes.len());
            // With more classes than digits, the best ones share the lowest.
            let digit = level.saturating_sub(classes.len().saturating_sub(MAX_DIGIT));
            (if digit > 0 { 1 << (digit * DIGIT_BITS) } else { 0 }) + u128::from(nodes[a] != nodes[b])
        };
        let costs: Vec<Vec<u128>> = usable.iter().map(|&a| usable.iter().map(|&b| cost(a, b)).collect()).collect();
        let (chosen, is_proven) = cheapest(&costs, size);
        let chosen: Vec<usize> = chosen.into_iter().map(|index| usable[index]).collect();

        let inside = self.pairs().filter(|(a, b)| chosen.contains(a) && chosen.contains(b));
        // An unknown link sorts first.
        let worst = inside.map(|(a, b)| self.class(a, b)).min_by_key(|class| class.map(grade)).flatten();

        let rocm_order = runtime.rocm_order();
        let is_assumed = runtime.is_rocm && rocm_order.is_none() && runtime.gpus.len() > size;
        let order = rocm_order.unwrap_or_else(|| bus_order(self, &runtime.gpus).0);
        let numbered = runtime.positions.iter().zip(order).filter(|(gpu, _)| chosen.contains(gpu));
        let visible_devices = joined(numbered.map(|(_, number)| number), ",");
        let remarks = [
            (worst == Some(INDIRECT), "that link is indirect: other GPUs forward it"),
            (chosen.iter().any(|&gpu| !self.gpus[gpu].mig.is_empty()), "with MIG on, name an instance by its UUID"),
            (is_assumed, ROCM_ORDER),
        ];
        let remarks = remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1.to_owned());
        Ok(Best {
            gpus: chosen.iter().map(|&gpu| self.gpus[gpu].ordinal()).collect(),
            worst,
            is_proven,
            rocm_environment: runtime.is_rocm.then(|| self.rocm_environment(&visible_devices, size)),
            visible_devices,
            remarks: remarks.chain(self.host.left_out()).collect(),
        })
    }

    fn rocm_environment(&self, visible: &str, size: usize) -> String {
        // HIP's list picks among what ROCr's leaves, so one that is set must be set again.
        let is_hips = |set: &String| set.starts_with("HIP_VISIBLE_") || set.starts_with("CUDA_VISIBLE_");
        match self.host.gpu_variables.iter().any(is_hips) {
            false => format!("ROCR_VISIBLE_DEVICES={visible}"),
            true => format!("ROCR_VISIBLE_DEVICES={visible} HIP_VISIBLE_DEVICES={}", joined(0..size, ",")),
        }
    }
}

impl Best {
    pub(crate) fn sentence(&self) -> String {
        let gpus = joined(&self.gpus, ", ");
        let best = if self.is_proven { "best-connected" } else { "best found" };
        let answer = match self.worst {
            _ if self.gpus.len() == 1 => format!("One GPU needs no link: take GPU {gpus}."),
            Some(worst) => {
                format!("The {best} {} are {gpus}; their slowest link is {worst}.", counted(self.gpus.len(), "GPU"))
            }
            None => {
                format!("The {best} {} are {gpus}; not all their links are known.", counted(self.gpus.len(), "GPU"))
            }
        };
        if self.remarks.is_empty() { answer } else { format!("{answer} Note that {}.", self.remarks.join("; and ")) }
    }

    /// What to put before a command.
    pub(crate) fn environment(&self) -> String {
        let cuda = || format!("CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES={}", self.visible_devices);
        self.rocm_environment.clone().unwrap_or_else(cuda)
    }
}

/// Branch and bound, started from the best greedy set. Also says whether the search ran to its end.
fn cheapest(costs: &[Vec<u128>], size: usize) -> (Vec<usize>, bool) {
    let count = costs.len();
    let (mut least, mut best) = (0..count).map(|first| greedy(costs, first, size)).min().unwrap_or_default();
    // Lets the search find an equal set with lower ordinals.
    least += 1;
    let (mut chosen, mut totals, mut next) = (Vec::new(), vec![0u128], 0);
    for _ in 0..MAX_STEPS {
        if chosen.len() < size && next + (size - chosen.len()) <= count {
            let total = totals[chosen.len()] + chosen.iter().map(|&member: &usize| costs[next][member]).sum::<u128>();
            if total < least {
                chosen.push(next);
                totals.push(total);
            }
            next += 1;
            continue;
        }
        if chosen.len() == size {
            (least, best) = (totals[size], chosen.clone());
        }
        let Some(last) = chosen.pop() else { return (best, true) };
        totals.pop();
        next = last + 1;
    }
    (best, false)
}

fn greedy(costs: &[Vec<u128>], first: usize, size: usize) -> (u128, Vec<usize>) {
    // What each GPU that is not yet in the set would add to its cost.
    let mut extra: Vec<Option<u128>> = vec![Some(0); costs.len()];
    let (mut total, mut next) = (0, first);
    for _ in 0..size {
        total += extra[next].take().unwrap_or(0);
        extra.iter_mut().zip(&costs[next]).for_each(|(extra, cost)| *extra = extra.map(|extra| extra + cost));
        next = (0..costs.len()).filter(|&gpu| extra[gpu].is_some()).min_by_key(|&gpu| extra[gpu]).unwrap_or(0);
    }
    (total, (0..costs.len()).filter(|&gpu| extra[gpu].is_none()).collect())
}
