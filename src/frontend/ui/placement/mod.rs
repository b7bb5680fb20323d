//! The Placement and Calls views. Both show one placement, which stays in the worker.

mod calls;
mod changes;
mod controls;
mod details;
mod graph;
mod loading;
mod ops;
mod params;
mod problems;
mod table;
#[cfg(test)]
mod tests;

use yew::prelude::*;

use super::context::{Explorer, use_explorer};
use super::message::Message;
use super::outdated::{currency, failure, use_blame};
use super::same::Same;
use super::widgets::{Failure, button, swatch};
use crate::api::browse::Overview;
use crate::base::diagnostic::Diagnostic;
use crate::machine::device::DeviceName;
use crate::view::placement::paint_of;
use crate::view::state::Step;
use loading::{Display, use_overview};

#[derive(PartialEq, Properties)]
pub(crate) struct PlacementProps {
    /// Whether it is the Calls view.
    pub calls: bool,
}

#[derive(PartialEq, Properties)]
struct ViewProps {
    overview: Same<Overview>,
}

#[function_component]
pub(crate) fn PlacementView(props: &PlacementProps) -> Html {
    let mut explorer = use_explorer();
    let loaded = use_overview(&explorer);
    explorer.blamed = use_blame(&explorer, loaded.error.is_some(), loaded.pending);
    let class = classes!("main", "placed", currency(loaded.error.is_some(), loaded.pending));
    let (problem, view) = match (loaded.shown, loaded.error) {
        (Some((overview, display)), error) => {
            let view = if props.calls {
                html! { <calls::Calls {overview} /> }
            } else {
                html! { <ops::Ops {overview} /> }
            };
            (
                failure(&explorer, error),
                html! { <ContextProvider<Display> context={display}>{view}</ContextProvider<Display>> },
            )
        }
        (None, Some(error)) => {
            let ways_out = ways_out(&explorer, &error, loaded.retry);
            (html! { <Failure {error}>{ways_out}</Failure> }, Html::default())
        }
        (None, None) => {
            (Html::default(), html! { <p class="placeholder">{format!("Placing {}…", explorer.model.0)}</p> })
        }
    };
    html! { <div {class}><>{problem}</><>{view}</></div> }
}

fn ways_out(explorer: &Explorer, error: &Diagnostic, retry: Callback<()>) -> Html {
    let way = |label, steps: Vec<Step>| {
        let (send, state) = (explorer.send.clone(), &*explorer.state);
        let changes_something = steps.iter().cloned().fold(state.clone(), |state, step| state.after(step)) != *state;
        changes_something.then(|| button("", label, move || send.emit(Message::Go(steps.clone(), Vec::new()))))
    };
    let model = explorer.state.model.input.clone();
    let may_pass = loading::is_loss(error) || error.kind == "unreachable";
    html! {
        <div class="actions">
            <>{may_pass.then(|| button("primary", "Try again", move || retry.emit(())))}</>
            {way("Reset the options", vec![Step::Model(model.clone()), Step::Set(vec![("device".to_owned(), None)])])}
            {model.and_then(|_| way("Close the model", vec![Step::Model(None)]))}
        </div>
    }
}

/// A device's colour and label. `None` is an op without a device.
fn device_tag(device: Option<&DeviceName>, text: String, dark: bool) -> Html {
    html! { <span class="device-tag">{swatch(paint_of(device), dark)}{text}</span> }
}

fn device_label(device: Option<&DeviceName>) -> String {
    device.map_or("none".to_owned(), DeviceName::label)
}

/// A node's name as a button that selects it. Only its end is shown, since inlining makes names long.
fn node_link(explorer: &Explorer, name: &str) -> Html {
    let (explorer, node) = (explorer.clone(), name.to_owned());
    let onclick = move |_| explorer.select_node(Some(&node));
    html! { <button type="button" class="link node-link" title={name.to_owned()} {onclick}>{node_name(name)}</button> }
}

/// A name whose scopes give way first where there is no room.
fn node_name(name: &str) -> Html {
    // A counter or the op of a call tells little, so the part before it is kept too.
    let endings = ["/_", "/PartitionedCall", "/StatefulPartitionedCall"];
    let plain = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    let stem = endings.iter().find_map(|ending| plain.strip_suffix(ending)).unwrap_or(name);
    let (scopes, last) = name.split_at(stem.rfind('/').map_or(0, |slash| slash + 1));
    html! { <span class="node-name"><span><bdi>{scopes}</bdi></span><span>{last}</span></span> }
}
