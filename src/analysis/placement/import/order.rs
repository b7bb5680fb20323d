//! Numbers the nodes as TensorFlow does: again and again, the ready node that comes first in the file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::analysis::placement::NodeId;
use crate::analysis::placement::body::{Body, Label};
use crate::analysis::placement::graph::{Adjacency, Edge, Port};
use crate::analysis::placement::kinds::{Class, Kinds};
use crate::base::sort::Sort as _;

const UNSORTED: NodeId = NodeId::MAX;

/// Puts a body that is in file order into TensorFlow's, or returns a node on a cycle.
pub(super) fn sort(body: &mut Body, kinds: &Kinds) -> Result<(), NodeId> {
    let count = body.nodes.len() as NodeId;
    let first_result = count - body.nodes.iter().rev().take_while(|node| node.is_result).count() as NodeId;
    let returned = body.edges.iter().rev().take_while(|edge| edge.target >= first_result);
    body.results = returned.map(|edge| (edge.target, edge.port())).collect();
    body.results.reverse();
    if body.edges.iter().any(|edge| edge.source >= edge.target) {
        let incoming = Adjacency::new(body.nodes.len(), &body.edges, |edge| edge.target);
        let order = ready_order(body, &incoming, kinds);
        let mut ranks = vec![UNSORTED; body.nodes.len()];
        (0..).zip(&order).for_each(|(rank, &node)| ranks[node as usize] = rank);
        if order.len() < body.nodes.len() {
            return Err(node_on_cycle(body, &incoming, &ranks));
        }
        renumber(body, &incoming, &order, &ranks);
    }
    body.control_results.small_sort();
    body.control_results.dedup();
    body.argument_edges = vec![Vec::new(); body.argument_count];
    if body.argument_count > 0 {
        for edge in &body.edges {
            body.argument_edges.get_mut(edge.source as usize).into_iter().for_each(|edges| edges.push(*edge));
        }
    }
    Ok(())
}

fn ready_order(body: &Body, incoming: &Adjacency, kinds: &Kinds) -> Vec<NodeId> {
    let class = |node: NodeId| kinds[body.nodes[node as usize].kind].class;
    let needed = |node| {
        let inputs = incoming.of(node, &body.edges);
        let closes_loop = |edge: Edge| !edge.is_control() && class(edge.source) == Class::NextIteration;
        if class(node) == Class::Merge && inputs.clone().any(closes_loop) {
            inputs.filter(|edge| edge.is_control()).count() as u32 + 1
        } else {
            inputs.len() as u32
        }
    };
    let nodes = 0..body.nodes.len() as NodeId;
    let mut pending: Vec<u32> = nodes.clone().map(needed).collect();
    let outgoing = Adjacency::new(body.nodes.len(), &body.edges, |edge| edge.source);
    let mut order = Vec::with_capacity(body.nodes.len());
    // Only nodes that became ready after the sweep passed them wait in the heap.
    let mut passed = BinaryHeap::new();
    for reached in nodes {
        if pending[reached as usize] == 0 {
            passed.push(Reverse(reached));
        }
        while let Some(Reverse(node)) = passed.pop() {
            order.push(node);
            for Edge { target, .. } in outgoing.of(node, &body.edges) {
                let left = &mut pending[target as usize];
                if *left == 1 && target <= reached {
                    passed.push(Reverse(target));
                }
                *left = left.saturating_sub(1);
            }
        }
    }
    order
}

/// Every node that was left waits for another that was left, so walking back long enough ends on a cycle.
fn node_on_cycle(body: &Body, incoming: &Adjacency, ranks: &[NodeId]) -> NodeId {
    let is_left = |&node: &NodeId| ranks[node as usize] == UNSORTED;
    let mut seen = vec![false; ranks.len()];
    let mut node = (0..ranks.len() as NodeId).find(is_left).unwrap_or(0);
    while !std::mem::replace(&mut seen[node as usize], true) {
        node = incoming.of(node, &body.edges).map(|edge| edge.source).find(is_left).unwrap_or(node);
    }
    node
}

/// A node's edges come when it does, but the back edges of loops after all others.
fn renumber(body: &mut Body, incoming: &Adjacency, order: &[NodeId], ranks: &[NodeId]) {
    let rank = |node: NodeId| ranks[node as usize];
    let (mut edges, mut back_edges) = (Vec::with_capacity(body.edges.len()), Vec::new());
    for edge in order.iter().flat_map(|&node| incoming.of(node, &body.edges)) {
        let edge = Edge { source: rank(edge.source), target: rank(edge.target), ..edge };
        if edge.source < edge.target { edges.push(edge) } else { back_edges.push(edge) }
    }
    edges.append(&mut back_edges);
    body.edges = edges;
    body.nodes = order.iter().map(|&node| body.nodes[node as usize]).collect();
    for label in &mut body.labels {
        if let Label::Node(node) = label {
            *node = rank(*node);
        }
    }
    for (result, Port(source, _)) in &mut body.results {
        (*result, *source) = (rank(*result), rank(*source));
    }
    body.list_items.iter_mut().for_each(|item| item.node = rank(item.node));
    body.list_items.small_sort_by_key(|item| item.node);
    body.control_results.iter_mut().for_each(|node| *node = rank(*node));
}
