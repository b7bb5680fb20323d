//! Keeps variants that cannot leave the host on the CPU. Mirrors `AddHostOnlyDataTypesConstraints`.

use rustc_hash::FxHashMap;

use super::{Colocation, Limit};
use crate::analysis::graph::DType;
use crate::analysis::placement::NodeId;
use crate::analysis::placement::graph::{Edge, Maybe};
use crate::analysis::placement::kinds::{Class, Kind};
use crate::analysis::placement::support::{DeviceType, Support};

/// The search back for a list, with what earlier searches found.
#[derive(Default)]
struct ListSearch {
    /// The list op on which the search from a node ended.
    ends: FxHashMap<NodeId, Maybe>,
    /// The node whose search last came by.
    visited: Vec<Maybe>,
}

impl Colocation<'_> {
    /// Types are inferred for the graph that is placed, but not for the body of a call that is only looked into.
    pub(super) fn keep_variants_on_host(&mut self, infer_types: bool) {
        let (graph, cpu) = (self.graph, Support::NONE.with(DeviceType::Cpu, 0));
        if !self.cx.kinds.any(|kind| kind.inputs.contains(&DType::VARIANT)) {
            return;
        }
        let takes_variant: Vec<_> =
            (0..self.cx.kinds.len() as u32).map(|kind| self.cx.kinds[kind].inputs.contains(&DType::VARIANT)).collect();
        let has_host_lists = self.cx.kinds.any(|kind| list_element(kind).is_some_and(stays_on_host));
        let host_typed = self.host_typed(infer_types);
        let mut search = ListSearch::default();
        for node in graph.ids().filter(|&node| takes_variant[graph.node(node).kind as usize]) {
            let (bounds, class) = (self.groups.bounds(node), self.cx.kind(graph, node).class);
            if !bounds.support.has(DeviceType::Cpu) || bounds.support.with(DeviceType::Cpu, -1) == Support::NONE {
                continue;
            }
            let only_forwards =
                class.passes_on() || class.is_call() || matches!(class, Class::Result | Class::Gradient);
            let mut sources = graph.inputs(node).filter_map(|edge| host_typed[edge.source as usize].get());
            let typed = sources.next().filter(|_| only_forwards && bounds.assigned == Maybe::NONE);
            let is_host_list = |&list: &NodeId| list_element(self.cx.kind(graph, list)).is_some_and(stays_on_host);
            let listed = || has_host_lists.then(|| self.find_list(node, &mut search)).flatten().filter(is_host_list);
            if let Some(witness) = typed.or_else(listed) {
                self.groups.restrict(node, cpu, Limit::HostOnly(witness));
            }
        }
    }

    /// For each node with an output whose full type is host-only, the node that the type comes from.
    fn host_typed(&self, infer: bool) -> Vec<Maybe> {
        let kind = |node| self.cx.kind(self.graph, node);
        let mut origins = vec![Maybe::NONE; self.graph.nodes.len()];
        let mut pending: Vec<_> = self.graph.ids().filter(|&node| kind(node).host_outputs.contains(&true)).collect();
        pending.iter().for_each(|&node| origins[node as usize] = node.into());
        while let Some(node) = pending.pop().filter(|_| infer) {
            let origin = origins[node as usize];
            let carries = |edge: &Edge| match kind(node).host_outputs.get(edge.output as usize) {
                Some(&own) if origin == node.into() => own,
                _ => edge.output == 0 || (edge.output == 1 && kind(node).class == Class::Switch),
            };
            for edge in self.graph.outputs(node).filter(carries) {
                let target = kind(edge.target);
                let infers = target.class.passes_on() && !target.op.name.starts_with(['R', '_']);
                if infers
                    && (edge.input == 0 || target.class == Class::Merge)
                    && origins[edge.target as usize] == Maybe::NONE
                {
                    origins[edge.target as usize] = origin;
                    pending.push(edge.target);
                }
            }
        }
        origins
    }

    /// Goes back over variant edges, depth first. The first list op stops the search from spreading, but those that
    /// are already on its stack overwrite the verdict.
    fn find_list(&self, start: NodeId, search: &mut ListSearch) -> Option<NodeId> {
        let is_list = |node| list_element(self.cx.kind(self.graph, node)).is_some();
        let sources = |node| {
            let is_variant = |edge: &Edge| self.cx.kind(self.graph, edge.source).output(edge.output) == DType::VARIANT;
            self.graph.inputs(node).filter(is_variant).map(|edge| edge.source)
        };
        let only_source = sources(start).next().filter(|_| sources(start).count() == 1 && !is_list(start));
        let mut end = only_source.and_then(|source| search.ends.get(&source).copied());
        if end.is_none() {
            search.visited.resize(self.graph.nodes.len(), Maybe::NONE);
            let mut stack = vec![start];
            while let Some(node) = stack.pop() {
                if std::mem::replace(&mut search.visited[node as usize], start.into()) == start.into() {
                    continue;
                }
                if is_list(node) {
                    end = Some(node.into());
                } else if end.is_none() {
                    stack.extend(sources(node));
                }
            }
        }
        search.ends.entry(start).or_insert(end.unwrap_or(Maybe::NONE)).get()
    }
}

/// The element type that a list op tells, unless it is a list of lists.
fn list_element(kind: &Kind) -> Option<DType> {
    let op = &kind.op.name;
    let is_list_op = op.starts_with("TensorList") || op == "EmptyTensorList";
    let element = is_list_op.then(|| kind.setting("element_dtype").ok()?.first()).flatten()?;
    Some(element.dtype()).filter(|&dtype| dtype != DType::VARIANT)
}

fn stays_on_host(dtype: DType) -> bool {
    matches!(dtype.base(), DType::STRING | DType::RESOURCE)
}
