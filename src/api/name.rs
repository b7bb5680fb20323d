//! Is this a TensorFlow device name, and what are its parts?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Question, Report, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::device::DeviceName;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NameOptions {}

/// A part that is not set is `null`.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Name {
    valid: bool,
    pub job: Option<String>,
    pub replica: Option<i32>,
    pub task: Option<i32>,
    pub r#type: Option<String>,
    pub id: Option<i32>,
    pub canonical: Option<DeviceName>,
    pub error: Option<Diagnostic>,
}

impl<'a> Question<'a> for NameOptions {
    type Input = &'a str;
    type Report = Name;

    fn answer(&self, text: &str, _: &mut Session) -> Result<Name> {
        Ok(match text.parse::<DeviceName>() {
            Ok(name) => {
                let DeviceName { job, replica, task, device_type, id } = name.clone();
                Name { valid: true, job, replica, task, r#type: device_type, id, canonical: Some(name), error: None }
            }
            Err(problem) => Name { error: Some(problem), ..Name::default() },
        })
    }
}

impl Report for Name {
    fn works(&self) -> bool {
        self.valid
    }
}
