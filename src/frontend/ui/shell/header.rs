//! The machine being looked at, the box that takes anything, the tabs and the ways to share a view.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::route::{LOCAL, VIEWS};
use super::{FrameProps, Message};
use crate::api::machine::catalogue;
use crate::frontend::ui::context::Edit;
use crate::frontend::ui::live::{Live, bridge_status};
use crate::frontend::ui::widgets::{Chooser, CopyButton};
use crate::frontend::ui::{browser, inputs};
use crate::machine::snapshot::Snapshot;
use crate::view::link::Params;

/// Titles, with the fragments that show them.
const EXAMPLES: [(&str, &str); 7] = [
    ("Where will each op run?", "source=cpu=1,gpu=2&view=placement&model=example:saved_model.pb"),
    ("What does inlining do to tf.device?", "source=cpu=1,gpu=2&view=calls&model=example:saved_model.pb"),
    ("Why does this model fail to place?", "source=cpu=1,gpu=2&view=placement&model=example:conflict.pb&soft=off"),
    ("How is a DGX-1 wired?", "source=dgx-1&view=topology"),
    ("How does a mesh land on a TPU slice?", "source=v5p-128&view=topology&mesh=data=4,model=16"),
    ("Why does JAX refuse this mesh?", "source=v6e:16x16&view=topology&mesh=64,4"),
    ("What does this error mean?", "source=cpu=1,gpu=2&view=diagnose"),
];

pub(super) fn draw(props: &FrameProps, snapshot: Option<&Snapshot>, live: &Live) -> Html {
    html! {
        <div class="header">
            <div class="bar">
                <span class="brand">{"device-explorer"}</span>
                {machine_chooser(props, snapshot)}
                {intake_box(&props.send)}
                <>{bridge_status(live)}</>
            </div>
            <div class="bar tabs-bar">
                <div class="tabs" role="group" aria-label="Views">{for VIEWS.map(|view| tab(view, props))}</div>
                <div class="actions">{examples(props)}{share_buttons(props)}</div>
            </div>
        </div>
    }
}

fn machine_chooser(props: &FrameProps, snapshot: Option<&Snapshot>) -> Html {
    let catalogue = catalogue();
    let is_listing = props.params.get("listing").is_some();
    let source = props.params.get("source").filter(|_| !is_listing).unwrap_or_default();
    let is_offered = catalogue.iter().any(|entry| entry.name == source) || (source == LOCAL && props.bridge.is_some());
    let option = |value: &str, text: String| html! { <option value={value.to_owned()}>{text}</option> };
    let title = if is_listing { snapshot.map_or("pasted listing", |snapshot| &snapshot.title) } else { source };
    let groups = catalogue.chunk_by(|a, b| a.group == b.group).map(|entries| {
        let options = entries.iter().map(|entry| match entry.name.contains('=') {
            true => option(entry.name, entry.description.to_owned()),
            false => option(entry.name, format!("{}: {}", entry.name, entry.description)),
        });
        html! { <optgroup label={entries[0].group}>{for options}</optgroup> }
    });
    let origin = snapshot.map(|snapshot| snapshot.origin.word());
    html! {
        <div class="machine">
            <label class="field">
                <span>{"Machine"}</span>
                <Chooser value={source.to_owned()} on_choose={props.send.reform(Message::Name)}>
                    {(!is_offered).then(|| option(source, title.to_owned()))}
                    {props.bridge.as_ref().map(|_| option(LOCAL, "This machine".to_owned()))}
                    <>{for groups}</>
                </Chooser>
            </label>
            <>{origin.map(|origin| html! { <span class={classes!("badge", origin)}>{origin}</span> })}</>
        </div>
    }
}

/// Typing names a machine. Drops and pastes are caught for the whole element, by `www/intake.js`.
fn intake_box(send: &Callback<Message>) -> Html {
    let on_name = send.reform(Message::Name);
    let onkeydown = move |event: KeyboardEvent| {
        let name = browser::value_of(&event).trim().to_owned();
        if event.key() == "Enter" && !name.is_empty() {
            on_name.emit(name);
            event.target_unchecked_into::<HtmlInputElement>().select();
        }
    };
    let onchange = send.reform(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files =
            input.files().iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index))).collect();
        // Otherwise picking the same file again would do nothing.
        input.set_value("");
        Message::Receive(files)
    });
    html! {
        <div class="intake">
            <input type="text" spellcheck="false" autocomplete="off" autocapitalize="off" {onkeydown}
                aria-label="Paste a listing or an error, or type a machine's name"
                placeholder="Drop a model, paste a listing or an error, or type a machine such as v5e:8x8" />
            <label class="button">{"Open…"}<input type="file" multiple=true class="unseen" {onchange} /></label>
        </div>
    }
}

fn tab((view, title): (&'static str, &'static str), props: &FrameProps) -> Html {
    let onclick = props.send.reform(move |_| Message::Edit(Edit::new(&[("view", Some(view))], false)));
    let current = (props.params.get("view") == Some(view)).then_some("true");
    html! { <button type="button" aria-current={current} {onclick}>{title}</button> }
}

fn examples(props: &FrameProps) -> Html {
    let before = props.params.clone();
    let on_choose = props.send.reform(move |fragment: String| {
        let example = Params::parse(&fragment);
        let forgotten = before.pairs().map(|(key, _)| (key, None));
        let changes: Vec<_> = forgotten.chain(example.pairs().map(|(key, value)| (key, Some(value)))).collect();
        Message::Edit(Edit::new(&changes, false))
    });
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

fn share_buttons(props: &FrameProps) -> Html {
    let mut shared = Params::default();
    let mut caveat = (props.params.get("source") == Some(LOCAL))
        .then_some("It shows this machine only where its bridge is open; save a snapshot to share it.");
    for (key, value) in props.params.pairs() {
        match key {
            "model" | "listing" | "log" if inputs::is_held(value) => {
                caveat = Some("The file that you opened does not fit in a link, so send it as well.");
            }
            "model" if !value.starts_with("example:") => shared.set(key, Some(&props.host.document_url(value))),
            _ => shared.set(key, Some(value)),
        }
    }
    html! {
        <>
            <CopyButton label="Copy link" text={props.host.link(&shared.fragment())} {caveat} />
            <CopyButton label="Copy embed code" text={shared.embed_code(&props.host.asset_url("embed.js"))} {caveat} />
        </>
    }
}
