//! Queries: opening a model and placing it. The result stays here, and `browse` serves it a window at a time.

mod expectation;
mod json;
mod report;

use std::rc::Rc;

pub(crate) use expectation::Expectation;
pub(crate) use report::{Change, Report, ReportOptions, report};
use serde::{Deserialize, Serialize};

use super::{Query, Session};
use crate::analysis::graph::{Model, Registry};
use crate::analysis::placement::{self, DEFAULT_SIGNATURE, Entry, Placement, Setup, Summary};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Progress;
use crate::machine::snapshot::Snapshot;

queries!(Place: LoadRegistry, OpenModel, Place);

#[derive(Default)]
pub(super) struct State {
    registry: Option<Rc<Registry>>,
    model: Option<Rc<Model>>,
    current: Option<Rc<Placement>>,
}

/// Hands over `data/registry.txt.gz` as the attachment. Only the page needs to: the binary carries it.
#[derive(Serialize, Deserialize)]
pub(crate) struct LoadRegistry;

/// Makes the attachment the model to place. If it is unusable, the model before it stays.
#[derive(Serialize, Deserialize)]
pub(crate) struct OpenModel {
    pub name: String,
}

/// Places the open model, and makes that the current placement.
#[derive(Serialize, Deserialize)]
pub(crate) struct Place {
    pub snapshot: Snapshot,
    pub options: PlaceOptions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlaceOptions {
    pub entry: Entry,
    /// A whole or partial name, or a short one like `GPU:1`.
    pub default_device: Option<String>,
    pub no_soft_placement: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModelInfo {
    pub name: String,
    pub format: String,
    pub main_graph_nodes: u32,
    pub signatures: Vec<SignatureInfo>,
    pub functions: Vec<FunctionInfo>,
    pub default_signature: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SignatureInfo {
    pub key: String,
    /// `None` stands for the main graph.
    pub function: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FunctionInfo {
    pub name: String,
    pub nodes: u32,
}

impl State {
    pub(super) fn current(&self) -> Result<Rc<Placement>> {
        self.current.clone().ok_or_else(|| Diagnostic::error("internal", "no model has been placed"))
    }

    fn registry(&mut self) -> Result<Rc<Registry>> {
        #[cfg(any(test, not(target_arch = "wasm32")))]
        if self.registry.is_none() {
            self.registry = Some(Rc::new(Registry::built_in()?));
        }
        self.registry.clone().ok_or_else(|| Diagnostic::error("internal", "the registry of ops has not been loaded"))
    }
}

impl Session {
    fn open_model(&self, bytes: super::Attachment) -> Result<Rc<Model>> {
        (self.progress)(Progress::new("Opening the model", 0, None));
        Ok(Rc::new(Model::open(super::detect::open_model(bytes)?)?))
    }

    fn place(&mut self, model: Rc<Model>, snapshot: &Snapshot, options: PlaceOptions) -> Result<Placement> {
        let PlaceOptions { entry, default_device, no_soft_placement } = options;
        let devices = snapshot.runtime_devices().names().to_vec();
        let setup = Setup { devices, entry, default_device, soft_placement: !no_soft_placement, ..Setup::default() };
        placement::place(model, self.placements.registry()?, setup, &*self.progress)
    }
}

impl Query for LoadRegistry {
    type Answer = ();

    fn answer(self, session: &mut Session) -> Result<()> {
        session.placements.registry = Some(Rc::new(Registry::read((*session.attachment(0)?).as_ref())?));
        Ok(())
    }
}

impl Query for OpenModel {
    type Answer = ModelInfo;

    fn answer(self, session: &mut Session) -> Result<ModelInfo> {
        let model = session.open_model(session.attachment(0)?).map_err(|problem| problem.about(&self.name))?;
        let signatures = model
            .signatures
            .iter()
            .map(|found| SignatureInfo { key: found.key.clone(), function: found.function.clone() });
        let functions = model
            .functions
            .iter()
            .map(|found| FunctionInfo { name: found.name.clone(), nodes: found.node_count(&model) as u32 });
        let info = ModelInfo {
            name: self.name,
            format: model.format().to_owned(),
            main_graph_nodes: model.node_count as u32,
            default_signature: model
                .signatures
                .iter()
                .map(|found| &found.key)
                .find(|key| *key == DEFAULT_SIGNATURE)
                .cloned(),
            signatures: signatures.collect(),
            functions: functions.collect(),
        };
        session.placements.model = Some(model);
        Ok(info)
    }
}

impl Query for Place {
    type Answer = Summary;

    fn answer(self, session: &mut Session) -> Result<Summary> {
        let model =
            session.placements.model.clone().ok_or_else(|| Diagnostic::error("internal", "no model is open"))?;
        let placement = session.place(model, &self.snapshot, self.options)?;
        let summary = placement.summary();
        session.placements.current = Some(Rc::new(placement));
        Ok(summary)
    }
}
