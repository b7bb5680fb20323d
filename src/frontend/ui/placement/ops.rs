//! The Placement view.

use web_sys::Element;
use yew::prelude::*;

use super::controls::{SearchBox, choices};
use super::details::node_panel;
use super::graph::Graph;
use super::loading::{Display, use_shown};
use super::table::RemoteTable;
use super::{ViewProps, changes, device_label, device_tag, problems};
use crate::api::browse::{Change, Inspect, OpOrder, Table};
use crate::api::place::Summary;
use crate::base::wording::{counted, number};
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::document::headline;
use crate::frontend::ui::widgets::{Sort, view_layout};
use crate::view::placement::{label_of, placement_sentence};

/// The devices that get a count of their own. On a larger machine, only those that have ops.
const MOST_DEVICES: usize = 24;
/// One of `COLUMNS`, after a `-` if it is descending.
const SORT: &str = "op-sort";
const COLUMNS: [&str; 4] = ["name", "device", "op", "reason"];

#[function_component]
pub(super) fn Ops(ViewProps { overview }: &ViewProps) -> Html {
    let (explorer, table_area) = (use_explorer(), use_node_ref());
    let sort = explorer.param(SORT).and_then(|word| {
        let column = COLUMNS.iter().position(|column| *column == word.trim_start_matches('-'))?;
        Some(Sort { column, descending: word.starts_with('-') })
    });
    let choice = use_context::<Display>().and_then(|display| display.choice);
    let inspection = use_shown(|ticket| Inspect { ticket, name: explorer.selected_node().map(str::to_owned) });
    let summary = &overview.summary;
    let search = explorer.param("search").unwrap_or_default().to_owned();
    let order = sort.map(|sort| OpOrder { column: sort.column as u8, descending: sort.descending });
    let (set_search, area) = (explorer.setter("search"), table_area.clone());
    let on_search = Callback::from(move |search| {
        set_search.emit(search);
        area.cast().inspect(bring_into_sight);
    });
    let on_sort = explorer
        .setter(SORT)
        .reform(|sort: Sort| format!("{}{}", if sort.descending { "-" } else { "" }, COLUMNS[sort.column]));
    let actions =
        html! { <SearchBox param="search" label="Search ops" example="op:MatMul device:cpu reason:no_kernel" /> };
    let main = html! {
        <>
            {headline(&placement_sentence(summary), &on_search)}
            {choices(&explorer, overview, choice.as_ref())}
            {problems::errors(&explorer, &summary.errors, &summary.devices)}
            {problems::warnings(&explorer, summary)}
            <>{changes::section(&explorer, overview, Change::WhatIf)}</>
            <>{changes::section(&explorer, overview, Change::Machine)}</>
            if summary.node_count > 0 {
                {device_counts(&explorer, summary, &on_search)}
                <Graph />
                <div ref={table_area} class="op-table">
                    <RemoteTable title="Ops" table={Table::Ops { search, order }} {sort} {on_sort} {actions} />
                </div>
                <div class="copy-table"><RemoteTable title="Copies between devices" table={Table::Copies} /></div>
            }
        </>
    };
    view_layout(main, inspection.and_then(|inspection| node_panel(&explorer, overview, &inspection)))
}

/// Scrolls so that the first rows show, if they do not.
fn bring_into_sight(table: &Element) {
    const FIRST_ROWS_PX: f64 = 260.0;
    let window = gloo::utils::window();
    let height = window.inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(f64::MAX);
    window.scroll_by_with_x_and_y(0.0, (table.get_bounding_client_rect().top() + FIRST_ROWS_PX - height).max(0.0));
}

fn device_counts(explorer: &Explorer, summary: &Summary, on_search: &Callback<String>) -> Html {
    let unplaced = (summary.unplaced > 0).then_some((None, summary.unplaced));
    let mut counts: Vec<_> =
        unplaced.into_iter().chain(summary.devices.iter().map(Some).zip(summary.counts.iter().copied())).collect();
    let all = counts.len();
    counts.retain(|&(_, count)| count > 0 || all <= MOST_DEVICES);
    let left_out = counts.split_off(counts.len().min(MOST_DEVICES));
    let default = summary.default_device.map(|device| &summary.devices[device as usize]);
    let chips = counts.iter().map(|&(device, count)| {
        let search = format!("device:{}", device_label(device));
        let is_pressed = explorer.param("search") == Some(&search);
        let onclick = on_search.reform(move |_| if is_pressed { String::new() } else { search.clone() });
        html! {
            <button type="button" class="chip" aria-pressed={is_pressed.to_string()} {onclick}>
                {device_tag(device, label_of(device), explorer.dark)}
                <strong>{number(count)}</strong>
                if device.is_some() && device == default { <span class="muted">{" default"}</span> }
            </button>
        }
    });
    let rest = (all > counts.len()).then(|| {
        let ops = counted(left_out.iter().map(|rest| rest.1).sum::<u32>(), "op");
        html! { <span class="muted">{format!("{ops} on {}", counted(all - counts.len(), "other device"))}</span> }
    });
    html! { <div class="actions device-counts" role="group" aria-label="Ops on each device">{for chips}{rest}</div> }
}
