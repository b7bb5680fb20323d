//! What in this model can be placed?

use schemars::JsonSchema;
use serde::Deserialize;

use super::model::ModelInfo;
use crate::api::{Attachment, Question, Report, Session};
use crate::base::diagnostic::Result;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListOptions {}

impl<'a> Question<'a> for ListOptions {
    /// What to call the model, and its bytes.
    type Input = (&'a str, Attachment);
    type Report = ModelInfo;

    fn answer(&self, (name, bytes): (&str, Attachment), session: &mut Session) -> Result<ModelInfo> {
        Ok(ModelInfo::of(name, &*session.open_model(bytes).map_err(|problem| problem.about(name))?))
    }
}

impl Report for ModelInfo {}
