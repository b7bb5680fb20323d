//! What can be asked about a program.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Severity, option};

/// The options of `program`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ProgramOptions {
    /// The mesh that it was compiled for, like data=2,model=4. A dump tells it.
    #[schemars(extend("tsType" = "Shape"))]
    pub shape: Option<String>,
    /// How the axes run across slices (across hosts for GPUs); the shape is then that of one.
    #[schemars(extend("x-value" = "SHAPE", "tsType" = "Shape"))]
    pub dcn_shape: Option<String>,
    /// JAX's `allow_split_physical_axes`.
    pub split_physical_axes: bool,
    /// JAX's `contiguous_submeshes`.
    pub contiguous_submeshes: bool,
    /// Search for the order of devices that is best for this program's traffic.
    #[schemars(extend("x-alias" = "optimise"))]
    pub optimize: bool,
    /// No collective may be of this kind, or of this kind along this axis, like all-gather:model or any:data.
    #[schemars(extend("x-value" = "KIND[:AXIS]", "x-group" = ProgramOptions::CHECKS))]
    pub forbid: Vec<String>,
    /// The most that a device may send in a step, like 2GiB.
    #[schemars(extend("x-value" = "SIZE", "x-group" = ProgramOptions::CHECKS, "tsType" = "number | string"))]
    pub max_bytes: Option<String>,
}

impl ProgramOptions {
    pub(crate) const CHECKS: &str = "Checks, which give status 1 if they are not met";

    /// A warning for each option that was given and that the answer does not depend on.
    pub(super) fn unused(&self, has_machine: bool) -> impl Iterator<Item = Diagnostic> {
        let switches = [
            ("optimize", self.optimize),
            ("split_physical_axes", self.split_physical_axes),
            ("contiguous_submeshes", self.contiguous_submeshes),
        ];
        switches.into_iter().filter(move |switch| switch.1 && !has_machine).map(|(name, _)| {
            Diagnostic::usage("{} has no effect without a machine to lay the program on", &[option(name)])
                .with_severity(Severity::Warning)
        })
    }
}
