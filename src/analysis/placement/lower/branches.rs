//! Replaces an `If` or a `Case` by switches, calls and merges. Mirrors `RewriteIfNode` and `RewriteCaseNode`.

use super::Lowering;
use crate::analysis::graph::DType;
use crate::analysis::placement::NodeId;
use crate::analysis::placement::graph::{Node, Origin, Port, Run};
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::names::Word;

/// Where the two differ.
struct Form {
    is_if: bool,
    branch_count: usize,
}

impl Form {
    fn pick<T>(&self, for_if: T, for_case: T) -> T {
        if self.is_if { for_if } else { for_case }
    }

    /// The output of a switch that feeds a branch. `then` is the first branch, but the second output.
    fn output(&self, branch: usize) -> u32 {
        self.pick(1usize.saturating_sub(branch), branch) as u32
    }
}

impl Lowering<'_> {
    pub(super) fn lower_branches(&mut self, node: NodeId) {
        let old = *self.graph.node(node);
        let kind = &self.cx.kinds[old.kind];
        let (callees, input_types, output_types) = (kind.callees.clone(), kind.inputs.clone(), kind.outputs.clone());
        let form = Form { is_if: kind.class == Class::If, branch_count: callees.len() };
        let Some((wiring, inputs)) = self.wiring(node) else { return };
        let (selector, selector_type) = (inputs[0], input_types[0]);
        if form.is_if && selector_type != DType::BOOL {
            return self.fail(node, "invalid_graph", "its condition must be bool for it to be lowered");
        }
        let kinds = callees.iter().map(|&callee| self.branch_call(node, callee, &input_types[1..], output_types.len()));
        let Some(kinds) = kinds.collect::<Option<Vec<_>>>() else { return };
        let branch_word = |branch| form.pick(if branch == 0 { Word::Then } else { Word::Else }, Word::Branch);
        let names: Vec<_> = (0..kinds.len()).map(|branch| self.name_below(&old, branch_word(branch), branch)).collect();

        let (chooser, pivots) = self.add_pivots(&old, &form, selector, selector_type);
        let values = inputs.iter().zip(&input_types).skip(1);
        let switches: Vec<_> =
            values.map(|(&value, &dtype)| self.add_input_switch(&old, &form, [value, selector], dtype)).collect();
        self.wait_for(chooser, wiring.controls());
        let mut calls = Vec::new();
        for (branch, (name, kind)) in names.into_iter().zip(kinds).enumerate() {
            let inputs: Vec<_> = switches.iter().map(|&switch| Port(switch, form.output(branch))).collect();
            calls.push(self.add(Self::part_of(&old, name, kind), &inputs));
            self.wait_for(calls[branch], [pivots[form.output(branch) as usize]]);
        }

        let mut outputs = Vec::new();
        for (output, dtype) in (0..).zip(output_types) {
            let values: Vec<_> = calls.iter().map(|&call| Port(call, output)).collect();
            outputs.push(Port(self.add_part(&old, form.pick(Word::Output, Word::Merge), "Merge", dtype, &values), 0));
        }
        let taken: Vec<_> = (0..calls.len()).map(|branch| Port(pivots[form.output(branch) as usize], 0)).collect();
        let done = self.add_part(&old, Word::BranchExecuted, "Merge", selector_type, &taken);
        self.wait_for(done, calls);
        for part in [chooser, done].into_iter().chain(pivots).chain(outputs.iter().map(|output| output.0)) {
            self.graph.node_mut(part).labels = form.pick(old.labels, Run::default());
        }
        self.add_stand_in(&old, &outputs, Some(done));
        self.replace(node, &wiring, &outputs, done);
    }

    /// The switch of the selector itself, and an `Identity` of each of its outputs.
    fn add_pivots(&mut self, old: &Node, form: &Form, selector: Port, dtype: DType) -> (NodeId, Vec<NodeId>) {
        let name = self.name_below(old, form.pick(Word::SwitchPred, Word::BranchIndex), 0);
        let kind = self.cx.kinds.made(form.pick("Switch", "_SwitchN"), &[dtype], form.branch_count);
        let chooser = self.add(Self::part_of(old, name, kind), &[selector, selector]);
        let kind = self.cx.kinds.made("Identity", &[dtype], 0);
        let pivots = (0..form.branch_count).map(|output| {
            let word = form.pick(if output == 0 { Word::PivotFalse } else { Word::PivotTrue }, Word::Pivot);
            let name = self.name_below(old, word, output);
            self.add(Self::part_of(old, name, kind), &[Port(chooser, output as u32)])
        });
        (chooser, pivots.collect())
    }

    /// A `Case` writes the label of its switches without `loc:@`, so only an `If` ties them to their source.
    fn add_input_switch(&mut self, old: &Node, form: &Form, inputs: [Port; 2], dtype: DType) -> NodeId {
        let source = *self.graph.node(inputs[0].0);
        let name = self.name_after(old, inputs[0].0, Word::Nothing);
        let kind = self.cx.kinds.made(form.pick("Switch", "_SwitchN"), &[dtype], form.branch_count);
        let labels = if form.is_if { self.graph.label(source.name) } else { Run::default() };
        self.add(
            Node { request: source.request, labels, ..Node::new(name, kind, Origin::Carried, old.call.get()) },
            &inputs,
        )
    }
}
