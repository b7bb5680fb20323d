//! TensorFlow's passes before the placer. They make nodes in its order, because the counters in names depend on it.

mod boundary;
mod branches;
mod expand;
mod forecast;
mod inline;
mod isolate;
mod loops;
mod policy;
mod tpu;

use rustc_hash::FxHashMap;

use self::forecast::Forecast;
use super::body::{Body, Label, ListItem};
use super::call::{Call, Policy, Stay};
use super::graph::{Edge, Graph, Node, Origin, Port, Run, Wiring};
use super::kinds::{CalleeId, Class, KindId};
use super::names::{Name, NameId, Word};
use super::specs::Request;
use super::{CallId, Context, NodeId, Problem, limits, setup, tick};
use crate::analysis::graph::{DType, Span};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Reporter;

struct Lowering<'a> {
    cx: &'a mut Context,
    report: Reporter<'a>,
    graph: Graph,
    /// A function inlines every call; a Session only those marked multi-device.
    inlines_all: bool,
    /// Whether a replaced node leaves an `IdentityN` that a Session can fetch, rather than a `NoOp`.
    fetchable: bool,
    counter: u32,
    /// How many nodes have been replaced.
    removed: usize,
    forecast: Forecast,
    /// The name for each label that is no node of its own body.
    free_labels: FxHashMap<Vec<u8>, NameId>,
    /// Which what-ifs have met their call.
    applied: Vec<bool>,
}

/// The graph as the placer receives it. `function` is what the body belongs to; `None` means a Session.
pub(super) fn lower(cx: &mut Context, body: &Body, function: Option<CalleeId>, report: Reporter) -> Result<Graph> {
    let mut lowering = Lowering::new(cx, report, function.is_some());
    let (nodes, edges) = lowering.forecast(body)?;
    lowering.graph.reserve(nodes, edges);
    lowering.instantiate(body);
    if let Some(function) = function {
        lowering.pin_boundary(body, function);
    }
    lowering.expand_accumulators();
    let first_new = lowering.graph.ids().end;
    lowering.sweep()?;
    lowering.spread_tpu_devices(first_new);
    lowering.expand_parallel_concats();
    lowering.check_what_ifs()?;
    Ok(lowering.finish())
}

/// A function's body with nothing lowered, as the placer sees it when it looks inside a call.
pub(super) fn unlowered(cx: &mut Context, body: &Body, report: Reporter) -> Graph {
    let mut lowering = Lowering::new(cx, report, true);
    lowering.instantiate(body);
    lowering.finish()
}

impl<'a> Lowering<'a> {
    fn new(cx: &'a mut Context, report: Reporter<'a>, inlines_all: bool) -> Self {
        let applied = vec![false; cx.setup.what_if.len()];
        let (graph, forecast, free_labels) = Default::default();
        Self { cx, report, graph, inlines_all, fetchable: true, counter: 0, removed: 0, forecast, free_labels, applied }
    }

    fn finish(mut self) -> Graph {
        self.isolate_calls();
        self.graph.finish();
        self.graph
    }

    /// Copies a body into the empty graph, so that each node has the same number, and so has its name.
    fn instantiate(&mut self, body: &Body) {
        for node in &body.nodes {
            let name =
                self.graph.names.add(if node.is_result { Name::Result(node.name) } else { Name::Written(node.name) });
            self.fetchable &= !matches!(self.cx.kinds[node.kind].class, Class::Argument | Class::Result);
            let node = Node {
                definition: node.definition,
                written: node.request,
                request: node.request,
                after_source: !node.has_inputs,
                before_sink: !node.has_outputs,
                ..Node::new(name, node.kind, Origin::File, None)
            };
            self.graph.add(node, &self.cx.kinds);
        }
        for &ListItem { node, index, .. } in &body.list_items {
            let list = self.cx.name(&self.graph, node);
            self.graph.node_mut(node).name = self.graph.names.add_text(format!("{list}_{index}"));
        }
        for (id, node) in (0..).zip(&body.nodes).filter(|(_, node)| !node.labels.is_empty()) {
            self.graph.node_mut(id).labels = self.copy_labels(&body.labels[node.labels.range()], |node| node);
        }
        body.edges.iter().for_each(|&edge| self.graph.connect(edge));
    }

    /// `copy_of` tells what became of a node of the body.
    fn copy_labels(&mut self, labels: &[Label], copy_of: impl Fn(NodeId) -> NodeId) -> Run {
        let start = self.graph.labels.len() as u32;
        for &label in labels {
            let name = match label {
                Label::Node(node) => self.graph.node(copy_of(node)).name,
                Label::Text(text) => self.free_label(text),
                Label::Inert => continue,
            };
            self.graph.labels.push(name);
        }
        Run { start, end: self.graph.labels.len() as u32 }
    }

    fn free_label(&mut self, text: Span) -> NameId {
        let known = self.free_labels.entry(text.read(self.cx.model.bytes()).to_vec());
        *known.or_insert_with(|| self.graph.names.add(Name::Written(text)))
    }

    /// Mirrors `LowerFunctionalOpsPass`: one sweep that also reaches the nodes that it appends.
    fn sweep(&mut self) -> Result<()> {
        let (mut node, mut unlowered) = (0, Vec::new());
        while node < self.graph.ids().end {
            tick(self.report, "Inlining calls", node as usize, None);
            let class = self.cx.kind(&self.graph, node).class;
            if class.is_call() {
                self.lower_call(node)?;
            } else if class.is_functional_flow() && self.lowers_flow(self.graph.node(node).kind) {
                if class == Class::While { self.lower_loop(node)? } else { self.lower_branches(node) }
            } else if class.is_functional_flow() {
                unlowered.push(node);
            }
            limits::NODES.check((self.graph.nodes.len() - self.removed) as u64)?;
            limits::EDGES.check((self.graph.edges.len() + self.graph.labels.len()) as u64)?;
            node += 1;
        }
        unlowered.into_iter().try_for_each(|node| self.list_branches(node))
    }

    /// Adds a call for each function of an `If`, `Case` or `While` that stays, so that its body can be opened.
    fn list_branches(&mut self, node: NodeId) -> Result<()> {
        let Node { name: scope, kind, call: parent, written, request, .. } = *self.graph.node(node);
        let (parent, stays) = (parent.get(), self.left_to_compiler(kind).or(Some(Stay::Unlowered)));
        let words = match self.cx.kinds[kind].class {
            Class::If => [Word::Then, Word::Else],
            Class::While => [Word::Cond, Word::Body],
            _ => [Word::Branch; 2],
        };
        for (index, callee) in (0..).zip(self.cx.kinds[kind].callees.clone()) {
            if self.cx.kinds.callee(callee).function.is_some() {
                self.graph.calls.push(Call {
                    name: self.graph.names.add(Name::Branch { scope, word: words[usize::from(index > 0)], index }),
                    kind: self.cx.kinds.branch_call(callee),
                    parent,
                    depth: parent.map_or(1, |parent| self.graph.calls[parent as usize].depth + 1),
                    policy: Policy::SingleDevice,
                    overridden: false,
                    is_branch: true,
                    stays,
                    written,
                    request,
                    node,
                });
                self.graph.unlowered_branches += 1;
            }
        }
        limits::CALLS.check(self.graph.calls.len() as u64)
    }

    fn lowers_flow(&self, kind: KindId) -> bool {
        self.cx.kinds[kind].marks.switch_merge && self.left_to_compiler(kind).is_none()
    }

    fn left_to_compiler(&self, kind: KindId) -> Option<Stay> {
        let marks = self.cx.kinds[kind].marks;
        let stays = [
            (marks.must_compile, Stay::MustCompile),
            (marks.tpu_replicate, Stay::TpuReplicate),
            (marks.xla_cluster, Stay::XlaCluster),
        ];
        stays.into_iter().find_map(|(marked, stay)| marked.then_some(stay))
    }

    fn check_what_ifs(&self) -> Result<()> {
        let Some(missed) = self.applied.iter().position(|applied| !applied) else { return Ok(()) };
        let name = |call: CallId| self.graph.names.text(self.graph.calls[call as usize].name, self.cx.model.bytes());
        let (wanted, count) = (&self.cx.setup.what_if[missed].call, self.graph.calls.len() as u32);
        if (count - self.graph.unlowered_branches..count).any(|call| name(call) == *wanted) {
            let message = "its If, Case or While is not lowered, so it has no policy or device of its own to change";
            return Err(Diagnostic::error("usage", message).about(wanted).hint("open its body without a change"));
        }
        Err(setup::absent("call", wanted, count, name))
    }

    fn next_counter(&mut self) -> u32 {
        self.counter += 1;
        self.counter - 1
    }

    /// `<old>/<word>/_<counter>`.
    fn name_below(&mut self, old: &Node, word: Word, index: usize) -> NameId {
        let counter = self.next_counter();
        self.graph.names.add(Name::Scoped { scope: old.name, word, index: index as u32, counter })
    }

    /// `<old>/<source><suffix>/_<counter>`.
    fn name_after(&mut self, old: &Node, source: NodeId, suffix: Word) -> NameId {
        let (source, counter) = (self.graph.node(source).name, self.next_counter());
        self.graph.names.add(Name::AfterSource { scope: old.name, source, suffix, counter })
    }

    /// A part of what replaces `old`, not yet added, with `old`'s request.
    fn part_of(old: &Node, name: NameId, kind: KindId) -> Node {
        Node { written: old.written, request: old.request, ..Node::new(name, kind, Origin::Lowered, old.call.get()) }
    }

    /// Adds `<old>/<word>/_<counter>`, an op with one type attribute.
    fn add_part(&mut self, old: &Node, word: Word, op: &str, dtype: DType, inputs: &[Port]) -> NodeId {
        let (name, kind) = (self.name_below(old, word, 0), self.cx.kinds.made(op, &[dtype], inputs.len()));
        self.add(Self::part_of(old, name, kind), inputs)
    }

    fn add(&mut self, node: Node, inputs: &[Port]) -> NodeId {
        let node = self.graph.add(node, &self.cx.kinds);
        (0..).zip(inputs).for_each(|(input, &port)| self.graph.connect(Edge::data(port, node, input)));
        node
    }

    fn wait_for(&mut self, node: NodeId, controls: impl IntoIterator<Item = NodeId>) {
        controls.into_iter().for_each(|source| self.graph.connect(Edge::control(source, node)));
    }

    /// Adds the node that keeps `old`'s name and request.
    fn add_stand_in(&mut self, old: &Node, outputs: &[Port], after: Option<NodeId>) -> NodeId {
        let fetchable = self.fetchable && !outputs.is_empty();
        let types = if fetchable { self.cx.kinds[old.kind].outputs.clone() } else { Vec::new() };
        let kind = self.cx.kinds.made(if fetchable { "IdentityN" } else { "NoOp" }, &types, 0);
        let node = self.add(Self::part_of(old, old.name, kind), &outputs[..types.len()]);
        self.wait_for(node, after);
        node
    }

    /// Removes a node, and hands its consumers the new outputs and a new node to wait for.
    fn replace(&mut self, node: NodeId, wiring: &Wiring, outputs: &[Port], done: NodeId) {
        for edge in &wiring.outgoing {
            let output = outputs.get(edge.output as usize);
            self.graph.connect(
                output.map_or(Edge::control(done, edge.target), |&port| Edge::data(port, edge.target, edge.input)),
            );
        }
        self.graph.node_mut(node).removed = true;
        self.removed += 1;
    }

    /// A node's edges and data inputs. It is an error if some are missing, which import lets pass in a main graph.
    fn wiring(&mut self, node: NodeId) -> Option<(Wiring, smallvec::SmallVec<[Port; 8]>)> {
        let wiring = self.graph.wiring(node);
        let inputs = wiring.inputs(self.cx.kind(&self.graph, node).inputs.len());
        if inputs.is_none() {
            self.fail(node, "invalid_graph", "it has fewer inputs than its attributes declare");
        }
        Some((wiring, inputs?))
    }

    fn fail(&mut self, node: NodeId, kind: &str, message: &str) {
        let Context { errors, model, .. } = self.cx;
        let name = || Some(self.graph.names.text(self.graph.node(node).name, model.bytes()));
        errors.add((kind, message), name, || Problem::error(kind, message));
    }

    fn fail_for_lack_of(&mut self, node: NodeId, kind: &str, callee: CalleeId) {
        let name = crate::base::wording::quoted(&self.cx.kinds.callee(callee).name);
        self.fail(node, kind, &format!("it calls {name}, which is not in the graph's library"));
    }

    /// A node's assigned device, or else its request.
    fn device_of(&self, node: NodeId) -> Request {
        let node = self.graph.node(node);
        node.assigned().map_or(node.request, |device| self.cx.machine.request(device))
    }
}
