//! The Topology view of TPU slices: the chips, a mesh laid on them, what it costs and a better one.

mod controls;
mod details;
mod state;
mod tables;

use std::rc::Rc;

use state::{Same, State, key, use_view_state};
use yew::prelude::*;

use super::picture::{Pick, Picture};
use super::widgets::{Failure, answer, diagnostic_card, rich_text, view_layout};
use crate::base::diagnostic::Diagnostic;
use crate::view::scene::Point;
use crate::view::torus::{Camera, Colouring, Figure};

/// In a window narrower than this, a figure's parts go under one another.
const NARROW_PX: f64 = 640.0;

#[function_component]
pub(crate) fn TorusView() -> Html {
    let not_found = use_state_eq(|| None::<Diagnostic>);
    let state = use_view_state();
    let Some(state) = state.map(Rc::new) else { return Html::default() };
    let compact = state.explorer.compact;
    let main = html! {
        <>
            {answer(rich_text(sentence(&state)))}
            <>{controls::generation_question(&state)}</>
            {controls::toolbar(&state)}
            <Failure error={state.mesh.error.clone().or_else(|| compact.then(|| controls::folded_error(&state)).flatten())} />
            <>{controls::refusal(&state)}</>
            <Stage state={Same(state.clone())} />
            <>{tables::axes(&state)}</>
            <>{for state.mesh.value.iter().flat_map(|mesh| &mesh.notes).map(|note| diagnostic_card(note, Html::default()))}</>
            <>{tables::ranking(&state)}</>
            if !compact { {controls::folds(&state)} }
        </>
    };
    let side = (!compact || !state.selected.is_empty()).then(|| details::panel(&state, &not_found));
    html! { <div class="torus">{view_layout(main, side)}</div> }
}

/// The answer to the question that the picture shows.
fn sentence(state: &State) -> &str {
    match (&state.colouring, &state.replicas.value, &state.mesh.value) {
        (Colouring::Shard(sharding), ..) => &sharding.summary,
        (Colouring::Replica, Some(replicas), _) | (_, Some(replicas), None) => &replicas.summary,
        (_, _, Some(mesh)) => &mesh.summary,
        _ => &state.slice.summary,
    }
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
    let in_3d = state.text(key::PROJECTION).eq_ignore_ascii_case("3d");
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
