//! TensorFlow's assignment of replicas to the cores of a slice.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::slice_of;
use crate::analysis::mesh::assign;
use crate::analysis::mesh::jax::place;
use crate::analysis::mesh::shape::parse_sizes;
use crate::api::{Query, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, number};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::TpuDevice;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AssignReplicas {
    pub machine: Snapshot,
    /// The x, y, z and cores of one replica.
    pub computation_shape: String,
    pub replicas: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub summary: String,
    /// Each replica's logical cores.
    pub replicas: Vec<Vec<TpuDevice>>,
    pub refusal: Option<Diagnostic>,
}

impl Query for AssignReplicas {
    type Answer = Assignment;

    fn answer(self, _: &mut Session) -> Result<Assignment> {
        let usage = |message: &str, hint: &str| Diagnostic::error("usage", message).hint(hint);
        let topology = slice_of(&self.machine)?;
        let shape = parse_sizes(&self.computation_shape, "computation shape", "1,1,1,2")?;
        let shape = shape
            .try_into()
            .map_err(|_| usage("a computation shape is four numbers: x, y, z and cores", "write it like `1,1,1,2`"))?;
        if self.replicas == 0 {
            return Err(usage("there must be at least one replica", "give `--replicas 1` or more"));
        } else if topology.slices > 1 {
            return Err(usage("TensorFlow assigns replicas within one slice", "give one slice, without `--slices`"));
        }
        Ok(match assign::build(topology, shape, self.replicas) {
            Ok(replicas) => {
                let (count, cores) = (replicas.len(), replicas[0].len());
                let summary = format!(
                    "TensorFlow places {} of {} on {}, using {} of its {}.",
                    counted(count, "replica"),
                    counted(cores, "core"),
                    topology.name(),
                    number(count * cores),
                    counted(topology.devices.len(), "core")
                );
                Assignment { summary, replicas, refusal: None }
            }
            Err(problem) => {
                let summary = format!("TensorFlow refuses this assignment on {}.", topology.name());
                Assignment { summary, replicas: Vec::new(), refusal: Some(problem) }
            }
        })
    }
}

impl Assignment {
    pub(crate) fn json(&self) -> Value {
        let cores = Vec::from_iter(self.replicas.iter().map(|replica| Vec::from_iter(replica.iter().map(place))));
        json!({ "ok": self.refusal.is_none(), "core_assignment": cores, "error": self.refusal })
    }
}
