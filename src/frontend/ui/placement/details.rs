//! The side panel of an op: why it is where it is, and what it reads and feeds.

use yew::prelude::*;

use super::params::go_inside;
use super::{device_label, device_tag, node_link};
use crate::api::browse::{Inspection, Neighbour, Overview, SCOPE_OF_NODE};
use crate::api::place::{CallInfo, Step};
use crate::base::wording::number;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::document::styled_button;
use crate::frontend::ui::widgets::{details_panel, facts, rich_text};
use crate::machine::device::DeviceName;
use crate::view::action::Action;
use crate::view::placement::{label_of, node_facts, with_short_names};

pub(super) fn node_panel(explorer: &Explorer, overview: &Overview, inspection: &Inspection) -> Option<Html> {
    let node = inspection.node.as_ref().filter(|_| explorer.selected_node().is_some())?;
    let go = |label, view, name, value: &str| {
        styled_button(explorer, "", Action::new(label, &[("view", Some(view)), (name, Some(value))]))
    };
    let call = inspection.call.as_ref();
    let [inputs, consumers] = &node.neighbours;
    let body = html! {
        <>
            <code class="muted">{&node.name}</code>
            {facts(node_facts(node))}
            <h3>{"Why"}</h3>
            {chain(explorer, &node.chain, &overview.summary.devices, &node.name)}
            <div class="actions">
                {go("Show in the graph", "placement", "scope", &format!("{SCOPE_OF_NODE}{}", node.name))}
                {call.map(|call| go("Show its call", "calls", "node", &call.name))}
                <>{call.and_then(|call| open_body(explorer, overview, call))}</>
            </div>
            {neighbours(explorer, "Inputs", inputs)}
            {neighbours(explorer, "Consumers", consumers)}
        </>
    };
    let explorer = explorer.clone();
    let title = format!("{} on {}", node.op, label_of(node.device.as_ref()));
    Some(details_panel(&title, Some(Callback::from(move |()| explorer.select_node(None))), body))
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
