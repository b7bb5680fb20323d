//! The two ops that TensorFlow expands into several before it places them.

use super::Lowering;
use crate::analysis::graph::attr::Attr;
use crate::analysis::graph::{DType, proto};
use crate::analysis::placement::NodeId;
use crate::analysis::placement::graph::{Node, Port};
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::names::Word;

impl Lowering<'_> {
    /// Mirrors `AccumulateNV2RemovePass`.
    pub(super) fn expand_accumulators(&mut self) {
        let found = self.nodes_of(Class::Accumulate);
        let frames = if found.is_empty() { Vec::new() } else { self.frames() };
        for node in found {
            let Some((wiring, inputs)) = self.wiring(node).filter(|(_, inputs)| !inputs.is_empty()) else { continue };
            let old = *self.graph.node(node);
            let dtype = self.cx.kinds[old.kind].output(0);
            // Iterations that overlap cannot share a temporary variable.
            let sum = if frames[node as usize].is_some_and(|enter| self.parallel_iterations(enter) != 1) {
                let sum = self.add_successor(&old, "AddN", &inputs);
                self.wait_for(sum, wiring.controls());
                sum
            } else {
                let values: Vec<_> = wiring.data().map(|edge| edge.port()).collect();
                let mut add = |op, inputs: &[Port]| Port(self.add_part(&old, Word::Internal, op, dtype, inputs), 0);
                let [variable, shape, zero] =
                    [add("TemporaryVariable", &[]), add("Shape", &values[..1]), add("Const", &[])];
                let zeros = add("Fill", &[shape, zero]);
                let cleared = add("Assign", &[variable, zeros]);
                let additions: Vec<_> = values.iter().map(|&value| add("AssignAdd", &[cleared, value]).0).collect();
                let sum = self.add_successor(&old, "DestroyTemporaryVariable", &[cleared]);
                self.wait_for(cleared.0, wiring.controls());
                self.wait_for(sum, additions);
                sum
            };
            self.replace(node, &wiring, &[Port(sum, 0)], sum);
        }
    }

    /// Mirrors `ParallelConcatRemovePass`.
    pub(super) fn expand_parallel_concats(&mut self) {
        for node in self.nodes_of(Class::ParallelConcat) {
            let (old, wiring) = (*self.graph.node(node), self.graph.wiring(node));
            let dtype = self.cx.kinds[old.kind].output(0);
            let start = Port(self.add_part(&old, Word::Internal, "_ParallelConcatStart", dtype, &[]), 0);
            self.wait_for(start.0, wiring.controls());
            let update = |value| self.add_part(&old, Word::Internal, "_ParallelConcatUpdate", dtype, &[start, value]);
            let updates: Vec<_> = wiring.data().map(|edge| edge.port()).map(update).collect();
            let whole = self.add_successor(&old, "Identity", &[start]);
            self.wait_for(whole, updates);
            self.replace(node, &wiring, &[Port(whole, 0)], whole);
        }
    }

    pub(super) fn nodes_of(&self, class: Class) -> Vec<NodeId> {
        if !self.cx.kinds.any(|kind| kind.class == class) {
            return Vec::new();
        }
        let is_one = |&node: &NodeId| !self.graph.node(node).removed && self.cx.kind(&self.graph, node).class == class;
        self.graph.ids().filter(is_one).collect()
    }

    /// Adds the node that takes over `old`'s name.
    fn add_successor(&mut self, old: &Node, op: &str, inputs: &[Port]) -> NodeId {
        let dtype: DType = self.cx.kinds[old.kind].output(0);
        let kind = self.cx.kinds.made(op, &[dtype], inputs.len());
        self.add(Self::part_of(old, old.name, kind), inputs)
    }

    /// For each node of the freshly imported graph, an `Enter` of the innermost loop around it.
    fn frames(&self) -> Vec<Option<NodeId>> {
        let mut frames = vec![None; self.graph.nodes.len()];
        let mut outer = frames.clone();
        let class = |node| self.cx.kind(&self.graph, node).class;
        for edge in self.graph.edges.iter().filter(|edge| edge.source < edge.target) {
            let mut frame: Option<NodeId> = frames[edge.source as usize];
            if class(edge.source) == Class::Exit {
                frame = frame.and_then(|enter| outer[enter as usize]);
            }
            outer[edge.target as usize] = frame;
            frames[edge.target as usize] = if class(edge.target) == Class::Enter { Some(edge.target) } else { frame };
        }
        frames
    }

    fn parallel_iterations(&self, enter: NodeId) -> i64 {
        let definition = self.graph.node(enter).definition.read(self.cx.model.bytes());
        proto::lookup(definition, 5, b"parallel_iterations").map_or(10, |value| Attr(value).integer())
    }
}
