//! The picture of the slice, and the angle from which it is seen.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::state::{PROJECTION, State};
use crate::frontend::ui::hooks::{Status, use_status};
use crate::frontend::ui::picture::{Pick, Picture, use_narrowness};
use crate::frontend::ui::same::Same;
use crate::frontend::ui::widgets::Failure;
use crate::view::scene::{Point, Work};
use crate::view::torus::{Camera, Drawing, Figure};

/// Links hold this parameter, so it may not be renamed.
const ANGLE: &str = "angle";
/// How long a turn rests before it goes into the link. Browsers limit how often an address may change.
const PAUSE_MS: u32 = 250;
/// How long one task may work on a drawing.
const MS_PER_TASK: f64 = 10.0;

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
    let drawing = use_drawing(figure);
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

#[derive(Default)]
struct Drawer {
    done: Option<Rc<Drawing>>,
    job: Option<(Figure, Work<Drawing>)>,
    next_task: Option<Timeout>,
}

/// Draws a large figure over several tasks. Meanwhile it gives the last drawing, if that is of the same topology.
#[hook]
fn use_drawing(figure: Figure) -> Option<Rc<Drawing>> {
    let (drawer, redraw) = (use_mut_ref(Drawer::default), use_force_update());
    let (drawing, status) = {
        let Drawer { done, job, next_task } = &mut *drawer.borrow_mut();
        let is_but_turned = |other: &Figure| {
            Figure { camera: figure.camera, ..other.clone() } == figure
                && other.camera.is_some() == figure.camera.is_some()
        };
        done.take_if(|done| !Rc::ptr_eq(&done.figure().topology, &figure.topology));
        // A job for an earlier angle is finished: starting afresh on every move would never show one.
        job.take_if(|job| !is_but_turned(&job.0));
        let is_behind = |done: &Option<Rc<Drawing>>| done.as_ref().is_none_or(|done| *done.figure() != figure);
        if is_behind(done) {
            // The task that asks for a drawing has done much else, so it takes only the first step.
            let deadline = js_sys::Date::now() + if job.is_some() { MS_PER_TASK } else { 0.0 };
            let (_, work) = job.get_or_insert_with(|| (figure.clone(), figure.clone().draw()));
            if let Some(drawing) = work.advance(|| js_sys::Date::now() < deadline) {
                (*done, *job) = (Some(Rc::new(drawing)), None);
            }
        } else {
            *job = None;
        }
        *next_task = is_behind(done).then(|| Timeout::new(0, move || redraw.force_update()));
        let is_shown = done.as_ref().is_some_and(|done| is_but_turned(done.figure()));
        (done.clone(), if is_shown { Status::Ready } else { Status::Loading })
    };
    use_status(status);
    drawing
}
