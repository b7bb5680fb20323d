//! A slice itself, and the way between two of its devices.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lay::wiring_notes;
use crate::analysis::collectives::transfer_seconds;
use crate::api::{Query, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{bytes, counted, duration, list, parse_size, quoted};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::{TpuDevice, TpuTopology};

pub(crate) fn slice_of(machine: &Snapshot) -> Result<&TpuTopology> {
    machine.tpu.as_ref().ok_or_else(|| {
        let problem = if machine.devices().any(|device| device.name.has_type("TPU")) {
            Diagnostic::error("no_topology", "the source names TPU devices, but not where their chips are")
        } else {
            Diagnostic::error("no_topology", "the source has no TPU")
                .hint("for GPUs, `links` shows the wiring, and `--svg FILE` draws it")
        };
        problem.hint("give a slice such as `v5p-128`, the output of `jax.devices()`, or a TopologyProto")
    })
}

pub(crate) fn slice_summary(topology: &TpuTopology) -> String {
    let kind = topology.generation.map_or("TPU", |generation| generation.kind());
    let (devices, hosts) = (counted(topology.devices.len(), "device"), counted(topology.host_count(), "host"));
    let chips = counted(topology.torus().chip_count(), &format!("{kind} chip"));
    let size = match topology.slices {
        _ if !topology.is_complete() => format!("is listed in part: {devices} on {hosts}"),
        1 => format!("has {chips}: {devices} on {hosts}"),
        slices => format!("has {chips}; {} make {devices} on {hosts}", counted(slices, "slice")),
    };
    let wrap = match topology
        .wrap
        .map(|wrap| list((0..3).filter(|&axis| wrap[axis]).map(|axis| ["x", "y", "z"][axis]), "and"))
    {
        None => "The source does not tell which axes wrap around".to_owned(),
        Some(none) if none.is_empty() => "No axis wraps around".to_owned(),
        Some(axes) => format!("It wraps around in {axes}"),
    };
    let alias = topology.alias().map(|alias| format!(" ({alias})")).unwrap_or_default();
    format!("The slice {}{alias} {size}. {wrap}.", topology.name())
}

/// `None` stands for a machine without TPUs.
pub(crate) fn topology_json(topology: Option<&TpuTopology>) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a> {
        kind: Option<&'static str>,
        bounds: Option<[u32; 3]>,
        wrap: Option<[bool; 3]>,
        devices: &'a [TpuDevice],
    }
    Json {
        kind: topology.and_then(|topology| Some(topology.generation?.kind())),
        bounds: topology.map(|topology| topology.bounds),
        wrap: topology.and_then(|topology| topology.wrap),
        devices: topology.map_or(&[], |topology| &topology.devices),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FindRoute {
    pub machine: Snapshot,
    /// Two device ids, like `0,15`.
    pub between: String,
    /// The bytes to estimate a time for, if not empty.
    pub size: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Route {
    pub summary: String,
    /// Both ends included. Empty between slices.
    pub chips: Vec<[u32; 3]>,
    pub estimated_seconds: Option<f64>,
    pub notes: Vec<Diagnostic>,
}

impl Query for FindRoute {
    type Answer = Route;

    fn answer(self, _: &mut Session) -> Result<Route> {
        let topology = slice_of(&self.machine)?;
        let size = (!self.size.is_empty()).then(|| parse_size(&self.size)).transpose()?;
        let find = |id: &str| topology.core_for_id(id.trim().parse().ok()?);
        let (from, to) =
            self.between.split_once(',').and_then(|(from, to)| find(from).zip(find(to))).ok_or_else(|| {
                let ids =
                    topology.devices.first().zip(topology.devices.last()).map(|(a, b)| format!("{},{}", a.id, b.id));
                Diagnostic::error(
                    "no_such_device",
                    format!("{} is not two device ids of this slice", quoted(&self.between)),
                )
                .hint(format!("write it like `{}`", ids.unwrap_or_default()))
            })?;
        let chips = if from.slice_index == to.slice_index {
            topology.torus().route(from.coords, to.coords)
        } else {
            Vec::new()
        };
        let way = match chips.len() {
            0 => "in different slices, joined by the data-centre network".to_owned(),
            1 => "on the same chip".to_owned(),
            chips => format!("{} apart", counted(chips - 1, "hop")),
        };
        let estimated_seconds = size.and_then(|size| transfer_seconds(topology, from, to, size));
        let time = estimated_seconds
            .map_or_else(|| "an unknown time".to_owned(), |seconds| format!("an estimated {}", duration(seconds)));
        let sending = size.map(|size| format!(" Sending {} takes {time}.", bytes(size))).unwrap_or_default();
        let summary = format!("Devices {} and {} are {way}.{sending}", from.id, to.id);
        Ok(Route { summary, chips, estimated_seconds, notes: wiring_notes(topology) })
    }
}

impl Route {
    pub(crate) fn json(&self) -> Value {
        json!({ "hops": self.chips.len().checked_sub(1), "chips": self.chips, "estimated_seconds": self.estimated_seconds })
    }
}
