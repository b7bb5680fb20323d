//! What can be asked about a placement.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::model_file::version_number;
use crate::analysis::placement::{Entry, Setup, WhatIf};
use crate::api::options::filled;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::quoted;
use crate::machine::snapshot::{Host, Snapshot};

const WHAT: &str = "What to place";
const QUESTIONS: &str = "Questions";

/// The options of `place`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct PlaceOptions {
    /// Open this version of a folder or zip that has TensorFlow Serving's version folders. Without it, the highest.
    // A text, because versions are often timestamps, which outgrow a count.
    #[schemars(extend("x-value" = "N", "x-group" = WHAT, "tsType" = "number | string"))]
    pub model_version: Option<String>,
    /// Place the function behind this signature. If nothing is chosen, it is `serving_default` where there is one.
    #[schemars(extend("x-value" = "KEY", "x-group" = WHAT))]
    pub signature: Option<String>,
    /// Place this function of the library, as a `tf.function` call does.
    #[schemars(extend("x-value" = "NAME", "x-group" = WHAT))]
    pub function: Option<String>,
    /// Place the main graph, as a Session does.
    #[schemars(extend("x-group" = WHAT))]
    pub main_graph: bool,
    /// The device that a function is called on, such as `GPU:1`. Without it, the best local one.
    #[schemars(extend("x-value" = "NAME", "x-group" = WHAT))]
    pub default_device: Option<String>,
    /// Fail where a request cannot be met, as a bare Session does.
    #[schemars(extend("x-group" = WHAT))]
    pub no_soft_placement: bool,
    /// Give the whole chain of reasons for this node.
    #[schemars(extend("x-value" = "NODE", "x-group" = QUESTIONS))]
    pub explain: Option<String>,
    /// Check that every op is on this type of device, or on this device, and that the first call will not fail or stray.
    #[schemars(extend("x-value" = "DEVICE", "x-group" = QUESTIONS))]
    pub expect_on: Option<String>,
    /// Ops or node names that the check lets pass; `*` stands for any text.
    #[schemars(extend("x-value" = "OP,…", "x-group" = QUESTIONS))]
    pub allow: Vec<String>,
    /// Show what inlining did to this call, or its body if it was not inlined.
    #[schemars(extend("x-value" = "NAME", "x-group" = QUESTIONS))]
    pub call: Option<String>,
    /// What if that call had this policy: default, single_device or multi_device.
    #[schemars(extend("x-group" = QUESTIONS, "tsType" = "Policy"))]
    pub policy: Option<String>,
    /// What if that call asked for this device; the empty text stands for none.
    #[schemars(extend("x-value" = "NAME", "x-group" = QUESTIONS))]
    pub caller_device: Option<String>,
    /// Leave out the lists of nodes and calls.
    pub summary: bool,
}

impl PlaceOptions {
    pub(crate) fn version(&self) -> Result<Option<u64>> {
        let Some(text) = filled(&self.model_version) else { return Ok(None) };
        version_number(text).map(Some).ok_or_else(|| {
            let problem = Diagnostic::usage("{} cannot be ", &[option("model_version")]);
            problem.amended(|it| it.message += &quoted(text)).hint("give the number of a version folder, such as 2")
        })
    }

    pub(crate) fn entry(&self) -> Result<Entry> {
        match (self.signature.clone(), self.function.clone(), self.main_graph) {
            (None, None, false) => Ok(Entry::Default),
            (None, None, true) => Ok(Entry::MainGraph),
            (Some(key), None, false) => Ok(Entry::Signature(key)),
            (None, Some(name), false) => Ok(Entry::Function(name)),
            _ => {
                let choices = ["signature", "function", "main_graph"].map(option);
                Err(Diagnostic::usage("{}, {} and {} each choose what to place", &choices)
                    .hint("give only one of them"))
            }
        }
    }

    /// What to place, on what, and what to change in a second placement. Fails for options that do not go together.
    pub(in crate::api) fn setup(&self, machine: &Snapshot) -> Result<(Setup, Option<WhatIf>)> {
        if self.expect_on.is_none() && !self.allow.is_empty() {
            let problem = Diagnostic::usage("{} needs a check to excuse ops from", &[option("allow")]);
            return Err(problem.hint_naming("add {}", &[option("expect_on").set_to("GPU")]));
        }
        let setup = Setup {
            devices: machine.runtime_devices().names().to_vec(),
            rocm: machine.hosts.iter().flat_map(Host::gpus).any(|gpu| gpu.hidden.is_none() && gpu.is_amd()),
            entry: self.entry()?,
            default_device: self.default_device.clone(),
            soft_placement: !self.no_soft_placement,
            ..Setup::default()
        };
        Ok((setup, self.what_if()?))
    }

    fn what_if(&self) -> Result<Option<WhatIf>> {
        if self.policy.is_none() && self.caller_device.is_none() {
            return Ok(None);
        }
        let call = self.call.clone().ok_or_else(|| {
            Diagnostic::usage("{} and {} change one call", &["policy", "caller_device"].map(option))
                .hint_naming("name it with {}", &[option("call")])
        })?;
        let policy = self.policy.as_deref().map(str::parse).transpose()?;
        Ok(Some(WhatIf { call, policy, device: self.caller_device.clone() }))
    }
}
