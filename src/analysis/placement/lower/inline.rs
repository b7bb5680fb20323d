//! Replaces a call by its function's body. Mirrors `RewriteFunctionCallNode` and `InlineFunctionBody`.

use smallvec::SmallVec;

use super::Lowering;
use super::policy::BodyPlacer;
use crate::analysis::graph::DType;
use crate::analysis::placement::body::Body;
use crate::analysis::placement::call::{Call, Policy, Stay};
use crate::analysis::placement::graph::{Edge, Node, Origin, Port, Wiring};
use crate::analysis::placement::kinds::{CalleeId, Class, KindId};
use crate::analysis::placement::names::{Name, NameId, Word};
use crate::analysis::placement::specs::Request;
use crate::analysis::placement::{CallId, NodeId, import, limits};
use crate::base::diagnostic::Result;

/// The call that is being inlined.
#[derive(Clone, Copy)]
struct Site {
    id: CallId,
    name: NameId,
    placer: BodyPlacer,
}

/// In the place of a node that has no copy.
const NO_COPY: NodeId = NodeId::MAX;

impl Lowering<'_> {
    pub(super) fn lower_call(&mut self, node: NodeId) -> Result<()> {
        let chosen = self.apply_what_ifs(node)?;
        let Node { name, kind, call: parent, origin, written, request, .. } = *self.graph.node(node);
        let depth = parent.get().map_or(1, |parent| self.graph.calls[parent as usize].depth + 1);
        limits::CALL_DEPTH.check(depth.into())?;
        let mut call = Call {
            name,
            kind,
            parent: parent.get(),
            depth,
            policy: chosen.unwrap_or_else(|| Policy::of(&self.cx.kinds[kind])),
            overridden: chosen.is_some(),
            is_branch: origin == Origin::Lowered,
            stays: self.node_stays(kind).filter(|_| chosen.is_none()),
            written,
            request,
            node,
        };
        if call.stays.is_none() {
            call.stays = self.try_inlining(&mut call)?;
        }
        self.graph.calls.push(call);
        Ok(())
    }

    /// Changes the call's request if a what-if says so, and returns the policy that one asks for.
    fn apply_what_ifs(&mut self, node: NodeId) -> Result<Option<Policy>> {
        let mut policy = None;
        for index in 0..self.applied.len() {
            let change = &self.cx.setup.what_if[index];
            if change.call != self.cx.name(&self.graph, node) {
                continue;
            }
            self.applied[index] = true;
            policy = change.policy.or(policy);
            if let Some(device) = &change.device {
                let request = self.cx.specs.request(self.cx.machine.parse(device)?.to_string().as_bytes());
                let call = self.graph.node_mut(node);
                (call.written, call.request) = (request, request);
            }
        }
        Ok(policy)
    }

    fn try_inlining(&mut self, call: &mut Call) -> Result<Option<Stay>> {
        let callee = self.cx.kinds[call.kind].callees[0];
        if self.cx.kinds.callee(callee).function.is_none() {
            self.fail_for_lack_of(call.node, "unknown_function", callee);
            return Ok(Some(Stay::Broken));
        }
        let body = import::function(self.cx, callee, self.report)?;
        self.cx.admit(&body);
        match self.function_stays(callee)? {
            Some(Stay::Recursive) => {
                let message =
                    format!("function {} calls itself, so inlining would never end", self.cx.kinds.callee(callee).name);
                self.fail(call.node, "recursive_function", &message);
                return Ok(Some(Stay::Recursive));
            }
            Some(Stay::NoInline | Stay::ApiImplements) if call.overridden => {}
            None => {}
            stays => return Ok(stays),
        }
        if !self.fits(call.kind, &body) {
            return Ok(Some(Stay::Mismatch));
        }
        let Some((wiring, inputs)) = self.wiring(call.node) else { return Ok(Some(Stay::Broken)) };
        let placer = BodyPlacer { policy: call.policy, caller: call.request };
        let site = Site { id: self.graph.calls.len() as CallId, name: call.name, placer };
        call.node = self.inline(site, call.node, &body, &wiring, &inputs);
        Ok(None)
    }

    /// Whether the call's types are the function's.
    fn fits(&self, call: KindId, body: &Body) -> bool {
        let kinds = &self.cx.kinds;
        let arguments = body.nodes[..body.argument_count].iter().map(|node| kinds[node.kind].output(0));
        let results = body.results.iter().map(|&(node, _)| kinds[body.nodes[node as usize].kind].input(0));
        arguments.eq(kinds[call].inputs.iter().copied()) && results.eq(kinds[call].outputs.iter().copied())
    }

    /// Returns the stand-in.
    fn inline(&mut self, site: Site, node: NodeId, body: &Body, wiring: &Wiring, inputs: &[Port]) -> NodeId {
        let old = *self.graph.node(node);
        let start = (old.after_source || wiring.controls().next().is_some()).then(|| {
            let start = self.add_control_node(site, Word::InputControl);
            self.wait_for(start, wiring.controls());
            start
        });
        let mut copies: SmallVec<[NodeId; 32]> = SmallVec::with_capacity(body.nodes.len());
        for (index, &input) in (0..).zip(inputs) {
            let (dtype, request) = (self.cx.kinds[old.kind].input(index), site.placer.input(self.device_of(input.0)));
            copies.push(self.add_identity(site, Origin::CallInput, input, dtype, request));
        }
        self.copy_nodes(site, body, start, &mut copies);
        self.copy_edges(body, start, &copies);

        let mut outputs: SmallVec<[Port; 8]> = SmallVec::new();
        for (index, &(_, Port(source, output))) in (0..).zip(&body.results) {
            let (value, dtype) = (Port(copies[source as usize], output), self.cx.kinds[old.kind].output(index));
            outputs.push(Port(self.add_identity(site, Origin::CallOutput, value, dtype, site.placer.output()), 0));
        }
        let done = self.add_control_node(site, Word::OutputControl);
        let edges_before = self.graph.edges.len();
        if site.placer.policy == Policy::MultiDevice {
            self.wait_for(done, body.control_results.iter().map(|&node| copies[node as usize]));
        } else {
            self.wait_for(done, outputs.iter().map(|output| output.0));
        }
        if self.graph.edges.len() == edges_before {
            self.wait_for(done, start);
        }
        self.replace(node, wiring, &outputs, done);
        self.add_stand_in(&old, &outputs, Some(done))
    }

    /// Extends `copies`, which holds the arguments' so far.
    fn copy_nodes(&mut self, site: Site, body: &Body, start: Option<NodeId>, copies: &mut SmallVec<[NodeId; 32]>) {
        for node in &body.nodes[body.argument_count..] {
            if node.is_result {
                copies.push(NO_COPY);
                continue;
            }
            let name = self.graph.names.add(Name::Inlined { call: site.name, node: node.name });
            let copy = Node {
                definition: node.definition,
                written: node.request,
                request: site.placer.body(node.request, &mut self.cx.specs),
                ..Node::new(name, node.kind, Origin::File, Some(site.id))
            };
            let copy = self.graph.add(copy, &self.cx.kinds);
            copies.push(copy);
            // What has no other reason to wait must still wait for the call's control inputs.
            let class = self.cx.kinds[node.kind].class;
            if !node.has_inputs || ((class.is_call() || class == Class::Gradient) && !node.has_control_inputs) {
                self.wait_for(copy, start);
            }
        }
        for (node, &copy) in body.nodes.iter().zip(copies.iter()).filter(|(node, _)| !node.labels.is_empty()) {
            self.graph.node_mut(copy).labels =
                self.copy_labels(&body.labels[node.labels.range()], |node| copies[node as usize]);
        }
    }

    /// The edges from arguments come last, because TensorFlow rewires them after it has copied the body.
    fn copy_edges(&mut self, body: &Body, start: Option<NodeId>, copies: &[NodeId]) {
        let copy = |edge: &Edge| {
            let (source, target) = (copies[edge.source as usize], copies[edge.target as usize]);
            (target != NO_COPY).then_some(Edge { source, target, ..*edge })
        };
        let inner = body.edges.iter().filter(|edge| edge.source as usize >= body.argument_count);
        inner.filter_map(copy).for_each(|edge| self.graph.connect(edge));
        for (edges, &input) in body.argument_edges.iter().zip(copies) {
            self.wait_for(input, start);
            edges.iter().filter_map(copy).for_each(|edge| self.graph.connect(edge));
        }
    }

    fn add_control_node(&mut self, site: Site, word: Word) -> NodeId {
        let kind = self.cx.kinds.made("NoOp", &[], 0);
        let node = self.boundary_node(site, word, kind, Origin::CallControl);
        self.add(Node { request: site.placer.control(), ..node }, &[])
    }

    fn add_identity(&mut self, site: Site, origin: Origin, value: Port, dtype: DType, request: Request) -> NodeId {
        let kind = self.cx.kinds.made("Identity", &[dtype], 0);
        let word = if origin == Origin::CallInput { Word::Input } else { Word::Output };
        let mut node = Node { request, ..self.boundary_node(site, word, kind, origin) };
        if site.placer.ties_identities() {
            node.labels = self.graph.label(self.graph.node(value.0).name);
        }
        self.add(node, &[value])
    }

    fn boundary_node(&mut self, site: Site, word: Word, kind: KindId, origin: Origin) -> Node {
        let counter = self.next_counter();
        Node::new(self.graph.names.add(Name::Boundary { call: site.name, word, counter }), kind, origin, Some(site.id))
    }

    /// The kind of call for a branch or a part of a loop, if the function exists and has these inputs and outputs.
    pub(super) fn branch_call(
        &mut self,
        node: NodeId,
        callee: CalleeId,
        inputs: &[DType],
        outputs: usize,
    ) -> Option<KindId> {
        if self.cx.kinds.callee(callee).function.is_none() {
            // TensorFlow takes the name for that of an op.
            self.fail_for_lack_of(node, "unknown_op", callee);
            return None;
        }
        let call = self.cx.kinds.branch_call(callee);
        let kind = &self.cx.kinds[call];
        if kind.inputs == inputs && kind.outputs.len() == outputs {
            return Some(call);
        }
        let message = format!("its inputs or outputs are not those of function {}", kind.op.name);
        self.fail(node, "invalid_graph", &message);
        None
    }
}
