//! Finds the instructions that communicate, in each form that XLA gives them.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::groups::Devices;
use super::hlo::{Computation, Instruction, Module, arrays, elements};
use super::runs::Runs;
use super::{Collective, Kind, Scope};
use crate::base::diagnostic::Result;

pub(super) fn collectives<'a>(
    module: &Module<'a>,
    runs: &[Runs],
    devices: &mut Devices<'a>,
) -> Result<Vec<Collective>> {
    let mut found = Vec::new();
    for (computation, runs) in module.computations.iter().zip(runs).filter(|(_, runs)| runs.is_reached) {
        let known = OnceCell::new();
        for (instruction, kind) in
            computation.instructions.iter().filter_map(|it| Some((it, Kind::of_opcode(it.opcode)?)))
        {
            let siblings = known.get_or_init(|| Siblings::of(computation));
            if siblings.is_later_piece(instruction) {
                continue;
            }
            let (kind, scope, [operand_bytes, result_bytes]) = measure(computation, siblings, instruction, kind)
                .ok_or_else(|| module.unreadable(instruction, "shapes"))?;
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

/// What the rest of a computation says about a TPU's collectives, which come in several pieces.
struct Siblings<'a> {
    starts_chain: bool,
    /// The shape of each `recv` between slices, by its rendezvous.
    answers: FxHashMap<&'a str, &'a str>,
}

impl<'a> Siblings<'a> {
    fn of(computation: &Computation<'a>) -> Self {
        let with = |opcode| computation.instructions.iter().filter(move |it| it.opcode == opcode);
        Self {
            starts_chain: with("custom-call")
                .any(|it| it.attributes.get("custom_call_target") == Some("\"AsyncCollectiveStart\"")),
            answers: with("recv").filter_map(|it| Some((rendezvous(it)?, it.shape))).collect(),
        }
    }

    /// One collective is repeated in a chain of fusions, and a `send` between slices is answered by a `recv`.
    fn is_later_piece(&self, instruction: &Instruction) -> bool {
        let marks = instruction.attributes.within("frontend_attributes");
        (marks.find("chain_id").is_some() && !self.starts_chain)
            || (instruction.opcode == "recv" && marks.find("_xla_megascale_transfer_type").is_some())
    }
}

fn rendezvous<'a>(instruction: &Instruction<'a>) -> Option<&'a str> {
    instruction.attributes.within("frontend_attributes").get("_xla_host_transfer_rendezvous")
}

/// Its true kind, its scope, and the bytes of its operands and its result.
fn measure(
    computation: &Computation,
    siblings: &Siblings,
    instruction: &Instruction,
    mut kind: Kind,
) -> Option<(Kind, Scope, [u64; 2])> {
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
            rendezvous(instruction).and_then(|key| siblings.answers.get(key)).map_or(Some("()"), |it| element(it, 0))?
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
