//! The placer's errors in words, each with the member that causes it and the ties that lead there.

use super::groups::Clash;
use super::{Bond, Colocation, Facts, Limit, Tie};
use crate::analysis::advice;
use crate::analysis::placement::specs::Spec;
use crate::analysis::placement::support::{self, DeviceType, Lack};
use crate::analysis::placement::{Context, NodeId, Problem, Step};
use crate::base::wording::list;
use crate::machine::device::DeviceName;

#[derive(Clone, Copy, Hash)]
pub(in crate::analysis::placement) enum Fault {
    NoKernel,
    Malformed,
    /// The runtime assigned it a device on which it has no kernel.
    Unassignable,
    /// The clash names this node's side first.
    Conflict {
        kind: &'static str,
        other: NodeId,
        bond: Bond,
        clash: Clash,
    },
    Recursive,
    /// A call whose inputs or outputs are not its function's.
    Mismatch,
    /// No device is left for its group, which asks for this name.
    NoCandidate(Spec),
    /// The choice for its group is not the device that a member was assigned.
    Contradiction,
}

impl Clash {
    pub(super) fn colocation_kind(self) -> &'static str {
        if matches!(self, Self::Devices(..)) { "colocation_device_conflict" } else { "colocation_type_conflict" }
    }
}

impl Colocation<'_> {
    #[cold]
    pub(in crate::analysis::placement) fn fail(&mut self, node: NodeId, fault: Fault) {
        let Context { machine, specs, errors, .. } = self.cx;
        let is_absent =
            matches!(fault, Fault::NoCandidate(spec) if machine.first(specs, spec, machine.present).is_none());
        let mut errors = std::mem::take(errors);
        let facts = Facts { cx: self.cx, graph: self.graph, groups: &self.groups };
        let (kind, request) = (self.graph.node(node).kind, self.graph.node(node).request);
        let likeness = match fault {
            Fault::Conflict { kind, clash, .. } => {
                (Fault::Conflict { kind, other: 0, bond: Bond::Call, clash }, None, None)
            }
            Fault::Malformed => (fault, None, Some(request)),
            // A device that is not there is one problem, whatever the ops that ask for it.
            _ if is_absent => (fault, None, None),
            _ => (fault, Some(kind), None),
        };
        let index = errors.add(likeness, || Some(facts.name(node)), || facts.describe(node, fault));
        self.cx.errors = errors;
        self.groups.failures.entry(node).or_insert(index);
    }
}

impl Facts<'_> {
    fn describe(&self, node: NodeId, fault: Fault) -> Problem {
        let kind = self.kind(node);
        match fault {
            Fault::NoKernel => self.describe_no_kernel(node),
            Fault::Malformed => {
                let parsed = self.cx.specs.text(self.graph.node(node).request).parse::<DeviceName>();
                parsed.map_or_else(Problem::from, |_| Problem::error("malformed_device", "its device is malformed"))
            }
            Fault::Unassignable => self.describe_no_kernel_on(node, self.own_spec(node)),
            Fault::Conflict { kind, other, bond, clash } => {
                self.describe_conflict(kind, Tie::new([node, other], bond), clash)
            }
            Fault::Recursive => {
                let function = &self.cx.kinds.callee(kind.callees[0]).name;
                Problem::error("recursive_function", format!("function {function} returns a resource and calls itself"))
            }
            Fault::Mismatch => Problem::error("other", "its inputs or outputs are not those of its function"),
            Fault::NoCandidate(requested) => self.describe_no_candidate(node, requested),
            Fault::Contradiction => {
                let message =
                    "its group holds both a resource and an argument or result, and they are on different devices";
                let mut problem = Problem::error("resource_device_conflict", message).of_kind("other");
                self.blame(&mut problem, node, |member| member != node && self.graph.node(member).assigned().is_some());
                problem
            }
        }
    }

    fn describe_no_kernel(&self, node: NodeId) -> Problem {
        let kind = self.kind(node);
        let (op, input_count) = (&kind.op.name, self.graph.inputs(node).filter(|edge| !edge.is_control()).count());
        // TensorFlow checks a node against its op only when it finds no kernel.
        let flaw = support::unset_constraint(kind, self.cx.machine.present)
            .map(|attr| format!("the kernels of {op} need the attribute {attr}, which it lacks"))
            .or_else(|| support::disallowed_setting(kind).map(|setting| format!("{op} does not allow {setting}")))
            .or_else(|| (input_count < kind.inputs.len()).then(|| format!("it has too few inputs for {op}")));
        if let Some(flaw) = flaw {
            return Problem::error("invalid_graph", flaw).of_kind("other");
        }
        let present: Vec<_> =
            DeviceType::COVERED.into_iter().filter(|&found| self.cx.machine.present.has(found)).collect();
        let mut problem = advice::no_kernel(&kind.op.name, &Vec::from_iter(present.iter().map(|found| found.word())));
        let particular = present.into_iter().filter(|&found| Lack::of(kind, found).settings.is_some());
        let details = list(particular.map(|found| Lack::sentence(kind, found)), "and");
        if !details.is_empty() {
            problem.message += &format!(": {details}");
        }
        Problem::from(problem).of_kind(if self.graph.node(node).assigned().is_some() {
            "no_kernel_on_device"
        } else {
            "no_kernel"
        })
    }

    fn describe_no_kernel_on(&self, node: NodeId, requested: Spec) -> Problem {
        let (kind, name) = (self.kind(node), self.cx.specs.name(requested));
        if let Some(Limit::HostOnly(_) | Limit::Inside(..)) = self.groups.limits.get(&node) {
            return Problem::error(
                "no_kernel_on_device",
                format!("it is pinned to {name}, but {}", self.lack(node, requested)),
            );
        }
        let lack = Lack::of(kind, self.first_type(requested));
        let problem = advice::no_kernel_on_device(&kind.op.name, name, lack.settings.as_deref());
        match lack.alternatives {
            Some(values) => problem.hint(format!("there it has a kernel for {values}")).into(),
            None => problem.into(),
        }
    }

    fn describe_no_candidate(&self, node: NodeId, requested: Spec) -> Problem {
        let (name, machine) = (self.cx.specs.name(requested), &self.cx.machine);
        let is_own = self.cx.specs.parsed(self.graph.node(node).request) == Some(requested);
        let pins = |member| self.own_spec(member) != Spec::ANY && (member != node || is_own);
        let types: Vec<_> = machine.matching(name).map(|device| machine.type_of(device)).collect();
        let lacks = |member| !types.iter().any(|&found| self.groups.own_support(member).has(found));
        if types.is_empty() {
            let mut problem = Problem::from(advice::no_such_device(name, &machine.devices));
            if !is_own {
                problem = problem.of_kind("group_unsatisfiable");
                problem.message =
                    problem.message.replacen("it is pinned", "it must share a device with a group of ops pinned", 1);
                let is_missing = |member| self.is_absent(self.own_spec(member));
                _ = self.blame(&mut problem, node, is_missing) || self.blame(&mut problem, node, pins);
            }
            return problem;
        }
        if is_own && lacks(node) {
            return self.describe_no_kernel_on(node, requested);
        }
        let culprit = self.groups.find(node, lacks).map(|found| found.0);
        let without_kernel = culprit.filter(|culprit| !self.groups.limits.contains_key(culprit));
        let why = without_kernel.map(|culprit| advice::lack(&[&self.kind(culprit).op.name], name));
        let mut problem = Problem::from(advice::group_unsatisfiable(name, why.as_deref()));
        if is_own {
            problem = problem.of_kind("no_kernel_on_device");
        }
        if let Some(culprit) = culprit {
            // From the member that pins the group to the one that cannot run there.
            let start =
                self.groups.find(culprit, |member| member != culprit && pins(member)).filter(|_| culprit == node);
            let start = start.map_or(node, |found| found.0);
            let ties = self.groups.find(start, |member| member == culprit).map(|found| found.1).unwrap_or_default();
            problem.path = self.path(start, &ties, self.lack(culprit, requested));
            problem.culprit = Some(self.name(culprit));
        }
        problem
    }

    fn describe_conflict(&self, kind: &str, tie: Tie, clash: Clash) -> Problem {
        let [node, other] = tie.ends;
        let name = |spec| self.cx.specs.name(spec);
        let mut problem = Problem::from(match clash {
            Clash::Devices(ours, theirs) => {
                advice::device_conflict(kind, &self.name(other), [name(ours), name(theirs)])
            }
            Clash::Types(..) => advice::type_conflict(kind, &self.name(other)),
        });
        // On each side, the nearest member that the other side cannot live with.
        let at_odds = |member, is_ours: bool| match clash {
            Clash::Devices(ours, theirs) => {
                let (near, far) = if is_ours { (ours, theirs) } else { (theirs, ours) };
                let own = name(self.own_spec(member));
                !own.is_compatible(name(far)) && own.is_compatible(name(near))
            }
            Clash::Types(ours, theirs) => {
                self.groups.own_support(member).intersect(if is_ours { theirs } else { ours }).is_none()
            }
        };
        let (first, mut ties) = self.groups.find(node, |member| at_odds(member, true)).unwrap_or((node, Vec::new()));
        let (culprit, onward) = self.groups.find(other, |member| at_odds(member, false)).unwrap_or((other, Vec::new()));
        ties.reverse();
        ties.push(tie);
        ties.extend(onward);
        let stance = |member| match clash {
            Clash::Devices(..) => self.stance(member),
            Clash::Types(..) => {
                let runs_on = |&found: &DeviceType| self.groups.own_support(member).has(found);
                let types = list(DeviceType::COVERED.into_iter().filter(runs_on).map(DeviceType::word), "or");
                format!("this {} can run only on a {types}", self.kind(member).op.name)
            }
        };
        problem.path = self.path(first, &ties, stance(culprit));
        problem.path[0].text = format!("{}, and {}", stance(first), self.tie_text(first, ties[0]));
        problem.culprit = Some(self.name(culprit));
        problem
    }

    /// Makes the nearest member that passes the test the culprit, if there is one.
    fn blame(&self, problem: &mut Problem, node: NodeId, test: impl Fn(NodeId) -> bool) -> bool {
        let Some((culprit, ties)) = self.groups.find(node, test) else { return false };
        problem.path = self.path(node, &ties, self.stance(culprit));
        problem.culprit = Some(self.name(culprit));
        true
    }

    /// A step for each tie, and a last one that says `ending`. The first also tells what its node asks for.
    fn path(&self, start: NodeId, ties: &[Tie], ending: String) -> Vec<Step> {
        let mut nodes = vec![start];
        for tie in ties {
            nodes.push(tie.other(nodes[nodes.len() - 1]));
        }
        Step::folded(nodes.len(), |index| {
            let text = match ties.get(index).map(|&tie| self.tie_text(nodes[index], tie)) {
                Some(tie) if index == 0 && self.own_spec(start) != Spec::ANY => {
                    format!("{}, and {tie}", self.stance(start))
                }
                Some(tie) => tie,
                None => ending.clone(),
            };
            Step { node: None, name: self.name(nodes[index]), device: None, text }
        })
    }

    fn is_absent(&self, spec: Spec) -> bool {
        self.cx.machine.matching(self.cx.specs.name(spec)).next().is_none()
    }
}
