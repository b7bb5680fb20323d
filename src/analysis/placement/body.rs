//! A main graph or a function as it was imported: checked nodes and edges, with nothing lowered.

use std::cell::Cell;

use super::NodeId;
use super::graph::{Edge, Port, Run};
use super::kinds::KindId;
use super::problem::{Problem, Problems};
use super::specs::Request;
use crate::analysis::graph::Span;

/// A main graph or a function. A function is imported once, however often it is inlined.
#[derive(Default)]
pub(super) struct Body {
    /// A function's arguments come first.
    pub nodes: Vec<BodyNode>,
    pub edges: Vec<Edge>,
    pub labels: Vec<Label>,
    pub argument_count: usize,
    /// The arguments and results that are one of several tensors in a list, in node order.
    pub list_items: Vec<ListItem>,
    /// The edges that leave each argument.
    pub argument_edges: Vec<Vec<Edge>>,
    /// Each result's node, and the value that it returns.
    pub results: Vec<(NodeId, Port)>,
    /// The nodes that must have run when the function returns, in node order.
    pub control_results: Vec<NodeId>,
    /// A body with unknown ops still has its nodes. One with any other problem has none.
    pub is_valid: bool,
    /// Whoever first uses the body takes these and reports them.
    pub problems: Cell<Vec<Problem>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BodyNode {
    pub name: Span,
    pub definition: Span,
    pub kind: KindId,
    pub request: Request,
    pub labels: Run,
    pub is_result: bool,
    pub has_inputs: bool,
    pub has_control_inputs: bool,
    pub has_outputs: bool,
}

/// Its node bears the name of the whole list.
#[derive(Clone, Copy)]
pub(super) struct ListItem {
    pub node: NodeId,
    pub index: u32,
    pub length: u32,
}

/// An entry of `_class`.
#[derive(Clone, Copy)]
pub(super) enum Label {
    Node(NodeId),
    /// It names no node of this body, but may name one outside or be borne by several.
    Text(Span),
    /// It lacks the prefix `loc:@`, so the placer ignores it.
    Inert,
}

impl Body {
    /// How much text each inlined copy stands for.
    pub(super) fn name_bytes(&self, file: &[u8]) -> u64 {
        let labels =
            self.labels.iter().filter_map(|label| if let Label::Text(text) = label { Some(*text) } else { None });
        self.nodes.iter().map(|node| node.name).chain(labels).map(|text| text.read(file).len() as u64).sum()
    }

    #[inline]
    pub(super) fn list_item(&self, node: NodeId) -> Option<ListItem> {
        self.list_items.binary_search_by_key(&node, |item| item.node).ok().map(|found| self.list_items[found])
    }

    pub(super) fn invalid(problems: Problems) -> Self {
        Self { problems: Cell::new(problems.list), ..Self::default() }
    }
}
