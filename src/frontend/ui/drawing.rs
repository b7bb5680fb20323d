//! Draws a TPU slice without holding up the page.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::hooks::{Status, use_status};
use crate::view::scene::Work;
use crate::view::torus::{Drawing, Figure};

/// How long one task may work on a drawing.
const MS_PER_TASK: f64 = 10.0;

#[derive(Default)]
struct Drawer {
    done: Option<Rc<Drawing>>,
    job: Option<(Figure, Work<Drawing>)>,
    next_task: Option<Timeout>,
}

/// Draws a large figure over several tasks. Meanwhile it gives the last drawing, if that is of the same topology.
#[hook]
pub(super) fn use_drawing(figure: Option<Figure>) -> Option<Rc<Drawing>> {
    let (drawer, redraw) = (use_mut_ref(Drawer::default), use_force_update());
    let drawn = figure.map(|figure| {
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
    });
    let (drawing, status) = drawn.unwrap_or((None, Status::Ready));
    use_status(status);
    drawing
}
