//! The Topology view of TPU slices: the chips, a mesh laid on them, what it costs and a better one.

mod controls;
mod details;
mod stage;
mod state;

use std::rc::Rc;

use stage::Stage;
use state::{COLOUR, State, use_view_state};
use yew::prelude::*;

use super::document::{Controls, blocks, blocks_with, headline, part};
use super::options::STYLE;
use super::outdated::{currency, failure};
use super::same::Same;
use super::widgets::view_layout;
use crate::view::document::Say;
use crate::view::mesh::AXES;
use crate::view::table::Table;
use crate::view::torus::Colouring;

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
