//! Folds a graph by call and name scope. A group is split only when it is opened, so nothing is built for the rest.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::analysis::placement::{NodeId, Placement, Role};

/// A group with more parts than this is cut into runs of neighbours, since a flat graph has no scopes to fold by.
const MOST_PARTS: usize = 18;
const MOST_RUNS: usize = 8;
const PARTS_IN_A_RUN: usize = 12;

/// Stands in a run's label, between its first and its last scope.
pub(crate) const RUN_JOINT: &str = " … ";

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

    /// Empty until [`Group::parts`] has been asked for.
    pub(super) fn known_parts(&self) -> &[Self] {
        self.parts.as_deref().unwrap_or_default()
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
    let mut sizes = vec![0; scopes.ends.len()];
    scope_of_node.iter().for_each(|&scope| sizes[scope as usize] += 1);
    let runs = runs(&sizes);
    let mut members = vec![Vec::new(); runs.len()];
    for (&node, scope) in nodes.iter().zip(scope_of_node) {
        members[runs.partition_point(|run| run.1 < scope as usize)].push(node);
    }
    let group = |((first, last), nodes): ((usize, usize), Vec<NodeId>)| {
        if first < last {
            let label = format!("{}{RUN_JOINT}{}", scopes.name(first), scopes.name(last));
            return Group { label, prefix: prefix.to_owned(), nodes, parts: None };
        }
        let shared = shared_scopes(placement, &nodes, prefix.len() + scopes.name(first).len() + 1);
        let label = match shared[prefix.len()..].trim_end_matches('/') {
            "" => prefix.rsplit_terminator('/').next().unwrap_or_default(),
            label => label,
        };
        Group { label: label.to_owned(), prefix: shared, nodes, parts: None }
    };
    runs.into_iter().zip(members).map(group).collect()
}

/// The first and the last scope of each part. Runs hold about as many ops each, and a large scope stays by itself.
fn runs(sizes: &[usize]) -> Vec<(usize, usize)> {
    let total: usize = sizes.iter().sum();
    let full = total.div_ceil(sizes.len().div_ceil(PARTS_IN_A_RUN).clamp(1, MOST_RUNS));
    let (mut runs, mut room) = (Vec::<(usize, usize)>::new(), 0);
    for (scope, &size) in sizes.iter().enumerate() {
        let is_alone = sizes.len() <= MOST_PARTS || size * MOST_RUNS >= total;
        match runs.last_mut() {
            Some(run) if room > 0 && !is_alone => run.1 = scope,
            _ => {
                runs.push((scope, scope));
                room = if is_alone { 0 } else { full };
            }
        }
        room = room.saturating_sub(size);
    }
    runs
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_scope_is_not_lost_among_many_arguments() {
        let sizes = [&[1; 40][..], &[600, 1, 1]].concat();
        assert_eq!(runs(&sizes), [(0, 39), (40, 40), (41, 42)]);
        assert_eq!(runs(&[1; 20]), [(0, 9), (10, 19)]);
        assert_eq!(runs(&[1, 9]), [(0, 0), (1, 1)]);
    }
}
