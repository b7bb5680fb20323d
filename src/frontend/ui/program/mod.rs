//! The Program view: what a compiled program sends, over which links, and which line causes it.

mod answer;
mod controls;
mod stage;
mod tables;

use yew::prelude::*;

use self::answer::{Answer, use_answer};
use self::stage::Stage;
use self::tables::{Links, Parameters, Shares};
use super::browser;
use super::context::{Explorer, use_explorer};
use super::document::{blocks, headline};
use super::engine::CANCELLED;
use super::outdated::{currency, failure, use_blame};
use super::same::Same;
use super::widgets::{Failure, button, code_section, details_panel, facts, view_layout};
use crate::view::program::selection::Selection;

#[function_component]
pub(crate) fn ProgramView() -> Html {
    let (explorer, attempt) = (use_explorer(), use_state(|| 0));
    let asked = use_answer(&explorer, *attempt);
    let error = explorer.misfit.clone().or(asked.error);
    let blamed = use_blame(&explorer, error.is_some(), asked.pending || explorer.is_opening);
    let (explorer, answer) = (Explorer { blamed, ..explorer }, asked.value.as_deref());
    let is_cancelled = error.as_ref().is_some_and(|error| error.kind == CANCELLED);
    let again = is_cancelled.then(|| button("", "Try again", move || attempt.set(*attempt + 1)));
    let class = classes!("program", "main", currency(error.is_some() && answer.is_some(), asked.pending));
    let chooser = explorer.clone();
    let on_line = Callback::from(move |key: String| chooser.adjust(&[("group-by", None), ("row", Some(&key))]));
    html! {
        <div {class}>
            <>{answer.map(|answer| headline(&answer.document.headline, &on_line))}</>
            <div class="program-forms">
                {controls::toolbar(&explorer, answer)}
                if !explorer.compact { {controls::programs(&explorer)} }
            </div>
            if !explorer.compact { {controls::folds(&explorer, answer)} }
            if answer.is_some() { {failure(&explorer, error)} } else { <Failure {error} /> }
            <div class="actions">{again}</div>
            <>{answer.and_then(|answer| controls::misfit(&explorer, answer))}</>
            <>{asked.value.clone().map(|answer| html! { <Body {answer} /> })}</>
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct BodyProps {
    answer: Same<Answer>,
}

#[function_component]
fn Body(BodyProps { answer }: &BodyProps) -> Html {
    let explorer = use_explorer();
    let selection = use_memo((answer.clone(), explorer.option("row").to_owned()), |(answer, key)| {
        Selection::new(&answer.report, answer.drawn(), key)
    });
    let (traffic, chooser) = (selection.traffic.clone(), explorer.clone());
    let on_select =
        Callback::from(move |key: String| chooser.adjust(&[("row", Some(&*key).filter(|it| !it.is_empty()))]));
    let on_clear = on_select.reform(|()| String::new());
    let python = answer.report.layout.as_ref().and_then(|layout| layout.python.as_deref());
    let saved = answer.clone();
    let save = button("quiet export", "Save the answer as JSON", move || {
        let json = serde_json::to_vec(&saved.report).unwrap_or_default();
        browser::download("program.json", "application/json", &browser::blob(&json));
    });
    let details =
        html! { <>{facts(&selection.facts)}if !selection.hint.is_empty() { <p class="muted">{selection.hint}</p> }</> };
    let side = details_panel(&selection.title, (!selection.is_whole).then(|| on_clear.clone()), details);
    let stage = html! { <Stage answer={answer.clone()} traffic={traffic.clone()} {on_clear} /> };
    html! {
        <>
            {blocks(&explorer, &answer.document.lead)}
            <div class={classes!("main", answer.drawn().is_none().then_some("unlaid"))}>
                {view_layout(stage, (!explorer.compact || !selection.is_whole).then_some(side))}
                <Shares answer={answer.clone()} on_select={on_select.clone()} />
                <Parameters answer={answer.clone()} {on_select} />
            </div>
            {blocks(&explorer, &answer.document.body)}
            if !explorer.compact {
                <Links {traffic} />
                <>{python.map(|code| code_section("Python for this mesh", "Copy Python", code))}</>
                <div class="actions">{save}</div>
            }
        </>
    }
}
