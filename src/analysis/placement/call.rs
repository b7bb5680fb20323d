//! A function call, and the policy by which it is inlined. Mirrors `GetFunctionCallInlinePolicy`.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kinds::{Class, Kind, KindId};
use super::names::NameId;
use super::specs::Request;
use super::{CallId, NodeId};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;

/// A call that was inlined, or that is left in the graph.
pub(super) struct Call {
    pub name: NameId,
    pub kind: KindId,
    pub parent: Option<CallId>,
    pub depth: u16,
    pub policy: Policy,
    /// Whether a what-if chose the policy.
    pub overridden: bool,
    /// Whether it stands for a branch or a part of a loop.
    pub is_branch: bool,
    pub stays: Option<Stay>,
    pub written: Request,
    pub request: Request,
    /// The call itself if it stays, else its stand-in.
    pub node: NodeId,
}

/// Why a call is not inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stay {
    Session,
    MustCompile,
    TpuReplicate,
    XlaCluster,
    NoInline,
    ApiImplements,
    Mismatch,
    Recursive,
    Broken,
    /// It is a function of an `If`, `Case` or `While` that is not lowered.
    Unlowered,
}

/// How a function that is not inlined runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Running {
    /// Its body is placed at its first call, from the caller's device.
    Placed,
    /// Op by op, all on the caller's device.
    Whole,
    Compiled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Policy {
    /// The inliner's preset. TensorFlow's lowering never chooses it, so it appears only in a what-if.
    Default,
    SingleDevice,
    MultiDevice,
}

impl Running {
    /// For the functions of a node of this kind.
    pub(super) fn of(kind: &Kind) -> Self {
        if kind.marks.must_compile || kind.marks.tpu_replicate || kind.marks.xla_cluster {
            Self::Compiled
        } else if kind.class == Class::PartitionedCall || (kind.class.is_functional_flow() && kind.marks.switch_merge) {
            Self::Placed
        } else {
            Self::Whole
        }
    }
}

impl Policy {
    pub(crate) const ALL: [Self; 3] = [Self::Default, Self::SingleDevice, Self::MultiDevice];

    pub(crate) fn word(self) -> &'static str {
        ["default", "single_device", "multi_device"][self as usize]
    }

    pub(super) fn of(call: &Kind) -> Self {
        if call.class == Class::PartitionedCall || call.marks.multi_device {
            Self::MultiDevice
        } else {
            Self::SingleDevice
        }
    }
}

impl FromStr for Policy {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let word = text.to_ascii_lowercase().replace('-', "_");
        Self::ALL.into_iter().find(|policy| policy.word() == word).ok_or_else(|| {
            Diagnostic::error("usage", format!("{} is not an inline policy", quoted(text)))
                .hint("use default, single_device or multi_device")
        })
    }
}
