//! The side panel of an op: why it is where it is, and what it reads and feeds.

use yew::prelude::*;

use super::params::go_inside;
use super::{device_label, device_tag, node_link};
use crate::api::browse::{Change, Inspection, Neighbour, NodeFacts, Overview, SCOPE_OF_NODE};
use crate::api::place::{CallInfo, Step};
use crate::base::wording::number;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::document::styled_button;
use crate::frontend::ui::widgets::{details_panel, facts, rich_text};
use crate::machine::device::DeviceName;
use crate::view::action::Action;
use crate::view::placement::{label_of, node_facts, side_title, with_short_names};

pub(super) fn node_panel(explorer: &Explorer, overview: &Overview, inspection: &Inspection) -> Option<Html> {
    explorer.selected_node()?;
    let shown = inspection.node.as_ref();
    let node = shown.or_else(|| inspection.others.iter().find_map(|other| other.1.as_ref()))?;
    let go = |label, view, name, value: &str| {
        styled_button(explorer, "", Action::new(label, &[("view", Some(view)), (name, Some(value))]))
    };
    let call = inspection.call.as_ref();
    let [inputs, consumers] = &node.neighbours;
    let body = html! {
        <>
            <code class="muted">{&node.name}</code>
            {sides(explorer, overview, inspection)}
            if shown.is_some() {
                <div class="actions">
                    {go("Show in the graph", "placement", "scope", &format!("{SCOPE_OF_NODE}{}", node.name))}
                    {call.map(|call| go("Show its call", "calls", "node", &call.name))}
                    <>{call.and_then(|call| open_body(explorer, overview, call))}</>
                </div>
            }
            {neighbours(explorer, "Inputs", inputs)}
            {neighbours(explorer, "Consumers", consumers)}
        </>
    };
    let explorer = explorer.clone();
    let place =
        if inspection.others.is_empty() { format!(" on {}", label_of(node.device.as_ref())) } else { String::new() };
    let title = format!("{}{place}", node.op);
    Some(details_panel(&title, Some(Callback::from(move |()| explorer.select_node(None))), body))
}

/// Why the op is where it is, in each placement that is being compared. Before comes first, as in the tables.
fn sides(explorer: &Explorer, overview: &Overview, inspection: &Inspection) -> Html {
    let compared = overview.differences.each_ref().map(Option::is_some);
    let mut sides = Vec::from_iter(inspection.others.iter().map(|(change, node)| (Some(*change), node.as_ref())));
    sides.insert(sides.partition_point(|side| side.0 == Some(Change::WhatIf)), (None, inspection.node.as_ref()));
    let side = |(side, node): (Option<Change>, Option<&NodeFacts>)| {
        let title = side_title(side, compared, &explorer.other_label());
        html! {
            <div class="section op-side">
                if let Some(title) = &title { <h3>{rich_text(title)}</h3> }
                if let Some(node) = node {
                    {facts(node_facts(node))}
                    if title.is_none() { <h3>{"Why"}</h3> }
                    {chain(explorer, &node.chain, &node.chain_devices, &node.name)}
                } else {
                    <p class="muted">{"There is no such op."}</p>
                }
            </div>
        }
    };
    sides.into_iter().map(side).collect()
}

/// For a call that stayed.
pub(super) fn open_body(explorer: &Explorer, overview: &Overview, call: &CallInfo) -> Option<Html> {
    let calls = [&overview.inside[..], std::slice::from_ref(&call.name)].concat();
    (!call.inlined).then(|| styled_button(explorer, "", go_inside("Open its body", &calls, Some("placement"))))
}

/// Steps from node to node. The node that is called `known` has been named already.
pub(super) fn chain(explorer: &Explorer, steps: &[Step], devices: &[DeviceName], known: &str) -> Html {
    let mut last = known;
    let steps = steps.iter().map(|step| {
        let is_new = std::mem::replace(&mut last, &step.name) != step.name && !step.name.is_empty();
        let device = step
            .device
            .clone()
            .map(|label| device_tag(devices.iter().find(|device| device.label() == label), label, explorer.dark));
        html! { <li>if is_new { <div class="node-line">{node_link(explorer, &step.name)}{device}</div> }{rich_text(&with_short_names(&step.text))}</li> }
    });
    html! { <ol class="reason-chain">{for steps}</ol> }
}

fn neighbours(explorer: &Explorer, title: &'static str, (listed, count): &(Vec<Neighbour>, u32)) -> Option<Html> {
    let lines = listed.iter().map(|Neighbour { name, device, tensor }| {
        let device = device_tag(device.as_ref(), device_label(device.as_ref()), explorer.dark);
        html! { <div class="node-line">{node_link(explorer, name)}<span class="muted">{tensor}</span>{device}</div> }
    });
    let more = count - listed.len() as u32;
    (*count > 0).then(|| html! { <div class="section"><h3>{title}</h3>{for lines}if more > 0 { <p class="muted">{format!("and {} more", number(more))}</p> }</div> })
}
