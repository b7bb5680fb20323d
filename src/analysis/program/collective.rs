//! A collective, and what it sends.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hlo::Source;
use crate::analysis::collectives::{Exchange, Operation};

/// Groups or pairs of positions. Equal ones are the same allocation.
pub(crate) type Members = Rc<Vec<Vec<u32>>>;

/// One instruction that communicates. All bytes are those of one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramCollective")]
pub(crate) struct Collective {
    pub name: String,
    pub kind: Kind,
    pub scope: Scope,
    /// Positions in the mesh, in row-major order.
    pub groups: Option<Members>,
    /// Each is a sender and a receiver.
    pub pairs: Option<Members>,
    /// The mesh axes along which its members differ.
    pub axes: Option<Vec<String>>,
    pub operand_bytes: u64,
    pub result_bytes: u64,
    /// What a device sends to others in one execution, by a ring or a direct exchange.
    pub sent_bytes: u64,
    /// In one run, with every branch taken. It is `null` in a loop whose count the text does not fix.
    pub executions: Option<u64>,
    pub in_loop: bool,
    pub conditional: bool,
    pub source: Option<Source>,
    /// JAX's path to the op that needed it.
    pub op_name: Option<String>,
    /// For one execution, on the machine that was given.
    pub estimated_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "CollectiveKind")]
pub(crate) enum Kind {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    RaggedAllToAll,
    #[serde(rename = "collective-permute")]
    Permute,
    #[serde(rename = "collective-broadcast")]
    Broadcast,
    #[serde(rename = "collective-reduce")]
    Reduce,
    Send,
    Recv,
    Infeed,
    Outfeed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "CollectiveScope")]
pub(crate) enum Scope {
    Devices,
    Host,
    /// Between the slices of a TPU.
    Slices,
}

impl Kind {
    pub(crate) const ALL: [(Self, &str); 12] = [
        (Self::AllReduce, "all-reduce"),
        (Self::AllGather, "all-gather"),
        (Self::ReduceScatter, "reduce-scatter"),
        (Self::AllToAll, "all-to-all"),
        (Self::RaggedAllToAll, "ragged-all-to-all"),
        (Self::Permute, "collective-permute"),
        (Self::Broadcast, "collective-broadcast"),
        (Self::Reduce, "collective-reduce"),
        (Self::Send, "send"),
        (Self::Recv, "recv"),
        (Self::Infeed, "infeed"),
        (Self::Outfeed, "outfeed"),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(super) fn of_opcode(opcode: &str) -> Option<Self> {
        let opcode = opcode.strip_suffix("-start").unwrap_or(opcode);
        Self::ALL.iter().find(|kind| kind.1 == opcode).map(|kind| kind.0)
    }

    pub(super) fn has_pairs(self) -> bool {
        matches!(self, Self::Permute | Self::Send | Self::Recv)
    }
}

impl Collective {
    pub(crate) fn members(&self) -> Option<&Members> {
        self.groups.as_ref().or(self.pairs.as_ref())
    }

    /// What a device sends for it in one run. A loop without a count is taken to run once.
    pub(crate) fn total_bytes(&self) -> u64 {
        self.sent_bytes.saturating_mul(self.executions.unwrap_or(1))
    }

    pub(crate) fn total_seconds(&self) -> Option<f64> {
        Some(self.estimated_seconds? * self.executions.unwrap_or(1) as f64)
    }

    /// What it is to the cost model, and its size there. What a `recv` gets is counted at its `send`.
    pub(super) fn exchange(&self, slices: u32) -> Option<(Exchange, u64)> {
        let (among, devices) = (Exchange::Among, self.group_size(slices));
        Some(match self.kind {
            _ if self.scope == Scope::Host || devices < 2 => return None,
            Kind::AllReduce => (among(Operation::AllReduce), self.operand_bytes),
            Kind::AllGather => (among(Operation::AllGather), self.result_bytes),
            Kind::ReduceScatter => (among(Operation::ReduceScatter), self.operand_bytes),
            Kind::AllToAll | Kind::RaggedAllToAll => {
                (among(Operation::AllToAll), self.operand_bytes.saturating_mul(devices))
            }
            Kind::Permute | Kind::Broadcast | Kind::Reduce | Kind::Send => (Exchange::Chain, self.operand_bytes),
            Kind::Recv | Kind::Infeed | Kind::Outfeed => return None,
        })
    }

    /// Of the largest group. A device that is paired with itself is alone.
    fn group_size(&self, slices: u32) -> u64 {
        match (&self.groups, &self.pairs) {
            (Some(groups), _) => groups.iter().map(Vec::len).max().unwrap_or(0) as u64,
            (_, Some(pairs)) => 1 + u64::from(pairs.iter().any(|pair| pair[0] != pair[1])),
            _ => slices.into(),
        }
    }

    pub(super) fn count_sent_bytes(&mut self, slices: u32) {
        let devices = self.group_size(slices);
        let of_others = |bytes: u64| bytes - bytes / devices;
        self.sent_bytes = match self.exchange(slices) {
            None => 0,
            // The data decide how much of it moves.
            Some(_) if self.kind == Kind::RaggedAllToAll => self.operand_bytes,
            Some((Exchange::Chain, size)) => size,
            Some((Exchange::Among(Operation::AllToAll), _)) => of_others(self.operand_bytes),
            Some((Exchange::Among(Operation::AllReduce), size)) => of_others(size).saturating_mul(2),
            Some((_, size)) => of_others(size),
        };
    }
}
