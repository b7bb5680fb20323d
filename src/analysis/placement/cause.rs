//! Tells, for each node, which fact put it where it is. Within a group the strongest fact speaks for all members.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choose::{Choices, Outcome};
use super::colocate::{Colocation, Limit};
use super::graph::{Asker, Maybe};
use super::kinds::Class;
use super::specs::Spec;
use super::{DeviceId, NodeId};
use crate::base::wording::number;

/// Why a node is on its device, in the terms that people filter and count by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Requested,
    Caller,
    Argument,
    NoKernel,
    KernelPriority,
    HostOnly,
    Colocated,
    SoftPlacement,
    FollowsInput,
    FollowsConsumer,
    Default,
    Unknown,
    Failed,
}

/// A reason in the detail that its sentence needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Requested,
    Caller,
    /// It is in a body that runs whole on its caller's device.
    Whole,
    Argument,
    Result,
    /// It copied the request or the assigned device of its input.
    Copied,
    NoKernel,
    KernelPriority,
    /// It has a [`Limit`].
    HostOnly,
    Inherited,
    Tied,
    /// Soft placement dropped its request: no such device, no kernel there, or at odds with its group.
    SoftAbsent,
    SoftNoKernel,
    SoftClash,
    FollowedInput,
    FollowedConsumer,
    Default,
    Opaque,
    UnknownTied,
    UnknownNeighbour,
    Uncovered,
    Failed,
    FailedTied,
}

/// How far a fact settles the device of a whole group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    None,
    Overruled,
    Partial,
    Leaning,
    Firm,
}

impl Reason {
    pub(crate) const ALL: [Self; 13] = [
        Self::Requested,
        Self::Caller,
        Self::Argument,
        Self::NoKernel,
        Self::KernelPriority,
        Self::HostOnly,
        Self::Colocated,
        Self::SoftPlacement,
        Self::FollowsInput,
        Self::FollowsConsumer,
        Self::Default,
        Self::Unknown,
        Self::Failed,
    ];

    /// Its word, then what is said of one node and of several.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Requested => ["requested", "is pinned", "are pinned"],
            Self::Caller => ["caller", "is pinned by a caller", "are pinned by a caller"],
            Self::Argument => ["argument", "is an argument", "are arguments"],
            Self::NoKernel => ["no_kernel", "has no GPU kernel", "have no GPU kernel"],
            Self::KernelPriority => ["kernel_priority", "prefers its kernel there", "prefer their kernel there"],
            Self::HostOnly => ["host_only", "takes host-only data", "take host-only data"],
            Self::Colocated => ["colocated", "is tied to another op", "are tied to other ops"],
            Self::SoftPlacement => ["soft_placement", "was moved by soft placement", "were moved by soft placement"],
            Self::FollowsInput => ["follows_input", "follows its input", "follow their input"],
            Self::FollowsConsumer => ["follows_consumer", "follows its consumer", "follow their consumer"],
            Self::Default => ["default", "is there by default", "are there by default"],
            Self::Unknown => ["unknown", "is unknown", "are unknown"],
            Self::Failed => ["failed", "cannot be placed", "cannot be placed"],
        }
    }

    pub(crate) fn word(self) -> &'static str {
        self.words()[0]
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn label(self) -> String {
        self.word().replace('_', " ")
    }

    /// Like `20 have no GPU kernel`, said of ops on the CPU.
    pub(crate) fn phrase(self, count: u32) -> String {
        format!("{} {}", number(count), self.words()[1 + usize::from(count != 1)])
    }
}

impl Cause {
    pub(super) fn reason(self) -> Reason {
        match self {
            Self::Requested => Reason::Requested,
            Self::Caller | Self::Whole => Reason::Caller,
            Self::Argument => Reason::Argument,
            Self::NoKernel => Reason::NoKernel,
            Self::KernelPriority => Reason::KernelPriority,
            Self::HostOnly => Reason::HostOnly,
            Self::Tied | Self::Inherited => Reason::Colocated,
            Self::SoftAbsent | Self::SoftNoKernel | Self::SoftClash => Reason::SoftPlacement,
            Self::Result | Self::Copied | Self::FollowedInput => Reason::FollowsInput,
            Self::FollowedConsumer => Reason::FollowsConsumer,
            Self::Default => Reason::Default,
            Self::Opaque | Self::UnknownTied | Self::UnknownNeighbour | Self::Uncovered => Reason::Unknown,
            Self::Failed | Self::FailedTied => Reason::Failed,
        }
    }

    /// Whether the explanation lies with another member of its group.
    pub(super) fn is_tied(self) -> bool {
        matches!(self, Self::Tied | Self::UnknownTied | Self::FailedTied)
    }
}

/// Also takes away the device of each node that an error is about.
pub(super) fn causes(colocation: &mut Colocation, choices: &mut Choices) -> Vec<Cause> {
    let graph = colocation.graph;
    let mut strongest = vec![Strength::None; graph.nodes.len()];
    let mut found = Vec::with_capacity(graph.nodes.len());
    for node in graph.ids() {
        let (device, outcome) = (choices.devices[node as usize].get(), choices.outcomes[node as usize]);
        let (cause, strength) = match (device, outcome) {
            (Some(device), _) => own_cause(colocation, node, device, outcome),
            _ if colocation.cx.kind(graph, node).is_opaque() => (Cause::Opaque, Strength::Firm),
            (_, Outcome::UnknownGroup) => (Cause::UnknownTied, Strength::None),
            (_, Outcome::UnknownNeighbour) => (Cause::UnknownNeighbour, Strength::Firm),
            (_, Outcome::Uncovered) => (Cause::Uncovered, Strength::Firm),
            _ => (Cause::FailedTied, Strength::None),
        };
        let group = &mut strongest[colocation.groups.root(node) as usize];
        *group = strength.max(*group);
        found.push((cause, strength));
    }
    let outweighed = |node: NodeId, strength| {
        choices.devices[node as usize] != Maybe::NONE && strength < strongest[colocation.groups.root(node) as usize]
    };
    let settle = |(node, (cause, strength))| if outweighed(node, strength) { Cause::Tied } else { cause };
    let mut causes: Vec<_> = (0..).zip(found).map(settle).collect();
    for &node in colocation.groups.failures.keys() {
        (causes[node as usize], choices.devices[node as usize]) = (Cause::Failed, Maybe::NONE);
    }
    causes
}

/// What the node's own facts have to say for the device that it got.
fn own_cause(colocation: &mut Colocation, id: NodeId, device: DeviceId, outcome: Outcome) -> (Cause, Strength) {
    let Colocation { cx, graph, groups, .. } = colocation;
    let node = graph.node(id);
    if node.assigned().is_some() {
        let cause = match cx.kinds[node.kind].class {
            Class::Argument => Cause::Argument,
            Class::Result => Cause::Result,
            _ => Cause::Copied,
        };
        return (cause, if cause == Cause::Copied { Strength::Leaning } else { Strength::Firm });
    }
    let (spec, support) = (cx.specs.parsed(node.request).unwrap_or_default(), groups.own_support(id));
    let present = cx.machine.present;
    let honoured = cx.machine.allows(&mut cx.specs, spec, present, device);
    let (asked, most) = match graph.asker(id) {
        Asker::Itself => (Cause::Requested, Strength::Firm),
        Asker::Caller => (Cause::Caller, Strength::Firm),
        // A copy of a request must not outweigh the request itself.
        Asker::Input => (Cause::Copied, Strength::Leaning),
    };
    if honoured && cx.specs.name(spec).id.is_some() {
        return (asked, most);
    }
    let limit = groups.limits.get(&id).copied();
    let (usual, got) = (cx.machine.first(&cx.specs, spec, present), cx.machine.type_of(device));
    let Some(usual) = usual.map(|usual| cx.machine.type_of(usual)) else {
        return (Cause::SoftAbsent, Strength::Partial);
    };
    if usual != got && !support.has(usual) {
        let cause = match limit {
            Some(Limit::HostOnly(_)) => Cause::HostOnly,
            Some(Limit::Inside(..)) => Cause::Inherited,
            _ if honoured => Cause::NoKernel,
            _ => Cause::SoftNoKernel,
        };
        return (cause, Strength::Firm);
    }
    match (outcome, limit) {
        (_, Some(Limit::Inside(_, inner) | Limit::Leaked(_, inner))) if inner != Spec::ANY => {
            (Cause::Inherited, Strength::Leaning)
        }
        _ if !honoured => (Cause::SoftClash, Strength::Overruled),
        (Outcome::FollowedInput, _) => (Cause::FollowedInput, Strength::Leaning),
        (Outcome::FollowedConsumer, _) => (Cause::FollowedConsumer, Strength::Leaning),
        _ if usual != got && support.priority(got) > support.priority(usual) => {
            (Cause::KernelPriority, Strength::Leaning)
        }
        (_, Some(Limit::Inside(..))) if usual != got => (Cause::Inherited, Strength::Leaning),
        _ if spec == Spec::ANY => (Cause::Default, Strength::None),
        _ => (
            asked,
            if cx.specs.name(spec).device_type.is_some() { Strength::Leaning.min(most) } else { Strength::Partial },
        ),
    }
}
