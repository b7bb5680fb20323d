//! The variables that the main graph pins and hands to the function which is placed. A server keeps them there.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::graph::DType;
use crate::analysis::graph::proto::{integer, lookup, part, parts, text};
use crate::analysis::placement::specs::{Request, Spec};
use crate::analysis::placement::support::Support;
use crate::analysis::placement::{Context, DeviceId, Placement, Problem};
use crate::base::diagnostic::Diagnostic;

/// More than lie between any real variable and its call. It also ends a cycle.
const MOST_HOPS: usize = 64;

pub(super) struct Variable {
    pub name: String,
    pub request: Request,
    /// `None` if the request cannot be met, so that the model does not load.
    pub device: Option<DeviceId>,
}

impl Variable {
    pub(super) fn warning(&self, cx: &Context) -> Problem {
        let outcome = match self.device.map(|device| cx.machine.name(device).label()) {
            Some(device) => format!("so a server keeps it, and the ops that use it, on {device} and not as shown"),
            None => "which this machine cannot meet, so a server cannot load the model".to_owned(),
        };
        let message = format!("the main graph pins this variable to {}, {outcome}", cx.specs.text(self.request));
        let hint = "save the model without `VariablePolicy.SAVE_VARIABLE_DEVICES`, or create the variable elsewhere";
        Diagnostic::warning("pinned_variable", message).hint(hint).into()
    }
}

impl Placement {
    pub(super) fn pinned_variables(&mut self) -> Vec<Variable> {
        let model = self.cx.model.clone();
        let is_pinned = |node: &&[u8]| part(node, 2) == b"VarHandleOp" && !part(node, 4).is_empty();
        let function = self.target.function.clone().filter(|_| self.cx.setup.caller.is_none() && self.node_count() > 0);
        let Some(function) = function.filter(|_| model.nodes().any(|node| is_pinned(&node))) else { return Vec::new() };
        let calls = match self.target.call {
            Some(call) => vec![call.read(model.bytes())],
            None => model.partitioned_calls().filter(|call| call.1 == function.as_bytes()).map(|call| call.0).collect(),
        };
        let nodes: FxHashMap<_, _> = model.nodes().map(|node| (part(node, 1), node)).collect();
        let source = |input: &[u8]| nodes.get(input.split(|&byte| byte == b':').next()?).copied();
        let handed_on = |node: &&[u8]| match part(node, 2) {
            b"Identity" | b"ReadVariableOp" => source(parts(node, 3).next()?),
            _ => None,
        };
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for (argument, input) in calls.into_iter().flat_map(|call| parts(call, 3).enumerate()) {
            let mut above = std::iter::successors(source(input), handed_on).take(MOST_HOPS);
            let Some(node) = above.find(is_pinned).filter(|node| seen.insert(part(node, 1))) else { continue };
            let assumed = self.graph.nodes.get(argument).and_then(|argument| argument.assigned());
            let request = self.cx.specs.request(part(node, 4));
            let dtype = DType::from_number(integer(lookup(node, 5, b"dtype").unwrap_or_default(), 6));
            let device = self.cx.specs.parsed(request).and_then(|spec| self.home_of(spec, dtype));
            if device != assumed {
                found.push(Variable { name: text(node, 1).into_owned(), request, device });
            }
        }
        found
    }

    /// Where the placer puts a variable that asks for `spec`.
    fn home_of(&mut self, spec: Spec, dtype: DType) -> Option<DeviceId> {
        let Context { kinds, specs, machine, setup, .. } = &mut self.cx;
        let kind = kinds.made("VarHandleOp", &[dtype], 0);
        let support = Support::of(&kinds[kind], machine.present);
        let relaxed = if setup.soft_placement { specs.relax(spec, Spec::ANY) } else { spec };
        machine.first(specs, spec, support).or_else(|| machine.first(specs, relaxed, support))
    }
}
