//! A sortable, exportable table of rows that the page holds.

use std::cmp::Ordering;
use std::rc::Rc;

use serde_json::Value;
use yew::prelude::*;

use super::{Cell, Column, Row, Sort, WindowedTable, button, section};
use crate::base::csv;
use crate::frontend::ui::browser;

#[derive(Properties)]
pub(crate) struct DataTableProps {
    /// The heading above it, and the name of its exports.
    pub title: AttrValue,
    pub columns: Rc<[Column]>,
    /// Sorting keeps each row under the heading row before it.
    pub rows: Rc<[Row]>,
    #[prop_or_default]
    pub selected: Vec<String>,
    #[prop_or_default]
    pub on_select: Option<Callback<String>>,
    /// More controls, beside the export buttons.
    #[prop_or_default]
    pub actions: Html,
    #[prop_or(14)]
    pub rows_in_sight: usize,
}

impl PartialEq for DataTableProps {
    /// Comparing thousands of rows costs more than drawing the few in sight.
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

#[function_component]
pub(crate) fn DataTable(props: &DataTableProps) -> Html {
    let sort = use_state_eq(|| None);
    // The memo holds the rows, so their address cannot be reused while it is the key.
    let order = use_memo((Rc::as_ptr(&props.rows), *sort), |_| (sorted(&props.rows, *sort), props.rows.clone()));
    let count = order.0.len();
    let (columns, exported) = (props.columns.clone(), order.clone());
    let exports = export_buttons(
        &props.title,
        Callback::from(move |()| {
            let rows = exported.0.iter().map(|&index| exported.1[index].clone()).collect();
            Box::pin(std::future::ready(Some((columns.clone(), rows)))) as Export
        }),
    );
    let row = Callback::from(move |index: usize| Some(order.1[*order.0.get(index)?].clone()));
    let on_sort = Callback::from({
        let sort = sort.setter();
        move |chosen| sort.set(Some(chosen))
    });
    let table = html! {
        <WindowedTable label={props.title.clone()} columns={props.columns.clone()} {count} {row} sort={*sort} {on_sort}
            selected={props.selected.clone()} on_select={props.on_select.clone()} rows_in_sight={props.rows_in_sight} />
    };
    section(&props.title, html! { <>{props.actions.clone()}{exports}</> }, table)
}

fn sorted(rows: &[Row], sort: Option<Sort>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    let Some(sort) = sort else { return order };
    for group in order.split_mut(|&index| rows[index].heading) {
        group.sort_by(|&a, &b| match (rows[a].cells.get(sort.column), rows[b].cells.get(sort.column)) {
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
    let number = |cell: &Cell| cell.number.unwrap_or(f64::NEG_INFINITY);
    number(a).total_cmp(&number(b)).then_with(|| natural(&a.text).cmp(&natural(&b.text)))
}

/// All of a table, perhaps after asking the worker for it; `None` if that failed.
pub(crate) type Export = futures::future::LocalBoxFuture<'static, Option<(Rc<[Column]>, Vec<Row>)>>;

/// Buttons that save a table as CSV and as JSON.
pub(crate) fn export_buttons(name: &str, table: Callback<(), Export>) -> Html {
    let stem = name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    type Writer = fn(&[Column], &[Row]) -> String;
    let formats: [(_, _, Writer); 2] = [("CSV", "text/csv", to_csv), ("JSON", "application/json", to_json)];
    let buttons = formats.map(|(format, media_type, write)| {
        let (file, table) = (format!("{stem}.{}", format.to_ascii_lowercase()), table.clone());
        button("quiet", format, move || {
            let (file, export) = (file.clone(), table.emit(()));
            wasm_bindgen_futures::spawn_local(async move {
                if let Some((columns, mut rows)) = export.await {
                    rows.retain(|row| !row.heading);
                    browser::download(&file, &browser::blob(write(&columns, &rows).as_bytes(), media_type));
                }
            });
        })
    });
    Html::from_iter(buttons)
}

fn to_csv(columns: &[Column], rows: &[Row]) -> String {
    let value = |cell: &Cell| cell.number.map_or_else(|| cell.text.clone(), |number| number.to_string());
    let titles: Vec<String> = columns.iter().map(|column| column.title.to_string()).collect();
    csv::write(std::iter::once(titles).chain(rows.iter().map(|row| row.cells.iter().map(value).collect())))
}

fn to_json(columns: &[Column], rows: &[Row]) -> String {
    let value = |cell: &Cell| match cell.number {
        Some(number) if number.fract() == 0.0 => Value::from(number as i64),
        Some(number) => Value::from(number),
        None if cell.text.is_empty() => Value::Null,
        None => Value::from(cell.text.as_str()),
    };
    let object = |row: &Row| {
        columns.iter().zip(&row.cells).map(|(column, cell)| (&*column.title, value(cell))).collect::<Value>()
    };
    rows.iter().map(object).collect::<Value>().to_string()
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;
    use crate::frontend::ui::testing::{Mounted, settle};

    fn rows(names: &[&str]) -> Rc<[Row]> {
        let row = |&name: &&str| match name.strip_prefix('#') {
            Some(title) => Row::heading(Cell::text(title)),
            None => Row::new(name, vec![Cell::text(name)]),
        };
        names.iter().map(row).collect()
    }

    #[wasm_bindgen_test]
    async fn a_click_on_a_title_sorts_within_each_group() {
        let (columns, rows) = (Rc::from([Column::text("Name", 100)]), rows(&["#b", "GPU:10", "GPU:2", "#a", "CPU:0"]));
        let page = Mounted::html(html! { <DataTable title="Devices" {columns} {rows} /> }).await;
        page.click("th button");
        settle().await;
        assert_eq!(page.texts("td"), ["b", "GPU:2", "GPU:10", "a", "CPU:0"]);
    }

    #[wasm_bindgen_test]
    fn exports_hold_numbers_and_inert_text() {
        let columns = [Column::text("Name", 1), Column::number("Memory", 1), Column::text("Model", 1)];
        let rows = [Row::new("", vec![Cell::text("=A1"), Cell::number(1024.0, "1 KiB".into()), Cell::unknown()])];
        assert_eq!(to_csv(&columns, &rows), "Name,Memory,Model\n'=A1,1024,\n");
        assert_eq!(to_json(&columns, &rows), r#"[{"Name":"=A1","Memory":1024,"Model":null}]"#);
    }
}
