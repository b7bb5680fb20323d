//! The view's forms. What most people need is in one row; the rest is folded away under it.

use std::rc::Rc;

use yew::prelude::*;

use super::state::{COLOUR, PROJECTION, State};
use crate::api::mesh::{MeshReport, dtype_names};
use crate::base::diagnostic::Diagnostic;
use crate::frontend::ui::document::{action_button, field, fold, option_field, option_switch};
use crate::frontend::ui::options::label;
use crate::frontend::ui::widgets::{code_section, diagnostic_card, select};
use crate::machine::topology::{Generation, TpuTopology};
use crate::view::action::Action;
use crate::view::link::key_of;
use crate::view::mesh::choose;

/// How many of the best shapes are offered above the picture.
const SUGGESTIONS: usize = 5;

pub(super) fn toolbar(state: &Rc<State>) -> Html {
    let explorer = &state.explorer;
    let is_given = |name| !explorer.option(name).is_empty();
    let shapes = if let Some(MeshReport::Ranked(ranking)) = state.mesh.as_deref() { &ranking.shapes[..] } else { &[] };
    let suggestions = shapes.iter().take(SUGGESTIONS);
    let suggestions =
        suggestions.map(|it| action_button(explorer, choose(&it.shape, it.needs_split, state.topology().slices)));
    html! {
        <div class="toolbar controls">
            <span class="mesh-field">{option_field(explorer, "shape", "data=4,model=-1")}</span>
            if !is_given("shape") && !shapes.is_empty() { <span class="actions"><span class="muted">{"or try"}</span>{for suggestions}</span> }
            if is_given("dcn_shape") || (is_given("shape") && state.topology().slices > 1) { {option_field(explorer, "dcn_shape", "2,1")} }
            if is_given("shape") { {option_switch(explorer, "optimize")} }
            if ["shape", "route", "size"].into_iter().any(is_given) { {option_field(explorer, "size", "32MiB")} }
            if is_given("route") { {option_field(explorer, "route", "0,15")} }
            if is_given("generation") { {generation_chooser(state)} }
        </div>
    }
}

/// How the picture is drawn.
pub(super) fn look(state: &State) -> Html {
    let explorer = &state.explorer;
    let colours: Vec<_> = state.choices.iter().map(|choice| (&*choice.key, &*choice.label)).collect();
    let projection = explorer.option(PROJECTION).to_ascii_lowercase();
    html! {
        <span class="toolbar torus-look">
            if colours.len() > 1 { {select("Colour by", &state.colour_key, &colours, state.explorer.setter(COLOUR))} }
            if state.topology().bounds[2] > 1 || projection == "3d" {
                {select("Draw as", if projection == "3d" { "3d" } else { "" }, &[("", "planes"), ("3d", "3D, drag to turn")], state.explorer.setter(PROJECTION))}
            }
        </span>
    }
}

fn possible_generations(topology: &TpuTopology) -> impl Iterator<Item = Generation> {
    Generation::ALL.into_iter().filter(|generation| {
        let spec = generation.spec();
        spec.tensor_cores >= topology.devices_per_chip && (topology.bounds[2] == 1 || spec.pod_side.is_none())
    })
}

fn generation_chooser(state: &State) -> Html {
    let names = possible_generations(state.topology()).map(|it| (it.name(), it.name()));
    let options = Vec::from_iter([("", "as listed")].into_iter().chain(names));
    select(&label("generation"), state.explorer.option("generation"), &options, state.explorer.setter("generation"))
}

pub(super) fn generation_question(state: &State) -> Option<Html> {
    let topology = state.topology();
    let chips = possible_generations(topology).map(|generation| {
        action_button(&state.explorer, Action::new(generation.name(), &[("generation", Some(generation.name()))]))
    });
    let message = "which TPU is this? The listing does not say, and the wiring, the memory and JAX's mesh depend on it";
    let question = Diagnostic::note("unknown_generation", message).hint("`jax.devices()[0].device_kind` tells it");
    topology.generation.is_none().then(|| diagnostic_card(&question, html! { <div class="actions">{for chips}</div> }))
}

pub(super) fn folds(state: &State) -> Html {
    let explorer = &state.explorer;
    let options = html! {
        <div class="toolbar">
            {option_switch(explorer, "split_physical_axes")}
            {option_switch(explorer, "contiguous_submeshes")}
            {option_field(explorer, "slices", "1")}
        </div>
    };
    let has_mesh = state.laid().is_some_and(|mesh| mesh.layout.error.is_none());
    html! {
        <>
            {fold(explorer, "Mesh options and slices", &["split_physical_axes", "contiguous_submeshes", "slices"], options)}
            // It stays while it is in use, since an array that cannot be read takes the mesh with it.
            if has_mesh || !explorer.option("array").is_empty() { {fold(explorer, "Shard an array", &["array"], array(state))} }
            {fold(explorer, "TensorFlow replicas", &["replicas", "computation_shape"], replicas(state))}
        </>
    }
}

pub(super) fn python(state: &State) -> Html {
    let code = state.laid().and_then(|mesh| mesh.layout.python.as_deref());
    code.map(|code| code_section("Python for this mesh", "Copy Python", code)).unwrap_or_default()
}

/// A field whose value is to be seen in the picture, so that setting it also chooses the colouring.
fn coloured_field(state: &State, name: &'static str, placeholder: &str, colour: &'static str) -> Html {
    let explorer = state.explorer.clone();
    let set = move |value: String| {
        explorer.go(&[(&key_of(name), Some(&*value).filter(|value| !value.is_empty())), (COLOUR, Some(colour))])
    };
    field(&state.explorer, name, placeholder, set.into())
}

fn array(state: &State) -> Html {
    let dtypes: Vec<_> =
        [("", "from the shape, or float32")].into_iter().chain(dtype_names().map(|name| (name, name))).collect();
    let axis = state.laid().and_then(|mesh| mesh.layout.axes.first()).map_or("data", |axis| &axis.name);
    let sharding = state.laid().and_then(|mesh| mesh.sharding.as_ref());
    let meter = sharding.and_then(|it| it.memory_bytes.map(|memory| (it.shard_bytes, memory))).map(|(shard, memory)| {
        html! { <label class="field"><span>{"Share of a device's memory"}</span><meter value={shard.to_string()} max={memory.to_string()} /></label> }
    });
    html! {
        <>
            <div class="toolbar">
                {coloured_field(state, "array", "8192,4096", "shard")}
                {select(&label("dtype"), state.explorer.option("dtype"), &dtypes, state.explorer.setter("dtype"))}
                <span class="mesh-field">{coloured_field(state, "spec", &format!("P('{axis}', None)"), "shard")}</span>
            </div>
            <>{meter}</>
        </>
    }
}

fn replicas(state: &State) -> Html {
    html! {
        <div class="toolbar">
            {coloured_field(state, "replicas", "1", "replica")}
            {coloured_field(state, "computation_shape", "1,1,1,1", "replica")}
        </div>
    }
}
