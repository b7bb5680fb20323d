//! The Topology view of TPU slices: the chips, a mesh laid on them, what it costs and a better one.

mod controls;
mod details;
mod state;

use std::rc::Rc;

use state::{COLOUR, PROJECTION, State, use_view_state};
use yew::prelude::*;

use super::document::{Controls, blocks, blocks_with, headline, part};
use super::options::STYLE;
use super::outdated::{currency, failure};
use super::picture::{Pick, Picture};
use super::same::Same;
use super::widgets::view_layout;
use crate::view::document::Say;
use crate::view::mesh::AXES;
use crate::view::scene::Point;
use crate::view::table::Table;
use crate::view::torus::{Camera, Colouring, Figure};

/// In a window narrower than this, a figure's parts go under one another.
const NARROW_PX: f64 = 640.0;

#[function_component]
pub(crate) fn TorusView() -> Html {
    let not_found = use_state_eq(|| None);
    let state = use_view_state();
    let Some(state) = state.map(Rc::new) else { return Html::default() };
    let (explorer, compact) = (&state.explorer, state.explorer.compact);
    let of_mesh = state.mesh.as_ref().map(|report| report.document(STYLE));
    let (laid, ranked) = if state.laid().is_some() { (of_mesh, None) } else { (None, of_mesh) };
    let of_replicas = state.replicas.as_ref().map(|assignment| assignment.document(STYLE));
    // The answer is to the question that the picture shows.
    let shown = if state.colouring == Colouring::Replica { [&of_replicas, &laid] } else { [&laid, &of_replicas] };
    let answer = shown.into_iter().chain([&state.route]).flatten().next().unwrap_or(&state.slice.document);
    let main = html! {
        <>
            {headline(&answer.headline, &Callback::noop())}
            <>{controls::generation_question(&state)}</>
            {controls::toolbar(&state)}
            <div class="torus-folds controls">if !compact { {controls::folds(&state)} }{controls::look(&state)}</div>
            {failure(explorer, state.error.clone())}
            <>{for [&laid, &of_replicas, &state.route].into_iter().flatten().map(|it| blocks(explorer, &it.lead))}</>
            <Stage state={Same(state.clone())} />
            <>{for [&laid, &state.route].into_iter().flatten().map(|it| blocks_with(explorer, &it.body, |table| axis_controls(&state, table)))}</>
            // The other answers repeat what is said about the source.
            if state.mesh.is_none() && state.route.is_none() { {blocks(explorer, &state.slice.document.body)} }
            <>{ranked.map(|it| part(explorer, &it, |_| Controls::default()))}</>
            if !compact { {controls::python(&state)} }
        </>
    };
    let side = (!compact || !state.selected.is_empty()).then(|| details::panel(&state, &not_found));
    html! { <div class={classes!("torus", currency(state.error.is_some(), state.is_pending))}>{view_layout(main, side)}</div> }
}

/// A click on an axis colours the picture by it.
fn axis_controls(state: &State, table: &Table) -> Controls {
    if table.title != AXES {
        return Controls::default();
    }
    let colour = |row: String| format!("axis:{}", row.split_once(' ').unwrap_or_default().1);
    Controls { on_select: Some(state.explorer.setter(COLOUR).reform(colour)), ..Controls::default() }
}

#[derive(PartialEq, Properties)]
struct StageProps {
    state: Same<State>,
}

/// The picture. It holds the camera, so that turning it redraws nothing else.
#[function_component]
fn Stage(props: &StageProps) -> Html {
    let state = props.state.0.clone();
    let (camera, redraw) = (use_mut_ref(|| Camera::START), use_force_update());
    let in_3d = state.explorer.option(PROJECTION).eq_ignore_ascii_case("3d");
    let window_width = gloo::utils::window().inner_width().ok().and_then(|width| width.as_f64());
    let figure = Figure {
        topology: state.slice.topology.clone(),
        layouts: state.layouts.clone(),
        colouring: state.colouring.clone(),
        camera: in_3d.then(|| *camera.borrow()),
        stacked: window_width.is_some_and(|width| width < NARROW_PX),
    };
    let drawing = use_memo(figure, |figure| figure.clone().draw());
    let overlay =
        use_memo((Same(drawing.clone()), state.selected.clone()), |(drawing, selected)| drawing.0.highlight(selected));
    let on_rotate = in_3d.then(|| {
        Callback::from(move |step: Point| {
            camera.replace_with(|camera| camera.turned(step));
            redraw.force_update();
        })
    });
    let (scene, name) = (drawing.scene.clone(), state.topology().name().replace(':', "-"));
    let on_pick =
        Callback::from(move |pick: Pick| state.pick(pick.id.and_then(|id| drawing.device_of(&id)), pick.extend));
    html! { <Picture {scene} {overlay} {name} {on_pick} {on_rotate} /> }
}
