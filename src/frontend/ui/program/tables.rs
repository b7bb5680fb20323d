//! The tables of collectives, parameters and links. Each is made again only when what it lists changes.

use yew::prelude::*;

use super::answer::Answer;
use crate::api::program::GroupBy;
use crate::frontend::ui::context::use_explorer;
use crate::frontend::ui::document::{Controls, table};
use crate::frontend::ui::options::label;
use crate::frontend::ui::same::Same;
use crate::frontend::ui::widgets::select;
use crate::view::program::{parameters_table, shares_table};
use crate::view::traffic::Traffic;

#[derive(PartialEq, Properties)]
pub(super) struct TableProps {
    pub answer: Same<Answer>,
    pub on_select: Callback<String>,
}

#[function_component]
pub(super) fn Shares(TableProps { answer, on_select }: &TableProps) -> Html {
    let explorer = use_explorer();
    let chosen = GroupBy::ALL.into_iter().find(|by| by.word().eq_ignore_ascii_case(explorer.option("group_by")));
    let by = chosen.unwrap_or_default();
    let shares = use_memo((answer.clone(), by), |(answer, _)| shares_table(&answer.report, by, usize::MAX));
    let chooser = explorer.clone();
    let on_choose = Callback::from(move |name: String| chooser.go(&[("group-by", Some(&name)), ("row", None)]));
    let actions = select(&label("group_by"), by.word(), &GroupBy::ALL.map(|by| (by.word(), by.word())), on_choose);
    let selected = Vec::from_iter(explorer.param("row").map(str::to_owned));
    let controls = Controls { actions, selected, on_select: Some(on_select.clone()) };
    html! { if !shares.rows.is_empty() { <div class="program-shares">{table(&explorer, shares, controls)}</div> } }
}

#[function_component]
pub(super) fn Parameters(TableProps { answer, on_select }: &TableProps) -> Html {
    let explorer = use_explorer();
    let rows = use_memo(answer.clone(), |answer| parameters_table(&answer.report, usize::MAX));
    let selected = Vec::from_iter(explorer.param("row").map(str::to_owned));
    let controls = Controls { selected, on_select: Some(on_select.clone()), ..Controls::default() };
    html! { if !rows.rows.is_empty() { <div class="program-parameters">{table(&explorer, rows, controls)}</div> } }
}

#[derive(PartialEq, Properties)]
pub(super) struct LinksProps {
    pub traffic: Same<Traffic>,
}

#[function_component]
pub(super) fn Links(LinksProps { traffic }: &LinksProps) -> Html {
    let (explorer, links) = (use_explorer(), use_memo(traffic.clone(), |traffic| traffic.table()));
    html! { if !links.rows.is_empty() { <div class="program-links">{table(&explorer, links, Controls::default())}</div> } }
}
