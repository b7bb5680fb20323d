//! The answer in one sentence, and the counts behind it.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::analysis::placement::support::DeviceType;
use crate::analysis::placement::{DeviceId, NodeId, Placement, Problem, Reason};
use crate::base::sort::Sort as _;
use crate::base::wording::{counted, joined, number};
use crate::machine::device::DeviceName;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub ok: bool,
    pub headline: String,
    /// What was placed, like `signature serving_default (function f)`.
    pub entry: String,
    pub node_count: u32,
    pub call_count: u32,
    pub inlined_count: u32,
    pub devices: Vec<DeviceName>,
    /// Nodes on each device.
    pub counts: Vec<u32>,
    /// Nodes whose device is unknown, or that cannot be placed.
    pub unplaced: u32,
    pub default_device: Option<DeviceId>,
    /// The ops on a CPU, largest group first. It is empty for a machine that has nothing else.
    pub cpu_groups: Vec<ReasonGroup>,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReasonGroup {
    pub reason: Reason,
    pub count: u32,
    /// The most frequent first.
    pub ops: Vec<(String, u32)>,
}

impl Placement {
    pub(crate) fn summary(&self) -> Summary {
        let machine = &self.cx.machine;
        let mut counts = vec![0; self.devices().len()];
        self.devices.iter().filter_map(|device| device.get()).for_each(|device| counts[device as usize] += 1);
        let on_cpu =
            |&node: &NodeId| self.device(node).is_some_and(|device| machine.type_of(device) == DeviceType::Cpu);
        let has_gpu = machine.present.has(DeviceType::Gpu);
        let mut summary = Summary {
            ok: self.errors().is_empty(),
            headline: String::new(),
            entry: self.target.description.clone(),
            node_count: self.node_count(),
            call_count: self.call_count(),
            inlined_count: self.graph.calls.iter().filter(|call| call.stays.is_none()).count() as u32,
            devices: self.devices().to_vec(),
            unplaced: self.node_count() - counts.iter().sum::<u32>(),
            counts,
            default_device: machine.default,
            cpu_groups: if has_gpu { self.by_reason(self.graph.ids().filter(on_cpu)) } else { Vec::new() },
            errors: self.errors().to_vec(),
            warnings: self.warnings(),
        };
        summary.headline = summary.sentence();
        summary
    }

    /// The nodes counted by reason and op.
    fn by_reason(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<ReasonGroup> {
        let mut tally = rustc_hash::FxHashMap::<(u8, &str), u32>::default();
        nodes.for_each(|node| *tally.entry((self.reason(node) as u8, self.op(node))).or_default() += 1);
        let mut tally: Vec<_> = tally.into_iter().map(|((reason, op), count)| (Reverse(count), op, reason)).collect();
        tally.small_sort();
        let group = |reason| {
            let own = tally.iter().filter(|entry| entry.2 == reason as u8);
            let ops: Vec<_> = own.map(|&(Reverse(count), op, _)| (op.to_owned(), count)).collect();
            ReasonGroup { reason, count: ops.iter().map(|op| op.1).sum(), ops }
        };
        let mut groups = Vec::from_iter(Reason::ALL.into_iter().map(group).filter(|group| group.count > 0));
        groups.small_sort_by_key(|group| Reverse(group.count));
        groups
    }
}

impl Summary {
    fn sentence(&self) -> String {
        const MOST_REASONS: usize = 3;
        let (ops, placed) = (counted(self.node_count, "op"), self.node_count - self.unplaced);
        if !self.ok {
            let rest = if self.node_count == 0 {
                String::new()
            } else {
                format!(" Of its {ops}, {} would find a device.", number(placed))
            };
            let errors = Problem::counted(&self.errors, "error");
            return format!("TensorFlow would refuse this graph, with {errors}.{rest}");
        }
        let on_cpu: u32 = self.cpu_groups.iter().map(|group| group.count).sum();
        let run = |count| if count == 1 { "runs" } else { "run" };
        let used: Vec<_> =
            self.devices.iter().zip(&self.counts).filter(|(_, count)| **count > 0).map(|(device, _)| device).collect();
        let known = match used[..] {
            _ if on_cpu > 0 => {
                let mut reasons: Vec<_> =
                    self.cpu_groups.iter().take(MOST_REASONS).map(|group| group.reason.phrase(group.count)).collect();
                let others: u32 = self.cpu_groups.iter().skip(MOST_REASONS).map(|group| group.count).sum();
                reasons.extend((others > 0).then(|| format!("{} for other reasons", number(others))));
                format!("{} of {ops} {} on the CPU: {}.", number(on_cpu), run(on_cpu), joined(reasons, ", "))
            }
            [] if self.node_count == 0 => return "There are no ops to place.".to_owned(),
            [] => {
                return format!(
                    "The device is unknown for {}{ops}.",
                    if self.node_count == 1 { "its " } else { "all " }
                );
            }
            [first, ..] => {
                let place = if used.len() == 1 {
                    first.label()
                } else {
                    counted(used.len(), first.device_type.as_deref().unwrap_or("device"))
                };
                let all = if self.unplaced > 0 {
                    format!("{} of ", number(placed))
                } else if placed == 1 {
                    "Its ".to_owned()
                } else {
                    "All ".to_owned()
                };
                format!("{all}{ops} {} on {place}.", run(placed))
            }
        };
        if self.unplaced == 0 {
            known
        } else {
            format!("{known} The device of {} is unknown.", counted(self.unplaced, "op"))
        }
    }
}
