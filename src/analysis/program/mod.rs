//! A compiled XLA program: what it sends and from which line, what it holds, and how that lands on a machine.
//!
//! `hlo` reads the text, and `read` keeps the little of it that matters as a [`Program`]. All else works on that.
//! Devices go by their *position*, which is row-major in the mesh, until `laid` gives each an id.

mod arrays;
pub(crate) mod checks;
mod collective;
pub(crate) mod compare;
mod dump;
mod find;
pub(crate) mod findings;
mod groups;
mod hlo;
mod laid;
mod mesh;
pub(crate) mod optimize;
mod read;
mod runs;
pub(crate) mod shares;
mod text;
mod trips;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::arrays::{Array, Memory, Parameter};
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) use self::collective::Members;
pub(crate) use self::collective::{Collective, Kind, Scope};
pub(crate) use self::dump::{files_to_read, is_dump_file};
pub(crate) use self::hlo::Source;
pub(crate) use self::laid::{Cost, Laid};
pub(crate) use self::mesh::ProgramMesh;
pub(crate) use self::read::{REPEATED_MODULE, open};
pub(crate) use self::text::{NOT_HLO, is_program};
use crate::analysis::mesh::MeshAxis;
use crate::base::diagnostic::Diagnostic;

/// All that the text tells. What needs a mesh or a machine is still unset.
pub(crate) struct Program {
    pub name: String,
    pub backend: Option<Backend>,
    /// Those of one slice, if a TPU's compiler made it for several.
    pub device_count: u32,
    /// That many copies of it run side by side.
    pub slices: u32,
    /// Those that the text names. Most programs have one at most.
    pub meshes: Vec<Vec<MeshAxis>>,
    pub device_ids: Option<Vec<u32>>,
    pub collectives: Vec<Collective>,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<Array>,
    pub temp_bytes: Option<u64>,
    /// The targets of the custom calls that may communicate, each with the line of its first call.
    pub custom_calls: Vec<(String, Option<Source>)>,
    /// What was left unread.
    pub notes: Vec<Diagnostic>,
}

/// What a program was compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Backend {
    Cpu,
    Gpu,
    Tpu,
}

impl Backend {
    pub(crate) fn plural(self) -> &'static str {
        ["CPUs", "GPUs", "TPUs"][self as usize]
    }
}
