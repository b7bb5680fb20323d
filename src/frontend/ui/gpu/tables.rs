//! The table of numberings and the table of pairs.

use std::rc::Rc;

use yew::prelude::*;

use crate::base::wording::rate;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::picture::Pick;
use crate::frontend::ui::widgets::{self, Cell, Column, DataTable, Row, diagnostic_card};
use crate::machine::interconnect::{DeviceOrder, Numbering, Wiring, meaning};
use crate::view::gpu::target_id;

const VISIBLE: &str = "cuda-visible-devices";
const ORDER: &str = "cuda-device-order";

pub(super) fn numbering(explorer: &Explorer, wiring: &Wiring, selected: &[usize], on_pick: &Callback<Pick>) -> Html {
    let order = explorer.param(ORDER).and_then(|order| order.parse().ok()).unwrap_or_default();
    let numbering = Numbering::of(wiring, explorer.param(VISIBLE), order);
    let widths = [100, 80, 130, 120, 120, 220];
    let columns: Rc<[Column]> =
        Numbering::HEADINGS.into_iter().zip(widths).map(|(title, width)| Column::text(title, width)).collect();
    let cell = |text: String| match text.parse::<u32>() {
        Ok(number) => Cell::number(number.into(), text),
        Err(_) if text == "unknown" => Cell::unknown(),
        Err(_) => Cell::text(text),
    };
    let row = |gpu| Row {
        key: target_id(&[gpu]),
        cells: numbering.row(wiring, gpu).into_iter().map(cell).collect(),
        heading: false,
    };
    let rows: Rc<[Row]> = (0..wiring.gpus.len()).map(row).collect();
    let orders = [("", "FASTEST_FIRST"), ("PCI_BUS_ID", "PCI_BUS_ID")];
    let actions = html! {
        <div class="toolbar gpu-variables">
            {widgets::text_field("CUDA_VISIBLE_DEVICES", explorer.param(VISIBLE).unwrap_or_default(), "not set", explorer.setter(VISIBLE))}
            {widgets::select("CUDA_DEVICE_ORDER", orders[usize::from(order == DeviceOrder::PciBusId)].0, &orders, explorer.setter(ORDER))}
        </div>
    };
    let selected: Vec<_> = selected.iter().map(|&gpu| target_id(&[gpu])).collect();
    html! {
        <div class="section">
            <DataTable title="Numbering" {columns} {rows} {actions} {selected} on_select={on_select(on_pick)} rows_in_sight=16 />
            <>{for numbering.warnings.iter().map(|warning| diagnostic_card(warning, Html::default()))}</>
        </div>
    }
}

pub(super) fn pair_rows(wiring: &Wiring) -> Rc<[Row]> {
    let row = |(a, b): (usize, usize)| {
        let ordinal = |gpu: usize| Cell::number(wiring.gpus[gpu].ordinal().into(), wiring.label(gpu));
        let class = wiring.class(a, b);
        let route =
            wiring.is_switched(a, b).map_or("", |switched| if switched { ", through switches" } else { ", direct" });
        let cells = vec![
            ordinal(a),
            ordinal(b),
            class.map_or_else(Cell::unknown, |class| Cell::text(class.to_string())),
            class.map_or_else(Cell::unknown, |class| Cell::text(meaning(class) + route)),
            wiring.bandwidth(a, b).map_or_else(Cell::unknown, |speed| Cell::number(speed, rate(speed))),
        ];
        Row { key: target_id(&[a, b]), cells, heading: false }
    };
    wiring.pairs().map(row).collect()
}

pub(super) fn pairs(rows: Rc<[Row]>, selected: &[usize], on_pick: &Callback<Pick>) -> Html {
    let columns: Rc<[Column]> = Rc::new([
        Column::text("From", 80),
        Column::text("To", 80),
        Column::text("Class", 80),
        Column::text("Meaning", 380),
        Column::number("Nominal, one way", 150),
    ]);
    let selected = if let [a, b] = *selected { vec![target_id(&[a.min(b), a.max(b)])] } else { Vec::new() };
    html! { <DataTable title="Pairs" {columns} {rows} {selected} on_select={on_select(on_pick)} rows_in_sight=8 /> }
}

fn on_select(on_pick: &Callback<Pick>) -> Callback<String> {
    on_pick.reform(|id| Pick { id: Some(id), extend: false })
}
