//! The calls as the rows of a tree.

use serde::{Deserialize, Serialize};

use super::Item;
use crate::analysis::placement::{CallId, NodeId, Placement, Policy};
use crate::api::{Attachment, Query, Session};
use crate::base::diagnostic::Result;

/// A tree with more calls than this starts with only its top calls open.
const MOST_OPEN: u32 = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CountCalls {
    pub ticket: u32,
}

/// The inlined calls by policy.
pub(crate) type CallCounts = Vec<(Policy, u32)>;

impl Query for CountCalls {
    type Answer = CallCounts;

    fn answer(self, _: &[Attachment], session: &mut Session) -> Result<CallCounts> {
        let placement = &super::shown(session, self.ticket)?.placement;
        let mut counts = [Policy::MultiDevice, Policy::SingleDevice, Policy::Default].map(|policy| (policy, 0));
        for call in (0..placement.call_count()).map(|call| placement.call(call)).filter(|call| call.inlined) {
            counts.iter_mut().filter(|count| count.0 == call.policy).for_each(|count| count.1 += 1);
        }
        Ok(counts.into_iter().filter(|count| count.1 > 0).collect())
    }
}

/// The nodes that each call made itself.
pub(super) fn members(placement: &Placement) -> Vec<Vec<NodeId>> {
    let mut members = vec![Vec::new(); placement.call_count() as usize];
    for node in 0..placement.node_count() {
        if let Some(call) = placement.call_of(node) {
            members[call as usize].push(node);
        }
    }
    members
}

/// Each call after its parent, leaving out what is folded, which is nothing without `toggled`.
pub(super) fn order(placement: &Placement, toggled: Option<&[String]>) -> Vec<Item> {
    let calls = 0..placement.call_count();
    // The last list is that of the calls at the top.
    let mut children = vec![Vec::new(); calls.len() + 1];
    calls.clone().for_each(|call| children[placement.call_parent(call).unwrap_or(calls.end) as usize].push(call));
    let tops = &children[calls.len()];
    let is_all_open = toggled.is_none() || calls.end <= MOST_OPEN;
    let toggled: Vec<CallId> =
        toggled.unwrap_or_default().iter().filter_map(|name| placement.find_call(name)).collect();
    let mut pending: Vec<(CallId, u16)> = tops.iter().rev().map(|&call| (call, 0)).collect();
    let mut order = Vec::new();
    while let Some((call, depth)) = pending.pop() {
        let starts_open = is_all_open || (depth == 0 && tops.len() == 1);
        let (open, children) = (starts_open != toggled.contains(&call), &children[call as usize]);
        order.push(Item::Call { call, depth, open: (!children.is_empty()).then_some(open) });
        if open {
            pending.extend(children.iter().rev().map(|&child| (child, depth.saturating_add(1))));
        }
    }
    order
}
