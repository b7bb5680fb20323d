//! Puts an `Identity` on every data edge of a call that returns a resource, so that the placer can tie those to what
//! it finds inside. Mirrors `IsolatePlacerInspectionRequiredOps`.

use rustc_hash::FxHashMap;

use super::Lowering;
use crate::analysis::graph::DType;
use crate::analysis::placement::NodeId;
use crate::analysis::placement::call::Stay;
use crate::analysis::placement::graph::{Edge, Node, Origin, Port};
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::names::Fingerprint;

/// The hash of each name in use, with the next number to try after it.
type Taken = FxHashMap<u64, u32>;

impl Lowering<'_> {
    pub(super) fn isolate_calls(&mut self) {
        let mut taken = Taken::default();
        let failed = self.graph.calls.iter().filter(|call| matches!(call.stays, Some(Stay::Broken | Stay::Recursive)));
        let failed: Vec<_> = failed.map(|call| call.node).collect();
        for node in self.nodes_of(Class::PartitionedCall).into_iter().filter(|node| failed.binary_search(node).is_err())
        {
            let callee = self.cx.kind(&self.graph, node).callees[0];
            if self.cx.kinds.callee(callee).function.is_none() {
                self.fail_for_lack_of(node, "unknown_function", callee);
                continue;
            }
            let signature = self.cx.kinds.branch_call(callee);
            if !self.cx.kinds[signature].outputs.contains(&DType::RESOURCE) {
                continue;
            }
            if taken.is_empty() {
                let prints = self.graph.names.fingerprints(self.cx.model.bytes());
                taken.extend(self.graph.nodes.iter().map(|node| (prints[node.name as usize].hash, 0)));
            }
            self.isolate(node, &mut taken);
        }
    }

    fn isolate(&mut self, call: NodeId, taken: &mut Taken) {
        let Some((wiring, inputs)) = self.wiring(call) else { return };
        let (name, kind) = (self.cx.name(&self.graph, call), self.graph.node(call).kind);
        self.graph.node_mut(call).is_isolated = true;
        self.graph.disconnect_data(call);
        for (index, input) in (0..).zip(inputs) {
            let name = format!("{}_{name}", self.cx.name(&self.graph, input.0));
            let identity = self.add_isolator(call, unique(name, taken), self.cx.kinds[kind].input(index), input);
            self.graph.connect(Edge::data(identity, call, index));
        }
        let mut used = vec![false; self.cx.kinds[kind].outputs.len()];
        for edge in wiring.outgoing.iter().filter(|edge| !edge.is_control()) {
            used[edge.output as usize] = true;
            let name = format!("{name}_{}", self.cx.name(&self.graph, edge.target));
            let identity =
                self.add_isolator(call, unique(name, taken), self.cx.kinds[kind].output(edge.output), edge.port());
            self.graph.connect(Edge::data(identity, edge.target, edge.input));
        }
        for (output, _) in (0..).zip(used).filter(|(_, used)| !used) {
            self.add_isolator(
                call,
                unique(name.clone(), taken),
                self.cx.kinds[kind].output(output),
                Port(call, output),
            );
        }
    }

    fn add_isolator(&mut self, call: NodeId, name: String, dtype: DType, value: Port) -> Port {
        let (name, kind) = (self.graph.names.add_text(name), self.cx.kinds.made("Identity", &[dtype], 0));
        Port(self.add(Node::new(name, kind, Origin::Isolation, self.graph.node(call).call.get()), &[value]), 0)
    }
}

/// The name itself if it is free, else with the first free one of `_0`, `_1` and so on.
fn unique(wanted: String, taken: &mut Taken) -> String {
    let key = Fingerprint::of(&wanted).hash;
    let mut name = wanted.clone();
    while taken.contains_key(&Fingerprint::of(&name).hash) {
        let next = taken.entry(key).or_default();
        name = format!("{wanted}_{next}");
        *next += 1;
    }
    taken.insert(Fingerprint::of(&name).hash, 0);
    name
}
