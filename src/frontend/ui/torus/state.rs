//! What the parameters ask for, and the answers so far.

use std::rc::Rc;

use yew::prelude::*;

use crate::api::mesh::{
    AssignReplicas, LayMesh, MeshAnswer, RankShapes, Ranking, ShardArray, Sharding, device_memory, machine_of,
    slice_summary,
};
use crate::api::{Query, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::hooks::{Awaited, use_query};
use crate::machine::topology::TpuTopology;
use crate::view::torus::{Arrangement, Choice, Colouring, Layout, device_with_id, facts};

/// The parameters, which are also the element's attributes. Links hold them, so none may be renamed.
pub(super) mod key {
    pub(crate) const MESH: &str = "mesh";
    pub(crate) const DCN_SHAPE: &str = "dcn-shape";
    pub(crate) const SPLIT: &str = "split-physical-axes";
    pub(crate) const CONTIGUOUS: &str = "contiguous-submeshes";
    pub(crate) const OPTIMIZE: &str = "optimize";
    pub(crate) const SIZE: &str = "size";
    pub(crate) const COLOUR: &str = "color-by";
    pub(crate) const PROJECTION: &str = "projection";
    pub(crate) const ARRAY: &str = "array";
    pub(crate) const DTYPE: &str = "dtype";
    pub(crate) const SPEC: &str = "spec";
    pub(crate) const COMPUTATION: &str = "computation-shape";
    pub(crate) const REPLICAS: &str = "replicas";
}

pub(super) struct State {
    pub explorer: Explorer,
    pub slice: Rc<Slice>,
    pub mesh: Awaited<MeshAnswer>,
    pub ranking: Option<Rc<Ranking>>,
    pub replicas: Awaited<<AssignReplicas as Query>::Answer>,
    pub sharding: Option<Result<Rc<Sharding>>>,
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
    pub summary: String,
    pub facts: Vec<facts::Fact>,
}

/// Equal only to a clone of itself, for keys that are too large to compare.
pub(super) struct Same<T: ?Sized>(pub Rc<T>);

impl<T: ?Sized> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// `None` if the machine has no TPU topology.
#[hook]
pub(super) fn use_view_state() -> Option<State> {
    let explorer = use_explorer();
    let slice = use_memo(Same(explorer.snapshot.clone()), |snapshot| {
        let topology = Rc::new(snapshot.0.tpu.clone()?);
        Some(Rc::new(Slice { summary: slice_summary(&topology), facts: facts::of_slice(&topology), topology }))
    });
    let mesh = use_query(mesh_query(&explorer));
    let unasked = text(&explorer, key::MESH).is_empty() && !explorer.compact;
    let ranking = use_query(unasked.then(|| RankShapes { machine: machine_of(&explorer.snapshot), axes: None }));
    let (replicas_query, replicas_problem) =
        replicas_query(&explorer).map_or_else(|problem| (None, Some(problem)), |query| (query, None));
    let mut replicas = use_query(replicas_query);
    replicas.error = replicas.error.or(replicas_problem);
    let inputs = (Same(slice.clone()), mesh.value.clone().map(Same), replicas.value.clone().map(Same));
    let layouts = use_memo(inputs, |(slice, mesh, replicas)| {
        let topology = &slice.0.as_ref().as_ref()?.topology;
        let of_mesh = mesh.as_ref().map(|mesh| Layout::of_mesh(topology, &mesh.0));
        let of_replicas = replicas.as_ref().map(|replicas| Layout::of_replicas(topology, &replicas.0.replicas));
        Some([of_mesh.unwrap_or_default(), of_replicas.unwrap_or_default()])
    });
    let (slice, [of_mesh, of_replicas]) = (Option::clone(&slice)?, Option::clone(&layouts)?);

    let sharding = mesh.value.as_deref().filter(|_| !of_mesh.is_empty()).and_then(|mesh| shard(&explorer, mesh));
    let mut choices = Colouring::choices(of_mesh.first().map(|layout| &layout.arrangement));
    let choice = |key: &str, colouring| Choice { key: key.to_owned(), label: key.to_owned(), colouring };
    if !of_replicas.is_empty() {
        choices.insert(0, choice("replica", Colouring::Replica));
    }
    if let Some(Ok(sharding)) = &sharding
        && sharding.shard_count > 0
    {
        choices.insert(0, choice("shard", Colouring::Shard(sharding.clone())));
    }
    // A key that is left from another mesh gives way to the default.
    let chosen = Choice::find(&choices, text(&explorer, key::COLOUR)).unwrap_or(&choices[0]);
    let (colouring, colour_key) = (chosen.colouring.clone(), chosen.key.clone());
    let layouts = if colouring == Colouring::Replica { of_replicas } else { of_mesh };
    let selected = selected(&explorer, &slice.topology);
    let ranking = ranking.value.filter(|_| !ranking.pending && ranking.error.is_none());
    Some(State {
        explorer,
        slice,
        mesh,
        ranking,
        replicas,
        sharding,
        choices,
        colouring,
        colour_key,
        layouts,
        selected,
    })
}

fn text<'a>(explorer: &'a Explorer, key: &str) -> &'a str {
    explorer.param(key).unwrap_or_default().trim()
}

fn mesh_query(explorer: &Explorer) -> Option<LayMesh> {
    let shape = text(explorer, key::MESH);
    (!shape.is_empty()).then(|| LayMesh {
        machine: machine_of(&explorer.snapshot),
        shape: shape.to_owned(),
        dcn_shape: text(explorer, key::DCN_SHAPE).to_owned(),
        split_physical_axes: explorer.params.flag(key::SPLIT),
        contiguous_submeshes: explorer.params.flag(key::CONTIGUOUS),
        optimize: explorer.params.flag(key::OPTIMIZE),
        size: text(explorer, key::SIZE).to_owned(),
    })
}

fn replicas_query(explorer: &Explorer) -> Result<Option<AssignReplicas>> {
    let (count, shape) = (text(explorer, key::REPLICAS), text(explorer, key::COMPUTATION));
    if count.is_empty() {
        return Ok(None);
    }
    let problem =
        || Diagnostic::error("usage", format!("{} is not a number of replicas", quoted(count))).hint("give 1 or more");
    Ok(Some(AssignReplicas {
        machine: machine_of(&explorer.snapshot),
        computation_shape: if shape.is_empty() { "1,1,1,1" } else { shape }.to_owned(),
        replicas: count.parse().map_err(|_| problem())?,
    }))
}

/// Takes less time than a message to the worker would.
fn shard(explorer: &Explorer, mesh: &MeshAnswer) -> Option<Result<Rc<Sharding>>> {
    let [array, dtype, spec] = [key::ARRAY, key::DTYPE, key::SPEC].map(|key| text(explorer, key).to_owned());
    let query =
        ShardArray { axes: mesh.axes.clone(), array, dtype, spec, memory_bytes: device_memory(&explorer.snapshot) };
    (!query.array.is_empty()).then(|| Session::default().ask(query).map(Rc::new))
}

fn selected(explorer: &Explorer, topology: &TpuTopology) -> Vec<usize> {
    let id_of = |name| explorer.snapshot.devices().find(|device| device.name == name)?.tpu_id;
    explorer.selected_devices().into_iter().filter_map(|name| device_with_id(topology, id_of(name)?)).take(2).collect()
}

impl State {
    pub(super) fn text(&self, key: &str) -> &str {
        text(&self.explorer, key)
    }

    pub(super) fn flag(&self, key: &str) -> bool {
        self.explorer.params.flag(key)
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
