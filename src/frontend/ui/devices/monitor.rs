//! A tile of live figures for each device, above the probe.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::join;
use yew::prelude::*;

use super::poll::Asked;
use super::probe::{ProbeRuns, Probes, use_probe_panel, use_probes};
use super::swatch;
use crate::base::wording::bytes;
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::live::spawn_stoppable;
use crate::frontend::ui::widgets::{button, section};
use crate::live::bridge::client::sleep;
use crate::machine::device::DeviceName;
use crate::machine::snapshot::Device;
use crate::view::devices::{History, Trace, readings, short_name};
use crate::view::scene::device_colour;

/// A plugin can make up any number of devices. The list has them all.
const MOST_TILES: usize = 36;
/// Just under the server's second, so that its stream sets the pace.
const LEAST_MILLISECONDS: u32 = 800;

#[derive(PartialEq, Properties)]
pub(super) struct MonitorProps {
    pub asked: Asked,
    /// The device whose probe is shown.
    pub focus: DeviceName,
    pub runs: ProbeRuns,
}

#[function_component]
pub(super) fn Monitor(MonitorProps { asked, focus, runs }: &MonitorProps) -> Html {
    let explorer = use_explorer();
    let (history, probes) = (use_history(asked), use_probes(asked, runs));
    let probe_panel = use_probe_panel(asked, focus, &probes);
    let devices = explorer.snapshot.hosts.iter().take(1).flat_map(|host| &host.devices).take(MOST_TILES);
    let tiles = devices.map(|device| tile(&explorer, device, device.name == *focus, &history.borrow(), &probes));
    let tiles = html! { <div class={classes!("tiles", (!asked.changing).then_some("stale"))}>{for tiles}</div> };
    let title = if asked.changing { "The last minute" } else { "The last minute seen (stale)" };
    html! { <>{section(title, Html::default(), tiles)}{probe_panel}</> }
}

#[hook]
fn use_history(asked: &Asked) -> Rc<RefCell<History>> {
    let (history, redraw) = (use_mut_ref(History::default), use_force_update());
    let kept = history.clone();
    use_effect_with(asked.clone(), move |asked| {
        let asked = asked.clone();
        spawn_stoppable(async move {
            // The line breaks where the server was lost or reset.
            let mut gap = (!kept.borrow().is_empty()).then(Vec::new);
            let mut record = async || {
                let frame = match asked.platform.utilisation().await {
                    // The last figures stay, and are marked stale.
                    Err(problem) if problem.kind == "disconnected" => return,
                    frame => frame.unwrap_or_default(),
                };
                gap.take().into_iter().chain([frame]).for_each(|frame| kept.borrow_mut().record(frame));
                redraw.force_update();
            };
            if asked.changing {
                loop {
                    join(record(), sleep(LEAST_MILLISECONDS)).await;
                }
            }
        })
    });
    history
}

fn tile(explorer: &Explorer, device: &Device, focused: bool, history: &History, probes: &Probes) -> Html {
    let name = &device.name;
    let latest = history.latest(name);
    let busy = history.trace(name, |figures| Some(f64::from(figures.busy_percent?) / 100.0));
    let memory =
        history.trace(name, |figures| Some(figures.memory_used_bytes? as f64 / device.memory_bytes?.max(1) as f64));
    let missing = if history.is_empty() { "…" } else { "unknown" };
    let figure = |label: &str, trace: Trace, value: Option<String>| {
        html! {
            <>
                <span class="muted">{label}</span>
                <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
                    <path class="area" d={trace.area} /><path d={trace.line} />
                </svg>
                <span class={classes!("num", value.is_none().then_some("unknown"))}>{value.as_deref().unwrap_or(missing)}</span>
            </>
        }
    };
    let problem = latest.and_then(|figures| figures.problem.as_ref()).or(device.problem.as_ref());
    let footer = problem.cloned().unwrap_or_else(|| readings(device, latest));
    let model = device.model.as_deref().map(|model| model.trim_start_matches("NVIDIA "));
    let (context, picked) = (explorer.clone(), name.clone());
    let select = Callback::from(move |()| context.select_devices(std::slice::from_ref(&picked)));
    let (probe, show) = (probes.button(name, select.clone()), move || select.emit(()));
    html! {
        <div class="tile" role="group" aria-label={short_name(name)} aria-current={focused.then_some("true")}
            style={format!("--hue:{}", device_colour(name).css(explorer.dark))}>
            <div class="tile-head">
                {swatch(name, explorer.dark)}{button("link", short_name(name), show)}
                <span class="model muted" title={device.model.clone()}>{model}</span>
                {probe}
            </div>
            {figure("Busy", busy, latest.and_then(|figures| figures.busy_percent).map(|busy| format!("{busy:.0}%")))}
            {figure("Memory", memory, latest.and_then(|figures| figures.memory_used_bytes).map(bytes))}
            <p class={if problem.is_some() { "problem" } else { "muted" }}>{footer}</p>
        </div>
    }
}
