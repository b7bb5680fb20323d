//! What a what-if or another machine changes.

use yew::prelude::*;

use super::params::WHAT_IF_OPTIONS;
use super::problems;
use super::table::RemoteTable;
use crate::api::browse::{Change, Overview, Table};
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::document::styled_button;
use crate::frontend::ui::widgets::rich_text;
use crate::view::action::Action;
use crate::view::placement::what_if_title;

pub(super) fn section(explorer: &Explorer, overview: &Overview, change: Change) -> Option<Html> {
    let difference = overview.differences[change as usize].as_ref()?;
    let machine = explorer.option("compare");
    let (class, title, actions) = match change {
        Change::WhatIf => {
            let [call, policy, device] = WHAT_IF_OPTIONS.map(|name| explorer.option(name));
            ("what-if", what_if_title(call, policy, device), vec![Action::clearing("Undo", &WHAT_IF_OPTIONS)])
        }
        Change::Machine => {
            let switch = Action::new("Switch to it", &[("source", Some(machine)), ("compare", None)]);
            ("comparison", format!("On `{machine}`"), vec![switch, Action::clearing("Close", &["compare"])])
        }
    };
    // The fixes of these errors are for the other placement, not for the one that a click would change.
    let mut errors = difference.new_errors.clone();
    errors.iter_mut().for_each(|error| (error.fixes, error.other_fixes) = Default::default());
    Some(html! {
        <div class={classes!("change", class)}>
            <div class="section-head">
                <h2>{rich_text(&title)}</h2>
                <div class="actions">{for actions.into_iter().map(|action| styled_button(explorer, "quiet", action))}</div>
            </div>
            <p class="change-answer" role="status">{rich_text(&difference.headline)}</p>
            {problems::errors(explorer, &errors, &overview.summary.devices)}
            if difference.moved > 0 { <RemoteTable title="Ops that move" table={Table::Moved(change)} rows_in_sight=6 /> }
            if difference.new_copies > 0 { <RemoteTable title="New copies" table={Table::NewCopies(change)} rows_in_sight=6 /> }
        </div>
    })
}
