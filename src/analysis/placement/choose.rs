//! Gives each node one of its group's devices. Mirrors `Placer::Run`.

use super::colocate::{Colocation, Fault};
use super::graph::Maybe;
use super::kinds::Class;
use super::specs::{Request, Spec};
use super::support::DeviceType;
use super::{DeviceId, NodeId, tick};

/// How a node came by its device, or why it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    /// It took its group's first candidate, or the device on which the group was already fixed.
    Chosen,
    FollowedInput,
    FollowedConsumer,
    /// Its group holds an unknown op.
    UnknownGroup,
    /// It would follow a node whose device is not known.
    UnknownNeighbour,
    /// It would go to a type of device that the registry does not cover.
    Uncovered,
    /// No device is left for its group.
    Failed,
}

#[derive(Default)]
pub(super) struct Choices {
    pub devices: Vec<Maybe>,
    pub outcomes: Vec<Outcome>,
}

struct Chooser<'a, 'b> {
    colocation: &'a mut Colocation<'b>,
    choices: Choices,
    /// By root: the device on which a group is fixed, or why it will have none.
    fixed: Vec<Maybe>,
    stuck: Vec<Option<Outcome>>,
}

pub(super) fn choose(colocation: &mut Colocation) -> Choices {
    let (graph, count) = (colocation.graph, colocation.graph.nodes.len());
    // A node can follow one that the runtime assigned even before that one has had its turn.
    let choices = Choices {
        devices: graph.nodes.iter().map(|node| node.assigned).collect(),
        outcomes: vec![Outcome::Chosen; count],
    };
    let mut chooser = Chooser { colocation, choices, fixed: vec![Maybe::NONE; count], stuck: vec![None; count] };
    chooser.set_aside_unknown_ops();
    let mut generators = Vec::new();
    for node in graph.ids() {
        tick(chooser.colocation.report, "Choosing devices", node as usize, Some(count));
        if let Some(device) = graph.node(node).assigned() {
            chooser.assign(node, device, Outcome::Chosen);
        } else if chooser.colocation.cx.kind(graph, node).generates().is_some_and(|dtype| !dtype.is_reference()) {
            generators.push(node);
        } else {
            chooser.place(node, chooser.input_to_follow(node), Outcome::FollowedInput);
        }
    }
    for node in generators {
        chooser.place(node, chooser.consumer_to_follow(node), Outcome::FollowedConsumer);
    }
    chooser.choices
}

impl Chooser<'_, '_> {
    fn set_aside_unknown_ops(&mut self) {
        let Colocation { cx, graph, groups, .. } = &*self.colocation;
        if cx.kinds.any(|kind| kind.is_opaque()) {
            for node in graph.ids().filter(|&node| cx.kind(graph, node).is_opaque()) {
                self.stuck[groups.root(node) as usize] = Some(Outcome::UnknownGroup);
            }
        }
    }

    /// `Shape`, `Size` and `Rank` follow their oldest edge. So does an `Identity` in a row of equal requests.
    fn input_to_follow(&self, node: NodeId) -> Option<NodeId> {
        let graph = self.colocation.graph;
        let class = self.colocation.cx.kind(graph, node).class;
        let source = matches!(class, Class::Metadata | Class::Identity).then(|| graph.inputs(node).next())??.source;
        if class == Class::Metadata {
            return Some(source);
        }
        let identity = graph.node(node);
        let edge_counts = (graph.inputs(node).len(), graph.outputs(node).len() + usize::from(identity.before_sink));
        let after = graph.outputs(node).next().map_or(Request::NONE, |edge| graph.node(edge.target).request);
        (identity.request == Request::NONE && edge_counts == (1, 1) && graph.node(source).request == after)
            .then_some(source)
    }

    /// A consumer of a generator, if they are all on one device or one's device is not known.
    fn consumer_to_follow(&self, node: NodeId) -> Option<NodeId> {
        let mut consumers = self.colocation.graph.outputs(node).map(|edge| edge.target);
        let mut known = consumers.clone().filter(|&consumer| !self.is_unknown(consumer));
        let device = |consumer: NodeId| self.choices.devices[consumer as usize];
        let first = known.next();
        let agree = first.is_none_or(|first| known.all(|other| device(other) == device(first)));
        consumers.find(|&consumer| self.is_unknown(consumer)).or(first).filter(|_| agree)
    }

    fn is_unknown(&self, node: NodeId) -> bool {
        matches!(
            self.choices.outcomes[node as usize],
            Outcome::UnknownGroup | Outcome::UnknownNeighbour | Outcome::Uncovered
        )
    }

    fn place(&mut self, node: NodeId, neighbour: Option<NodeId>, following: Outcome) {
        let root = self.colocation.groups.root(node);
        if let Some(outcome) = self.stuck[root as usize] {
            return self.choices.outcomes[node as usize] = outcome;
        }
        let (spec, first) = match self.candidates(root) {
            Ok(found) => found,
            Err(requested) => {
                self.colocation.fail(node, Fault::NoCandidate(requested));
                return self.give_up(node, Outcome::Failed);
            }
        };
        let Some(neighbour) = neighbour.filter(|_| self.fixed[root as usize] == Maybe::NONE) else {
            return self.assign(node, first, Outcome::Chosen);
        };
        let (support, is_unknown) = (self.colocation.groups.bounds(root).support, self.is_unknown(neighbour));
        let cx = &mut *self.colocation.cx;
        let is_rival = |other| other != first && support.has(cx.machine.type_of(other));
        match self.choices.devices[neighbour as usize].get() {
            Some(device) if cx.machine.allows(&mut cx.specs, spec, support, device) => {
                self.assign(node, device, following);
            }
            None if is_unknown && cx.machine.matching(cx.specs.name(spec)).any(is_rival) => {
                self.give_up(node, Outcome::UnknownNeighbour);
            }
            _ => self.assign(node, first, Outcome::Chosen),
        }
    }

    /// The name that a group's candidates match, and the first of them; else the name that none matches.
    fn candidates(&mut self, root: NodeId) -> Result<(Spec, DeviceId), Spec> {
        let (bounds, cx) = (self.colocation.groups.bounds(root), &mut *self.colocation.cx);
        if let Some(device) = self.fixed[root as usize].get() {
            let spec = cx.machine.spec(Some(device));
            return if bounds.support.has(cx.machine.type_of(device)) { Ok((spec, device)) } else { Err(spec) };
        }
        if let Some(first) = cx.machine.first(&cx.specs, bounds.requested, bounds.support) {
            return Ok((bounds.requested, first));
        }
        // Soft placement moves a resource only if nothing else helps.
        let assigned = cx.machine.spec(bounds.assigned.get());
        let firm = [cx.specs.overlay(assigned, bounds.resource), assigned];
        let soft = firm.into_iter().filter(|_| cx.setup.soft_placement).find_map(|firm| {
            let spec = cx.specs.relax(bounds.requested, firm);
            Some((spec, cx.machine.first(&cx.specs, spec, bounds.support)?))
        });
        soft.ok_or(bounds.requested)
    }

    fn assign(&mut self, node: NodeId, device: DeviceId, outcome: Outcome) {
        let root = self.colocation.groups.root(node);
        if self.colocation.cx.machine.type_of(device) == DeviceType::Uncovered {
            return self.give_up(node, Outcome::Uncovered);
        }
        if self.colocation.groups.bounds(root).assigned.get().is_some_and(|assigned| assigned != device) {
            self.colocation.fail(node, Fault::Contradiction);
            return self.give_up(node, Outcome::Failed);
        }
        self.fixed[root as usize] = device.into();
        (self.choices.devices[node as usize], self.choices.outcomes[node as usize]) = (device.into(), outcome);
    }

    fn give_up(&mut self, node: NodeId, outcome: Outcome) {
        let for_the_rest = if outcome == Outcome::UnknownNeighbour { Outcome::UnknownGroup } else { outcome };
        self.stuck[self.colocation.groups.root(node) as usize] = Some(for_the_rest);
        (self.choices.devices[node as usize], self.choices.outcomes[node as usize]) = (Maybe::NONE, outcome);
    }
}
