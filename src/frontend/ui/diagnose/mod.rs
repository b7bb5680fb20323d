//! The Diagnose view: a pasted error or log as culprit, cause and fixes.

use std::rc::Rc;

use yew::prelude::*;

use super::context::{Explorer, use_explorer};
use super::hooks::use_task;
use super::inputs::{Input, key_of_text};
use super::widgets::{self, Cell, Column, DataTable, Failure, Row, button};
use super::{browser, engine::Engine};
use crate::analysis::diagnose::{Diagnosis, Finding, Placed, Target};
use crate::api::diagnose::DiagnoseText;
use crate::base::diagnostic::Result;
use crate::base::text::decode;
use crate::base::wording::{bytes, number};
use crate::view::scene::device_colour;

const EXAMPLES: [(&str, &str); 3] = [
    ("Colocation error", include_str!("examples/colocation.txt")),
    ("JAX mesh error", include_str!("examples/mesh.txt")),
    ("Placement log", include_str!("examples/log.txt")),
];
const MAX_SHOWN_BYTES: u64 = 16 << 10;

struct Read {
    diagnosis: Diagnosis,
    /// The start of the text.
    excerpt: String,
    size: u64,
}

#[function_component]
pub(crate) fn DiagnoseView() -> Html {
    let explorer = use_explorer();
    let engine = explorer.engine.clone();
    let read = use_task(Some(explorer.log.clone()), move |log| Box::pin(read(log, engine)));
    let examples = EXAMPLES.into_iter().map(|(label, text)| {
        let explorer = explorer.clone();
        button("chip", label, move || explorer.go(&[("log", Some(&key_of_text(label, text.as_bytes())))]))
    });
    let invitation = if explorer.log.is_none() { "This is an example. Paste or drop" } else { "Paste or drop" };
    let value = read.value.as_deref();
    let main = html! {
        <>
            <Failure error={read.error.clone()} />
            <>{value.map(|read| widgets::answer(read.diagnosis.headline().into()))}</>
            if !explorer.compact {
                <div class="actions diagnose-examples">
                    <span class="muted">{invitation}{" an error or log of your own anywhere, or try:"}</span>{for examples}
                </div>
            }
            <>{value.map(|read| draw_diagnosis(&read.diagnosis, &explorer))}</>
        </>
    };
    widgets::view_layout(main, value.map(draw_text))
}

async fn read(log: Option<Input>, engine: Engine) -> Result<Read> {
    let file = match log {
        Some(log) => log.load().await?,
        None => browser::blob(EXAMPLES[0].1.as_bytes(), "text/plain"),
    };
    let excerpt = decode(&browser::read(&file, 0, MAX_SHOWN_BYTES).await?).into_owned();
    Ok(Read { excerpt, size: file.size() as u64, diagnosis: engine.ask_with(DiagnoseText, vec![file]).await? })
}

fn draw_diagnosis(diagnosis: &Diagnosis, explorer: &Explorer) -> Html {
    let findings = diagnosis.findings.iter().map(|finding| draw_finding(finding, explorer));
    let columns: Rc<[Column]> =
        Rc::new([Column::text("Device", 150), Column::number("Ops", 70), Column::text("Commonest", 360)]);
    let rows: Rc<[Row]> = diagnosis.placed().map(|on| placement_row(&on, explorer.dark)).collect();
    let actions: Html = diagnosis.placed_devices().iter().map(|target| open_button(target, explorer)).collect();
    html! { <>{for findings} if !rows.is_empty() { <DataTable title="Placements" {columns} {rows} {actions} /> }</> }
}

fn draw_finding(finding: &Finding, explorer: &Explorer) -> Html {
    let details = finding.details().into_iter().map(|(label, value)| (label, Some(value)));
    let facts = widgets::facts(details.chain([("at", Some(finding.occurrences()))]).collect());
    let open =
        finding.target().as_ref().map(|target| html! { <div class="actions">{open_button(target, explorer)}</div> });
    widgets::diagnostic_card(&finding.diagnostic(), html! { <div class="diagnose-details">{facts}{open}</div> })
}

fn placement_row(on: &Placed, dark: bool) -> Row {
    let (label, style) = (on.device.label(), format!("background:{}", device_colour(on.device).css(dark)));
    let device = Cell::rich(on.device.to_string(), html! { <><span class="swatch" {style} />{label}</> });
    let cells = vec![device, Cell::number(on.count as f64, number(on.count)), Cell::text(on.commonest_ops())];
    Row { key: on.device.to_string(), cells, heading: false }
}

fn open_button(target: &Target, explorer: &Explorer) -> Html {
    let (Target { label, listing, source, mesh }, explorer) = (target.clone(), explorer.clone());
    button("", label, move || {
        let is_wired = mesh.is_some() || listing.as_ref().is_some_and(|listing| listing.contains("coords"));
        let shown = [("view", Some(if is_wired { "topology" } else { "devices" })), ("mesh", mesh.as_deref())];
        let listing = listing.as_ref().map(|listing| key_of_text("devices of the error", listing.as_bytes()));
        if listing.is_none() && source.is_none() {
            explorer.go(&shown);
        } else {
            explorer.open_machine(&[
                shown[0],
                shown[1],
                ("listing", listing.as_deref()),
                ("source", source.as_deref()),
            ]);
        }
    })
}

fn draw_text(read: &Read) -> Html {
    let answer = serde_json::to_string(&read.diagnosis).unwrap_or_default();
    let save = button("quiet", "Save the answer as JSON", move || {
        browser::download("diagnosis.json", &browser::blob(answer.as_bytes(), "application/json"));
    });
    let title = match read.size {
        ..=MAX_SHOWN_BYTES => "The text".to_owned(),
        size => format!("The first {} of {}", bytes(MAX_SHOWN_BYTES), bytes(size)),
    };
    let body =
        html! { <><pre class="diagnose-text" tabindex="0">{&read.excerpt}</pre><div class="actions">{save}</div></> };
    widgets::details_panel(&title, None, body)
}
