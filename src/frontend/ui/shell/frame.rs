//! The header, the notices, the chosen view and the dialog.

use std::cell::Cell;
use std::rc::Rc;

use yew::prelude::*;

use super::activity::Activity;
use super::intake::Intake;
use super::opening::{self, Opened, use_machine};
use super::{FrameProps, dialog, header};
use crate::api::machine::MachineOptions;
use crate::base::diagnostic::Diagnostic;
use crate::frontend::ui::collectives::CollectivesView;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::devices::{DevicesView, ProbeRuns};
use crate::frontend::ui::diagnose::DiagnoseView;
use crate::frontend::ui::gpu::GpuView;
use crate::frontend::ui::hooks::{Status, use_status, use_task};
use crate::frontend::ui::live::{Live, use_bridge};
use crate::frontend::ui::message::{Message, Purpose};
use crate::frontend::ui::options::spelling;
use crate::frontend::ui::outdated::{currency, failure};
use crate::frontend::ui::placement::PlacementView;
use crate::frontend::ui::program::ProgramView;
use crate::frontend::ui::same::Same;
use crate::frontend::ui::torus::TorusView;
use crate::frontend::ui::widgets::{Failure, button, diagnostic_card};
use crate::live::bridge::client::Status as Bridge;
use crate::machine::snapshot::Snapshot;
use crate::view::link::Params;
use crate::view::state::{MACHINE_KEYS, State, Step, View};

#[function_component]
pub(super) fn Frame(props: &FrameProps) -> Html {
    let FrameProps { state, engine, send, .. } = props;
    let live = use_bridge(props.bridge.clone());
    let params = use_memo(Same(state.clone()), |state| state.settings());
    let options = params.options().map_err(|problem| problem.spelled(spelling));
    let machine = use_machine(Some(&state.machine.input), options, engine, &live);
    let other = use_machine(state.other.as_ref(), Ok(MachineOptions::default()), engine, &live);
    let (no_machine, probes) = (use_memo((), |()| Snapshot::default()), use_memo((), |()| ProbeRuns::default()));
    use_intake(props, &machine, &live);
    use_served_model(live.model_name.is_some(), props);

    let allowed = use_state(Vec::<String>::new);
    let foreign = opening::foreign(props);
    let unasked = foreign.iter().find(|(url, _)| !allowed.contains(url)).map(|(_, origin)| origin.clone());
    // Until the server has said whether it has a model, the example could be the wrong thing to show.
    let is_connecting = props.bridge.is_some() && matches!(live.status, Bridge::None | Bridge::Connecting);
    let awaits_model = is_connecting && state.view.shows_model() && state.model.input.is_none();
    use_status(if machine.pending || other.pending || awaits_model { Status::Loading } else { Status::Ready });

    let (purpose, notices) = &props.notices;
    let is_by_field = *purpose == Purpose::Compare && state.view.shows_model() && props.dialog.is_none();
    let snapshot = if state.shows_machine() { machine.snapshot.clone() } else { Some(no_machine) };
    let explorer = snapshot.filter(|_| unasked.is_none() && !awaits_model).map(|snapshot| Explorer {
        state: state.clone(),
        params,
        snapshot,
        misfit: machine.error.clone().filter(|_| state.shows_machine()),
        is_opening: machine.pending,
        other: other.snapshot.map(Same),
        other_problem: notices.first().filter(|_| is_by_field).cloned().or(other.error),
        model: opening::model(props, &live),
        programs: opening::programs(props),
        refusals: props.refusals,
        blamed: Vec::new(),
        live: live.clone(),
        engine: engine.clone(),
        dark: props.dark,
        compact: props.compact,
        send: send.clone(),
    });
    let body = match (explorer.clone(), unasked, state.view.problem()) {
        (.., Some(error)) => html! { <Failure {error} /> },
        (_, Some(origin), _) => {
            let noun = if state.view == View::Program { "program" } else { "model" };
            let urls = foreign.into_iter().filter(|it| it.1 == origin).map(|it| it.0);
            let urls = Vec::from_iter(urls.chain(allowed.iter().cloned()));
            ask_before_fetching(noun, &origin, move || allowed.set(urls.clone()))
        }
        (Some(explorer), ..) => draw_view(explorer, &probes),
        _ if awaits_model => html! { <p class="placeholder">{"Asking the server for its model…"}</p> },
        _ if machine.pending => html! { <p class="placeholder">{"Opening the machine…"}</p> },
        _ => html! { <Failure error={machine.error} /> },
    };
    let notices = if is_by_field { Html::default() } else { draw_notices(notices, send) };
    let (in_dialog, in_page) =
        if props.dialog.is_some() { (notices, Html::default()) } else { (Html::default(), notices) };
    html! {
        <div class={classes!("page", props.dark.then_some("dark"), props.compact.then_some("compact"))}>
            if !props.compact { {header::draw(props, machine.snapshot.as_deref(), &live, explorer.is_some())} }
            <Activity engine={engine.clone()} />
            <div class="notices" role="alert">{in_page}</div>
            <div class="body">{body}</div>
            {dialog::draw(props, explorer, in_dialog)}
        </div>
    }
}

/// Reads the oldest input that has arrived.
#[hook]
fn use_intake(props: &FrameProps, machine: &Opened, live: &Live) {
    let intake = Intake::new(props.state.clone(), machine.snapshot.clone(), props.engine.clone(), live.clone());
    let read = use_task(props.arrivals.first().cloned(), |Same(arrival)| {
        Box::pin(async move {
            let outcome = intake.read(Rc::unwrap_or_clone(arrival.clone())).await;
            Ok(Cell::new(Some(Message::Read(arrival.purpose, outcome))))
        })
    });
    let send = props.send.clone();
    use_effect(move || {
        read.value.and_then(|message| message.take()).into_iter().for_each(|message| send.emit(message))
    });
}

/// `serve MODEL` opens on its model, unless the address already said where to go.
#[hook]
fn use_served_model(is_served: bool, props: &FrameProps) {
    let (state, send) = (props.state.clone(), props.send.clone());
    use_effect_with(is_served, move |&is_served| {
        if is_served && *state == State::default().after(Step::Open { link: Params::default(), has_bridge: true }) {
            send.emit(Message::Adjust(Step::View(View::Placement)));
        }
    });
}

/// What a view keeps for itself, such as its last answer, goes when its key changes.
fn draw_view(explorer: Explorer, probes: &ProbeRuns) -> Html {
    let state = &explorer.state;
    let is_torus = state.view == View::Topology && explorer.snapshot.tpu.is_some();
    let machine = state.machine.input.value();
    let view = match &state.view {
        _ if is_torus => html! { <TorusView key={machine} /> },
        View::Topology => html! { <GpuView key={machine} /> },
        View::Collectives => html! { <CollectivesView key={machine} /> },
        View::Placement | View::Calls => {
            html! { <PlacementView key={state.view.word()} calls={state.view == View::Calls} /> }
        }
        View::Program => html! { <ProgramView key={state.shown_program().value()} /> },
        View::Diagnose => html! { <DiagnoseView /> },
        _ => html! { <DevicesView key={machine} probes={probes.clone()} /> },
    };
    // These views have fields for the machine's settings, and say what is wrong beside them.
    let has_fields = matches!(state.view, View::Topology | View::Collectives | View::Program);
    let blamed = MACHINE_KEYS.iter().map(|&key| (key.to_owned(), None)).collect();
    let misfit = failure(&Explorer { blamed, ..explorer.clone() }, explorer.misfit.clone().filter(|_| !has_fields));
    let class = classes!("shown", currency(explorer.misfit.is_some(), explorer.is_opening));
    html! { <ContextProvider<Explorer> context={explorer}><div {class}>{misfit}<>{view}</></div></ContextProvider<Explorer>> }
}

fn draw_notices(notices: &[Diagnostic], send: &Callback<Message>) -> Html {
    let card = |(index, notice): (usize, &Diagnostic)| {
        let send = send.clone();
        let dismiss = button("", "Dismiss", move || send.emit(Message::Dismiss));
        diagnostic_card(notice, html! { if index + 1 == notices.len() { <div class="actions">{dismiss}</div> } })
    };
    notices.iter().enumerate().map(card).collect()
}

fn ask_before_fetching(noun: &str, origin: &str, allow: impl Fn() + 'static) -> Html {
    let question = Diagnostic::note("foreign_model", format!("this link names a {noun} on `{origin}`"))
        .hint("fetching it tells that site that you opened the link; nothing of yours is sent");
    diagnostic_card(
        &question,
        html! { <div class="actions">{button("primary", format!("Fetch the {noun}"), allow)}</div> },
    )
}
