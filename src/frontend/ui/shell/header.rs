//! The machine being looked at, the box that takes anything, the inputs in use and the tabs.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{FrameProps, in_use};
use crate::api::machine::catalogue;
use crate::frontend::ui::browser;
use crate::frontend::ui::live::{Live, bridge_status};
use crate::frontend::ui::message::{Content, Dialog, Message, Purpose};
use crate::frontend::ui::pickers::file_picker;
use crate::frontend::ui::widgets::Chooser;
use crate::machine::snapshot::Snapshot;
use crate::view::link::Params;
use crate::view::state::{LOCAL, Machine, Step, View};

/// Titles, with the fragments that show them.
const EXAMPLES: [(&str, &str); 10] = [
    ("Where will each op run?", "source=cpu=1,gpu=2&view=placement&model=example:saved_model.pb"),
    ("What does inlining do to tf.device?", "source=cpu=1,gpu=2&view=calls&model=example:saved_model.pb"),
    ("Why does this model fail to place?", "source=cpu=1,gpu=2&view=placement&model=example:conflict.pb&soft=off"),
    ("How is a DGX-1 wired?", "source=dgx-1&view=topology"),
    ("What should an all-reduce get?", "source=p5.48xlarge&view=collectives&hosts=32&versus=gb200-nvl72"),
    (
        "Which links does a mesh of GPUs use?",
        "source=dgx-h100&view=topology&hosts=8&mesh=data=8,model=8&color-by=axis:data",
    ),
    ("How does a mesh land on a TPU slice?", "source=v5p-128&view=topology&mesh=data=4,model=16"),
    ("Why does JAX refuse this mesh?", "source=v6e:16x16&view=topology&mesh=64,4"),
    ("What does a training step send, and why?", "source=v5e:4x4&view=program"),
    ("What does this error mean?", "view=diagnose"),
];

pub(super) fn draw(props: &FrameProps, snapshot: Option<&Snapshot>, live: &Live, can_share: bool) -> Html {
    let share = props.send.reform(|_| Message::Dialog(Some(Dialog::Share)));
    html! {
        <div class="header">
            <div class="bar">
                <@{if props.host.standalone() { "h1" } else { "span" }} class="brand">{"device-explorer"}</@>
                {machine_chooser(props, snapshot)}
                {intake_box(&props.send)}
                <>{bridge_status(live)}</>
            </div>
            <>{in_use::draw(props)}</>
            <div class="bar tabs-bar">
                <div class="tabs" role="group" aria-label="Views">{for View::ALL.map(|view| tab(view, props))}</div>
                <div class="actions">{examples(props)}<button type="button" class="quiet" disabled={!can_share} onclick={share}>{"Share…"}</button></div>
            </div>
        </div>
    }
}

fn machine_chooser(props: &FrameProps, snapshot: Option<&Snapshot>) -> Html {
    let catalogue = catalogue();
    let source = if let Machine::Named(name) = &props.state.machine.input { name } else { "" };
    let is_offered = catalogue.iter().any(|entry| entry.name == source) || (source == LOCAL && props.bridge.is_some());
    let option = |value: &str, text: String| html! { <option value={value.to_owned()}>{text}</option> };
    let title = if source.is_empty() { snapshot.map_or("pasted listing", |snapshot| &snapshot.title) } else { source };
    let groups = catalogue.chunk_by(|a, b| a.group == b.group).map(|entries| {
        let options = entries.iter().map(|entry| match entry.name.contains('=') {
            true => option(entry.name, entry.description.clone()),
            false => option(entry.name, format!("{}: {}", entry.name, entry.description)),
        });
        html! { <optgroup label={entries[0].group}>{for options}</optgroup> }
    });
    let earlier = Vec::from_iter(props.state.earlier.iter().cloned().map(Machine::Listed));
    let pasted = Vec::from_iter(earlier.iter().map(|machine| option(&machine.value(), machine.label())));
    let on_choose = props.send.reform(move |value: String| {
        let machine = earlier.iter().find(|machine| machine.value() == value).cloned();
        Message::receive(Content::Machine(machine.unwrap_or(Machine::Named(value))), Purpose::Any)
    });
    let origin = snapshot.map(|snapshot| snapshot.origin.word());
    html! {
        <div class="machine">
            <label class="field">
                <span>{"Machine"}</span>
                <Chooser value={source.to_owned()} {on_choose}>
                    {(!is_offered).then(|| option(source, title.to_owned()))}
                    {props.bridge.as_ref().map(|_| option(LOCAL, "This machine".to_owned()))}
                    {(!pasted.is_empty()).then(|| html! { <optgroup label="Pasted earlier">{for pasted}</optgroup> })}
                    <>{for groups}</>
                </Chooser>
            </label>
            <>{origin.map(|origin| html! { <span class={classes!("badge", origin)}>{origin}</span> })}</>
        </div>
    }
}

/// What is typed is read like a paste. Drops and pastes are caught for the whole element, by `www/lib/intake.js`.
fn intake_box(send: &Callback<Message>) -> Html {
    let on_text =
        send.reform(|text: String| Message::receive(Content::Files(vec![browser::typed(&text)]), Purpose::Any));
    let onkeydown = move |event: KeyboardEvent| {
        let text = browser::value_of(&event);
        if event.key() == "Enter" && !text.trim().is_empty() {
            on_text.emit(text);
            event.target_unchecked_into::<HtmlInputElement>().select();
        }
    };
    html! {
        <div class="intake">
            <input type="text" spellcheck="false" autocomplete="off" autocapitalize="off" {onkeydown}
                aria-label="Paste a listing or an error, or type a machine's name"
                placeholder="Drop a model or a program, paste a listing or an error, or type a machine such as v5e:8x8" />
            {file_picker(send)}
        </div>
    }
}

fn tab(view: View, props: &FrameProps) -> Html {
    let (current, title) = ((props.state.view == view).then_some("true"), view.title().to_owned());
    let onclick = props.send.reform(move |_| Message::go(Step::View(view.clone())));
    html! { <button type="button" aria-current={current} {onclick}>{title}</button> }
}

fn examples(props: &FrameProps) -> Html {
    let has_bridge = props.bridge.is_some();
    let on_choose =
        props.send.reform(move |link: String| Message::go(Step::Open { link: Params::parse(&link), has_bridge }));
    html! {
        <label class="examples">
            <span class="unseen">{"Examples"}</span>
            <Chooser value="" {on_choose}>
                <option value="" disabled=true>{"Examples"}</option>
                {for EXAMPLES.map(|(title, fragment)| html! { <option value={fragment}>{title}</option> })}
            </Chooser>
        </label>
    }
}
