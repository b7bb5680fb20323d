//! Questions about a model.

use serde_json::{Value, json};

use super::{Machine, attachment};
use crate::api::place::{ReportOptions, report};
use crate::api::{Attachment, Session};
use crate::base::diagnostic::Diagnostic;

/// The bytes of a SavedModel (its `saved_model.pb` or a zip), a GraphDef or a MetaGraphDef; binary or text; gzipped or not.
#[derive(Clone)]
pub struct Model(Attachment);

/// The flags of `place`, under the same names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlaceOptions {
    /// Place the function behind this signature. With none of the three choices, it is `serving_default` if there is one.
    pub signature: Option<String>,
    /// Place this library function, as a `tf.function` call does.
    pub function: Option<String>,
    /// Place the main graph, as a `Session` does.
    pub main_graph: bool,
    /// The device of a function's arguments and free nodes.
    pub default_device: Option<String>,
    /// Fail rather than move an op off the device that it asks for.
    pub no_soft_placement: bool,
    /// Leave out `nodes` and `calls`.
    pub summary: bool,
    /// Add the whole chain of reasons for this node.
    pub explain: Option<String>,
}

impl Model {
    /// Takes the bytes as they are; they are read when the model is placed.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(attachment(bytes.into()))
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
        self.place_in(&mut Session::default(), machine, options.clone().into())
    }

    /// On wasm the session must have been given the registry.
    pub(crate) fn place_in(
        &self,
        session: &mut Session,
        machine: &Machine,
        options: ReportOptions,
    ) -> Result<Value, Diagnostic> {
        Ok(json!(report(session, self.0.clone(), &machine.0, &options)?))
    }
}

impl From<PlaceOptions> for ReportOptions {
    fn from(options: PlaceOptions) -> Self {
        let PlaceOptions { signature, function, main_graph, default_device, no_soft_placement, summary, explain } =
            options;
        Self { signature, function, main_graph, default_device, no_soft_placement, summary, explain, ..Self::default() }
    }
}
