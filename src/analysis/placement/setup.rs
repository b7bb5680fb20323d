//! What to place, and under which conditions.

use serde::{Deserialize, Serialize};

use super::call::{Policy, Running};
use crate::analysis::graph::{Model, Span};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, list, quoted};
use crate::machine::device::DeviceName;

pub(crate) const DEFAULT_SIGNATURE: &str = "serving_default";

#[derive(Clone, Default)]
pub(crate) struct Setup {
    /// The task of the first is the local one.
    pub devices: Vec<DeviceName>,
    /// Whether the GPUs are AMD's, so that XLA compiles for ROCm instead of CUDA.
    pub rocm: bool,
    pub entry: Entry,
    pub default_device: Option<String>,
    pub soft_placement: bool,
    pub what_if: Vec<WhatIf>,
    /// Read the graph as if no node had a device.
    pub clear_devices: bool,
    /// Set when the entry is the body of a call that stayed in another placement.
    pub caller: Option<Caller>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// The signature `serving_default` if there is one, else the main graph.
    #[default]
    Default,
    MainGraph,
    Signature(String),
    Function(String),
}

/// A change to one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WhatIf {
    pub call: String,
    /// Giving a policy also inlines a call that would stay.
    pub policy: Option<Policy>,
    /// The caller's device. The empty text takes its request away.
    pub device: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Caller {
    /// The values of the function's attributes, as stretches of the model.
    pub bindings: Vec<(Span, Span)>,
    /// For each argument that is a resource, the device that it lives on.
    pub resources: Vec<Option<DeviceName>>,
    pub running: Running,
}

/// What an [`Entry`] comes to in one model.
pub(super) struct Target {
    /// `None` is the main graph.
    pub function: Option<String>,
    /// The `NodeDef` by which a signature calls that function.
    pub call: Option<Span>,
    pub description: String,
}

impl Setup {
    pub(super) fn running(&self) -> Running {
        self.caller.as_ref().map_or(Running::Placed, |caller| caller.running)
    }

    /// Whether everything is on the caller's device, so that nothing is placed.
    pub(super) fn runs_whole(&self) -> bool {
        self.running() != Running::Placed
    }
}

impl Entry {
    pub(super) fn target(&self, model: &Model) -> Result<Target> {
        let signature = |key: &str| model.signatures.iter().find(|signature| signature.key == key);
        let key = match self {
            Self::Signature(key) => key,
            Self::Default if signature(DEFAULT_SIGNATURE).is_some() => DEFAULT_SIGNATURE,
            Self::Default | Self::MainGraph => {
                return Ok(Target { function: None, call: None, description: "the main graph".to_owned() });
            }
            Self::Function(name) if model.function_id(name.as_bytes()).is_some() => {
                return Ok(Target {
                    function: Some(name.clone()),
                    call: None,
                    description: format!("function {name}"),
                });
            }
            Self::Function(name) => {
                return Err(absent("function", name, model.functions.len() as u32, |id| {
                    model.functions[id as usize].name.clone()
                }));
            }
        };
        let found = signature(key).ok_or_else(|| {
            absent("signature", key, model.signatures.len() as u32, |id| model.signatures[id as usize].key.clone())
        })?;
        let behind =
            found.function.as_ref().map_or_else(|| "the main graph".to_owned(), |name| format!("function {name}"));
        let description = format!("signature {key} ({behind})");
        Ok(Target { function: found.function.clone(), call: found.call, description })
    }
}

/// The refusal of a name that is not among `count` others. It offers those that hold the text, or else the first few.
pub(crate) fn absent(noun: &str, wanted: &str, count: u32, name: impl Fn(u32) -> String) -> Diagnostic {
    const MOST: usize = 6;
    let lower = wanted.to_ascii_lowercase();
    let mut names: Vec<_> =
        (0..count).map(&name).filter(|name| name.to_ascii_lowercase().contains(&lower)).take(MOST).collect();
    if names.is_empty() {
        names = (0..count).take(MOST).map(name).collect();
    }
    let some = list(names.iter().map(|name| quoted(name)), "or");
    Diagnostic::error("usage", format!("there is no {noun} {}", quoted(wanted))).hint(match count as usize {
        0 => format!("there are no {noun}s at all, so leave that choice out"),
        count if count == names.len() => format!("try {some}"),
        count => format!("try one of the {}, such as {some}", counted(count, noun)),
    })
}
