//! What each axis of a JAX mesh crosses.

use std::rc::Rc;

use yew::prelude::*;

use crate::api::mesh::{AxisReport, LayMesh, MeshAxis, machine_of};
use crate::frontend::ui::context::use_explorer;
use crate::frontend::ui::hooks::use_task;
use crate::frontend::ui::widgets::{Cell, Column, CopyButton, DataTable, Failure, Row, button, diagnostic_card};

#[function_component]
pub(super) fn MeshAxes() -> Html {
    let explorer = use_explorer();
    let shape = explorer.param("mesh").filter(|shape| !shape.trim().is_empty()).map(str::to_owned);
    let (engine, snapshot) = (explorer.engine.clone(), explorer.snapshot.clone());
    let laid = use_task(shape.map(|shape| (shape, snapshot)), move |(shape, snapshot)| {
        Box::pin(
            async move { engine.ask(LayMesh { machine: machine_of(&snapshot), shape, ..LayMesh::default() }).await },
        )
    });
    let (None, Some(answer)) = (&laid.error, &laid.value) else { return html! { <Failure error={laid.error} /> } };
    if let Some(refusal) = &answer.refusal {
        let shapes = refusal.nearest.iter().cloned().map(|shape| {
            let set = explorer.setter("mesh");
            button("chip", shape.clone(), move || set.emit(shape.clone()))
        });
        return diagnostic_card(&refusal.problem, html! { <div class="actions">{for shapes}</div> });
    }
    let Some(layout) = answer.layout() else { return Html::default() };
    let columns: Rc<[Column]> = Rc::new([
        Column::text("Axis", 90),
        Column::number("Size", 60),
        Column::text("Worst link", 130),
        Column::text("Leaves the NVLink domain", 200),
        Column::text("Leaves the host", 140),
    ]);
    let rows: Rc<[Row]> = answer.axes.iter().zip(&layout.axes).map(|(axis, report)| row(axis, report)).collect();
    let actions = html! { <CopyButton label="Copy Python" text={layout.python.clone()} /> };
    html! { <div class="section"><p role="status">{&answer.summary}</p><DataTable title="Mesh axes" {columns} {rows} {actions} /></div> }
}

fn row(axis: &MeshAxis, report: &AxisReport) -> Row {
    let yes_or_no =
        |leaves: Option<bool>| leaves.map_or_else(Cell::unknown, |it| Cell::text(if it { "yes" } else { "no" }));
    let worst = match report.reach {
        None => Cell::text("none"),
        Some(reach) if reach.leaves_host && reach.leaves_nvlink_domain != Some(false) => Cell::text("the network"),
        Some(reach) if !reach.within_host => Cell::text("NVLink"),
        Some(reach) => reach.worst_link.map_or_else(Cell::unknown, |class| Cell::text(class.to_string())),
    };
    let cells = vec![
        Cell::text(&axis.name),
        Cell::number(axis.size.into(), axis.size.to_string()),
        worst,
        yes_or_no(report.reach.map_or(Some(false), |reach| reach.leaves_nvlink_domain)),
        yes_or_no(Some(report.reach.is_some_and(|reach| reach.leaves_host))),
    ];
    Row { key: axis.name.clone(), cells, heading: false }
}
