//! Replaces a `While` by a cycle of low-level nodes around two calls. Mirrors `RewriteWhileNode`.

use super::Lowering;
use crate::analysis::graph::DType;
use crate::analysis::placement::graph::{Edge, Node, Origin, Port};
use crate::analysis::placement::names::{NameId, Word};
use crate::analysis::placement::{NodeId, import};
use crate::base::diagnostic::Result;

/// One input of the loop.
#[derive(Clone, Copy)]
struct Variable {
    index: usize,
    dtype: DType,
    /// Every node that carries it takes this node's request and assigned device.
    source: NodeId,
}

impl Lowering<'_> {
    pub(super) fn lower_loop(&mut self, node: NodeId) -> Result<()> {
        let old = *self.graph.node(node);
        let (callees, types) = (self.cx.kinds[old.kind].callees.clone(), self.cx.kinds[old.kind].inputs.clone());
        let Some((wiring, inputs)) = self.wiring(node) else { return Ok(()) };
        let Some(cond_kind) = self.branch_call(node, callees[0], &types, 1) else { return Ok(()) };
        let Some(body_kind) = self.branch_call(node, callees[1], &types, types.len()) else { return Ok(()) };

        // A resource that the body hands back as it came only enters the loop.
        let mut unchanged = vec![false; types.len()];
        for &(_, Port(source, _)) in &import::function(self.cx, callees[1], self.report)?.results {
            if types.get(source as usize) == Some(&DType::RESOURCE) {
                unchanged[source as usize] = true;
            }
        }
        let all: Vec<_> =
            (0..types.len()).map(|index| Variable { index, dtype: types[index], source: inputs[index].0 }).collect();
        let carried: Vec<_> = all.iter().copied().filter(|variable| !unchanged[variable.index]).collect();
        let Some(&first) = carried.first() else {
            self.fail(node, "invalid_graph", "it has no loop variable that changes");
            return Ok(());
        };

        let [cond_name, body_name] = [Word::Cond, Word::Body].map(|word| self.name_below(&old, word, 0));
        let entered = self.advance(&old, &all, Word::Enter, "Enter", &inputs);
        if wiring.controls().next().is_some() {
            let start = self.add_part(&old, Word::LoopControlInputs, "NoOp", DType::UNKNOWN, &[]);
            self.wait_for(start, wiring.controls());
            entered.iter().for_each(|enter| self.wait_for(enter.0, [start]));
        }
        let merged = self.advance(&old, &carried, Word::Merge, "Merge", &entered);
        let cond = self.add(Self::part_of(&old, cond_name, cond_kind), &merged);
        self.wait_for(cond, [merged[first.index].0]);
        let goes_on = Port(self.add_part(&old, Word::LoopCond, "LoopCond", DType::BOOL, &[Port(cond, 0)]), 0);

        let (mut staying, mut leaving) = (entered, inputs.to_vec());
        for &variable in &carried {
            let name = self.name_after(&old, variable.source, Word::Switch);
            let switch = self.add_carrier(&old, variable, name, "Switch", &[merged[variable.index], goes_on]);
            (staying[variable.index], leaving[variable.index]) = (Port(switch, 1), Port(switch, 0));
        }
        let body = self.add(Self::part_of(&old, body_name, body_kind), &staying);
        let body_start = self.add_part(&old, Word::LoopBodyControl, "Identity", first.dtype, &[staying[first.index]]);
        self.wait_for(body, [body_start]);

        let outputs = self.advance(&old, &carried, Word::Exit, "Exit", &leaving);
        let done = self.add_part(&old, Word::LoopExecuted, "NoOp", DType::UNKNOWN, &[]);
        self.wait_for(done, carried.iter().map(|variable| outputs[variable.index].0));
        self.add_stand_in(&old, &outputs, (!self.fetchable).then_some(done));
        let results: Vec<_> = (0..types.len() as u32).map(|output| Port(body, output)).collect();
        let next = self.advance(&old, &carried, Word::NextIteration, "NextIteration", &results);
        for Variable { index, .. } in carried {
            self.wait_for(next[index].0, [body]);
            self.graph.connect(Edge::data(next[index], merged[index].0, 1));
        }
        self.replace(node, &wiring, &outputs, done);
        Ok(())
    }

    /// Passes each of the variables through a new node. The other values stay as they are.
    fn advance(&mut self, old: &Node, variables: &[Variable], word: Word, op: &str, values: &[Port]) -> Vec<Port> {
        let mut values = values.to_vec();
        for &variable in variables {
            let name = self.name_below(old, word, 0);
            values[variable.index] = Port(self.add_carrier(old, variable, name, op, &[values[variable.index]]), 0);
        }
        values
    }

    fn add_carrier(&mut self, old: &Node, variable: Variable, name: NameId, op: &str, inputs: &[Port]) -> NodeId {
        let Node { request, assigned, .. } = *self.graph.node(variable.source);
        let kind = self.cx.kinds.made(op, &[variable.dtype], 2);
        self.add(Node { request, assigned, ..Node::new(name, kind, Origin::Carried, old.call.get()) }, inputs)
    }
}
