//! The Topology view of a machine without TPUs: one host's link matrix and drawing, and what follows from them.

mod mesh;
mod tables;

use std::rc::Rc;

use yew::prelude::*;

use self::mesh::MeshAxes;
use super::context::{Explorer, use_explorer};
use super::picture::{Pick, Picture};
use super::widgets::{self, CopyButton, Failure, button, diagnostic_card};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::interconnect::{Best, Wiring};
use crate::view::gpu::{machine_overlay, machine_picture, matrix_overlay, matrix_picture, picked_gpus};

/// With more hosts than this, the host is typed rather than chosen from a list.
const MAX_LISTED_HOSTS: usize = 200;

#[function_component]
pub(crate) fn GpuView() -> Html {
    let explorer = use_explorer();
    let (snapshot, host) = (&explorer.snapshot, shown_host(&explorer));
    let wiring = Wiring::of(snapshot, host);
    let size = explorer.param("best").and_then(|size| size.parse().ok());
    // Each memo holds the snapshot, so its address cannot be reused while it is the key.
    let key = (Rc::as_ptr(snapshot), host);
    let drawn = use_memo(key, |_| {
        let draw =
            |wiring| (matrix_picture(wiring).map(Rc::new), Rc::new(machine_picture(wiring)), tables::pair_rows(wiring));
        (wiring.as_ref().ok().map(draw), snapshot.clone())
    });
    let best = use_memo((key, size), |_| wiring.as_ref().ok().zip(size).map(|(wiring, size)| wiring.best(size)));
    let (wiring, (matrix, machine, pair_rows)) = match (&wiring, &drawn.0) {
        (Ok(wiring), Some(drawn)) => (wiring, drawn),
        _ => return html! { <Failure error={wiring.err()} /> },
    };

    let selected = selected_gpus(&explorer, wiring);
    let marked = match &*best {
        Some(Ok(best)) if selected.is_empty() => best.gpus.iter().filter_map(|&gpu| wiring.position(gpu)).collect(),
        _ => selected.clone(),
    };
    let on_pick = picker(&explorer, wiring, &selected);
    let has_gpus = !wiring.gpus.is_empty();
    let notes = wiring.gap_note().into_iter().chain(snapshot.notes.iter().cloned());
    let main = html! {
        <>
            {widgets::answer(wiring.headline().into())}
            if !has_gpus { {suggest_machines(&explorer)} }
            {toolbar(&explorer, wiring, host)}
            <>{best.as_ref().as_ref().map(draw_best)}</>
            <MeshAxes />
            if has_gpus { {draw_selection(&explorer, wiring, &selected)} }
            <div class="gpu-pictures">
                if let Some(scene) = matrix.clone() {
                    <Picture {scene} overlay={Rc::new(matrix_overlay(&marked))} name="link-matrix" on_pick={on_pick.clone()} />
                }
                if !machine.marks().is_empty() {
                    <Picture scene={machine.clone()} overlay={Rc::new(machine_overlay(wiring, &marked))} name="machine"
                        on_pick={on_pick.clone()} />
                }
            </div>
            <>{for notes.map(|note| diagnostic_card(&note, Html::default()))}</>
            if has_gpus { {tables::numbering(&explorer, wiring, &selected, &on_pick)} }
            if matrix.is_some() && !pair_rows.is_empty() { {tables::pairs(pair_rows.clone(), &selected, &on_pick)} }
        </>
    };
    widgets::view_layout(main, None)
}

/// The host that `host` names, else that of the selection, else the first with a GPU.
fn shown_host(explorer: &Explorer) -> usize {
    let (hosts, selected) = (&explorer.snapshot.hosts, explorer.selected_devices());
    let named = explorer.param("host").and_then(|host| host.parse().ok()).filter(|&host| host < hosts.len());
    named
        .or_else(|| hosts.iter().position(|host| host.devices.iter().any(|it| selected.first() == Some(&it.name))))
        .or_else(|| hosts.iter().position(|host| host.gpus().next().is_some()))
        .unwrap_or(0)
}

fn selected_gpus(explorer: &Explorer, wiring: &Wiring) -> Vec<usize> {
    let position = |name| wiring.gpus.iter().position(|gpu| gpu.name == name);
    let mut gpus: Vec<usize> = explorer.selected_devices().into_iter().filter_map(position).take(2).collect();
    gpus.dedup();
    gpus
}

/// Selects what a target stands for. With Shift, one GPU joins the one that was selected last.
fn picker(explorer: &Explorer, wiring: &Wiring, selected: &[usize]) -> Callback<Pick> {
    let (explorer, last) = (explorer.clone(), selected.last().copied());
    let names: Vec<_> = wiring.gpus.iter().map(|gpu| gpu.name.clone()).collect();
    Callback::from(move |pick: Pick| {
        let mut gpus = picked_gpus(pick.id.as_deref().unwrap_or_default());
        if let Some(last) = last.filter(|&last| pick.extend && gpus.len() == 1 && gpus[0] != last) {
            gpus.insert(0, last);
        }
        explorer.select_devices(&gpus.into_iter().filter_map(|gpu| names.get(gpu).cloned()).collect::<Vec<_>>());
    })
}

fn toolbar(explorer: &Explorer, wiring: &Wiring, host: usize) -> Html {
    let choose = |label, value: &str, options: Vec<(String, String)>, key: &'static str| {
        let options: Vec<_> = options.iter().map(|(value, text)| (value.as_str(), text.as_str())).collect();
        let explorer = explorer.clone();
        let on_choose =
            move |value: String| explorer.go(&[(key, Some(&*value).filter(|it| !it.is_empty())), ("selected", None)]);
        widgets::select(label, value, &options, on_choose.into())
    };
    let hosts = &explorer.snapshot.hosts;
    let host_field = match hosts.len() {
        0 | 1 => Html::default(),
        2..=MAX_LISTED_HOSTS => {
            let option = |(index, host): (usize, &crate::machine::snapshot::Host)| {
                (index.to_string(), host.name.as_ref().map_or(index.to_string(), |name| format!("{index}: {name}")))
            };
            choose("Host", &host.to_string(), hosts.iter().enumerate().map(option).collect(), "host")
        }
        _ => widgets::text_field("Host", &host.to_string(), "0", explorer.setter("host")),
    };
    let sizes = (2..wiring.gpus.len()).map(|size| (size.to_string(), format!("{size} GPUs")));
    let sizes = [(String::new(), "choose".to_owned())].into_iter().chain(sizes).collect();
    let can_choose = wiring.gpus.len() > 2 && !wiring.classes(false).is_empty();
    html! {
        <div class="toolbar">
            {host_field}
            if can_choose { {choose("Best-connected", explorer.param("best").unwrap_or_default(), sizes, "best")} }
            {widgets::text_field("Mesh", explorer.param("mesh").unwrap_or_default(), "data=2,model=-1", explorer.setter("mesh"))}
        </div>
    }
}

fn draw_best(best: &Result<Best>) -> Html {
    match best {
        Ok(best) => html! {
            <div class="gpu-best" role="status">
                {best.sentence()}<code>{best.environment()}</code><CopyButton label="Copy" text={best.environment()} />
            </div>
        },
        // The size may be left over from a larger machine.
        Err(problem) => diagnostic_card(&Diagnostic::note("best", problem.message.clone()), Html::default()),
    }
}

/// The strip keeps its height when empty, so that the pictures do not move between two clicks.
fn draw_selection(explorer: &Explorer, wiring: &Wiring, selected: &[usize]) -> Html {
    let description = match *selected {
        [gpu] => wiring.describe_gpu(gpu),
        [a, b] => wiring.describe_pair(a, b),
        _ => {
            let hint =
                "Select a GPU for its nearest NIC and CPUs. For a path, select a cell, or a second GPU with Shift.";
            return html! { <div class="gpu-selection" role="status"><span class="muted">{hint}</span></div> };
        }
    };
    let explorer = explorer.clone();
    let facts =
        description.facts.into_iter().map(|(label, value)| html! { <div><dt>{label}</dt><dd>{value}</dd></div> });
    html! {
        <div class="gpu-selection" role="status">
            <h2>{description.title}</h2><dl>{for facts}</dl>{button("quiet", "Clear", move || explorer.select_devices(&[]))}
        </div>
    }
}

fn suggest_machines(explorer: &Explorer) -> Html {
    let machines = ["dgx-h100", "dgx-1", "v5p-128"].map(|name| {
        let explorer = explorer.clone();
        button("chip", name, move || explorer.open_machine(&[("source", Some(name))]))
    });
    let advice = widgets::rich_text(
        "Paste the output of `nvidia-smi topo -m` or `jax.devices()` to see a machine's wiring, or open:",
    );
    html! { <div class="actions"><span class="muted">{advice}</span>{for machines}</div> }
}
