//! What a what-if or another machine changes.

use yew::prelude::*;

use super::params::{WHAT_IF_OPTIONS, is_what_if_outside};
use super::problems;
use super::table::RemoteTable;
use crate::api::browse::{Change, Overview, Table};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::quoted;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::document::styled_button;
use crate::frontend::ui::message::Message;
use crate::frontend::ui::widgets::{button, diagnostic_card, rich_text};
use crate::view::action::Action;
use crate::view::placement::what_if_title;
use crate::view::state::Step;

pub(super) fn section(explorer: &Explorer, overview: &Overview, change: Change) -> Option<Html> {
    let difference = overview.differences[change as usize].as_ref()?;
    let switch_button = |class, label: &'static str| {
        let (explorer, keeps_default) = (explorer.clone(), difference.keeps_default_device);
        button(class, label, move || switch(&explorer, keeps_default))
    };
    let (class, title, actions) = match change {
        Change::WhatIf => {
            let [call, policy, device] = WHAT_IF_OPTIONS.map(|name| explorer.option(name));
            let undo = styled_button(explorer, "quiet", Action::clearing("Undo", &WHAT_IF_OPTIONS));
            ("what-if", what_if_title(call, policy, device), vec![undo])
        }
        Change::Machine => {
            let (send, switch) = (explorer.send.clone(), switch_button("quiet", "Switch to it"));
            let close = button("quiet", "Close", move || send.emit(Message::go(Step::Compare(None))));
            ("comparison", format!("On {}", quoted(&explorer.other_label())), vec![switch, close])
        }
    };
    // The fixes of these errors are for the other placement, not for the one that a click would change.
    let mut errors = difference.new_errors.clone();
    let has_fixes = errors.iter().any(|error| !error.fixes.is_empty() || !error.other_fixes.is_empty());
    errors.iter_mut().for_each(|error| (error.fixes, error.other_fixes) = Default::default());
    let of_machine = explorer.other.iter().filter(|_| change == Change::Machine).flat_map(|it| it.program_warnings());
    let lost = (!difference.keeps_default_device).then(|| no_default_device(explorer));
    let caveats = difference.new_warnings.iter().cloned().chain(of_machine).chain(lost);
    // Its ops are those of a graph that is not the open one.
    let has_tables = change == Change::Machine || !is_what_if_outside(explorer);
    Some(html! {
        <div class={classes!("change", class)}>
            <div class="section-head"><h2>{rich_text(&title)}</h2><div class="actions">{for actions}</div></div>
            <p class="change-answer" role="status">{rich_text(&difference.headline)}</p>
            <>{for caveats.map(|caveat| diagnostic_card(&caveat, Html::default()))}</>
            {problems::errors(explorer, &errors, &overview.summary.devices)}
            if has_fixes && change == Change::Machine { <div class="actions">{switch_button("", "Apply a fix on that machine…")}</div> }
            if has_tables && difference.moved > 0 { <RemoteTable title="Ops that move" table={Table::Moved(change)} rows_in_sight=6 /> }
            if has_tables && difference.new_copies > 0 { <RemoteTable title="New copies" table={Table::NewCopies(change)} rows_in_sight=6 /> }
        </div>
    })
}

/// The placement that was compared with becomes the one that is shown, so its default device and what-if go along.
fn switch(explorer: &Explorer, keeps_default_device: bool) {
    let Some(other) = explorer.state.other.clone() else { return };
    let keys = ["caller-device"].into_iter().chain(keeps_default_device.then_some("device"));
    let kept = keys.map(|key| (key.to_owned(), explorer.param(key).map(str::to_owned))).collect();
    let notices = Vec::from_iter((!keeps_default_device).then(|| no_default_device(explorer)));
    explorer.send.emit(Message::Go(vec![Step::Machine(other), Step::Set(kept)], notices));
}

fn no_default_device(explorer: &Explorer) -> Diagnostic {
    let device = explorer.chosen_device().map_or(explorer.option("default_device").to_owned(), |it| it.label());
    let (machine, device) = (quoted(&explorer.other_label()), quoted(&device));
    Diagnostic::note("no_default_device", format!("{machine} has no {device}, so its own default device is used"))
}
