//! What became of each call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::graph::DType;
use crate::analysis::placement::call::{Call, Running, Stay};
use crate::analysis::placement::graph::Origin;
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::setup::Caller;
use crate::analysis::placement::{CallId, Entry, NodeId, Placement, Policy, Setup};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Reporter;

/// What a node is to the call that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Body,
    Input,
    Output,
    Control,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Call")]
pub(crate) struct CallInfo {
    pub name: String,
    pub function: String,
    pub op: String,
    pub policy: Policy,
    /// The fact that decided the policy.
    pub policy_reason: String,
    pub inlined: bool,
    pub not_inlined_reason: Option<String>,
    /// The call's device in the file, and after its own callers' policies.
    pub written_request: String,
    pub request: String,
    pub parent: Option<CallId>,
    /// The call itself if it stayed, else its stand-in.
    pub node: Option<NodeId>,
}

impl Role {
    pub(crate) fn word(self) -> &'static str {
        ["body", "input", "output", "control"][self as usize]
    }
}

impl Stay {
    fn text(self) -> &'static str {
        match self {
            Self::Session => "a Session inlines only calls with `_lower_as_multi_device_function`",
            Self::MustCompile => "XLA compiles it (`_XlaMustCompile`, from `jit_compile=True`)",
            Self::TpuReplicate => "it is compiled for a TPU (`_tpu_replicate`)",
            Self::XlaCluster => "it belongs to an XLA cluster (`_xla_compile_id`)",
            Self::NoInline => "its function has `_noinline`",
            Self::ApiImplements => "its function has `api_implements`, so Grappler may swap it for another",
            Self::Mismatch => "its input or output types are not those of its function",
            Self::Recursive => "its function calls itself",
            Self::Broken => "it has an error",
            Self::Unlowered => "its If, Case or While lacks `_lower_using_switch_merge`, so it is not lowered",
        }
    }
}

impl Placement {
    pub(crate) fn call_count(&self) -> u32 {
        self.graph.calls.len() as u32
    }

    /// The calls that the placer sees. The later ones are the functions of control flow that is not lowered.
    pub(crate) fn placed_call_count(&self) -> u32 {
        self.call_count() - self.graph.unlowered_branches
    }

    pub(crate) fn call_parent(&self, call: CallId) -> Option<CallId> {
        self.graph.calls[call as usize].parent
    }

    /// The innermost inlined call that made the node.
    pub(crate) fn call_of(&self, node: NodeId) -> Option<CallId> {
        self.graph.node(node).call.get()
    }

    pub(crate) fn role(&self, node: NodeId) -> Role {
        match self.graph.node(node).origin {
            Origin::CallInput => Role::Input,
            Origin::CallOutput => Role::Output,
            Origin::CallControl => Role::Control,
            _ => Role::Body,
        }
    }

    pub(crate) fn call_nodes(&self, call: CallId) -> impl Iterator<Item = NodeId> {
        self.graph.ids().filter(move |&node| self.call_of(node) == Some(call))
    }

    pub(crate) fn find_call(&self, name: &str) -> Option<CallId> {
        (0..self.call_count()).find(|&call| self.facts().call_name(call) == name)
    }

    pub(crate) fn call(&self, id: CallId) -> CallInfo {
        let call = &self.graph.calls[id as usize];
        let kind = &self.cx.kinds[call.kind];
        CallInfo {
            name: self.facts().call_name(id),
            function: self.cx.kinds.callee(kind.callees[0]).name.clone(),
            op: kind.op.name.clone(),
            policy: call.policy,
            policy_reason: match kind.class {
                _ if call.overridden => "the what-if chose it".to_owned(),
                Class::PartitionedCall => format!("its op is {}", kind.op.name),
                _ if id >= self.placed_call_count() => {
                    format!("its {} runs it whole on its own device", self.op(call.node))
                }
                _ if call.is_branch => {
                    "lowering marks the calls of If, Case and While `_lower_as_multi_device_function`".to_owned()
                }
                _ if kind.marks.multi_device => "it has `_lower_as_multi_device_function`".to_owned(),
                _ => "it calls its function directly, without `_lower_as_multi_device_function`".to_owned(),
            },
            inlined: call.stays.is_none(),
            not_inlined_reason: call.stays.map(|stay| stay.text().to_owned()),
            written_request: self.cx.specs.text(call.written).to_owned(),
            request: self.cx.specs.text(call.request).to_owned(),
            parent: call.parent,
            node: Some(call.node),
        }
    }

    /// The body of a call that stayed, placed as it is when the call first runs: from the call's own device.
    pub(crate) fn open_call(&self, id: CallId, report: Reporter) -> Result<Self> {
        let Call { node, kind, stays, .. } = self.graph.calls[id as usize];
        let refusal = |message| Diagnostic::error("usage", message).about(self.facts().call_name(id));
        stays.ok_or_else(|| refusal("this call was inlined").hint("its body is among the nodes already"))?;
        let device =
            self.device(node).ok_or_else(|| refusal("this call has no device").hint("fix the errors first"))?;
        let kind = &self.cx.kinds[kind];
        let callee = self.cx.kinds.callee(kind.callees[0]);
        let mut resources = vec![None; kind.inputs.len()];
        for edge in self.graph.inputs(node).filter(|edge| kind.input(edge.input) == DType::RESOURCE) {
            resources[edge.input as usize] =
                self.device(edge.source).map(|device| self.cx.machine.name(device).clone());
        }
        let running = Running::of(self.facts().kind(node));
        let setup = Setup {
            entry: Entry::Function(callee.name.clone()),
            default_device: Some(self.cx.machine.name(device).to_string()),
            what_if: Vec::new(),
            caller: Some(Caller { bindings: callee.bindings.clone(), resources, running }),
            ..self.cx.setup.clone()
        };
        self.under(setup, report)
    }
}
