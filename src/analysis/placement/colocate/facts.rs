//! The clauses that reasons and errors have in common.

use super::groups::{Bond, Groups, Limit, Tie};
use crate::analysis::placement::graph::{Asker, Graph, Node, Origin};
use crate::analysis::placement::kinds::Kind;
use crate::analysis::placement::names::NameId;
use crate::analysis::placement::specs::{Request, Spec};
use crate::analysis::placement::support::{DeviceType, Lack};
use crate::analysis::placement::{CallId, Context, NodeId, Policy};

/// What is known once nodes have been grouped, whether or not devices have been chosen.
pub(in crate::analysis::placement) struct Facts<'a> {
    pub cx: &'a Context,
    pub graph: &'a Graph,
    pub groups: &'a Groups,
}

impl Facts<'_> {
    pub(in crate::analysis::placement) fn name(&self, node: NodeId) -> String {
        self.cx.name(self.graph, node)
    }

    pub(in crate::analysis::placement) fn kind(&self, node: NodeId) -> &Kind {
        self.cx.kind(self.graph, node)
    }

    pub(in crate::analysis::placement) fn call_name(&self, call: CallId) -> String {
        self.graph.names.text(self.graph.calls[call as usize].name, self.cx.model.bytes())
    }

    /// The name that the node itself brings to its group.
    pub(in crate::analysis::placement) fn own_spec(&self, node: NodeId) -> Spec {
        let found = self.graph.node(node);
        match (found.assigned(), self.groups.limits.get(&node)) {
            (Some(device), _) => self.cx.machine.spec(Some(device)),
            (_, Some(&Limit::Inside(_, inner))) if found.request == Request::NONE => inner,
            _ => self.cx.specs.parsed(found.request).unwrap_or_default(),
        }
    }

    /// The type of the first device that matches.
    pub(super) fn first_type(&self, spec: Spec) -> DeviceType {
        let machine = &self.cx.machine;
        machine
            .best(self.cx.specs.name(spec), machine.present)
            .map_or(DeviceType::Gpu, |device| machine.type_of(device))
    }

    /// What a node asks for, and on whose behalf.
    pub(in crate::analysis::placement) fn stance(&self, id: NodeId) -> String {
        let node = self.graph.node(id);
        if let Some(device) = node.assigned() {
            return format!("the runtime puts it on {}", self.cx.machine.name(device).label());
        }
        if node.request == Request::NONE {
            return self.limit_text(id).unwrap_or_else(|| "it asks for no device".to_owned());
        }
        let [request, written] = [node.request, node.written].map(|request| self.cx.specs.text(request));
        match (self.graph.asker(id), node.call.get()) {
            (Asker::Input, _) => format!("it asks for {request}, as its input does"),
            (Asker::Caller, Some(call)) if node.written != Request::NONE && node.written != node.request => {
                let caller = self.call_name(self.asking_call(call));
                format!(
                    "its caller {caller} asks for {request}, which a single-device call puts in place of its own {written}"
                )
            }
            (Asker::Caller, Some(call)) => {
                format!("its caller {} asks for {request}", self.call_name(self.asking_call(call)))
            }
            _ if self.cx.specs.parsed(node.request) != self.cx.specs.parsed(node.written) => {
                format!("it asks for {written}, which its caller completes to {request}")
            }
            _ => format!("it asks for {written}"),
        }
    }

    /// The nearest call, from this one outwards, whose own request was handed down.
    pub(in crate::analysis::placement) fn asking_call(&self, mut id: CallId) -> CallId {
        let calls = &self.graph.calls;
        while let Some(parent) = calls[id as usize].parent
            && (calls[id as usize].written == Request::NONE || calls[parent as usize].policy == Policy::SingleDevice)
        {
            id = parent;
        }
        id
    }

    /// Why a node cannot run on what `spec` names.
    pub(in crate::analysis::placement) fn lack(&self, node: NodeId, spec: Spec) -> String {
        match self.groups.limits.get(&node) {
            Some(Limit::HostOnly(_) | Limit::Inside(..)) => self.limit_text(node).unwrap_or_default(),
            _ => Lack::sentence(self.kind(node), self.first_type(spec)),
        }
    }

    pub(in crate::analysis::placement) fn limit_text(&self, node: NodeId) -> Option<String> {
        Some(match *self.groups.limits.get(&node)? {
            Limit::HostOnly(witness) if witness == node => {
                "it works on a list of strings or resources, which cannot leave the host".to_owned()
            }
            Limit::HostOnly(witness) => {
                format!(
                    "it takes a variant from {} ({}) that cannot leave the host",
                    self.name(witness),
                    self.kind(witness).op.name
                )
            }
            Limit::Inside(call, Spec::ANY) => {
                format!("it is tied to an op inside the call {} whose kernels narrow the choice", self.name(call))
            }
            Limit::Inside(call, spec) => {
                format!(
                    "it is tied to an op inside the call {} that asks for {}",
                    self.name(call),
                    self.cx.specs.name(spec)
                )
            }
            Limit::Leaked(other, spec) => format!(
                "it cannot share a device with {} as `_class` asks, but it took on the request for {}",
                self.name(other),
                self.cx.specs.name(spec)
            ),
        })
    }

    /// What a tie is, seen from one of its ends.
    pub(in crate::analysis::placement) fn tie_text(&self, node: NodeId, tie: Tie) -> String {
        let other = tie.other(node);
        let (name, is_consumer) = (self.name(other), tie.ends[0] == node);

        match tie.bond {
            Bond::Resource if is_consumer => format!("it takes a resource from {name}"),
            Bond::Resource => format!("it hands a resource to {name}"),
            Bond::Reference if is_consumer => format!("it takes a reference from {name}"),
            Bond::Reference => format!("it hands a reference to {name}"),
            Bond::Dataset if is_consumer => format!("it reads the dataset {name}"),
            Bond::Dataset => format!("it is read by the dataset {name}"),
            Bond::Call => format!("it is tied to {name} through the body of a call that is not inlined"),
            Bond::Label(label) => self.label_text([node, other], label),
        }
    }

    fn label_text(&self, ends: [NodeId; 2], label: NameId) -> String {
        let (name, [node, other]) = (self.name(ends[1]), ends.map(|end| self.graph.node(end)));
        let is_made = |node: &Node| matches!(node.origin, Origin::CallInput | Origin::CallOutput | Origin::Carried);
        match (label == other.name, label == node.name) {
            (true, false) if is_made(node) => format!("inlining tied it to its input {name}"),
            (true, false) => format!("its `_class` ties it to {name}"),
            (false, true) if is_made(other) => format!("inlining tied it to its consumer {name}"),
            (false, true) => format!("the `_class` of {name} ties the two together"),
            _ => format!(
                "it shares the colocation label {} with {name}",
                self.graph.names.text(label, self.cx.model.bytes())
            ),
        }
    }
}
