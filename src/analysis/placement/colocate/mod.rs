//! Works out which nodes must share a device, and what each group allows. Mirrors `ColocationGraph::Initialize`.
//! TensorFlow stops at its first error. Here each is recorded, and the work goes on without what failed.

mod facts;
mod faults;
mod groups;
mod host_only;
mod inspect;

pub(super) use facts::Facts;
pub(super) use faults::Fault;
pub(super) use groups::{Bond, Bounds, Groups, Limit, Tie};

use self::inspect::Inspections;
use super::graph::{Graph, Maybe, Node};
use super::specs::Spec;
use super::support::{self, DeviceType, Support};
use super::{Context, NodeId, tick};
use crate::analysis::graph::DType;
use crate::base::diagnostic::Result;
use crate::base::progress::Reporter;

pub(super) struct Colocation<'a> {
    pub cx: &'a mut Context,
    pub graph: &'a Graph,
    pub groups: Groups,
    pub report: Reporter<'a>,
}

impl<'a> Colocation<'a> {
    pub(super) fn of(cx: &'a mut Context, graph: &'a Graph, report: Reporter<'a>) -> Result<Self> {
        Self::within(cx, graph, report, &mut Inspections::default())
    }

    fn within(
        cx: &'a mut Context,
        graph: &'a Graph,
        report: Reporter<'a>,
        inspections: &mut Inspections,
    ) -> Result<Self> {
        let mut colocation = Self { cx, graph, groups: Groups::with_capacity(graph.nodes.len()), report };
        colocation.add_members();
        let isolated = colocation.join_state_edges();
        colocation.keep_variants_on_host(inspections.is_outermost());
        // TensorFlow keeps these in a hash set, which has been seen to give the last one first.
        isolated.into_iter().rev().try_for_each(|call| colocation.inspect(call, inspections))?;
        colocation.join_labels();
        Ok(colocation)
    }

    fn add_members(&mut self) {
        let mut supports = vec![None; self.cx.kinds.len()];
        for (id, node) in (0..).zip(&self.graph.nodes) {
            tick(self.report, "Looking up kernels", id as usize, Some(self.graph.nodes.len()));
            let (kind, present) = (&self.cx.kinds[node.kind], self.cx.machine.present);
            let mut support = *supports[node.kind as usize].get_or_insert_with(|| Support::of(kind, present));
            if support == Support::NONE {
                support = self.trusted_support(node);
            }
            let (assigned, parsed) = (node.assigned(), self.cx.specs.parsed(node.request));
            let fault = match assigned {
                Some(device) if support != Support::NONE && !support.has(self.cx.machine.type_of(device)) => {
                    Some(Fault::Unassignable)
                }
                _ if support == Support::NONE => Some(Fault::NoKernel),
                None if parsed.is_none() => Some(Fault::Malformed),
                _ => None,
            };
            let requested =
                if assigned.is_some() { self.cx.machine.spec(assigned) } else { parsed.unwrap_or_default() };
            let is_resource = assigned.is_none() && kind.generates().is_some_and(DType::is_handle);
            let resource = if is_resource { requested } else { Spec::ANY };
            let support = if fault.is_some() { present } else { support };
            self.groups.push(Bounds { requested, resource, assigned: node.assigned, support });
            if let Some(fault) = fault {
                self.fail(id, fault);
            }
        }
    }

    /// An op without any kernel here may have one on the other task that it asks for.
    fn trusted_support(&self, node: &Node) -> Support {
        let Context { kinds, specs, machine, .. } = &*self.cx;
        let name = specs.name(specs.parsed(node.request).unwrap_or_default());
        if support::has_any_kernel(&kinds[node.kind], machine.present)
            || name.task_name().is_compatible(machine.local())
        {
            Support::NONE
        } else if name.device_type.is_some() {
            Support::NONE.with(DeviceType::of(name), 0)
        } else {
            machine.present
        }
    }

    /// Joins the ends of each edge that carries state. Returns the isolated calls, in the order of their edges.
    fn join_state_edges(&mut self) -> Vec<NodeId> {
        let graph = self.graph;
        let (mut isolated, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for edge in graph.edges.iter().filter(|edge| !edge.is_control()) {
            if let Some(call) = [edge.source, edge.target].into_iter().find(|&end| graph.node(end).is_isolated) {
                isolated.extend(seen.insert(call).then_some(call));
                continue;
            }
            let (source, target) = (self.cx.kind(graph, edge.source), self.cx.kind(graph, edge.target));
            // Only the inputs of an unknown op have no declared type.
            let bond =
                match target.inputs.get(edge.input as usize).copied().unwrap_or_else(|| source.output(edge.output)) {
                    DType::VARIANT if source.is_dataset && target.is_dataset => Bond::Dataset,
                    dtype if !dtype.is_handle() || target.op.takes_remote_resources => continue,
                    DType::RESOURCE => Bond::Resource,
                    _ => Bond::Reference,
                };
            self.join_along(edge.source, Tie::new([edge.target, edge.source], bond));
        }
        isolated
    }

    fn join_along(&mut self, source: NodeId, tie: Tie) {
        if let Err((clash, of_devices)) = self.groups.join_along(self.cx, source, tie) {
            let kind = if of_devices { "resource_device_conflict" } else { "resource_type_conflict" };
            self.fail(tie.ends[0], Fault::Conflict { kind, other: source, bond: tie.bond, clash });
        }
    }

    fn join(&mut self, tie: Tie, forgiven: bool) {
        let [node, other] = tie.ends;
        if let Err(clash) = self.groups.join(self.cx, node, tie)
            && !forgiven
        {
            self.fail(node, Fault::Conflict { kind: clash.colocation_kind(), other, bond: tie.bond, clash });
        }
    }

    /// Each `_class` entry is a label, and so is a node's own name. The first node to bear one owns it.
    fn join_labels(&mut self) {
        let graph = self.graph;
        let duplicates = graph.names.duplicates(self.cx.model.bytes());
        let mut owners = vec![Maybe::NONE; graph.names.len()];
        for (id, node) in (0..).zip(&graph.nodes) {
            tick(self.report, "Colocating", id as usize, Some(graph.nodes.len()));
            for label in graph.labels[node.labels.range()].iter().chain([&node.name]) {
                let owner = &mut owners[*duplicates.get(label).unwrap_or(label) as usize];
                match owner.get() {
                    None => *owner = id.into(),
                    Some(owner) if owner == id => {}
                    Some(owner) => self.join(Tie::new([id, owner], Bond::Label(*label)), self.cx.setup.soft_placement),
                }
            }
        }
    }
}
