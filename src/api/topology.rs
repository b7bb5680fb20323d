//! What is this TPU slice like, and what is the way between two of its devices?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Question, Report, Session};
use crate::analysis::collectives::transfer_seconds;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::text::LinesRead;
use crate::base::wording::{bytes, counted, duration, parse_size, quoted};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::{TpuDevice, TpuTopology};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct TopologyOptions {
    /// Show the route between two devices instead, given by their ids.
    #[schemars(extend("x-value" = "ID,ID"))]
    pub route: Option<String>,
    /// Estimate the time to send this much along the route, like 16MiB.
    #[schemars(extend("tsType" = "number | string"))]
    pub size: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum TopologyReport<'a> {
    Slice(Topology<'a>),
    Route(Route),
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Topology<'a> {
    #[serde(skip)]
    pub slice: &'a TpuTopology,
    /// libtpu's name of the chip.
    kind: Option<&'static str>,
    /// The chips of one slice.
    bounds: [u32; 3],
    wrap: Option<[bool; 3]>,
    devices: &'a [TpuDevice],
    pub notes: &'a [Diagnostic],
    /// The lines that were used of each listing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<LinesRead>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Route {
    /// The ids of the two devices.
    pub ends: [u32; 2],
    pub summary: String,
    /// There are none between slices.
    hops: Option<usize>,
    /// Both ends are included.
    pub chips: Vec<[u32; 3]>,
    pub estimated_seconds: Option<f64>,
    pub notes: Vec<Diagnostic>,
    /// The lines that were used of each listing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<LinesRead>,
}

impl<'a> Question<'a> for TopologyOptions {
    type Input = &'a Snapshot;
    type Report = TopologyReport<'a>;

    fn answer(&self, machine: &'a Snapshot, _: &mut Session) -> Result<TopologyReport<'a>> {
        let (slice, size) = (slice_of(machine)?, self.size.as_deref().map(parse_size).transpose()?);
        match &self.route {
            Some(between) => {
                let route = route(slice, between, size)?;
                Ok(TopologyReport::Route(Route {
                    notes: [machine.warnings(), route.notes].concat(),
                    read: machine.read.clone(),
                    ..route
                }))
            }
            None if size.is_some() => Err(Diagnostic::usage("{} needs a route to send along", &[option("size")])
                .hint_naming("add one, as in {}", &[option("route").set_to("0,1")])),
            None => Ok(TopologyReport::Slice(Topology {
                slice,
                notes: &machine.notes,
                read: machine.read.clone(),
                kind: slice.generation.map(|generation| generation.kind()),
                bounds: slice.bounds,
                wrap: slice.wrap,
                devices: &slice.devices,
            })),
        }
    }
}

impl Report for TopologyReport<'_> {}

pub(super) fn slice_of(machine: &Snapshot) -> Result<&TpuTopology> {
    machine.tpu.as_ref().ok_or_else(|| {
        let problem = if machine.devices().any(|device| device.name.has_type("TPU")) {
            Diagnostic::error("no_topology", "the source names TPU devices, but not where their chips are")
        } else {
            Diagnostic::error("no_topology", "the source has no TPU")
                .hint("for GPUs, the `links` command and the page's Topology view show the wiring")
        };
        problem.hint("give a slice such as `v5p-128`, the output of `jax.devices()`, or a TopologyProto")
    })
}

fn route(topology: &TpuTopology, between: &str, size: Option<u64>) -> Result<Route> {
    let find = |id: &str| topology.core_for_id(id.trim().parse().ok()?);
    let (from, to) = between.split_once(',').and_then(|(from, to)| find(from).zip(find(to))).ok_or_else(|| {
        let ids = topology.devices.first().zip(topology.devices.last()).map(|(a, b)| format!("{},{}", a.id, b.id));
        Diagnostic::error("no_such_device", format!("{} is not two device ids of this slice", quoted(between)))
            .hint(format!("write it like `{}`", ids.unwrap_or_default()))
    })?;
    let chips =
        if from.slice_index == to.slice_index { topology.torus().route(from.coords, to.coords) } else { Vec::new() };
    let way = match chips.len() {
        0 => "in different slices, joined by the data-centre network".to_owned(),
        1 => "on the same chip".to_owned(),
        chips => format!("{} apart", counted(chips - 1, "hop")),
    };
    let estimated_seconds = size.and_then(|size| transfer_seconds(topology, from, to, size));
    let time = estimated_seconds
        .map_or_else(|| "an unknown time".to_owned(), |seconds| format!("an estimated {}", duration(seconds)));
    let sending = size.map(|size| format!(" Sending {} takes {time}.", bytes(size))).unwrap_or_default();
    let summary =
        format!("Devices {} and {} are {way}.{sending}", topology.explained_id(from), topology.explained_id(to));
    let (ends, hops) = ([from.id, to.id], chips.len().checked_sub(1));
    Ok(Route { ends, summary, hops, chips, estimated_seconds, notes: wiring_notes(topology), read: Vec::new() })
}

/// What the routes assume where the wiring is not confirmed.
pub(super) fn wiring_notes(topology: &TpuTopology) -> Vec<Diagnostic> {
    const PLAIN: &str =
        "where a twisted torus's wrap-around links land is not confirmed, so routes assume a plain torus";
    let may_twist =
        topology.generation.is_some_and(|generation| generation.twisted_shapes().contains(&topology.bounds));
    let note = match topology.wrap {
        None => "the source does not tell which axes wrap around, so routes assume that none does".to_owned(),
        Some(_) if topology.twisted => PLAIN.to_owned(),
        Some(_) if may_twist => format!("a slice of this shape can be ordered twisted; {PLAIN}"),
        Some(_) => return Vec::new(),
    };
    vec![Diagnostic::note("assumed_wiring", note)]
}
