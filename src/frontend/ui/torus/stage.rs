//! The picture of the slice, and the angle from which it is seen.

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::state::{PROJECTION, State};
use crate::frontend::ui::drawing::use_drawing;
use crate::frontend::ui::picture::{Pick, Picture, use_narrowness};
use crate::frontend::ui::same::Same;
use crate::frontend::ui::widgets::Failure;
use crate::view::scene::Point;
use crate::view::torus::{Camera, Figure};

/// Links hold this parameter, so it may not be renamed.
const ANGLE: &str = "angle";
/// How long a turn rests before it goes into the link. Browsers limit how often an address may change.
const PAUSE_MS: u32 = 250;

#[derive(PartialEq, Properties)]
pub(super) struct StageProps {
    pub state: Same<State>,
}

/// The camera runs ahead of the link while it turns, so that turning redraws nothing but the picture.
struct Turning {
    /// The parameter, as last seen.
    linked: Option<String>,
    camera: Camera,
    /// Dropping it calls the writing off.
    writing: Option<Timeout>,
}

#[function_component]
pub(super) fn Stage(props: &StageProps) -> Html {
    let state = props.state.0.clone();
    let in_3d = state.explorer.option(PROJECTION).eq_ignore_ascii_case("3d");
    let turning = use_mut_ref(|| Turning { linked: None, camera: Camera::START, writing: None });
    let linked = in_3d.then(|| state.explorer.option(ANGLE).to_owned());
    let asked = Camera::parse(linked.as_deref().unwrap_or_default());
    if turning.borrow().linked != linked {
        turning.replace(Turning { linked, camera: asked.clone().unwrap_or(Camera::START), writing: None });
    }
    let redraw = use_force_update();
    let (on_narrow, stacked) = use_narrowness();
    let figure = Figure {
        topology: state.slice.topology.clone(),
        layouts: state.layouts.clone(),
        colouring: state.colouring.clone(),
        camera: in_3d.then(|| turning.borrow().camera.rounded()),
        stacked,
    };
    let drawing = use_drawing(Some(figure));
    let overlay = use_memo((drawing.clone().map(Same), state.selected.clone()), |(drawing, selected)| {
        drawing.as_ref().map(|drawing| drawing.highlight(selected)).unwrap_or_default()
    });
    let Some(drawing) = drawing else { return Html::default() };
    let explorer = state.explorer.clone();
    let on_rotate = in_3d.then(|| {
        Callback::from(move |step: Point| {
            let (camera, explorer) = (turning.borrow().camera.turned(step), explorer.clone());
            let write = move || explorer.adjust(&[(ANGLE, Some(&camera.text()))]);
            turning.borrow_mut().camera = camera;
            turning.borrow_mut().writing = Some(Timeout::new(PAUSE_MS, write));
            redraw.force_update();
        })
    });
    let (scene, name) = (drawing.scene.clone(), state.topology().name().replace(':', "-"));
    let on_pick =
        Callback::from(move |pick: Pick| state.pick(pick.id.and_then(|id| drawing.device_of(&id)), pick.extend));
    html! { <><Failure error={asked.err()} /><Picture {scene} {overlay} {name} {on_pick} {on_rotate} {on_narrow} /></> }
}
