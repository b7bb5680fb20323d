//! The tables under the picture: what each mesh axis costs, and the shapes that fit.

use std::rc::Rc;

use yew::prelude::*;

use super::controls::{choose_ranked, field};
use super::state::{State, key};
use crate::api::mesh::{AxisReport, Estimate};
use crate::base::wording::{duration, joined, number};
use crate::frontend::ui::widgets::{Cell, Column, DataTable, Row, rich_text};
use crate::view::torus::Layout;

fn count(value: Option<u32>) -> Cell {
    value.map_or_else(Cell::unknown, |value| Cell::number(value.into(), number(value)))
}

pub(super) fn axes(state: &State) -> Option<Html> {
    let mesh = state.mesh.value.as_ref().filter(|mesh| mesh.layout().is_some())?;
    let mut columns = vec![
        Column::text("Axis", 70),
        Column::number("Size", 52),
        Column::text("Layout", 92),
        Column::text("Lies as", 150),
        Column::number("Max hops", 90),
        Column::number("Max link load", 118),
    ];
    if mesh.size_bytes.is_some() {
        columns.extend(Estimate::COLLECTIVES.map(|name| Column::number(name, 18 + 8 * name.len() as u32)));
    }
    let (mut rows, mut bases) = (Vec::new(), Vec::new());
    for (index, axis) in mesh.axes.iter().enumerate() {
        for (name, layout) in [("JAX", &mesh.jax), ("Optimised", &mesh.optimized)] {
            let Some(report) = layout.as_ref().map(|layout| &layout.axes[index]) else { continue };
            let head = [Cell::text(&axis.name), count(Some(axis.size)), Cell::text(name)];
            rows.push(Row::new(format!("{name} {}", axis.name), head.into_iter().chain(costs(report)).collect()));
            for basis in report.estimate.iter().map(|estimate| format!("{}: {}", axis.name, estimate.basis)) {
                match bases.last() {
                    Some(last) if *last == basis => {}
                    _ if name != "JAX" && mesh.jax.is_some() => bases.push(format!("optimised {basis}")),
                    _ => bases.push(basis),
                }
            }
        }
    }
    let show_axis = state
        .explorer
        .setter(key::COLOUR)
        .reform(|row: String| format!("axis:{}", row.split_once(' ').unwrap_or_default().1));
    let actions = field(state, key::SIZE, "Estimate times for", "32MiB");
    Some(html! {
        <div class="section">
            <DataTable title="Mesh axes" columns={Rc::from(columns)} rows={Rc::from(rows)} on_select={show_axis} {actions} />
            if !bases.is_empty() {
                <p class="muted">{"The times are estimates from published link rates, not measurements."}</p>
                <ul class="muted">{for bases.iter().map(|basis| html! { <li>{rich_text(basis)}</li> })}</ul>
            }
        </div>
    })
}

fn costs(report: &AxisReport) -> Vec<Cell> {
    let mut cells = vec![Cell::text(&report.description), count(report.max_hops), count(report.max_link_load)];
    if let Some(estimate) = &report.estimate {
        let times = [estimate.all_gather, estimate.reduce_scatter, estimate.all_reduce, estimate.all_to_all];
        cells.extend(
            times.map(|time| {
                time.map_or_else(Cell::unknown, |time| Cell::number(time, format!("≈ {}", duration(time))))
            }),
        );
    }
    cells
}

pub(super) fn ranking(state: &Rc<State>) -> Option<Html> {
    let ranking = state.ranking.as_ref().filter(|ranking| !ranking.shapes.is_empty())?;
    let columns = vec![
        Column::text("Shape", 90),
        Column::text("Max hops", 90),
        Column::text("Max link load", 110),
        Column::text("Axes", 420),
    ];
    let rows = ranking.shapes.iter().enumerate().map(|(rank, ranked)| {
        let (hops, loads) = Layout::counts(&ranked.axes);
        let split = if ranked.needs_split { "needs split physical axes: " } else { "" };
        let axes = format!("{split}{}", joined(ranked.axes.iter().map(|axis| &axis.description), "; "));
        let (state, shape) = (state.clone(), joined(&ranked.shape, ","));
        let link = crate::frontend::ui::widgets::button("link", shape.clone(), move || choose_ranked(&state, rank));
        Row::new(&shape, vec![Cell::rich(&shape, link), Cell::text(hops), Cell::text(loads), Cell::text(axes)])
    });
    let rows: Rc<[Row]> = rows.collect();
    Some(
        html! { <DataTable title="Mesh shapes that fit, best first" columns={Rc::from(columns)} {rows} rows_in_sight={8} /> },
    )
}
