//! Folds a graph by call and name scope. A group is split only when it is opened, so nothing is built for the rest.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::placement::{NodeId, Placement, Role};

/// A group with more parts than this is cut into runs of neighbours, since a flat graph has no scopes to fold by.
const MOST_PARTS: usize = 18;
const MOST_RUNS: usize = 8;
const PARTS_IN_A_RUN: usize = 12;

pub(super) struct Group {
    /// Its name within its parent.
    pub label: String,
    /// What its nodes' paths start with: nothing, or scopes that end in `/`.
    pub prefix: String,
    /// Ascending, and not empty unless the graph is.
    pub nodes: Vec<NodeId>,
    parts: Option<Vec<Group>>,
}

impl Group {
    pub(super) fn whole(placement: &Placement) -> Self {
        Self {
            label: "all".to_owned(),
            prefix: String::new(),
            nodes: (0..placement.node_count()).collect(),
            parts: None,
        }
    }

    /// In the order in which they first appear in the graph.
    pub(super) fn parts(&mut self, placement: &Placement) -> &mut [Self] {
        let Self { prefix, nodes, parts, .. } = self;
        parts.get_or_insert_with(|| split(placement, nodes, prefix))
    }
}

/// A node's name with a `/` after it, so that `MatMul` falls into one scope with `MatMul/ReadVariableOp`.
/// What inlining names `Func/CALL/…` goes with its call.
fn write_path<'a>(placement: &Placement, node: NodeId, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    placement.write_name(node, buffer);
    buffer.push('/');
    buffer.strip_prefix("Func/").filter(|_| placement.role(node) != Role::Body).unwrap_or(buffer)
}

fn split(placement: &Placement, nodes: &[NodeId], prefix: &str) -> Vec<Group> {
    let mut scopes = Scopes::default();
    let mut buffer = String::new();
    let scope_of_node: Vec<u32> = (nodes.iter())
        .map(|&node| {
            scopes.number(write_path(placement, node, &mut buffer)[prefix.len()..].split('/').next().unwrap_or(""))
        })
        .collect();
    let count = scopes.ends.len();
    let run = if count <= MOST_PARTS { 1 } else { count.div_ceil(MOST_RUNS.min(count.div_ceil(PARTS_IN_A_RUN))) };
    let mut members = vec![Vec::new(); count.div_ceil(run)];
    nodes.iter().zip(scope_of_node).for_each(|(&node, scope)| members[scope as usize / run].push(node));
    let group = |(index, nodes): (usize, Vec<NodeId>)| {
        let (first, last) = (index * run, count.min((index + 1) * run) - 1);
        if first < last {
            let label = format!("{} … {}", scopes.name(first), scopes.name(last));
            return Group { label, prefix: prefix.to_owned(), nodes, parts: None };
        }
        let shared = shared_scopes(placement, &nodes, prefix.len() + scopes.name(first).len() + 1);
        let label = match shared[prefix.len()..].trim_end_matches('/') {
            "" => prefix.rsplit_terminator('/').next().unwrap_or_default(),
            label => label,
        };
        Group { label: label.to_owned(), prefix: shared, nodes, parts: None }
    };
    members.into_iter().enumerate().map(group).collect()
}

/// The scopes that all the paths start with, which are known to be at least `least` bytes long.
fn shared_scopes(placement: &Placement, nodes: &[NodeId], least: usize) -> String {
    let mut buffer = String::new();
    let mut shared = write_path(placement, nodes[0], &mut buffer).to_owned();
    for &node in &nodes[1..] {
        if shared.len() <= least {
            break;
        }
        let path = write_path(placement, node, &mut buffer);
        let same = shared.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
        shared.truncate(memchr::memrchr(b'/', &shared.as_bytes()[..same]).map_or(0, |slash| slash + 1));
    }
    shared
}

/// Numbers names in the order met. They share one buffer, because a flat graph has a million.
#[derive(Default)]
struct Scopes {
    text: String,
    ends: Vec<usize>,
    numbers: HashTable<(u32, u64)>,
}

impl Scopes {
    fn name(&self, number: usize) -> &str {
        &self.text[number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number]]
    }

    /// The empty name is new each time: two nodes can have one path, and must still come apart.
    fn number(&mut self, name: &str) -> u32 {
        let hash = FxBuildHasher.hash_one(name);
        if let Some(&(number, _)) =
            self.numbers.find(hash, |known| known.1 == hash && self.name(known.0 as usize) == name)
        {
            return number;
        }
        let number = self.ends.len() as u32;
        self.text.push_str(name);
        self.ends.push(self.text.len());
        if !name.is_empty() {
            self.numbers.insert_unique(hash, (number, hash), |known| known.1);
        }
        number
    }
}
