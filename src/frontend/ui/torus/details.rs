//! The side panel: the slice, the selected device, or the route between two.

use std::rc::Rc;

use yew::prelude::*;

use super::state::State;
use crate::api::topology::{TopologyOptions, TopologyReport};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{bytes, duration, joined};
use crate::frontend::ui::options::session;
use crate::frontend::ui::widgets::{checked_field, details_panel, diagnostic_card, facts as fact_list};
use crate::view::document::Fact;
use crate::view::torus::facts;
use crate::view::torus::{Colouring, device_with_id};

/// Why a text names no device, and what was selected when it was typed. The message goes when the selection changes.
type NotFound = Option<(Diagnostic, Vec<usize>)>;

pub(super) fn panel(state: &Rc<State>, not_found: &UseStateHandle<NotFound>) -> Html {
    let topology = state.topology();
    let id = |device: usize| topology.explained_id(&topology.devices[device]);
    let (title, facts, hint) = match *state.selected {
        [device] => (
            format!("Device {}", id(device)),
            of_device(state, device),
            "For a route, select a second device with Shift or with Select two.",
        ),
        [from, to] => (
            format!("From {} to {}", id(from), id(to)),
            of_route(state, from, to),
            "The shortest route in x, then y, then z.",
        ),
        _ => {
            (topology.name_with_slices(), state.slice.facts.clone(), "Select a device to see its place and its rings.")
        }
    };
    let on_close = (!state.selected.is_empty()).then(|| {
        let state = state.clone();
        Callback::from(move |()| state.select(&[]))
    });
    let label = if state.selected.is_empty() { "Find" } else { "Route to" };
    let problem = not_found.as_ref().filter(|it| it.1 == state.selected).map(|it| &it.0);
    let body = html! {
        <>
            {fact_list(facts)}
            <p class="muted">{hint}</p>
            {checked_field(label, "", "id, x,y,z or host 3", problem.is_some(), finder(state.clone(), not_found.setter()))}
            <div role="alert">{problem.map(|problem| diagnostic_card(problem, Html::default()))}</div>
        </>
    };
    details_panel(&title, on_close, body)
}

fn finder(state: Rc<State>, not_found: UseStateSetter<NotFound>) -> Callback<String> {
    Callback::from(move |text: String| {
        let found = (!text.is_empty()).then(|| facts::find(state.topology(), &text));
        if let Some(Ok(device)) = found {
            state.pick(device_with_id(state.topology(), device.id), true);
        }
        not_found.set(found.and_then(Result::err).map(|problem| (problem, state.selected.clone())));
    })
}

fn of_device(state: &State, device: usize) -> Vec<Fact> {
    let mut facts = facts::of_device(state.topology(), &state.topology().devices[device]);
    for (index, layout) in state.layouts.iter().enumerate() {
        let Some(position) = layout.arrangement.position(device) else { continue };
        let name = if index > 0 {
            "Optimised"
        } else if state.colouring == Colouring::Replica {
            "Assigned"
        } else {
            "Mesh index"
        };
        facts.push((name, Some(layout.arrangement.named_index(position, None))));
        if let Colouring::Shard(sharding) = &state.colouring {
            let shard = sharding.label(sharding.device_shards[position]);
            facts.push(("Shard", Some(format!("{shard}, {}", bytes(sharding.shard_bytes)))));
        }
    }
    facts
}

fn of_route(state: &State, from: usize, to: usize) -> Vec<Fact> {
    let (topology, devices) = (state.topology(), &state.topology().devices);
    let mut facts = facts::of_route(topology, &devices[from], &devices[to]);
    if let Some(size) = state.laid().and_then(|mesh| mesh.size_bytes) {
        let route = Some(joined([from, to].map(|end| devices[end].id), ","));
        let options = TopologyOptions { route, size: Some(size.to_string()) };
        let time = match crate::api::run(&options, &state.explorer.snapshot, &mut session()) {
            Ok(TopologyReport::Route(route)) => route.estimated_seconds,
            _ => None,
        };
        facts.push(("Estimated time", time.map(|time| format!("{} for {}", duration(time), bytes(size)))));
    }
    if let Some(mesh) = state.arrangement() {
        let indices = [from, to].into_iter().filter_map(|device| Some(mesh.named_index(mesh.position(device)?, None)));
        facts.push(("Indices", Some(joined(indices, " → "))));
    }
    facts
}
