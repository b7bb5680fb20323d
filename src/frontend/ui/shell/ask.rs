//! Asks for an input: a machine to compare with or to lay a mesh on, one more listing, or an older program.

use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::FrameProps;
use crate::frontend::ui::browser;
use crate::frontend::ui::message::{Content, Message, Purpose};
use crate::frontend::ui::pickers::{file_picker, folder_picker};
use crate::frontend::ui::widgets::button;
use crate::view::state::{LOCAL, Machine};

pub(super) fn title(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Add => "Add a listing of this machine, or of more hosts",
        Purpose::Compare => "Compare with another machine",
        Purpose::Against => "Compare with an older program",
        _ => "Which machine was this on?",
    }
}

pub(super) fn draw(props: &FrameProps, purpose: Purpose) -> Html {
    let FrameProps { state, send, .. } = props;
    if purpose == Purpose::Against {
        return html! {
            <div class="section">
                <p>{"Drop or paste the older program's text, or drop its dump folder."}</p>
                <div class="actions">{file_picker(send)}{folder_picker(send)}</div>
            </div>
        };
    }
    let (label, example) = match purpose {
        Purpose::Add => ("Paste a listing", "The output of nvidia-smi topo -m, for example"),
        _ => ("Paste a listing, or type a machine's name", "The output of jax.devices() or nvidia-smi, or v5e:4x4"),
    };
    let onsubmit = send.reform(move |event: SubmitEvent| {
        event.prevent_default();
        let area = event.target_unchecked_into::<web_sys::Element>().query_selector("textarea").ok().flatten();
        let text = area.map(|area| wasm_bindgen::JsCast::unchecked_into::<HtmlTextAreaElement>(area).value());
        Message::receive(Content::Files(vec![browser::typed(&text.unwrap_or_default())]), purpose)
    });
    let open = (purpose == Purpose::Machine).then(|| state.machine.input.clone());
    let local = props.bridge.as_ref().filter(|_| purpose != Purpose::Add).map(|_| Machine::Named(LOCAL.to_owned()));
    let local = local.filter(|local| open.as_ref() != Some(local));
    let earlier = state.earlier.iter().cloned().map(Machine::Listed);
    let choice = |machine: Machine| {
        let (send, label) =
            (send.clone(), if machine.is_local() { "This machine".to_owned() } else { machine.label() });
        let content = match machine {
            Machine::Listed(texts) if purpose == Purpose::Add => Content::Listings(texts.files),
            machine => Content::Machine(machine),
        };
        button("chip", label, move || send.emit(Message::receive(content.clone(), purpose)))
    };
    let choices = Vec::from_iter(open.into_iter().chain(local).chain(earlier).map(choice));
    html! {
        <form class="section" {onsubmit}>
            if purpose == Purpose::Machine { <p>{"The text does not tell what the devices are, or how they are wired."}</p> }
            <label class="section">
                {label}
                <textarea rows="7" required=true autofocus=true spellcheck="false" wrap="off" placeholder={example} />
            </label>
            <div class="actions">
                <button type="submit" class="primary">{"Use it"}</button>
                {file_picker(send)}
                if !choices.is_empty() { <span class="muted">{"or use"}</span>{for choices} }
            </div>
        </form>
    }
}
