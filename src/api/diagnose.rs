//! What does this error or log mean?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::detect::{Kind, explain_refusal};
use super::{Question, Report, Session};
pub(crate) use crate::analysis::diagnose::{Diagnosis, Finding, Target};
use crate::base::diagnostic::Result;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DiagnoseOptions {}

impl<'a> Question<'a> for DiagnoseOptions {
    type Input = &'a [u8];
    type Report = Diagnosis;

    fn answer(&self, text: &[u8], session: &mut Session) -> Result<Diagnosis> {
        crate::analysis::diagnose::diagnose(text, &*session.progress)
            .map_err(|problem| explain_refusal(problem, Kind::Log, text))
    }
}

impl Report for Diagnosis {}
