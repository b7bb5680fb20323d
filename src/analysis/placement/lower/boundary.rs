//! Fixes the devices of a function's arguments and results. Mirrors `PinArgsAndRets`.

use std::iter::repeat_n;

use super::Lowering;
use crate::analysis::graph::DType;
use crate::analysis::placement::body::{Body, Label};
use crate::analysis::placement::graph::Port;
use crate::analysis::placement::kinds::{CalleeId, Class};
use crate::analysis::placement::specs::Request;
use crate::analysis::placement::{DeviceId, NodeId};
use crate::base::wording::quoted;

impl Lowering<'_> {
    pub(super) fn pin_boundary(&mut self, body: &Body, function: CalleeId) {
        let Some(default) = self.cx.machine.default else { return };
        if self.cx.setup.runs_whole() {
            return;
        }
        self.pin_arguments(function, default);
        let mut first_inputs = vec![None; body.nodes.len()];
        for edge in body.edges.iter().filter(|edge| edge.input == 0) {
            first_inputs[edge.target as usize] = Some(edge.source);
        }
        for &(result, Port(mut source, _)) in &body.results {
            let first_label = |node: NodeId| body.labels[body.nodes[node as usize].labels.range()].first();
            while self.cx.kind(&self.graph, source).class == Class::Identity
                && self.device_of(source) == Request::NONE
                && first_label(source).is_none()
                && let Some(input) = first_inputs[source as usize]
            {
                source = input;
            }
            match first_label(source) {
                Some(Label::Inert) => {}
                Some(&label) => self.graph.node_mut(result).labels = self.copy_labels(&[label], |node| node),
                None => self.pin_result(result, source, default),
            }
        }
    }

    /// A file does not say where a caller keeps the arguments. Numbers and variables are taken to be on the default
    /// device, and all else on the CPU beside it.
    fn pin_arguments(&mut self, function: CalleeId, default: DeviceId) {
        let signature = self.cx.kinds.branch_call(function);
        let (signature, machine) = (&self.cx.kinds[signature], &self.cx.machine);
        let host = machine.host_of(default);
        let arguments =
            signature.op.inputs.iter().flat_map(|argument| repeat_n(argument, signature.length_of(argument)));
        for (index, (argument, &dtype)) in arguments.zip(&signature.inputs).enumerate() {
            let content = if dtype == DType::RESOURCE { argument.variable_type.unwrap_or(dtype) } else { dtype };
            let on_host = matches!(content, DType::INT32 | DType::STRING | DType::VARIANT | DType::RESOURCE);
            let given = self.cx.setup.caller.as_ref().and_then(|caller| caller.resources.get(index)?.as_ref());
            let given = given.and_then(|device| machine.matching(device).next());
            self.graph.nodes[index].assigned = given.unwrap_or(if on_host { host } else { default }).into();
        }
    }

    fn pin_result(&mut self, result: NodeId, source: NodeId, default: DeviceId) {
        let (request, class) = (self.device_of(source), self.cx.kind(&self.graph, source).class);
        let left_to_placer = match self.cx.kind(&self.graph, result).input(0) {
            DType::RESOURCE => class.is_call(),
            DType::VARIANT => class != Class::Argument,
            _ => false,
        };
        if request == Request::NONE || left_to_placer {
            return;
        }
        let text = quoted(self.cx.specs.text(request));
        let Some(spec) = self.cx.specs.parsed(request) else {
            return self.fail(source, "malformed_device", &format!("{text} is not a device name"));
        };
        let (machine, soft) = (&self.cx.machine, self.cx.setup.soft_placement);
        let (name, home) = (self.cx.specs.name(spec), machine.name(default).task_name());
        let in_one_task =
            |first| machine.matching(name).all(|other| machine.name(other).same_task(machine.name(first)));
        let one_at_home = || name.is_compatible(&home) && machine.matching(&name.overlaid_with(&home)).count() == 1;
        let complaint = match Vec::from_iter(machine.matching(name).take(2))[..] {
            [only] => return self.graph.node_mut(result).assigned = only.into(),
            [] if soft => return self.graph.node_mut(result).assigned = default.into(),
            [] => "no device matches that",
            [first, ..] if in_one_task(first) => return,
            _ if soft && one_at_home() => return,
            _ => "that matches devices of several tasks",
        };
        self.fail(
            source,
            "output_device",
            &format!("the function returns it and it is pinned to {text}, but {complaint}"),
        );
    }
}
