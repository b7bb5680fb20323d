//! What in this model can be placed?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::model::{ModelInfo, ModelInput, OpenedFile};
use crate::api::{Question, Report, Session};
use crate::base::diagnostic::{Diagnostic, Result};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListOptions {
    /// As for `place`.
    pub model_version: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ModelInfo")]
pub(crate) struct ModelList {
    #[serde(flatten)]
    pub model: ModelInfo,
    /// Which file of a folder or zip was opened, if there was a choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    opened: Option<OpenedFile>,
    /// That choice in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Diagnostic>,
}

impl<'a> Question<'a> for ListOptions {
    /// What to call the model, and the model.
    type Input = (&'a str, ModelInput);
    type Report = ModelList;

    fn answer(&self, (name, input): (&str, ModelInput), session: &mut Session) -> Result<ModelList> {
        let (model, choice) = input.open(self.model_version, session).map_err(|problem| problem.about(name))?;
        let (opened, note) = choice.unzip();
        Ok(ModelList { model: ModelInfo::of(name, &model), opened, notes: Vec::from_iter(note) })
    }
}

impl Report for ModelList {
    fn diagnostics(&mut self) -> Vec<&mut Diagnostic> {
        self.notes.iter_mut().collect()
    }
}
