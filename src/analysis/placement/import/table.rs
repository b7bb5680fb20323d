//! The nodes of one body, by name. It holds no text, because the names are in the file.
//!
//! With a million names, a general hash table spends a fifth of the whole run waiting for memory. This one has a
//! single small slot to a name, and asks for many slots at once.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::analysis::placement::NodeId;
use crate::analysis::placement::body::BodyNode;

/// A slot holds a node's number plus one in this many bits, and a few bits of its hash above them.
const NODE_BITS: u32 = 24;
const NODE_MASK: u32 = (1 << NODE_BITS) - 1;
const BATCH: usize = 32;

pub(super) struct Table<'a> {
    slots: Vec<u32>,
    file: &'a [u8],
}

impl<'a> Table<'a> {
    /// Also returns the nodes whose name was taken. There must be no more nodes than the limit allows.
    pub(super) fn new(nodes: &[BodyNode], file: &'a [u8]) -> (Self, Vec<NodeId>) {
        let mut table = Self { slots: vec![0; (nodes.len() * 3 / 2 + 1).next_power_of_two()], file };
        let mut repeated = Vec::new();
        for (first, batch) in (0..).step_by(BATCH).zip(nodes.chunks(BATCH)) {
            let mut hashes = [0; BATCH];
            hashes.iter_mut().zip(batch).for_each(|(hash, node)| *hash = hash_of(node.name.read(file)));
            // These reads do not wait for one another, and leave the slots in the cache.
            std::hint::black_box(hashes.iter().fold(0, |all, &hash| all | table.slots[table.home(hash)]));
            for ((id, node), hash) in (first..).zip(batch).zip(hashes).filter(|((_, node), _)| !node.is_result) {
                match table.probe(hash, node.name.read(file), nodes) {
                    Ok(_) => repeated.push(id),
                    Err(free) => table.slots[free] = tag(hash) | (id + 1),
                }
            }
        }
        (table, repeated)
    }

    pub(super) fn find(&self, name: &[u8], nodes: &[BodyNode]) -> Option<NodeId> {
        self.probe(hash_of(name), name, nodes).ok()
    }

    /// Most inputs come from the last few nodes before `user`, and those are found without the table.
    #[inline]
    pub(super) fn find_near(&self, user: NodeId, name: &[u8], nodes: &[BodyNode]) -> Option<NodeId> {
        const NEAR: NodeId = 8;
        let is_it = |&near: &NodeId| {
            let (node, found) = (&nodes[near as usize], nodes[near as usize].name.read(self.file));
            found.len() == name.len() && found.first() == name.first() && found == name && !node.is_result
        };
        (user.saturating_sub(NEAR)..user).rev().find(is_it).or_else(|| self.find(name, nodes))
    }

    /// The node of that name, or else the free slot where it belongs.
    #[inline]
    fn probe(&self, hash: u64, name: &[u8], nodes: &[BodyNode]) -> Result<NodeId, usize> {
        let mut index = self.home(hash);
        loop {
            let slot = self.slots[index];
            let Some(node) = (slot & NODE_MASK).checked_sub(1) else { return Err(index) };
            if slot & !NODE_MASK == tag(hash) && nodes[node as usize].name.read(self.file) == name {
                return Ok(node);
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    fn home(&self, hash: u64) -> usize {
        hash as usize & (self.slots.len() - 1)
    }
}

/// Only the low 32 bits are used, because that is all that there is on wasm.
#[inline]
fn hash_of(name: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(name);
    hasher.finish()
}

#[inline]
fn tag(hash: u64) -> u32 {
    hash as u32 & !NODE_MASK
}
