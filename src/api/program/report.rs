//! The answer about a program.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::collectives::Link;
use crate::analysis::mesh::MeshAxis;
use crate::analysis::program::checks::Check;
use crate::analysis::program::compare::Change;
use crate::analysis::program::shares::{GroupBy, Share};
use crate::analysis::program::{Array, Backend, Collective, Memory, Parameter};
use crate::api::Report;
use crate::base::diagnostic::Diagnostic;

/// A compiled program. All bytes are those of one device, but for those of links.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProgramReport {
    /// False if it does not fit, if JAX refuses its mesh, or if a check is not met.
    pub ok: bool,
    pub summary: String,
    /// The module's.
    pub name: String,
    pub compiled_for: Option<Backend>,
    /// Of one slice, for a program that a TPU's compiler made for several.
    pub device_count: u32,
    pub mesh: Option<Vec<NamedAxis>>,
    /// The id of the device at each position of the mesh.
    pub device_ids: Option<Vec<u32>>,
    /// What a device sends to others in one run. A loop without a count is taken to run once.
    pub sent_bytes: u64,
    pub collectives: Vec<Collective>,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<Array>,
    pub memory: Memory,
    /// How it lands on the machine that was given.
    pub layout: Option<Layout>,
    pub checks: Vec<Check>,
    /// From the program that it was compared with, the largest first.
    pub changes: Option<Vec<Change>>,
    /// What looks wrong. Each is about a line of Python, where one is known.
    pub findings: Vec<Diagnostic>,
    /// What the text hides, and what was assumed.
    pub notes: Vec<Diagnostic>,
    /// The axes that `device_ids` fill, and the slices that each run a copy of the program.
    #[serde(skip)]
    pub(super) laid_axes: (Vec<MeshAxis>, u32),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramAxis")]
pub(crate) struct NamedAxis {
    pub name: String,
    pub size: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramLayout")]
pub(crate) struct Layout {
    /// Such as `v5e:4x4` or `16 GPUs`.
    pub machine: String,
    /// Of all the collectives that have a time, one after another and with no overlap with computation.
    pub estimated_seconds: Option<f64>,
    /// How many collectives have no time.
    pub untimed: usize,
    /// Whether the order of the devices is ours rather than JAX's.
    pub optimized: bool,
    /// The same time in JAX's order, beside an optimised one.
    pub jax_estimated_seconds: Option<f64>,
    /// What each link carries in one run.
    pub links: Vec<Link>,
    /// Builds the mesh in this order.
    pub python: Option<String>,
}

impl Report for ProgramReport {
    fn works(&self) -> bool {
        self.ok
    }

    fn diagnostics(&mut self) -> Vec<&mut Diagnostic> {
        self.findings.iter_mut().chain(&mut self.notes).collect()
    }
}

impl ProgramReport {
    pub(crate) fn shares(&self, by: GroupBy) -> Vec<Share<'_>> {
        by.shares(&self.collectives)
    }
}
