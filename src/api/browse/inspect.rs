//! The details of what is selected.

use serde::{Deserialize, Serialize};

use super::{Change, Compared};
use crate::analysis::placement::{CallInfo, Edge, NodeId, Placement, Step};
use crate::api::place::lines::{device_of, short_request};
use crate::api::{Attachment, Query, Session};
use crate::base::diagnostic::Result;
use crate::machine::device::DeviceName;

/// The inputs and the consumers that are listed.
const MOST_NEIGHBOURS: usize = 8;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inspect {
    pub ticket: u32,
    /// An op or a call.
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Inspection {
    pub node: Option<NodeFacts>,
    /// The op without the what-if and on the other machine, where it differs there. `None` if there is no such op.
    pub others: Vec<(Change, Option<NodeFacts>)>,
    /// The call of that name, else the one that the op is in. With no name, the first.
    pub call: Option<CallInfo>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct NodeFacts {
    pub name: String,
    pub op: String,
    pub device: Option<DeviceName>,
    pub written_request: String,
    pub request: String,
    pub chain: Vec<Step>,
    /// The devices of those steps, which may be another machine's.
    pub chain_devices: Vec<DeviceName>,
    /// The first data inputs, and the first consumers, each with the number that there are.
    pub neighbours: [(Vec<Neighbour>, u32); 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Neighbour {
    pub name: String,
    pub device: Option<DeviceName>,
    pub tensor: String,
}

impl Query for Inspect {
    type Answer = Inspection;

    fn answer(self, _: &[Attachment], session: &mut Session) -> Result<Inspection> {
        let shown = &*super::shown(session, self.ticket)?;
        let placement = &shown.placement;
        let node = self.name.as_ref().and_then(|name| placement.find(name));
        let call = match &self.name {
            Some(name) => placement.find_call(name).or_else(|| placement.call_of(node?)),
            None => (placement.call_count() > 0).then_some(0),
        };
        let call = call.map(|call| placement.call(call)).map(|call| CallInfo {
            written_request: short_request(&call.written_request),
            request: short_request(&call.request),
            ..call
        });
        let other = |change: Change| {
            // A what-if that was made outside the open body is about other nodes.
            let is_here = |it: &&Compared| change == Change::Machine || std::rc::Rc::ptr_eq(&it.after, placement);
            let compared = shown.changes[change as usize].as_ref().filter(is_here)?;
            Some((change, other_side(compared, change, self.name.as_ref()?, node)?))
        };
        let others = [Change::WhatIf, Change::Machine].into_iter().filter_map(other).collect();
        Ok(Inspection { node: node.map(|node| facts(placement, node)), others, call })
    }
}

/// What is shown is the after of a what-if, and the before of another machine. `None` where the op does not differ.
fn other_side(compared: &Compared, change: Change, name: &str, shown: Option<NodeId>) -> Option<Option<NodeFacts>> {
    let Compared { before, after, comparison } = compared;
    let (other, is_what_if) = if change == Change::WhatIf { (before, true) } else { (after, false) };
    // Inlining shifts the counters in names, so a node that is shown is followed by its number.
    let mut pairs = comparison.moved.iter().map(|&(old, new)| if is_what_if { (new, old) } else { (old, new) });
    let node = match shown {
        None => other.find(name)?,
        Some(node) if is_what_if && comparison.added.contains(&node) => return Some(None),
        Some(node) => pairs.find(|pair| pair.0 == node)?.1,
    };
    Some(Some(facts(other, node)))
}

fn facts(placement: &Placement, node: NodeId) -> NodeFacts {
    let neighbours = |mut edges: Vec<Edge>| {
        edges.retain(|edge| !edge.is_control());
        let listed = edges.iter().take(MOST_NEIGHBOURS).map(|edge| {
            let other = if edge.source == node { edge.target } else { edge.source };
            let tensor = placement.tensor_type(edge.source, edge.output);
            Neighbour { name: placement.name(other), device: device_of(placement, other), tensor }
        });
        (listed.collect(), edges.len() as u32)
    };
    let chain = placement.explain(node);
    NodeFacts {
        name: placement.name(node),
        op: placement.op(node).to_owned(),
        device: device_of(placement, node),
        written_request: short_request(placement.written_request(node)),
        request: short_request(placement.request(node)),
        chain_devices: chain.iter().filter_map(|step| device_of(placement, step.node?)).collect(),
        chain,
        neighbours: [placement.inputs(node).collect(), placement.outputs(node).collect()].map(neighbours),
    }
}
