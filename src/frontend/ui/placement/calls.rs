//! The Calls view: the tree of calls, and what inlining did to the one that is selected.

use yew::prelude::*;

use super::controls::{SearchBox, choices};
use super::details::{node_panel, open_body};
use super::loading::{Display, use_shown};
use super::params::is_what_if_outside;
use super::table::RemoteTable;
use super::{ViewProps, changes, problems};
use crate::api::browse::{Change, CountCalls, Inspect, Overview, Table};
use crate::api::place::{CallInfo, Policy};
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::document::headline;
use crate::frontend::ui::widgets::{facts_drawn_by, rich_text, section, select, view_layout};
use crate::view::action::Action;
use crate::view::link::NO_DEVICE;
use crate::view::placement::calls_sentence;
use crate::view::placement::tables::call_facts;

/// The devices offered for a caller. Any other can be named in the link.
const MOST_OFFERED: usize = 256;

#[function_component]
pub(super) fn Calls(ViewProps { overview }: &ViewProps) -> Html {
    let (explorer, toggled) = (use_explorer(), use_state_eq(Vec::<String>::new));
    let counts = use_shown(|ticket| CountCalls { ticket });
    let name = explorer
        .selected_node()
        .or(explorer.param("call").filter(|_| !is_what_if_outside(&explorer)))
        .map(str::to_owned);
    let choice = use_context::<Display>().and_then(|display| display.choice);
    let inspection = use_shown(|ticket| Inspect { ticket, name });
    let Some((counts, inspection)) = counts.zip(inspection) else { return Html::default() };
    let (summary, call) = (&overview.summary, inspection.call.as_ref());
    let table = Table::Calls {
        search: explorer.param("call-search").unwrap_or_default().to_owned(),
        toggled: (*toggled).clone(),
    };
    let on_toggle = move |name: String| {
        let others = toggled.iter().filter(|other| **other != name);
        toggled.set(others.chain(Some(&name).filter(|name| !toggled.contains(name))).cloned().collect());
    };
    let actions =
        html! { <SearchBox param="call-search" label="Search calls" example="policy:single_device inlined:no" /> };
    let selected = call.map(|call| call.name.clone());
    let main = html! {
        <>
            {headline(&calls_sentence(summary, &counts), &explorer.setter("call-search"))}
            {choices(&explorer, overview, choice.as_ref())}
            {problems::errors(&explorer, &summary.errors, &summary.devices)}
            {problems::warnings(&explorer, summary)}
            if summary.call_count > 0 {
                <div class="call-tree"><RemoteTable title="Calls" {table} {selected} {on_toggle} {actions} rows_in_sight=9 /></div>
            }
            <>{call.map(|call| call_section(&explorer, overview, call))}</>
            <>{changes::section(&explorer, overview, Change::WhatIf)}</>
            <>{call.filter(|call| call.inlined).map(nodes)}</>
            <>{changes::section(&explorer, overview, Change::Machine)}</>
        </>
    };
    let is_op = call.is_none_or(|call| inspection.node.as_ref().is_some_and(|node| node.name != call.name));
    // An inlined call leaves only a NoOp under its name.
    let has_panel = is_op || (!inspection.others.is_empty() && call.is_some_and(|call| !call.inlined));
    view_layout(main, node_panel(&explorer, overview, &inspection).filter(|_| has_panel))
}

fn call_section(explorer: &Explorer, overview: &Overview, call: &CallInfo) -> Html {
    let body = html! {
        <>
            {facts_drawn_by(&call_facts(call), rich_text)}
            <div class="toolbar">{what_if_controls(explorer, overview, call)}{open_body(explorer, overview, call)}</div>
        </>
    };
    html! { <div class="call">{section(&call.function, Html::default(), body)}</div> }
}

fn nodes(call: &CallInfo) -> Html {
    html! { <div class="call-nodes"><RemoteTable title="Its nodes" table={Table::CallNodes(call.name.clone())} rows_in_sight=12 /></div> }
}

fn what_if_controls(explorer: &Explorer, overview: &Overview, call: &CallInfo) -> Html {
    let is_changed = explorer.param("call") == Some(&call.name) && !is_what_if_outside(explorer);
    let chooser = |label: &'static str, option: &'static str, choices: &[(&str, &str)]| {
        let value = if is_changed { explorer.option(option) } else { "" };
        let mut choices = [&[("", "unchanged")], choices].concat();
        if choices.iter().all(|choice| choice.0 != value) {
            choices.push((value, value));
        }
        let (explorer, name) = (explorer.clone(), call.name.clone());
        let on_choose = Callback::from(move |value: String| {
            // One call is changed at a time.
            let earlier: &[_] = if is_changed { &[] } else { &["policy", "caller_device"] };
            let value = Some(&*value).filter(|value| !value.is_empty());
            explorer.apply(&Action::clearing(label, earlier).with("call", Some(&name)).with(option, value));
        });
        select(label, value, &choices, on_choose)
    };
    // A label such as `worker/1/GPU:0` is no device name, so only a local device goes by its label.
    let devices = overview.summary.devices.iter().take(MOST_OFFERED).map(|device| (device.label(), device));
    let devices: Vec<_> = devices
        .map(|(label, device)| (if label.contains('/') { device.to_string() } else { label.clone() }, label))
        .collect();
    let devices =
        Vec::from_iter(devices.iter().map(|(value, label)| (&**value, &**label)).chain([(NO_DEVICE, "no device")]));
    html! {
        <>
            <strong>{"What if"}</strong>
            {chooser("Policy", "policy", &Policy::ALL.map(|policy| (policy.word(), policy.word())))}
            {chooser("Caller's device", "caller_device", &devices)}
        </>
    }
}
