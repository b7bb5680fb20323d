//! A table that draws only the rows in sight, however many there are and wherever they are kept.

use std::ops::Range;
use std::rc::Rc;

use web_sys::Element;
use yew::prelude::*;

use crate::view::table::{Cell, Column, Meaning, Row};

/// Matches `--row` in `base.css`.
const ROW_PX: f64 = 28.0;
/// Browsers cap an element's height, so past this a pixel of scrolling moves more than a pixel of rows.
const MAX_SCROLL_PX: f64 = 8_000_000.0;
const SPARE_ROWS: usize = 8;

/// A row, and what is shown in place of the text of its first cells.
#[derive(Clone, PartialEq)]
pub(crate) struct Drawn(pub Row, pub Vec<Option<Html>>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sort {
    pub column: usize,
    pub descending: bool,
}

#[derive(PartialEq, Properties)]
pub(crate) struct WindowedTableProps {
    /// For screen readers.
    pub label: AttrValue,
    pub columns: Rc<[Column]>,
    pub count: usize,
    /// Row `n`, or `None` while it is on its way.
    pub row: Callback<usize, Option<Drawn>>,
    /// Told which rows are about to be drawn, whenever that changes.
    #[prop_or_default]
    pub on_window: Callback<Range<usize>>,
    /// Keys of the selected rows.
    #[prop_or_default]
    pub selected: Vec<String>,
    /// Given a row's key on a click, and as the arrow keys move.
    #[prop_or_default]
    pub on_select: Option<Callback<String>>,
    #[prop_or_default]
    pub sort: Option<Sort>,
    #[prop_or_default]
    pub on_sort: Option<Callback<Sort>>,
    #[prop_or(14)]
    pub rows_in_sight: usize,
}

/// The arithmetic between scroll positions and rows.
#[derive(Clone, Copy)]
struct Scale {
    count: usize,
    in_sight: usize,
}

impl Scale {
    fn height(self) -> f64 {
        (self.count as f64 * ROW_PX).min(MAX_SCROLL_PX)
    }

    /// How far one pixel of scrolling moves the rows.
    fn stretch(self) -> f64 {
        let sight = self.in_sight as f64 * ROW_PX;
        if self.height() < MAX_SCROLL_PX { 1.0 } else { (self.count as f64 * ROW_PX - sight) / (MAX_SCROLL_PX - sight) }
    }

    /// The rows to draw at a scroll position, and the empty height above them.
    fn window(self, scrolled: f64) -> (Range<usize>, f64) {
        let scrolled = scrolled.min(self.height() - self.in_sight as f64 * ROW_PX).max(0.0);
        let position = scrolled * self.stretch() / ROW_PX;
        let spare_above = SPARE_ROWS.min((scrolled / ROW_PX) as usize);
        let first = (position as usize).saturating_sub(spare_above);
        let above = (scrolled - (position - first as f64) * ROW_PX).max(0.0);
        (first..(position as usize + self.in_sight + SPARE_ROWS).min(self.count), above)
    }

    fn bring_into_sight(self, row: usize, frame: &Element) {
        let top = |first_row: usize| first_row as f64 * ROW_PX / self.stretch();
        let lowest = top((row + 1).saturating_sub(self.in_sight)).ceil();
        frame.set_scroll_top(f64::from(frame.scroll_top()).max(lowest).min(top(row)) as i32);
    }
}

#[function_component]
pub(crate) fn WindowedTable(props: &WindowedTableProps) -> Html {
    let frame = use_node_ref();
    let scrolled = use_state_eq(|| 0.0);
    // The row that the keys are on, and whether it is still to be selected, because it had not arrived.
    let cursor = use_state_eq(|| None::<(usize, bool)>);
    let scale = Scale { count: props.count, in_sight: props.rows_in_sight };
    let (window, above) = scale.window(*scrolled);
    let below = (scale.height() - above - window.len() as f64 * ROW_PX).max(0.0);
    let on_window = props.on_window.clone();
    use_effect_with(window.clone(), move |window| on_window.emit(window.clone()));
    let arrived = cursor
        .filter(|&(index, wanted)| wanted && index < props.count)
        .and_then(|(i, _)| Some((i, props.row.emit(i)?.0)));
    let (on_select, settle) = (props.on_select.clone(), cursor.setter());
    use_effect_with(arrived.map(|(index, row)| (index, row.key, row.heading)), move |arrived| {
        if let (Some((index, key, false)), Some(on_select)) = (arrived, on_select) {
            settle.set(Some((*index, false)));
            on_select.emit(key.clone());
        }
    });

    let onscroll = move |event: Event| scrolled.set(f64::from(event.target_unchecked_into::<Element>().scroll_top()));
    let onkeydown = props.on_select.is_some().then(|| {
        let (cursor, frame) = (cursor.clone(), frame.clone());
        Callback::from(move |event: KeyboardEvent| {
            if let (Some(row), Some(frame)) = (row_after_key(&event.key(), cursor.map(|c| c.0), scale), frame.cast()) {
                event.prevent_default();
                scale.bring_into_sight(row, &frame);
                cursor.set(Some((row, true)));
            }
        })
    });
    let rows = window.map(|index| draw_row(props, index, cursor.setter()));
    let width: u32 = props.columns.iter().map(|column| column.width).sum();
    let spacer =
        |height: f64| html! { <tr aria-hidden="true" class="spacer" style={format!("height:{}px", height as u32)} /> };
    html! {
        <div ref={frame} class="table-frame" role="group" tabindex="0" aria-label={props.label.clone()} {onscroll} {onkeydown}
            style={format!("max-height:{}px", (props.rows_in_sight + 1) * ROW_PX as usize)}>
            <table class="windowed" aria-rowcount={(props.count + 1).to_string()} style={format!("min-width:{width}px")}>
                <thead><tr aria-rowindex="1">{for (0..props.columns.len()).map(|column| draw_heading(props, column))}</tr></thead>
                <tbody>{spacer(above)}<>{for rows}</>{spacer(below)}</tbody>
            </table>
        </div>
    }
}

fn row_after_key(key: &str, row: Option<usize>, scale: Scale) -> Option<usize> {
    let last = scale.count.checked_sub(1)?;
    let next = match key {
        "ArrowDown" => row.map_or(0, |row| row + 1),
        "ArrowUp" => row.unwrap_or(0).saturating_sub(1),
        "PageDown" => row.unwrap_or(0) + scale.in_sight,
        "PageUp" => row.unwrap_or(0).saturating_sub(scale.in_sight),
        "Home" => 0,
        "End" => last,
        _ => return None,
    };
    Some(next.min(last))
}

fn draw_heading(props: &WindowedTableProps, index: usize) -> Html {
    let column = &props.columns[index];
    let sorted = props.sort.filter(|sort| sort.column == index);
    let next = Sort { column: index, descending: sorted.is_some_and(|sort| !sort.descending) };
    let title = match props.on_sort.clone() {
        Some(on_sort) => super::button("sort", column.title.clone(), move || on_sort.emit(next)),
        None => column.title.clone().into(),
    };
    let order = sorted.map(|sort| if sort.descending { "descending" } else { "ascending" });
    html! {
        <th scope="col" class={column.numeric.then_some("num")} aria-sort={order} style={format!("width:{}px", column.width)}>
            {title}
        </th>
    }
}

fn draw_row(props: &WindowedTableProps, index: usize, cursor: UseStateSetter<Option<(usize, bool)>>) -> Html {
    let waiting = || Drawn(Row { heading: true, ..Row::new([Cell::text("…")]) }, Vec::new());
    let Drawn(row, drawn) = props.row.emit(index).unwrap_or_else(waiting);
    let mut drawn = drawn.into_iter();
    let selectable = props.on_select.is_some() && !row.heading;
    let onclick = selectable.then(|| Callback::from(move |_| cursor.set(Some((index, true)))));
    let current = (!row.heading && props.selected.contains(&row.key)).then_some("true");
    let class = classes!(row.heading.then_some("heading"), selectable.then_some("selectable"));
    let span = row.heading.then(|| props.columns.len().to_string());
    let cells = row.cells.into_iter().zip(props.columns.iter()).map(|(cell, column)| {
        let class = classes!(
            (column.numeric && span.is_none()).then_some("num"),
            (cell.meaning == Meaning::Unknown).then_some("unknown")
        );
        let content = drawn.next().flatten().unwrap_or_else(|| cell.text.as_str().into());
        html! { <td {class} colspan={span.clone()} title={cell.text}>{content}</td> }
    });
    html! { <tr {class} {onclick} aria-current={current} aria-rowindex={(index + 2).to_string()}>{for cells}</tr> }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn the_last_of_a_million_rows_can_be_scrolled_to() {
        let scale = Scale { count: 1_000_000, in_sight: 14 };
        assert_eq!(scale.window(0.0), (0..22, 0.0));
        let (window, above) = scale.window(MAX_SCROLL_PX);
        assert_eq!(window.end, 1_000_000);
        assert!((above + window.len() as f64 * ROW_PX - MAX_SCROLL_PX).abs() < 1.0);
    }
}
