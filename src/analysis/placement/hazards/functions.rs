//! Follows the calls that stay, to any depth, for strings that XLA must compile and modules built for other platforms.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::analysis::advice;
use crate::analysis::graph::attr::Attr;
use crate::analysis::graph::proto::{entries, lookup, part};
use crate::analysis::graph::{DType, Span};
use crate::analysis::placement::body::{Body, BodyNode};
use crate::analysis::placement::call::{Running, Stay};
use crate::analysis::placement::cause::Cause;
use crate::analysis::placement::graph::Graph;
use crate::analysis::placement::kinds::{CalleeId, Class, Kind, KindId};
use crate::analysis::placement::problem::Problems;
use crate::analysis::placement::{Context, DeviceId, NodeId, Placement, Problem, import};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Reporter;
use crate::base::wording::list;

const MODULE: &str = "XlaCallModule";
/// Ops that run functions which the placer does not know of.
const OTHER_CALLERS: [&str; 4] = ["BatchFunction", "RemoteCall", "XlaIf", "XlaWhile"];
const MOST_NAMED: usize = 5;

/// What XLA compiles for, as a module's `platforms` spell it. `None` if that is not known.
type Platform = Option<&'static str>;

/// A function, and how it comes to run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Visit {
    callee: CalleeId,
    platform: Platform,
    running: Running,
    /// Whether its caller is compiled too, so that XLA inlines it.
    is_nested: bool,
}

struct Search<'a> {
    cx: &'a mut Context,
    graph: &'a Graph,
    /// The placed node that the search started from. `None` is the placed function itself.
    root: Option<NodeId>,
    pending: Vec<Visit>,
    seen: FxHashSet<Visit>,
    found: Problems,
}

pub(super) fn failures(placement: &mut Placement, report: Reporter) -> Result<Vec<Problem>> {
    let whole = placement.compiled_entry();
    let roots = if whole.is_some() { Vec::new() } else { placement.roots() };
    let Placement { cx, graph, .. } = placement;
    let (pending, seen, found) = (Vec::from_iter(whole), FxHashSet::default(), Problems::default());
    let mut search = Search { cx, graph, root: None, pending, seen, found };
    search.run(report)?;
    for (root, platform) in roots {
        search.root = Some(root);
        search.look_at(graph.node(root).kind, graph.node(root).definition, platform, None);
        search.run(report)?;
    }
    Ok(search.found.list)
}

impl Placement {
    /// The placed function, if XLA compiles all of it.
    fn compiled_entry(&self) -> Option<Visit> {
        let (cx, callee) = (&self.cx, self.function?);
        let mark = self.target.call.and_then(|call| lookup(call.read(cx.model.bytes()), 5, b"_XlaMustCompile"));
        let is_compiled = cx.setup.running() == Running::Compiled || mark.map(Attr).is_some_and(Attr::is_true);
        let platform = platform_of(cx, cx.machine.default);
        (is_compiled || cx.must_compile(callee)).then_some(Visit {
            callee,
            platform,
            running: Running::Compiled,
            is_nested: false,
        })
    }

    /// The placed nodes that run a function or a module.
    fn roots(&self) -> Vec<(NodeId, Platform)> {
        let stayed = self.graph.calls.iter().filter(|call| call.stays.is_some_and(|stay| stay != Stay::Broken));
        let mut roots = Vec::from_iter(stayed.map(|call| call.node).dedup());
        let is_wanted = |kind: &Kind| kind.op.name == MODULE || OTHER_CALLERS.contains(&&*kind.op.name);
        if self.cx.kinds.any(is_wanted) {
            roots.extend(self.graph.ids().filter(|&node| is_wanted(self.facts().kind(node))));
        }
        // A node that would go to a TPU is shown without a device.
        let uncovered = |node: NodeId| {
            let bounds = (self.causes[node as usize] == Cause::Uncovered).then(|| self.groups.bounds(node))?;
            self.cx.machine.best(self.cx.specs.name(bounds.requested), bounds.support)
        };
        roots
            .into_iter()
            .map(|node| (node, platform_of(&self.cx, self.device(node).or_else(|| uncovered(node)))))
            .collect()
    }
}

impl Search<'_> {
    fn run(&mut self, report: Reporter) -> Result<()> {
        while let Some(visit) = self.pending.pop() {
            if self.seen.insert(visit) {
                let body = import::function(self.cx, visit.callee, report)?;
                self.check_import(visit, &body);
                // On a TPU, TensorFlow may move what XLA cannot compile to the host.
                if visit.running == Running::Compiled && visit.platform != Some("TPU") {
                    self.check_strings(visit, &body);
                }
                for node in &body.nodes {
                    let platform = self.platform_in(visit, node);
                    self.look_at(node.kind, node.definition, platform, Some(visit));
                }
            }
        }
        Ok(())
    }

    /// Only in a function that is placed does a node get the type of device that it asks for.
    fn platform_in(&mut self, visit: Visit, node: &BodyNode) -> Platform {
        let Context { specs, machine, .. } = self.cx;
        let spec = specs.parsed(node.request).filter(|&spec| specs.name(spec).device_type.is_some());
        let spec = spec.filter(|_| visit.running == Running::Placed);
        let device = spec.and_then(|spec| machine.first(specs, spec, machine.present));
        platform_of(self.cx, device).or(visit.platform)
    }

    /// Checks a module, and notes the functions that a node runs.
    fn look_at(&mut self, kind: KindId, definition: Span, platform: Platform, within: Option<Visit>) {
        let model = self.cx.model.clone();
        let (kind, definition) = (&self.cx.kinds[kind], definition.read(model.bytes()));
        let mut platform = if kind.marks.tpu_replicate { Some("TPU") } else { platform };
        let (mut callees, running) = (kind.callees.clone(), Running::of(kind));
        let is_nested = within.is_some_and(|visit| visit.running == Running::Compiled);
        if kind.op.name == MODULE {
            return self.check_module(definition, platform, within);
        }
        if OTHER_CALLERS.contains(&&*kind.op.name) {
            // Their functions may run on another device than they do.
            platform = platform.filter(|_| is_nested);
            for function in entries(definition, 5).flat_map(|(_, value)| Attr(value).functions()) {
                callees.push(self.cx.kinds.intern_callee(part(function, 1), &Vec::from_iter(entries(function, 2))));
            }
        }
        for callee in callees.into_iter().rev() {
            let running = if is_nested || self.cx.must_compile(callee) { Running::Compiled } else { running };
            self.pending.push(Visit { callee, platform, running, is_nested });
        }
    }

    /// TensorFlow does not read a function until it is called.
    fn check_import(&mut self, visit: Visit, body: &Body) {
        let callee = self.cx.kinds.callee(visit.callee);
        let lacking = || Problem::error("unknown_function", "it is not in the graph's library");
        let problem = body.problems.take().into_iter().next().or_else(|| callee.function.is_none().then(lacking));
        if let Some(Problem { kind, node, message, hints, .. }) = problem {
            let node = node.map(|node| format!("{node}: ")).unwrap_or_default();
            let message = format!("function {} fails at its first call: {node}{message}", callee.name);
            self.report(Diagnostic::warning(&kind, message).amended(|it| it.hints = hints));
        }
    }

    /// XLA takes a string only as a constant for `Assert`, which it ignores. Calls may hand that on, as it inlines them.
    fn check_strings(&mut self, visit: Visit, body: &Body) {
        let is_at_fault = |kind: &&Kind| {
            let is_excused = match kind.class {
                Class::Argument | Class::Result => visit.is_nested,
                Class::Identity | Class::IdentityN | Class::PartitionedCall | Class::DirectCall => true,
                _ => matches!(&*kind.op.name, "Const" | "Assert"),
            };
            !is_excused && kind.inputs.iter().chain(&kind.outputs).any(|dtype| dtype.base() == DType::STRING)
        };
        let kinds = body.nodes.iter().map(|node| node.kind).unique().map(|kind| &self.cx.kinds[kind]);
        let users = kinds.filter(is_at_fault).map(|kind| match kind.class {
            Class::Argument => "an argument",
            Class::Result => "a result",
            _ => &kind.op.name,
        });
        let users = list(users.unique().take(MOST_NAMED), "and");
        if !users.is_empty() {
            let function = &self.cx.kinds.callee(visit.callee).name;
            let message = format!(
                "XLA must compile function {function}, and has no strings, which it uses in {users}; \
                 the first call fails unless they can be folded away"
            );
            let kind = "xla_unsupported_op";
            self.report(advice::with_fixes(Diagnostic::warning(kind, message), advice::fixes(kind)));
        }
    }

    /// Mirrors `XlaCallModuleLoader::SetPlatformIndex`.
    fn check_module(&mut self, definition: &[u8], platform: Platform, within: Option<Visit>) {
        let strings = |name: &[u8]| Attr(lookup(definition, 5, name).unwrap_or_default()).strings().collect_vec();
        let built_for = strings(b"platforms");
        let is_checked = !built_for.is_empty() && !strings(b"disabled_checks").contains(&&b"platform"[..]);
        let Some(platform) = platform.filter(|found| is_checked && !built_for.contains(&found.as_bytes())) else {
            return;
        };
        let built_for = list(built_for.into_iter().take(MOST_NAMED).map(String::from_utf8_lossy), "and");
        let place = within.map(|visit| format!(" in function {}", self.cx.kinds.callee(visit.callee).name));
        let message = format!(
            "the {MODULE}{} was built for {built_for}, but runs on the platform {platform}, so its first call fails",
            place.unwrap_or_default()
        );
        let name = platform.to_ascii_lowercase();
        let hint = format!("export it again with `{name}` among jax2tf's `native_serialization_platforms`");
        self.report(Diagnostic::warning("wrong_platform", message).hint(hint));
    }

    fn report(&mut self, warning: Diagnostic) {
        let (likeness, name) = (warning.message.clone(), || self.root.map(|root| self.cx.name(self.graph, root)));
        self.found.add(likeness, name, || warning.into());
    }
}

fn platform_of(cx: &Context, device: Option<DeviceId>) -> Platform {
    match cx.machine.name(device?).device_type.as_deref()?.trim_start_matches("XLA_") {
        "CPU" => Some("CPU"),
        "GPU" => Some(if cx.setup.rocm { "ROCM" } else { "CUDA" }),
        "TPU" => Some("TPU"),
        _ => None,
    }
}
