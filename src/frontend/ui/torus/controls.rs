//! The view's forms. What most people need is in one row; the rest is folded away under the tables.

use std::rc::Rc;

use yew::prelude::*;

use super::state::{State, key};
use crate::api::mesh::dtype_names;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::wording::joined;
use crate::frontend::ui::widgets::{
    CopyButton, Failure, button, check_box, diagnostic_card, rich_text, select, text_field,
};
use crate::machine::topology::Generation;

/// How many of the best shapes are offered above the picture.
const SUGGESTIONS: usize = 5;

pub(super) fn field(state: &State, key: &'static str, label: &str, placeholder: &str) -> Html {
    text_field(label, state.text(key), placeholder, state.explorer.setter(key))
}

fn switch(state: &State, key: &'static str, label: &str) -> Html {
    check_box(label, state.flag(key), state.explorer.setter(key).reform(|on| if on { "true" } else { "" }.to_owned()))
}

/// A button that sets one parameter.
fn chip(state: &State, label: &str, key: &'static str, value: &str) -> Html {
    let (set, value) = (state.explorer.setter(key), value.to_owned());
    button("chip", label.to_owned(), move || set.emit(value.clone()))
}

pub(super) fn toolbar(state: &Rc<State>) -> Html {
    let colours: Vec<_> = state.choices.iter().map(|choice| (&*choice.key, &*choice.label)).collect();
    let projection = state.text(key::PROJECTION).to_ascii_lowercase();
    let shapes = state.ranking.iter().flat_map(|ranking| &ranking.shapes).take(SUGGESTIONS).enumerate();
    let suggestions = shapes.map(|(rank, shape)| {
        let state = state.clone();
        button("chip", joined(&shape.shape, ","), move || choose_ranked(&state, rank))
    });
    html! {
        <div class="toolbar">
            <span class="torus-mesh">{field(state, key::MESH, "Mesh", "data=4,model=-1")}</span>
            if state.text(key::MESH).is_empty() {
                if state.ranking.is_some() { <span class="actions"><span class="muted">{"or try"}</span>{for suggestions}</span> }
            } else {
                if state.topology().slices > 1 { {field(state, key::DCN_SHAPE, "DCN shape", "2,1")} }
                {switch(state, key::OPTIMIZE, "Find a better layout")}
            }
            <span class="toolbar torus-look">
                if colours.len() > 1 { {select("Colour by", &state.colour_key, &colours, state.explorer.setter(key::COLOUR))} }
                if state.topology().bounds[2] > 1 || projection == "3d" {
                    {select("Draw as", if projection == "3d" { "3d" } else { "" }, &[("", "planes"), ("3d", "3D, drag to turn")], state.explorer.setter(key::PROJECTION))}
                }
            </span>
        </div>
    }
}

/// Lays one of the ranked shapes, with the slices along its first axis.
pub(super) fn choose_ranked(state: &State, rank: usize) {
    let Some(ranked) = state.ranking.as_ref().and_then(|ranking| ranking.shapes.get(rank)) else { return };
    let slices = state.topology().slices;
    let dcn_shape = joined((0..ranked.shape.len()).map(|axis| if axis == 0 { slices } else { 1 }), ",");
    state.explorer.go(&[
        (key::MESH, Some(&joined(&ranked.shape, ","))),
        (key::DCN_SHAPE, (slices > 1).then_some(&dcn_shape)),
        (key::SPLIT, ranked.needs_split.then_some("true")),
        (key::CONTIGUOUS, None),
    ]);
}

pub(super) fn generation_question(state: &State) -> Option<Html> {
    let topology = state.topology();
    let possible = Generation::ALL.into_iter().filter(|generation| {
        let spec = generation.spec();
        spec.tensor_cores >= topology.devices_per_chip && (topology.bounds[2] == 1 || spec.pod_side.is_none())
    });
    let chips = possible.map(|generation| chip(state, generation.name(), "generation", generation.name()));
    let message = "which TPU is this? The listing does not say, and the wiring, the memory and JAX's mesh depend on it";
    let question = Diagnostic::note("unknown_generation", message).hint("`jax.devices()[0].device_kind` tells it");
    topology.generation.is_none().then(|| diagnostic_card(&question, html! { <div class="actions">{for chips}</div> }))
}

/// Why JAX refuses, with each way out as a button.
pub(super) fn refusal(state: &State) -> Option<Html> {
    let mesh = state.mesh.value.as_ref()?;
    let refusal = mesh.refusal.as_ref()?;
    let dcn_shape = refusal.dcn_shape.as_deref().or(state.explorer.param(key::DCN_SHAPE));
    let shapes = refusal.nearest.iter().map(|shape| {
        let (explorer, shape, dcn_shape) = (state.explorer.clone(), shape.clone(), dcn_shape.map(str::to_owned));
        button("chip", shape.clone(), move || {
            explorer.go(&[(key::MESH, Some(&shape)), (key::DCN_SHAPE, dcn_shape.as_deref())])
        })
    });
    let ways_out = html! {
        <div class="actions">
            if !refusal.nearest.is_empty() { <span>{"Shapes that fit:"}</span> }
            {for shapes}
            if refusal.fits_if_split { {chip(state, "Split physical axes", key::SPLIT, "true")} }
            if state.flag(key::CONTIGUOUS) { {chip(state, "Drop contiguous submeshes", key::CONTIGUOUS, "")} }
            if !mesh.axes.is_empty() && !state.flag(key::OPTIMIZE) { {chip(state, "Find a layout anyway", key::OPTIMIZE, "true")} }
        </div>
    };
    let severity = if mesh.optimized.is_some() { Severity::Note } else { Severity::Error };
    // The buttons stand for the hints that name shapes or command-line flags.
    let covered = |hint: &String| hint.contains("`--") || refusal.nearest.iter().any(|shape| hint.contains(shape));
    let hints = refusal.problem.hints.iter().filter(|hint| !covered(hint)).cloned().collect();
    Some(diagnostic_card(&refusal.problem.clone().with_severity(severity).amended(|it| it.hints = hints), ways_out))
}

/// What is wrong in the folded forms, for when they are not drawn.
pub(super) fn folded_error(state: &State) -> Option<Diagnostic> {
    state.sharding.clone().and_then(Result::err).or_else(|| state.replicas.error.clone())
}

pub(super) fn folds(state: &State) -> Html {
    let fold = |title: &'static str, keys: &[&str], body: Html| {
        let in_use = keys.iter().any(|key| state.explorer.param(key).is_some());
        html! { <Fold {title} {in_use}>{body}</Fold> }
    };
    let options = html! {
        <div class="toolbar">
            {switch(state, key::SPLIT, "Split physical axes")}
            {switch(state, key::CONTIGUOUS, "Contiguous submeshes")}
            {field(state, "slices", "Slices", "1")}
            if state.topology().slices == 1 && !state.text(key::DCN_SHAPE).is_empty() { {field(state, key::DCN_SHAPE, "DCN shape", "")} }
        </div>
    };
    let layout = state.mesh.value.as_ref().and_then(|mesh| mesh.layout());
    html! {
        <div class="torus-folds">
            if let Some(layout) = layout {
                {fold("Python for this mesh", &[key::OPTIMIZE], python(&layout.python))}
                {fold("Shard an array", &[key::ARRAY], array(state))}
            }
            {fold("Mesh options and slices", &[key::SPLIT, key::CONTIGUOUS, "slices", key::DCN_SHAPE], options)}
            {fold("TensorFlow replicas", &[key::REPLICAS], replicas(state))}
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct FoldProps {
    title: &'static str,
    in_use: bool,
    children: Html,
}

/// Opens when one of its parameters is set, and does not shut under the user's hands when that is cleared.
#[function_component]
fn Fold(props: &FoldProps) -> Html {
    let used = use_mut_ref(|| false);
    *used.borrow_mut() |= props.in_use;
    html! { <details open={*used.borrow()}><summary>{props.title}</summary><div class="section">{props.children.clone()}</div></details> }
}

fn python(code: &str) -> Html {
    let code = AttrValue::from(code.to_owned());
    html! { <div class="torus-python"><pre tabindex="0">{&code}</pre><CopyButton label="Copy Python" text={code.clone()} /></div> }
}

/// A field whose value is to be seen in the picture, so that setting it also chooses the colouring.
fn coloured_field(state: &State, key: &'static str, label: &str, placeholder: &str) -> Html {
    let (explorer, colour) =
        (state.explorer.clone(), if [key::ARRAY, key::SPEC].contains(&key) { "shard" } else { "replica" });
    let set = move |value: String| {
        explorer.go(&[(key, Some(&*value).filter(|value| !value.is_empty())), (key::COLOUR, Some(colour))])
    };
    text_field(label, state.text(key), placeholder, set.into())
}

fn array(state: &State) -> Html {
    let dtypes: Vec<_> =
        [("", "from the shape, or float32")].into_iter().chain(dtype_names().map(|name| (name, name))).collect();
    let axis = state.mesh.value.as_ref().and_then(|mesh| mesh.axes.first()).map_or("data", |axis| &axis.name);
    let outcome = state.sharding.as_ref().and_then(|sharding| sharding.as_ref().ok()).map(|sharding| {
        let meter = sharding.memory_bytes.map(|memory| {
            html! { <meter aria-label="Share of a device's memory" value={sharding.shard_bytes.to_string()} max={memory.to_string()} /> }
        });
        html! { <><p>{rich_text(&sharding.summary)}</p>{meter}{sharding.problem.as_ref().map(|problem| diagnostic_card(problem, Html::default()))}</> }
    });
    html! {
        <>
            <div class="toolbar">
                {coloured_field(state, key::ARRAY, "Array shape", "8192,4096")}
                {select("dtype", state.text(key::DTYPE), &dtypes, state.explorer.setter(key::DTYPE))}
                <span class="torus-mesh">{coloured_field(state, key::SPEC, "PartitionSpec", &format!("P('{axis}', None)"))}</span>
            </div>
            <Failure error={state.sharding.clone().and_then(Result::err)} />
            <>{outcome}</>
        </>
    }
}

fn replicas(state: &State) -> Html {
    let refusal = state.replicas.value.as_ref().and_then(|assignment| assignment.refusal.as_ref());
    html! {
        <>
            <div class="toolbar">
                {coloured_field(state, key::REPLICAS, "Replicas", "8")}
                {coloured_field(state, key::COMPUTATION, "Computation shape", "1,1,1,1")}
            </div>
            <Failure error={state.replicas.error.clone()} />
            <>{refusal.map(|refusal| diagnostic_card(refusal, Html::default()))}</>
        </>
    }
}
