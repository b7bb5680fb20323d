//! Shows a text, and which of its lines were read.

use yew::prelude::*;

use super::engine::Engine;
use super::files;
use super::hooks::use_task;
use super::queries::MarkLines;
use super::widgets::Failure;
use crate::base::text::LinesRead;
use crate::view::marked::Stretch;
use crate::view::state::Input;

#[derive(PartialEq, Properties)]
pub(super) struct LinesProps {
    pub engine: Engine,
    pub text: Input,
    /// Without it, every line counts as read.
    #[prop_or_default]
    pub read: Option<LinesRead>,
}

#[function_component]
pub(super) fn Lines(LinesProps { engine, text, read }: &LinesProps) -> Html {
    let engine = engine.clone();
    let marked = use_task(Some((text.clone(), read.clone())), move |(text, read)| {
        Box::pin(async move { engine.ask_with(MarkLines(read), files::texts(&[text])?).await })
    });
    let Some(stretches) = marked.value.filter(|_| marked.error.is_none()) else {
        return html! { <Failure error={marked.error} /> };
    };
    let numbers = stretches.iter().flat_map(|stretch| &stretch.lines).filter_map(|line| line.0);
    let width = numbers.max().unwrap_or(0).to_string().len();
    let line =
        |(number, text): &(Option<u32>, String)| html! { <p data-line={number.map(|it| it.to_string())}>{text}</p> };
    let draw = |Stretch { is_read, lines }: &Stretch| {
        html! { <div class={(!is_read).then_some("unread")}>if !is_read { <em>{"not read"}</em> }{for lines.iter().map(line)}</div> }
    };
    html! { <div class="lines" style={format!("--digits:{width}ch")} tabindex="0" role="group" aria-label={format!("Lines of {}", text.name)}>{for stretches.iter().map(draw)}</div> }
}
