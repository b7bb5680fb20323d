//! The instructions that communicate.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::groups::Devices;
use super::hlo::{Computation, Instruction, Module, Source, arrays, elements};
use super::runs::Runs;
use crate::analysis::collectives::{Exchange, Operation};
use crate::base::diagnostic::Result;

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

    fn of(instruction: &Instruction) -> Option<Self> {
        let opcode = instruction.opcode.strip_suffix("-start").unwrap_or(instruction.opcode);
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

pub(super) fn find<'a>(module: &Module<'a>, runs: &[Runs], devices: &mut Devices<'a>) -> Result<Vec<Collective>> {
    let mut found = Vec::new();
    for (computation, runs) in module.computations.iter().zip(runs).filter(|(_, runs)| runs.is_reached) {
        for instruction in &computation.instructions {
            let Some(kind) = Kind::of(instruction).filter(|_| !is_later_piece(computation, instruction)) else {
                continue;
            };
            let (kind, scope, [operand_bytes, result_bytes]) =
                measure(computation, instruction, kind).ok_or_else(|| module.unreadable(instruction, "shapes"))?;
            let members = (scope == Scope::Devices).then(|| devices.members(module, instruction, kind)).transpose()?;
            let (groups, pairs) = if kind.has_pairs() { (None, members) } else { (members, None) };
            let around = || std::iter::once(instruction).chain(runs.wrappers.iter().copied());
            found.push(Collective {
                name: instruction.name.to_owned(),
                kind,
                scope,
                groups,
                pairs,
                axes: None,
                operand_bytes,
                result_bytes,
                sent_bytes: 0,
                executions: runs.count,
                in_loop: runs.in_loop,
                conditional: runs.in_branch,
                source: around().find_map(|it| module.source(it)),
                op_name: around().find_map(Instruction::op_name),
                estimated_seconds: None,
            });
        }
    }
    Ok(found)
}

/// A TPU repeats one collective in a chain of fusions, and answers a `send` between slices with a `recv`.
fn is_later_piece(computation: &Computation, instruction: &Instruction) -> bool {
    let marks = instruction.attributes.within("frontend_attributes");
    let starts = |it: &Instruction| it.attributes.get("custom_call_target") == Some("\"AsyncCollectiveStart\"");
    (marks.find("chain_id").is_some() && !computation.instructions.iter().any(starts))
        || (instruction.opcode == "recv" && marks.find("_xla_megascale_transfer_type").is_some())
}

/// Its true kind, its scope, and the bytes of its operands and its result.
fn measure(computation: &Computation, instruction: &Instruction, mut kind: Kind) -> Option<(Kind, Scope, [u64; 2])> {
    let bytes = |shape: &str| arrays(shape)?.iter().try_fold(0u64, |sum, it| sum.checked_add(it.payload_bytes));
    let element = |shape, index: usize| elements(shape)?.get(index).copied();
    let operands = instruction.operands.iter().take(if kind == Kind::RaggedAllToAll { 1 } else { usize::MAX });
    let sent = operands.map(|&it| bytes(computation.shape_of(it)?)).try_fold(0u64, |sum, it| sum.checked_add(it?))?;
    let (marks, mut scope) = (instruction.attributes.within("frontend_attributes"), Scope::Devices);
    if matches!(kind, Kind::Infeed | Kind::Outfeed) || instruction.attributes.is_set("is_host_transfer") {
        scope = Scope::Host;
    }
    let received = match kind {
        Kind::Send if let Some(transfer) = marks.text("_xla_megascale_transfer_type") => {
            let named = Kind::ALL.iter().find(|kind| kind.1 == transfer.to_ascii_lowercase().replace('_', "-"));
            (kind, scope) = (named.map_or(Kind::Permute, |kind| kind.0), Scope::Slices);
            let key =
                |it: &Instruction| it.attributes.within("frontend_attributes").text("_xla_host_transfer_rendezvous");
            let answer = computation.instructions.iter().find(|it| it.opcode == "recv" && key(it) == key(instruction));
            answer.map_or(Some("()"), |answer| element(answer.shape, 0))?
        }
        Kind::Send | Kind::Outfeed => "()",
        Kind::Recv | Kind::Infeed => element(instruction.shape, 0)?,
        // A TPU writes a reduce-scatter as an all-reduce and a slice.
        Kind::AllReduce if computation.name.starts_with("all-reduce-scatter") => {
            kind = Kind::ReduceScatter;
            computation.root().shape
        }
        // An older `all-reduce-start` has the shape of its result. All other starts have their operands before it.
        Kind::AllReduce if !instruction.shape.starts_with("((") => instruction.shape,
        _ if instruction.opcode.ends_with("-start") => element(instruction.shape, 1)?,
        _ => instruction.shape,
    };
    Some((kind, scope, [sent, bytes(received)?]))
}
