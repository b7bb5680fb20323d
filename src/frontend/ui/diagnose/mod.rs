//! The Diagnose view: a pasted error or log as culprit, cause and fixes.

use yew::prelude::*;

use super::browser;
use super::context::use_explorer;
use super::document::{Controls, action_button, blocks_with, headline};
use super::engine::Engine;
use super::hooks::use_task;
use super::inputs::{Input, key_of_text};
use super::options::STYLE;
use super::queries::AboutFile;
use super::widgets::{self, Failure, button};
use crate::api::diagnose::{DiagnoseOptions, Diagnosis};
use crate::base::diagnostic::Result;
use crate::base::text::decode;
use crate::base::wording::bytes;
use crate::view::diagnose::open;
use crate::view::document::{Document, Say};

const EXAMPLES: [(&str, &str); 3] = [
    ("Colocation error", include_str!("examples/colocation.txt")),
    ("JAX mesh error", include_str!("examples/mesh.txt")),
    ("Placement log", include_str!("examples/log.txt")),
];
const MAX_SHOWN_BYTES: u64 = 16 << 10;

struct Read {
    diagnosis: Diagnosis,
    document: Document,
    /// The start of the text.
    excerpt: String,
    size: u64,
}

#[function_component]
pub(crate) fn DiagnoseView() -> Html {
    let explorer = use_explorer();
    let engine = explorer.engine.clone();
    let read = use_task(Some((explorer.log.clone(), explorer.options())), move |(log, options)| {
        Box::pin(read(log, options, engine))
    });
    let examples = EXAMPLES.into_iter().map(|(label, text)| {
        let explorer = explorer.clone();
        button("chip", label, move || explorer.go(&[("log", Some(&key_of_text(label, text.as_bytes())))]))
    });
    let invitation = if explorer.log.is_none() { "This is an example. Paste or drop" } else { "Paste or drop" };
    let value = read.value.as_deref();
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
    widgets::view_layout(main, value.map(draw_text))
}

async fn read(log: Option<Input>, options: Result<DiagnoseOptions>, engine: Engine) -> Result<Read> {
    let file = match log {
        Some(log) => log.load().await?,
        None => browser::blob(EXAMPLES[0].1.as_bytes(), "text/plain"),
    };
    let excerpt = decode(&browser::read(&file, 0, MAX_SHOWN_BYTES).await?).into_owned();
    let size = file.size() as u64;
    let diagnosis: Diagnosis = engine.ask_with(AboutFile(options?), vec![file]).await?.read()?;
    Ok(Read { excerpt, size, document: diagnosis.document(STYLE), diagnosis })
}

fn draw_text(read: &Read) -> Html {
    let answer = serde_json::to_string(&read.diagnosis).unwrap_or_default();
    let save = button("quiet", "Save the answer as JSON", move || {
        browser::download("diagnosis.json", &browser::blob(answer.as_bytes(), "application/json"));
    });
    let title = match read.size {
        ..=MAX_SHOWN_BYTES => "The text".to_owned(),
        size => format!("The first {} of {}", bytes(MAX_SHOWN_BYTES), bytes(size)),
    };
    let body =
        html! { <><pre class="diagnose-text" tabindex="0">{&read.excerpt}</pre><div class="actions">{save}</div></> };
    widgets::details_panel(&title, None, body)
}
