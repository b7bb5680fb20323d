//! The transfer probe: its buttons, its plots while it runs, and its results.

use std::cell::RefCell;
use std::rc::Rc;

use web_sys::Element;
use yew::prelude::*;

use super::badge;
use super::poll::{Asked, use_poll};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::wording::counted;
use crate::frontend::ui::live::spawn_stoppable;
use crate::frontend::ui::same::Same;
use crate::frontend::ui::widgets::{DataTable, button, diagnostic_card, section};
use crate::machine::device::DeviceName;
use crate::machine::platform::{Platform, ProbeReport, ProbeRequest, ProbeSample, QueueState};
use crate::view::devices::{Plot, ProbePlots};
use crate::view::probe::{best_rates, rating};

/// Each device's last probe. One runs at a time, because two would share the host's bandwidth.
#[derive(Clone)]
pub(super) struct Probes {
    platform: Same<dyn Platform>,
    state: Rc<RefCell<State>>,
}

/// The shell keeps them, so that a probe goes on, and its results stay, while another view is shown.
#[derive(Clone, Default)]
pub(crate) struct ProbeRuns(Rc<RefCell<State>>);

impl PartialEq for ProbeRuns {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Default)]
struct State {
    /// The newest is last.
    runs: Vec<Run>,
    stop: Option<Box<dyn FnOnce()>>,
    /// Of the view that last drew them.
    redraw: Option<UseForceUpdateHandle>,
}

struct Run {
    request: ProbeRequest,
    samples: Vec<ProbeSample>,
    /// `None` while it runs.
    outcome: Option<Result<ProbeReport>>,
}

#[hook]
pub(super) fn use_probes(asked: &Asked, runs: &ProbeRuns) -> Probes {
    let (state, redraw) = (&runs.0, use_force_update());
    state.borrow_mut().redraw = Some(redraw);
    Probes { platform: asked.platform.clone(), state: state.clone() }
}

impl State {
    fn run_of(&self, device: &DeviceName) -> Option<&Run> {
        self.runs.iter().find(|run| run.request.device == *device)
    }

    fn stop(&mut self) {
        self.stop.take().into_iter().for_each(|stop| stop());
        if let Some(run) = self.runs.last_mut() {
            run.outcome.get_or_insert_with(|| Err(Diagnostic::note("stopped", "the probe was stopped")));
        }
    }
}

impl Probes {
    /// Starts a probe of the device, or stops the one that runs on it.
    pub(super) fn button(&self, device: &DeviceName, on_press: Callback<()>) -> Html {
        let running = self.state.borrow().run_of(device).is_some_and(|run| run.outcome.is_none());
        let (probes, device) = (self.clone(), device.clone());
        button("chip", if running { "Stop" } else { "Probe" }, move || {
            probes.state.borrow_mut().stop();
            if !running {
                probes.start(ProbeRequest::new(device.clone()));
            }
            on_press.emit(());
            probes.update(|_| {});
        })
    }

    fn start(&self, request: ProbeRequest) {
        let (probes, mut state) = (self.clone(), self.state.borrow_mut());
        state.runs.retain(|run| run.request.device != request.device);
        state.runs.push(Run { request: request.clone(), samples: Vec::new(), outcome: None });
        state.stop = Some(Box::new(spawn_stoppable(async move {
            let outcome = probes.platform.probe(request, &|sample| probes.update(|run| run.samples.push(sample))).await;
            probes.update(|run| run.outcome = Some(outcome));
        })));
    }

    fn update(&self, change: impl FnOnce(&mut Run)) {
        self.state.borrow_mut().runs.last_mut().map(change);
        let redraw = self.state.borrow().redraw.clone();
        redraw.inspect(UseForceUpdateHandle::force_update);
    }
}

/// The panel of one device. It is no component, since the probes change in place and so cannot be compared.
#[hook]
pub(super) fn use_probe_panel(asked: &Asked, device: &DeviceName, probes: &Probes) -> Html {
    let stage = probes.state.borrow().run_of(device).map(|run| (run.samples.is_empty(), run.outcome.is_some()));
    let executor = use_poll(asked, (device.clone(), stage), |platform, (device, _)| {
        Box::pin(async { Ok((device.clone(), platform.executor(device).await?)) })
    });
    let executor = executor.as_deref().filter(|(asked, _)| asked == device).map(|(_, executor)| executor);
    let panel = use_node_ref();
    use_effect_with((panel.clone(), stage == Some((false, false))), |(panel, plotting)| {
        panel.cast().filter(|_| *plotting).inspect(bring_into_sight);
    });
    let state = probes.state.borrow();
    let run = state.run_of(device);
    let failure = run.and_then(|run| run.outcome.as_ref()?.as_ref().err());
    // Until the user asks for a probe, that there can be none is no error.
    let unavailable = || Some(executor?.unavailable.clone()?.with_severity(Severity::Note));
    let problem = failure.cloned().or_else(unavailable);
    let report = run.and_then(|run| run.outcome.as_ref()?.as_ref().ok());
    let managers = executor
        .map(|executor| html! { <>{manager("Infeed", executor.infeed)}{manager("Outfeed", executor.outfeed)}</> });
    let body = html! {
        <div class="probe" ref={panel}>
            <p class="muted">
                {"A probe sends buffers from the host to the device and back, and checks them. "}{ProbeReport::SCOPE}
            </p>
            <div class="toolbar managers">{managers}</div>
            <div role="status">
                <>{problem.map(|problem| diagnostic_card(&problem, Html::default()))}</>
                <>{report.map(verdict)}</>
                {run.is_some_and(|run| run.outcome.is_none()).then_some("Probing…")}
            </div>
            <>{run.filter(|run| !run.samples.is_empty()).map(|run| plots(run, report))}</>
            <>{report.map(results)}</>
        </div>
    };
    section(&format!("Transfers to and from {}", device.label()), probes.button(device, Callback::noop()), body)
}

/// The button that started the probe may be a screen above its plots.
fn bring_into_sight(panel: &Element) {
    let height = gloo::utils::window().inner_height().ok().and_then(|height| height.as_f64());
    if height.is_some_and(|height| panel.get_bounding_client_rect().bottom() > height) {
        panel.scroll_into_view_with_bool(false);
    }
}

fn manager(name: &str, queue: Option<QueueState>) -> Html {
    let state = if queue.is_some() { badge("good", "live") } else { badge("", "not yet created") };
    let load = queue.map(|queue| {
        let bound = queue.capacity.map(|most| format!(" of {most}")).unwrap_or_default();
        format!(" holds {}{bound}, after {}", queue.depth, counted(queue.transfers, "transfer"))
    });
    html! { <span>{name}{" manager "}{state}<span class="muted">{load}</span></span> }
}

fn verdict(report: &ProbeReport) -> Html {
    let intact = report.measurements.iter().all(|size| size.verified);
    html! {
        <p>
            <strong>{best_rates(report)}</strong>{rating(report)}{" "}
            {if intact { badge("good", "verified") } else { badge("error", "some buffers came back changed") }}
            <span class="muted">{format!(" Method: {}.", report.method)}</span>
        </p>
    }
}

fn plots(run: &Run, report: Option<&ProbeReport>) -> Html {
    let nominal = report.and_then(|report| Some(report.nominal.as_ref()?.1));
    let plots = ProbePlots::new(&run.request.sizes, f64::from(run.request.milliseconds) / 1e3, &run.samples, nominal);
    let draw = |title: &'static str, plot: Plot| {
        html! {
            <figure class="plot">
                <figcaption>
                    {title}<span class="key infeed">{"infeed"}</span><span class="key outfeed">{"outfeed"}</span>
                    if plot.nominal.is_some() { <span class="key nominal">{"nominal"}</span> }
                </figcaption>
                <span class="scale muted">{"0 to "}{plot.top}</span>
                <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={format!("{title} over time, by buffer size")}>
                    <path class="nominal" d={plot.nominal.map(|height| format!("M0,{height:.1}H100"))} />
                    <path class="infeed" d={plot.infeed.line} /><path class="outfeed" d={plot.outfeed.line} />
                </svg>
                <div class="sizes muted">{for plots.sizes.iter().map(|size| html! { <span>{size}</span> })}</div>
            </figure>
        }
    };
    html! { <div class="plots">{draw("Throughput", plots.throughput)}{draw("Queue depth", plots.depth)}</div> }
}

fn results(report: &ProbeReport) -> Html {
    let table = crate::view::probe::results(std::slice::from_ref(report)).retain_columns(|title, _| title != "Device");
    html! { <DataTable table={Rc::new(table)} /> }
}
