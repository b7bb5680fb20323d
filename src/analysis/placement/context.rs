//! What every stage of one placement shares.

use std::rc::Rc;

use super::body::Body;
use super::graph::Graph;
use super::kinds::{CalleeId, Kind, Kinds};
use super::machine::Machine;
use super::problem::Problems;
use super::specs::Specs;
use super::{NodeId, Setup};
use crate::analysis::graph::attr::Attr;
use crate::analysis::graph::{Model, Registry};
use crate::base::diagnostic::Result;
use crate::base::progress::{Progress, Reporter};
use crate::machine::device::Merge;

pub(super) struct Context {
    pub model: Rc<Model>,
    pub registry: Rc<Registry>,
    pub setup: Setup,
    pub kinds: Kinds,
    pub specs: Specs,
    pub machine: Machine,
    pub errors: Problems,
    /// By callee, those that have been imported.
    pub bodies: Vec<Option<Rc<Body>>>,
}

impl Context {
    pub(super) fn new(model: Rc<Model>, registry: Rc<Registry>, setup: Setup) -> Result<Self> {
        let mut specs = Specs::new();
        let machine = Machine::new(&setup.devices, &mut specs)?;
        let kinds = Kinds::new(model.clone(), registry.clone());
        Ok(Self { model, registry, setup, kinds, specs, machine, errors: Problems::default(), bodies: Vec::new() })
    }

    /// Reports a body's problems if nobody has, and says whether it can be used.
    pub(super) fn admit(&mut self, body: &Body) -> bool {
        body.problems.take().iter().for_each(|problem| _ = self.errors.push(problem));
        body.is_valid
    }

    #[inline]
    pub(super) fn kind(&self, graph: &Graph, node: NodeId) -> &Kind {
        &self.kinds[graph.node(node).kind]
    }

    pub(super) fn name(&self, graph: &Graph, node: NodeId) -> String {
        graph.names.text(graph.node(node).name, self.model.bytes())
    }

    /// Whether the function was made with `jit_compile=True`.
    pub(super) fn must_compile(&self, callee: CalleeId) -> bool {
        let function = self.kinds.callee(callee).function;
        function.and_then(|function| self.model.function_attr(function, "_XlaMustCompile")).is_some_and(Attr::is_true)
    }

    /// How requests merge.
    pub(super) fn merging(&self) -> Merge {
        if self.setup.soft_placement { Merge::Soft } else { Merge::Strict }
    }
}

/// Reports progress at the start of a loop and then now and again.
#[inline]
pub(super) fn tick(report: Reporter, stage: &str, done: usize, total: Option<usize>) {
    if done.is_multiple_of(1 << 16) {
        report(Progress::new(stage, done as u64, total.map(|total| total as u64)));
    }
}
