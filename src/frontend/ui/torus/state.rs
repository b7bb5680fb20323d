//! What the parameters ask for, and the answers so far.

use std::rc::Rc;

use yew::prelude::*;

use crate::api::assign::{AssignOptions, Assignment};
use crate::api::mesh::{Mesh, MeshOptions, MeshReport};
use crate::api::topology::{TopologyOptions, TopologyReport};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::hooks::use_report;
use crate::frontend::ui::options::{STYLE, session};
use crate::frontend::ui::outdated::use_blame;
use crate::frontend::ui::same::Same;
use crate::machine::topology::TpuTopology;
use crate::view::document::{Document, Fact, Say};
use crate::view::torus::{Arrangement, Choice, Colouring, Layout, device_with_id, facts};

/// The parameters that say how the picture is drawn. Links hold them, so neither may be renamed.
pub(super) const COLOUR: &str = "color-by";
pub(super) const PROJECTION: &str = "projection";

pub(super) struct State {
    pub explorer: Explorer,
    pub slice: Rc<Slice>,
    /// The mesh that was asked for, or else the shapes that fit.
    pub mesh: Option<Rc<MeshReport>>,
    /// Why the settings cannot be used. The answers are then for earlier ones.
    pub error: Option<Diagnostic>,
    pub is_pending: bool,
    pub route: Option<Document>,
    pub replicas: Option<Rc<Assignment>>,
    pub choices: Vec<Choice>,
    pub colouring: Colouring,
    /// The key of the choice that `colouring` is.
    pub colour_key: String,
    /// Those that are drawn: the mesh's, or the replicas'.
    pub layouts: Rc<[Layout]>,
    /// Indices into the topology's devices: none, one, or the two ends of a route.
    pub selected: Vec<usize>,
}

/// What depends on the machine alone.
pub(super) struct Slice {
    pub topology: Rc<TpuTopology>,
    pub document: Document,
    pub facts: Vec<Fact>,
}

/// `None` if the machine has no TPU topology.
#[hook]
pub(super) fn use_view_state() -> Option<State> {
    let explorer = use_explorer();
    let is_given = |name: &str| !explorer.option(name).is_empty();
    let slice = use_memo(Same(explorer.snapshot.clone()), |Same(machine)| {
        let document = crate::api::run(&TopologyOptions::default(), machine, &mut session()).ok()?.document(STYLE);
        let topology = Rc::new(machine.tpu.clone()?);
        Some(Rc::new(Slice { document, facts: facts::of_slice(&topology), topology }))
    });
    // A route and a mesh share one size.
    let is_routes_size = is_given("route") && !is_given("shape");
    let options =
        explorer.options().map(|it: MeshOptions| MeshOptions { size: it.size.filter(|_| !is_routes_size), ..it });
    // With nothing asked, the shapes that fit are only an offer.
    let is_offer = options == Ok(MeshOptions::default());
    let asked = use_report::<_, MeshReport>((!is_offer || !explorer.compact).then_some(options));
    // A mesh stays in sight until its successor can be drawn; a ranking is of one machine only.
    let is_current = !asked.pending && asked.error.is_none();
    let mesh = asked.value.filter(|report| if report.laid().is_some() { is_given("shape") } else { is_current });
    let wants_replicas = is_given("replicas") || is_given("computation_shape");
    let replicas = use_report::<AssignOptions, Assignment>(wants_replicas.then(|| explorer.options()));
    let inputs = (Same(slice.clone()), mesh.clone().map(Same), replicas.value.clone().map(Same));
    let layouts = use_memo(inputs, |(slice, mesh, replicas)| {
        let topology = &slice.0.as_ref().as_ref()?.topology;
        let of_mesh = mesh.as_ref().and_then(|mesh| mesh.0.laid());
        let sharding = of_mesh.and_then(|mesh| mesh.sharding.clone()).map(Rc::new);
        let of_mesh = of_mesh.map(|mesh| Layout::of_mesh(topology, mesh));
        let of_replicas = replicas.as_ref().map(|replicas| Layout::of_replicas(topology, &replicas.0.devices));
        Some((of_mesh.unwrap_or_default(), of_replicas.unwrap_or_default(), sharding))
    });
    let route = is_given("route").then(|| route(&explorer)).transpose();
    let errors =
        [explorer.misfit.clone(), asked.error.filter(|_| !is_offer), replicas.error, route.as_ref().err().cloned()];
    let (error, is_pending) = (errors.into_iter().flatten().next(), (asked.pending && !is_offer) || replicas.pending);
    let blamed = use_blame(&explorer, error.is_some(), is_pending || explorer.is_opening);
    let (slice, (of_mesh, of_replicas, sharding)) = (Option::clone(&slice)?, Option::clone(&layouts)?);

    let mut choices = Colouring::choices(of_mesh.first().map(|layout| &layout.arrangement));
    let choice = |key: &str, colouring| Choice { key: key.to_owned(), label: key.to_owned(), colouring };
    if !of_replicas.is_empty() {
        choices.insert(0, choice("replica", Colouring::Replica));
    }
    if let Some(sharding) = sharding.filter(|_| !of_mesh.is_empty()) {
        choices.insert(0, choice("shard", Colouring::Shard(sharding)));
    }
    // A key that is left from another mesh gives way to the default.
    let chosen = Choice::find(&choices, explorer.option(COLOUR)).unwrap_or(&choices[0]);
    let (colouring, colour_key) = (chosen.colouring.clone(), chosen.key.clone());
    let layouts = if colouring == Colouring::Replica { of_replicas } else { of_mesh };
    let (route, ends) = route.ok().flatten().unzip();
    let selected = selected(&explorer, &slice.topology, ends);
    let (explorer, replicas) = (Explorer { blamed, ..explorer }, replicas.value);
    Some(State {
        explorer,
        slice,
        mesh,
        error,
        is_pending,
        route,
        replicas,
        choices,
        colouring,
        colour_key,
        layouts,
        selected,
    })
}

/// The route that the options name, and the ids of its ends.
fn route(explorer: &Explorer) -> Result<(Document, Vec<u32>)> {
    let report = crate::api::run(&explorer.options::<TopologyOptions>()?, &explorer.snapshot, &mut session())?;
    let ends = if let TopologyReport::Route(route) = &report { route.ends.to_vec() } else { Vec::new() };
    Ok((report.document(STYLE), ends))
}

/// The devices that the user selected, or else the ends of the route.
fn selected(explorer: &Explorer, topology: &TpuTopology, ends: Option<Vec<u32>>) -> Vec<usize> {
    let id_of = |name| explorer.snapshot.devices().find(|device| device.name == name)?.tpu_id;
    let ids = Vec::from_iter(explorer.selected_devices().into_iter().filter_map(id_of));
    let ids = ends.filter(|_| ids.is_empty()).unwrap_or(ids);
    ids.into_iter().filter_map(|id| device_with_id(topology, id)).take(2).collect()
}

impl State {
    pub(super) fn laid(&self) -> Option<&Mesh> {
        self.mesh.as_deref()?.laid()
    }

    pub(super) fn topology(&self) -> &TpuTopology {
        &self.slice.topology
    }

    pub(super) fn arrangement(&self) -> Option<&Arrangement> {
        self.layouts.first().map(|layout| &layout.arrangement)
    }

    pub(super) fn select(&self, devices: &[usize]) {
        let named = |&device: &usize| {
            let id = Some(self.topology().devices[device].id);
            self.explorer.snapshot.devices().find(|device| device.tpu_id == id).map(|device| device.name.clone())
        };
        self.explorer.select_devices(&devices.iter().filter_map(named).collect::<Vec<_>>());
    }

    /// Selects a device alone, or as the far end of a route from the one that is selected.
    pub(super) fn pick(&self, device: Option<usize>, as_route_end: bool) {
        let start = self.selected.first().copied().filter(|&start| as_route_end && Some(start) != device);
        self.select(&start.into_iter().chain(device).collect::<Vec<_>>());
    }
}
