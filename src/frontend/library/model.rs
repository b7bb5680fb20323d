//! Questions about a model.

use std::rc::Rc;

use crate::api::Attachment;
#[cfg(not(target_arch = "wasm32"))]
use {
    super::Machine,
    crate::api::place::{PlaceInput, PlaceOptions},
    crate::base::diagnostic::Diagnostic,
    serde_json::Value,
};

/// The bytes of a SavedModel (its `saved_model.pb` or a zip), a GraphDef or a MetaGraphDef; binary or text; gzipped or not.
#[derive(Clone)]
#[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "only the native library can place it"))]
pub struct Model(Attachment);

impl Model {
    /// Takes the bytes as they are; they are read when the model is placed.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Rc::new(bytes.into()))
    }

    /// What `place --json` prints. A model that TensorFlow cannot place is an answer, with `"ok": false`.
    ///
    /// # Errors
    ///
    /// Fails if the bytes are no model or are past a limit, or if an option names something that the model lacks.
    ///
    /// # Example
    ///
    /// ```
    /// use device_explorer::{Machine, MachineOptions, Model, PlaceOptions};
    ///
    /// let model = Model::new(
    ///     r#"node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    ///        node { name: "text" op: "AsString" input: "x" attr { key: "T" value { type: DT_FLOAT } } }"#,
    /// );
    /// let machine = Machine::built_in("cpu=1,gpu=1", &MachineOptions::default())?;
    /// let placement = model.place(&machine, &PlaceOptions::default())?;
    /// assert_eq!(placement["nodes"][1]["device"], "/job:localhost/replica:0/task:0/device:CPU:0");
    /// assert_eq!(placement["nodes"][1]["reason"], "no_kernel");
    /// # Ok::<(), device_explorer::Diagnostic>(())
    /// ```
    #[cfg(not(target_arch = "wasm32"))]
    pub fn place(&self, machine: &Machine, options: &PlaceOptions) -> Result<Value, Diagnostic> {
        super::ask(options, PlaceInput { model: self.0.clone().into(), machine: &machine.0, compare: None })
    }
}
