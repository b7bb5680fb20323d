//! What a what-if or another machine changes.

use yew::prelude::*;

use super::params::{self, CALL, CALLER_DEVICE, COMPARE, POLICY, WHAT_IF_KEYS};
use super::problems;
use super::table::RemoteTable;
use crate::api::browse::{Change, Overview, Table};
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::widgets::{button, rich_text};

pub(super) fn section(explorer: &Explorer, overview: &Overview, change: Change) -> Option<Html> {
    let difference = overview.differences[change as usize].as_ref()?;
    let param = |key| explorer.param(key).unwrap_or_default();
    let (class, title, end, keys): (_, _, _, &[_]) = match change {
        Change::WhatIf => {
            let changes = [(POLICY, "were inlined as"), (CALLER_DEVICE, "were called on")];
            let changes =
                changes.into_iter().filter_map(|(key, words)| Some(format!("{words} {}", explorer.param(key)?)));
            let title = format!("If `{}` {}", param(CALL), crate::base::wording::list(changes, "and"));
            ("what-if", title, "Undo", &WHAT_IF_KEYS)
        }
        Change::Machine => ("comparison", format!("On `{}`", param(COMPARE)), "Close", &[COMPARE]),
    };
    let switch = (change == Change::Machine).then(|| {
        let (explorer, source) = (explorer.clone(), param(COMPARE).to_owned());
        button("quiet", "Switch to it", move || explorer.open_machine(&[("source", Some(&source)), (COMPARE, None)]))
    });
    let ender = explorer.clone();
    // The fixes of these errors are for the other placement, not for the one that a click would change.
    let mut errors = difference.new_errors.clone();
    errors.iter_mut().for_each(|error| error.fixes.clear());
    Some(html! {
        <div class={classes!("change", class)}>
            <div class="section-head">
                <h2>{rich_text(&title)}</h2>
                <div class="actions">{switch}{button("quiet", end, move || params::forget(&ender, keys))}</div>
            </div>
            <p class="change-answer" role="status">{rich_text(&difference.headline)}</p>
            {problems::errors(explorer, &errors, &overview.summary.devices)}
            if difference.moved > 0 { <RemoteTable title="Ops that move" table={Table::Moved(change)} rows_in_sight=6 /> }
            if difference.new_copies > 0 { <RemoteTable title="New copies" table={Table::NewCopies(change)} rows_in_sight=6 /> }
        </div>
    })
}
