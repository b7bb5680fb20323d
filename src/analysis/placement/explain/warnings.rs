//! What the answer does not cover, and requests that change nothing.

use itertools::Itertools;

use crate::analysis::placement::call::Running;
use crate::analysis::placement::cause::Cause;
use crate::analysis::placement::graph::{Graph, Origin};
use crate::analysis::placement::kinds::CalleeId;
use crate::analysis::placement::problem::Problems;
use crate::analysis::placement::specs::Request;
use crate::analysis::placement::support::{DeviceType, Lack, Support};
use crate::analysis::placement::{Context, NodeId, Placement, Policy, Problem, import};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Reporter;
use crate::base::sort::Sorted as _;
use crate::base::wording::{counted, list};

impl Placement {
    pub(crate) fn warnings(&self) -> Vec<Problem> {
        let mut found = Problems::default();
        self.hazards(|_, _| true).iter().for_each(|hazard| _ = found.push(hazard));
        self.machine_caveats().into_iter().for_each(|caveat| _ = found.push(&caveat.into()));
        self.compiled_notes.iter().for_each(|note| _ = found.push(note));
        for node in self.graph.ids().filter(|&node| self.graph.node(node).written != Request::NONE) {
            self.check_request(node, &mut found);
        }
        if self.cx.setup.running() == Running::Whole {
            self.check_kernels(&mut found);
        }
        found.list
    }

    /// Flags the ops of a function that runs whole on a device for which they have no kernel.
    fn check_kernels(&self, found: &mut Problems) {
        let Some(device_type) = self.cx.machine.default.map(|device| self.cx.machine.type_of(device)) else { return };
        for node in self.graph.ids().filter(|&node| self.call_of(node).is_none()) {
            let (kind, origin) = (self.cx.kind(&self.graph, node), self.graph.node(node).origin);
            if origin == Origin::File && !Support::of(kind, self.cx.machine.present).has(device_type) {
                let message =
                    || format!("it cannot leave its caller's device, but {}", Lack::sentence(kind, device_type));
                let hint = "move the op out of this function, or put the caller under `tf.device('/CPU:0')`";
                let describe = || Diagnostic::warning("no_kernel_on_device", message()).hint(hint).into();
                found.add(self.graph.node(node).kind, || Some(self.name(node)), describe);
            }
        }
    }

    fn machine_caveats(&self) -> Vec<Diagnostic> {
        let mut caveats = Vec::new();
        let uncovered = self.devices().iter().filter(|device| DeviceType::of(device) == DeviceType::Uncovered);
        let types = uncovered.filter_map(|device| device.device_type.as_ref()).small_sorted().dedup().collect_vec();
        if !types.is_empty() {
            let message = format!(
                "{} devices are not covered: only CPU and GPU kernels are known, so an op that would go there is shown as unknown",
                list(types, "and")
            );
            let hint = "TensorFlow runs on these only what is pinned there or compiled for them, as by `TPUStrategy`";
            caveats.push(Diagnostic::warning("uncovered_device", message).hint(hint));
        }
        if self.cx.machine.added_cpu {
            caveats.push(Diagnostic::note(
                "assumed_cpu",
                "the first task lists no CPU:0, so one was added, as TensorFlow always has it",
            ));
        }
        if self.cx.machine.default.is_none() && self.cx.setup.default_device.is_some() {
            let message = "the default device has no effect: a Session has none, and the main graph is what is placed";
            caveats.push(Diagnostic::note("no_effect", message).hint("place a function or a signature that calls one"));
        }
        caveats
    }

    /// Flags a request in the file that a caller's policy replaced, or that a tie to another node overrode.
    fn check_request(&self, id: NodeId, found: &mut Problems) {
        let (node, specs) = (self.graph.node(id), &self.cx.specs);
        let name = || Some(self.name(id));
        let warn = |why: String, hint: &str| {
            let message = format!("its request for {} has no effect: {why}", specs.text(node.written));
            Problem::from(Diagnostic::warning("no_effect", message).hint(hint))
        };
        let single = self.call_of(id).filter(|&call| self.graph.calls[call as usize].policy == Policy::SingleDevice);
        let written = specs.parsed(node.written).map(|spec| specs.name(spec));
        if let Some(call) = single {
            if !written.zip(specs.parsed(node.request)).is_some_and(|(written, now)| written.selects(specs.name(now))) {
                let why = || format!("its caller {} is a single-device call", self.facts().call_name(call));
                let hint =
                    "call the function through `tf.function`, whose calls are multi-device, or drop the device scope";
                found.add((self.graph.calls[call as usize].kind, node.written), name, || warn(why(), hint));
            }
        } else if self.causes[id as usize] == Cause::Tied
            && node.origin == Origin::File
            && written.is_some_and(|written| !self.is_on(id, written))
        {
            let why = || {
                format!("it must share a device with {} ({})", self.name(self.decider(id)), self.why(self.decider(id)))
            };
            found.add(node.written, name, || warn(why(), "change that op or its device, or drop this device scope"));
        }
    }
}

/// Notes on what XLA compiles. `function` is the one that is placed, if any.
pub(in crate::analysis::placement) fn compiled_notes(
    cx: &mut Context,
    graph: &Graph,
    function: Option<CalleeId>,
    report: Reporter,
) -> Result<Vec<Problem>> {
    let mut found = Problems::default();
    if function.is_some_and(|function| cx.must_compile(function)) && cx.setup.caller.is_none() {
        let message =
            "this function has `jit_compile=True`: called by itself it runs whole on one device, not as shown here";
        found.push(&Diagnostic::warning("xla", message).into());
    }
    if !cx.kinds.any(|kind| kind.marks.must_compile || kind.marks.tpu_replicate || kind.marks.xla_cluster) {
        return Ok(found.list);
    }
    let mut searched = rustc_hash::FxHashMap::<u32, u32>::default();
    for node in graph.ids() {
        let (kind, marks) = (graph.node(node).kind, cx.kind(graph, node).marks);
        if marks.tpu_replicate || marks.xla_cluster {
            let cluster = if marks.xla_cluster {
                "an XLA cluster (`_xla_compile_id`)"
            } else {
                "a TPU cluster (`_tpu_replicate`)"
            };
            let message = || format!("it belongs to {cluster}, and the passes that rewrite those are not covered");
            found.add(cluster, || Some(cx.name(graph, node)), || Diagnostic::warning("xla", message()).into());
        } else if marks.must_compile && !cx.kinds[kind].callees.is_empty() {
            let pinned = match searched.get(&kind) {
                Some(&known) => known,
                None => count_requests(cx, cx.kinds[kind].callees.clone(), report)?,
            };
            searched.insert(kind, pinned);
            let describe = || match pinned {
                0 => Diagnostic::note(
                    "xla",
                    "XLA compiles it and runs it whole on one device; of its ops, only those on strings are checked",
                )
                .into(),
                _ => {
                    let message = format!(
                        "XLA compiles it and runs it whole on one device, ignoring the {} inside",
                        counted(pinned, "device request")
                    );
                    Diagnostic::warning("no_effect", message)
                        .hint("move those ops out of the compiled function, or set `jit_compile=False`")
                        .into()
                }
            };
            found.add(pinned, || Some(cx.name(graph, node)), describe);
        }
    }
    Ok(found.list)
}

/// How many nodes ask for a device, in these functions and all that they call.
fn count_requests(cx: &mut Context, mut pending: Vec<CalleeId>, report: Reporter) -> Result<u32> {
    let (mut seen, mut count) = (rustc_hash::FxHashSet::default(), 0u32);
    while let Some(callee) = pending.pop() {
        if seen.insert(callee) {
            for node in &import::function(cx, callee, report)?.nodes {
                count = count.saturating_add((node.request != Request::NONE).into());
                pending.extend(&cx.kinds[node.kind].callees);
            }
        }
    }
    Ok(count)
}
