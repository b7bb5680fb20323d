//! Which cores does TensorFlow give each replica?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::topology::slice_of;
use super::{Question, Report, Session};
use crate::analysis::mesh::assign;
use crate::analysis::mesh::jax::place;
use crate::analysis::mesh::shape::parse_sizes;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::text::LinesRead;
use crate::base::wording::{counted, number};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::TpuDevice;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct AssignOptions {
    /// The block that one replica takes: chips along x, y and z, and cores of each. Without it, 1,1,1,1.
    #[schemars(extend("x-value" = "X,Y,Z,CORES", "tsType" = "Shape"))]
    pub computation_shape: Option<String>,
    /// The number of replicas. Without it, 1.
    pub replicas: Option<u64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Assignment {
    ok: bool,
    /// By replica, then logical core: the chip's x, y and z, and the core on it.
    core_assignment: Vec<Vec<[u32; 4]>>,
    pub error: Option<Diagnostic>,
    pub summary: String,
    /// The same cores as devices.
    pub devices: Vec<Vec<TpuDevice>>,
    pub notes: Vec<Diagnostic>,
    /// The lines that were used of each listing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<LinesRead>,
}

impl<'a> Question<'a> for AssignOptions {
    type Input = &'a Snapshot;
    type Report = Assignment;

    fn answer(&self, machine: &Snapshot, _: &mut Session) -> Result<Assignment> {
        let usage = |message: &str| Diagnostic::error("usage", message);
        let (topology, replicas) = (slice_of(machine)?, self.replicas.unwrap_or(1));
        let shape = self.computation_shape.as_deref().unwrap_or("1,1,1,1");
        let shape = parse_sizes(shape, "computation shape", "1,1,1,2")?.try_into().map_err(|_| {
            usage("a computation shape is four numbers: x, y, z and cores").hint("write it like `1,1,1,2`")
        })?;
        if replicas == 0 {
            return Err(
                usage("there must be at least one replica").hint_naming("set {} to 1 or more", &[option("replicas")])
            );
        } else if topology.slices > 1 {
            let problem = usage("TensorFlow assigns replicas within one slice");
            return Err(problem.hint_naming("give one slice, without {}", &[option("slices")]));
        }
        let (devices, error) = match assign::build(topology, shape, replicas) {
            Ok(devices) => (devices, None),
            Err(problem) => (Vec::new(), Some(problem)),
        };
        let summary = match devices.first().map(Vec::len) {
            Some(cores) => format!(
                "TensorFlow places {} of {} on {}, using {} of its {}.",
                counted(devices.len(), "replica"),
                counted(cores, "core"),
                topology.name(),
                number(devices.len() * cores),
                counted(topology.devices.len(), "core")
            ),
            None => format!("TensorFlow refuses this assignment on {}.", topology.name()),
        };
        let core_assignment = devices.iter().map(|replica| replica.iter().map(place).collect()).collect();
        Ok(Assignment {
            ok: error.is_none(),
            core_assignment,
            error,
            summary,
            devices,
            notes: machine.warnings(),
            read: machine.read.clone(),
        })
    }
}

impl Report for Assignment {
    fn works(&self) -> bool {
        self.ok
    }
}
