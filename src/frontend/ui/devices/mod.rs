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
use super::context::{Explorer, use_explorer};
use super::live::{Status, choose_platform};
use super::widgets::{answer, button, diagnostic_card, view_layout};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::wording::counted;
use crate::machine::cluster::{self, Outlier};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Origin, Snapshot};
use crate::view::devices::{Phrase, current_device, locate, sentence};
use crate::view::scene::device_colour;

const FILTER: &str = "device-filter";

/// What is worked out once for each machine.
struct Overview {
    snapshot: Rc<Snapshot>,
    outliers: Vec<Outlier>,
    sentence: Vec<Phrase>,
    default: Option<DeviceName>,
}

#[function_component]
pub(crate) fn DevicesView() -> Html {
    let explorer = use_explorer();
    let machine = Rc::as_ptr(&explorer.snapshot);
    let overview = use_memo(machine, |_| Overview::of(explorer.snapshot.clone()));
    let bridge = explorer.live.platform.clone().filter(|_| explorer.is_local);
    let platform = use_memo((machine, bridge.is_some()), |_| choose_platform(&explorer.snapshot, bridge));
    let resets = use_state(|| 0);
    let changing = explorer.is_local && explorer.live.status == Status::Connected;
    let asked = Asked { platform: (*platform).clone(), changing, resets: *resets };

    let snapshot = &explorer.snapshot;
    let selected = explorer.selected_devices().last().and_then(|name| locate(snapshot, name));
    let current = || locate(snapshot, &current_device(snapshot, explorer.chosen_device().as_ref())?.name);
    let shown = selected.or_else(current).or_else(|| Some((0, snapshot.hosts.first()?.devices.first()?)));
    let side = shown.filter(|_| selected.is_some() || !explorer.compact);
    let side = side.map(|(host, device)| details::draw(&explorer, &overview, host, device));
    let main = html! {
        <>
            {headline(&explorer, &overview)}
            {staleness(&explorer)}
            {differing_hosts(&explorer, &overview)}
            <>{for split_notes(snapshot).0.into_iter().map(|note| diagnostic_card(note, Html::default()))}</>
            if let Some((_, device)) = shown.filter(|_| explorer.is_local) {
                <Monitor asked={asked.clone()} focus={device.name.clone()} />
            }
            <DeviceList {overview} />
            if !explorer.compact {
                <PlatformPanel {asked} on_reset={move |()| resets.set(*resets + 1)} />
            }
        </>
    };
    html! { <div class="devices">{view_layout(main, side)}</div> }
}

impl Overview {
    fn of(snapshot: Rc<Snapshot>) -> Self {
        let outliers = cluster::outliers(&snapshot);
        let default = snapshot.default_device().map(|device| device.name.clone());
        Self { sentence: sentence(&snapshot, outliers.len()), outliers, default, snapshot }
    }

    /// How a host differs from the majority, if it does.
    fn differences(&self, host: usize) -> Option<String> {
        self.outliers
            .iter()
            .find(|outlier| outlier.host == host)
            .map(|outlier| format!("has {}", outlier.differences.join("; ")))
    }
}

impl PartialEq for Overview {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.snapshot, &other.snapshot)
    }
}

fn filter_link(explorer: &Explorer, text: String, filter: String) -> Html {
    let set = explorer.setter(FILTER);
    button("link", text, move || set.emit(filter.clone()))
}

fn headline(explorer: &Explorer, overview: &Overview) -> Html {
    let phrases = overview.sentence.iter().map(|Phrase { text, filter }| match filter {
        Some(filter) => filter_link(explorer, text.clone(), filter.clone()),
        None => text.into(),
    });
    let origin = match explorer.snapshot.origin {
        Origin::Measured if explorer.is_local => "Measured on the machine that runs the server.",
        Origin::Measured => "Measured when this snapshot was saved.",
        Origin::Imported => "Read from a listing. What it does not tell is shown as unknown.",
        Origin::Simulated => "Simulated: a built-in description, with nothing measured.",
    };
    html! { <div>{answer(phrases.collect())}<p class="muted">{origin}</p></div> }
}

/// The few warnings that stand above the list, such as a host that was left out, and the notes that go under it.
fn split_notes(snapshot: &Snapshot) -> (Vec<&Diagnostic>, Vec<&Diagnostic>) {
    const MOST_ABOVE: usize = 3;
    let mut above = 0;
    snapshot.notes.iter().partition(|note| {
        let is_above = note.severity != Severity::Note && above < MOST_ABOVE;
        above += usize::from(is_above);
        is_above
    })
}

fn staleness(explorer: &Explorer) -> Html {
    let Some(problem) = explorer.live.status.problem().filter(|_| explorer.is_local) else { return Html::default() };
    let retrying = matches!(explorer.live.status, Status::Stale(_)).then_some(" The page reconnects by itself.");
    let note = html! { <p>{"What you see is stale: it is the machine as last seen."}{retrying}</p> };
    html! { <div class="stale-notice" role="alert">{diagnostic_card(problem, note)}</div> }
}

fn differing_hosts(explorer: &Explorer, overview: &Overview) -> Html {
    const MOST_NAMED: usize = 5;
    if overview.outliers.is_empty() {
        return Html::default();
    }
    let hosts = overview.outliers.iter().take(MOST_NAMED).map(|outlier| {
        let name = overview.snapshot.hosts[outlier.host].label();
        html! { <li>{filter_link(explorer, name.clone(), name)}{" "}{overview.differences(outlier.host)}</li> }
    });
    let more = overview.outliers.len().saturating_sub(MOST_NAMED);
    html! {
        <div class="diagnostic warning">
            <p><strong>{"warning"}</strong>{" hosts that differ from the rest"}</p>
            <ul>{for hosts} if more > 0 { <li>{format!("and {}, marked in the list", counted(more, "more host"))}</li> }</ul>
        </div>
    }
}

fn swatch(device: &DeviceName, dark: bool) -> Html {
    html! { <span class="swatch" style={format!("background:{}", device_colour(device).css(dark))} /> }
}

/// `tone` is empty, or a class of `.badge`.
fn badge(tone: &'static str, text: &'static str) -> Html {
    html! { <span class={classes!("badge", tone)}>{text}</span> }
}
