//! Spreads a TPU device from node to node through what lowering made. Mirrors `PropagateDevices`.

use super::Lowering;
use crate::analysis::placement::NodeId;
use crate::analysis::placement::graph::{Adjacency, Edge, Node, Origin};
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::specs::Request;

impl Lowering<'_> {
    pub(super) fn spread_tpu_devices(&mut self, first_new: NodeId) {
        if !self.cx.specs.names().any(|name| name.has_type("TPU")) {
            return;
        }
        let class = |node| self.cx.kind(&self.graph, node).class;
        let carries_device = |edge: &Edge| {
            let target = class(edge.target);
            let is_loop_entry =
                matches!((class(edge.source), target), (Class::LoopCond, Class::Switch) | (Class::Enter, Class::Merge));
            !is_loop_entry && (target.passes_on() || target == Class::IdentityN)
        };
        let new_data = self
            .graph
            .edges
            .iter()
            .filter(|&&edge| edge.target >= first_new && !edge.is_control() && self.graph.is_live(edge));
        let edges: Vec<Edge> = new_data.copied().filter(carries_device).collect();
        let count = self.graph.nodes.len();
        let (incoming, outgoing) =
            (Adjacency::new(count, &edges, |edge| edge.target), Adjacency::new(count, &edges, |edge| edge.source));

        let mut pending: Vec<NodeId> = edges.iter().map(|edge| edge.target).collect();
        while let Some(node) = pending.pop() {
            let mut sources = incoming.of(node, &edges).map(|edge| edge.source);
            let Some(source) = sources.next().filter(|_| self.device_of(node) == Request::NONE) else { continue };
            let device = self.device_of(source);
            let is_tpu = self.cx.specs.parsed(device).is_some_and(|spec| self.cx.specs.name(spec).has_type("TPU"));
            if is_tpu && sources.all(|other| self.device_of(other) == device) {
                let Node { request, assigned, .. } = *self.graph.node(source);
                let target = self.graph.node_mut(node);
                (target.request, target.assigned) = (request, assigned);
                if matches!(target.origin, Origin::File | Origin::Lowered) {
                    target.origin = Origin::Carried;
                }
                pending.extend(outgoing.of(node, &edges).map(|edge| edge.target));
            }
        }
    }
}
