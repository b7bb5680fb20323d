//! What the page asks about a placement. The placement stays here, and is handed out a window at a time.
//!
//! [`Show`] says what is on display. Every other query carries that request's ticket, so that it is never answered from
//! another placement than the one its asker has drawn.

mod call_tree;
mod fold;
mod graph;
mod inspect;
mod rows;
mod search;
mod show;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) use call_tree::{CallCounts, CountCalls};
pub(crate) use fold::RUN_JOINT;
pub(crate) use graph::{DrawLevel, Level, Link, Part, PartKind, SCOPE_OF_NODE};
pub(crate) use inspect::{Inspect, Inspection, Neighbour, NodeFacts};
pub(crate) use rows::{Change, OpOrder, Rows, Table};
pub(crate) use search::Term;
pub(crate) use show::{Overview, Scenario, Show, Showing};

use super::Session;
use super::place::ModelInfo;
use super::place::lines::{Tally, slot};
use crate::analysis::graph::Model;
use crate::analysis::placement::{CallId, Comparison, NodeId, Placement};
use crate::base::diagnostic::{Diagnostic, Result};

/// The kind of the error for a question about a placement that is no longer held.
pub(crate) const STALE: &str = "stale";

#[derive(Default)]
pub(crate) struct State {
    /// The model that the session has open, under the page's number for it.
    model: Option<(u32, Rc<Model>, ModelInfo)>,
    newest_ticket: u32,
    shown: Option<Shown>,
}

struct Shown {
    overview: Overview,
    /// The model as TensorFlow places it, and what that was made from.
    base: Rc<Placement>,
    base_key: show::BaseKey,
    scenario: Scenario,
    /// The base, after opening calls and after the what-if.
    placement: Rc<Placement>,
    /// Indexed by [`Change`].
    changes: [Option<Compared>; 2],
    orders: rows::Orders,
    /// The nodes of each call, once the tree of calls has needed them.
    members: OnceCell<Vec<Vec<NodeId>>>,
    folding: graph::Folding,
}

struct Compared {
    before: Rc<Placement>,
    after: Rc<Placement>,
    comparison: Comparison,
}

/// A row of a table, before it is put into words.
#[derive(Clone, Copy)]
enum Item {
    Node(NodeId),
    Call {
        call: CallId,
        depth: u16,
        open: Option<bool>,
    },
    Route(u32),
    Copy {
        route: u32,
        index: u32,
    },
    /// An index into a list of a comparison.
    Changed(u32),
}

fn shown(session: &mut Session, ticket: u32) -> Result<&mut Shown> {
    session.browsing.shown.as_mut().filter(|shown| shown.overview.ticket == ticket).ok_or_else(stale)
}

fn stale() -> Diagnostic {
    Diagnostic::note(STALE, "this placement is no longer in memory")
}

fn tally(placement: &Placement, nodes: impl Iterator<Item = NodeId>) -> Tally {
    let devices = placement.devices();
    let mut counts = vec![0; devices.len() + 1];
    nodes.for_each(|node| counts[slot(placement, node)] += 1);
    let used = counts.into_iter().enumerate().filter(|&(_, count)| count > 0);
    used.map(|(slot, count)| (devices.get(slot).cloned(), count)).collect()
}
