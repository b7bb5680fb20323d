//! A table whose rows stay in the worker.

use std::ops::Range;

use yew::prelude::*;

use super::loading::{Display, use_shown};
use super::{device_label, device_tag, node_name};
use crate::api::browse::{Rows, Table};
use crate::api::place::lines::{Field, Line};
use crate::base::wording::{counted, number};
use crate::frontend::ui::context::use_explorer;
use crate::frontend::ui::queries::ExportRows;
use crate::frontend::ui::widgets::{Drawn, Sort, WindowedTable, export_buttons, rich_text, section};
use crate::view::placement::tables::{self, tally_text};
use crate::view::placement::{columns_of, why_empty, with_short_names};

/// Rows are fetched three pages at a time, so that a little scrolling asks for nothing.
const PAGE: u32 = 50;
/// A longer export would not fit in the page's memory.
const MOST_EXPORTED: u32 = 200_000;
const MOST_TALLIED: usize = 8;
const INDENT_PX: u16 = 14;
const MOST_INDENTS: u16 = 12;

#[derive(PartialEq, Properties)]
pub(super) struct TableProps {
    pub title: AttrValue,
    pub table: Table,
    #[prop_or(14)]
    pub rows_in_sight: usize,
    #[prop_or_default]
    pub selected: Option<String>,
    #[prop_or_default]
    pub actions: Html,
    #[prop_or_default]
    pub sort: Option<Sort>,
    #[prop_or_default]
    pub on_sort: Option<Callback<Sort>>,
    /// Given the name of a call to open or fold.
    #[prop_or_default]
    pub on_toggle: Callback<String>,
}

#[function_component]
pub(super) fn RemoteTable(props: &TableProps) -> Html {
    let (explorer, page) = (use_explorer(), use_state_eq(|| 0_u32));
    let start = page.saturating_sub(1) * PAGE;
    let window = use_shown(|ticket| Rows { ticket, table: props.table.clone(), start, count: 3 * PAGE });
    let display = use_context::<Display>();
    let Some((window, display)) = window.zip(display) else { return Html::default() };
    let (total, count, columns, dark) = (window.total, window.unfolded, columns_of(&props.table), explorer.dark);
    let empty = (total == 0).then(|| why_empty(&props.table, window.culprit.as_ref()));
    let on_toggle = props.on_toggle.clone();
    let row = Callback::from(move |index: usize| {
        Some(row(window.lines.get(index.checked_sub(window.start as usize)?)?, dark, &on_toggle))
    });
    let on_window = move |rows: Range<usize>| page.set(rows.start as u32 / PAGE);
    let (engine, all) =
        (explorer.engine.clone(), Rows { ticket: display.ticket, table: props.table.unfolded(), start: 0, count });
    let export = async move |format| engine.ask_for_file(ExportRows(all.clone(), format), Vec::new()).await.ok();
    let exports = match count {
        0 => Html::default(),
        1..=MOST_EXPORTED => export_buttons(&props.title, export),
        _ => html! { <span class="muted">{format!("Up to {} rows can be exported", number(MOST_EXPORTED))}</span> },
    };
    let selected = Vec::from_iter(props.selected.as_deref().or(explorer.selected_node()).map(str::to_owned));
    let on_select = Callback::from(move |name: String| explorer.select_node(Some(&name)));
    let body = html! {
        if let Some(empty) = empty {
            <p class="muted" role="status">{rich_text(&empty)}</p>
        } else {
            <WindowedTable key={scroll_key(&props.table)} label={props.title.clone()} {columns} count={total as usize} {row} {on_window}
                {selected} {on_select} sort={props.sort} on_sort={props.on_sort.clone()} rows_in_sight={props.rows_in_sight} />
        }
    };
    let title = if matches!(props.table, Table::Ops { .. }) {
        format!("{} ({})", props.title, number(total))
    } else {
        props.title.to_string()
    };
    section(&title, html! { <>{props.actions.clone()}{exports}</> }, body)
}

/// The table goes back to its top when this changes.
fn scroll_key(table: &Table) -> &str {
    match table {
        Table::Ops { search, .. } | Table::Calls { search, .. } | Table::CallNodes(search) => search,
        _ => "",
    }
}

fn row(line: &Line, dark: bool, on_toggle: &Callback<String>) -> Drawn {
    let key = line.key.as_deref().unwrap_or_default();
    Drawn(tables::row(line), line.fields.iter().map(|field| drawn(field, key, dark, on_toggle)).collect())
}

fn drawn(field: &Field, key: &str, dark: bool, on_toggle: &Callback<String>) -> Option<Html> {
    match field {
        Field::Why(why) => Some(rich_text(&with_short_names(why))),
        Field::Name(name) | Field::Inner(name) => Some(node_name(name)),
        Field::Output(node, index) => Some(node_name(&format!("{node}:{index}"))),
        Field::Request(request) if request.is_empty() => Some(html! { <span class="muted">{"nothing"}</span> }),
        Field::Device(device) => Some(device_tag(device.as_ref(), device_label(device.as_ref()), dark)),
        Field::Tally(tally) => {
            let tags = tally.iter().zip(tally_text(tally)).take(MOST_TALLIED);
            let more = tally.get(MOST_TALLIED..).filter(|rest| !rest.is_empty());
            let more = more.map(|rest| Html::from(format!("and {}", counted(rest.len(), "more device"))));
            Some(tags.map(|((device, _), text)| device_tag(device.as_ref(), text, dark)).chain(more).collect())
        }
        Field::Branch { label, depth, open, .. } => {
            let toggle = open.map(|open| {
                let name = key.to_owned();
                let onclick = on_toggle.reform(move |_| name.clone());
                html! { <button type="button" class="quiet" aria-expanded={open.to_string()} aria-label={format!("Calls in {label}")} {onclick} /> }
            });
            let style = format!("margin-left:{}px", depth.min(&MOST_INDENTS) * INDENT_PX);
            Some(html! { <span class="call-branch" {style}>{toggle}{node_name(label)}</span> })
        }
        _ => None,
    }
}
