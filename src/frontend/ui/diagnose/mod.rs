//! The Diagnose view: a pasted error or log as culprit, cause and fixes.

use yew::prelude::*;

use super::browser;
use super::context::use_explorer;
use super::document::{Controls, action_button, blocks_with, headline};
use super::engine::Engine;
use super::files;
use super::hooks::use_task;
use super::lines::Lines;
use super::message::Message;
use super::options::STYLE;
use super::outdated::currency;
use super::queries::AboutFile;
use super::widgets::{self, Failure, button};
use crate::api::diagnose::{DiagnoseOptions, Diagnosis};
use crate::base::diagnostic::Result;
use crate::view::diagnose::open;
use crate::view::document::{Document, Say};
use crate::view::link::pack;
use crate::view::state::{Input, Place, Step, Texts};

const EXAMPLES: [(&str, &str); 3] = [
    ("Colocation error", include_str!("examples/colocation.txt")),
    ("JAX mesh error", include_str!("examples/mesh.txt")),
    ("Placement log", include_str!("examples/log.txt")),
];

struct Read {
    diagnosis: Diagnosis,
    document: Document,
    text: Input,
}

#[function_component]
pub(crate) fn DiagnoseView() -> Html {
    let explorer = use_explorer();
    let engine = explorer.engine.clone();
    let log = explorer.state.log.as_ref().and_then(|log| log.files.first().cloned());
    let read = use_task(Some((log, explorer.options())), move |(log, options)| {
        Box::pin(read(log.unwrap_or_else(|| example(0)), options, engine))
    });
    let examples = EXAMPLES.iter().enumerate().map(|(index, &(label, _))| {
        let send = explorer.send.clone();
        button("chip", label, move || send.emit(Message::go(Step::Log(Some(Texts::new(vec![example(index)], None))))))
    });
    let invitation = if explorer.state.log.is_none() { "This is an example. Paste or drop" } else { "Paste or drop" };
    let value = read.value.as_deref().filter(|_| read.error.is_none());
    let open_placed = |read: &Read| {
        let actions = read.diagnosis.placed_devices().map(|target| action_button(&explorer, open(target)));
        Controls { actions: actions.unwrap_or_default(), ..Controls::default() }
    };
    let main = html! {
        <>
            <Failure error={read.error.clone()} />
            <>{value.map(|read| headline(&read.document.headline, &Callback::noop()))}</>
            if !explorer.compact {
                <div class="actions diagnose-examples">
                    <span class="muted">{invitation}{" an error or log of your own anywhere, or try:"}</span>{for examples}
                </div>
            }
            <>{value.map(|read| blocks_with(&explorer, &read.document.body, |_| open_placed(read)))}</>
        </>
    };
    let view = widgets::view_layout(main, value.map(|read| draw_text(read, explorer.engine.clone())));
    html! { <div class={classes!("diagnose", currency(false, read.pending))}>{view}</div> }
}

fn example(index: usize) -> Input {
    let (label, text) = EXAMPLES[index];
    Input::new(&format!("{label} (example)"), Place::Packed(pack(text.as_bytes()).unwrap_or_default()))
}

async fn read(text: Input, options: Result<DiagnoseOptions>, engine: Engine) -> Result<Read> {
    let answer = engine.ask_with(AboutFile(options?), files::texts(std::slice::from_ref(&text))?).await;
    let diagnosis: Diagnosis = answer.map_err(|problem| problem.about(&text.name))?.read()?;
    Ok(Read { text, document: diagnosis.document(STYLE), diagnosis })
}

fn draw_text(Read { diagnosis, text, .. }: &Read, engine: Engine) -> Html {
    let answer = serde_json::to_string(diagnosis).unwrap_or_default();
    let save = button("quiet export", "Save the answer as JSON", move || {
        browser::download("diagnosis.json", "application/json", &browser::blob(answer.as_bytes()));
    });
    let read = diagnosis.read.first().cloned();
    let body = html! { <><Lines {engine} text={text.clone()} {read} /><div class="actions">{save}</div></> };
    widgets::details_panel(&text.name, None, body)
}
