//! The picture of the machine, with what the selection sends or holds.

use std::rc::Rc;

use yew::prelude::*;

use super::answer::Answer;
use crate::frontend::ui::drawing::use_drawing;
use crate::frontend::ui::picture::{Pick, Picture, use_narrowness};
use crate::frontend::ui::same::Same;
use crate::view::program::picture;
use crate::view::scene::{Overlay, Scene};
use crate::view::traffic::Traffic;

#[derive(Clone, PartialEq, Properties)]
pub(super) struct StageProps {
    pub answer: Same<Answer>,
    pub traffic: Same<Traffic>,
    /// For a click beside the devices, and for Escape.
    pub on_clear: Callback<()>,
}

#[function_component]
pub(super) fn Stage(props: &StageProps) -> Html {
    let StageProps { answer, traffic, on_clear } = props;
    let (machine, overlay) =
        (answer.machine.clone().filter(|_| answer.drawn().is_some()), use_memo((), |()| Overlay::default()));
    let topology = use_memo(machine.map(Same), |machine| Some(Rc::new(machine.as_ref()?.tpu.clone()?)));
    let (on_narrow, is_narrow) = use_narrowness();
    let figure = use_memo((answer.clone(), traffic.clone(), is_narrow), |(answer, traffic, is_narrow)| {
        Some(picture::figure(Option::clone(&topology)?, &answer.report, traffic.0.clone(), *is_narrow))
    });
    let of_torus = use_drawing(Option::clone(&figure)).map(|drawing| drawing.scene.clone());
    let of_others = use_memo((answer.clone(), traffic.clone()), |(answer, traffic)| -> Option<Rc<Scene>> {
        figure.is_none().then(|| picture::scene(&answer.report, answer.drawn(), traffic).into())
    });
    let on_clear = on_clear.clone();
    let on_pick = Callback::from(move |pick: Pick| {
        if pick.id.is_none() {
            on_clear.emit(());
        }
    });
    html! {
        if let Some(scene) = of_torus.or(Option::clone(&of_others)) {
            <Picture {scene} {overlay} name="program" {on_pick} {on_narrow} takes_two=false />
        }
    }
}
