//! The graph that the passes rewrite and the placer reads. Nodes and edges keep TensorFlow's order, which decides ties.

use smallvec::SmallVec;

use super::call::{Call, Policy};
use super::kinds::{KindId, Kinds};
use super::names::{NameId, Names};
use super::specs::Request;
use super::{CallId, DeviceId, NodeId};
use crate::analysis::graph::Span;

/// An index that may be absent, in four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Maybe(u32);

impl Maybe {
    pub(super) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn get(self) -> Option<u32> {
        (self != Self::NONE).then_some(self.0)
    }
}

impl Default for Maybe {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<u32> for Maybe {
    fn from(index: u32) -> Self {
        Self(index)
    }
}

impl From<Option<u32>> for Maybe {
    fn from(index: Option<u32>) -> Self {
        index.map_or(Self::NONE, Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    pub source: NodeId,
    pub output: u32,
    pub target: NodeId,
    pub input: u32,
}

/// One output of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Port(pub NodeId, pub u32);

/// A stretch of a list that is kept elsewhere.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub name: NameId,
    pub kind: KindId,
    /// Its `NodeDef`, or an argument's attributes. It is empty for a node that a pass made.
    pub definition: Span,
    /// The request in the file, and the one that is left after inlining.
    pub written: Request,
    pub request: Request,
    /// A device that the runtime fixed before the placer ran.
    pub assigned: Maybe,
    /// Its `_class` entries, in [`Graph::labels`].
    pub labels: Run,
    /// The inlined call that made it.
    pub call: Maybe,
    pub origin: Origin,
    /// Whether import gave it an edge from TensorFlow's hidden SOURCE node, or one to its SINK.
    pub after_source: bool,
    pub before_sink: bool,
    /// Whether it is a call that the placer must look into.
    pub is_isolated: bool,
    pub removed: bool,
}

/// What made a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Origin {
    #[default]
    File,
    CallInput,
    CallOutput,
    CallControl,
    /// Part of what replaced a node, whose request it has.
    Lowered,
    /// A switch or a loop variable, which has the device of its input.
    Carried,
    Isolation,
}

/// Whose request a node carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asker {
    Itself,
    Caller,
    Input,
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub names: Names,
    pub labels: Vec<NameId>,
    pub calls: Vec<Call>,
    /// So many of the last calls are the functions of control flow that was not lowered. The placer sees no call there.
    pub unlowered_branches: u32,
    /// For each node that a pass may rewrite, its list in `incident`. Passes look at no other node's edges.
    watch: Vec<Maybe>,
    incident: Vec<SmallVec<[u32; 6]>>,
    incoming: Adjacency,
    outgoing: Adjacency,
}

/// The edges of a node that is about to be rewritten, oldest first.
#[derive(Default)]
pub(super) struct Wiring {
    pub incoming: SmallVec<[Edge; 8]>,
    pub outgoing: SmallVec<[Edge; 8]>,
}

/// The indices of each node's edges on one side.
#[derive(Default)]
pub(super) struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<u32>,
}

impl Edge {
    const CONTROL: u32 = u32::MAX;

    pub(super) fn data(Port(source, output): Port, target: NodeId, input: u32) -> Self {
        Self { source, output, target, input }
    }

    pub(super) fn control(source: NodeId, target: NodeId) -> Self {
        Self { source, output: Self::CONTROL, target, input: Self::CONTROL }
    }

    #[inline]
    pub(crate) fn is_control(self) -> bool {
        self.input == Self::CONTROL
    }

    pub(super) fn port(self) -> Port {
        Port(self.source, self.output)
    }
}

impl Run {
    pub(super) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(super) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl Node {
    pub(super) fn new(name: NameId, kind: KindId, origin: Origin, call: Option<CallId>) -> Self {
        Self { name, kind, origin, call: call.into(), ..Self::default() }
    }

    pub(super) fn assigned(&self) -> Option<DeviceId> {
        self.assigned.get()
    }
}

impl Graph {
    #[inline]
    pub(super) fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }

    #[inline]
    pub(super) fn node_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node as usize]
    }

    pub(super) fn asker(&self, id: NodeId) -> Asker {
        let node = self.node(id);
        match (node.origin, node.call.get().map(|call| self.calls[call as usize].policy)) {
            (Origin::Carried | Origin::Isolation, _) => Asker::Input,
            (_, Some(Policy::SingleDevice)) | (Origin::CallControl, _) => Asker::Caller,
            (Origin::CallInput | Origin::CallOutput, _) => Asker::Input,
            _ if node.written == Request::NONE => Asker::Caller,
            _ => Asker::Itself,
        }
    }

    pub(super) fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len() as NodeId
    }

    pub(super) fn reserve(&mut self, nodes: usize, edges: usize) {
        self.nodes.reserve(nodes);
        self.watch.reserve(nodes);
        self.names.reserve(nodes);
        self.edges.reserve(edges);
    }

    #[inline]
    pub(super) fn add(&mut self, node: Node, kinds: &Kinds) -> NodeId {
        let watched = kinds[node.kind].class.is_rewritten();
        self.watch.push(watched.then_some(self.incident.len() as u32).into());
        if watched {
            self.incident.push(SmallVec::new());
        }
        self.nodes.push(node);
        self.nodes.len() as NodeId - 1
    }

    #[inline]
    pub(super) fn connect(&mut self, edge: Edge) {
        for end in [edge.source, edge.target] {
            if let Some(list) = self.watch[end as usize].get() {
                self.incident[list as usize].push(self.edges.len() as u32);
            }
        }
        self.edges.push(edge);
    }

    /// A `_class` of one entry.
    pub(super) fn label(&mut self, name: NameId) -> Run {
        self.labels.push(name);
        Run { start: self.labels.len() as u32 - 1, end: self.labels.len() as u32 }
    }

    pub(super) fn is_live(&self, edge: Edge) -> bool {
        self.nodes.get(edge.source as usize).is_some_and(|source| !source.removed) && !self.node(edge.target).removed
    }

    pub(super) fn wiring(&self, node: NodeId) -> Wiring {
        let mut wiring = Wiring::default();
        for edge in
            self.incident(node).iter().map(|&index| self.edges[index as usize]).filter(|&edge| self.is_live(edge))
        {
            if edge.target == node { wiring.incoming.push(edge) } else { wiring.outgoing.push(edge) }
        }
        wiring
    }

    /// Removes the data edges of a node that may be rewritten.
    pub(super) fn disconnect_data(&mut self, node: NodeId) {
        for index in self.incident(node).to_vec() {
            let edge = &mut self.edges[index as usize];
            if !edge.is_control() {
                edge.source = NodeId::MAX;
            }
        }
    }

    fn incident(&self, node: NodeId) -> &[u32] {
        self.watch[node as usize].get().map_or(&[], |list| &self.incident[list as usize])
    }

    /// Ends the rewriting: drops what was removed, numbers the rest densely, and indexes the edges.
    pub(super) fn finish(&mut self) {
        let mut new_ids = std::mem::take(&mut self.watch);
        if !std::mem::take(&mut self.incident).is_empty() {
            let mut next = 0..;
            for (new_id, node) in new_ids.iter_mut().zip(&self.nodes) {
                *new_id = if node.removed { Maybe::NONE } else { next.next().into() };
            }
            let new_id = |node: NodeId| new_ids.get(node as usize).and_then(|id| id.get());
            self.nodes.retain(|node| !node.removed);
            self.edges.retain_mut(|edge| {
                let ends = new_id(edge.source).zip(new_id(edge.target));
                ends.map(|ends| (edge.source, edge.target) = ends).is_some()
            });
            self.calls.iter_mut().for_each(|call| call.node = new_id(call.node).unwrap_or(0));
        }
        self.incoming = Adjacency::new(self.nodes.len(), &self.edges, |edge| edge.target);
        self.outgoing = Adjacency::new(self.nodes.len(), &self.edges, |edge| edge.source);
    }

    #[inline]
    pub(super) fn inputs(&self, node: NodeId) -> impl ExactSizeIterator<Item = Edge> + Clone {
        self.incoming.of(node, &self.edges)
    }

    #[inline]
    pub(super) fn outputs(&self, node: NodeId) -> impl ExactSizeIterator<Item = Edge> + Clone {
        self.outgoing.of(node, &self.edges)
    }

    /// Where its first data input comes from.
    pub(super) fn first_input(&self, node: NodeId) -> Option<Port> {
        self.inputs(node).find(|edge| edge.input == 0).map(Edge::port)
    }
}

impl Wiring {
    /// The data inputs by index, or `None` if one of the `count` is missing.
    pub(super) fn inputs(&self, count: usize) -> Option<SmallVec<[Port; 8]>> {
        let mut inputs = SmallVec::from_elem(Port::default(), count);
        let mut found = 0;
        for edge in self.data() {
            *inputs.get_mut(edge.input as usize)? = edge.port();
            found += 1;
        }
        (found == count).then_some(inputs)
    }

    pub(super) fn data(&self) -> impl Iterator<Item = &Edge> {
        self.incoming.iter().filter(|edge| !edge.is_control())
    }

    pub(super) fn controls(&self) -> impl Iterator<Item = NodeId> {
        self.incoming.iter().filter(|edge| edge.is_control()).map(|edge| edge.source)
    }
}

impl Adjacency {
    pub(super) fn new(node_count: usize, edges: &[Edge], end: impl Fn(&Edge) -> NodeId) -> Self {
        let mut starts = vec![0u32; node_count + 2];
        edges.iter().for_each(|edge| starts[end(edge) as usize + 2] += 1);
        (2..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut indices = vec![0; edges.len()];
        for (index, edge) in (0..).zip(edges) {
            let next = &mut starts[end(edge) as usize + 1];
            indices[*next as usize] = index;
            *next += 1;
        }
        Self { starts, edges: indices }
    }

    #[inline]
    pub(super) fn of<'a>(
        &'a self,
        node: NodeId,
        edges: &'a [Edge],
    ) -> impl ExactSizeIterator<Item = Edge> + Clone + 'a {
        let range = self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize;
        self.edges[range].iter().map(|&index| edges[index as usize])
    }
}
