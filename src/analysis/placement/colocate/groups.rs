//! Sets of nodes that must share a device, with a record of what tied them. Mirrors `Member` of `colocation_graph.cc`.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::analysis::placement::graph::Maybe;
use crate::analysis::placement::names::NameId;
use crate::analysis::placement::specs::Spec;
use crate::analysis::placement::support::Support;
use crate::analysis::placement::{Context, NodeId};
use crate::machine::device::Merge;

/// What a group may be placed on.
#[derive(Clone, Copy)]
pub(in crate::analysis::placement) struct Bounds {
    /// It is at least as specific as the other two.
    pub requested: Spec,
    /// Where a variable or another resource of the group asks to be.
    pub resource: Spec,
    pub assigned: Maybe,
    pub support: Support,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    parent: NodeId,
    rank: u8,
    /// What the node itself supports.
    own: Support,
    last_tie: Maybe,
    /// Those of the group, if this is its root.
    bounds: Bounds,
}

/// Why two nodes share a device. The first is the consumer, or the bearer of the label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::analysis::placement) enum Bond {
    Resource,
    Reference,
    Dataset,
    Label(NameId),
    /// They meet inside a call that was not inlined.
    Call,
}

#[derive(Clone, Copy)]
pub(in crate::analysis::placement) struct Tie {
    pub ends: [NodeId; 2],
    pub bond: Bond,
    /// The previous tie of each end.
    previous: [Maybe; 2],
}

/// A restriction on a node that neither its request nor its kernels show.
#[derive(Clone, Copy)]
pub(in crate::analysis::placement) enum Limit {
    /// It takes a variant that cannot leave the host, which this node makes or tells of.
    HostOnly(NodeId),
    /// What it is tied to inside this call asks for a device, or lacks a kernel.
    Inside(NodeId, Spec),
    /// A label that it shares with this node could not tie them, but passed on a request.
    Leaked(NodeId, Spec),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::analysis::placement) enum Clash {
    Devices(Spec, Spec),
    Types(Support, Support),
}

#[derive(Default)]
pub(in crate::analysis::placement) struct Groups {
    members: Vec<Member>,
    /// A forest that spans each group.
    ties: Vec<Tie>,
    pub limits: FxHashMap<NodeId, Limit>,
    /// The nodes that an error is about, each with the index of that error.
    pub failures: FxHashMap<NodeId, u32>,
}

impl Tie {
    pub(super) fn new(ends: [NodeId; 2], bond: Bond) -> Self {
        Self { ends, bond, previous: [Maybe::NONE; 2] }
    }

    pub(in crate::analysis::placement) fn other(&self, node: NodeId) -> NodeId {
        self.ends[usize::from(self.ends[0] == node)]
    }
}

impl Groups {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self { members: Vec::with_capacity(count), ..Self::default() }
    }

    pub(super) fn push(&mut self, bounds: Bounds) {
        let parent = self.members.len() as NodeId;
        self.members.push(Member { parent, rank: 0, own: bounds.support, last_tie: Maybe::NONE, bounds });
    }

    /// Union by rank keeps the trees low enough to need no path compression.
    #[inline]
    pub(in crate::analysis::placement) fn root(&self, mut node: NodeId) -> NodeId {
        while self.members[node as usize].parent != node {
            node = self.members[node as usize].parent;
        }
        node
    }

    #[inline]
    pub(in crate::analysis::placement) fn bounds(&self, node: NodeId) -> Bounds {
        self.members[self.root(node) as usize].bounds
    }

    pub(super) fn bounds_mut(&mut self, node: NodeId) -> &mut Bounds {
        let root = self.root(node);
        &mut self.members[root as usize].bounds
    }

    pub(in crate::analysis::placement) fn own_support(&self, node: NodeId) -> Support {
        self.members[node as usize].own
    }

    pub(super) fn restrict(&mut self, node: NodeId, support: Support, limit: Limit) {
        let own = &mut self.members[node as usize].own;
        *own = own.intersect(support).unwrap_or(*own);
        let bounds = self.bounds_mut(node);
        bounds.support = bounds.support.intersect(support).unwrap_or(bounds.support);
        self.limits.insert(node, limit);
    }

    /// Joins along an edge that carries state. If only the requests clash, the source's wins.
    pub(super) fn join_along(&mut self, cx: &mut Context, source: NodeId, tie: Tie) -> Result<(), (Clash, bool)> {
        let target = tie.other(source);
        let (theirs, ours) = (self.bounds(source), self.bounds(target));
        let assigned = [cx.machine.spec(ours.assigned.get()), cx.machine.spec(theirs.assigned.get())];
        for [ours, theirs] in [assigned, [ours.resource, theirs.resource]] {
            if !cx.specs.compatible(ours, theirs) {
                return Err((Clash::Devices(ours, theirs), true));
            }
        }
        if !cx.specs.compatible(theirs.requested, ours.requested) {
            let requested = cx.specs.overlay(theirs.requested, assigned[0]);
            self.bounds_mut(target).requested = cx.specs.overlay(requested, ours.resource);
        }
        self.join(cx, source, tie).map_err(|clash| (clash.swapped(), false))
    }

    /// Joins the groups of the tie's ends. That of `first` survives if their ranks are equal, and leads in a clash.
    pub(super) fn join(&mut self, cx: &mut Context, first: NodeId, tie: Tie) -> Result<(), Clash> {
        let roots = [self.root(first), self.root(tie.other(first))];
        if roots[0] == roots[1] {
            return Ok(());
        }
        let (a, b) = (self.members[roots[0] as usize], self.members[roots[1] as usize]);
        let [root, child] = if a.rank < b.rank { [roots[1], roots[0]] } else { roots };
        let (ours, theirs) = if a.rank < b.rank { (b.bounds, a.bounds) } else { (a.bounds, b.bounds) };
        let merged = merge_names(cx, a.bounds, b.bounds)?;
        // TensorFlow has changed the root's names by the time it finds that no type is left.
        self.members[root as usize].bounds = Bounds { support: ours.support, ..merged };
        let Some(support) = ours.support.intersect(theirs.support) else {
            if merged.requested != ours.requested {
                let near = tie.ends[usize::from(self.root(tie.ends[1]) == root)];
                self.limits.entry(near).or_insert(Limit::Leaked(tie.other(near), merged.requested));
            }
            return Err(Clash::Types(a.bounds.support, b.bounds.support));
        };
        self.members[root as usize].bounds.support = support;
        self.members[root as usize].rank += u8::from(a.rank == b.rank);
        self.members[child as usize].parent = root;
        let index = Maybe::from(self.ties.len() as u32);
        let mut link = |end: NodeId| std::mem::replace(&mut self.members[end as usize].last_tie, index);
        self.ties.push(Tie { previous: [link(tie.ends[0]), link(tie.ends[1])], ..tie });
        Ok(())
    }

    /// The ties of one node, each with its index.
    pub(in crate::analysis::placement) fn ties_of(&self, node: NodeId) -> impl Iterator<Item = (u32, &Tie)> {
        let tie = |index: Maybe| index.get().map(|index| (index, &self.ties[index as usize]));
        std::iter::successors(tie(self.members[node as usize].last_tie), move |(_, last)| {
            tie(last.previous[usize::from(last.ends[1] == node)])
        })
    }

    pub(in crate::analysis::placement) fn tie(&self, index: u32) -> Tie {
        self.ties[index as usize]
    }

    /// The nearest member that passes the test, and the ties that lead there from `start`.
    pub(in crate::analysis::placement) fn find(
        &self,
        start: NodeId,
        test: impl Fn(NodeId) -> bool,
    ) -> Option<(NodeId, Vec<Tie>)> {
        let mut reached_by = FxHashMap::<NodeId, u32>::default();
        let mut queue = VecDeque::from([start]);
        let found = loop {
            let node = queue.pop_front()?;
            if test(node) {
                break node;
            }
            let came_by = reached_by.get(&node).copied();
            for (index, tie) in self.ties_of(node).filter(|&(index, _)| Some(index) != came_by) {
                reached_by.insert(tie.other(node), index);
                queue.push_back(tie.other(node));
            }
        };
        let (mut path, mut node) = (Vec::new(), found);
        while let Some(&index) = reached_by.get(&node) {
            path.push(self.tie(index));
            node = self.tie(index).other(node);
        }
        path.reverse();
        Some((found, path))
    }
}

impl Clash {
    fn swapped(self) -> Self {
        match self {
            Self::Devices(a, b) => Self::Devices(b, a),
            Self::Types(a, b) => Self::Types(b, a),
        }
    }
}

/// Mirrors `Member::MergeDeviceNames`.
#[inline]
fn merge_names(cx: &mut Context, a: Bounds, b: Bounds) -> Result<Bounds, Clash> {
    let (requests, Context { specs, machine, .. }) = (cx.merging(), cx);
    let mut merge = |a, b, how| specs.merge(a, b, how).ok_or(Clash::Devices(a, b));
    let assigned = merge(machine.spec(a.assigned.get()), machine.spec(b.assigned.get()), Merge::Strict)?;
    let resource = merge(a.resource, b.resource, Merge::Strict)?;
    let requested = merge(a.requested, b.requested, requests)?;
    let requested = specs.overlay(requested, assigned);
    Ok(Bounds {
        requested: specs.overlay(requested, resource),
        resource,
        assigned: a.assigned.get().or(b.assigned.get()).into(),
        ..a
    })
}
