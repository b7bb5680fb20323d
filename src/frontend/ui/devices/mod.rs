//! The Devices view: what the machine has, and how busy it is.

mod details;
mod list;
mod monitor;
mod platform;
mod poll;
mod probe;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use yew::prelude::*;

use self::list::DeviceList;
use self::monitor::Monitor;
use self::platform::PlatformPanel;
use self::poll::Asked;
pub(crate) use self::probe::ProbeRuns;
use super::browser::next_task;
use super::context::{Explorer, use_explorer};
use super::document::{blocks, headline};
use super::hooks::use_task;
use super::live::{Status, use_platform};
use super::options::{STYLE, session};
use super::same::Same;
use super::widgets::{Failure, diagnostic_card, view_layout};
use crate::api::devices::{DevicesOptions, Outlier};
use crate::base::diagnostic::Result;
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Origin, Snapshot};
use crate::view::devices::{current_device, lines, locate};
use crate::view::document::{Document, Say};
use crate::view::scene::device_colour;

const FILTER: &str = "device-filter";

/// What is worked out once for each machine.
struct Overview {
    snapshot: Rc<Snapshot>,
    outliers: Vec<Outlier>,
    document: Document,
    default: Option<DeviceName>,
}

#[derive(PartialEq, Properties)]
pub(crate) struct DevicesProps {
    pub probes: ProbeRuns,
}

#[function_component]
pub(crate) fn DevicesView(DevicesProps { probes }: &DevicesProps) -> Html {
    let explorer = use_explorer();
    let machine = Same(explorer.snapshot.clone());
    let asker = explorer.clone();
    let overview = use_task(Some(machine.clone()), |_| {
        Box::pin(async move {
            next_task().await;
            let overview = Overview::of(&asker);
            next_task().await;
            overview
        })
    });
    let choice = use_platform(machine, explorer.live.platform.clone().filter(|_| explorer.is_local()));
    let resets = use_state(|| 0);
    let changing = explorer.is_local() && explorer.live.status == Status::Connected;
    let asked = Asked { platform: Same(choice.platform.clone()), changing, resets: *resets };

    let (Some(overview), None) = (&overview.value, &overview.error) else {
        return html! { <Failure error={overview.error} /> };
    };
    let (snapshot, document) = (&overview.snapshot, &overview.document);
    let selected = explorer.selected_devices().last().and_then(|name| locate(snapshot, name));
    let current = || locate(snapshot, &current_device(snapshot, explorer.chosen_device().as_ref())?.name);
    let shown = selected.or_else(current).or_else(|| Some((0, snapshot.hosts.first()?.devices.first()?)));
    let side = shown.filter(|_| selected.is_some() || !explorer.compact);
    let side = side.map(|(host, device)| details::draw(&explorer, overview, host, device));
    let fallback = choice.warning.as_ref().map(|warning| diagnostic_card(warning, Html::default())).unwrap_or_default();
    let main = html! {
        <>
            {headline(&document.headline, &filter_setter(&explorer, overview))}
            {staleness(&explorer)}
            {fallback}
            {blocks(&explorer, &document.lead)}
            if let Some((_, device)) = shown.filter(|_| explorer.is_local()) {
                <Monitor asked={asked.clone()} focus={device.name.clone()} runs={probes.clone()} />
            }
            <DeviceList overview={overview.clone()} />
            {blocks(&explorer, &document.body)}
            if !explorer.compact {
                <PlatformPanel {asked} chosen={choice.described()} on_reset={move |()| resets.set(*resets + 1)} />
            }
        </>
    };
    html! { <div class="devices">{view_layout(main, side)}</div> }
}

impl Overview {
    fn of(explorer: &Explorer) -> Result<Self> {
        let report = crate::api::run(&explorer.options::<DevicesOptions>()?, &explorer.snapshot, &mut session())?;
        let (document, default) = (report.document(STYLE), report.default_device.cloned());
        Ok(Self { snapshot: explorer.snapshot.clone(), outliers: report.outliers, document, default })
    }

    /// How a host differs from the majority, if it does.
    fn differences(&self, host: usize) -> Option<String> {
        self.outliers
            .iter()
            .find(|outlier| outlier.index == host)
            .map(|outlier| format!("has {}", outlier.differences.join("; ")))
    }
}

/// Topology shows one host, so the first that a filter keeps becomes that host.
fn filter_setter(explorer: &Explorer, overview: &Rc<Overview>) -> Callback<String> {
    let (explorer, overview) = (explorer.clone(), overview.clone());
    Callback::from(move |filter: String| {
        let first = lines(&overview.snapshot, &overview.outliers, &filter, None).first().map(|line| line.host);
        let host = first.filter(|&host| host > 0 && overview.snapshot.tpu.is_none()).map(|host| host.to_string());
        let filter = Some(&*filter).filter(|filter| !filter.is_empty());
        match host {
            Some(host) => explorer.go(&[(FILTER, filter), ("host", Some(&host)), ("selected", None), ("gpu", None)]),
            None => explorer.go(&[(FILTER, filter)]),
        }
    })
}

fn staleness(explorer: &Explorer) -> Html {
    if explorer.snapshot.origin == Origin::Measured && !explorer.is_local() {
        return html! { <p class="muted aside">{"This is the machine as it was when the snapshot was saved."}</p> };
    }
    let Some(problem) = explorer.live.status.problem().filter(|_| explorer.is_local()) else { return Html::default() };
    let retrying = matches!(explorer.live.status, Status::Stale(_)).then_some(" The page reconnects by itself.");
    let note = html! { <p>{"What you see is stale: it is the machine as last seen."}{retrying}</p> };
    html! { <div class="stale-notice" role="alert">{diagnostic_card(problem, note)}</div> }
}

fn swatch(device: &DeviceName, dark: bool) -> Html {
    super::widgets::swatch(device_colour(device), dark)
}

/// `tone` is empty, or a class of `.badge`.
fn badge(tone: &'static str, text: &'static str) -> Html {
    html! { <span class={classes!("badge", tone)}>{text}</span> }
}
