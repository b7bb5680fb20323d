//! A node's reason as a sentence, and the chain of nodes that it rests on.

use std::collections::VecDeque;

use crate::analysis::placement::cause::Cause;
use crate::analysis::placement::colocate::{Limit, Tie};
use crate::analysis::placement::graph::{Asker, Maybe};
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::specs::{Request, Spec};
use crate::analysis::placement::{NodeId, Placement, Problem, Reason, Step};
use crate::base::wording::quoted;
use crate::machine::device::DeviceName;

impl Placement {
    /// The node's reason, then that of the node which it names, and so on.
    pub(crate) fn explain(&self, node: NodeId) -> Vec<Step> {
        let mut seen = vec![false; self.graph.nodes.len()];
        let chain = std::iter::successors(Some(node), |&node| self.rests_on(node));
        let chain: Vec<_> = chain.take_while(|&node| !std::mem::replace(&mut seen[node as usize], true)).collect();
        Step::folded(chain.len(), |index| {
            let node = chain[index];
            let device = self.device(node).map(|device| self.cx.machine.name(device).label());
            Step { node: Some(node), name: self.name(node), device, text: self.why(node) }
        })
    }

    /// The node whose device explains this one's.
    fn rests_on(&self, node: NodeId) -> Option<NodeId> {
        let input = || self.graph.first_input(node).map(|port| port.0);
        match self.causes[node as usize] {
            cause if cause.is_tied() => self.lead(node).map(|tie| tie.other(node)),
            Cause::Copied => input(),
            Cause::Result => {
                let is_bare =
                    |node| self.graph.node(node).request == Request::NONE && self.graph.node(node).assigned().is_none();
                let mut above = std::iter::successors(input(), |&node| self.graph.first_input(node).map(|port| port.0));
                above.find(|&node| self.facts().kind(node).class != Class::Identity || !is_bare(node))
            }
            Cause::FollowedInput => self.graph.inputs(node).next().map(|edge| edge.source),
            Cause::FollowedConsumer => self.graph.outputs(node).next().map(|edge| edge.target),
            Cause::UnknownNeighbour => {
                let is_generator = self.facts().kind(node).generates().is_some();
                let mut consumers = self.graph.outputs(node).map(|edge| edge.target);
                let source = self.graph.inputs(node).next().map(|edge| edge.source);
                if is_generator { consumers.find(|&consumer| self.reason(consumer) == Reason::Unknown) } else { source }
            }
            Cause::HostOnly => match self.groups.limits.get(&node) {
                Some(&Limit::HostOnly(witness)) => Some(witness),
                _ => None,
            },
            Cause::Caller => {
                let call = self.facts().asking_call(self.call_of(node)?);
                Some(self.graph.calls[call as usize].node)
            }
            _ => None,
        }
    }

    /// The first tie on the shortest way to a member that speaks for itself.
    fn lead(&self, node: NodeId) -> Option<Tie> {
        let leads = self.leads.get_or_init(|| {
            let mut leads = vec![Maybe::NONE; self.graph.nodes.len()];
            let is_tied = |node: NodeId| self.causes[node as usize].is_tied();
            // A node without a device is explained by another without one, where there is any.
            for same_sort in [true, false] {
                let mut queue: VecDeque<_> =
                    self.graph.ids().filter(|&node| !is_tied(node) || leads[node as usize] != Maybe::NONE).collect();
                while let Some(node) = queue.pop_front() {
                    for (index, tie) in self.groups.ties_of(node) {
                        let other = tie.other(node);
                        let fits = !same_sort || self.device(node).is_some() == self.device(other).is_some();
                        if fits && is_tied(other) && leads[other as usize] == Maybe::NONE {
                            leads[other as usize] = index.into();
                            queue.push_back(other);
                        }
                    }
                }
            }
            leads
        });
        leads[node as usize].get().map(|index| self.groups.tie(index))
    }

    /// Why the node is on its device, as a lower-case sentence.
    pub(crate) fn why(&self, node: NodeId) -> String {
        let facts = self.facts();
        let (op, next) = (self.op(node), || self.rests_on(node).map(|next| facts.name(next)).unwrap_or_default());
        let own = || facts.own_spec(node);
        match self.causes[node as usize] {
            Cause::Requested | Cause::Caller => facts.stance(node),
            Cause::Whole => "the function runs whole on its caller's device".to_owned(),
            Cause::Argument => self.why_argument(node),
            Cause::Result if self.rests_on(node).is_some_and(|source| self.device(source) != self.device(node)) => {
                format!("a result goes where {} asks to be, or to the default device if there is no such one", next())
            }
            Cause::Result => format!("it returns the value of {}, and takes its device", next()),
            Cause::Copied => format!("it copies the device of its input {}", next()),
            Cause::NoKernel => facts.lack(node, own()),
            Cause::KernelPriority => {
                format!("of the kernels of {op}, the one for this type of device has the higher priority")
            }
            Cause::HostOnly | Cause::Inherited => facts.limit_text(node).unwrap_or_default() + &self.overruled(node),
            Cause::Tied => self.tie_text(node) + &self.overruled(node),
            Cause::SoftAbsent => {
                format!("{}, but there is no such device, so soft placement chose another", facts.stance(node))
            }
            Cause::SoftNoKernel => {
                format!("{}, but {}, so soft placement moved it", facts.stance(node), facts.lack(node, own()))
            }
            Cause::SoftClash => format!(
                "{}, but an op that it is tied to asks otherwise, so soft placement dropped that",
                facts.stance(node)
            ),
            Cause::FollowedInput if op == "Identity" => {
                format!("an Identity between two equal requests joins its input {}", next())
            }
            Cause::FollowedInput => format!("{op} needs no data, so it joins its input {}", next()),
            Cause::FollowedConsumer => format!("it has no inputs, so it joins its consumer {}", next()),
            Cause::Default if self.device(node) == self.cx.machine.default => {
                "nothing restricts it, so it takes the default device".to_owned()
            }
            Cause::Default => "nothing restricts it, so it takes the first device in TensorFlow's order".to_owned(),
            Cause::Opaque if facts.kind(node).class == Class::Unknown => {
                format!("the op {} is unknown, and so are its kernels", quoted(op))
            }
            Cause::Opaque => "it belongs to an XLA cluster, which TensorFlow rewrites before it places".to_owned(),
            Cause::UnknownTied => self.tie_text(node) + ", whose device is unknown",
            Cause::UnknownNeighbour => format!("it would join {}, whose device is unknown", next()),
            Cause::Uncovered => {
                "it would go to a TPU or another type of device whose kernels are not known here".to_owned()
            }
            Cause::FailedTied => self.tie_text(node) + ", which cannot be placed",
            Cause::Failed => self.why_failed(node),
        }
    }

    fn tie_text(&self, node: NodeId) -> String {
        self.lead(node).map_or_else(|| "it is tied to other ops".to_owned(), |tie| self.facts().tie_text(node, tie))
    }

    /// A clause for a node whose own request lost.
    fn overruled(&self, id: NodeId) -> String {
        let node = self.graph.node(id);
        let name = self.cx.specs.name(self.cx.specs.parsed(node.request).unwrap_or(Spec::ANY));
        if self.graph.asker(id) == Asker::Input || self.is_on(id, name) {
            return String::new();
        }
        let group = self.cx.specs.name(self.groups.bounds(id).requested);
        let how = if self.is_on(id, group) { "which overrides" } else { "so soft placement drops" };
        format!(", {how} its request for {}", self.request(id))
    }

    /// Whether the name selects the node's device, if it has one.
    pub(super) fn is_on(&self, node: NodeId, name: &DeviceName) -> bool {
        self.device(node).is_none_or(|device| name.selects(self.cx.machine.name(device)))
    }

    /// The member whose own reason speaks for a node's group.
    pub(super) fn decider(&self, mut node: NodeId) -> NodeId {
        while let Some(tie) = self.lead(node) {
            node = tie.other(node);
        }
        node
    }

    fn why_argument(&self, node: NodeId) -> String {
        let dtype = self.facts().kind(node).output(0);
        let given = self.cx.setup.caller.as_ref().and_then(|caller| caller.resources.get(node as usize)?.as_ref());
        match self.device(node) {
            _ if given.is_some() => "it is a resource argument, which stays where the caller has it".to_owned(),
            device if device == self.cx.machine.default => {
                "it is an argument, taken to be on the default device".to_owned()
            }
            _ => format!("it is an argument of type {dtype}, taken to be on the host"),
        }
    }

    fn why_failed(&self, node: NodeId) -> String {
        let error = self.groups.failures.get(&node).and_then(|&index| self.errors().get(index as usize));
        match error {
            Some(Problem { node: Some(first), message, .. }) if *first != self.name(node) => {
                format!("it fails like {first}: {message}")
            }
            _ => error.map(|error| error.message.clone()).unwrap_or_default(),
        }
    }
}
