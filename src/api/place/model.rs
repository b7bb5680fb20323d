//! Opens a model, and tells what in it can be placed.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::graph::{Model, Registry};
use crate::analysis::model_file::Choice;
use crate::analysis::placement::{self, DEFAULT_SIGNATURE, Placement, Setup};
use crate::api::{Attachment, Session, detect};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Progress;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ModelInfo {
    pub name: String,
    pub format: String,
    pub main_graph_nodes: u32,
    pub signatures: Vec<SignatureInfo>,
    pub functions: Vec<FunctionInfo>,
    pub default_signature: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SignatureInfo {
    pub key: String,
    /// There is none where the signature stands for the main graph.
    pub function: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FunctionInfo {
    pub name: String,
    pub nodes: u32,
}

/// A model as a front hands it over.
#[derive(Clone)]
pub(crate) struct ModelInput {
    pub bytes: Attachment,
    /// Where the front has picked the file from a folder, how. The version is then not looked for again.
    pub choice: Option<Choice>,
}

/// Which of several files was opened.
#[derive(Serialize, JsonSchema)]
pub(crate) struct OpenedFile {
    /// Its path in the folder or zip.
    path: String,
    /// The number of its version folder.
    version: Option<u64>,
    /// Every version of that model, highest first.
    versions: Vec<u64>,
}

/// A choice of file, as data and in words.
type Chosen = (OpenedFile, Diagnostic);

impl From<Attachment> for ModelInput {
    fn from(bytes: Attachment) -> Self {
        Self { bytes, choice: None }
    }
}

impl ModelInput {
    /// The graph as binary protobuf, out of any archive, and how it was chosen.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn graph(self, version: Option<u64>) -> Result<(Attachment, Option<Choice>)> {
        let file = detect::open_model(self.bytes, version.filter(|_| self.choice.is_none()))?;
        Ok((file.bytes, self.choice.or(file.choice)))
    }

    /// The model and, if there was anything to choose, what was chosen.
    pub(super) fn open(self, version: Option<u64>, session: &Session) -> Result<(Rc<Model>, Option<Chosen>)> {
        let model = session.open_model(self.bytes, version.filter(|_| self.choice.is_none()))?;
        let said = self.choice.as_ref().or(model.choice()).and_then(|it| {
            Some((OpenedFile { path: it.path.clone(), version: it.version, versions: it.versions.clone() }, it.note()?))
        });
        Ok((model, said))
    }
}

impl ModelInfo {
    pub(in crate::api) fn of(name: &str, model: &Model) -> Self {
        let signatures = model.signatures.iter();
        let functions = model.functions.iter();
        Self {
            name: name.to_owned(),
            format: model.format().to_owned(),
            main_graph_nodes: model.node_count as u32,
            default_signature: signatures.clone().find(|it| it.key == DEFAULT_SIGNATURE).map(|it| it.key.clone()),
            signatures: signatures
                .map(|it| SignatureInfo { key: it.key.clone(), function: it.function.clone() })
                .collect(),
            functions: functions
                .map(|it| FunctionInfo { name: it.name.clone(), nodes: it.node_count(model) as u32 })
                .collect(),
        }
    }
}

/// Any model as a binary file of the same kind that is placed alike, and holds only what placement reads.
pub(crate) fn without_weights(model: Attachment) -> Result<Vec<u8>> {
    Model::open(detect::open_model(model, None)?)?.without_weights()
}

impl Session {
    /// Takes `data/registry.txt.gz`. Only wasm needs it: the binary carries its own.
    #[cfg(any(target_arch = "wasm32", test))]
    pub(crate) fn load_registry(&mut self, file: &[u8]) -> Result<()> {
        self.registry = Some(Rc::new(Registry::read(file)?));
        Ok(())
    }

    pub(in crate::api) fn open_model(&self, bytes: Attachment, version: Option<u64>) -> Result<Rc<Model>> {
        (self.progress)(Progress::new("Opening the model", 0, None));
        Ok(Rc::new(Model::open(detect::open_model(bytes, version)?)?))
    }

    pub(in crate::api) fn place(&mut self, model: Rc<Model>, setup: Setup) -> Result<Placement> {
        #[cfg(any(test, not(target_arch = "wasm32")))]
        if self.registry.is_none() {
            self.registry = Some(Rc::new(Registry::built_in()?));
        }
        let missing = || Diagnostic::error("internal", "the registry of ops has not been loaded");
        placement::place(model, self.registry.clone().ok_or_else(missing)?, setup, &*self.progress)
    }
}
