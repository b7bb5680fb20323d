//! The Rust library's interface, which the JavaScript API wraps. It gives the command line's JSON, so the keys that
//! programs rely on are the same everywhere and no model type is public.

mod machine;
mod model;

pub use machine::{Machine, MachineOptions, MeshOptions};
pub use model::{Model, PlaceOptions};
use serde_json::Value;

use crate::api::diagnose::DiagnoseText;
use crate::api::{Attachment, Session};
use crate::base::diagnostic::Diagnostic;

/// Finds the cause and the fixes of a pasted TensorFlow or JAX error, as `diagnose --json` does.
///
/// # Errors
///
/// Fails if the text holds no error and no placement log that it knows.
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
    let diagnosis = Session::default().ask_with(DiagnoseText, vec![attachment(text.as_ref().to_vec())])?;
    Ok(serde_json::to_value(diagnosis).unwrap_or_default())
}

fn attachment(bytes: Vec<u8>) -> Attachment {
    std::rc::Rc::new(bytes)
}
