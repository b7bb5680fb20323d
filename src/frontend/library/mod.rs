//! The Rust library's interface. It gives the reports as JSON, so that no model type is public.

mod machine;
mod model;
mod program;

use serde_json::Value;

pub use self::machine::Machine;
pub use self::model::Model;
pub use self::program::Program;
use crate::api::diagnose::{DiagnoseOptions, Logs};
use crate::api::{self, Question, Session};
use crate::base::diagnostic::Diagnostic;

/// Finds the cause and the fixes of an error or of a job's log, as `diagnose --json` does. The text may be gzipped.
///
/// # Errors
///
/// Fails if the text holds no error and no log that it knows.
///
/// # Example
///
/// ```
/// let text = "ValueError: Number of devices 4 must equal the product of mesh_shape (2, 4)";
/// let diagnosis = device_explorer::diagnose(text)?;
/// assert_eq!(diagnosis["findings"][0]["kind"], "mesh_device_count");
/// # Ok::<(), device_explorer::Diagnostic>(())
/// ```
pub fn diagnose(text: impl AsRef<[u8]>) -> Result<Value, Diagnostic> {
    ask(&DiagnoseOptions {}, Logs::of(&[("", text.as_ref())], None))
}

pub(super) fn ask<'a, Q: Question<'a>>(options: &Q, input: Q::Input) -> Result<Value, Diagnostic> {
    let report = api::run(options, input, &mut Session::default())?;
    serde_json::to_value(report).map_err(|error| Diagnostic::error("internal", error.to_string()))
}
