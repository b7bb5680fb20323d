//! What stands at the top of both views: the answer, the choices, and where in the model one is.

use gloo::timers::callback::Timeout;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::params::{ENTRY_OPTIONS, WHAT_IF_OPTIONS, go_inside};
use crate::api::browse::{Change, Overview};
use crate::api::place::{Choice, Entry, ModelInfo, PlaceOptions};
use crate::base::wording::counted;
use crate::frontend::ui::browser;
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::document::{action_button, styled_button};
use crate::frontend::ui::message::{Content, Dialog, Message, Purpose};
use crate::frontend::ui::options::{label, spelling};
use crate::frontend::ui::widgets::{Chooser, button, check_box, checked_field, diagnostic_card, select};
use crate::view::action::Action;
use crate::view::link::key_of;
use crate::view::state::Step;

const TYPING_PAUSE_MS: u32 = 150;

pub(super) fn choices(explorer: &Explorer, overview: &Overview, choice: Option<&Choice>) -> Html {
    let options = explorer.options::<PlaceOptions>().unwrap_or_default();
    let on_soft = explorer.setter("no_soft_placement").reform(|soft| if soft { "" } else { "off" }.to_owned());
    let chosen = options.default_device.as_ref().map(|text| {
        let device = explorer.chosen_device().map_or(text.clone(), |device| device.label());
        action_button(explorer, Action::new(format!("Default device {device} ✕"), &[("default_device", None)]))
    });
    let mut doubts = explorer.snapshot.program_warnings();
    // The chooser says which version is open, but not which other models are not.
    doubts.extend(choice.filter(|it| !it.others.is_empty()).and_then(Choice::note).map(|note| note.spelled(spelling)));
    let what_if = overview.differences[Change::WhatIf as usize].as_ref().map(|_| {
        styled_button(explorer, "chip hypothetical", Action::clearing("Showing a what-if ✕", &WHAT_IF_OPTIONS))
    });
    html! {
        <>
            <div class="toolbar">
                {entry_chooser(explorer, &overview.model, options.entry().unwrap_or_default())}
                <>{choice.and_then(|choice| version_chooser(explorer, choice))}</>
                {check_box(&label("no_soft_placement"), !options.no_soft_placement, on_soft)}
                <>{chosen}{what_if}</>
                {comparison(explorer)}
            </div>
            <div role="alert">{explorer.other_problem.as_ref().map(|problem| diagnostic_card(problem, Html::default()))}</div>
            <>{for overview.notes.iter().chain(&doubts).map(|note| diagnostic_card(note, Html::default()))}</>
            <>{opened_calls(explorer, &overview.inside)}</>
        </>
    }
}

fn version_chooser(explorer: &Explorer, choice: &Choice) -> Option<Html> {
    let versions = Vec::from_iter(choice.versions.iter().map(u64::to_string));
    let highest = format!("{} (highest)", versions.first()?);
    let mut options = Vec::from_iter(versions.iter().map(|version| (&**version, &**version)));
    options[0].1 = &highest;
    Some(select(&label("model_version"), &choice.version?.to_string(), &options, explorer.setter("model_version")))
}

/// A name is typed; a listing is pasted into the same field, or given in the dialog.
fn comparison(explorer: &Explorer) -> Html {
    let on_name = explorer.send.reform(|name: String| match name.is_empty() {
        true => Message::go(Step::Compare(None)),
        false => Message::receive(Content::Files(vec![browser::typed(&name)]), Purpose::Compare),
    });
    let (send, is_invalid) = (explorer.send.clone(), explorer.other_problem.is_some());
    let ask = move || send.emit(Message::Dialog(Some(Dialog::Ask(Purpose::Compare, Vec::new()))));
    html! {
        <span class="actions compare">
            {checked_field("Compare with", &explorer.other_label(), "a machine: cpu=1,gpu=1", is_invalid, on_name)}
            {button("quiet", "Paste or choose…", ask)}
        </span>
    }
}

/// Each option's value is the parameter that it sets, as `key=value`.
fn entry_chooser(explorer: &Explorer, model: &ModelInfo, entry: Entry) -> Html {
    let option =
        |key: &str, value: &str, text: String| html! { <option value={format!("{key}={value}")}>{text}</option> };
    let group = |label: &'static str, options: Vec<Html>| {
        (!options.is_empty()).then(|| html! { <optgroup {label}>{for options}</optgroup> })
    };
    let signatures =
        model.signatures.iter().map(|signature| option("signature", &signature.key, signature.key.clone()));
    let functions =
        model.functions.iter().map(|f| option("function", &f.name, format!("{} ({})", f.name, counted(f.nodes, "op"))));
    let value = match (entry, model.default_signature.clone()) {
        (Entry::Signature(key), _) | (Entry::Default, Some(key)) => format!("signature={key}"),
        (Entry::Function(name), _) => format!("function={name}"),
        _ => "main-graph=on".to_owned(),
    };
    let explorer = explorer.clone();
    let on_choose = move |choice: String| {
        let (key, value) = choice.split_once('=').unwrap_or_default();
        let changes = ENTRY_OPTIONS.into_iter().map(|name| (name, (key_of(name) == key).then_some(value)));
        explorer.apply(&Action::new(value, &Vec::from_iter(changes)));
    };
    html! {
        <label class="field model-entry">
            <span title={model.format.clone()}>{&model.name}</span>
            <Chooser {value} {on_choose}>
                {group("Signatures", signatures.collect())}
                {option("main-graph", "on", "main graph".to_owned())}
                {group("Functions", functions.collect())}
            </Chooser>
        </label>
    }
}

fn opened_calls(explorer: &Explorer, inside: &[String]) -> Option<Html> {
    let (call, outer) = inside.split_last()?;
    let back = go_inside("Back to its caller", outer, Some(&explorer.state.view.word()));
    Some(html! {
        <div class="diagnostic">
            <p>{"This is the body of "}<code>{call}</code>{", placed from that call's device."}</p>
            <div class="actions">{styled_button(explorer, "", back)}</div>
        </div>
    })
}

#[derive(PartialEq, Properties)]
pub(super) struct SearchProps {
    pub param: &'static str,
    pub label: &'static str,
    pub example: &'static str,
}

/// Searches as one types.
#[function_component]
pub(super) fn SearchBox(props: &SearchProps) -> Html {
    let (explorer, node, param) = (use_explorer(), use_node_ref(), props.param);
    // The pause that is running, and what was last sent, which must not come back over what has been typed since.
    let typing = use_mut_ref(|| (None::<Timeout>, String::new()));
    let (input, sent) = (node.clone(), typing.clone());
    use_effect_with(explorer.param(param).unwrap_or_default().to_owned(), move |search| {
        if sent.borrow().1 != *search {
            *sent.borrow_mut() = (None, search.clone());
            input.cast::<HtmlInputElement>().inspect(|input| input.set_value(search));
        }
    });
    let oninput = move |event: InputEvent| {
        let (search, explorer, sent) = (browser::value_of(&event), explorer.clone(), typing.clone());
        typing.borrow_mut().0 = Some(Timeout::new(TYPING_PAUSE_MS, move || {
            sent.borrow_mut().1.clone_from(&search);
            explorer.adjust(&[(param, Some(&*search).filter(|search| !search.is_empty()))]);
        }));
    };
    html! {
        <input ref={node} type="search" class="op-search" spellcheck="false" autocomplete="off" autocapitalize="off"
            aria-label={props.label} placeholder={format!("{}: {}", props.label, props.example)} {oninput} />
    }
}
