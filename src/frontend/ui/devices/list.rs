//! The list of devices, grouped by host.

use std::rc::Rc;

use web_sys::Blob;
use yew::prelude::*;

use super::{FILTER, Overview, badge, filter_setter, swatch};
use crate::frontend::ui::browser;
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::document::action_button;
use crate::frontend::ui::same::Same;
use crate::frontend::ui::widgets::{Drawn, Sort, WindowedTable, button, export_buttons, section, text_field};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Device, Host};
use crate::view::action::Action;
use crate::view::devices::{Field, Line, exported, host_summary, lines, narrow_link, program_name, short_name};
use crate::view::table::{Cell, Column, Format, Row};

/// A column's word, after a `-` if it is descending.
const SORT: &str = "device-sort";
const EXPORTED_PER_TASK: usize = 250;

#[derive(PartialEq, Properties)]
pub(super) struct DeviceListProps {
    pub overview: Same<Overview>,
}

#[function_component]
pub(super) fn DeviceList(DeviceListProps { overview }: &DeviceListProps) -> Html {
    let explorer = use_explorer();
    let filter = explorer.param(FILTER).unwrap_or_default();
    let fields = use_memo(overview.clone(), |overview| Field::of(&overview.snapshot));
    let sort = explorer.param(SORT).and_then(|word| {
        let column = fields.iter().position(|field| field.column().0 == word.trim_start_matches('-'))?;
        Some(Sort { column, descending: word.starts_with('-') })
    });
    let order = sort.map(|sort| (fields[sort.column], sort.descending));
    let lines = use_memo((overview.clone(), filter.to_owned(), order), |(overview, filter, order)| {
        lines(&overview.snapshot, &overview.outliers, filter, *order)
    });

    let (actions, count) = (actions(&explorer, overview.clone(), lines.clone()), lines.len());
    let columns: Rc<[Column]> = fields.iter().map(|field| field.table_column()).collect();
    let titled = fields.clone();
    let on_sort = explorer.setter(SORT).reform(move |sort: Sort| {
        format!("{}{}", if sort.descending { "-" } else { "" }, titled[sort.column].column().0)
    });
    let (context, overview) = (explorer.clone(), overview.clone());
    let row = Callback::from(move |index: usize| Some(row(&context, &overview, &fields, *lines.get(index)?)));
    let context = explorer.clone();
    // Without `host`, Topology shows the host of the selection.
    let on_select = Callback::from(move |name: String| context.adjust(&[("selected", Some(&name)), ("host", None)]));
    let selected = Vec::from_iter(explorer.selected_devices().iter().map(ToString::to_string));
    let table = html! {
        <>
            <WindowedTable label="Devices" {columns} {count} {row} {sort} {on_sort} {selected} {on_select} rows_in_sight={18} />
            if count == 0 { <p class="muted">{"No device matches the filter."}</p> }
        </>
    };
    section("Devices", actions, table)
}

fn actions(explorer: &Explorer, overview: Same<Overview>, lines: Rc<Vec<Line>>) -> Html {
    let (filter, saved, chosen) = (explorer.param(FILTER), overview.snapshot.clone(), explorer.chosen_device());
    let save =
        move || browser::download("snapshot.json", "application/json", &browser::blob(saved.to_line().as_bytes()));
    html! {
        <>
            {text_field("Filter", filter.unwrap_or_default(), "host, model or type", filter_setter(explorer, &overview.0))}
            if filter.is_some() { {action_button(explorer, Action::new("Show all", &[("device_filter", None)]))} }
            {export_buttons("devices", async move |format| Some(export(&overview, chosen.as_ref(), &lines, format).await))}
            {button("quiet", "Save snapshot", save)}
        </>
    }
}

/// A pod's list is too long for one task.
async fn export(overview: &Overview, chosen: Option<&DeviceName>, lines: &[Line], format: Format) -> Blob {
    let devices = Vec::from_iter(lines.iter().copied().filter(|line| line.device.is_some()));
    let table = |lines| exported(&overview.snapshot, &overview.outliers, [overview.default.as_ref(), chosen], lines);
    let mut parts = devices.chunks(EXPORTED_PER_TASK);
    let mut text = format.write(&table(parts.next().unwrap_or_default()));
    for part in parts {
        browser::next_task().await;
        format.append(&mut text, &table(part));
    }
    browser::blob(text.as_bytes())
}

fn row(explorer: &Explorer, overview: &Overview, fields: &[Field], line: Line) -> Drawn {
    let host = &overview.snapshot.hosts[line.host];
    let Some(device) = line.device.map(|index| &host.devices[index]) else {
        let (name, differences) = (host.label(), overview.differences(line.host));
        let flag = differences.is_some().then(|| badge("warning", "differs"));
        let flag = host.problem.as_ref().map(|_| badge("error", "problem")).or(flag);
        let about = differences.unwrap_or_else(|| host_summary(host));
        let title = format!("{name}: {about}");
        let (explorer, first) =
            (explorer.clone(), host.gpus().chain(&host.devices).next().map(|it| it.name.to_string()));
        let select = move || explorer.adjust(&[("selected", first.as_deref()), ("host", None)]);
        let name = if overview.snapshot.hosts.len() > 1 { button("link", name, select) } else { name.into() };
        let drawn = html! { <>{name}{flag}<span class="about">{about}</span></> };
        return Drawn(Row { heading: true, ..Row::new([Cell::text(title)]) }, vec![Some(drawn)]);
    };
    let draw = |&field: &Field| match (field, &device.problem) {
        (Field::Device, _) => Some(name_with_roles(explorer, overview, host, device)),
        (Field::Model, Some(problem)) => Some(html! { <>{badge("error", "problem")}{" "}{problem}</> }),
        (Field::Pcie, _) => narrow_link(device).map(|link| html! { <span class="badge warning">{link}</span> }),
        (Field::Origin, _) => Some(badge(device.origin.word(), device.origin.word())),
        _ => None,
    };
    let cells = fields.iter().map(|field| field.cell(device, &overview.snapshot));
    Drawn(Row::keyed(device.name.to_string(), cells), fields.iter().map(draw).collect())
}

fn name_with_roles(explorer: &Explorer, overview: &Overview, host: &Host, device: &Device) -> Html {
    let name = Some(&device.name);
    let role = if device.hidden.is_some() {
        Some(badge("warning", "hidden"))
    } else if explorer.chosen_device().is_some_and(|chosen| program_name(host, device) == Some(chosen)) {
        Some(badge("current", "current"))
    } else {
        (overview.default.as_ref() == name).then(|| badge("", "default"))
    };
    html! { <>{swatch(&device.name, explorer.dark)}{short_name(&device.name)}{role}</> }
}
