//! Where TensorFlow 2.21 puts each node of a graph, and why. Reads no files and asks no hardware: the model and the
//! devices are arguments.
//!
//! The stages are [`import`], [`lower`], [`colocate`], [`choose`] and [`cause`]. A failed placement is a result too,
//! with every error and the devices that could still be told. [`hazards`] looks at what comes after the placer, and
//! [`explain`] puts a result into words.

mod body;
mod call;
mod cause;
mod choose;
mod colocate;
mod context;
mod explain;
mod graph;
mod hazards;
mod import;
mod kinds;
mod limits;
mod lower;
mod machine;
mod names;
mod problem;
mod setup;
mod specs;
mod support;

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) use call::Policy;
pub(crate) use cause::Reason;
pub(crate) use explain::{CallInfo, Comparison, ReasonGroup, Role, Route, Summary, Transfer};
pub(crate) use graph::Edge;
#[cfg(target_arch = "wasm32")]
pub(crate) use problem::FixChange;
pub(crate) use problem::{Problem, Step};
pub(crate) use setup::{DEFAULT_SIGNATURE, Entry, Setup, WhatIf, absent};

use self::cause::Cause;
use self::colocate::{Colocation, Facts, Groups};
use self::context::{Context, tick};
use self::graph::{Graph, Maybe};
use self::hazards::Hazards;
use self::kinds::CalleeId;
use self::setup::Target;
use crate::analysis::graph::{Model, Registry};
use crate::base::diagnostic::Result;
use crate::base::progress::Reporter;
use crate::machine::device::DeviceName;

pub(crate) type NodeId = u32;
/// A call has a higher one than the call that it is in.
pub(crate) type CallId = u32;
pub(crate) type DeviceId = u32;

/// The graph after lowering and inlining, with a device and a reason for each node.
pub(crate) struct Placement {
    cx: Context,
    target: Target,
    /// The function that is placed, if any.
    function: Option<CalleeId>,
    graph: Graph,
    groups: Groups,
    devices: Vec<Maybe>,
    causes: Vec<Cause>,
    /// What could be told only while functions could still be imported.
    compiled_notes: Vec<Problem>,
    hazards: Hazards,
    /// For each node that is tied, the tie that leads towards the member which decides.
    leads: OnceCell<Vec<Maybe>>,
    routes: OnceCell<Vec<Route>>,
    name_hashes: OnceCell<Vec<u64>>,
}

/// Places a model, and tries the fixes for any errors.
///
/// # Errors
/// Fails if the setup names what the model or the machine lacks, if the file is damaged, and past a limit.
pub(crate) fn place(model: Rc<Model>, registry: Rc<Registry>, setup: Setup, report: Reporter) -> Result<Placement> {
    let mut placement = Placement::new(Context::new(model, registry, setup)?, report)?;
    placement.try_fixes(report);
    placement.compiled_notes =
        explain::compiled_notes(&mut placement.cx, &placement.graph, placement.function, report)?;
    placement.find_hazards(report)?;
    Ok(placement)
}

impl Placement {
    fn new(mut cx: Context, report: Reporter) -> Result<Self> {
        let target = cx.setup.entry.target(&cx.model)?;
        let default_device = cx.setup.default_device.clone().unwrap_or_default();
        let (graph, function) = if let Some(name) = &target.function {
            cx.machine.choose_default(&default_device)?;
            let (model, bindings) = (cx.model.clone(), cx.setup.caller.iter().flat_map(|caller| &caller.bindings));
            let attrs: Vec<_> =
                bindings.map(|(name, value)| (name.read(model.bytes()), value.read(model.bytes()))).collect();
            let function = cx.kinds.intern_callee(name.as_bytes(), &attrs);
            let body = import::function(&mut cx, function, report)?;
            if cx.kinds.callee(function).function.is_none() {
                cx.errors.push(&Problem::error(
                    "unknown_function",
                    format!("function {name} is not in the graph's library"),
                ));
            }
            (cx.admit(&body).then(|| lower::lower(&mut cx, &body, Some(function), report)), Some(function))
        } else {
            cx.machine.parse(&default_device)?;
            let body = import::main_graph(&mut cx, report)?;
            (cx.admit(&body).then(|| lower::lower(&mut cx, &body, None, report)), None)
        };
        let graph = graph.transpose()?.unwrap_or_default();
        let (groups, devices, causes) = if cx.setup.runs_whole() {
            let count = graph.nodes.len();
            (Groups::default(), vec![cx.machine.default.into(); count], vec![Cause::Whole; count])
        } else {
            let mut colocation = Colocation::of(&mut cx, &graph, report)?;
            let mut choices = choose::choose(&mut colocation);
            let causes = cause::causes(&mut colocation, &mut choices);
            (colocation.groups, choices.devices, causes)
        };
        let (compiled_notes, hazards, leads, routes, name_hashes) = Default::default();
        Ok(Self {
            cx,
            target,
            function,
            graph,
            groups,
            devices,
            causes,
            compiled_notes,
            hazards,
            leads,
            routes,
            name_hashes,
        })
    }

    fn facts(&self) -> Facts<'_> {
        Facts { cx: &self.cx, graph: &self.graph, groups: &self.groups }
    }

    /// The same model under other conditions.
    fn under(&self, setup: Setup, report: Reporter) -> Result<Self> {
        place(self.cx.model.clone(), self.cx.registry.clone(), setup, report)
    }

    /// The same model on another machine. A default device that is not there is left to be chosen afresh.
    pub(crate) fn on_devices(&self, devices: &[DeviceName], report: Reporter) -> Result<Self> {
        let mut setup = Setup { devices: devices.to_vec(), ..self.cx.setup.clone() };
        let is_there = |text: &String| {
            self.cx.machine.parse(text).is_ok_and(|name| devices.iter().any(|device| name.selects(device)))
        };
        setup.default_device.take_if(|text| !is_there(text));
        self.under(setup, report)
    }

    pub(crate) fn what_if(&self, change: WhatIf, report: Reporter) -> Result<Self> {
        let mut setup = self.cx.setup.clone();
        setup.what_if.push(change);
        self.under(setup, report)
    }

    /// TensorFlow's first error is at the head.
    pub(crate) fn errors(&self) -> &[Problem] {
        &self.cx.errors.list
    }

    pub(crate) fn devices(&self) -> &[DeviceName] {
        &self.cx.machine.devices
    }

    /// Reads a device that a person names, be it `/device:GPU:1`, `GPU:1` or `GPU`.
    pub(crate) fn parse_device(&self, text: &str) -> Result<DeviceName> {
        self.cx.machine.parse(text)
    }

    pub(crate) fn node_count(&self) -> u32 {
        self.graph.ids().end
    }

    pub(crate) fn name(&self, node: NodeId) -> String {
        self.cx.name(&self.graph, node)
    }

    /// Appends the node's name.
    pub(crate) fn write_name(&self, node: NodeId, out: &mut String) {
        self.graph.names.write(self.graph.node(node).name, self.cx.model.bytes(), out);
    }

    pub(crate) fn find(&self, name: &str) -> Option<NodeId> {
        let hashes = self.name_hashes.get_or_init(|| {
            let prints = self.graph.names.fingerprints(self.cx.model.bytes());
            self.graph.nodes.iter().map(|node| prints[node.name as usize].hash).collect()
        });
        let wanted = names::Fingerprint::of(name).hash;
        self.graph.ids().find(|&node| hashes[node as usize] == wanted && self.name(node) == name)
    }

    pub(crate) fn op(&self, node: NodeId) -> &str {
        &self.cx.kind(&self.graph, node).op.name
    }

    /// `None` if its reason is [`Reason::Unknown`] or [`Reason::Failed`].
    pub(crate) fn device(&self, node: NodeId) -> Option<DeviceId> {
        self.devices[node as usize].get()
    }

    pub(crate) fn reason(&self, node: NodeId) -> Reason {
        self.causes[node as usize].reason()
    }

    /// The device in the file.
    pub(crate) fn written_request(&self, node: NodeId) -> &str {
        self.cx.specs.text(self.graph.node(node).written)
    }

    /// The device that it asks for once its callers' policies have been applied.
    pub(crate) fn request(&self, node: NodeId) -> &str {
        self.cx.specs.text(self.graph.node(node).request)
    }

    pub(crate) fn edges(&self) -> &[Edge] {
        &self.graph.edges
    }

    #[cfg(any(target_arch = "wasm32", test))]
    pub(crate) fn inputs(&self, node: NodeId) -> impl Iterator<Item = Edge> {
        self.graph.inputs(node)
    }

    #[cfg(any(target_arch = "wasm32", test))]
    pub(crate) fn outputs(&self, node: NodeId) -> impl Iterator<Item = Edge> {
        self.graph.outputs(node)
    }
}
