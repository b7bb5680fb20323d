//! A sortable, exportable table of rows that the page holds.

use std::cmp::Ordering;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use web_sys::Blob;
use yew::prelude::*;

use super::{Drawn, Sort, WindowedTable, button, section, swatch};
use crate::base::sort::Sort as _;
use crate::frontend::ui::browser;
use crate::frontend::ui::same::Same;
use crate::view::action::Action;
use crate::view::scene::device_colour;
use crate::view::table::{Cell, Format, Meaning, Row, Table};

#[derive(PartialEq, Properties)]
pub(crate) struct DataTableProps {
    /// Sorting keeps each row under the heading row before it.
    pub table: Same<Table>,
    #[prop_or_default]
    pub dark: bool,
    #[prop_or_default]
    pub on_action: Callback<Action>,
    #[prop_or_default]
    pub selected: Vec<String>,
    #[prop_or_default]
    pub on_select: Option<Callback<String>>,
    /// More controls, beside the export buttons.
    #[prop_or_default]
    pub actions: Html,
}

#[function_component]
pub(crate) fn DataTable(props: &DataTableProps) -> Html {
    let sort = use_state_eq(|| None);
    let (table, dark, on_action) = (&props.table, props.dark, props.on_action.clone());
    let order = use_memo((table.clone(), *sort), |(table, sort)| sorted(&table.rows, *sort));
    let (exported, all) = (table.clone(), order.clone());
    let export = async move |format: Format| {
        let rows = all.iter().map(|&index| exported.rows[index].clone()).collect();
        let text = format.write(&Table { columns: exported.columns.clone(), rows, ..Table::default() });
        Some(browser::blob(text.as_bytes()))
    };
    let shown = table.clone();
    let row = Callback::from(move |index: usize| {
        let row = &shown.rows[*order.get(index)?];
        Some(Drawn(row.clone(), row.cells.iter().map(|cell| draw(cell, dark, &on_action)).collect()))
    });
    let (columns, set_sort) = (Rc::from(&table.columns[..]), sort.setter());
    let on_sort = Callback::from(move |chosen| set_sort.set(Some(chosen)));
    let body = html! {
        <WindowedTable label={table.title.clone()} {columns} count={table.rows.len()} {row} sort={*sort} {on_sort}
            selected={props.selected.clone()} on_select={props.on_select.clone()} rows_in_sight=10 />
    };
    section(&table.title, html! { <>{props.actions.clone()}{export_buttons(&table.title, export)}</> }, body)
}

fn draw(cell: &Cell, dark: bool, on_action: &Callback<Action>) -> Option<Html> {
    match &cell.meaning {
        Meaning::Device(device) => Some(html! { <>{swatch(device_colour(device), dark)}{&cell.text}</> }),
        Meaning::Action(action) => {
            let (action, on_action) = (action.clone(), on_action.clone());
            Some(button("link", cell.text.clone(), move || on_action.emit(action.clone())))
        }
        _ => None,
    }
}

fn sorted(rows: &[Row], sort: Option<Sort>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    let Some(sort) = sort else { return order };
    for group in order.split_mut(|&index| rows[index].heading) {
        group.small_sort_by(|&a, &b| match (rows[a].cells.get(sort.column), rows[b].cells.get(sort.column)) {
            (Some(a), Some(b)) if sort.descending => compare(b, a),
            (Some(a), Some(b)) => compare(a, b),
            (a, b) => a.is_some().cmp(&b.is_some()),
        });
    }
    order
}

/// By number, then by text with its trailing digits as a number, so that `GPU:2` comes before `GPU:10`.
fn compare(a: &Cell, b: &Cell) -> Ordering {
    fn natural(text: &str) -> (&str, usize, &str) {
        (text.trim_end_matches(|c: char| c.is_ascii_digit()), text.len(), text)
    }
    let number = |cell: &Cell| if let Meaning::Number(number) = cell.meaning { number } else { f64::NEG_INFINITY };
    number(a).total_cmp(&number(b)).then_with(|| natural(&a.text).cmp(&natural(&b.text)))
}

/// Buttons that save a table as CSV and as JSON. `write` gives all of it, or `None` if the worker failed to.
pub(crate) fn export_buttons(name: &str, write: impl AsyncFn(Format) -> Option<Blob> + 'static) -> Html {
    let (stem, write) = (name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-"), Rc::new(write));
    let make = Callback::from(move |format| {
        let write = write.clone();
        Box::pin(async move { write(format).await }) as LocalBoxFuture<_>
    });
    html! { <Exports {stem} {make} /> }
}

#[derive(PartialEq, Properties)]
struct ExportsProps {
    stem: String,
    make: Callback<Format, LocalBoxFuture<'static, Option<Blob>>>,
}

#[function_component]
fn Exports(ExportsProps { stem, make }: &ExportsProps) -> Html {
    let has_failed = use_state_eq(|| false);
    let formats = [("CSV", "text/csv", Format::Csv), ("JSON", "application/json", Format::Json)];
    let buttons = formats.map(|(label, media_type, format)| {
        let (name, make, has_failed) =
            (format!("{stem}.{}", label.to_ascii_lowercase()), make.clone(), has_failed.setter());
        button("quiet export", label, move || {
            let (name, file, has_failed) = (name.clone(), make.emit(format), has_failed.clone());
            has_failed.set(false);
            wasm_bindgen_futures::spawn_local(async move {
                match file.await {
                    Some(file) => browser::download(&name, media_type, &file),
                    None => has_failed.set(true),
                }
            });
        })
    });
    let failure = "The export failed, and nothing was saved.";
    html! { <>{for buttons}if *has_failed { <span class="export-failure" role="alert">{failure}</span> }</> }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;
    use crate::frontend::ui::testing::{Mounted, settle};

    #[wasm_bindgen_test]
    async fn a_click_on_a_title_sorts_within_each_group() {
        let row = |name: &str| Row { heading: name.len() == 1, ..Row::new([Cell::text(name)]) };
        let table = Rc::new(Table::new("Devices", &["Name"], ["b", "GPU:10", "GPU:2", "a", "CPU:0"], usize::MAX, row));
        let page = Mounted::html(html! { <DataTable {table} /> }).await;
        page.click("th button");
        settle().await;
        assert_eq!(page.texts("td"), ["b", "GPU:2", "GPU:10", "a", "CPU:0"]);
    }
}
