//! What the platform says of itself, and its reset.

use std::rc::Rc;

use yew::prelude::*;

use super::badge;
use super::poll::{Asked, use_poll};
use crate::base::diagnostic::Result;
use crate::frontend::ui::context::use_explorer;
use crate::frontend::ui::widgets::{button, check_box, diagnostic_card, facts, rich_text, section, text_field};
use crate::machine::platform::{BackEnd, BackEndState, Facts, Reset};
use crate::machine::snapshot::ChosenPlatform;
use crate::view::devices::{look_up, platform_facts, slice_facts};

#[derive(PartialEq, Properties)]
pub(super) struct PlatformProps {
    pub asked: Asked,
    pub chosen: ChosenPlatform,
    pub on_reset: Callback<()>,
}

#[derive(PartialEq, Properties)]
struct ResetProps {
    asked: Asked,
    on_reset: Callback<()>,
}

#[function_component]
pub(super) fn PlatformPanel(PlatformProps { asked, chosen, on_reset }: &PlatformProps) -> Html {
    let snapshot = use_explorer().snapshot;
    let known = use_poll(asked, (), |platform, ()| Box::pin(Facts::gather(platform)));
    let slice = use_memo(asked.clone(), |_| snapshot.tpu.as_ref().map(slice_facts));
    let question = use_state(String::new);

    let ask = question.setter();
    let slice = snapshot.tpu.as_ref().zip(slice.as_ref().clone()).map(|(tpu, rows)| {
        let field =
            text_field("Look up", &question, "a device id or chip x,y,z", Callback::from(move |text| ask.set(text)));
        let found = (!question.is_empty()).then(|| look_up(tpu, &question));
        section("Topology", Html::default(), html! { <>{facts(rows)}{field}<p role="status">{found}</p></> })
    });
    let back_ends = known.iter().flat_map(|known| &known.back_ends).map(back_end);
    let back_ends = html! { <dl class="facts back-ends">{for back_ends}</dl> };
    html! {
        <div class="platform-panel">
            <div class="platform">
                <>{known.as_ref().map(|known| section("Platform", Html::default(), facts(platform_facts(known, chosen))))}</>
                {slice}
                <>{known.is_some().then(|| section("Back ends", Html::default(), back_ends))}</>
            </div>
            <ResetForm asked={asked.clone()} {on_reset} />
        </div>
    }
}

fn back_end(back_end: &BackEnd) -> Html {
    let tone = match back_end.state {
        BackEndState::Working => "good",
        BackEndState::Missing => "",
        BackEndState::Denied | BackEndState::TornDown => "warning",
        BackEndState::Failed | BackEndState::Hung | BackEndState::Crashed => "error",
    };
    html! { <><dt>{&back_end.name}</dt><dd>{badge(tone, back_end.state.word())}{" "}{rich_text(&back_end.detail)}</dd></> }
}

#[function_component]
fn ResetForm(ResetProps { asked, on_reset }: &ResetProps) -> Html {
    let (reset, redraw) = (use_mut_ref(Reset::default), use_force_update());
    let outcome = use_state(|| None::<Result<&'static str>>);
    let wanted = reset.borrow().clone();
    let (typed, ticked) = (Rc::clone(&reset), Rc::clone(&reset));
    let on_reason =
        Callback::from(move |reason: String| typed.borrow_mut().reason = reason.chars().take(200).collect());
    let on_tick = Callback::from(move |only| {
        ticked.borrow_mut().tear_down_only = only;
        redraw.force_update();
    });
    let (platform, on_reset, report) = (asked.platform.clone(), on_reset.clone(), outcome.setter());
    let on_press = move || {
        let (platform, on_reset, report, reset) =
            (platform.clone(), on_reset.clone(), report.clone(), reset.borrow().clone());
        let done = if reset.tear_down_only { "Torn down. Reset again to bring it back." } else { "Reset." };
        report.set(Some(Ok("Resetting…")));
        wasm_bindgen_futures::spawn_local(async move {
            report.set(Some(platform.reset(reset).await.map(|()| done)));
            on_reset.emit(());
        });
    };
    let said = outcome.as_ref().map(|outcome| match outcome {
        Ok(text) => Html::from(*text),
        Err(problem) => diagnostic_card(problem, Html::default()),
    });
    html! {
        <details class="reset">
            <summary>{"Reset the platform"}</summary>
            <p class="muted">
                {"Ends the explorer's own probes, queues and clients, then looks for devices again. \
                The hardware and other programs are not touched."}
            </p>
            <div class="toolbar">
                {text_field("Reason", &wanted.reason, "optional", on_reason)}
                {check_box("Tear down only", wanted.tear_down_only, on_tick)}
                {button("", "Reset", on_press)}
                <div role="status">{said}</div>
            </div>
        </details>
    }
}
