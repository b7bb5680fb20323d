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
use super::document::styled_button;
use super::same::Same;
use super::widgets::{Failure, button, swatch};
use crate::api::browse::Overview;
use crate::base::diagnostic::Diagnostic;
use crate::machine::device::DeviceName;
use crate::view::action::Action;
use crate::view::link::key_of;
use crate::view::placement::paint_of;
use loading::{Display, use_overview};
pub(crate) use params::model_options;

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
    let explorer = use_explorer();
    let loaded = use_overview(&explorer);
    let view = match loaded.shown {
        Some((overview, display)) => html! {
            <ContextProvider<Display> context={display}>
                if props.calls { <calls::Calls {overview} /> } else { <ops::Ops {overview} /> }
            </ContextProvider<Display>>
        },
        None if loaded.error.is_some() => Html::default(),
        None => html! { <p class="placeholder">{format!("Placing {}…", explorer.model.name)}</p> },
    };
    let ways_out = loaded.error.as_ref().map(|error| ways_out(&explorer, error, loaded.retry));
    html! { <div class="main placed"><Failure error={loaded.error}>{ways_out}</Failure>{view}</div> }
}

fn ways_out(explorer: &Explorer, error: &Diagnostic, retry: Callback<()>) -> Html {
    let forget = |label, names: &[&'static str]| {
        let is_set = names.iter().any(|name| explorer.param(&key_of(name)).is_some());
        is_set.then(|| styled_button(explorer, "", Action::clearing(label, names)))
    };
    let may_pass = loading::is_loss(error) || error.kind == "unreachable";
    html! {
        <div class="actions">
            <>{may_pass.then(|| button("primary", "Try again", move || retry.emit(())))}</>
            {forget("Reset the options", &model_options())}
            {forget("Close the model", &[model_options(), vec!["model"]].concat())}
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
