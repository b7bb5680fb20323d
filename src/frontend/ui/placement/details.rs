//! The side panel of an op: why it is where it is, and what it reads and feeds.

use yew::prelude::*;

use super::params::{self, SCOPE};
use super::{device_label, device_tag, node_link};
use crate::api::browse::{Inspection, Neighbour, Overview, SCOPE_OF_NODE};
use crate::api::place::{CallInfo, Step};
use crate::base::wording::number;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::widgets::{button, details_panel, facts, rich_text};
use crate::machine::device::DeviceName;
use crate::view::placement::with_short_names;

pub(super) fn node_panel(explorer: &Explorer, overview: &Overview, inspection: &Inspection) -> Option<Html> {
    let node = inspection.node.as_ref().filter(|_| explorer.selected_node().is_some())?;
    let request = |request: &str| Some(if request.is_empty() { "nothing" } else { request }.to_owned());
    let mut rows = vec![("Op", Some(node.op.clone())), ("Requested", request(&node.written_request))];
    if node.request != node.written_request {
        rows.push(("After inlining", request(&node.request)));
    }
    rows.push(("Device", Some(device_label(node.device.as_ref()))));
    let go = |label, view: &'static str, key: &'static str, value: String| {
        let explorer = explorer.clone();
        button("", label, move || explorer.go(&[("view", Some(view)), (key, Some(&value))]))
    };
    let call = inspection.call.as_ref();
    let [inputs, consumers] = &node.neighbours;
    let body = html! {
        <>
            <code class="muted">{&node.name}</code>
            {facts(rows)}
            <h3>{"Why"}</h3>
            {chain(explorer, &node.chain, &overview.summary.devices, &node.name)}
            <div class="actions">
                {go("Show in the graph", "placement", SCOPE, format!("{SCOPE_OF_NODE}{}", node.name))}
                {call.map(|call| go("Show its call", "calls", "node", call.name.clone()))}
                <>{call.and_then(|call| open_body(explorer, overview, call))}</>
            </div>
            {neighbours(explorer, "Inputs", inputs)}
            {neighbours(explorer, "Consumers", consumers)}
        </>
    };
    let explorer = explorer.clone();
    let title = format!("{} on {}", node.op, node.device.as_ref().map_or("no device".to_owned(), DeviceName::label));
    Some(details_panel(&title, Some(Callback::from(move |()| explorer.select_node(None))), body))
}

/// For a call that stayed.
pub(super) fn open_body(explorer: &Explorer, overview: &Overview, call: &CallInfo) -> Option<Html> {
    let (explorer, calls) = (explorer.clone(), [&overview.inside[..], std::slice::from_ref(&call.name)].concat());
    (!call.inlined)
        .then(|| button("", "Open its body", move || params::go_inside(&explorer, &calls, Some("placement"))))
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
