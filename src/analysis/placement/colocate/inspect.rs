//! Looks inside a call that returns a resource, to learn where that resource lives. Mirrors `InspectingPlacer`.

use std::rc::Rc;

use indexmap::IndexSet;

use super::groups::Clash;
use super::{Bond, Bounds, Colocation, Fault, Limit, Tie};
use crate::analysis::graph::DType;
use crate::analysis::placement::kinds::CalleeId;
use crate::analysis::placement::specs::Spec;
use crate::analysis::placement::{NodeId, import, limits, lower};
use crate::base::diagnostic::Result;
use crate::machine::device::Merge;

#[derive(Default)]
pub(super) struct Inspections {
    /// The functions that are being looked into.
    stack: Vec<CalleeId>,
    /// `None` for a function that cannot be imported.
    known: Vec<Option<Option<Rc<Boundary>>>>,
}

/// How a function ties its arguments and results to one another.
struct Boundary {
    /// The group of each argument, then of each result.
    groups: Vec<usize>,
    argument_count: usize,
    bounds: Vec<Bounds>,
}

impl Inspections {
    pub(super) fn is_outermost(&self) -> bool {
        self.stack.is_empty()
    }
}

impl Colocation<'_> {
    pub(super) fn inspect(&mut self, call: NodeId, inspections: &mut Inspections) -> Result<()> {
        let callee = self.cx.kind(self.graph, call).callees[0];
        if inspections.stack.contains(&callee) {
            self.fail(call, Fault::Recursive);
            return Ok(());
        }
        inspections.known.resize(inspections.known.len().max(callee as usize + 1), None);
        if inspections.known[callee as usize].is_none() {
            inspections.stack.push(callee);
            limits::INSPECTION_DEPTH.check(inspections.stack.len() as u64)?;
            inspections.known[callee as usize] = Some(self.boundary(callee, inspections)?.map(Rc::new));
            inspections.stack.pop();
        }
        if let Some(Some(boundary)) = &inspections.known[callee as usize] {
            self.apply(call, boundary);
        }
        Ok(())
    }

    fn boundary(&mut self, callee: CalleeId, inspections: &mut Inspections) -> Result<Option<Boundary>> {
        let body = import::function(self.cx, callee, self.report)?;
        if !self.cx.admit(&body) {
            return Ok(None);
        }
        let graph = lower::unlowered(self.cx, &body, self.report);
        let inner = Colocation::within(self.cx, &graph, &|_| {}, inspections)?.groups;
        let ends = (0..body.argument_count as NodeId).chain(body.results.iter().map(|result| result.0));
        let mut roots = IndexSet::new();
        let groups = ends.map(|node| roots.insert_full(inner.root(node)).0).collect();
        let bounds = roots.into_iter().map(|root| inner.bounds(root)).collect();
        Ok(Some(Boundary { groups, argument_count: body.argument_count, bounds }))
    }

    fn apply(&mut self, call: NodeId, boundary: &Boundary) {
        let kind = self.cx.kind(self.graph, call);
        if (kind.inputs.len(), kind.inputs.len() + kind.outputs.len())
            != (boundary.argument_count, boundary.groups.len())
        {
            return self.fail(call, Fault::Mismatch);
        }
        // The `Identity` nodes around the call, by group, and whether each takes a resource from it.
        let mut members = vec![Vec::new(); boundary.bounds.len()];
        for edge in self.graph.inputs(call).filter(|edge| !edge.is_control()) {
            members[boundary.groups[edge.input as usize]].push((edge.source, false));
        }
        for edge in self.graph.outputs(call).filter(|edge| !edge.is_control()) {
            let group = boundary.groups[boundary.argument_count + edge.output as usize];
            members[group].push((edge.target, kind.output(edge.output) == DType::RESOURCE));
        }
        for (&(first, _), rest) in members.iter().filter_map(|nodes| nodes.split_first()) {
            for &(node, takes_resource) in rest {
                if takes_resource {
                    self.join_along(first, Tie::new([node, first], Bond::Call));
                } else {
                    self.join(Tie::new([first, node], Bond::Call), false);
                }
            }
        }
        for (nodes, &inner) in members.iter().zip(&boundary.bounds) {
            if let Some(&(node, _)) = nodes.first()
                && let Err(clash) = self.limit(node, call, inner)
            {
                self.fail(
                    call,
                    Fault::Conflict { kind: clash.colocation_kind(), other: node, bond: Bond::Call, clash },
                );
            }
        }
    }

    /// Mirrors `Member::LimitToPossibleDevices`.
    fn limit(&mut self, node: NodeId, call: NodeId, inner: Bounds) -> Result<(), Clash> {
        let (outer, requests) = (self.groups.bounds(node), self.cx.merging());
        let mut merge = |inner, outer, how| self.cx.specs.merge(outer, inner, how).ok_or(Clash::Devices(inner, outer));
        let requested = merge(inner.requested, outer.requested, requests)?;
        let resource = merge(inner.resource, outer.resource, Merge::Strict)?;
        *self.groups.bounds_mut(node) = Bounds { requested, resource, ..outer };
        if inner.requested != Spec::ANY || inner.support != self.cx.machine.present {
            self.groups.restrict(node, inner.support, Limit::Inside(call, inner.requested));
        }
        Ok(())
    }
}
