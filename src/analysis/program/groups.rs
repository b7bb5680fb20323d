//! Turns a module's lists of devices into positions. Many instructions share a few lists, so each is kept once.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::collective::{Kind, Members};
use super::hlo::{Cursor, Instruction, MAX_DEVICES, Module, Tiling, read_groups, read_lists};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::sort::Sort as _;
use crate::base::wording::{counted, number};

/// Of all distinct lists together, written out. A pod's 9,216 chips could have 5,000 of them.
const MAX_MEMBERS: usize = 50_000_000;
/// What a list of its own takes in memory, in members.
const MEMBERS_PER_LIST: usize = 10;

pub(super) struct Devices<'a> {
    pub replicas: u32,
    pub partitions: u32,
    spelled: FxHashMap<(&'a str, Numbering), Members>,
    distinct: FxHashSet<Members>,
    tilings: FxHashMap<&'a str, Option<Rc<Tiling>>>,
    members: usize,
}

/// What the numbers in an instruction's lists stand for. These are XLA's `CollectiveOpGroupMode`s.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Numbering {
    Positions,
    /// Each partition has these groups of replicas.
    Replicas,
    /// Each replica has these groups of partitions.
    Partitions,
    /// A group takes in every partition of its replicas.
    WholeReplicas,
}

impl<'a> Devices<'a> {
    pub(super) fn of(module: &Module) -> Result<Self> {
        let count = |key| module.header.find(key).map_or(Some(1), |mut it| it.number::<u32>());
        let counts = count("replica_count").zip(count("num_partitions"));
        let is_possible = |&(a, b): &(u32, u32)| (1..=MAX_DEVICES).contains(&a.saturating_mul(b));
        let (replicas, partitions) = counts.filter(is_possible).ok_or_else(|| {
            let message = format!("the HLO module is not for 1 to {} devices, which is the limit", number(MAX_DEVICES));
            Diagnostic::error("limit", message).hint("check `num_partitions` and `replica_count` in its first line")
        })?;
        let (spelled, distinct, tilings) = Default::default();
        Ok(Self { replicas, partitions, spelled, distinct, tilings, members: 0 })
    }

    pub(super) fn count(&self) -> u32 {
        self.replicas * self.partitions
    }

    pub(super) fn tiling(&mut self, sharding: &'a str) -> Result<Option<Rc<Tiling>>> {
        if let Some(known) = self.tilings.get(sharding) {
            return Ok(known.clone());
        }
        let tiling = Tiling::read(sharding).map(Rc::new);
        self.spend(tiling.as_ref().map_or(0, |it| it.devices.len()))?;
        self.tilings.insert(sharding, tiling.clone());
        Ok(tiling)
    }

    /// The groups or the pairs of a collective between devices.
    pub(super) fn members(&mut self, module: &Module, instruction: &Instruction<'a>, kind: Kind) -> Result<Members> {
        let attributes = instruction.attributes;
        let spelling = match kind {
            Kind::Permute => attributes.get("source_target_pairs"),
            Kind::Send | Kind::Recv => {
                attributes.within("frontend_attributes").get("_xla_send_recv_source_target_pairs")
            }
            _ => attributes.find("replica_groups").map_or(Some("{}"), groups_at),
        };
        let unreadable = || module.unreadable(instruction, if kind.has_pairs() { "pairs" } else { "groups" });
        let spelling = spelling.ok_or_else(unreadable)?.trim_matches('"');
        let numbering = match kind {
            _ if attributes.is_set("use_global_device_ids") => Numbering::Positions,
            _ if attributes.find("channel_id").is_none() => Numbering::Replicas,
            Kind::AllReduce | Kind::AllGather | Kind::ReduceScatter => Numbering::WholeReplicas,
            _ => Numbering::Partitions,
        };
        if let Some(known) = self.spelled.get(&(spelling, numbering)) {
            return Ok(known.clone());
        }
        let mut lists = self.written_out(spelling, numbering, kind.has_pairs()).ok_or_else(|| {
            unreadable().amended(|it| it.message += &format!(", in a module for {}", counted(self.count(), "device")))
        })?;
        self.spend(lists.iter().map(|list| list.len() + MEMBERS_PER_LIST).sum())?;
        lists.small_sort();
        let members = self.distinct.get(&lists).cloned().unwrap_or_else(|| Rc::new(lists));
        self.distinct.insert(members.clone());
        self.spelled.insert((spelling, numbering), members.clone());
        Ok(members)
    }

    fn written_out(&self, spelling: &str, mut numbering: Numbering, are_pairs: bool) -> Option<Vec<Vec<u32>>> {
        let (cursor, replicas, partitions) = (&mut Cursor::new(spelling), self.replicas, self.partitions);
        let mut lists = if are_pairs { read_lists(cursor) } else { read_groups(cursor, self.count()) }?;
        // XLA is moving away from channels, and with one replica these numbers can only be partitions.
        if replicas == 1 && lists.iter().flatten().any(|&member| member > 0) {
            numbering = Numbering::Positions;
        }
        let range = match numbering {
            Numbering::Positions => self.count(),
            Numbering::Partitions => partitions,
            Numbering::Replicas | Numbering::WholeReplicas => replicas,
        };
        if lists.is_empty() && !are_pairs {
            lists.push((0..range).collect());
        }
        // A device is in one group at most, or sends and receives once at most.
        let mut seen = vec![[false; 2]; range as usize];
        for list in &lists {
            for (place, &member) in list.iter().enumerate() {
                let seen = seen.get_mut(member as usize)?.get_mut(if are_pairs { place } else { 0 })?;
                (!std::mem::replace(seen, true)).then_some(())?;
            }
            (list.len() > usize::from(are_pairs)).then_some(())?;
        }
        let copies = |count: u32, position: &dyn Fn(u32, u32) -> u32| {
            let copy = |copy| lists.iter().map(move |list| list.iter().map(|&member| position(copy, member)).collect());
            (0..count).flat_map(copy).collect()
        };
        let whole = |list: &Vec<u32>| list.iter().flat_map(|it| it * partitions..(it + 1) * partitions).collect();
        Some(match numbering {
            Numbering::Positions => lists,
            Numbering::Replicas => copies(partitions, &|partition, replica| replica * partitions + partition),
            Numbering::Partitions => copies(replicas, &|replica, partition| replica * partitions + partition),
            Numbering::WholeReplicas => lists.iter().map(whole).collect(),
        })
    }

    fn spend(&mut self, members: usize) -> Result<()> {
        self.members += members;
        if self.members > MAX_MEMBERS {
            let message = format!("its distinct groups go past the limit of {} members in all", number(MAX_MEMBERS));
            return Err(Diagnostic::error("limit", message).hint("compile it for fewer devices"));
        }
        Ok(())
    }
}

/// The spelling with a mesh may go on past a comma.
fn groups_at(start: Cursor<'_>) -> Option<&str> {
    let mut cursor = start;
    if cursor.value()?.ends_with(']') && cursor.eat(", device_ids=") {
        cursor.value()?;
    }
    Some(cursor.since(start))
}
