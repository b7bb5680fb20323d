//! The progress of the worker, and its Cancel button.

use yew::prelude::*;

use crate::base::progress::Progress;
use crate::base::wording::number;
use crate::frontend::ui::engine::Engine;
use crate::frontend::ui::widgets::button;

#[derive(PartialEq, Properties)]
pub(super) struct ActivityProps {
    pub engine: Engine,
}

/// A component of its own, so that progress redraws nothing else. Its style keeps it hidden for quick work.
#[function_component]
pub(super) fn Activity(props: &ActivityProps) -> Html {
    let progress = use_state_eq(|| None::<Progress>);
    let setter = progress.setter();
    use_memo(props.engine.clone(), move |engine| engine.watch(Callback::from(move |progress| setter.set(progress))));
    let Some(Progress { stage, done, total }) = &*progress else { return Html::default() };
    let engine = props.engine.clone();
    html! {
        <div class="activity">
            <progress aria-label="Progress" max={total.map(|total| total.to_string())} value={total.map(|_| done.to_string())} />
            <span>{stage}{if *done > 0 { format!(": {}", number(*done)) } else { "…".to_owned() }}</span>
            {button("", "Cancel", move || engine.cancel())}
        </div>
    }
}
