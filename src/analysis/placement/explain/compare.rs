//! What differs between two placements of one model.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::transfers;
use crate::analysis::placement::{NodeId, Placement, Problem, Transfer};
use crate::base::wording::{counted, list, number};

pub(crate) struct Comparison {
    pub headline: String,
    /// Each node whose device differs: its number before, and after.
    pub moved: Vec<(NodeId, NodeId)>,
    /// Nodes that exist only after, because a what-if inlined a call.
    pub added: Vec<NodeId>,
    /// Copies that only the second placement has, largest first.
    pub new_copies: Vec<Transfer>,
    pub gone_copies: u32,
    pub new_errors: Vec<Problem>,
    pub fixed_errors: Vec<Problem>,
}

impl Placement {
    pub(crate) fn compare(&self, after: &Self) -> Comparison {
        let origins = self.origins_of(after);
        // Two machines may name their tasks differently and still mean the same by `GPU:0`.
        let [labels_before, labels_after] = [self, after].map(Self::device_keys);
        let key = |placement: &Self, keys: &[u64], node| placement.device(node).map(|device| keys[device as usize]);
        let (mut moved, mut added) = (Vec::new(), Vec::new());
        for (node, origin) in (0..).zip(&origins) {
            match *origin {
                Some(origin) if key(self, &labels_before, origin) != key(after, &labels_after, node) => {
                    moved.push((origin, node))
                }
                Some(_) => {}
                None => added.push(node),
            }
        }
        let copy_key = |source: Option<NodeId>, copy: &Transfer, ends: [u64; 2]| {
            FxBuildHasher.hash_one((source, copy.output, ends))
        };
        let mut old = FxHashSet::default();
        for route in self.transfers() {
            let ends = [route.from, route.to].map(|device| labels_before[device as usize]);
            old.extend(route.copies.iter().map(|copy| copy_key(Some(copy.source), copy, ends)));
        }
        let mut new_copies = Vec::new();
        for route in after.transfers() {
            let ends = [route.from, route.to].map(|device| labels_after[device as usize]);
            let is_new = |copy: &&Transfer| !old.remove(&copy_key(origins[copy.source as usize], copy, ends));
            new_copies.extend(route.copies.iter().filter(is_new));
        }
        transfers::sort(&mut new_copies);
        let only_in = |one: &Self, other: &Self| {
            let is_shared = |error: &Problem| {
                other.errors().iter().any(|known| (&known.kind, &known.node) == (&error.kind, &error.node))
            };
            one.errors().iter().filter(|error| !is_shared(error)).cloned().collect()
        };
        let (new_errors, fixed_errors) = (only_in(after, self), only_in(self, after));
        let (headline, gone_copies) = (String::new(), old.len() as u32);
        let comparison = Comparison { headline, moved, added, new_copies, gone_copies, new_errors, fixed_errors };
        Comparison { headline: comparison.sentence(after, self.node_count()), ..comparison }
    }

    /// A number for each device that is equal where two placements mean the same one.
    fn device_keys(&self) -> Vec<u64> {
        let local = self.cx.machine.local();
        let key = |device: &crate::machine::device::DeviceName| {
            let task = (!device.same_task(local)).then(|| device.task_name());
            FxBuildHasher.hash_one((task, &device.device_type, device.id))
        };
        self.devices().iter().map(key).collect()
    }

    /// For each node of `after`, the same node here.
    fn origins_of(&self, after: &Self) -> Vec<Option<NodeId>> {
        let inlined = |placement: &Self| placement.graph.calls.iter().filter(|call| call.stays.is_none()).count();
        if (self.node_count(), inlined(self)) == (after.node_count(), inlined(after)) {
            return self.graph.ids().map(Some).collect();
        }
        let here = FxHashMap::from_iter(self.stable_keys().into_iter().zip(0..));
        after.stable_keys().iter().map(|key| here.get(key).copied()).collect()
    }

    /// One more inlined call shifts the counters in later names. So a node is known by its name without them, and by
    /// how many nodes of that name came before.
    fn stable_keys(&self) -> Vec<u64> {
        let (mut seen, mut name) = (FxHashMap::<u64, u32>::default(), String::new());
        let key = |node| {
            name.clear();
            self.write_name(node, &mut name);
            let is_counter =
                |part: &&str| part.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            let stem = name
                .split('/')
                .filter(|part| !is_counter(part))
                .fold(0, |hash: u64, part| FxBuildHasher.hash_one((hash, part)));
            let repeats = seen.entry(stem).or_default();
            *repeats += 1;
            FxBuildHasher.hash_one((stem, *repeats))
        };
        self.graph.ids().map(key).collect()
    }
}

impl Comparison {
    fn sentence(&self, after: &Placement, node_count: u32) -> String {
        let some = |count: usize, noun| (count, counted(count, noun));
        let errors = |errors: &[Problem]| (errors.len(), Problem::counted(errors, "error"));
        let changes = [
            (some(self.added.len(), "op"), "new"),
            (some(self.new_copies.len(), "copy"), "new"),
            (some(self.gone_copies as usize, "copy"), "gone"),
            (errors(&self.new_errors), "new"),
            (errors(&self.fixed_errors), "gone"),
        ];
        let clause = |((count, things), state): ((usize, String), &str)| {
            (count > 0).then(|| format!("{things} {} {state}", if count == 1 { "is" } else { "are" }))
        };
        let rest = list(changes.into_iter().filter_map(clause), "and");
        let moves = match self.moved.len() {
            0 => "No op moves".to_owned(),
            count => {
                format!("{} of {} move{}", number(count), counted(node_count, "op"), if count == 1 { "s" } else { "" })
            }
        };
        let still =
            if after.errors().len() > self.new_errors.len() { " The graph still cannot be placed." } else { "" };
        if rest.is_empty() { format!("{moves}.{still}") } else { format!("{moves}; {rest}.{still}") }
    }
}
