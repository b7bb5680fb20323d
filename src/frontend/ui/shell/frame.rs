//! The header, the notices and the chosen view.

use yew::prelude::*;

use super::activity::Activity;
use super::machine::{Wanted, use_machine};
use super::{FrameProps, Message, Notice, header, route};
use crate::base::diagnostic::Diagnostic;
use crate::frontend::ui::context::{Edit, Explorer};
use crate::frontend::ui::devices::DevicesView;
use crate::frontend::ui::diagnose::DiagnoseView;
use crate::frontend::ui::gpu::GpuView;
use crate::frontend::ui::hooks::{Status, use_status};
use crate::frontend::ui::inputs::Input;
use crate::frontend::ui::live::use_bridge;
use crate::frontend::ui::placement::PlacementView;
use crate::frontend::ui::torus::TorusView;
use crate::frontend::ui::widgets::{Failure, button, diagnostic_card};
use crate::live::bridge::client::Status as Bridge;
use crate::view::link::Params;

#[function_component]
pub(super) fn Frame(props: &FrameProps) -> Html {
    let FrameProps { params, host, engine, send, .. } = props;
    let live = use_bridge(props.bridge.clone());
    let wanted = Wanted::of(params);
    let is_local = wanted.is_local();
    let machine = use_machine(wanted, engine.clone(), &live, props.bridge.is_some());
    let view = route::view(params);
    let shows_model = route::shows_model(params);
    // Until the server has said whether it has a model, the example could be the wrong thing to show.
    let is_connecting = props.bridge.is_some() && matches!(live.status, Bridge::None | Bridge::Connecting);
    let awaits_model = is_connecting && shows_model && params.get("model").is_none();
    use_status(if machine.pending || props.taking_in || awaits_model { Status::Loading } else { Status::Ready });
    use_served_model(live.model_name.is_some(), props);

    let (model, foreign) = route::model(params, host, props.bridge.as_ref().zip(live.model_name.as_deref()));
    let allowed = use_state(|| None::<Input>);
    // An element's attributes are its author's own words, but anybody can send a link.
    let unasked = foreign.filter(|_| host.standalone() && allowed.as_ref() != Some(&model) && shows_model);
    let explorer = machine.value.clone().map(|snapshot| Explorer {
        snapshot,
        live: live.clone(),
        is_local,
        params: params.clone(),
        model: model.clone(),
        log: params.get("log").map(Input::text),
        engine: engine.clone(),
        dark: props.dark,
        compact: props.compact,
        host: host.clone(),
        edit: send.reform(Message::Edit),
    });
    let body = match (explorer, unasked, &view) {
        (_, Some(origin), _) => ask_before_fetching(&origin, move || allowed.set(Some(model.clone()))),
        _ if awaits_model => html! { <p class="placeholder">{"Asking the server for its model…"}</p> },
        (Some(explorer), None, Ok(view)) => {
            let view = draw_view(view, &explorer);
            html! { <ContextProvider<Explorer> context={explorer}>{view}</ContextProvider<Explorer>> }
        }
        _ if machine.pending => html! { <p class="placeholder">{"Opening the machine…"}</p> },
        _ => Html::default(),
    };
    html! {
        <div class={classes!("page", props.dark.then_some("dark"), props.compact.then_some("compact"))}>
            if !props.compact { {header::draw(props, machine.value.as_deref(), &live)} }
            <Activity engine={engine.clone()} />
            <div class="notices">
                <div role="alert">{props.notice.as_ref().map(|notice| draw_notice(notice, send))}</div>
                <Failure error={machine.error.or(view.err())} />
            </div>
            <div class="body">{body}</div>
        </div>
    }
}

/// `serve MODEL` opens on its model, unless the address already said where to go.
#[hook]
fn use_served_model(is_served: bool, props: &FrameProps) {
    let untouched = *props.params == route::with_defaults(Params::default(), true);
    let send = props.send.clone();
    use_effect_with(is_served, move |&is_served| {
        if is_served && untouched {
            send.emit(Message::Edit(Edit::new(&[("view", Some("placement"))], true)));
        }
    });
}

fn draw_view(view: &str, explorer: &Explorer) -> Html {
    match view {
        "topology" if explorer.snapshot.tpu.is_some() => html! { <TorusView /> },
        "topology" => html! { <GpuView /> },
        "placement" | "calls" => html! { <PlacementView key={view} calls={view == "calls"} /> },
        "diagnose" => html! { <DiagnoseView /> },
        _ => html! { <DevicesView /> },
    }
}

fn draw_notice(notice: &Notice, send: &Callback<Message>) -> Html {
    let combine = notice.combined.clone().map(|listing| {
        let send = send.clone();
        button("primary", "Combine them", move || {
            send.emit(Message::Edit(Edit::new(&[("listing", Some(&listing))], false)))
        })
    });
    let send = send.clone();
    let dismiss = button("", "Dismiss", move || send.emit(Message::Dismiss));
    diagnostic_card(&notice.diagnostic, html! { <div class="actions">{combine}{dismiss}</div> })
}

fn ask_before_fetching(origin: &str, allow: impl Fn() + 'static) -> Html {
    let question = Diagnostic::note("foreign_model", format!("this link names a model on `{origin}`"))
        .hint("fetching it tells that site that you opened the link; nothing of yours is sent");
    diagnostic_card(&question, html! { <div class="actions">{button("primary", "Fetch the model", allow)}</div> })
}
